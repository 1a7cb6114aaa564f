"""Sharing a sandbox, and leaving nothing behind."""

import multiprocessing
import os
import signal
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from pathlib import Path

import pytest

from fisher_grader.errors import GraderError
from fisher_grader.execution import sandbox as sandbox_module
from fisher_grader.execution.job import Cause, Job, Limits
from fisher_grader.execution.sandbox import Confine, Sandbox
from tests.execution.runs import places, values

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="looks at /proc")

STUCK = """
import os, time
open("new", "w").write(f"{os.getpid()} {os.getppid()}")
os.rename("new", "pids")
time.sleep(99)
"""
OWNER = f"""
import sys
from fisher_grader.execution import sandbox
from fisher_grader.execution.job import Job
sandbox.CAN_FORK = sys.argv[1] == "fork"
with sandbox.Sandbox(sandbox.Confine.BEST_EFFORT) as box:
    box.runner().run(Job({{1: {STUCK!r}}}, []))
"""


def eventually(find):
    deadline = time.monotonic() + 60
    while not (found := find()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return found


def stuck_pids(folder):
    """The stuck process and its parent, once it has started."""
    return [int(pid) for pid in eventually(lambda: list(Path(folder).rglob("pids")))[0].read_text().split()]


def is_gone(pid):
    try:
        return "State:\tZ" in Path(f"/proc/{pid}/status").read_text()
    except OSError:
        return True


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_a_runner_works_in_another_process(sandbox, method):
    with ProcessPoolExecutor(1, multiprocessing.get_context(method)) as pool:
        assert values(pool.submit(sandbox.runner().run, Job({1: "a = 1"}, ["a"])).result()) == {"a": 1}


def test_a_stuck_notebook_holds_up_no_other_and_dies_with_its_worker(sandbox, run):
    runner = sandbox.runner()
    worker = multiprocessing.get_context("fork").Process(target=runner.run, args=[Job({1: STUCK}, [])])
    worker.start()
    student, _ = stuck_pids(runner.policy.root)
    assert values(run("a = 1")) == {"a": 1}
    assert not is_gone(student)
    worker.kill()
    worker.join()
    eventually(lambda: is_gone(student))


def test_runners_that_work_at_once_have_a_forker_each_which_holds_what_was_loaded():
    job = Job({1: "import os, sys\na = os.getppid(), 'sympy' in sys.modules"}, ["a"])
    with Sandbox(Confine.BEST_EFFORT) as sandbox, ThreadPoolExecutor() as pool:
        runner = sandbox.runner()
        stuck = pool.submit(runner.run, Job({1: STUCK}, []))
        student, busy_forker = stuck_pids(runner.policy.root)
        (forker, has_sympy), again = (values(runner.run(job))["a"] for _ in range(2))
        assert forker != busy_forker and again == (forker, False) and not has_sympy
        sandbox.preload(["sympy"])
        assert values(runner.run(job))["a"][1]
        os.kill(student, signal.SIGKILL)
        stuck.result()
        eventually(lambda: is_gone(forker) and is_gone(busy_forker))


@pytest.mark.parametrize("how", ["fork", "fresh"])
@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_nothing_outlives_the_next_run(tmp_path, monkeypatch, how, ending):
    environment = {**os.environ, "TMPDIR": str(tmp_path)}
    with subprocess.Popen(
        [sys.executable, "-c", OWNER, how], env=environment, stderr=subprocess.DEVNULL
    ) as owner:
        pids = stuck_pids(tmp_path)
        owner.send_signal(ending)
    eventually(lambda: all(map(is_gone, pids)))
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    with Sandbox(Confine.OFF):
        pass
    assert list(tmp_path.iterdir()) == []


def test_a_sandbox_in_use_is_not_swept_up(run):
    with Sandbox(Confine.OFF):
        assert values(run("a = 1")) == {"a": 1}


def test_the_death_of_a_forker_is_not_blamed_on_the_student():
    with Sandbox(Confine.BEST_EFFORT) as sandbox, ThreadPoolExecutor() as pool:
        running = pool.submit(sandbox.runner().run, Job({1: STUCK}, []))
        _, forker = stuck_pids(sandbox.runner().policy.root)
        os.kill(forker, signal.SIGKILL)
        with pytest.raises(GraderError, match="Could not run"):
            running.result()


def test_awkward_folders_are_removed_and_a_long_path_is_no_trouble(tmp_path, monkeypatch):
    long = tmp_path / ("é " * 60)
    long.mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(long))
    cell = "import os\nos.mkdir('shut', 0)\nfor _ in range(1500): os.mkdir('d'); os.chdir('d')\na = 1"
    with Sandbox(Confine.OFF) as sandbox:
        assert values(sandbox.runner().run(Job({1: cell}, ["a"]))) == {"a": 1}
        assert list(long.glob("*/work-*")) == []
    assert list(long.iterdir()) == []


def test_a_fresh_process_meets_mishaps_as_a_fork_does(monkeypatch):
    monkeypatch.setattr(sandbox_module, "CAN_FORK", False)
    cells = {
        1: "import own\na = own.x",
        2: "import os; os._exit(3)",
        3: "import time; time.sleep(99)",
        4: "f = abs",
    }
    job = Job(cells, ["a"], {"f": [(-2,)]}, {"own.py": b"x = 1"}, Limits(cell_timeout_s=1))
    with Sandbox(Confine.BEST_EFFORT) as sandbox:
        result = sandbox.runner().run(job)
    assert (values(result), result.outcomes) == ({"a": 1}, {"f": [2]})
    assert places(result) == [(Cause.CRASH, 2, 1), (Cause.TIMEOUT, 3, 1)]
    assert "code 3" in result.failures[0].detail


def test_paths_keep_their_bytes_in_a_locale_that_cannot_spell_them(tmp_path):
    folder = tmp_path / os.fsdecode(b"caf\xe9 \xc3\xbc")
    folder.mkdir()
    script = """
import os
from fisher_grader.execution.job import Job
from fisher_grader.execution.sandbox import Confine, Sandbox
with Sandbox(Confine.BEST_EFFORT, hidden=[os.environ["TMPDIR"] + "/class"]) as sandbox:
    job = Job({1: "a = open('\\u674e.csv').read()"}, ["a"], files={"\\u674e.csv": b"read"})
    print(sandbox.runner().run(job).variables["a"].value)
"""
    locale = {"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0", "TMPDIR": str(folder)}
    assert subprocess.check_output([sys.executable, "-c", script], env=os.environ | locale) == b"read\n"
