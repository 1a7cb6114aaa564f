"""One spelling for a tree, which keeps its squares and products as they were written.

A normal form would multiply them out, and so lose what shows their sign. In a tidy tree there is no
shorthand, transposes sit on symbols, and a product is a number, then scalars, then arrays.
"""

from collections.abc import Iterable, Iterator
from fractions import Fraction
from functools import lru_cache

from fisher_grader.symbolic import build
from fisher_grader.symbolic.nodes import (
    Add,
    Expectation,
    Filled,
    Function,
    Identity,
    Index,
    Multiply,
    Number,
    OverVariable,
    Power,
    Sum,
    Symbol,
    Transpose,
    Unit,
)
from fisher_grader.symbolic.shorthand import Shorthand
from fisher_grader.symbolic.tree import Tree

_MAX_EXACT_POWER = 64


@lru_cache(maxsize=8_192)
def tidy(tree: Tree) -> Tree:
    """It has the same value wherever the tree has one."""
    match tree:
        case Shorthand():
            return tidy(tree.meaning)
        case Symbol() | Index() | OverVariable():
            return tree
        case Transpose(inside):
            return flipped(tidy(inside))
        case Add(parts):
            return plus(*map(tidy, parts))
        case Multiply(parts):
            return times(*map(tidy, parts))
        case Power(base, exponent):
            return raised(tidy(base), tidy(exponent))
        case Function("tr", argument):
            return _trace(tidy(argument))
        case Function("exp" | "log" as name, argument):
            inside = tidy(argument)
            if isinstance(inside, Function) and {name, inside.name} == {"exp", "log"}:
                return inside.argument
            fixed, value = (build.ZERO, build.ONE) if name == "exp" else (build.ONE, build.ZERO)
            return value if inside == fixed else Function(name, inside)
    return tree.map(tidy)


def _trace(tree: Tree) -> Tree:
    """It goes inside sums, and the trace of uvᵀ is vᵀu."""
    chain = arrays(tree)
    match tree:
        case Add(parts):
            return plus(*map(_trace, parts))
        case Sum() | Expectation():
            return tree.map(lambda part: part if part.is_scalar else _trace(part))
        case Multiply(parts) if len(chain) < len(parts):
            return times(*parts[: -len(chain)], _trace(times(*chain)))
        case Multiply() if cuts := [place for place, part in enumerate(chain) if part.shape.is_row]:
            return times(*chain[cuts[0] :], *chain[: cuts[0]])
    return build.trace(tree)


def terms(tree: Tree) -> tuple[Tree, ...]:
    return tree.terms if isinstance(tree, Add) else (tree,)


def factors(tree: Tree) -> tuple[Tree, ...]:
    """An inner product such as wᵀAw is one factor."""
    return tree.factors if isinstance(tree, Multiply) and not is_inner(tree) else (tree,)


def is_inner(tree: Tree) -> bool:
    return isinstance(tree, Multiply) and tree.is_scalar and not tree.factors[0].is_scalar


def arrays(tree: Tree) -> tuple[Tree, ...]:
    """The factors that are not scalars."""
    return tuple(factor for factor in factors(tree) if not factor.is_scalar)


def coefficient(tree: Tree) -> tuple[Fraction, Tree]:
    """3xy is 3 and xy."""
    first, *rest = factors(tree)
    if not isinstance(first, Number):
        return Fraction(1), tree
    return first.value, _joined(rest)


def exponent_of(tree: Tree) -> tuple[Tree, Fraction]:
    """x² is x and 2, and x is x and 1."""
    if isinstance(tree, Power) and isinstance(tree.exponent, Number):
        return tree.base, tree.exponent.value
    return tree, Fraction(1)


def _joined(parts: list[Tree]) -> Tree:
    return Multiply(tuple(parts)) if len(parts) > 1 else parts[0] if parts else build.ONE


def plus(*parts: Tree) -> Tree:
    counts: dict[Tree, Fraction] = {}
    for term in (term for part in parts for term in terms(part) if not term.is_zero):
        count, rest = coefficient(term)
        counts[rest] = counts.get(rest, 0) + count
    kept = [times(build.number(count), rest) for rest, count in counts.items() if count]
    return build.add(*kept) if kept else build.zeros(parts[0].shape) if parts else build.ZERO


def negated(tree: Tree) -> Tree:
    return times(build.MINUS_ONE, tree)


def minus(left: Tree, right: Tree) -> Tree:
    return plus(left, negated(right))


