"""A goal that is an inequality, a definiteness or a rank.

The work must show a standard bound in plain view, and then only rearrange it and put equals for equals.
"""

from collections.abc import Hashable, Iterator
from contextlib import suppress
from itertools import islice

from fisher_grader import symbolic
from fisher_grader.derivations.assumptions import Ground
from fisher_grader.derivations.goals.goal import Goal, Progress, because
from fisher_grader.derivations.justification import Established, Reason, swapped
from fisher_grader.derivations.laws import Law, unnamed
from fisher_grader.derivations.problem import Problem
from fisher_grader.derivations.steps import Claim, Judge
from fisher_grader.result import StepVerdict
from fisher_grader.symbolic import (
    Add,
    Derivative,
    Expectation,
    Function,
    Index,
    Kind,
    Named,
    Power,
    ReadError,
    Relation,
    Sign,
    Sum,
    Symbol,
    Tree,
    build,
)

_MOST_BOUNDS = 40
_MULTIPLES = tuple(build.number(k) for k in (1, 2, 4))


class Bound(Goal):
    def __init__(self, problem: Problem) -> None:
        super().__init__(problem)
        self.goal = _rising(problem.goal)
        self.whole = self.laws.uses(self.goal.left) | self.laws.uses(self.goal.right)
        self._taught: dict[Hashable, Relation | None] = {}
        """Each bound that a solution takes as evident, with the equation just before it."""
        self._is_standard_itself = self._standard(self.goal) is not None

    def _step(self, bound: Relation) -> Hashable:
        return self.laws.form(bound.left), self.laws.form(bound.right)

    def learn(self, solution: Judge) -> None:
        before = None
        for claim in solution.claims:
            if claim.relation and claim.ground is Ground.EVERYWHERE:
                if claim.relation.sign is Sign.EQUAL:
                    before = claim.relation
                elif claim.verdict is StepVerdict.TRUE and not self._is_the_goal(
                    bound := _rising(claim.relation)
                ):
                    self._taught.setdefault(self._step(bound), before)

    def _is_the_goal(self, bound: Relation) -> bool:
        """Whether it says the same as the goal, with no line needed to see that."""
        link = self._link(Established(self.laws, self.whole), self.goal, bound)
        return link is not None and all(use.law is Law.DEFINITION for use in link.work)

    def progress(self, work: Judge) -> Progress:
        known = Established(self.laws, self.whole)
        claims = [one for one in work.claims if one.ground is Ground.EVERYWHERE and one.relation]
        equations = [
            one
            for one in claims
            if one.relation and one.relation.sign is Sign.EQUAL and one.verdict is StepVerdict.TRUE
        ]
        for claim in equations:
            assert claim.relation
            claim.message = (
                "By differentiating."
                if claim.relation.has(Derivative)
                else because(
                    self.laws.work(claim.relation.left, claim.relation.right), frozenset(), claim.line
                )
            )
            known.add(claim.relation, claim.line)
        bounds = [
            (one, _rising(one.relation)) for one in claims if one.relation and one.relation.sign not in "=∝"
        ]
        shown: list[tuple[Claim, Relation]] = []
        waiting = bounds[:_MOST_BOUNDS]
        for _ in range(2):
            for claim, bound in list(waiting):
                if reason := self._reason(known, bound, shown, claim.line):
                    claim.verdict, claim.message = StepVerdict.TRUE, reason
                    waiting.remove((claim, bound))
                    shown += [(claim, one) for one in (bound, *self._joined(known, bound, shown))][
                        : _MOST_BOUNDS * 2 - len(shown)
                    ]
        for claim, bound in shown[::-1]:
            if (bound.sign.is_strict or not self.goal.sign.is_strict) and self._follows(
                known, self.goal, bound
            ):
                return Progress(
                    1, claim, True, doubt=next((one for one, _ in shown if one.passes_unread), None)
                )
        claimed = [claim for claim, bound in waiting if self._link(known, self.goal, bound)]
        for claim in claimed:
            claim.message = "No standard bound that is written out above gives this."
        is_started = any(
            one.relation and self.laws.work(one.relation.left, one.relation.right) & self.whole
            for one in equations
        )
        covered = 0.3 * is_started
        return Progress(
            covered, None, bool(claimed), next(iter(claimed), None), "a standard bound, written out"
        )

    def _reason(
        self, known: Established, bound: Relation, shown: list[tuple[Claim, Relation]], line: int
    ) -> str | None:
        for claim, other in shown[::-1]:
            if link := self._follows(known, bound, other):
                return because(link.work, link.lines | {claim.line}, line)
        if self._step(bound) in self._taught:
            before = self._taught[self._step(bound)]
            if before is None or not known.reason(before.left, before.right).work:
                return "As in the worked solution."
        is_restated = self._is_standard_itself and self._link(known, self.goal, bound) is not None
        if not is_restated and (why := self._standard(bound) or self._standard(bound, own_names=False)):
            return why
        for swap, cost in islice(known.swaps(bound.left, bound.right), 12):
            with suppress(ReadError):
                other = Relation(bound.sign, swapped(bound.left, swap), swapped(bound.right, swap))
                is_new = not (self._is_standard_itself and self._is_the_goal(other))
                if _is_slight(cost) and is_new and not is_restated and (why := self._standard(other)):
                    return why
        return None

    def _joined(
        self, known: Established, bound: Relation, shown: list[tuple[Claim, Relation]]
    ) -> Iterator[Relation]:
        """a ≤ b and b ≤ c give a ≤ c."""
        for _, other in shown:
            for low, high in ((other, bound), (bound, other)):
                if low.right.symbols and self.problem.same(low.right, high.left):  # noqa: SIM102
                    if _is_slight(known.reason(low.right, high.left)):
                        yield Relation(low.sign if low.sign.is_strict else high.sign, low.left, high.right)

    def _follows(self, known: Established, bound: Relation, other: Relation) -> Reason | None:
        link = self._link(known, bound, other)
        return link if link and _is_slight(link) else None

    def _link(self, known: Established, bound: Relation, other: Relation) -> Reason | None:
        """What it takes to see that one bound is the other, rearranged. None if it is not."""
        same = self.problem.same
        if (bound.sign is Sign.UNEQUAL) != (other.sign is Sign.UNEQUAL):
            return None
        for pairs in _rearrangements(bound, other):
            if all(same(*pair) for pair in pairs):
                reasons = [known.reason(*pair) for pair in pairs]
                return Reason(
                    frozenset().union(*(one.work for one in reasons)),
                    frozenset().union(*(one.lines for one in reasons)),
                )
        return None

    def _standard(self, bound: Relation, own_names: bool = True) -> str | None:
        """The bound's reason, if it holds whatever its names, brackets and inverses stand for."""
        stand_ins: dict[Hashable, Symbol] = {}
        given = {one.name for one in self.problem.definitions}

        def general(tree: Tree, is_side: bool) -> Tree:
            if isinstance(tree, Named) and not own_names and tree.name not in given:
                return general(tree.body, is_side)
            is_hidden = isinstance(tree, Named | Derivative) or (
                isinstance(tree, Power) and not tree.is_scalar
            )
            if tree.symbols and (is_hidden or (isinstance(tree, Add) and not is_side)):
                indices = tuple(sorted(tree.indices, key=lambda index: index.name))
                kind = Kind.REAL if is_side else self._kind(tree)
                kind = Kind.RANDOM if build.is_random(tree) else kind
                name = stand_ins.setdefault(
                    self.problem.key(tree), Symbol(f"part {len(stand_ins)}", kind, tree.shape, indices)
                )
                return Symbol(name.name, name.kind, tree.shape, indices)
            if isinstance(tree, Index | Symbol):
                return tree
            return tree.map(
                lambda piece: general(piece, is_side and isinstance(tree, Add | Sum | Expectation))
            )

        with suppress(ReadError):
            relation = Relation(bound.sign, general(bound.left, True), general(bound.right, True))
            if symbolic.agrees(relation, self.problem.facts) is not False:
                verdict = self.problem.context.check(relation)
                return verdict.explanation or "By a standard bound." if verdict.holds else None
        return None

    def _kind(self, tree: Tree) -> Kind:
        """What is plain about a part, such as that pᵢ lies between 0 and 1."""
        check, zero = self.problem.context.check, build.zeros(tree.shape)
        if tree.has(Derivative) and not tree.is_scalar:
            return Kind.REAL
        if tree.is_scalar and check(Relation(Sign.GREATER, tree, zero)).holds:
            return Kind.PROBABILITY if check(Relation(Sign.LESS, tree, build.ONE)).holds else Kind.POSITIVE
        if tree.shape.is_square and check(Relation(Sign.ABOVE_OR_EQUAL, tree, zero)).holds:
            return Kind.POSITIVE_SEMIDEFINITE
        return Kind.REAL


