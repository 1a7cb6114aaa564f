"""Run SymPy in a process of its own, where it can be stopped.

The limit counts function calls, so a busy machine gives the same answer as an idle one. Arithmetic in C makes
no calls, so the system ends the process if the count cannot. Only our own trees cross the pipe.
"""

import atexit
import faulthandler
import os
import pickle
import signal
import subprocess
import sys
import threading
from contextlib import suppress
from typing import Any

CALLS = 2_000_000
"""About three seconds. The Beta integral takes three quarters of that, and a Gaussian's moments a fifth."""
LAST_RESORT_S = 30

_START = f"import sys; sys.path[:] = sys.argv[1:]; from {__name__} import serve; serve()"


class _Worker:
    """Started when first needed, and again after it has been stopped."""

    def __init__(self) -> None:
        self.forget()

    def forget(self) -> None:
        self._lock = threading.Lock()
        self._process: subprocess.Popen[bytes] | None = None

    def ask(self, task: str, *arguments: object, calls: int = CALLS, seconds: float = LAST_RESORT_S) -> Any:
        """The result of the function of this name in `tasks`, or None if it gave none within the limits."""
        with self._lock:
            try:
                process = self._process = self._process or _start()
                assert process.stdin and process.stdout
                process.stdin.write(pickle.dumps((task, arguments, calls, seconds)))
                process.stdin.flush()
                return pickle.load(process.stdout)
            except (OSError, EOFError, pickle.UnpicklingError):
                self.stop()
                return None
            except BaseException:
                # After Ctrl-C, the answer still to come would be taken for that of the next question.
                self.stop()
                raise

    def stop(self) -> None:
        process, self._process = self._process, None
        if process:
            with suppress(OSError), process:
                process.kill()


def _start() -> "subprocess.Popen[bytes]":
    # SymPy tries things in the order of its sets, which follows the hash seed.
    return subprocess.Popen(
        [sys.executable, "-c", _START, *map(str, sys.path)],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        env=os.environ | {"PYTHONHASHSEED": "0"},
    )


_worker = _Worker()
ask = _worker.ask
atexit.register(_worker.stop)
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_worker.forget)


class _Spent(BaseException):
    """Not an Exception, which SymPy would catch."""


def serve() -> None:
    """Answer questions until the pipe closes."""
    answers, sys.stdout = sys.stdout.buffer, sys.stderr
    from fisher_grader.symbolic.bridge import tasks

    while True:
        try:
            task, arguments, calls, seconds = pickle.load(sys.stdin.buffer)
        except EOFError:
            return
        _end_after(seconds)
        tasks.start_afresh()
        answer = _counted(getattr(tasks, task), arguments, calls)
        _end_after(0)
        answers.write(pickle.dumps(answer))
        answers.flush()


def _end_after(seconds: float) -> None:
    """Of processor time, where the system counts that. 0 calls it off. Both ways work during C code."""
    if sys.platform != "win32":
        signal.setitimer(signal.ITIMER_PROF, seconds)
    elif seconds:
        faulthandler.dump_traceback_later(4 * seconds, exit=True)
    else:
        faulthandler.cancel_dump_traceback_later()


def _counted(function: Any, arguments: tuple[object, ...], calls: int) -> object:
    def count(*_: object) -> None:
        nonlocal calls
        calls -= 1
        if calls < 0:
            raise _Spent

    try:
        sys.settrace(count)
        return function(*arguments)
    except (_Spent, Exception):
        # SymPy says that it has no method in many ways.
        return None
    finally:
        sys.settrace(None)
