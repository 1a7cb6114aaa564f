"""Answers that are numbers: one, an array of them, a direction, or eigenvectors."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property, lru_cache
from itertools import chain
from typing import Any

import numpy as np

from fisher_grader.checks.arithmetic import numbers_in
from fisher_grader.checks.check import Check, Given, Judgement
from fisher_grader.checks.compare import (
    LEAST_DIGITS,
    Rounding,
    Target,
    equal,
    parallel,
    same_eigenvectors,
    same_shape,
)
from fisher_grader.checks.data import Data, OwnData, Unmet, fresh, inexact
from fisher_grader.checks.mistakes import (
    Form,
    Misconception,
    Misstep,
    Mistake,
    Symptom,
    crashes,
    explain,
    missteps,
)
from fisher_grader.checks.numbers import (
    ANY_DATA_TOLERANCE,
    TOLERANCES,
    Floats,
    Numbers,
    Unread,
    describe_shape,
    read_numbers,
)
from fisher_grader.checks.record import Record, is_list_of
from fisher_grader.execution.job import Failure
from fisher_grader.result import Figure, Status
from fisher_grader.values import Plain, bare
from fisher_grader.variants import Variant

# What rounding the intermediate results, or stopping a search early, can cost.
_CLOSE = 0.02
# How far short SciPy's optimisers stop on an awkward input, at their default settings: 0.2 degrees.
_SEARCH_ERROR = 3.5e-3


class Array(Record, Check):
    """A vector or matrix, entry by entry. Its class methods also judge a function's outputs."""

    reference: Form
    """Computes the expected value from the values of `on`."""
    on: Data | OwnData | None = None
    mistakes: Sequence[Misconception] = ()
    """Besides those of the steps that the reference takes."""
    figure: Callable[..., Figure | None] | None = None
    """Draws the student's numbers. It gets them and then the reference's arguments."""

    def rules(self) -> Iterator[tuple[str, bool, str]]:
        yield "reference", callable(self.reference), "a function that computes the value"
        yield "on", isinstance(self.on, Data | OwnData | None), "Data(...) or OwnData(...)"
        yield "mistakes", is_list_of(self.mistakes, Misconception), "a list of Mistake(...)"
        yield "figure", self.figure is None or callable(self.figure), "a function"

    def problems(self) -> Iterator[str]:
        yield from super().problems()
        if isinstance(self.on, Record):
            yield from (f"on.{problem}" for problem in self.on.problems())

    @property
    def reads(self) -> tuple[str, ...]:
        return tuple(self.on.names) if isinstance(self.on, OwnData) else ()

    @classmethod
    def target(cls, result: Any, output: int | None = None) -> Target:
        return Target.of(result if output is None else result[output])

    @classmethod
    def matches(cls, given: Numbers, target: Target, rounding: Rounding = Rounding.FAIR) -> bool:
        return equal(given, target, rounding)

    @classmethod
    def accepts(cls, given: Numbers, target: Target) -> bool:
        return not given.imaginary and cls.matches(given, target)

    @classmethod
    def is_coarse(cls, given: Numbers, target: Target) -> bool:
        """Whether a wrong value is the right one with too few digits. Whole numbers are rarely roundings."""
        if given.imaginary or not cls.matches(given, target, Rounding.COARSE):
            return False
        return bool((given.floats % 1).any())

    @classmethod
    def is_close(cls, given: Numbers, target: Target) -> bool:
        if target.count or not same_shape(given.floats, target.floats):
            return False
        return np.allclose(given.floats.ravel(), target.floats.ravel(), rtol=_CLOSE, atol=0)

    @classmethod
    def is_within_search_error(cls, given: Numbers, target: Target) -> bool:
        """Whether a sound numerical search could end here. It finds a value far better than a direction."""
        return cls.accepts(given, target)

    @classmethod
    def differs(cls, faulty: Target | None, target: Target) -> bool:
        """Whether a mistake shows. One that does not can explain nothing."""
        return faulty is None or not cls.accepts(read_numbers(faulty.floats), target)

    @classmethod
    def resembles(cls, given: Numbers, faulty: Target | None) -> bool:
        """Whether the student has a mistake's result, to enough digits that it is no coincidence."""
        if faulty is None or not given.finite:
            return False
        shape = faulty.floats.shape
        if len(shape) == 2 and given.floats.shape in ((), shape[1:]):
            # A mistake that fills a matrix by broadcasting leaves a bare number or row in other code.
            given = given.mapped(lambda array: np.broadcast_to(array, shape))
        elif cls is Array and len(shape) == 1 and given.floats.size not in (0, *shape):
            # A mistake can change how many values pass the student's test for being non-zero.
            given = given.mapped(lambda array: np.append(array, np.zeros(shape, array.dtype))[: shape[0]])
        if cls.matches(given, faulty):
            return True
        several = given.floats.size > 1 and given.rounded
        return several and cls.matches(given, faulty, Rounding.COARSE) and cls._evidence(given) >= 4

    @classmethod
    def _evidence(cls, given: Numbers) -> float:
        return float(given.shown[0].sum())

    @classmethod
    def flaw(cls, given: Numbers, target: Target) -> str:
        """What can be said of a wrong value without giving the right one away. It may be nothing."""
        if not same_shape(given.floats, target.floats):
            found, needed = describe_shape(given.floats.shape), describe_shape(target.floats.shape)
            turned = " Is it transposed?" if same_shape(given.floats.T, target.floats) else ""
            split = target.floats.size == 1 and not target.count and len(given.exact) == 2
            comma = " Decimals take a point." if split else ""
            return f"This is {found}, but {needed} is needed.{turned}{comma}"
        if not given.finite:
            return "This holds NaN, infinity or a number too large to use."
        if given.imaginary:
            return "This has an imaginary part, and the answer is real."
        return cls._pattern(given, target)

    @classmethod
    def _pattern(cls, given: Numbers, target: Target) -> str:
        mine, true = given.floats.squeeze(), target.floats.squeeze()
        if true.ndim == 0:
            return ""
        if _is_symmetric(true) and not _is_symmetric(mine):
            return "This matrix should be symmetric, and it is not."
        if parallel(given, Target(true)) and not cls.is_close(given, target):
            return "The proportions are right, but every entry is off by the same factor."
        order = np.argsort(mine)[np.argsort(np.argsort(true))] if true.ndim == 1 else None
        if order is not None and equal(given.mapped(lambda array: array.ravel()[order]), target):
            return "These are the right values in the wrong order."
        return ""

    def judge(self, given: Given, variant: Variant) -> Judgement:
        try:
            problem = self._problem(given.others, variant)
        except Unread as unread:
            return Judgement(Status.REVIEW, str(unread))
        except Unmet as unmet:
            return Judgement(Status.INCORRECT, str(unmet))
        try:
            numbers = read_numbers(given.value)
        except Unmet as unmet:
            if isinstance(unmet, Unread) and self._may_be_right(given.value, problem.target):
                return Judgement(Status.REVIEW, f"{unmet} As it stands, a person has to read it.")
            return Judgement(Status.INCORRECT, str(unmet))
        if isinstance(self.on, OwnData):
            singles = any(getattr(value, "dtype", None) == np.float32 for value in given.others.values())
            numbers = numbers.allowing(TOLERANCES[4] if singles else ANY_DATA_TOLERANCE)
        fits = numbers.finite and same_shape(numbers.floats, problem.target.floats)
        figure = self.figure(numbers.floats.squeeze(), *problem.floats) if self.figure and fits else None
        if self.accepts(numbers, problem.target):
            return Judgement(Status.CORRECT, "That is right.", figure=figure)
        message, mistake = self._diagnose(numbers, problem)
        return Judgement(Status.INCORRECT, message, mistake=mistake, figure=figure)

    def _problem(self, others: Mapping[str, Plain], variant: Variant) -> "_Problem":
        if isinstance(self.on, OwnData):
            return _Problem(self, self.on.read(*(bare(others[name]) for name in self.on.names)))
        return _set_problem(self, variant if self.on and self.on.draw else Variant(None, ""))

    def _may_be_right(self, value: Plain, target: Target) -> bool:
        """Text with no maths that we do not know, and none of the right numbers, is plainly wrong."""
        if not isinstance(value, str):
            return not isinstance(value, tuple) or not all(isinstance(item, str) for item in value)
        found, size = numbers_in(value), target.floats.size
        runs = (read_numbers(tuple(found[at : at + size])) for at in range(len(found) - size + 1))
        shaped = (run.mapped(lambda array: array.reshape(target.floats.shape)) for run in runs)
        return bool(found and "\\" in value) or any(self.matches(run, target) for run in shaped)

    def _diagnose(self, given: Numbers, problem: "_Problem") -> tuple[str, str | None]:
        target = problem.target
        if given.exact and not target.count and self.accepts(replace(given, entries=given.floats), target):
            return "This is close, but an exact value must be exactly right.", None
        if self.is_coarse(given, target):
            return "This is rounded too coarsely to tell. Give at least three significant digits.", None
        flaw = self.flaw(given, target)
        if suspects := self._suspects(given, problem):
            return f"{flaw or 'This is not right.'} {explain(suspects)}", suspects[0].id
        if not flaw and self.is_close(given, target):
            return "This is close, but not right to the digits shown. Did you round along the way?", None
        return flaw or self._unexplained, None

    def _suspects(self, given: Numbers, problem: "_Problem") -> Sequence[Misconception]:
        tiers = problem.tiers
        if given.floats.size == 1 and given.finite and not given.exact and given.shown[0][0] <= LEAST_DIGITS:
            # Three digits match an unlikely mistake by chance, and near the truth they are a slip of the pen.
            tiers = [] if self.is_close(given, problem.target) else tiers[:2]
        reproduced = next(filter(None, (problem.reproducing(given, tier) for tier in tiers)), [])
        symptoms = [one for one in self.mistakes if isinstance(one, Symptom)]
        seen = [one for one in symptoms if one.seen(given.floats.squeeze(), problem.floats)]
        seen = [one for one in seen if not (one.faint and reproduced)]
        return [*seen, *reproduced] or crashes(self.mistakes, [given.floats])

    @property
    def _unexplained(self) -> str:
        return "The shape is right, but not the values. Check each step towards them against its definition."

    def explain_failure(self, failure: Failure) -> tuple[str, str] | None:
        found = crashes(self.mistakes, failure)
        return (found[0].id, explain(found)) if found else None

    def tells_apart(self, variant: Variant) -> Mapping[Mistake, bool]:
        if isinstance(self.on, OwnData):
            return {}
        problem = self._problem({}, variant)
        apart: dict[Mistake, bool] = {}
        for misstep in chain.from_iterable(problem.tiers):
            if not apart.get(misstep.mistake):
                apart[misstep.mistake] = self.differs(problem.faulty(misstep), problem.target)
        return apart


