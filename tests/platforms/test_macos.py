"""As much of macOS as Linux can imitate. The sandbox itself is not here, so its profile is read instead."""

import json
import os
import re
import sys
from pathlib import Path

import pytest

from fisher_grader import Grader, read_submission
from fisher_grader.execution import confinement, grants, sandbox
from fisher_grader.execution.confinement import Confiner, Policy, Protections, seatbelt_profile
from fisher_grader.execution.job import Job, Limits
from fisher_grader.grading import worker
from tests.execution.runs import values
from tests.notebooks import SOLUTION

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="imitates one Unix on another")


def may_read(profile, path):
    """Of the rules that name the operation itself, the last to match decides."""
    rules = re.findall(r'^\((allow|deny) file-read-data .*?\(subpath (".*")\)\)$', profile, re.MULTILINE)
    verbs = [verb for verb, folder in rules if Path(path).is_relative_to(json.loads(folder))]
    return verbs[-1:] == ["allow"]


@pytest.mark.parametrize("course", ["/Users/zoë/course", '/Users/a/My "ML" course (2)', "/Users/a/b\\c"])
def test_the_narrowest_rule_decides_what_may_be_read(course):
    hidden = [Path(course), Path(course, "venv/fisher_grader")]
    profile = seatbelt_profile([f"{course}/venv"], hidden, Path(course, "tmp/work"))
    paths = ["solution.ipynb", "venv/numpy/a.py", "venv/fisher_grader/a.py", "tmp/work/a.csv", "tmp/other"]
    assert [may_read(profile, f"{course}/{path}") for path in paths] == [False, True, False, True, False]


def test_a_process_may_read_its_libraries_and_its_folder_but_not_the_grader(tmp_path, monkeypatch):
    (tmp_path / "lib").mkdir()
    for name in ("libomp.dylib", "notes.txt"):
        (tmp_path / "lib" / name).touch()
    libraries = tuple(map(str, grants.library_folders()))
    profiles = []
    with monkeypatch.context() as patch:
        patch.setenv("DYLD_LIBRARY_PATH", str(tmp_path / "lib"))
        patch.setattr(confinement, "_enter_seatbelt", profiles.append)
        patch.setattr(confinement, "_set_limits", lambda limits: None)
        patch.setattr(sys, "platform", "darwin")
        policy = Policy(Protections.available(), str(tmp_path), libraries, (), str(tmp_path / "fonts"))
        Confiner(policy).confine(tmp_path / "work", Limits())
    (profile,) = profiles
    for path in (os.__file__, pytest.__file__, tmp_path / "work/data.csv", tmp_path / "lib/libomp.dylib"):
        assert may_read(profile, Path(path).resolve()), path
    for path in (confinement.__file__, SOLUTION, tmp_path / "lib/notes.txt"):
        assert not may_read(profile, Path(path).resolve()), path


@pytest.fixture
def mac(monkeypatch, tmp_path):
    """Nothing forks, the temporary folder lies behind a link, and a group that has ended refuses signals."""

    def refuse(group, number):
        raise PermissionError

    (tmp_path / "private").mkdir()
    (tmp_path / "var").symlink_to(tmp_path / "private")
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path / "var"))
    monkeypatch.setattr(sandbox, "CAN_FORK", False)
    monkeypatch.setattr(worker, "_FORKS", False)
    monkeypatch.setattr(os, "killpg", refuse)


def test_a_process_that_has_ended_is_replaced(mac):
    cells = {1: "import os; os._exit(3)", 2: "open('own', 'w').write('x')\na = open('own').read()"}
    with sandbox.Sandbox(sandbox.Confine.BEST_EFFORT) as box:
        run = box.runner().run(Job(cells, ["a"]))
    assert values(run) == {"a": "x"}
    assert "code 3" in run.failures[0].detail


def test_the_solution_earns_every_point_where_nothing_forks(mac):
    with Grader(jobs=1) as grader:
        assert grader.grade(read_submission(SOLUTION)).complete
