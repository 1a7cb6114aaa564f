"""What is asked of a student's process, and what comes back from it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import TypeAlias

from fisher_grader.execution.outputs import Output
from fisher_grader.values import Plain


@dataclass(frozen=True)
class Limits:
    cell_timeout_s: float = 30
    call_timeout_s: float = 10
    notebook_timeout_s: float = 180
    memory_mb: int = 2048
    disk_mb: int = 256


@dataclass(frozen=True)
class Restricted:
    """The arguments of a call that must not reach any of the functions named in `forbid`."""

    arguments: tuple[Plain, ...]
    forbid: tuple[str, ...]


Link: TypeAlias = Callable[[bytes, Callable[[bytes], bytes]], tuple[bytes, "Failure | None"]]
"""Sends the student's process a request, and gives the reply and any exception that it tells of. Requests
that come the other way meanwhile go to the second argument."""


@dataclass(frozen=True)
class Probe:
    """An author's test. It runs in our process, and reaches the student's objects through a link."""

    run: Callable[[Link], "Plain | Failure"]
    forbid: tuple[str, ...] = ()


@dataclass(frozen=True)
class Published:
    """A public test from a handout. Nobody vouches for its source, so it runs in the student's process."""

    source: str
    name: str
    forbid: tuple[str, ...] = ()


Attempt: TypeAlias = tuple[Plain, ...] | Restricted | Probe | Published
"""One way of trying an answer. A tuple is the arguments of a call."""


def as_request(attempt: Attempt) -> Restricted | Probe | Published:
    return Restricted(attempt, ()) if isinstance(attempt, tuple) else attempt


@dataclass(frozen=True)
class Job:
    cells: Mapping[int, str]
    """The code cells to run, by their number in the notebook."""
    names: Sequence[str]
    """The variables to bring back."""
    calls: Mapping[str, Sequence[Attempt]] = field(default_factory=dict)
    """How to try each answer that is a function or has tests. Nothing is sent until the cells have run."""
    files: Mapping[str, bytes] = field(default_factory=dict)
    """What the working folder holds, by relative path."""
    limits: Limits = Limits()
    public: Mapping[str, int] = field(default_factory=dict)
    """How many of each function's first calls may be quoted in feedback. All of those are made before any
    other arguments are sent, so that one function cannot repeat what another was given in secret."""
    keeps_outputs: bool = False
    """Bring back what the cells print and draw, for a person to see. Grading never does."""


class Cause(StrEnum):
    EXCEPTION = "exception"
    TIMEOUT = "timeout"
    MEMORY = "memory"
    DISK = "disk"
    CRASH = "crash"
    MISSING_LIBRARY = "missing library"
    """An import failed for want of a library on this machine, which is no fault of the student's."""
    DENIED = "denied"
    """The code asked for the network, another process or a file that is not its own."""
    NOT_RUN = "not run"
    """The notebook's time was spent before this cell or call."""
    ELSEWHERE = "elsewhere"
    """It may well work on the student's machine, which has other files or other versions of the libraries."""
    CAPPED = "capped"
    """The host has less memory to give than the assignment allows, and the code may have needed more."""
    MACHINE = "machine"
    """This machine spoiled the run: its disk was full, or it killed or stalled the process."""
    FORBIDDEN = "forbidden"
    """The call reached a function that the question forbids. The detail is its name."""


@dataclass(frozen=True)
class Failure:
    """Why a cell or a call did not finish, or which statement of a cell was passed over."""

    cause: Cause
    cell: int | None
    line: int | None
    """For a cell, the line that it had reached. For a call, `cell` and `line` are where it was raised."""
    kind: str
    """The exception's class, such as `IndexError`. Empty if there was no exception."""
    detail: str
    """For `EXCEPTION`, `ELSEWHERE` and `MISSING_LIBRARY`, the exception's message. Otherwise what happened,
    as in "timed out after 30 s". From a call it may quote the arguments."""
    frames: str = ""
    """The student's own frames of the traceback: only cell numbers, line numbers and their source."""
    library: str = ""
    """The module that could not be imported."""
    cell_went_on: bool = False


@dataclass(frozen=True)
class Variable:
    value: Plain
    cells: tuple[int, ...]
    """The cells that bound the name to something new, in order."""


@dataclass(frozen=True)
class Run:
    variables: Mapping[str, Variable]
    """Those of the job's names that exist."""
    outcomes: Mapping[str, Sequence["Plain | Failure"]] = field(default_factory=dict)
    """For each function that exists, what each call gave."""
    failures: Sequence[Failure] = ()
    """The mishaps of cells, in order."""
    defined: Sequence[str] = ()
    """Every name that the notebook bound, for spotting a near miss."""
    confinement: str = "none"
    outputs: Mapping[int, Sequence[Output]] = field(default_factory=dict)
    """By cell, if the job keeps them."""

    @property
    def spoiled(self) -> bool:
        """Whether the machine got in the way, so that another run may go better."""
        outcomes = (outcome for calls in self.outcomes.values() for outcome in calls)
        return any(
            isinstance(it, Failure) and it.cause is Cause.MACHINE for it in (*self.failures, *outcomes)
        )
