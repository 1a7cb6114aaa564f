"""What a step needs: which parts of it must be worked on, and by which kind of law.

A part that stands in two places is left alone if the step still holds with any other value in its place. What
remains is each bracket that is multiplied out, each factor that cancels, each definition that is opened.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Hashable, Iterator, Mapping
from contextlib import suppress
from enum import StrEnum
from fractions import Fraction
from functools import lru_cache
from math import prod
from typing import NamedTuple, TypeAlias

from fisher_grader.derivations.problem import Problem
from fisher_grader.symbolic import (
    Add,
    Apply,
    Cases,
    Derivative,
    Expectation,
    Extremum,
    Function,
    Index,
    Integral,
    Kind,
    Limit,
    Multiply,
    Named,
    Notation,
    Number,
    OverIndex,
    Power,
    Product,
    ReadError,
    Relation,
    Series,
    Sum,
    Symbol,
    Transpose,
    Tree,
    build,
)


class Law(StrEnum):
    DIFFERENTIATE = "differentiating"
    DEFINITION = "the definition of"
    FUNCTION = "the laws of functions and powers"
    EXPECTATION = "the laws of expectation"
    SUM = "rearranging a sum"
    ENTRY = "writing out a notation"
    EXPAND = "multiplying out or factoring"
    MOVE = "regrouping a product"
    CANCEL = "cancelling"
    COLLECT = "collecting terms"


class Use(NamedTuple):
    """One use of a law."""

    law: Law
    on: Hashable
    """The value that it works on. For a definition, its name."""


Work: TypeAlias = frozenset[Use]
COLLECTING = Use(Law.COLLECT, None)
_WITHIN = "within one product"
_MOST_TERMS = 9_999
_LARGEST_RESULT = 400
"""A derivative that is larger when written out, as a Hessian is, counts only as differentiating."""


def children(tree: Tree) -> tuple[Tree, ...]:
    """What a step may have to work on. A name is its meaning, and a derivative is its result."""
    if isinstance(tree, Derivative) and tree.node_count > _LARGEST_RESULT:
        return ()
    pieces = tree.written if isinstance(tree, Notation) else tree.parts
    return tuple(piece for piece in pieces if not isinstance(piece, Index | Relation))


def unnamed(tree: Tree) -> Tree:
    while isinstance(tree, Named):
        tree = tree.body
    return tree


class Laws:
    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        self._given = {one.name for one in problem.definitions}
        self.work = lru_cache(maxsize=8_192)(self._work)
        self.uses = lru_cache(maxsize=8_192)(self._all_uses)
        self.form = lru_cache(maxsize=8_192)(self._form)
        self._either_sign = lru_cache(maxsize=8_192)(self._up_to_sign)
        self.parts = lru_cache(maxsize=8_192)(self._parts)

    def _form(self, tree: Tree) -> Hashable:
        """The same for two formulas if only names and the order of terms and factors set them apart."""
        uses = frozenset(use for use in self.uses(tree) if use.law is not Law.DEFINITION)
        return self.problem.key(tree), uses, self._terms(tree, ())

    def _work(self, left: Tree, right: Tree) -> Work:
        """What it takes to see that two equal formulas are equal."""
        one, other = unnamed(left), unnamed(right)
        if one == other or (self.form(one) == self.form(other) and self.uses(left) == self.uses(right)):
            return frozenset()
        if isinstance(one, Derivative) and isinstance(other, Derivative) and one.variable == other.variable:  # noqa: SIM102
            if self.problem.same(one.expression, other.expression):
                return self.work(one.expression, other.expression)
        work, has_inner_steps = self._work_around(left, right, by_value=True)
        return (
            min(work, self._work_around(left, right, by_value=False)[0], key=len) if has_inner_steps else work
        )

    def _work_around(self, left: Tree, right: Tree, by_value: bool) -> tuple[Work, bool]:
        """Parts that are equal only in value may be left alone too, at the price of a step between them."""
        alone, pairs = self._left_alone(left, right, by_value)
        sides = [self._uses(side if side in alone else unnamed(side), alone) for side in (left, right)]
        # What both sides have is needed all the same, or it would have been left alone. Only a written
        # denominator and the outermost operation are never left alone, so they count if on one side only.
        outermost = self._operation(unnamed(left))
        idle = {use for use in sides[0] & sides[1] if use.on in (outermost, self.problem.key(left))}
        if both := {use for use in sides[0] & sides[1] if use.law is Law.CANCEL}:
            for side in map(unnamed, (left, right)):
                closed = [
                    *alone,
                    *(
                        part
                        for part in self.parts(side)
                        if isinstance(part, Named) and part.name in self._given
                    ),
                ]
                idle |= both & self._uses(side, set(closed))
        found = (sides[0] | sides[1]) - idle
        if self._terms(left, alone) != self._terms(right, alone):
            found.add(COLLECTING)
        inner = frozenset().union(*(self.work(*pair) for pair in pairs))
        return inner | found, any(use.law is not Law.DEFINITION for use in inner)

    def _parts(self, tree: Tree) -> Counter[Tree]:
        """How often each part occurs. A name and its meaning are one part."""
        found = Counter([tree])
        for child in children(unnamed(tree)):
            found.update(self.parts(child))
        return found

    def _left_alone(
        self, left: Tree, right: Tree, by_value: bool
    ) -> tuple[dict[Tree, Tree], list[tuple[Tree, Tree]]]:
        """The parts that any value could replace, and the pairs of them that are only equal in value."""
        key, counts = self.problem.key, self.parts(left) + self.parts(right)
        alike: dict[Hashable, list[Tree]] = defaultdict(list)
        for part in counts:
            if part.symbols and not isinstance(part, Symbol):
                alike[key(part) if by_value else self.form(part)].append(part)
        groups = []
        for parts in alike.values():
            innermost = [
                one for one in parts if not any(other in self.parts(one) for other in parts if other != one)
            ]
            is_zero = by_value and self.problem.is_zero(parts[0])
            inside = [one for one in innermost if one not in (left, right) or counts[one] > 1]
            if inside and (is_zero or sum(counts[one] for one in innermost) > 1):  # noqa: SIM102
                if any(self.uses(one) or isinstance(unnamed(one), Add) for one in innermost):
                    groups.append((innermost, is_zero))
        alone: dict[Tree, Tree] = {}
        inner: list[tuple[Tree, Tree]] = []
        visible = self._visible(left, right, alone)
        for parts, is_zero in sorted(groups, key=lambda group: -max(one.node_count for one in group[0])):
            parts = [one for one in parts if one in visible]
            if sum(visible[one] for one in parts) < 2 - is_zero or set(parts) == {left, right}:
                continue
            if is_zero and set(parts) & {left, right} and (left.is_zero or right.is_zero):
                continue
            with suppress(ReadError):
                trial = alone | {
                    one: build.zeros(one.shape) if is_zero else self._stand_in(one, len(inner) + len(alone))
                    for one in parts
                }
                if self.problem.same(_replaced(left, trial), _replaced(right, trial)):
                    standard = [one.reindex(self.problem.standard_indices(one)) for one in parts]
                    inner += [
                        (one, build.zeros(one.shape) if is_zero else standard[0])
                        for one in standard[not is_zero :]
                    ]
                    alone, visible = trial, self._visible(left, right, trial)
        return alone, inner

    def _visible(self, left: Tree, right: Tree, alone: Collection[Tree]) -> Counter[Tree]:
        found: Counter[Tree] = Counter()
        waiting = [left, right]
        while waiting:
            found[part := waiting.pop()] += 1
            waiting += () if part in alone else children(unnamed(part))
        return found

    def _stand_in(self, part: Tree, number: int) -> Symbol:
        """A symbol that can be anything, as long as it can be inverted and its logarithm taken."""
        kind = Kind.RANDOM if build.is_random(part) else Kind.PROBABILITY if part.is_scalar else Kind.REAL
        if part.shape.is_square and kind is Kind.REAL:
            kind = (
                Kind.POSITIVE_DEFINITE if self.problem.same(part, build.transpose(part)) else Kind.INVERTIBLE
            )
        renamed = self.problem.standard_indices(part)
        subscripts = sorted(part.indices, key=lambda index: (renamed.get(index) or index).name)
        return Symbol(
            f"part {number} {kind} {part.shape.by} {[str(one.size) for one in subscripts]}",
            kind,
            part.shape,
            tuple(subscripts),
        )

    def _all_uses(self, tree: Tree) -> Work:
        return frozenset(self._uses(tree, ()))

    def _uses(self, tree: Tree, alone: Collection[Tree]) -> set[Use]:
        """The laws that would take one side apart, term by term."""
        found: set[Use] = set()
        factors = list(self._factors(tree, Fraction(1), alone, found))
        if any(factor.is_zero for factor, _ in factors):
            return set()
        powers: dict[Hashable, set[Fraction]] = defaultdict(set)
        for factor, exponent in factors:
            if factor.symbols:
                powers[self._either_sign(factor)].add(exponent)
            if factor not in alone:
                found |= self._inside(factor, alone)
                is_multiplied = exponent > 1 or sum(bool(one.symbols) for one, _ in factors) > 1
                if isinstance(factor, Add) and (
                    (is_multiplied and exponent > 0) or (exponent != 1 and not factor.is_scalar)
                ):
                    found.add(Use(Law.EXPAND, self._either_sign(factor)))
        for value, exponents in powers.items():
            if any(one < 0 or one.denominator > 1 for one in exponents):
                found.add(Use(Law.CANCEL, value))
            if len(exponents) > 1 and (
                min(exponents) < 0 < max(exponents) or any(one.denominator > 1 for one in exponents)
            ):
                found.add(Use(Law.CANCEL, (value, _WITHIN)))
        return found

    def _factors(
        self, tree: Tree, exponent: Fraction, alone: Collection[Tree], found: set[Use]
    ) -> Iterator[tuple[Tree, Fraction]]:
        match tree:
            case _ if tree in alone:
                yield tree, exponent
            case Named(name, body):
                found |= {Use(Law.DEFINITION, name)} if name in self._given and not _is_view(tree) else set()
                yield from self._factors(body, exponent, alone, found)
            case Multiply(factors):
                for place, factor in enumerate(factors):
                    inside = list(self._factors(factor, exponent, alone, found))
                    # The c of A (c w) has to be moved to the front.
                    follows_array = not factor.is_scalar and not all(one.is_scalar for one in factors[:place])
                    if (
                        follows_array
                        and isinstance(factor, Multiply)
                        and any(one.is_scalar and one.symbols for one in factor.factors)
                    ):
                        found.add(Use(Law.MOVE, self.problem.key(tree)))
                    yield from inside
            case Transpose(inside) | Power(inside, Number()):
                power = (
                    tree.exponent.value
                    if isinstance(tree, Power) and isinstance(tree.exponent, Number)
                    else 1
                )
                factors_ = list(self._factors(inside, exponent * power, alone, found))
                if sum(bool(one.symbols) for one, _ in factors_) > 1 and not (power == -1 and tree.is_scalar):
                    found.add(Use(Law.MOVE, self.problem.key(tree)))
                yield from factors_
            case Notation() if tree.name == "norm" and exponent % 2 == 0 and not tree.operands[0].is_scalar:
                yield from self._factors(
                    build.inner(tree.operands[0], tree.operands[0]), exponent / 2, alone, found
                )
            case _:
                yield tree, exponent

    def _inside(self, tree: Tree, alone: Collection[Tree]) -> set[Use]:
        key, parts = self.problem.key, children(tree)
        found: set[Use] = set().union(
            *(
                self._uses(part, alone) if any(one in self.parts(part) for one in alone) else self.uses(part)
                for part in parts
            )
        )
        on = self._operation(tree)
        match tree:
            case Derivative(_, expression, variable):
                function, order = expression, 1
                while isinstance(inner := unnamed(function), Derivative):
                    function, order = inner.expression, order + 1
                found |= {
                    Use(Law.DIFFERENTIATE, (key(one), order)) for one in self._varying(function, variable)
                }
            case Sum(index) if index.name.startswith("ι"):
                pass
            case Sum() | Expectation():
                found.add(Use(Law.SUM if isinstance(tree, Sum) else Law.EXPECTATION, on))
                if parts[0] not in alone and isinstance(unnamed(parts[0]), Add):
                    found.add(Use(Law.EXPAND, self._either_sign(parts[0])))
            case (
                Function()
                | Power()
                | Product()
                | Series()
                | Integral()
                | Limit()
                | Extremum()
                | Apply()
                | Cases()
            ):
                found.add(Use(Law.FUNCTION, on))
            case Notation() if tree.has(Expectation):
                found.add(Use(Law.EXPECTATION, on))
            case Notation() if (
                tree.name not in ("entry", "row", "column") or found or not isinstance(parts[0], Symbol)
            ):
                found.add(Use(Law.ENTRY, on))
        return found

    def _operation(self, tree: Tree) -> Hashable:
        return getattr(tree, "name", type(tree).__name__), *map(self.problem.key, children(tree))

    def _varying(self, expression: Tree, variable: Tree) -> list[Tree]:
        """The parts that each need a rule of their own, and the whole."""
        varying = [part for part in self.parts(expression) if part.symbols & variable.symbols]
        return [
            expression,
            *(one for one in varying if isinstance(unnamed(one), Function | Power | Notation)),
        ]

    def _up_to_sign(self, tree: Tree) -> Hashable:
        key = self.problem.key
        return (
            frozenset([key(tree), key(build.negate(tree))]) if isinstance(unnamed(tree), Add) else key(tree)
        )

    def _terms(self, tree: Tree, alone: Collection[Tree]) -> int:
        """How many terms there are when all is multiplied out, and nothing is collected."""
        match tree:
            case _ if tree.is_zero or (isinstance(alone, Mapping) and tree in alone and alone[tree].is_zero):
                return 0
            case _ if tree in alone:
                return 1
            case Add(terms):
                return min(_MOST_TERMS, sum(self._terms(term, alone) for term in terms))
            case Multiply(factors):
                return min(_MOST_TERMS, prod(self._terms(factor, alone) for factor in factors))
            case Power(base, Number(value)) if value in (2, 3):
                return min(_MOST_TERMS, int(self._terms(base, alone) ** int(value)))
            case Named() | Derivative() | Transpose() | Expectation() | Sum() if children(tree):
                return self._terms(children(tree)[0], alone)
        return 1


def _is_view(name: Named) -> bool:
    """Whether it only picks out a part of a symbol, as x_i = X_{i,:}ᵀ does."""
    return (
        sum(isinstance(node, Symbol) for node in name.body.walk()) == 1
        and not name.arguments
        and not name.body.has(OverIndex, Cases)
    )


def _replaced(tree: Tree, parts: Mapping[Tree, Tree]) -> Tree:
    if tree in parts:
        return parts[tree]
    if isinstance(tree, Derivative) and not children(tree):
        return tree
    if isinstance(tree, Named | Derivative):
        return _replaced(tree.meaning, parts)
    return (
        tree
        if isinstance(tree, Index | Relation | Symbol | Number)
        else tree.map(lambda piece: _replaced(piece, parts))
    )
