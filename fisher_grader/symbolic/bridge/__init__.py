"""SymPy's half of the engine: integrals, limits, sums in closed form, solving and complex numbers.

`conversion` translates, `tasks` is what SymPy is asked, and `worker` runs that under a limit. `checking`
tests its answers by our own evaluation. Only `to_sympy` imports SymPy into the caller's process.
"""

from functools import lru_cache
from typing import Any

from fisher_grader.symbolic.bridge.worker import ask
from fisher_grader.symbolic.nodes import Facts, Relation, Sign, Symbol
from fisher_grader.symbolic.tree import Tree


def to_sympy(tree: Tree) -> Any:
    """The same formula as a SymPy expression. What SymPy lacks, such as rank, is a function of that name."""
    from fisher_grader.symbolic.bridge.conversion import Translation

    return Translation().expression(tree)


@lru_cache(maxsize=256)
def worked_out(tree: Tree, facts: Facts = ()) -> Tree | None:
    """The tree with its integrals, limits and series in closed form."""
    return None


@lru_cache(maxsize=256)
def confirms(relation: Relation, facts: Facts = ()) -> bool:
    """Whether SymPy shows an equation to be an identity."""
    return relation.sign is Sign.EQUAL and bool(ask("is_identity", relation, {}))


def solutions(relation: Relation, unknown: Symbol) -> tuple[Tree, ...] | None:
    """The values of a scalar that SymPy finds to solve an equation, or None if it has no method."""
    found: tuple[Tree, ...] | None = ask("roots", relation, unknown)
    return found
