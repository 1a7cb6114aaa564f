"""The notebook that a student starts from: prompts, data, a place for each answer, and checks."""

import hashlib
import json
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from decimal import Decimal
from pathlib import Path
from typing import Any

from fisher_grader import public
from fisher_grader.assignment import BUNDLED, Assignment
from fisher_grader.errors import GraderError
from fisher_grader.notebook import ANSWER_COMMENT, PLACEHOLDER, PROMPT_COMMENT, Kind
from fisher_grader.result import total
from fisher_grader.spec import Answer, Exercise
from fisher_grader.variants import Variant, stamp

Draft = tuple[Kind, str]

_LONGEST_ID = 200
_NUMPY = "import numpy as np"
_METADATA = {
    "kernelspec": {"display_name": "Python 3", "language": "python", "name": "python3"},
    "language_info": {"name": "python"},
}

_HOW_TO_CODE = (
    "**Numbers and functions** go in code cells: fill in each `...` and each function, and keep the names. "
    "Give a number exactly, or to three or more significant digits. Add as many cells as you like."
)
_HOW_TO_WRITE = (
    "**Derivations and explanations** go in the Markdown cell under the question, with mathematics in LaTeX. "
    "Keep its first line, which says what it answers."
)
_HOW_TO_CHECK = (
    "**To see your marks**, save, then run the `check` cell at the end of an exercise. It has hints too."
)
_HOW_TO_SELF_CHECK = (
    f"**To check your work**, save, then run the `check` cell at the end of an exercise. It needs "
    f"fisher-grader installed, and `{public.FILE}` beside this notebook. It finds many slips and has hints, "
    "but it holds no answers, so it cannot give your mark."
)
_HOW_TO_COLAB = (
    "**On Colab**, `check` cannot see Markdown cells. Write a derivation in a code cell whose first line is "
    "`%%answer` and the answer's name, and run it."
)
_HOW_TO_HAND_IN = (
    "**Before you hand in**, restart the kernel and run all cells. That is how the notebook is marked, and "
    "the last value given to a name counts."
)
_LAST_CHECK = (
    "Save, restart the kernel and run all cells. This last check runs the whole notebook, as your "
    "instructor will. Keep it below all your work."
)


def starter_notebook(
    assignment: Assignment,
    student: str | None = None,
    self_check: bool = True,
    place: Path | None = None,
    in_handout: bool = False,
) -> str:
    """The text of the `.ipynb` file."""
    return notebook_text(starter_cells(assignment, student, self_check, place, in_handout))


def starter_cells(
    assignment: Assignment,
    student: str | None = None,
    self_check: bool = True,
    place: Path | None = None,
    in_handout: bool = False,
) -> Iterator[Draft]:
    """The kind and the source of each cell.

    Check cells find the specs by a path from `place`, the notebook's folder, if it is known.
    In a handout they go by its file instead. Without check cells, the hints are folded into the notebook.
    """
    variant = assignment.deal(None if student is None else valid_id(student))
    specs = [] if in_handout else _specs_arguments(assignment.folder, place)
    yield from _opening(assignment, variant, self_check, in_handout)
    for number, exercise in enumerate(assignment.exercises, 1):
        yield from _posed(number, exercise, exercise.answers, variant, assignment.variant(None))
        if self_check:
            yield "code", f"check({', '.join([_quoted(exercise.name), *specs])})"
        elif exercise.hints:
            yield _prompt(_folded_hints(exercise))
    if self_check:
        yield _prompt("## Before you hand in", _LAST_CHECK)
        yield "code", f"check({', '.join(specs)})"


def student_versions(
    assignment: Assignment,
    student: str | None = None,
    self_check: bool = True,
    place: Path | None = None,
    in_handout: bool = False,
) -> dict[str, str]:
    """Each master notebook as students get it, by its name. What only specs ask for is added at its end."""
    variant = assignment.deal(None if student is None else valid_id(student))
    specs = [] if in_handout else _specs_arguments(assignment.folder, place)
    taken = {question.spec or question.name for master in assignment.masters for question in master.questions}
    versions = {}
    for master in assignment.masters:
        added: list[Draft] = []
        for number, exercise in enumerate(assignment.exercises, 1):
            answers = [answer for answer in exercise.answers if answer.name not in taken]
            if answers and assignment.master_of(exercise) is master:
                added += _posed(number, exercise, answers, variant, assignment.variant(None))
        if added:
            added.insert(0, ("code", _lines(stamp(variant), _NUMPY)))
        if self_check and (added or master.questions):
            added.append(_prompt("## Before you hand in", _LAST_CHECK))
            added.append(("code", _lines(_import_check(in_handout), f"check({', '.join(specs)})")))
        versions[master.path] = master.student_version(_cell(0, *draft) for draft in added)
    return versions


def notebook_text(drafts: Iterable[Draft]) -> str:
    """Laid out as Jupyter would, so that the first save changes only what the student changed."""
    cells = [_cell(position, *draft) for position, draft in enumerate(drafts)]
    document = {"cells": cells, "metadata": _METADATA, "nbformat": 4, "nbformat_minor": 5}
    return json.dumps(document, indent=1, sort_keys=True, ensure_ascii=False) + "\n"


def write_starter(assignment: Assignment, path: Path, student: str | None = None) -> list[Path]:
    """Write the starter and the data files, and give the notebooks. A master keeps its own name."""
    if os.path.lexists(path):
        raise GraderError(f"{path} is already there, and it may hold your work. Give another name.")
    if assignment.folder.name == public.FILE:
        raise GraderError(f"{assignment.folder.parent} is a handout. Work in the notebook that came with it.")
    if assignment.personal and student is None:
        raise GraderError(
            "Each student has their own numbers in this assignment. Give your id with --student."
        )
    notebooks = student_versions(assignment, student, place=path.parent)
    notebooks = notebooks or {path.name: starter_notebook(assignment, student, place=path.parent)}
    add_files(path.parent, {**assignment.files, **{name: text.encode() for name, text in notebooks.items()}})
    return [path.parent / name for name in notebooks]