def times(*parts: Tree) -> Tree:
    number, powers, chain = Fraction(1), dict[Tree, Fraction](), list[Tree]()
    for factor in _grouped(factor for part in parts for factor in factors(part)):
        if isinstance(factor, Number):
            number *= factor.value
        elif factor.is_scalar:
            base, exponent = exponent_of(factor)
            base, exponent = (base, exponent) if exponent.denominator == 1 else (factor, Fraction(1))
            base = other if is_inner(base) and (other := _reversed(base)) in powers else base
            powers[base] = powers.get(base, 0) + exponent
        else:
            chain.append(factor)
    if not number or any(array.is_zero for array in chain):
        return build.zeros(_joined(chain).shape)
    scalars = [raised(base, build.number(exponent)) for base, exponent in powers.items() if exponent]
    if any(len(factors(scalar)) > 1 or isinstance(scalar, Number) for scalar in scalars):
        return times(build.number(number), *scalars, *chain)
    rest = scalars + ([array for array in chain if not isinstance(array, Identity)] or chain[:1])
    if number == 1:
        return _joined(rest)
    if len(rest) == 1 and isinstance(rest[0], Add):
        return build.add(*(times(build.number(number), term) for term in rest[0].terms))
    return _joined([build.number(number), *rest])


def _grouped(parts: Iterable[Tree]) -> Iterator[Tree]:
    """Each run from a row to a column becomes a scalar."""
    run: list[Tree] = []
    for part in parts:
        if part.is_scalar or not (run or part.shape.is_row):
            yield part
        elif part.shape.is_column:
            yield from factors(_inner([*run, part]))
            run = []
        elif not isinstance(part, Identity):
            run.append(part)
    yield from run


def _inner(chain: list[Tree]) -> Tree:
    """An entry is taken at once where that is plain: entry i of Σⱼ σ(zⱼ) eⱼ is σ(zᵢ)."""
    if any(part.is_zero for part in chain):
        return build.ZERO
    for unit, vector in [(chain[0], chain[1]), (flipped(chain[1]), flipped(chain[0]))] * (len(chain) == 2):
        match unit, vector:
            case Transpose(Unit()), Filled(entry):
                return build.number(entry)
            case Transpose(Unit()), Add(parts):
                return plus(*(times(unit, part) for part in parts))
            case Transpose(Unit(place)), Sum(index, term) if arrays(term) == (Unit(index),):
                if place.count == index.count:
                    return tidy(_joined(list(factors(term)[:-1])).reindex({index: place}))
    return Multiply(tuple(chain))


def _reversed(inner: Tree) -> Tree:
    return Multiply(tuple(map(flipped, reversed(inner.parts))))


def raised(base: Tree, exponent: Tree) -> Tree:
    if not isinstance(exponent, Number) or exponent.value.denominator > 1:
        return Power(base, exponent)
    whole = int(exponent.value)
    if whole == 1:
        return base
    if isinstance(base, Number) and abs(whole) <= _MAX_EXACT_POWER and (base.value or whole > 0):
        return build.number(base.value**whole)
    if base.is_scalar and len(factors(base)) > 1:
        return times(*(raised(factor, exponent) for factor in factors(base)))
    inside, first = exponent_of(base)
    if inside is not base and (first * whole).denominator == 1:
        return raised(inside, build.number(first * whole))
    return Power(base, exponent)


@lru_cache(maxsize=8_192)
def flipped(tree: Tree) -> Tree:
    """The transpose of a tidy tree."""
    match tree:
        case _ if tree.is_scalar or isinstance(tree, Identity):
            return tree
        case Symbol(kind=kind) if kind.is_symmetric:
            return tree
        case Transpose(inside):
            return inside
        case Filled(entry, shape):
            return Filled(entry, shape.transposed)
        case Multiply(parts):
            return times(*(part for part in parts if part.is_scalar), *map(flipped, reversed(arrays(tree))))
        case Add() | Power() | Sum() | Expectation():
            return tree.map(flipped)
    return Transpose(tree)


def spread(tree: Tree) -> Tree:
    """Take the factors of a tidy tree into sums of arrays: vᵀ(Σᵢ xᵢxᵢᵀ)v is Σᵢ (vᵀxᵢ)²."""
    if not isinstance(tree, Multiply | Add):
        return tree
    parts = [spread(part) if part.is_scalar or isinstance(tree, Add) else part for part in tree.parts]
    if isinstance(tree, Add):
        return plus(*parts)
    for place, part in enumerate(parts):
        before, after = parts[:place], parts[place + 1 :]
        match part:
            case Add(inside) if part.shape.is_matrix:
                return plus(*(spread(times(*before, term, *after)) for term in inside))
            case Sum() if part.shape.is_matrix:
                part = part.avoiding(tree.indices)
                return Sum(part.index, spread(times(*before, part.term, *after)))
            case Expectation(inside) if part.shape.is_matrix and not any(map(build.is_random, parts)):
                return Expectation(spread(times(*before, inside, *after)))
    return times(*parts)


def replaced(tree: Tree, old: Tree, new: Tree) -> Tree:
    """Everywhere outside sums and expectations, where the same letters may stand for other values."""
    if tree == old:
        return new
    if isinstance(tree, Add | Multiply | Power | Function | Transpose):
        return tree.map(lambda part: replaced(part, old, new))
    return tree


def exposed(tree: Tree) -> Iterator[Tree]:
    """The nodes that `replaced` reaches, innermost first."""
    if isinstance(tree, Add | Multiply | Power | Function | Transpose):
        for part in tree.parts:
            yield from exposed(part)
    yield tree
