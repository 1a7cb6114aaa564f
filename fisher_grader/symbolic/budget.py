"""A limit on work, counted in steps and not in seconds, so that a verdict is the same on every run."""

from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from functools import lru_cache, wraps
from typing import Any, TypeVar, cast

from fisher_grader.symbolic.errors import LimitError, OutOfReach

STEPS = 100_000
"""A step is about one product of two terms, a few microseconds."""

F = TypeVar("F", bound=Callable[..., Any])


@dataclass(slots=True)
class _Account:
    left: int
    setting: Hashable = None


_account: ContextVar[_Account] = ContextVar("account")


@contextmanager
def budget() -> Iterator[None]:
    """Raise OutOfReach if the work inside passes any limit."""
    token = _account.set(_Account(STEPS))
    try:
        yield
    except (LimitError, RecursionError) as error:
        raise OutOfReach from error
    finally:
        _account.reset(token)


def spend(steps: int) -> None:
    account = _account.get()
    account.left -= steps
    if account.left < 0:
        raise OutOfReach


@contextmanager
def within(setting: Hashable) -> Iterator[None]:
    """Work under some assumptions. What is remembered under them is not used under others."""
    account = _account.get()
    before, account.setting = account.setting, setting
    try:
        yield
    finally:
        account.setting = before


def current_setting() -> Hashable:
    return _account.get().setting


def remembered(function: F) -> F:
    """Cache results. Each use costs what the first did, or verdicts would depend on what came before."""

    @lru_cache(maxsize=4_096)
    def priced(setting: Hashable, *arguments: Hashable) -> tuple[object, int]:
        account = _account.get()
        before = account.left
        result = function(*arguments)
        cost, account.left = before - account.left, before
        return result, cost

    @wraps(function)
    def wrapper(*arguments: Hashable) -> object:
        result, cost = priced(_account.get().setting, *arguments)
        spend(cost)
        return result

    return cast(F, wrapper)
