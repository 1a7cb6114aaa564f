"""What each line follows from, and whether the step to it is short.

A step's length is the share of the goal's own work that it does at once. So the bare goal has length 1, and
so has any restatement of it. A line is established when it is a short step from the givens and from lines
that
are established already, which leaves no room for a circle.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice, product
from math import sqrt

from fisher_grader.derivations.laws import COLLECTING, Law, Laws, Use, Work, children, unnamed
from fisher_grader.symbolic import (
    Add,
    Derivative,
    Index,
    Kind,
    Multiply,
    Named,
    Number,
    ReadError,
    Relation,
    Sign,
    Symbol,
    Tree,
    build,
    derivative,
    entrywise,
)

_WEIGHTS = dict.fromkeys(Law, 1.0) | {Law.DEFINITION: 0.1, Law.ENTRY: 0.5, Law.SUM: 0.5}
"""Writing out a definition or a notation shows little. These and the shares below are fitted to the corpus.
"""
_LAST_TOUCH = 0.4
"""The weight of collecting terms, where the goal needs three other laws as well."""
_ASIDE = 0.25
"""What a use counts for, in a line about a part, if it is not one of the goal's own."""
_ALIKE, _INSIDE = 0.6, 0.7
"""The share of a step's work that a line must do to be the same step, and of its own to be a part of it."""
_MOST_REWRITES = 24


@dataclass(frozen=True)
class Reason:
    work: Work
    lines: frozenset[int] = frozenset()
    """The lines that it uses. 0 stands for the setting."""
    is_chained: bool = False
    """It carries on a chain from a whole side, and does not only put lines to use inside one."""


@dataclass(frozen=True)
class _Equal:
    """Formulas that established lines have shown to be equal."""

    trees: tuple[Tree, ...]
    forms: frozenset[Hashable]
    lines: frozenset[int]


