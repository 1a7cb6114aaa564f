"""A goal that is an equation, true for all values of the symbols."""

from collections import Counter
from collections.abc import Callable, Hashable
from dataclasses import replace
from functools import partial

from fisher_grader.derivations.assumptions import Ground
from fisher_grader.derivations.goals.goal import Goal, Progress, because, in_words
from fisher_grader.derivations.justification import Established, Reason, real
from fisher_grader.derivations.laws import COLLECTING, Law, Work, unnamed
from fisher_grader.derivations.problem import Problem
from fisher_grader.derivations.steps import Claim, Judge
from fisher_grader.result import StepVerdict
from fisher_grader.symbolic import Add, Multiply, Named, Relation, Sign, Sum, Tree, build

_SHORT, _SHORT_ASIDE, _SHORT_LAST = 0.8, 0.9, 0.62
"""The longest step: in general, in a line about a part, and in one that lands on the goal's right side."""
_IMMEDIATE, _IMMEDIATE_AFTER_CHAIN, _LAWS_AT_ONCE = 0.72, 0.45, 2
"""What the goal itself may leave to the reader: after lines about its parts, and after a chain from one
side.
"""


class Identity(Goal):
    def __init__(self, problem: Problem) -> None:
        super().__init__(problem)
        self.goal = self._as_equation(problem.goal) or problem.goal
        self.whole = self._bare = self.laws.work(self.goal.left, self.goal.right)
        self.whole = self.start([]).reason(self.goal.left, self.goal.right).work or self.whole
        self._taught: list[Relation] = []
        self._spread = Relation(Sign.EQUAL, *map(_spread, (self.goal.left, self.goal.right)))
        self._last = Reason(frozenset())
        """What the solution leaves to the reader at its end."""
        if self.goal.right.is_zero and isinstance(self._spread.left, Add) and self._spread != self.goal:
            first, *rest = self._spread.left.terms
            self._spread = Relation(Sign.EQUAL, first, build.negate(build.add(*rest)))

    def start(self, claims: list[Claim]) -> Established:
        known = Established(self.laws, self.whole)
        trees = [self.problem.goal, *(claim.relation for claim in claims if claim.relation)]
        calls = (node for tree in trees for node in tree.nodes if isinstance(node, Named))
        known.arguments = list(
            dict.fromkeys(
                [
                    *(one for call in calls for one in call.arguments),
                    *(one for one in self.problem.meanings if one.shape.is_matrix),
                ]
            )
        )
        for fact in self.problem.facts:
            if fact.sign is Sign.EQUAL:
                known.add(fact, 0)
        return known

    def _as_equation(self, relation: Relation) -> Relation | None:
        if relation.sign is Sign.PROPORTIONAL and (
            k := self.problem.context.factor(relation.left, relation.right)
        ):
            return Relation(Sign.EQUAL, build.times(k, relation.left), relation.right)
        return relation if relation.sign is Sign.EQUAL else None

    def equations(self, work: Judge) -> list[tuple[Claim, Relation]]:
        sound = (
            one for one in work.claims if one.verdict is StepVerdict.TRUE and one.ground is Ground.EVERYWHERE
        )
        return [(one, found) for one in sound if one.relation and (found := self._as_equation(one.relation))]

    def _step(self, relation: Relation) -> Hashable:
        return frozenset(map(self.laws.form, (relation.left, relation.right)))

    def _is_the_goal(self, relation: Relation) -> bool:
        """Whether a line is the goal, at most rearranged: it needs the same work, and writes out no more
        terms.
        """
        if self._term_forms(relation) == self._term_forms(self.goal):
            return True
        return real(self._own(relation)) == real(self._bare) and len(_terms(relation)) <= len(
            _terms(self.goal)
        )

    def _term_forms(self, relation: Relation) -> Counter[Hashable]:
        return Counter(
            map(self.laws.form, _terms(Relation(Sign.EQUAL, _spread(relation.left), _spread(relation.right))))
        )

    def _is_taught(self, known: Established, relation: Relation) -> bool:
        """Whether it is a step of a solution, or much nearer to one than to the goal."""
        work, same = self.laws.work, self.problem.same
        steps = [step for step in self._taught if self._step(relation) == self._step(step)]
        if any(not self._is_the_goal(step) or self._own(relation) <= self._own(step) for step in steps):
            return True
        if (
            not same(relation.left, self.goal.left)
            or self._is_the_goal(relation)
            or self.problem.is_zero(relation.left)
        ):
            return False

        def distance(other: Relation) -> Work:
            ends = ((other.left, other.right), (other.right, other.left))
            return min((work(relation.left, one) | work(relation.right, two) for one, two in ends), key=len)

        near = (distance(step) for step in self._taught if same(step.left, relation.left))
        return any(
            known.length(one) < known.length(distance(self.goal))
            and len(real(one)) <= 3
            and known.length(one) <= _IMMEDIATE
            for one in near
        )

    def learn(self, solution: Judge) -> None:
        known = self.start(solution.claims)
        for claim, relation in self.equations(solution):
            if not self._is_the_goal(relation) or (
                self._own(relation) < self._bare
                and self._term_forms(relation) == self._term_forms(self.goal)
                and _is_unfolded(self._own(relation), self._bare)
            ):
                if not self._is_immediate(known, known.reason(self.goal.left, self.goal.right), slack=False):
                    self._taught.append(relation)
                known.add(relation, claim.line)
        last = known.reason(self.goal.left, self.goal.right)
        if known.length(last.work) <= _SHORT and len(last.work) > len(self._last.work):
            self._last = last

    def _own(self, relation: Relation) -> Work:
        return self.laws.work(relation.left, relation.right)

    def _is_immediate(self, known: Established, reason: Reason, slack: bool = True) -> bool:
        """Whether the goal itself may be stated now, with so little left to the reader."""
        laws = {use.law for use in reason.work}
        is_slight = len(laws) <= _LAWS_AT_ONCE and known.length(reason.work) <= (
            _IMMEDIATE_AFTER_CHAIN if reason.is_chained else _IMMEDIATE
        )
        return bool(reason.lines - {0}) and (
            (real(reason.work) <= real(self._last.work) and len(reason.work) <= len(self._last.work))
            or (is_slight and slack)
        )

    def _test(self, known: Established, relation: Relation) -> Callable[[Reason], bool]:
        if self._is_the_goal(relation):
            return partial(self._is_immediate, known)
        # A line that hides as many terms as the goal does needs them collected just the same.
        is_whole = real(self._bare) <= self._own(relation) and len(_terms(relation)) <= len(_terms(self.goal))
        is_main = self._is_main(relation)
        arrives = (
            self.laws.form(self.goal.right) in map(self.laws.form, (relation.left, relation.right))
            and self.laws.uses(self.goal.right)
            and len({use.law for use in real(self.whole)}) > 2
        )
        limit = _SHORT_LAST if arrives else _SHORT if is_main else _SHORT_ASIDE
        return lambda reason: (
            known.length(
                reason.work | {COLLECTING} if is_whole and real(self._bare) <= reason.work else reason.work,
                is_main,
            )
            <= limit
        )

    def _is_main(self, relation: Relation) -> bool:
        """Whether it is about the whole of the goal, and not about a part on its own."""
        if self.problem.same(relation.left, self.goal.left):
            return True
        parts = {
            self.problem.key(part)
            for side in (relation.left, relation.right)
            for part in self.laws.parts(side)
            if part.symbols
        }
        return self.problem.key(self.goal.left) in parts

    def _reason(self, known: Established, relation: Relation, is_short: Callable[[Reason], bool]) -> Reason:
        is_goal = self._is_the_goal(relation)
        reason = known.reason(relation.left, relation.right, is_short, is_lenient=not is_goal)
        if is_goal and not is_short(reason) and self._spread != self.goal:
            spread = known.reason(
                self._spread.left, self._spread.right, lambda one: is_short(one) and not one.is_chained
            )
            return spread if is_short(spread) and not spread.is_chained else reason
        return reason

    def progress(self, work: Judge) -> Progress:
        known, lines = self.start(work.claims), self.equations(work)
        waiting = self._without_circles(known, work, lines)
        shown: list[Claim] = []
        reasons: dict[int, Reason] = {}
        # A reason may come after the line that needs it, so lines that wait are tried again.
        for _ in range(3):
            count = len(shown)
            for claim, relation in list(waiting):
                is_short = self._test(known, relation)
                reason = reasons[id(claim)] = self._reason(known, relation, is_short)
                is_taught = not is_short(reason) and self._is_taught(known, relation)
                if is_taught or is_short(reason):
                    claim.message = because(reason.work, reason.lines, claim.line)
                    known.add(relation, claim.line)
                    shown.append(claim)
                    waiting.remove((claim, relation))
            if not waiting or len(shown) == count:
                break
        left = self._reason(known, self.goal, partial(self._is_immediate, known))
        used = [claim for claim in shown if claim.line in left.lines]
        if used and self._is_immediate(known, left):
            doubt = next((claim for claim in used if claim.passes_unread), None)
            ends = [
                one
                for one in shown
                if one.relation
                and self.laws.form(self.goal.right) in map(self.laws.form, one.relation.parts)
                and self._is_on_the_way(one.relation.left)
            ]
            return Progress(1, (ends or used)[-1], bool(ends), doubt=doubt)
        for claim, _ in waiting:
            claim.message = (
                f"This is true, but it needs {in_words(reasons[id(claim)].work) or 'working'} all at once."
            )
        leaps = [claim for claim, relation in lines if claim not in shown]
        main = [one for one in leaps if one.relation and self._is_on_the_way(one.relation.left)]
        covered = max(0.0, 1 - known.length(left.work)) if shown else 0
        progress = Progress(covered, is_claimed=bool(main), lacking=in_words(left.work))
        return replace(progress, leap=next(iter(main + leaps), None))

    def _is_on_the_way(self, tree: Tree) -> bool:
        return self.problem.same(tree, self.goal.left)

    def _without_circles(
        self, known: Established, work: Judge, lines: list[tuple[Claim, Relation]]
    ) -> list[tuple[Claim, Relation]]:
        """A paragraph that asserts the goal and then rearranges it, with no ⇔, may rest on it."""
        kept: list[tuple[Claim, Relation]] = []
        is_asserted = is_circle = False
        goal_terms = {self.problem.key(term) for term in _terms(self._spread)}
        for claim, relation in lines:
            chain = work.chains[claim.place]
            is_circle = is_circle and not chain.starts_block
            if (
                is_asserted
                and chain.words
                and not (chain.starts_block or chain.follows_iff)
                and len(chain.links) == 1
            ):
                is_circle = is_circle or {self.problem.key(term) for term in _terms(relation)} == goal_terms
            is_asserted = len(chain.links) == 1 and self._is_the_goal(relation) and not kept
            if is_circle:
                claim.message = "This is true, but it seems to come from the goal itself."
            else:
                kept.append((claim, relation))
        return kept


