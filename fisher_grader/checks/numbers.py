"""Reading a student's value as numbers, whatever holds them, and keeping how exact each one is."""

import cmath
import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from decimal import Decimal
from fractions import Fraction
from functools import cached_property, reduce
from typing import Any

import numpy as np
import numpy.typing as npt

from fisher_grader.checks.arithmetic import evaluate
from fisher_grader.checks.data import Unmet
from fisher_grader.values import Formula, Frame, Members, Opaque, Plain, bare

Floats = npt.NDArray[np.float64]

# The relative error of a sound computation, by the size of its floats in bytes. A double is allowed four
# roundings of a single, since one step is often done in singles. A single is allowed its own rounding times a
# condition number of a thousand, and a half two roundings.
TOLERANCES = {8: 5e-7, 4: 1e-4, 2: 2e-3}
# On data that is not the lesson's, points may be held in singles and lie far from the origin, or a tiny ridge
# may steady an inverse. Any mistake shows far above this.
ANY_DATA_TOLERANCE = 1e-5
# An exact value with a root in it is evaluated by us, in a few steps.
_EXACT_TOLERANCE = 1e-12


class Unread(Unmet):
    """The value may be a number, but in a form that we cannot evaluate."""


@dataclass(frozen=True)
class Numbers:
    entries: npt.NDArray[Any]
    """As given: floats of any size, or objects among which an int or a Fraction is exact."""
    floats: Floats
    tolerance: float
    imaginary: bool = False
    """An imaginary part beyond rounding noise was dropped."""

    def mapped(self, rearrange: Callable[[npt.NDArray[Any]], npt.NDArray[Any]]) -> "Numbers":
        return Numbers(rearrange(self.entries), rearrange(self.floats), self.tolerance, self.imaginary)

    def allowing(self, tolerance: float) -> "Numbers":
        return replace(self, tolerance=max(self.tolerance, tolerance))

    @cached_property
    def finite(self) -> bool:
        return bool(np.isfinite(self.floats).all())

    @cached_property
    def exact(self) -> dict[int, int | Fraction]:
        """The exact entries, by their position."""
        entries = self.entries.ravel().tolist() if self.entries.dtype.kind != "f" else ()
        return {at: entry for at, entry in enumerate(entries) if isinstance(entry, int | Fraction)}

    @cached_property
    def rounded(self) -> bool:
        """No entry shows the many digits of a computed double."""
        return all(len(_as_shown(entry).as_tuple().digits) <= 9 for entry in self.entries.flat)

    @cached_property
    def shown(self) -> tuple[Floats, Floats]:
        """For each finite entry, how many significant digits it shows and the power of ten of the last."""
        decimals = [_as_shown(entry).as_tuple() for entry in self.entries.flat]
        digits = [len(decimal.digits) if any(decimal.digits) else 0 for decimal in decimals]
        return np.array(digits, float), np.array([decimal.exponent for decimal in decimals], float)


def _as_shown(entry: Any) -> Decimal:
    # SymPy pads a float with zeros to 15 digits, which says nothing about how it was rounded.
    if isinstance(entry, Decimal) and len(entry.as_tuple().digits) < 15:
        return entry
    value = _as_float(entry)
    if isinstance(entry, np.float16):
        return Decimal(str(entry)).normalize()
    # The last digits of a double are noise: 100 * 0.148 is 14.799999999999999.
    return Decimal(str(np.float32(value)) if _fit_singles(value) else f"{value:.14g}").normalize()


def _fit_singles(values: Any) -> bool:
    with np.errstate(over="ignore"):
        return bool((np.asarray(values).astype(np.float32) == np.asarray(values)).all())


def read_numbers(value: Plain) -> Numbers:
    """Raises `Unmet`, with a message for the student, if the value is not a block of numbers."""
    entries = _entries(value)
    if entries.dtype == object:
        kinds = {type(entry) for entry in entries.flat}
        size = min((np.dtype(kind).itemsize for kind in kinds if issubclass(kind, np.floating)), default=8)
        values = np.array([_as_complex(entry) for entry in entries.flat]).reshape(entries.shape)
    else:
        size = entries.real.itemsize if entries.dtype.kind in "fc" else 8
        values = entries
    floats = np.array(values.real, dtype=float)
    # float(x) and x.tolist() hide that a value was computed in singles.
    if size >= 8 and _fit_singles(floats) and (floats != np.rint(floats)).any():
        size = 4
    tolerance = _EXACT_TOLERANCE if _is_exact_formula(value) else TOLERANCES[min(size, 8)]
    imaginary = values.dtype.kind == "c" and not np.all(
        np.abs(values.imag) <= tolerance * np.nan_to_num(np.abs(floats)).max(initial=0)
    )
    return Numbers(entries.real if entries.dtype.kind == "c" else entries, floats, tolerance, imaginary)


