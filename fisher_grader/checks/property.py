"""An answer that the student makes up, and that is right if it has a property."""

from collections.abc import Callable, Iterator, Sequence

from fisher_grader.checks.check import Check, Given, Judgement
from fisher_grader.checks.data import Unmet
from fisher_grader.checks.numbers import Unread
from fisher_grader.checks.record import Record, Rule, is_list_of
from fisher_grader.result import Figure, Status
from fisher_grader.values import bare
from fisher_grader.variants import Variant


class Property(Record, Check):
    test: Callable[..., Figure | None]
    """Gets the answer and then the variables of `also`. It raises `Unmet`, or may return a figure."""
    also: Sequence[str] = ()

    def rules(self) -> Iterator[Rule]:
        yield "test", callable(self.test), "a function that raises Unmet(...)"
        yield "also", is_list_of(self.also, str), "a list of variables' names"

    @property
    def reads(self) -> tuple[str, ...]:
        return tuple(self.also)

    def stub(self, name: str) -> str:
        return "\n".join(f"{variable} = ..." for variable in (name, *self.also))

    def judge(self, given: Given, variant: Variant) -> Judgement:
        try:
            figure = self.test(bare(given.value), *(bare(given.others[name]) for name in self.also))
        except Unread as unread:
            return Judgement(Status.REVIEW, str(unread))
        except Unmet as unmet:
            return Judgement(Status.INCORRECT, str(unmet), figure=unmet.figure)
        if not isinstance(figure, Figure | None):
            # Otherwise a test that returns False would pass everybody.
            raise TypeError("a property's test must raise Unmet(...) to fail, and not return a value")
        return Judgement(Status.CORRECT, "It has all that was asked for.", figure=figure)
