r"""Numbers typed as text: `27/182`, `$J = \frac{27}{182} \approx 0.148$`, `(125, 16)` or a LaTeX matrix."""

import re
from contextlib import suppress
from decimal import Decimal
from fractions import Fraction
from functools import cache
from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    from fisher_grader.symbolic import Context, Tree

_LONGEST_SCAN = 4000
_WRAPPING = re.compile(r"^[\s`]*(?:\*\*)?|(?:\*\*)?[\s.`]*$")
"""Markdown's bold or code around the whole."""
_DECIMAL_COMMA = re.compile(r"(?<=\d)\{,\}(?!\d{3}\b)|(?<=\b0)\{,\}|(?<=^0),(?=\d+$)")
"""One that can be nothing else, as in 0,148 and 2{,}5."""


def evaluate(text: str) -> Any:
    """The value that the text ends on. Raises ValueError if that is anything but arithmetic on numbers.

    A decimal that stands alone is a `Decimal`, which shows how it was rounded. Arithmetic on one is a float.
    """
    from fisher_grader.symbolic import split_chain, with_backslashes

    members, signs = split_chain(_WRAPPING.sub("", with_backslashes(text)[: _LONGEST_SCAN + 1]))
    if set(signs) - {"=", "≔", "∝", "≈"}:
        raise ValueError("not a value")
    # In `27/182 ≈ 0.15` the answer is the exact member, and in `J ≈ 0.148` the only one with a value.
    last = max((place + 1 for place, sign in enumerate(signs) if sign != "≈"), default=0)
    for member in members[last:]:
        with suppress(ValueError, OverflowError):
            return _value(_numbers_only().read(_DECIMAL_COMMA.sub(".", member)))
    raise ValueError("not arithmetic")


def numbers_in(text: str) -> list[Any]:
    """The fractions and decimals scattered through a text that is not just arithmetic."""
    number = (
        r"[-−]?(?:\\[dt]?frac\{\d{1,20}\}\{[1-9]\d{0,20}\}"
        r"|[1-9]\d{0,20} ?/ ?[1-9]\d{0,20}|\d{1,20}[.,]\d{1,40})"
    )
    found = re.findall(rf"{number}|[-−]?[1-9]\d{{0,20}}", text[:_LONGEST_SCAN])
    return [evaluate(one.replace(",", ".")) for one in found]


@cache
def _numbers_only() -> "Context":
    from fisher_grader.symbolic import Context

    return Context({}, definitions={"j": "i"})


def _value(tree: "Tree") -> Any:
    from fisher_grader.symbolic import Matrix, Number, Transpose, constant_value

    match tree:
        case Number(value, decimal):
            return Decimal(decimal) if decimal else value
        case Transpose(inside):
            return _value(inside).T
        case Matrix() if not tree.has_blocks:
            return np.array([list(map(_value, row)) for row in tree.rows], dtype=object)
    rows = None if tree.is_open or tree.symbols else constant_value(tree)
    if rows is None:
        raise ValueError("no value")
    if any(isinstance(node, Number) and node.decimal for node in tree.nodes):
        rows = [[float(entry) if isinstance(entry, Fraction) else entry for entry in row] for row in rows]
    return rows[0][0] if tree.is_scalar else np.array(rows, dtype=object)
