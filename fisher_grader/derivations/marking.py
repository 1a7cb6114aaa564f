"""Turn the verdicts on the lines, and the progress towards the goal, into a mark."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction

from fisher_grader.derivations.assumptions import Ground
from fisher_grader.derivations.goals import Progress, goal_of
from fisher_grader.derivations.problem import Problem
from fisher_grader.derivations.reading import TooLong, Writing, read_cell
from fisher_grader.derivations.steps import Claim, Judge
from fisher_grader.result import Status, Step, StepVerdict
from fisher_grader.symbolic import latex

MAX_RELATIONS = 300
_A_SENTENCE = 4
"""The fewest words that can hold an argument, or say that a line is not meant as it stands."""


@dataclass(frozen=True)
class Mark:
    status: Status
    share: Fraction
    message: str
    steps: tuple[Step, ...] = ()


class Marker:
    def __init__(self, problem: Problem, solutions: Sequence[str]) -> None:
        self.problem, self.goal = problem, goal_of(problem)
        for solution in solutions:
            self.goal.learn(Judge(problem, self._read(solution)))

    def _read(self, source: str) -> Writing:
        writing = read_cell(source, self.problem.context.names)
        if sum(len(chain.links) or 1 / 4 for chain in writing.chains) > MAX_RELATIONS:
            raise TooLong(f"It has more than the limit of {MAX_RELATIONS} relations.")
        return writing

    def steps(self, source: str) -> tuple[Step, ...]:
        """The verdict on each line, with no regard to the goal. Raises `TooLong`."""
        return tuple(map(_step, Judge(self.problem, self._read(source)).claims))

    def mark(self, source: str) -> Mark:
        try:
            writing = self._read(source)
        except TooLong as error:
            return Mark(Status.REVIEW, Fraction(0), f"{error} A person will mark it.")
        work = Judge(self.problem, writing)
        progress = self.goal.progress(work)
        _spare_remarks(work, progress)
        _spare_sketches(work, writing)
        mark = _mark(work, writing, progress)
        return replace(mark, steps=tuple(map(_step, work.claims)))


def _spare_remarks(work: Judge, progress: Progress) -> None:
    """After a finished proof, a failing line in a sentence may be about another case. A person can tell."""
    if (
        progress.end is None
        or not progress.is_claimed
        or any(claim.fails for claim in work.claims[: work.claims.index(progress.end) + 1])
    ):
        return
    for claim in work.claims:
        since = work.chains[progress.end.place + 1 : claim.place + 1]
        if claim.verdict is StepVerdict.FALSE and claim.relation and since and since[-1].is_led:
            is_on_the_result = work.problem.same(claim.relation.left, work.problem.goal.left)
            is_apart = is_on_the_result or any(chain.starts_block for chain in since)
            if is_apart and sum(chain.words for chain in since) > 1:
                claim.verdict = StepVerdict.UNDECIDED


def _spare_sketches(work: Judge, writing: Writing) -> None:
    """A lone chain amid an argument in words may have its shapes from the words, as in one dimension."""
    if len(writing.chains) == 1 and writing.chains[0].is_led and writing.closing_words >= _A_SENTENCE:
        for claim in work.claims:
            if claim.verdict is StepVerdict.FALSE and claim.relation is None:
                claim.verdict = StepVerdict.UNDECIDED


def _mark(work: Judge, writing: Writing, progress: Progress) -> Mark:
    claims = work.claims
    is_leap = progress.end is None and progress.is_claimed
    is_leap = is_leap or (any(claim.fails for claim in claims) and not (progress.end and progress.is_claimed))
    share = Fraction(0 if progress.covered < 0.15 else 1 if progress.covered < 0.65 or is_leap else 2, 3)
    if false := next((claim for claim in claims if claim.verdict is StepVerdict.FALSE), None):
        return Mark(
            Status.PARTIAL if share else Status.INCORRECT,
            share,
            f"Line {false.line} does not hold. {false.message}",
        )
    doubt = next((claim for claim in claims if claim.fails), progress.doubt)
    if progress.end and not doubt:
        return Mark(
            Status.CORRECT, Fraction(1), "Every line holds, and short steps lead from the givens to the goal."
        )
    if writing.has_picture and not progress.end:
        return Mark(Status.REVIEW, share, "Some of the working is in a picture. A person will mark it.")
    if doubt:
        reason = "It comes after a formula that could not be read." if not doubt.fails else doubt.message
        return Mark(Status.REVIEW, share, f"Line {doubt.line} is in doubt. {reason} A person will mark it.")
    if unread := next(
        (one for one in claims if one.verdict in (StepVerdict.UNREAD, StepVerdict.UNDECIDED)), None
    ):
        return Mark(
            Status.REVIEW,
            share,
            f"Line {unread.line} could not be checked. {unread.message} A person will mark it.",
        )
    return _incomplete(work, writing, progress, share)


def _incomplete(work: Judge, writing: Writing, progress: Progress, share: Fraction) -> Mark:
    """Every line holds. The mark is final only if there is nothing that a person could find more in."""
    claims, leap = work.claims, progress.leap
    found = (
        f"Line {leap.line} skips too much: it takes {progress.lacking}."
        if leap
        else f"What is there holds. Still to do: {progress.lacking}."
    )
    if not claims and writing.words < _A_SENTENCE and len(writing.chains) < 2:
        return Mark(Status.INCORRECT, Fraction(0), "There is no derivation here yet.")
    if not claims:
        return Mark(Status.REVIEW, share, "The argument is in words. A person will mark it.")
    if (
        writing.words < _A_SENTENCE
        and len(writing.chains) == len(claims) == 1
        and progress.is_claimed
        and not share
    ):
        return Mark(
            Status.INCORRECT, share, f"This only states the goal. To derive it takes {progress.lacking}."
        )
    is_plain = (
        all(claim.ground is not Ground.CASE for claim in claims)
        and not work.names.guessed
        and all(tree.is_scalar for _, tree in work.formulas)
    )
    if share and is_plain and not leap and not progress.is_claimed and writing.words < _A_SENTENCE:
        return Mark(Status.PARTIAL, share, found)
    return Mark(Status.REVIEW, share, f"{found} A person will mark it.")


def _step(claim: Claim) -> Step:
    return Step(
        claim.line, claim.text, claim.verdict, claim.message, latex(claim.relation) if claim.relation else ""
    )