class Number(Array):
    """A single number. If the reference gives an int, it is a count and cannot be rounded."""

    @property
    def _unexplained(self) -> str:
        return "This is not the right value. Work out each part of the definition separately and check it."


class Direction(Array):
    """A vector at any non-zero scale."""

    @classmethod
    def matches(cls, given: Numbers, target: Target, rounding: Rounding = Rounding.FAIR) -> bool:
        return parallel(given, target, rounding)

    @classmethod
    def is_close(cls, given: Numbers, target: Target) -> bool:
        return parallel(Numbers(given.floats, given.floats, tolerance=_CLOSE), target)

    @classmethod
    def is_within_search_error(cls, given: Numbers, target: Target) -> bool:
        return cls.accepts(given.allowing(_SEARCH_ERROR), target)

    @classmethod
    def _evidence(cls, given: Numbers) -> float:
        # One entry only fixes the scale.
        return float(given.shown[0].sum() - given.shown[0].max())

    @classmethod
    def _pattern(cls, given: Numbers, target: Target) -> str:
        return "" if given.floats.any() else "The zero vector has no direction."

    @property
    def _unexplained(self) -> str:
        return "Any length or sign would do, but this points another way. Test it in the equation it solves."


class Eigenvectors(Array):
    """Eigenvectors in columns. The reference gives `(eigenvalues, vectors)`, with all of any tie."""

    @classmethod
    def target(cls, result: Any, output: int | None = None) -> Target:
        eigenvalues, vectors = result
        return Target(Target.of(vectors).floats, eigenvalues=Target.of(eigenvalues).floats)

    @classmethod
    def matches(cls, given: Numbers, target: Target, rounding: Rounding = Rounding.FAIR) -> bool:
        return same_eigenvectors(given, target, rounding)

    @classmethod
    def _pattern(cls, given: Numbers, target: Target) -> str:
        columns = given.floats.reshape(target.floats.shape)
        lengths = np.abs(columns).max(axis=0)
        if not lengths.all() or np.linalg.matrix_rank(columns / lengths) < len(lengths):
            return "The columns are not linearly independent."
        return "A column is not an eigenvector for the eigenvalue in its place."


