"""What every kind of goal does."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

from fisher_grader.derivations.laws import Law, Laws, Work
from fisher_grader.derivations.problem import Problem
from fisher_grader.derivations.steps import Claim, Judge
from fisher_grader.symbolic import Symbol, plain


@dataclass(frozen=True)
class Progress:
    covered: float
    """How much of the way is done by short steps, from 0 to 1."""
    end: Claim | None = None
    """The line with which the work is complete, if it is."""
    is_claimed: bool = False
    """The goal is stated, shown or not."""
    leap: Claim | None = None
    """The step that skips most."""
    lacking: str = ""
    """What is still to do, as a phrase."""
    doubt: Claim | None = None
    """A line that the path uses, though it cannot be relied on."""


class Goal(ABC):
    def __init__(self, problem: Problem) -> None:
        self.problem, self.laws = problem, Laws(problem)

    @abstractmethod
    def progress(self, work: Judge) -> Progress:
        """It also gives each true line its reason."""

    def learn(self, solution: Judge) -> None:  # noqa: B027
        """Allow the steps that a worked solution takes."""


def in_words(work: Work) -> str:
    """Such as "the definition of μ and cancelling"."""
    names = sorted(plain(Symbol(str(use.on))) for use in work if use.law is Law.DEFINITION)
    used = {use.law for use in work}
    return listed([f"{law} {listed(names)}" if law is Law.DEFINITION else law for law in Law if law in used])


def because(work: Work, lines: frozenset[int], line: int) -> str:
    others = sorted(lines - {0, line})
    reasons = [f"line{'s' * (len(others) > 1)} {listed(list(map(str, others)))}"] if others else []
    reasons += ["the assumptions"] * (0 in lines) + [in_words(work)] * bool(work)
    return (
        f"By {', then '.join(reasons)}."
        if reasons
        else "By what is above."
        if lines
        else "Only the notation changes."
    )


def listed(items: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))
