import json
import os
import subprocess
import sys
import time
from contextlib import ExitStack

import pytest

from fisher_grader.errors import GraderError
from fisher_grader.grading import Confine, Grader
from fisher_grader.submission import Submission
from tests.course.made_up import lay_out
from tests.hosts.test_own_tests import BY_MAXIMUM, EXAMPLE, WORDS
from tests.notebooks import notebook, run_cli

CLASS = [
    Submission(f"s{number}", notebook("import time; time.sleep(0.1)", f"seven_a = {number}", "double = abs"))
    for number in range(24)
] + [Submission("broken", b"{")]
LOCAL = "--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"


def address_in(file):
    deadline = time.monotonic() + 60
    while not (file.exists() and file.read_text().endswith("}")) and time.monotonic() < deadline:
        time.sleep(0.05)
    return json.loads(file.read_text())["address"]


@pytest.fixture
def cluster(tmp_path):
    """A real scheduler and two workers on loopback. Gives the address, and the processes in that order."""
    with ExitStack() as stack:

        def start(*arguments):
            command = [sys.executable, "-m", "dask", *arguments, *LOCAL]
            environment = os.environ | {"TMPDIR": str(tmp_path)}
            process = subprocess.Popen(command, cwd=tmp_path, env=environment, stderr=subprocess.DEVNULL)
            stack.enter_context(process)
            stack.callback(process.kill)
            return process

        file = tmp_path / "scheduler.json"
        scheduler = start("scheduler", "--port", "0", "--scheduler-file", file)
        workers = [
            start("worker", "--scheduler-file", file, "--nthreads", "1", "--no-nanny") for _ in range(2)
        ]
        yield address_in(file), [scheduler, *workers]


@pytest.mark.slow
def test_a_lost_worker_costs_no_mark_and_a_lost_scheduler_gets_a_plain_message(
    cluster, sevens, sevens_folder, tmp_path
):
    address, (scheduler, *workers) = cluster
    results = {}
    with Grader(sevens_folder, confine=Confine.REQUIRED, scheduler=address) as grader:
        for result in grader.grade_all(CLASS):
            results[result.student] = result
            if len(results) == 8:
                workers[0].kill()
    assert results == {result.student: result for result in sevens.grade_all(CLASS)}

    with Grader(EXAMPLE, confine=Confine.REQUIRED, scheduler=address) as grader:
        (result,) = grader.grade_all([Submission("ada", notebook(BY_MAXIMUM))])
    assert result.answers[0].message == WORDS

    folder = lay_out(tmp_path / "class", {f"{one.student}.ipynb": one.notebook for one in CLASS})
    command = [sys.executable, "-m", "fisher_grader", "grade", folder, "--out", tmp_path / "out"]
    command += ["--assignment", sevens_folder, "--scheduler", address]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as run:
        while run.poll() is None and not list(tmp_path.glob("out/results/*")):
            time.sleep(0.05)
        scheduler.kill()
        (said,) = run.communicate(timeout=90)[1].splitlines()
    assert (run.returncode, "was lost" in said) == (2, True)


def test_a_scheduler_without_the_package_is_named(tmp_path, sevens_folder):
    program = "import sys; sys.modules['fisher_grader'] = None; from dask.__main__ import main; main()"
    file = tmp_path / "scheduler.json"
    command = [sys.executable, "-c", program, "scheduler", "--port", "0", "--scheduler-file", file, *LOCAL]
    with subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.DEVNULL) as scheduler:
        try:
            folder = lay_out(tmp_path / "class", {"ada.ipynb": CLASS[0].notebook})
            arguments = "--out", tmp_path / "out", "--assignment", sevens_folder
            done = run_cli("grade", folder, *arguments, "--scheduler", address_in(file))
        finally:
            scheduler.kill()
    (said,) = done.stderr.splitlines()
    assert "The scheduler" in said
    assert "cannot load fisher-grader" in said


@pytest.mark.parametrize("address", ["nonsense://", "tcp://", "tcp://127.0.0.1", "127.0.0.1:99999"])
def test_a_bad_address_is_refused_before_any_connection(sevens_folder, address, monkeypatch):
    monkeypatch.delattr("distributed.Client")
    with (
        Grader(sevens_folder, scheduler=address) as grader,
        pytest.raises(GraderError, match="tcp://HOST:PORT"),
    ):
        list(grader.grade_all(CLASS))
