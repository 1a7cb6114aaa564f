"""What every kind of goal does."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

from fisher_grader.derivations.assumptions import Ground
from fisher_grader.derivations.claims import Claim
from fisher_grader.derivations.justification import Reason
from fisher_grader.derivations.laws import Law, Laws, Work
from fisher_grader.derivations.problem import Problem
from fisher_grader.derivations.steps import Judge
from fisher_grader.result import StepVerdict
from fisher_grader.symbolic import Derivative, Relation, Sign, Symbol, plain

Line = tuple[Claim, Relation]


@dataclass(frozen=True)
class Progress:
    covered: float
    """How much of the way is done by short steps, from 0 to 1."""
    lacking: str = ""
    """What is still to do, as a phrase."""
    claimed: Claim | None = None
    """The line that states the goal. If the work is not complete, the step to it that skips too much."""
    used: tuple[Claim, ...] = ()
    """The lines that the goal rests on, if it is reached."""


class Goal(ABC):
    def __init__(self, problem: Problem) -> None:
        self.problem, self.laws = problem, Laws(problem)

    @abstractmethod
    def progress(self, work: Judge) -> Progress:
        """It also gives each true line its reason."""

    def learn(self, solution: Judge) -> None:  # noqa: B027
        """Allow the steps that a worked solution takes."""

    def equations(self, work: Judge) -> list[Line]:
        """The lines that are true everywhere. A proportion is an equation with its factor."""
        found = []
        for claim in work.claims:
            if claim.relation and claim.verdict is StepVerdict.TRUE and claim.ground is Ground.EVERYWHERE:
                found += [(claim, one) for one in [self.problem.as_equation(claim.relation)] if one]
        return found

    def explain(self, claim: Claim, equation: Relation) -> None:
        """Give a line the reason that it has on its own."""
        is_derivative = equation.has(Derivative) and equation.sign is Sign.EQUAL
        reason = None if is_derivative else Reason(self.laws.work(*equation.parts))
        claim.message = because(reason, claim.line) if reason else "By differentiating."


def in_words(work: Work) -> str:
    """Such as "the definition of μ and cancelling"."""
    names = sorted(plain(Symbol(str(use.on))) for use in work if use.law is Law.DEFINITION)
    used = {use.law for use in work}
    words = {law: f"{law} {_listed(names)}" if law is Law.DEFINITION else law for law in used}
    return _listed([words[law] for law in Law if law in used])


def because(reason: Reason, line: int) -> str:
    others = [str(one) for one in sorted(reason.lines - {0, line})]
    grounds = [f"line{'s' * (len(others) > 1)} {_listed(others)}"] * bool(others)
    grounds += ["the assumptions"] * (0 in reason.lines) + [in_words(reason.work)] * bool(reason.work)
    nothing = "By the rest of its line." if reason.lines else "Only the notation or the order changes."
    return f"By {', then '.join(grounds)}." if grounds else nothing


def _listed(items: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))