def _is_exact_formula(value: Any) -> bool:
    return isinstance(value, Formula) and all(
        isinstance(part, int | Fraction) or _is_exact_formula(part) for part in value.args
    )


def _as_complex(entry: Any) -> complex:
    try:
        return complex(entry)
    except OverflowError:
        return math.inf if entry > 0 else -math.inf
    except ValueError:
        return math.nan


def _as_float(entry: Any) -> float:
    return _as_complex(entry).real


def _entries(value: Any) -> npt.NDArray[Any]:
    match value:
        case bool() | np.bool_():
            raise Unmet("This is True or False, but numbers are needed.")
        case np.ndarray() | np.number() if value.dtype.kind in "iufc":
            return np.asarray(value)
        case np.ndarray():
            return _entries(value.tolist())
        case int() | float() | complex() | Fraction() | Decimal():
            return np.array(value, dtype=object)
        case tuple() | list():
            return _stack([_entries(item) for item in value])
        case Frame() | Members():
            return _entries(bare(value))
        case str():
            return _entries(_from_text(value))
        case Formula():
            return _entries(_from_formula(value))
        case None:
            raise Unmet("This is None. Is a `return` missing, or did you keep the result of `print`?")
        case Opaque(refusal=refusal) if refusal:
            raise Unmet(f"This value could not be taken: {refusal}.")
        case Opaque(is_callable=True):
            raise Unmet("This is a function, but numbers are needed. Did you mean to call it?")
    kind = value.type_name if isinstance(value, Opaque) else type(value).__name__
    raise Unmet(f"This is of type {kind[:40]}, but numbers are needed.")


def _stack(rows: list[npt.NDArray[Any]]) -> npt.NDArray[Any]:
    if len({row.shape for row in rows}) > 1:
        rows = [row.squeeze() for row in rows]
    if len({row.shape for row in rows}) > 1 or (rows and rows[0].ndim > 8):
        raise Unmet("The parts of this value do not make one block of numbers: their shapes differ.")
    if len({row.dtype for row in rows}) == 1:
        return np.stack(rows)
    # Entry by entry, since astype(object) would forget which were singles.
    flat = [entry.item() if isinstance(entry, np.integer) else entry for row in rows for entry in row.flat]
    return np.array(flat, dtype=object).reshape(len(rows), *(rows[0].shape if rows else ()))


def _from_text(text: str) -> Any:
    try:
        return evaluate(text)
    except ZeroDivisionError:
        raise Unmet("This divides by zero.") from None
    except ValueError:
        raise Unread('This text could not be read as numbers. Give only the value, as in "3/7".') from None


_FUNCTIONS: dict[str, Callable[..., Any]] = {
    "Add": lambda *terms: sum(terms),
    "Mul": lambda *factors: math.prod(factors),
    "Pow": lambda base, power: _as_complex(base) ** _as_complex(power),
    "Abs": abs,
    "re": lambda value: value.real,
    "Pi": lambda: math.pi,
    "Exp1": lambda: math.e,
    "ImaginaryUnit": lambda: 1j,
    "Matrix": lambda rows, columns, *entries: np.array(entries, dtype=object).reshape(rows, columns),
    "MatAdd": lambda *terms: sum(terms),
    "MatMul": lambda *factors: reduce(np.dot, factors),
    "Transpose": np.transpose,
    **dict.fromkeys(("NaN", "Infinity", "NegativeInfinity", "ComplexInfinity"), lambda: math.nan),
    **{name: getattr(cmath, name) for name in ("exp", "log", "sin", "cos", "tan", "asin", "acos", "atan")},
}


def _from_formula(formula: Any) -> Any:
    """The value of a SymPy constant, such as a unit vector's square roots."""
    if not isinstance(formula, Formula):
        return _as_float(formula) if isinstance(formula, Decimal) else formula
    if any(isinstance(argument, str) for argument in formula.args):
        raise Unmet("This still holds a symbol, but numbers are needed.")
    arguments = [_from_formula(argument) for argument in formula.args]
    try:
        return _FUNCTIONS[formula.head](*arguments)
    except (ArithmeticError, LookupError, TypeError, ValueError):
        raise Unread("This SymPy expression could not be evaluated. Try `.doit()` or `.evalf()`.") from None


def describe_shape(shape: tuple[int, ...]) -> str:
    match [length for length in shape if length != 1]:
        case _ if 0 in shape:
            return "an empty array"
        case []:
            return "a single number"
        case [length]:
            return f"a vector of {length} numbers"
        case [rows, columns]:
            return f"a {rows}×{columns} matrix"
    return f"an array with {len(shape)} axes"
