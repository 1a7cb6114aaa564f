"""How a formula depends on one symbol: where it is linear or quadratic, a few values tell all."""

from functools import lru_cache
from math import inf

from fisher_grader.symbolic import build
from fisher_grader.symbolic.nodes import (
    Add,
    Apply,
    Cases,
    Expectation,
    Function,
    Matrix,
    Multiply,
    Number,
    Power,
    Relation,
    Sign,
    Sum,
    Symbol,
    Transpose,
)
from fisher_grader.symbolic.shorthand import Shorthand, opened
from fisher_grader.symbolic.tree import Tree


@lru_cache(maxsize=8_192)
def degree(tree: Tree, name: str | None) -> float:
    """At least its degree in the symbols of this name, or in all. Infinite if it may be no polynomial."""
    if all(name not in (symbol.name, None) for symbol in tree.symbols):
        return 0
    if inside := build.under_squared_root(tree):
        return degree(inside, name)
    parts = [degree(part, name) for part in tree.parts]
    match tree:
        case Symbol():
            return 1
        case Multiply():
            return sum(parts)
        case Power(exponent=Number(value)) if value.denominator == 1 and value > 0:
            return parts[0] * min(int(value), 1_000)
        case Add() | Transpose() | Matrix() | Expectation() | Shorthand() | Relation() | Function("tr"):
            return max(parts)
        case Sum() | Cases() if not parts[0]:
            return max(parts)
        case Apply() if not any(parts[1:]):
            return 1
    return inf


def squared(fact: Relation) -> Relation:
    """‖w‖ = c as wᵀw = c², which is a polynomial."""
    for side, other in (fact.parts, fact.parts[::-1]):
        root = opened(side)
        if (
            fact.sign is Sign.EQUAL
            and root.is_scalar
            and isinstance(root, Power)
            and root.exponent == build.HALF
        ):
            return Relation(fact.sign, root.base, build.power(other, build.TWO))
    return fact
