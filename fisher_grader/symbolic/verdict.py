"""The outcome of a comparison."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any, Literal

from fisher_grader.symbolic.tree import Tree


@dataclass(frozen=True)
class Counterexample:
    """A point at which a relation fails, in words."""

    point: str
    """Such as `c = -1 and w = (1, 2)`. Empty if the sides hold no symbols."""
    left: str
    right: str

    def __str__(self) -> str:
        sides = f"he left is {self.left} and the right is {self.right}."
        return f"With {self.point}, t{sides}" if self.point else f"T{sides}"


@dataclass(frozen=True)
class Verdict:
    holds: bool | None
    """None when undecided."""
    basis: Literal["proof", "sampling", "counterexample"] | None
    explanation: str = ""
    """What it rests on, or how the sides differ, in a sentence."""
    example: Counterexample | None = None
    slip: str | None = None
    """A known kind of slip, such as `sign`, `factor`, `transpose` or `shape`."""
    factor: Tree | None = None
    """The scalar k for which right = k × left, where one is proved."""

    @property
    def counterexample(self) -> str:
        return str(self.example or "")

    @property
    def message(self) -> str:
        return f"{self.counterexample} {self.explanation}".strip()


class Refutation(Verdict):
    """A false verdict. The smallest counterexample and the slip are sought when they are first read.

    They cost more than the refuting did, and a caller who is trying readings of a line needs neither.
    """

    def __init__(self, explain: Callable[[], Verdict]) -> None:
        vars(self).update(holds=False, basis="counterexample", _explain=cache(explain))

    def __getattribute__(self, name: str) -> Any:
        is_detail = name in ("explanation", "example", "slip", "factor")
        return getattr(vars(self)["_explain"](), name) if is_detail else super().__getattribute__(name)
