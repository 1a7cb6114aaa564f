"""Slips with NumPy that students make in any subject. Every numeric check knows them, after its own."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from fisher_grader.checks.mistakes import Crash, Misconception
from fisher_grader.execution.job import Failure

_PITFALLS = (
    Crash(
        "not-a-number",
        "NaN comes of 0/0, of a mean over no values, or of the root or logarithm of a negative number.",
        r"^NaN$",
    ),
    Crash(
        "singular-matrix",
        "A matrix that is inverted or factorised is singular, or not positive definite. Is it the right one?",
        r"LinAlgError: .*([Ss]ingular|not positive definite)",
    ),
    Crash(
        "flat-array",
        "A flat array is indexed as a matrix. Look at its `.shape`.",
        r"array is 1-dimensional, but 2 were indexed",
    ),
    Crash(
        "not-a-matrix",
        "A number or a flat array stands where a matrix belongs. On flat arrays `v @ v.T` and `v * v.T` are "
        "not outer products: see np.outer.",
        r"LinAlgError: [01]-dimensional array given|matmul: Input operand \d does not have enough dimensions",
    ),
    Crash(
        "other-data",
        "A mask and the array that it selects from have different lengths. Is one of them a variable from "
        "another part of the notebook?",
        r"boolean index did not match",
    ),
    Crash(
        "shape-mismatch",
        "The shapes of two arrays do not fit. Is a size typed in, are two sizes taken to be equal, or is "
        "something transposed?",
        r"could not be broadcast|cannot reshape array|inhomogeneous shape|mismatch in its core dimension",
    ),
    Crash(
        "integer-sum",
        "Decimals are put in place into an array of integers. Start from an array of floats.",
        r"Cannot cast ufunc '\w+' output from dtype\('float",
    ),
    Crash(
        "array-as-condition",
        "A whole array stands where one truth value belongs, as after `if` or in `max(0, x)`. See np.where "
        "and np.maximum.",
        r"truth value of an array with more than one element",
    ),
    Crash("counts-overflow", "A number is kept in an 8-bit integer.", r"out of bounds for u?int8"),
)


def crashes(own: Sequence[Misconception], outcome: Failure | Sequence[Any]) -> list[Crash]:
    """The mistakes that end in this exception, or in arrays that hold NaN."""
    if isinstance(outcome, Failure):
        text = f"{outcome.kind}: {outcome.detail}"
    else:
        text = "NaN" if any(np.isnan(array).any() for array in outcome) else ""

    def among(known: Sequence[Misconception]) -> list[Crash]:
        return [one for one in known if isinstance(one, Crash) and re.search(one.pattern, text)]

    return among(own) or among(_PITFALLS)
