"""Student code reaches nothing that is not its own."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import msgspec
import pytest

from fisher_grader.errors import GraderError
from fisher_grader.execution import grants
from fisher_grader.execution import sandbox as sandbox_module
from fisher_grader.execution.confinement import Protections
from fisher_grader.execution.job import Cause, Job
from fisher_grader.execution.sandbox import Confine, Sandbox
from tests.execution import escapes
from tests.execution.machines import mask_landlock, public_python, without_landlock
from tests.execution.runs import places, values
from tests.notebooks import run_cli

pytestmark = pytest.mark.skipif(
    sys.platform != "linux" or not Protections.available().complete, reason="needs Landlock and seccomp"
)
NOBODY = 65534


def worked(outcomes):
    return {action for action, possible in outcomes.items() if possible}


@pytest.fixture(scope="module")
def every_action():
    confinement, outcomes = escapes.attempt_all(Confine.OFF)
    assert confinement == "none"
    assert worked(outcomes) == set(outcomes), "each action must work unconfined, or its test shows nothing"
    return set(outcomes)


@pytest.mark.parametrize("abi", [1, 4, 99])
def test_nothing_gets_out(every_action, monkeypatch, abi):
    mask_landlock(monkeypatch, abi)
    confinement, outcomes = escapes.attempt_all(Confine.REQUIRED)
    assert outcomes == dict.fromkeys(every_action, False)
    assert confinement == f"Landlock ABI {Protections.available().landlock_abi}, seccomp"


def test_nothing_gets_out_of_a_fresh_process(every_action, monkeypatch):
    monkeypatch.setattr(sandbox_module, "CAN_FORK", False)
    assert escapes.attempt_all(Confine.REQUIRED)[1] == dict.fromkeys(every_action, False)


@pytest.fixture
def installed():
    """A copy of the package among the libraries, as from a wheel, and a way to run the attempts there."""
    if (found := public_python()) is None:
        pytest.skip("no Python that other users can start")
    python, libraries = found
    with tempfile.TemporaryDirectory() as base:
        Path(base).chmod(0o755)
        version = f"python{sys.version_info.major}.{sys.version_info.minor}"
        subprocess.run([python, "-m", "venv", "--without-pip", base], check=True)
        site = Path(base, "lib", version, "site-packages")
        shutil.copytree(grants.PACKAGE, site / "fisher_grader")
        (site / "libraries.pth").write_text("\n".join(libraries))
        script = shutil.copy(escapes.__file__, base)

        def attempt(confine, **options):
            command = [Path(base, "bin", "python"), script, confine]
            return json.loads(subprocess.check_output(command, env={"PATH": os.defpath}, cwd=base, **options))

        yield site / "fisher_grader", attempt


def test_nothing_gets_out_for_an_ordinary_user_with_an_installed_package(every_action, installed):
    _, attempt = installed
    user = {"user": NOBODY, "group": NOBODY, "extra_groups": []} if os.getuid() == 0 else {}
    assert worked(attempt(Confine.OFF, **user)[2]) == every_action
    uid, _, outcomes = attempt(Confine.REQUIRED, **user)
    assert uid != 0
    assert outcomes == dict.fromkeys(every_action, False)


@pytest.mark.skipif(sys.platform != "linux" or os.getuid() != 0, reason="needs root")
def test_root_without_landlock_runs_the_code_as_a_user_who_owns_nothing(every_action, installed):
    package, attempt = installed
    package.chmod(0o700)
    _, confinement, outcomes = attempt(Confine.BEST_EFFORT, preexec_fn=without_landlock)
    assert confinement == "partial: unprivileged user, seccomp"
    assert outcomes == dict.fromkeys(every_action, False)


def test_a_hidden_folder_among_the_libraries_stays_unreadable(tmp_path, monkeypatch):
    for name in ("library", "specs"):
        (tmp_path / "course" / name).mkdir(parents=True)
        (tmp_path / "course" / name / "file").write_text(name)
    (tmp_path / "shortcut").symlink_to(tmp_path / "course")
    folders = [*grants.library_folders(), tmp_path]
    monkeypatch.setattr(grants, "library_folders", lambda: folders)
    paths = {"a": "course/library", "b": "course/specs", "c": "shortcut/specs"}
    cells = [f"{name} = open('{tmp_path}/{path}/file').read()" for name, path in paths.items()]
    with Sandbox(hidden=[tmp_path / "course" / "specs"]) as sandbox:
        run = sandbox.runner().run(Job(dict(enumerate(cells, 1)), list(paths)))
    assert values(run) == {"a": "library"}
    assert places(run) == [(Cause.DENIED, 2, 1), (Cause.DENIED, 3, 1)]


def test_no_variable_or_descriptor_is_inherited(monkeypatch):
    monkeypatch.setenv("COURSE_TOKEN", "planted")
    cell = """
