"""A goal that is an equation, true for all values of the symbols."""

from collections import Counter
from collections.abc import Callable, Hashable
from itertools import permutations

from fisher_grader.derivations.goals.goal import Goal, Line, Progress, because, in_words
from fisher_grader.derivations.justification import Established, Reason, length
from fisher_grader.derivations.laws import COLLECTING, Law, Work, real, unnamed
from fisher_grader.derivations.problem import Problem
from fisher_grader.derivations.steps import Judge
from fisher_grader.symbolic import Add, Derivative, Multiply, Named, Relation, Sign, Sum, Tree, build

_SHORT_ASIDE, _SHORT_INNER, _SHORT, _SHORT_LAST = 0.9, 0.85, 0.8, 0.62
"""The longest step: about a part, to a new form, to the result, and from end to end or through much."""
_IMMEDIATE, _IMMEDIATE_AFTER_CHAIN, _LAWS_AT_ONCE = 0.72, 0.45, 2
"""What the goal itself may leave to the reader: after lines about its parts, and after a chain."""
_MOST_OF_IT = 0.75


class Identity(Goal):
    def __init__(self, problem: Problem) -> None:
        super().__init__(problem)
        self.goal = problem.as_equation(problem.goal) or problem.goal
        self.whole = self._own(self.goal)
        self.whole = self._start([]).reason(self.goal.parts).work or self.whole
        left, right = (len(real(self.laws.uses(side) & self.whole)) for side in self.goal.parts)
        hard, self._result = self.goal.parts if left >= right else self.goal.parts[::-1]
        self._core = self.whole & (self.laws.uses(hard) | {COLLECTING})
        """The work on the side that needs more. Rewriting the other side, the result, leaves it all to do."""
        self._spread = _spread(self.goal)
        self._taught: list[Relation] = []
        self._enough: list[Relation] = []
        """What a solution concludes the goal from, where no rule here does."""
        self._last: Work = frozenset()
        """The most that a solution leaves to the reader at its end."""

    def _start(self, lines: list[Line]) -> Established:
        relations = (self.goal, *(relation for _, relation in lines))
        calls = (one for relation in relations for one in relation.nodes if isinstance(one, Named))
        matrices = (one for one in self.problem.meanings if one.shape.is_matrix)
        arguments = dict.fromkeys([*(one for call in calls for one in call.arguments), *matrices])
        known = Established(self.laws, self.whole, tuple(arguments))
        for fact in (one for one in self.problem.facts if one.sign is Sign.EQUAL):
            known.add(fact, 0)
        return known

    def _own(self, relation: Relation) -> Work:
        return self.laws.work(*relation.parts)

    def _forms(self, relation: Relation) -> set[Hashable]:
        return set(map(self.laws.form, relation.parts))

    def _term_forms(self, relation: Relation) -> Counter[Hashable]:
        return Counter(map(self.laws.form, _terms(_spread(relation))))

    def _is_the_goal(self, relation: Relation) -> bool:
        """Whether a line is the goal rearranged: the same terms, or the same work and no more terms."""
        is_as_short = len(_terms(relation)) <= len(_terms(self.goal))
        is_as_hard = real(self._own(relation)) == real(self._own(self.goal))
        return (is_as_short and is_as_hard) or self._term_forms(relation) == self._term_forms(self.goal)

    def learn(self, solution: Judge) -> None:
        lines = self.equations(solution)
        known = self._start(lines)
        for claim, relation in lines:
            is_unfolded = any(use.law is Law.DEFINITION for use in self._own(self.goal) - self._own(relation))
            if is_unfolded or not self._is_the_goal(relation):
                rest = known.reason(self.goal.parts)
                self._taught += [relation] * bool(real(rest.work) or not rest.lines - {0})
                known.add(relation, claim.line)
        if length(last := known.reason(self.goal.parts).work, self.whole) <= _SHORT:
            self._last = max(self._last, last, key=len)
        elif others := [line for line in lines if not self._is_the_goal(line[1])]:
            chain = [relation for claim, relation in others if claim.place == others[-1][0].place]
            self._enough.append(Relation(Sign.EQUAL, chain[0].left, chain[-1].right))

    def progress(self, work: Judge) -> Progress:
        lines = self.equations(work)
        known, waiting, shown = self._start(lines), self._without_circles(work, lines), list[Line]()
        # A reason may come after the line that needs it, so lines that wait are tried again.
        for _ in range(3):
            count = len(shown)
            for claim, relation in list(waiting):
                reason, is_short = self._reason(known, relation)
                claim.message = f"This is true, but it takes {in_words(reason.work) or 'more'} all at once."
                if is_short or self._is_taught(relation):
                    claim.message = because(reason, claim.line)
                    known.add(relation, claim.line)
                    waiting.remove((claim, relation))
                    shown.append((claim, relation))
            if len(shown) == count:
                break
        rest, is_reached = self._reason(known, self.goal)
        if is_reached:
            ends = [claim for claim, one in shown if self.laws.form(self.goal.right) in self._forms(one)]
            used = tuple(claim for claim, _ in shown if claim.line in rest.lines)
            return Progress(1, "", ends[-1] if ends else None, used)
        leaps = [claim for claim, one in lines if (claim, one) not in shown and self._is_main(one)]
        covered = 1 - length(rest.work, self.whole, 1) if shown else 0
        return Progress(covered, in_words(rest.work), leaps[0] if leaps else None)

    def _reason(self, known: Established, relation: Relation) -> tuple[Reason, bool]:
        """What a line follows from, and whether the step is short."""
        if not self._is_the_goal(relation):
            is_short = self._test(relation)
            return (reason := known.reason(relation.parts, is_short)), is_short(reason)
        reason = known.reason(relation.parts, self._is_immediate)
        for other in [self._spread] * (self._spread != self.goal) + self._enough:
            found = reason if self._is_immediate(reason) else known.reason(other.parts, self._is_immediate)
            if self._is_immediate(found):
                reason = found if other is self._spread or not real(found.work) else reason
        return reason, self._is_immediate(reason)

    def _is_immediate(self, reason: Reason) -> bool:
        """Whether the goal itself may be stated now, with so little left to the reader."""
        limit = _IMMEDIATE_AFTER_CHAIN if reason.is_chained else _IMMEDIATE
        laws = {use.law for use in reason.work}
        is_slight = len(laws) <= _LAWS_AT_ONCE and length(reason.work, self.whole) <= limit
        is_taught = real(reason.work) <= real(self._last) and len(reason.work) <= len(self._last)
        return bool(reason.lines - {0}) and (is_slight or is_taught)

    def _test(self, relation: Relation) -> Callable[[Reason], bool]:
        """What makes this step short."""
        if not self._is_main(relation):
            return lambda reason: length(reason.work, self.whole) <= _SHORT_ASIDE
        # A line with no more terms than the goal hides as many, and needs them collected just the same.
        is_compact = len(_terms(relation)) <= len(_terms(self.goal))
        lands = any(self._is_rewritten(one, self._result) for one in relation.parts)
        lands = lands and min(map(self.laws.terms, relation.parts)) <= min(
            map(self.laws.terms, self.goal.parts)
        )
        spans = any(all(map(self._is_rewritten, relation.parts, e)) for e in permutations(self.goal.parts))
        if not self.problem.same(relation.left, self.goal.left):
            lands = is_compact and not all(one.has(Derivative) for one in relation.parts)
        is_at_an_end = lands or self._forms(relation) & self._forms(self.goal)

        def is_short(reason: Reason) -> bool:
            work = reason.work | ({COLLECTING} if is_compact and real(self._core) <= reason.work else set())
            laws = {use.law for use in work}
            if lands and Law.DIFFERENTIATE in laws and laws & {Law.CANCEL, Law.COLLECT}:
                return False
            is_rich = len({use.law for use in real(self.whole)}) > 2 and real(self.laws.uses(self._result))
            if lands and length(work, self._core) > (_SHORT_LAST if is_rich else _SHORT):
                return False
            limit = _SHORT if lands else _SHORT_INNER
            limit = _SHORT_LAST if spans and len({use.law for use in self.whole}) > 2 else limit
            return length(work, self.whole, 1 if is_at_an_end and not reason.lines else 0.5) <= limit

        return is_short

    def _is_main(self, relation: Relation) -> bool:
        """Whether it is about the whole of the goal, and not about a part on its own."""
        key, left = self.problem.key, self.goal.left
        parts = {key(part) for side in relation.parts for part in self.laws.parts(side) if part.symbols}
        has_side = key(left) in parts or self.problem.same(relation.left, left)
        return has_side or len(real(self._own(relation)) & self._core) > _MOST_OF_IT * len(real(self._core))

    def _is_rewritten(self, member: Tree, side: Tree) -> bool:
        """Whether it is this side of the goal in other words, with nothing of the other side left to do."""
        laws, other = self.laws, self.goal.left if side is self.goal.right else self.goal.right
        if not self.problem.same(member, side) or laws.terms(member) > laws.terms(side):
            return False
        return not (laws.work(member, side) - laws.uses(side)) & laws.uses(other) & self.whole

    def _is_taught(self, relation: Relation) -> bool:
        """Whether it is a step of a solution, or nearer to one than to the goal."""
        forms, work = self._forms(relation), self.laws.work
        steps = [step for step in self._taught if self._forms(step) == forms]
        if self._is_the_goal(relation):
            return any(self._own(relation) <= self._own(step) for step in steps)
        is_comparable = self.problem.same(relation.left, self.goal.left) and not relation.has(Derivative)
        if steps or not is_comparable or self.problem.is_zero(relation.left):
            return bool(steps)

        def distance(other: Relation) -> Work:
            ends = permutations(other.parts)
            return min((work(relation.left, a) | work(relation.right, b) for a, b in ends), key=len)

        limit = min(_IMMEDIATE, length(distance(self.goal), self.whole) - 0.01)
        near = (distance(step) for step in self._taught if self.problem.same(step.left, relation.left))
        return any(len(real(one)) <= 3 and length(one, self.whole) <= limit for one in near)

    def _without_circles(self, work: Judge, lines: list[Line]) -> list[Line]:
        """A paragraph that opens by asserting the goal and then rearranges it, with no ⇔, may rest on it."""
        if len(lines) < 2 or work.chains[lines[0][0].place].links[1:] or not self._is_the_goal(lines[0][1]):
            return list(lines)
        (second, relation), key = lines[1], self.problem.key
        chain = work.chains[second.place]
        runs_on = chain.words and not (chain.starts_block or chain.follows_iff or chain.links[1:])
        if not runs_on or set(map(key, _terms(relation))) != set(map(key, _terms(self._spread))):
            return list(lines)
        later = (at for at, one in enumerate(work.chains) if at > second.place and one.starts_block)
        end = next(later, len(work.chains))
        second.message = "This is true, but it seems to come from the goal."
        return [line for line in lines if not second.place <= line[0].place < end]


def _terms(relation: Relation) -> list[Tree]:
    """The terms that are written out, on both sides together, without their signs and numbers."""

    def terms(tree: Tree) -> list[Tree]:
        tree = unnamed(tree)
        if isinstance(tree, Multiply) and not all(one.symbols for one in tree.factors):
            return terms(build.multiply(*(one for one in tree.factors if one.symbols)))
        return [one for term in tree.terms for one in terms(term)] if isinstance(tree, Add) else [tree]

    return [term for side in relation.parts for term in terms(side) if not term.is_zero]


def _spread(relation: Relation) -> Relation:
    """Σ c (a − b) = 0 as Σ c a = Σ c b, which is the same claim in the eyes of any reader."""
    match relation:
        case Relation(sign, Sum(index, term), right) if right.is_zero:
            factors = term.factors if isinstance(term, Multiply) else (term,)
            match [one for one in factors if isinstance(one, Add)]:
                case [Add((first, Multiply((minus, second)))) as bracket] if minus == build.MINUS_ONE:
                    sides = ([new if one is bracket else one for one in factors] for new in (first, second))
                    return Relation(sign, *(Sum(index, build.multiply(*side)) for side in sides))
    return relation
