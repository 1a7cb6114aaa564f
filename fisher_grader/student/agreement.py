"""Make the marks for a kernel's variables agree with `grade`, or else say why they may not.

A kernel's value can be trusted when the code behind it is the code that a run from the top would use. When it
is not, the notebook is graded in earnest. Only code that is not in the file leaves the matter open.
"""

from collections.abc import Iterator
from dataclasses import replace

import msgspec

from fisher_grader.assignment import Assignment
from fisher_grader.grading import Grader
from fisher_grader.notebook import Notebook
from fisher_grader.peers import Carried
from fisher_grader.result import Mark, Result, Status, tidy
from fisher_grader.starter import notebook_text
from fisher_grader.student.journal import Entry
from fisher_grader.student.lineage import Lineage, Origin
from fisher_grader.student.session import Saved, Session
from fisher_grader.submission import read_submission

_FROM_THE_TOP = (
    "This is the mark for the notebook as it runs from the top, which is how it will be graded. "
    "The kernel now holds something else: restart it and run all cells."
)


def agreed(live: Result, course: Assignment, session: Session, *, thorough: bool) -> Result:
    """With `thorough`, no value is trusted if the notebook can be graded instead."""
    kernel, top_down = Lineage(session.ran), Lineage(map(Entry, session.notebook.code.values()))
    answers = (answer for exercise in course.exercises for answer in exercise.answers)
    marks, doubtful, unsaved = [], set(), []
    for answer, mark in zip(answers, live.answers, strict=True):
        names = (answer.name, *answer.check.reads, *answer.check.uses)
        origin = kernel.of(names)
        marks.append(_after_losses(mark, origin))
        differs = origin.recipe != top_down.of(names).recipe
        # A value that outlived the failure of its cell is left from an earlier run, or from another cell.
        may_be_stale = bool(origin.losses) and mark.status is not Status.MISSING
        is_slow = any(entry.seconds > course.limits.cell_timeout_s for entry in origin.entries)
        if (differs or origin.losses) and origin.entries & session.unsaved:
            unsaved.append(answer.name)
        elif differs or may_be_stale or is_slow or (thorough and not answer.check.written):
            doubtful.add(answer.name)

    notes = list(live.notes)
    if session.saved and doubtful:
        graded = _graded(course, session.saved, session.notebook)
        if graded.graded:
            marks = list(_corrected(marks, graded, doubtful, course))
            notes = [note for note in notes if any(note in mark.message for mark in marks)]
        else:
            notes.append("The notebook could not be run from the top, so these marks may not hold.")
        notes += [*graded.notes, *graded.flags]
    if session.saved and unsaved:
        notes.append(
            f"The code that you last ran for {', '.join(f'`{name}`' for name in unsaved)} is not in "
            f"{session.saved}. Only what is saved gets graded, so save and check again."
        )
    return Result.of(live.student, marks, notes=dict.fromkeys(notes), variant=live.variant)


def _after_losses(mark: Mark, origin: Origin) -> Mark:
    """The mark, given that the cell which sets the answer, or something that it uses, has raised."""
    losses = dict(sorted(origin.losses))
    if mark.name in losses:
        message = f"The cell that sets `{mark.name}` stopped with {losses[mark.name]}."
        if mark.status not in (Status.MISSING, Status.ERROR):
            message += " A value that is left from an earlier run does not count."
        lost = Mark(mark.exercise, mark.name, Status.ERROR, tidy(0 * mark.score), mark.max_score, message)
        return msgspec.structs.replace(lost, self_check=mark.self_check)
    for name, kind in losses.items():
        return _with(mark, f"This mark may not hold: it uses `{name}`, whose cell stopped with {kind}.")
    return mark


def _graded(course: Assignment, saved: Saved, notebook: Notebook) -> Result:
    text = notebook_text((cell.kind, cell.source) for cell in notebook.cells)
    with Grader(course, jobs=1) as grader:
        return grader.grade(replace(read_submission(saved.path), notebook=text.encode()))


def _corrected(marks: list[Mark], graded: Result, names: set[str], course: Assignment) -> Iterator[Mark]:
    answers = (answer for exercise in course.exercises for answer in exercise.answers)
    for answer, live, real in zip(answers, marks, graded.answers, strict=True):
        if live.name not in names:
            yield live
        elif isinstance(answer.check, Carried) and real.status is Status.MISSING:
            yield real  # A stub can pass a weak test in the kernel, where its cell is not seen to be blank.
        else:
            yield (
                real if (real.score, real.passes) == (live.score, live.passes) else _with(real, _FROM_THE_TOP)
            )


def _with(mark: Mark, remark: str) -> Mark:
    return msgspec.structs.replace(mark, message=f"{mark.message} {remark}")