import os, stat
a = "planted" in os.environ.values()
b = sorted(stat.filemode(os.fstat(fd).st_mode)[0] for fd in range(256) if os.path.exists(fd))
"""
    with Sandbox() as sandbox:
        # Three ends of /dev/null, the file that holds the running line, its own memory map, and the channel.
        assert values(sandbox.runner().run(Job({1: cell}, "ab"))) == {"a": False, "b": tuple("--cccs")}


@pytest.mark.parametrize("module", ["fisher_grader.checks", "exercises", "solutions", "tests.notebooks"])
def test_the_checkout_cannot_be_imported(run, module):
    assert [failure.kind for failure in run(f"import {module}").failures] == ["ModuleNotFoundError"]


def test_the_self_test_passes_here_and_fails_unconfined(sandbox):
    sandbox.prove()
    with Sandbox(Confine.OFF) as unconfined, pytest.raises(GraderError, match=r"read other files.*network"):
        unconfined.prove()


def test_a_machine_without_landlock_is_refused_with_advice(monkeypatch):
    mask_landlock(monkeypatch, 0)
    with pytest.raises(GraderError, match="--unconfined"):
        Sandbox(Confine.REQUIRED)


def test_doctor_tells_a_ready_machine_from_one_that_is_not():
    ready, not_ready = run_cli("doctor"), run_cli("doctor", preexec_fn=without_landlock)
    assert (ready.returncode, not_ready.returncode) == (0, 1)
    assert "ready to grade" in ready.stdout
    assert "NOT BLOCKED" not in ready.stdout
    assert "NOT BLOCKED" in not_ready.stdout
    assert "--unconfined" in not_ready.stdout


@pytest.mark.parametrize("forks", [True, False])
def test_a_library_on_the_loaders_path_loads_and_nothing_beside_it_opens(tmp_path, monkeypatch, forks):
    for name in ("lib", "store"):
        (tmp_path / name).mkdir()
        (tmp_path / name / "solution.txt").write_text("planted")
    shutil.copy(msgspec._core.__file__, tmp_path / "store" / "libcourse.so.1.2")
    (tmp_path / "lib" / "libcourse.so.1").symlink_to("../store/libcourse.so.1.2")
    monkeypatch.setattr(sandbox_module, "CAN_FORK", forks)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("LD_LIBRARY_PATH", f"{os.environ.get('LD_LIBRARY_PATH', '')}:lib:/no/such/folder")
    cells = {
        1: "import ctypes; a = bool(ctypes.CDLL('libcourse.so.1'))",
        2: f"b = open('{tmp_path}/lib/solution.txt').read()",
        3: f"c = open('{tmp_path}/store/solution.txt').read()",
    }
    with Sandbox() as sandbox:
        run = sandbox.runner().run(Job(cells, "abc"))
    assert values(run) == {"a": True}
    assert places(run) == [(Cause.DENIED, 2, 1), (Cause.DENIED, 3, 1)]
