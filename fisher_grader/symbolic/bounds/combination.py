"""Find a goal as a sum of lemmas, each times weights and a positive number.

The numbers come from non-negative least squares at the guide's points. They are only a suggestion until
algebra has confirmed the identity.
"""

from collections.abc import Iterator
from fractions import Fraction
from itertools import combinations_with_replacement
from typing import NamedTuple

import numpy as np

from fisher_grader.symbolic import build
from fisher_grader.symbolic.bounds.guide import Array
from fisher_grader.symbolic.bounds.known import Gap
from fisher_grader.symbolic.bounds.lemmas import Lemma, lemmas, weights
from fisher_grader.symbolic.bounds.pieces import Pieces
from fisher_grader.symbolic.bounds.tidy import terms
from fisher_grader.symbolic.tree import Tree

_MAX_TERMS = 16
"""A longer sum is one that fits these points by chance."""
_MAX_DENOMINATOR = 1_000
_FIT = 1e-6
"""Rounding errors reach this, where the goal is 10,000 times smaller than its terms."""
_PAIRED = 10
"""How many of the weights are also multiplied in pairs."""


class Term(NamedTuple):
    number: Fraction
    factors: tuple[Lemma, ...]
    pieces: Pieces

    @property
    def tree(self) -> Tree:
        tree, pieces = build.times(*(factor.quantity.tree() for factor in self.factors)), self.pieces
        while pieces.outer:
            tree, pieces = pieces.bind(tree), pieces.outer
        return build.times(build.number(self.number), tree)

    @property
    def needs(self) -> list[Gap]:
        return [need for factor in self.factors for need in factor.needs]


class Stock:
    """All that is known about the pieces of one goal."""

    def __init__(self, pieces: Pieces) -> None:
        self._guide = pieces.guide
        self._shelves = [(scope, lemmas(scope), weights(scope)) for scope in pieces.family()]
        self.has_needs = any(one.needs for _, own, scales in self._shelves for one in own + scales)

    def sums_to(self, goal: Tree, scale: Tree, failed: set[Gap] | None) -> Iterator[list[Term]]:
        """Sums that seem equal to goal × scale, the simplest first.

        They need nothing proved if `failed` is None. Otherwise they need nothing that is in it.
        """
        factor = self._guide.values(scale)[:, 0]
        target = self._guide.values(goal)[:, 0] * factor
        size = sum(np.abs(self._guide.values(term)[:, 0]) for term in terms(goal)) * np.abs(factor)
        # Each point counts in proportion to the goal's value there, so tight points say the most.
        unit = np.abs(target) + 1e-4 * size + 1e-12
        for most in range(3):
            tables = [self._table(*shelf, most, failed) for shelf in self._shelves]
            columns = np.concatenate([table for table, _, _ in tables], axis=1) / unit[:, None]
            found = []
            for column, number in _fit(columns, target / unit):
                for (pieces, _, _), (table, own, products) in zip(self._shelves, tables, strict=True):
                    if 0 <= column < table.shape[1]:
                        lemma, weight = divmod(column, len(products))
                        found.append(Term(number, (own[lemma], *products[weight]), pieces))
                    column -= table.shape[1]
            if found:
                yield found

    def _table(
        self, pieces: Pieces, own: list[Lemma], scales: list[Lemma], most: int, failed: set[Gap] | None
    ) -> tuple[Array, list[Lemma], list[tuple[Lemma, ...]]]:
        """A column for each lemma times each product of at most so many weights."""

        def usable(found: list[Lemma]) -> list[Lemma]:
            return [
                one for one in found if not one.needs or (failed is not None and failed.isdisjoint(one.needs))
            ]

        own, scales = usable(own), usable(scales)[1:]
        own += scales
        products: list[tuple[Lemma, ...]] = [()]
        products += [(scale,) for scale in scales] if most > 0 else []
        products += combinations_with_replacement(scales[:_PAIRED], 2) if most > 1 else []
        measure = self._guide.measure(pieces.scope)
        right = np.stack(
            [np.prod([measure, *(w.quantity.values for w in p)], axis=0) for p in products], axis=2
        )
        left = np.stack([lemma.quantity.values for lemma in own], axis=1)
        return (left @ right).reshape(len(measure), -1), own, products


def _fit(columns: Array, target: Array) -> list[tuple[int, Fraction]]:
    """A few columns, with the positive numbers that combine them into the target."""
    from scipy.optimize import nnls

    # No term of the sum exceeds the target. So the likely columns are those that come near it from below.
    peak = columns.max(axis=0)
    share = np.nan_to_num(columns.mean(axis=0) / peak, posinf=0, neginf=0) * (peak > 1e-7)
    _, firsts = np.unique(share.round(9), return_index=True)
    likely = np.sort([column for column in firsts[::-1][: len(target) * 2 // 3] if share[column] > 0])
    if not len(likely) or not np.isfinite(target).all():
        return []
    try:
        amounts, miss = nnls(columns[:, likely] / peak[likely], target)
    except RuntimeError:
        return []
    used = np.flatnonzero(amounts > 10 * _FIT)
    if miss > _FIT * len(target) ** 0.5 or len(used) > _MAX_TERMS:
        return []
    numbers = amounts[used] / peak[likely[used]]
    return [
        (int(column), Fraction(number).limit_denominator(_MAX_DENOMINATOR))
        for column, number in zip(likely[used], numbers, strict=True)
    ]
