"""What one side may ask the other to do with an object, by the name of the special method."""

import operator
from collections.abc import Callable
from typing import Any

_BINARY = ("add", "sub", "mul", "matmul", "truediv", "floordiv", "mod", "pow", "and", "or", "xor")

ARITHMETIC: dict[str, Callable[..., Any]] = {
    f"__{name}__": getattr(operator, f"__{name}__") for name in (*_BINARY, "neg", "pos", "invert", "abs")
}
REFLECTED = {f"__r{name}__": f"__{name}__" for name in _BINARY}
COMPARISONS: dict[str, Callable[..., Any]] = {
    f"__{name}__": getattr(operator, name) for name in ("eq", "ne", "lt", "le", "gt", "ge")
}
CONVERSIONS: dict[str, Callable[..., Any]] = {
    "__float__": float,
    "__int__": int,
    "__complex__": complex,
    "__index__": operator.index,
}
USES: dict[str, Callable[..., Any]] = {
    "__call__": operator.call,
    "__iter__": iter,
    "__next__": next,
    "__len__": len,
    "__getitem__": operator.getitem,
    "__setitem__": operator.setitem,
    "__delitem__": operator.delitem,
}
"""Student code may do these to an object that a test has passed it."""
ATTRIBUTES: dict[str, Callable[..., Any]] = {"__getattr__": getattr, "__setattr__": setattr}
OPTIONAL = (
    *(*ARITHMETIC, *REFLECTED, *CONVERSIONS, *USES),
    *("__contains__", "__reversed__", "__enter__", "__exit__", "__array__"),
)
"""A stand-in has these only if its object does, so that `callable` and the like tell the truth."""


def abilities(value: object) -> tuple[str, ...]:
    inherited = [vars(kind) for kind in type(value).__mro__]
    return tuple(name for name in OPTIONAL if any(methods.get(name) for methods in inherited))