class _Problem:
    """A reference on one set of arguments. The mistakes are only computed once an answer is wrong."""

    def __init__(self, check: Array, arguments: Sequence[Any]) -> None:
        self.check = check
        self.floats = tuple(map(inexact, arguments))
        self.target = check.target(check.reference(*fresh(arguments)))
        self._faulty: dict[Misstep, Target | None] = {}

    @cached_property
    def tiers(self) -> list[list[Misstep]]:
        return missteps(self.check.reference, self.check.mistakes, self.floats)

    def reproducing(self, given: Numbers, tier: Sequence[Misstep]) -> list[Mistake]:
        alike = (one for one in tier if self.check.resembles(given, self.faulty(one)))
        return [one.mistake for one in alike if self.check.differs(self.faulty(one), self.target)]

    def faulty(self, misstep: Misstep) -> Target | None:
        if misstep not in self._faulty:
            self._faulty[misstep] = faulty_target(type(self.check), misstep(*self.floats))
        return self._faulty[misstep]


@lru_cache(maxsize=64)
def _set_problem(check: Array, variant: Variant) -> _Problem:
    return _Problem(check, check.on.values(variant) if isinstance(check.on, Data) else ())


def faulty_target(kind: type[Array], result: Any, output: int | None = None) -> Target | None:
    """None if the mistake leads to no usable numbers."""
    with suppress(TypeError, ValueError, LookupError):
        return kind.target(result, output)
    return None


def _is_symmetric(matrix: Floats) -> bool:
    square = matrix.ndim == 2 and len(matrix) == len(matrix.T)
    return square and bool(np.abs(matrix - matrix.T).max() <= 1e-3 * np.abs(matrix).max())
