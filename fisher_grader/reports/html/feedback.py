"""A student's feedback: a whole page, or the piece of it that a notebook shows."""

from dataclasses import dataclass
from decimal import Decimal
from itertools import groupby
from typing import TYPE_CHECKING

from fisher_grader.reports.html.standing import Standing
from fisher_grader.reports.html.templating import environment
from fisher_grader.reports.html.wording import Wording
from fisher_grader.result import Mark, Result, Status, total

if TYPE_CHECKING:
    from fisher_grader.assignment import Assignment
    from fisher_grader.submission import Submission


@dataclass(frozen=True)
class _Section:
    """One exercise's part of the page."""

    title: str
    prompt: str
    marks: list[Mark]

    @property
    def score(self) -> Decimal:
        return total(mark.score for mark in self.marks)

    @property
    def max_score(self) -> Decimal:
        return total(mark.max_score for mark in self.marks)


def render(
    result: Result,
    assignment: "Assignment",
    submission: "Submission | None" = None,
    *,
    standing: Standing | None = None,
) -> str:
    filename = submission.filename if submission else ""
    return page(assignment.title, result, Wording.of(assignment, result), standing or Standing(), filename)


def page(title: str, result: Result, wording: Wording, standing: Standing, filename: str = "") -> str:
    sections = [
        _Section(wording.titles.get(name, name), wording.prompts.get(name, ""), list(marks))
        for name, marks in groupby(result.answers, key=lambda mark: mark.exercise)
    ]
    return (
        environment()
        .get_template("feedback.html")
        .render(
            title=title,
            result=result,
            standing=standing,
            filename=filename,
            sections=sections,
            asks=wording.asks,
            undecided=_undecided(result),
        )
    )


def fragment(result: Result) -> str:
    """Its styles reach nothing outside it, and take their colours from the notebook's theme."""
    return environment().get_template("fragment.html").render(result=result, undecided=_undecided(result))


def _undecided(result: Result) -> Decimal:
    """The points that a person may yet give."""
    return total(mark.max_score - mark.score for mark in result.answers if mark.status is Status.REVIEW)
