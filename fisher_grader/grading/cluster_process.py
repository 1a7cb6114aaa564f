"""The process that grades for one thread of a cluster's worker. `cluster_worker` starts it as a program."""

import pickle
import sys
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from fisher_grader.errors import GraderError
from fisher_grader.grading.cluster_worker import Brief, send
from fisher_grader.grading.grader import Grader
from fisher_grader.submission import Submission


def serve() -> None:
    """Grade what arrives on standard input, until told to stop or the dask worker is gone."""
    requests, replies = sys.stdin.buffer, sys.stdout.buffer
    sys.stdout = sys.stderr  # A spec may print.
    brief = pickle.load(requests)
    assert isinstance(brief, Brief)
    with TemporaryDirectory(prefix="fisher-grader-specs-") as folder, suppress(EOFError, BrokenPipeError):
        for name, content in brief.sources.items():
            Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
            Path(folder, name).write_bytes(content)
        with Grader(folder, only=brief.exercises, confine=brief.confine, jobs=1) as grader:
            while isinstance(submission := pickle.load(requests), Submission):
                try:
                    (result,) = grader.grade_all([submission])
                    send(replies, result.to_json())
                except GraderError as error:
                    send(replies, str(error))


if __name__ == "__main__":
    serve()
