"""A goal that holds where a gradient is zero, with or without a constraint.

The work must show the gradient, of the function or of one that stands in for it, and go on to the goal.
"""

from contextlib import suppress
from itertools import combinations

from fisher_grader import symbolic
from fisher_grader.derivations.assumptions import Ground
from fisher_grader.derivations.goals.goal import Goal, Progress, because
from fisher_grader.derivations.laws import children, unnamed
from fisher_grader.derivations.problem import Optimum, Problem, residual
from fisher_grader.derivations.steps import Claim, Judge
from fisher_grader.result import StepVerdict
from fisher_grader.symbolic import (
    Add,
    Derivative,
    Function,
    Multiply,
    ReadError,
    Relation,
    Sign,
    Symbol,
    Transpose,
    Tree,
    build,
    derivative,
)

_MULTIPLES = tuple(build.number(k) for k in (1, -1, 2, -2))


class Stationary(Goal):
    def __init__(self, problem: Problem, optimum: Optimum) -> None:
        super().__init__(problem)
        self.optimum, self.variable = optimum, optimum.variable

    def progress(self, work: Judge) -> Progress:
        ends = self._ends(work)
        if not ends or work.claims[-1].place - ends[-1].place > 3:
            ends = self._concluded(work) or ends
        for claim in work.claims:
            if claim.verdict is StepVerdict.TRUE and claim.relation and not claim.message:
                claim.message = self._reason(claim.relation, claim)
        start = self._gradient(work, ends)
        if start is None:
            is_started = any(
                one.ground is Ground.EVERYWHERE and one.relation and self._is_worked(one.relation, set())
                for one in work.claims
            )
            return Progress(
                0.2 * is_started, None, bool(ends), next(reversed(ends), None), "working out the gradient"
            )
        place = work.claims.index(start)
        if end := next(
            (
                one
                for one in ends
                if work.claims.index(one)
                >= place + (start.ground is Ground.OPTIMUM and len(work.chains[start.place].links) == 1)
            ),
            None,
        ):
            return Progress(
                1, end, True, doubt=next((one for one in (start, end) if one.passes_unread), None)
            )
        is_set = any(one.ground is Ground.OPTIMUM for one in work.claims[place:])
        return Progress(
            0.7 if is_set else 0.5,
            lacking="solving for the goal" if is_set else "setting the gradient to zero and solving",
        )

    def _reason(self, relation: Relation, claim: Claim) -> str:
        if claim.ground is Ground.EVERYWHERE and relation.sign is Sign.EQUAL:
            return (
                "By differentiating."
                if relation.has(Derivative)
                else because(self.laws.work(relation.left, relation.right), frozenset(), 0)
            )
        return {
            Ground.OPTIMUM: "It holds where the gradient is zero.",
            Ground.CONSTRAINT: "By the constraint.",
        }.get(claim.ground or Ground.EVERYWHERE, "")

    def _concluded(self, work: Judge) -> list[Claim]:
        """A formula that stands alone in the closing words is the answer, and is checked."""
        last = max((claim.place for claim in work.claims), default=-1)
        for place, formula in work.formulas[::-1]:
            is_answer = (
                formula.shape == self.variable.shape
                and not formula.depends_on(self.variable)
                and len(formula.written) > 1
            )
            if (
                place > last
                and is_answer
                and self.optimum.point
                and formula.symbols <= self.optimum.point.symbols | self.problem.goal.symbols
            ):
                work.conclude(place, formula)
                return self._ends(work)
        return []

    def _ends(self, work: Judge) -> list[Claim]:
        """The lines that state the goal, alone or as the two ends of a chain."""
        ends = []
        members: list[Tree] = []
        values: dict[Symbol, Tree] = {}
        for claim in work.claims:
            if (
                not claim.relation
                or claim.ground in (None, Ground.CASE)
                or claim.verdict is StepVerdict.UNDECIDED
                or claim.relation.sign not in "=∝"
            ):
                members = []
                continue
            left, right = claim.relation.left, claim.relation.right
            members = [*members, right] if members and self.problem.same(members[-1], left) else [left, right]
            if claim.ground is not Ground.EVERYWHERE or len(members) > 2:
                for pair in combinations(members[-6:], 2):
                    values |= {
                        one: other
                        for one, other in (pair, pair[::-1])
                        if isinstance(one, Symbol)
                        and one in work.names.unknowns
                        and not other.depends_on(one)
                    }
                if any(
                    self._states_goal(one.substitute(values), right.substitute(values))
                    or self._states_goal(one, right)
                    for one in members[:-1][-6:]
                ):
                    ends.append(claim)
        return ends

    def _states_goal(self, left: Tree, right: Tree) -> bool:
        goal, same, point = self.problem.goal, self.problem.same, self.optimum.point
        if left.shape == goal.left.shape.transposed != goal.left.shape:
            left, right = build.transpose(left), build.transpose(right)
        if left.has(Derivative) or right.has(Derivative):
            return False
        for one, other in ((left, right), (right, left)):
            if goal.sign is Sign.PROPORTIONAL:
                along = Relation(Sign.PROPORTIONAL, other, goal.right)
                if (
                    same(one, goal.left)
                    and not _direction(other).depends_on(self.variable)
                    and symbolic.agrees(along, self.problem.facts)
                ):
                    return True
            elif (same(one, goal.left) and same(other, goal.right)) or (
                point and same(one, self.variable) and same(other, point)
            ):
                return True
        return False

    def _gradient(self, work: Judge, ends: list[Claim]) -> Claim | None:
        """The first line that shows a gradient which is zero at the optimum, or what its being zero says."""
        worked: set[Tree] = set()
        for claim in work.claims * 2:
            if (  # noqa: SIM102
                claim.relation
                and claim.ground in (Ground.EVERYWHERE, Ground.CONSTRAINT)
                and claim.relation.sign in "=∝"
            ):
                if side := self._is_worked(claim.relation, worked):
                    worked |= {node for node in side.nodes if isinstance(node, Derivative)} | {side}
        gradients = self._gradients(work)
        is_circle = False
        for claim in work.claims:
            relation = claim.relation
            if claim.verdict is StepVerdict.DEFINED and any(
                at == claim.place
                and tree.depends_on(self.variable)
                and tree.symbols & set(work.names.unknowns)
                for at, tree in work.formulas
            ):
                is_circle = False
            if relation is None or relation.sign not in "=∝" or claim.verdict is not StepVerdict.TRUE:
                is_circle = is_circle or claim in ends
                continue
            if claim.ground is not Ground.OPTIMUM:
                sides = [side for side in (relation.left, relation.right) if side.has(Derivative)]
                if self._is_worked(relation, worked) and any(
                    self._vanishes(work, one)
                    for side in sides
                    for one in (side, *side.nodes)
                    if one is side or isinstance(one, Derivative)
                ):
                    return claim
            elif relation.has(Derivative):
                gradients.append(residual(relation))
                is_circle = False
                if (
                    relation.sign is Sign.EQUAL
                    and self._is_filled_in(relation, worked)
                    and not self._is_the_goal(residual(relation), strictly=True)
                ):
                    return claim
            elif (
                relation.sign is Sign.EQUAL
                and claim not in ends
                and not (is_circle and not work.chains[claim.place].starts_block)
                and self._is_a_gradient(relation, gradients)
            ):
                return claim
            else:
                is_circle = (
                    is_circle or claim in ends or not relation.left.is_scalar or self.variable.is_scalar
                )
        return None

    def _is_worked(self, relation: Relation, worked: set[Tree]) -> Tree | None:
        """The side with a derivative, if the other has none that is still to be worked out."""
        for one, other in ((relation.left, relation.right), (relation.right, relation.left)):
            if one.has(Derivative) and not self._pending(other, worked) and self._pending(one, set()):
                return one
        return None

    def _pending(self, tree: Tree, worked: set[Tree]) -> bool:
        if isinstance(tree, Derivative):
            return not any(self.problem.key(tree) == self.problem.key(one) for one in worked)
        return any(self._pending(part, worked) for part in children(tree))

    def _is_filled_in(self, relation: Relation, worked: set[Tree]) -> bool:
        return not self._pending(relation.left, worked) and not self._pending(relation.right, worked)

    def _vanishes(self, work: Judge, gradient: Tree) -> bool:
        """Whether it is zero at the optimum, for the right multiplier, and is not zero everywhere."""
        stack = work.stack
        if not gradient.depends_on(self.variable) or self.problem.is_zero(gradient) or stack.optimum is None:
            return False
        if (
            gradient.is_scalar
            and not self.variable.is_scalar
            and not gradient.indices
            and gradient.symbols <= self.optimum.function.symbols | set(work.names.unknowns)
        ):
            return False
        relation = build.equation(gradient, build.zeros(gradient.shape))
        free = [one for one in work.names.unknowns if stack.is_free(one) and gradient.depends_on(one)]
        return stack.may_hold(relation, stack.optimum) or any(stack.fix(one, relation, True) for one in free)

    def _gradients(self, work: Judge) -> list[Tree]:
        functions = (
            [self.optimum.function, Function("log", self.optimum.function)]
            if not self.optimum.constraints
            else []
        )
        functions += [
            tree
            for _, tree in work.formulas
            if tree.is_scalar and tree.depends_on(self.variable) and not tree.indices
        ]
        found: list[Tree] = []
        for function in functions[:12]:
            with suppress(ReadError):
                found.append(derivative(function, self.variable))
        return found

    def _is_a_gradient(self, relation: Relation, gradients: list[Tree]) -> bool:
        """Whether a line is one of these set to zero, at most multiplied through, and not the goal."""
        gap = residual(relation)
        gap = build.transpose(gap) if gap.shape.is_row else gap
        for gradient in gradients:
            if gap.indices and gap.is_scalar and gradient.shape.is_column:
                indices = [index for index in gap.indices if index.size == gradient.shape.rows]
                gradient = symbolic.entrywise.entry(gradient, indices[0]) if indices else gradient
            if gradient.shape != gap.shape:
                continue
            if any(self.problem.same(build.times(k, gap), gradient) for k in _MULTIPLES[:2]):
                return not self._is_the_goal(gap, strictly=True)
            if self._is_the_goal(gap, strictly=False):
                continue
            if gap.is_scalar:
                if any(
                    self.problem.same(build.times(k, a), b)
                    for k in _MULTIPLES[2:]
                    for a, b in ((gap, gradient), (gradient, gap))
                ):
                    return True
            elif any(
                symbolic.agrees(Relation(Sign.PROPORTIONAL, one, gradient), self.problem.facts)
                for one in self._multiplied(gap, gradient)
            ):
                return True
        return False

    def _multiplied(self, gap: Tree, gradient: Tree) -> list[Tree]:
        """A Lagrangian's gradient may be met with a matrix of the setting already inverted."""
        has_multiplier = bool(gradient.symbols - self.optimum.function.symbols)
        matrices = [
            one
            for one in self.problem.meanings
            if one.shape.is_square and one.shape.columns == gap.shape.rows
        ]
        return [gap, *(build.multiply(matrix, gap) for matrix in matrices if has_multiplier)]

    def _is_the_goal(self, gap: Tree, strictly: bool) -> bool:
        """Whether it is the goal with its terms on one side and, unless strictly, multiplied by a scalar."""
        goal = self.problem.goal
        if goal.sign is not Sign.EQUAL or gap.shape != goal.left.shape:
            return False
        if strictly or gap.is_scalar:
            return not gap.has(Derivative) and any(
                self.problem.same(build.times(k, gap), residual(goal))
                for k in _MULTIPLES[: 2 if strictly else 4]
            )
        return bool(symbolic.agrees(Relation(Sign.PROPORTIONAL, gap, residual(goal)), self.problem.facts))


def _direction(tree: Tree) -> Tree:
    """The vector without its scalar factors."""
    tree = unnamed(tree)
    if isinstance(tree, Multiply):
        return build.multiply(*(_direction(factor) for factor in tree.factors if not factor.is_scalar))
    if isinstance(tree, Transpose | Add):
        return tree.map(_direction)
    return tree
