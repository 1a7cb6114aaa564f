"""Grade on a dask.distributed cluster, with no shared disk."""

import logging
import pkgutil
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import ExitStack, suppress
from itertools import islice
from typing import Any
from uuid import uuid4

from fisher_grader.assignment import Assignment
from fisher_grader.errors import GraderError
from fisher_grader.execution.sandbox import Confine
from fisher_grader.grading.cluster_worker import Brief, end_run, grade_submission
from fisher_grader.grading.fingerprint import source_fingerprint
from fisher_grader.grading.judging import ungraded
from fisher_grader.result import Result
from fisher_grader.submission import Submission

_CONNECT_TIMEOUT_S = 10
_FIRST_WORKER_TIMEOUT_S = 120


def grade_on_cluster(
    address: str, assignment: Assignment, confine: Confine, submissions: Iterable[Submission]
) -> Iterator[Result]:
    distributed = _distributed()
    _check_address(address)
    names = tuple(exercise.name for exercise in assignment.exercises)
    brief = Brief(uuid4().hex, dict(assignment.sources), names, confine, source_fingerprint())
    with ExitStack() as stack:
        # dask logs a traceback for each failed try to connect, and we say what went wrong ourselves.
        for log in map(logging.getLogger, ("distributed", "distributed.client", "tornado")):
            stack.callback(log.setLevel, log.level)
            log.setLevel(logging.CRITICAL + 1)
        try:
            client = distributed.Client(address, timeout=_CONNECT_TIMEOUT_S, set_as_default=False)
        except (OSError, RuntimeError, ValueError) as error:
            raise GraderError(f"There is no dask scheduler at {address}: {error}") from error
        sent: dict[Any, Submission] = {}
        stack.callback(_leave, client, brief, sent)
        try:
            _check_cluster(client, address)
            yield from _results(client, brief, assignment, iter(submissions), sent)
        except Exception as error:  # Each of dask's calls meets a lost scheduler with an error of its own.
            lost = client.status != "running" or isinstance(error, OSError | CancelledError)
            if isinstance(error, GraderError) or not lost:
                raise
            raise GraderError(
                f"The dask scheduler at {address} was lost. Start it again, and run the same command."
            ) from error


def _check_address(address: str) -> None:
    """A client that is given half an address fails late, and again as the program ends."""
    try:
        host, port = _distributed().comm.get_address_host_port(address)
    except (ValueError, ImportError):
        host, port = "", 0
    if not host or not 0 < port < 2**16:
        raise GraderError(f"There is no dask scheduler at {address}. Give its address as tcp://HOST:PORT.")


def _check_cluster(client: Any, address: str) -> None:
    """The scheduler unpickles each job before it passes it on, so it needs our package as workers do."""
    _check_package(client.run_on_scheduler, f"The scheduler at {address}")
    try:
        client.wait_for_workers(1, timeout=_FIRST_WORKER_TIMEOUT_S)
    except TimeoutError as error:
        raise GraderError(f"The scheduler at {address} has no workers.") from error
    _check_package(client.run, f"A worker of the scheduler at {address}")


def _check_package(run: Callable[..., object], where: str) -> None:
    try:
        run(pkgutil.resolve_name, f"{__name__}:__name__")
    except ImportError as error:
        raise GraderError(
            f"{where} cannot load fisher-grader ({error}). "
            "Install the same version on the scheduler and on every worker."
        ) from error


def _results(
    client: Any,
    brief: Brief,
    assignment: Assignment,
    remaining: Iterator[Submission],
    sent: dict[Any, Submission],
) -> Iterator[Result]:
    distributed = _distributed()
    finishing = distributed.as_completed(loop=client.loop)
    while True:
        # Two for each thread keeps them all busy, and keeps the rest of the class out of memory.
        room = 2 * max(1, sum(client.nthreads().values())) - len(sent)
        for submission in islice(remaining, max(0, room)):
            future = client.submit(grade_submission, brief, submission, pure=False)
            sent[future] = submission
            finishing.add(future)
        if not sent:
            return
        future = next(finishing)
        submission = sent.pop(future)
        try:
            yield Result.from_json(future.result())
        except (distributed.KilledWorker, ChildProcessError):
            cause = "The cluster lost the process that was grading this notebook."
            yield ungraded(assignment, submission.student, cause, submission.notebook)


def _leave(client: Any, brief: Brief, sent: Iterable[Any]) -> None:
    """With the scheduler gone, there is nothing to tidy."""
    with suppress(Exception):
        if client.status == "running":
            client.cancel(list(sent))
            client.run(end_run, brief.run_id, on_error="ignore")
    with suppress(Exception):
        client.close()


def _distributed() -> Any:
    try:
        import distributed
    except ImportError as error:
        raise GraderError(
            'Grading on a cluster needs the `cluster` extra: pip install ".[cluster]"'
        ) from error
    return distributed
