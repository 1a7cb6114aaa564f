"""Check one submission on disk, and decide whether it passes."""

import re
from dataclasses import dataclass, replace
from decimal import Decimal
from pathlib import Path
from typing import Self

from fisher_grader.errors import GraderError
from fisher_grader.result import Result, total
from fisher_grader.submission import Submission, is_notebook, read_submission


def read_in_place(path: Path) -> Submission:
    """The submission, with a `filename` that leads to its notebook from here, for reports that link to it."""
    submission = read_submission(path)
    inside = path / submission.filename
    file = inside if is_notebook(submission.filename) and inside.is_file() else path
    here, absolute = Path.cwd(), file.resolve()
    file = absolute.relative_to(here) if absolute.is_relative_to(here) else file
    return replace(submission, filename=file.as_posix())


@dataclass(frozen=True)
class PassMark:
    """So many points, or a percentage of the automatic points. Prose counts for neither."""

    amount: Decimal
    percent: bool = False

    @classmethod
    def parse(cls, text: str) -> Self:
        found = re.fullmatch(r"\s*(\d+(?:[.,]\d\d?)?)\s*(%?)\s*", text)
        if not found:
            raise GraderError(
                f"The pass mark {text!r} is neither points, such as 12.5, nor a share, such as 80%."
            )
        return cls(Decimal(found[1].replace(",", ".")), bool(found[2]))

    def points(self, result: Result) -> Decimal:
        """The points that this result needs."""
        available = total(mark.max_score for mark in result.answers if not mark.manual)
        needed = total([available * self.amount / 100 if self.percent else self.amount])
        if needed > available:
            raise GraderError(
                f"The pass mark is {needed} points, but only {available} are marked automatically."
            )
        return needed


def exit_status(result: Result, pass_mark: PassMark | None = None) -> int:
    """0 for a pass, 1 for a fail, and 2 if the submission could not be graded."""
    if not result.graded:
        return 2
    # A self-check gives no points, so there an answer that passes counts in full.
    earned = total(mark.max_score if mark.pending else mark.score for mark in result.answers)
    passed = earned >= pass_mark.points(result) if pass_mark else result.complete
    return 0 if passed else 1