def _is_unfolded(work: Work, bare: Work) -> bool:
    return any(use.law is Law.DEFINITION for use in bare - work)


def _terms(relation: Relation) -> list[Tree]:
    """The terms that are written out, on both sides together, without their signs and numbers."""

    def terms(tree: Tree) -> list[Tree]:
        tree = unnamed(tree)
        if isinstance(tree, Multiply) and not all(one.symbols for one in tree.factors):
            return terms(build.multiply(*(one for one in tree.factors if one.symbols)))
        return (
            [one for term in tree.terms for one in terms(term)]
            if isinstance(tree, Add)
            else [tree] * (not tree.is_zero)
        )

    return terms(relation.left) + terms(relation.right)


def _spread(tree: Tree) -> Tree:
    """Σ c (a − b) as Σ c a − Σ c b, which is the same claim in the eyes of any reader."""
    if isinstance(tree, Sum):
        factors = tree.term.factors if isinstance(tree.term, Multiply) else (tree.term,)
        if len(brackets := [one for one in factors if isinstance(one, Add)]) == 1:
            terms = (
                build.multiply(*(term if one is brackets[0] else one for one in factors))
                for term in brackets[0].terms
            )
            return build.add(*(_signed_sum(tree, term) for term in terms))
    return tree


def _signed_sum(over: Sum, term: Tree) -> Tree:
    factors = [one for factor in _factors(term) for one in _factors(factor)]
    numbers, rest = ([one for one in factors if bool(one.symbols) is wanted] for wanted in (False, True))
    return build.multiply(*numbers, Sum(over.index, build.multiply(*rest)))


def _factors(tree: Tree) -> tuple[Tree, ...]:
    return tree.factors if isinstance(tree, Multiply) else (tree,)
