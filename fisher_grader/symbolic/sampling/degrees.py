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
    Sum,
    Symbol,
    Transpose,
)
from fisher_grader.symbolic.shorthand import Shorthand
from fisher_grader.symbolic.tree import Tree


@lru_cache(maxsize=8_192)
def degree(tree: Tree, name: str) -> float:
    """At least its degree in the symbols of this name, and infinite if it may be no polynomial in them."""
    if all(symbol.name != name for symbol in tree.symbols):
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
