"""Keep another assignment's specs or work out of a folder of grades."""

from collections.abc import Sequence

from fisher_grader.course import specs
from fisher_grader.course.gradebook import Gradebook
from fisher_grader.course.intake import HandIn
from fisher_grader.course.records import Settings
from fisher_grader.errors import GraderError
from fisher_grader.result import Result, Status
from fisher_grader.submission import listed


def has_answer(result: Result) -> bool:
    """Text that belongs to no answer does not count: next week's notebook has that too."""
    return result.graded and any(
        mark.status is not Status.MISSING and not mark.unlabelled for mark in result.answers
    )


def refuse_other_specs(book: Gradebook, before: Settings, settings: Settings) -> None:
    if before.answers and not specs.same_assignment(before, settings) and _worth_keeping(book):
        raise GraderError(
            f"{book.folder} holds the grades of {specs.name_of(before)}, and this is "
            f"{specs.name_of(settings)}. Give each assignment its own --out folder. "
            "If this is the same assignment, rewritten, add --same-assignment."
        )


def site_tasks(book: Gradebook, hand_ins: Sequence[HandIn], *, vouched: bool) -> tuple[str, ...]:
    """What the site calls the folder's assignment once this work is in. A second name must be vouched for."""
    held, come = set(book.settings.tasks), {name for one in hand_ins for name in one.student.tasks if name}
    if held and come - held and not _worth_keeping(book):
        held = set()
    if come - held and len(held | come) > 1 and not vouched:
        clash = (
            f"{book.folder} holds the work that was handed in for {_quoted(held)}, and this is for"
            if held
            else "This work was handed in for"
        )
        raise GraderError(
            f"{clash} {_quoted(come - held)}. Give each assignment its own --out folder. "
            "If they are one assignment, add --same-assignment."
        )
    return tuple(sorted(held | come))


def _worth_keeping(book: Gradebook) -> bool:
    """A run on the wrong specs or the wrong download finds few answers, so the right one may follow it."""
    if book.marked_students():
        return True
    answered = len(book.answered())
    return answered > 0 and 2 * answered >= sum(row.graded for row in book.rows())


def _quoted(names: set[str]) -> str:
    return listed([f'"{name}"' for name in names])
