"""Read numbers, exactly."""

from fractions import Fraction
from functools import lru_cache
from typing import TYPE_CHECKING

from fisher_grader.symbolic import build
from fisher_grader.symbolic.errors import LimitError
from fisher_grader.symbolic.nodes import Number
from fisher_grader.symbolic.tree import Tree

if TYPE_CHECKING:
    from fisher_grader.symbolic.reading.reader import Reader

SIDE_BY_SIDE = "Two numbers stand side by side. Put + or * between them."


@lru_cache(maxsize=1_024)
def read_number(text: str) -> Tree:
    digits, _, exponent = text.lower().partition("e")
    if len(digits) > 1_000 or len(exponent) > 5 or abs(int(exponent or 0)) > 1_000:
        raise LimitError("This number has too many digits to check.")
    is_decimal = "/" not in text and not text.lstrip("-").isdigit()
    return build.number(Fraction(text), text if is_decimal else "")


def read_mixed(reader: "Reader") -> Tree:
    """A number and its fraction. 2½ is 5/2. So is 2\\frac12, except where it could be twice a half."""
    whole = reader.primary()
    start, token = reader.place, reader.token
    is_vulgar = token.text == "(" and reader.text[token.start].isnumeric()
    is_stacked = token.text == "frac" and "number" in (reader.ahead(1).kind, reader.ahead(2).kind)
    if not (is_vulgar or is_stacked) or not isinstance(part := reader.primary(), Number):
        reader.place = start
        return whole
    could_multiply = is_stacked and (reader.scope.has_vectors or reader.starts_factor() or reader.sees("^"))
    if (
        not isinstance(whole, Number)
        or could_multiply
        or whole.value.denominator > 1
        or not 0 < part.value < 1
    ):
        reader.fail(SIDE_BY_SIDE, token)
    return build.number(whole.value + part.value)
