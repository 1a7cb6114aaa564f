"""What runs on each worker of a dask cluster.

A dask worker is full of threads and sockets, so it must not fork. Each of its threads hands submissions to a
process of its own, `cluster_process`, which holds an ordinary `Grader`. The pipe carries pickles between two
processes of ours. Students' values never cross it: only the bytes of their files, and results as JSON.
"""

import pickle
import socket
import subprocess
import sys
import threading
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import IO

from fisher_grader.errors import GraderError
from fisher_grader.execution.sandbox import Confine
from fisher_grader.grading.fingerprint import source_fingerprint
from fisher_grader.submission import Submission


@dataclass(frozen=True)
class Brief:
    """All that another machine needs in order to grade as this one would."""

    run_id: str
    sources: Mapping[str, bytes]
    exercises: tuple[str, ...]
    confine: Confine
    source_fingerprint: str


_processes: dict[tuple[str, int], "subprocess.Popen[bytes]"] = {}


def grade_submission(brief: Brief, submission: Submission) -> bytes:
    """Gives the result as JSON."""
    if brief.source_fingerprint != source_fingerprint():
        raise GraderError(
            f"{socket.gethostname()} has another version of fisher-grader. Install the same on all."
        )
    key = (brief.run_id, threading.get_ident())
    try:
        if key not in _processes:
            command = [sys.executable, "-P", "-m", f"{__package__}.cluster_process"]
            _processes[key] = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
            send(_processes[key].stdin, brief)
        send(_processes[key].stdin, submission)
        replies = _processes[key].stdout
        assert replies is not None
        reply = pickle.load(replies)
    except (EOFError, OSError) as error:
        _processes.pop(key, None)
        raise ChildProcessError from error
    if isinstance(reply, bytes):
        return reply
    raise GraderError(f"On {socket.gethostname()}: {reply}")


def end_run(run_id: str) -> None:
    for key in [key for key in _processes if key[0] == run_id]:
        with suppress(OSError):
            send(_processes.pop(key).stdin, None)


def send(pipe: IO[bytes] | None, message: object) -> None:
    assert pipe is not None
    pickle.dump(message, pipe)
    pipe.flush()
