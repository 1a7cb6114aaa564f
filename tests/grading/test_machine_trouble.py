"""What the grading machine does to a run is never the student's zero. The tests play the machine."""

import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import psutil
import pytest

from fisher_grader.execution import process
from fisher_grader.execution.job import Limits
from fisher_grader.grading import Grader
from fisher_grader.submission import Submission
from tests.execution.test_lifetimes import eventually
from tests.notebooks import notebook

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="sends signals")

WORK = """
import os, time
def work():
    open("new", "w").write(str(os.getpid()))
    os.rename("new", "pid")
    began = time.process_time()
    while time.process_time() < began + 0.3: pass
    return 7
seven_a = work()
"""


@pytest.fixture
def disturbed(sevens, tmp_path, monkeypatch):
    """Grade a right answer, and do one thing to each process that works on it, in turn."""
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))

    def grade(*disturbances, timeout_s=0.8):
        assignment = replace(sevens.assignment, limits=Limits(cell_timeout_s=timeout_s))
        with Grader(assignment) as grader, ThreadPoolExecutor() as pool:
            result = pool.submit(grader.grade, Submission("ada", notebook(WORK)))
            seen = set()
            for disturb in disturbances:
                (file,) = eventually(lambda: set(Path(tmp_path).glob("*/work-*/pid")) - seen)
                seen.add(file)
                disturb(psutil.Process(int(file.read_text())))
            return result.result()

    return grade


def test_a_pause_is_not_charged(disturbed):
    def pause(student):
        student.suspend()
        time.sleep(1.2)
        student.resume()

    result = disturbed(pause)
    assert (result.answers[0].status, result.notes) == ("correct", ())


def test_waiting_for_a_processor_is_not_charged(disturbed):
    def crowd(student):
        core = student.cpu_affinity()[:1]
        with subprocess.Popen(["sh", "-c", "while :; do :; done"]) as rival:
            os.sched_setaffinity(rival.pid, core)
            student.cpu_affinity(core)
            student.nice(19)
            time.sleep(1.2)
            rival.kill()

    result = disturbed(crowd, timeout_s=0.8)
    assert (result.answers[0].status, result.notes) == ("correct", ())


@pytest.mark.parametrize(
    "kill",
    [
        psutil.Process.kill,
        lambda student: student.parent().kill(),
        lambda student: student.parents()[1].kill(),
    ],
    ids=["the notebook", "its forker", "the server"],
)
def test_a_run_that_is_killed_once_is_tried_again(disturbed, kill):
    result = disturbed(kill)
    assert (result.answers[0].status, result.notes, result.spoiled) == ("correct", (), False)


def test_a_run_that_is_spoiled_twice_goes_to_a_person_and_is_not_final(disturbed, monkeypatch):
    monkeypatch.setattr(process, "_GRACE_S", -7)
    result = disturbed(lambda student: student.send_signal(signal.SIGTERM), psutil.Process.suspend)
    assert (result.answers[0].status, result.spoiled) == ("review", True)
    assert "paused or too busy" in result.answers[0].message


def test_a_full_disk_goes_to_a_person_whichever_answer_it_reaches(grade):
    full = "import errno\nraise OSError(errno.ENOSPC, 'No space left on device')"
    result, marks = grade(full, "seven_a = 6", "seven_b = 7")
    assert (marks["seven_a"].status, marks["seven_b"].status, result.spoiled) == ("review", "correct", True)


@pytest.mark.parametrize(("host_mb", "status"), [(None, "correct"), (50, "review")])
def test_a_host_with_less_memory_than_the_assignment_allows_asks_a_person(sevens_folder, host_mb, status):
    cells = ("seven_a = len(bytes(100 * 2**20)) and 7", "double = lambda x: bytes(100 * 2**20) and 2 * x")
    with Grader(sevens_folder, memory_mb=host_mb) as grader:
        marks = {mark.name: mark.status for mark in grader.grade(Submission("ada", notebook(*cells))).answers}
    assert (marks["seven_a"], marks["double"]) == (status, status)