def add_files(folder: Path, files: Mapping[str, bytes]) -> None:
    """Put the files in the folder. If a different file is in the way of any, none is written."""
    paths = {folder / name: data for name, data in files.items()}
    try:
        absent = {path: data for path, data in paths.items() if not os.path.lexists(path)}
        for path, data in paths.items():
            if path not in absent and not (path.is_file() and path.read_bytes() == data):
                raise GraderError(f"A different {path} is already there. Move it, or use another folder.")
        for path, data in absent.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            with path.open("xb") as file:
                file.write(data)
    except OSError as error:
        raise GraderError(f"{error.filename or folder} cannot be written: {error.strerror}.") from error


def valid_id(student: str) -> str:
    """The id without the spaces around it, which would silently draw other numbers."""
    student = student.strip()
    if not (0 < len(student) <= _LONGEST_ID and student.isprintable()):
        raise GraderError(
            f"{student[:40]!r} is not a student's id: give 1 to {_LONGEST_ID} plain characters."
        )
    return student


def _opening(assignment: Assignment, variant: Variant, self_check: bool, in_handout: bool) -> Iterator[Draft]:
    answers = [answer for exercise in assignment.exercises for answer in exercise.answers]
    has_writing = any(answer.check.written for answer in answers)
    advice = {
        _HOW_TO_CODE: True,
        _HOW_TO_WRITE: has_writing,
        _HOW_TO_CHECK: self_check and not in_handout,
        _HOW_TO_SELF_CHECK: self_check and in_handout,
        _HOW_TO_COLAB: self_check and has_writing,
        _HOW_TO_HAND_IN: True,
    }
    worth = f"{_worth(total(answer.points for answer in answers))} in all."
    own = " The numbers here were drawn for you, so work in this copy." if variant.student else ""
    how_to = "\n".join(f"- {line}" for line, applies in advice.items() if applies)
    yield _prompt(f"# {assignment.title}", worth + own, how_to)
    yield "code", _lines(stamp(variant), _NUMPY, _import_check(in_handout) if self_check else "")


def _import_check(in_handout: bool) -> str:
    return "from fisher_grader import check" + (f"  {public.NEEDS_FILE}" if in_handout else "")


def _posed(
    number: int, exercise: Exercise, answers: Sequence[Answer], variant: Variant, lesson: Variant
) -> Iterator[Draft]:
    """Every cell that holds the student's own numbers is stamped, so the stamp lasts as long as they do."""
    text, setup = exercise.prompt_for(variant), exercise.setup_for(variant)
    worth = _worth(total(answer.points for answer in exercise.answers))
    yield _prompt(
        _hidden_stamp(variant) if text != exercise.prompt_for(lesson) else "",
        f"## {number}. {exercise.title}",
        f"`{exercise.name}` · {exercise.difficulty} · {worth}",
        text,
    )
    if setup:
        own = setup != exercise.setup_for(lesson)
        yield "code", _lines(stamp(variant) if own else "", setup.removeprefix(f"{_NUMPY}\n").lstrip())
    for answer in answers:
        yield from _question(answer)


def _question(answer: Answer) -> Iterator[Draft]:
    options = answer.check.options
    ask = answer.ask.removesuffix(" ".join(options)).strip()
    marker = ", marked by your instructor" if answer.check.manual else ""
    yield _prompt(
        f"**`{answer.name}`** ({_worth(answer.points)}{marker}). {ask}",
        "\n".join(f"- {option}" for option in options),
    )
    if answer.check.written:
        yield "markdown", f"{answer.stub}\n{PLACEHOLDER}"
    else:
        yield "code", answer.stub


def _folded_hints(exercise: Exercise) -> str:
    """Each hint, when opened, offers the next."""
    count = len(exercise.hints)
    opened = (
        f"<details><summary>Hint {number} of {count}</summary>\n\n{hint}\n\n"
        for number, hint in enumerate(exercise.hints, 1)
    )
    return "".join(opened) + "</details>" * count


def _prompt(*paragraphs: str) -> Draft:
    """A cell of ours. Its label, and the lack of any answer's comment, keep it from being marked."""
    text = "\n\n".join(filter(None, [PROMPT_COMMENT, *paragraphs]))
    return "markdown", ANSWER_COMMENT.sub(r"answer: \1", text)


def _hidden_stamp(variant: Variant) -> str:
    # The id is a JSON string, so it can be spelled in a way that cannot close the comment.
    return _lines("<!--", stamp(variant).replace(">", r"\u003e"), "-->")


def _specs_arguments(folder: Path, place: Path | None) -> list[str]:
    """A relative path keeps working when a course repository is cloned somewhere else."""
    if folder == BUNDLED:
        return []
    if place and place.resolve().anchor == folder.anchor:
        folder = Path(os.path.relpath(folder, place.resolve()))
    return [f"assignment={_quoted(folder.as_posix())}"]


def _cell(position: int, kind: Kind, source: str) -> dict[str, Any]:
    identity = hashlib.sha256(f"{position} {source}".encode()).hexdigest()[:12]
    cell = {"cell_type": kind, "id": identity, "metadata": {}, "source": source.splitlines(keepends=True)}
    return cell | {"execution_count": None, "outputs": []} if kind == "code" else cell


def _lines(*lines: str) -> str:
    return "\n".join(filter(None, lines))


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


def _worth(points: Decimal) -> str:
    return f"{points} point" if points == 1 else f"{points} points"
