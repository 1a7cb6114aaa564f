"""A figure, or code, that a person marks. The review shows it in the notebook, with what that drew."""

from fisher_grader.checks.check import Check, Given, Judgement
from fisher_grader.checks.record import Record
from fisher_grader.result import Status
from fisher_grader.variants import Variant


class Plot(Record, Check):
    """The name may hold anything: the marker and the student see what its cell draws."""

    manual = True

    def stub(self, name: str) -> str:
        return f"{name} = ...  # Draw it in this cell, from `{name}, ax = plt.subplots()`."

    def judge(self, given: Given, variant: Variant) -> Judgement:
        return Judgement(Status.REVIEW, "Your instructor will look at this figure.")


class Code(Record, Check):
    """The cell that defines the name, such as a function or a class."""

    manual = True

    def judge(self, given: Given, variant: Variant) -> Judgement:
        return Judgement(Status.REVIEW, "Your instructor will read this code.")