class Established:
    """The equations that have been shown so far."""

    def __init__(self, laws: Laws, whole: Work) -> None:
        self.laws, self.problem, self.whole = laws, laws.problem, whole
        self._counts = Counter(use.law for use in whole)
        self._equal: dict[Hashable, list[_Equal]] = defaultdict(list)
        self._lines: list[tuple[Relation, frozenset[int]]] = []
        self.arguments: list[Tree] = []
        """What a rule in a letter of its own, such as z, may be applied to."""

    def length(self, work: Work, is_main: bool = False) -> float:
        """Each law weighs more the more the goal needs it. Using it on something else counts for part."""
        done: dict[Law, float] = defaultdict(float)
        for use in work:
            done[use.law] += 1 if is_main or use in self.whole else _ASIDE
        weights = {law: _WEIGHTS[law] * sqrt(count) for law, count in self._counts.items()}
        if len(weights.keys() - {Law.DEFINITION}) > 3 and Law.COLLECT in weights:
            weights[Law.COLLECT] *= _LAST_TOUCH
        shares = (weight * min(1, done[law] / self._counts[law]) for law, weight in weights.items())
        return sum(shares) / sum(weights.values()) if weights else 1

    def _rank(self, reason: Reason) -> tuple[float, int]:
        return round(self.length(reason.work), 6), len(reason.work)

    def add(self, relation: Relation, line: int) -> None:
        for one in self._instances(relation):
            renamed = self.problem.standard_indices(one)
            left, right = (side.reindex(renamed) for side in (one.left, one.right))
            self._lines.append((one, frozenset([line])))
            if left.indices != right.indices and left.symbols and right.symbols:
                continue
            groups, forms = self._equal[self.problem.key(left)], frozenset(map(self.laws.form, (left, right)))
            joined = [group for group in groups if group.forms & forms]
            trees = {
                self.laws.form(tree): tree
                for tree in (*(t for group in joined for t in group.trees), left, right)
            }
            lines = frozenset([line]).union(*(group.lines for group in joined))
            if joined and not left.indices - relation.indices:
                self._lines.append((Relation(Sign.EQUAL, joined[0].trees[0], right), lines))
            groups[:] = [group for group in groups if group not in joined]
            groups.append(_Equal(tuple(trees.values()), frozenset(trees), lines))

    def _instances(self, relation: Relation) -> Iterator[Relation]:
        """The relation for each listed class, and for each thing that its spare letters may stand for."""
        listed = [index for index in relation.indices if index.values]
        spare = [
            one for one in relation.symbols if not one.subscripts and not self.problem.goal.depends_on(one)
        ]
        choices = [
            {letter: value}
            for letter in sorted(spare, key=lambda one: one.name)[:2]
            for value in self.arguments
            if value.shape == letter.shape
            and value != letter
            and (not letter.is_scalar or value.node_count > 1)
        ]
        for places, values in product(product(*map(build.places, listed)), [{}, *choices[:4]]):
            with suppress(ReadError):
                sides = (
                    side.reindex(dict(zip(listed, places, strict=True))).substitute(values)
                    for side in (relation.left, relation.right)
                )
                yield (instance := Relation(Sign.EQUAL, *sides))
                yield from _divided(instance)

    def reason(
        self,
        left: Tree,
        right: Tree,
        is_enough: Callable[[Reason], bool] = lambda reason: not reason.work,
        is_lenient: bool = False,
    ) -> Reason:
        """The least that is needed to see that two sides are equal."""
        best = state = Reason(self.laws.work(left, right))
        spent = Reason(frozenset())
        tries = _MOST_REWRITES
        while not is_enough(best):
            if is_enough(restated := self._restated(state, left, is_lenient)):
                return restated
            best = min(best, restated, key=self._rank)
            options = []
            for swap, cost in islice(self.swaps(left, right), max(tries, 0)):
                with suppress(ReadError):
                    sides = [swapped(side, swap) for side in (left, right)]
                    paid = Reason(
                        spent.work | cost.work,
                        spent.lines | cost.lines,
                        spent.is_chained or left in swap or right in swap,
                    )
                    options.append((replace(paid, work=self.laws.work(*sides) | paid.work), paid, sides))
                    if is_enough(options[-1][0]):
                        return options[-1][0]
            tries -= len(options)
            options = [
                one
                for one in options
                if not (one[0].is_chained and is_enough(replace(one[0], is_chained=False)))
            ] or options
            found = min(options, key=lambda option: self._rank(option[0]), default=None)
            if found is None or self._rank(found[0]) >= self._rank(state):
                break
            state, spent, (left, right) = found
            best = min(best, state, key=self._rank)
        return best

    def _restated(self, reason: Reason, side: Tree, is_lenient: bool) -> Reason:
        """What is left after an established line that does much the same work, or a derivative that is part
        of it.
        """
        wanted = real(reason.work)
        left, lines = reason.work, reason.lines
        for relation, used in self._lines[::-1]:
            done = self.laws.work(relation.left, relation.right)
            shared = len(real(done) & wanted)
            is_alike = shared > 1 and shared >= _ALIKE * len(wanted) and self._says_as_much(relation, side)
            is_inside = (
                is_lenient or any(use.law is Law.DIFFERENTIATE for use in done & left)
            ) and shared >= _INSIDE * len(real(done))
            if (is_alike or is_inside) and real(done) & left and 0 not in used:
                left, lines = left - done - ({COLLECTING} if is_alike else set()), lines | used
        return replace(reason, work=left, lines=lines)

    def _says_as_much(self, relation: Relation, side: Tree) -> bool:
        """A trace says less than its matrix, but an entry or a product with any vector says it all."""
        spare = any(
            not self.problem.goal.depends_on(one) for one in relation.symbols if one.kind is not Kind.SIZE
        )
        axes = [len(entrywise.axes(tree.shape)) for tree in (relation.left, side)]
        return spare or axes[0] + len(relation.indices) >= axes[1]

    def swaps(self, left: Tree, right: Tree) -> Iterator[tuple[dict[Tree, Tree], Reason]]:
        """Each way to put an equal formula in the place of a part. The first does so wherever it can."""
        single = [option for part in self._parts(left, right) for option in self.others(part)]
        latest = {
            part: (tree, cost) for part, tree, cost in single if not cost.work and part not in (left, right)
        }
        if len(latest) > 1:
            lines = frozenset().union(*(cost.lines for _, cost in latest.values()))
            yield {part: tree for part, (tree, _) in latest.items()}, Reason(frozenset(), lines)
        for part, tree, cost in sorted(single, key=lambda option: (len(option[2].work), option[1] != right)):
            yield {part: tree}, cost

    def _parts(self, *sides: Tree) -> list[Tree]:
        parts = [part for side in sides for part in self.laws.parts(side)]
        inner = [
            inside
            for part in parts
            if isinstance(one := unnamed(part), Derivative)
            for inside in self.laws.parts(one.expression)
        ]
        return [part for part in dict.fromkeys(parts + inner) if part.symbols or part in sides]

    def others(self, part: Tree) -> Iterator[tuple[Tree, Tree, Reason]]:
        """The formulas that are known to equal this part, each with what it takes to see that."""
        renamed = self.problem.standard_indices(part)
        back = {new: old for old, new in renamed.items()}
        for sign in (build.ONE, build.MINUS_ONE)[: 1 + isinstance(unnamed(part), Add)]:
            groups = self._equal.get(self.problem.key(build.times(sign, part)), [])
            standard = build.times(sign, part.reindex(renamed)) if groups else part
            for group in groups[-3:]:
                form = self.laws.form(standard)
                if form in group.forms:
                    entry, work = None, frozenset[Use]()
                else:
                    entry, work = min(
                        ((one, self.laws.work(standard, one)) for one in group.trees[-6:]),
                        key=lambda pair: (self.length(pair[1]), len(pair[1])),
                    )
                for tree in group.trees[-6:]:
                    if tree != entry and self.laws.form(tree) != form:
                        yield part, build.times(sign, tree.reindex(back)), Reason(work, group.lines)
            if groups:
                return


def _divided(relation: Relation) -> Iterator[Relation]:
    """n (a − b) = c also says what a − b is."""
    for one, other in ((relation.left, relation.right), (relation.right, relation.left)):
        if isinstance(one, Multiply) and isinstance(bracket := one.factors[-1], Add) and not other.is_zero:  # noqa: SIM102
            if not bracket.is_scalar and (scalar := build.multiply(*one.factors[:-1])).is_scalar:
                yield Relation(Sign.EQUAL, bracket, build.divide(other, scalar))


def real(work: Work) -> Work:
    """The uses that say what is worked on."""
    return frozenset(use for use in work if use.law not in (Law.DEFINITION, Law.COLLECT))


def swapped(tree: Tree, swap: Mapping[Tree, Tree]) -> Tree:
    if tree in swap:
        return swap[tree]
    if isinstance(tree, Index | Symbol | Number):
        return tree
    if isinstance(tree, Derivative):
        expression = swapped(tree.expression, swap)
        if expression != tree.expression and not isinstance(tree.variable, Named):
            return derivative(expression, tree.variable)
        return (
            Derivative(swapped(tree.result, swap), tree.expression, tree.variable) if children(tree) else tree
        )
    if isinstance(tree, Named):
        if any(tree in new.nodes for new in swap.values()):
            return tree
        return Named(tree.name, swapped(tree.body, swap), tree.arguments, tree.subscripts)
    return tree.map(lambda piece: swapped(piece, swap))
