"""What a check in the notebook could not see, and what the student can do about it."""

from collections.abc import Iterator

from fisher_grader.assignment import Assignment
from fisher_grader.grading.written import written_answers
from fisher_grader.result import Result, Status
from fisher_grader.student.magic import answer_names, misnamed
from fisher_grader.student.session import Session

_NO_FILE = (
    "No saved notebook was found, so only the cells that you have run were seen. If you renamed or moved it, "
    'restart the kernel, which finds it again. Or name it: `check(..., notebook="answers.ipynb")`.'
)
_USE_MAGIC = (
    "Where there is no file, as on Colab, Markdown cells cannot be read. Write the answer in a code cell "
    "that starts with `%%answer NAME`, and run it."
)
_RUN_ALL = "To see the marks that you will get, restart the kernel and run all cells, down to `check()`."


def caveats(result: Result, assignment: Assignment, session: Session, *, whole: bool) -> Iterator[str]:
    answers = (answer for exercise in assignment.exercises for answer in exercise.answers)
    names = {answer.name for answer in answers if answer.check.written}
    written = [mark for mark in result.answers if mark.name in names]
    lacks_writing = any(mark.status is Status.MISSING for mark in written)
    yield from _about_names(result, assignment, session)
    if session.saved is None:
        yield from [_NO_FILE] if whole or lacks_writing else []
        yield from [_USE_MAGIC] if lacks_writing else []
        yield from [_RUN_ALL] if whole else []
    elif lacks_writing or any(mark.work and mark.work.cell for mark in written):
        yield (
            f"Markdown cells were read from {session.saved}. Save before you check. "
            "If this notebook has another name now, restart the kernel."
        )


def _about_names(result: Result, assignment: Assignment, session: Session) -> Iterator[str]:
    """Written answers under a name that is not asked for, and new ones that another cell may override."""
    known = answer_names(assignment)
    marks = {mark.name: mark for mark in result.answers}
    for name, places in written_answers(session.notebook).items():
        cells = [place.cell.number for place in places if place.text]
        if name not in known:
            is_told = any(f"`{name}`" in note for note in result.notes)
            if cells and not is_told and not all(mark.score or mark.passes for mark in marks.values()):
                yield misnamed(name, known)
        elif name in marks and 0 in cells and session.saved is None:
            yield (
                f"`{name}` was read from its `%%answer` cell. Markdown cells cannot be seen here: if one "
                "further down holds a draft of this answer, the draft gets graded instead, so delete it."
            )
        elif name in marks and 0 in cells and len(cells) > 1:
            yield (
                f"This mark may not hold: cell {cells[-2]} answers `{name}` too, and the one further down "
                "gets graded. Delete one of the two, save, and check again."
            )
