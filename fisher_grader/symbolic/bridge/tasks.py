"""What SymPy is asked to do. These run in the worker, and take and return trees."""

from collections.abc import Iterator, Mapping

import sympy
from sympy.core import cache, random

from fisher_grader.symbolic import nodes
from fisher_grader.symbolic.bridge.conversion import Expression, Translation, assumptions
from fisher_grader.symbolic.errors import OutOfReach
from fisher_grader.symbolic.kinds import Kind
from fisher_grader.symbolic.shorthand import opened
from fisher_grader.symbolic.tree import Tree

Signs = Mapping[nodes.Symbol, str]
"""What the facts add to a symbol's kind, in SymPy's words, such as `positive`."""


def start_afresh() -> None:
    """So that an answer does not depend on the questions before it."""
    cache.clear_cache()
    random.seed(0)


def closed_form(tree: Tree, signs: Signs) -> Tree:
    translation = _translation(tree, signs)
    return translation.tree(_worked(translation.expression(tree)))


def is_identity(relation: nodes.Relation, signs: Signs) -> bool:
    translation = _translation(relation, signs)
    left, right = (_worked(translation.expression(side)) for side in (relation.left, relation.right))
    if any(side.has(sympy.nan, sympy.zoo, sympy.AccumBounds, sympy.Limit) for side in (left, right)):
        return False
    forms = (
        lambda x: x,
        sympy.expand,
        sympy.simplify,
        lambda x: sympy.simplify(x.rewrite(sympy.exp).expand()),
    )
    return left == right or any(_is_zero(form(left - right)) for form in forms)


def roots(relation: nodes.Relation, unknown: nodes.Symbol) -> tuple[Tree, ...]:
    translation = _translation(relation, {})
    difference = translation.expression(relation.left) - translation.expression(relation.right)
    return tuple(map(translation.tree, sympy.solve(difference, translation.expression(unknown))))


def _is_zero(expression: Expression) -> bool:
    return bool(expression.is_zero_matrix) if expression.is_Matrix else bool(expression == 0)


def _worked(expression: Expression) -> Expression:
    result = expression.doit()
    return sympy.simplify(result) if expression.has(sympy.Integral, sympy.Sum, sympy.Product) else result


def _translation(tree: Tree, signs: Signs) -> Translation:
    """Each symbol, and each scalar that SymPy need not enter, such as wᵀx or E[X], is renamed."""
    given = {}
    for number, part in enumerate(dict.fromkeys(_constants(tree, frozenset()))):
        known = assumptions(part.kind if isinstance(part, nodes.Symbol) else Kind.REAL)
        if isinstance(part, nodes.Symbol) and part in signs:
            known[signs[part]] = True
        given[part] = sympy.Symbol(f"c{number}", **({} if part.has(nodes.Constant) else known))
    return Translation(given)


def _constants(tree: Tree, bound: frozenset[Tree]) -> Iterator[Tree]:
    tree = opened(tree)
    is_free = bound.isdisjoint(tree.symbols | tree.indices)
    match tree:
        case nodes.Symbol() if tree.is_scalar:
            yield from [tree] if is_free else []
        case nodes.OverVariable(variable, body, limits) if not isinstance(tree, nodes.Extremum):
            yield from _constants(body, bound | {variable})
            for limit in limits:
                yield from _constants(limit, bound)
        case nodes.OverIndex(index, term) if not any(index in symbol.indices for symbol in term.symbols):
            yield from _constants(term, bound | {index})
            yield from _constants(index.count, bound)
        case _ if _is_foreign(tree):
            if not (is_free and tree.is_scalar):
                raise OutOfReach
            yield tree
        case _:
            for part in tree.parts:
                yield from _constants(part, bound)


def _is_foreign(tree: Tree) -> bool:
    if isinstance(tree, nodes.Expectation | nodes.Apply | nodes.Extremum | nodes.OverIndex):
        return True
    if isinstance(tree, nodes.Function) and tree.name == "rank":
        return True
    has_arrays = isinstance(tree, nodes.Symbol) or not all(part.is_scalar for part in tree.parts)
    return has_arrays and not all(symbol.is_scalar for symbol in tree.symbols)
