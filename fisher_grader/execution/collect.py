"""Collecting answers from a live namespace, for a student who checks them in their own kernel."""

import builtins
import copy
import ctypes
import io
import linecache
import sys
import threading
import traceback
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from functools import partial
from itertools import takewhile
from types import FrameType
from typing import Any, NoReturn

from fisher_grader.execution.forbidden import SLOWDOWN, Guard
from fisher_grader.execution.job import (
    Attempt,
    Cause,
    Failure,
    Limits,
    Probe,
    Published,
    Restricted,
    Run,
    Variable,
    as_request,
)
from fisher_grader.execution.mishaps import describe, frame_text, reached, to_failure
from fisher_grader.execution.plain import called, to_plain
from fisher_grader.execution.remote.objects import Objects
from fisher_grader.execution.remote.testing import direct_link, run_published
from fisher_grader.execution.versions import is_library
from fisher_grader.values import Plain

_INSIST_S = 0.1
"""How soon a call that is out of time is told again, in case it was caught."""


def collect(
    namespace: Mapping[str, Any],
    names: Sequence[str],
    calls: Mapping[str, Sequence[Attempt]],
    limits: Limits = Limits(),  # noqa: B008 - it is frozen
) -> Run:
    """What a runner would bring back. Only the time of a call is limited here, and an interrupt stops it."""
    variables = {name: Variable(to_plain(namespace[name]), ()) for name in names if name in namespace}
    with redirect_stdout(_Silence()), redirect_stderr(_Silence()), _nobody_typing():
        outcomes = {
            name: _outcomes(namespace, name, trials, limits.call_timeout_s)
            for name, trials in calls.items()
            if callable(namespace.get(name)) or any(isinstance(trial, Probe | Published) for trial in trials)
        }
    return Run(variables, outcomes, defined=[name for name in namespace if not name.startswith("_")])


class _Silence(io.TextIOBase):
    def write(self, text: str) -> int:
        return len(text)


@contextmanager
def _nobody_typing() -> Iterator[None]:
    def refuse(prompt: object = "") -> NoReturn:
        raise EOFError("nobody answers input() during a check")

    asking, builtins.input = builtins.input, refuse
    try:
        yield
    finally:
        builtins.input = asking


class _OutOfTime(BaseException):
    """Not an `Exception`, so that a student's `except Exception` lets it by."""

    def __init__(self) -> None:
        """A bare `except:` in a loop would catch it for ever, so it is raised again on the next line too."""
        sys.settrace(lambda *_: None)
        stack = (frame for frame, _ in traceback.walk_stack(sys._getframe(1)))
        for frame in takewhile(lambda frame: frame.f_globals is not globals(), stack):
            # A library's next line may still lie inside the student's `try`.
            module = str(frame.f_globals.get("__name__"))
            if not is_library(module) and not module.startswith("fisher_grader."):
                frame.f_trace = _raise_again


def _raise_again(frame: FrameType, event: str, argument: object) -> Any:
    if event == "line":
        raise _OutOfTime
    return _raise_again


def _outcomes(
    namespace: Mapping[str, Any], name: str, trials: Sequence[Attempt], limit_s: float
) -> list["Plain | Failure"]:
    """As in a runner, a call that runs out of time fails the calls after it too."""
    outcomes: list[Plain | Failure] = []
    debugger = sys.gettrace()
    for attempt in map(as_request, trials):
        guard = Guard(attempt.forbid, namespace, lambda frame: frame.f_globals is namespace)
        act = partial(_try, namespace, name, attempt, guard)
        try:
            outcome = _within(limit_s * (SLOWDOWN if attempt.forbid else 1), act)
        except _OutOfTime:
            sys.settrace(debugger)
            outcome = Failure(Cause.TIMEOUT, None, None, "", f"timed out after {limit_s:g} s")
            if isinstance(attempt, Restricted):
                return outcomes + [outcome] * (len(trials) - len(outcomes))
        outcomes.append(to_failure(reached(guard.reached), "") if guard.reached else outcome)
    return outcomes


def _within(limit_s: float, call: Callable[[], "Plain | Failure"]) -> "Plain | Failure":
    """A thread keeps the time, since Windows has no timer signal. Compiled code stops once it returns."""
    caller, running = ctypes.c_ulong(threading.get_ident()), threading.Lock()

    def keep_time() -> None:
        wait_s = limit_s
        while not running.acquire(timeout=wait_s):
            ctypes.pythonapi.PyThreadState_SetAsyncExc(caller, ctypes.py_object(_OutOfTime))
            wait_s = _INSIST_S

    timer = threading.Thread(target=keep_time, daemon=True)
    try:
        with running:
            timer.start()
            return call()
    finally:
        timer.join()


def _try(
    namespace: Mapping[str, Any], name: str, attempt: Restricted | Probe | Published, guard: Guard
) -> "Plain | Failure":
    if not isinstance(attempt, Restricted):
        link = direct_link(partial(Objects, namespace, guard), partial(_failure, namespace=namespace))
        return (
            attempt.run(link)
            if isinstance(attempt, Probe)
            else run_published(attempt.source, attempt.name, link)
        )
    try:
        return to_plain(called(namespace[name], copy.deepcopy(attempt.arguments), guard))
    except (Exception, SystemExit) as error:
        return _failure(error, namespace)


def _failure(error: BaseException, namespace: Mapping[str, Any]) -> Failure:
    mishap = describe(error, lambda frame: frame.f_globals is namespace)
    frames = [frame_text(("Your code", line), linecache.getline(file, line)) for file, line in mishap.places]
    return to_failure(mishap, "\n".join(frames))