def _rising(bound: Relation) -> Relation:
    return Relation(bound.sign.mirrored, bound.right, bound.left) if bound.sign in "≥>⪰≻" else bound


def _is_slight(reason: Reason) -> bool:
    """Algebra may be left to the reader here, but not a derivative, a rank or an expectation."""
    laws = {
        use.law for use in reason.work if not (isinstance(use.on, tuple) and use.on[0] in ("Power", "abs"))
    }
    return not laws & {Law.DIFFERENTIATE, Law.FUNCTION, Law.EXPECTATION} and len(laws - {Law.DEFINITION}) <= 4


def _rearrangements(bound: Relation, other: Relation) -> Iterator[list[tuple[Tree, Tree]]]:
    """Equations, any one list of which makes the two bounds say the same."""
    yield [(bound.left, other.left), (bound.right, other.right)]
    gaps = [
        build.subtract(one.right, one.left) if not one.left.is_zero else one.right for one in (bound, other)
    ]
    if gaps[0].shape == gaps[1].shape:
        for k in _MULTIPLES:
            yield from ([(build.times(k, gaps[0]), gaps[1])], [(gaps[0], build.times(k, gaps[1]))])
    if gaps[0].shape.is_square and gaps[1].is_scalar:
        for vector in sorted(gaps[1].symbols - gaps[0].symbols, key=lambda one: one.name):
            if vector.shape.is_column and vector.shape.rows == gaps[0].shape.rows:
                yield [(build.multiply(build.transpose(vector), gaps[0], vector), gaps[1])]
    sides = (bound.left, bound.right, other.left, other.right)
    if all(side.is_scalar and not side.is_zero for side in sides):
        a, b, c, d = (_without_bars(side) for side in sides)
        yield [(build.multiply(a, d), build.multiply(b, c))]
        a2, b2, c2, d2 = (build.power(side, build.TWO) for side in (a, b, c, d))
        yield from (
            [(build.multiply(a, d2), build.multiply(b, c2))],
            [(build.multiply(a2, d), build.multiply(b2, c))],
        )
        yield [(build.subtract(b2, a2), build.multiply(build.ONE, gaps[1]))]
        yield [(build.multiply(build.number(4), build.subtract(b2, a2)), gaps[1])]
    if all(gap.is_scalar for gap in gaps):
        for below in (
            node.base
            for gap in gaps
            for node in gap.nodes
            if isinstance(node, Power) and node.is_scalar and node.exponent == build.MINUS_ONE
        ):
            for k in _MULTIPLES:
                yield from ([(build.times(k, below, one), two)] for one, two in (gaps, gaps[::-1]))


def _without_bars(tree: Tree) -> Tree:
    inner = unnamed(tree)
    return (
        build.root(build.power(inner.argument, build.TWO))
        if isinstance(inner, Function) and inner.name == "abs"
        else tree
    )
