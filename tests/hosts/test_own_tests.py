"""An author's own tests give the same marks wherever they run."""

import json
import shutil
import zipfile

import pytest

from fisher_grader.assignment import load_assignment
from fisher_grader.grading import Grader, worker
from fisher_grader.hosts.gradescope.bundle import write_bundle
from fisher_grader.notebook import read_notebook
from fisher_grader.submission import Submission
from tests.notebooks import ROOT, notebook, run_cli
from tests.student.kernel import started

EXAMPLE = ROOT / "docs/examples/classifier"
(RIGHT,) = read_notebook((EXAMPLE / "solution.ipynb").read_bytes()).code.values()
BY_MAXIMUM = RIGHT.replace(".mean(axis", ".max(axis")
WORDS = "It passes 2 of 3 tests. It uses each class's mean: Is a point compared with the means?"


def test_the_manual_shows_the_example_as_it_is():
    assert (EXAMPLE / "nearest_mean.py").read_text() in (ROOT / "docs/tests.md").read_text("utf-8")


def test_a_class_is_marked():
    work = {
        (RIGHT,): ("correct", 3),
        (BY_MAXIMUM,): ("partial", 2),
        ("NearestMean = ...",): ("missing", 0),
        ("1 / 0\n" + RIGHT,): ("error", 0),
        ("import absent_library as lib", RIGHT.replace("np.unique", "lib.unique")): ("review", 1),
    }
    with Grader(EXAMPLE, jobs=1) as grader:
        results = list(grader.grade_all(Submission("ada", notebook(*cells)) for cells in work))
    assert [(result.answers[0].status, result.score) for result in results] == list(work.values())
    assert results[1].answers[0].message == WORDS


def test_a_kernel_and_a_handout_agree_with_the_marking(tmp_path):
    assert run_cli("handout", tmp_path / "handout", "--assignment", EXAMPLE).returncode == 0
    assert not any(b"Is a point" in file.read_bytes() for file in tmp_path.rglob("*") if file.is_file())
    mine = tmp_path / "handout" / "mine.ipynb"
    mine.write_bytes(notebook(RIGHT.replace("argmin", "argmax")))
    (mark,) = json.loads(run_cli("check", mine, "--format", "json").stdout)["answers"]
    assert mark["status"] == "incorrect" and "It gave [" in mark["message"]

    with started(tmp_path) as kernel:
        kernel.run(BY_MAXIMUM)
        assert kernel.result(f"assignment={str(EXAMPLE)!r}").answers[0].message == WORDS


def test_a_bundle_installs_what_the_tests_import(tmp_path):
    write_bundle(load_assignment(EXAMPLE), tmp_path / "bundle.zip")
    assert b"\npytest\n" in zipfile.ZipFile(tmp_path / "bundle.zip").read("requirements.txt")


@pytest.mark.skipif(not worker._FORKS, reason="the shorter limit reaches a worker only by a fork")
def test_a_test_that_never_ends_goes_to_a_person_and_a_missing_variable_costs_only_its_tests(
    tmp_path, monkeypatch
):
    shutil.copy(EXAMPLE / "assignment.toml", tmp_path)
    (tmp_path / "two.py").write_text("""
from fisher_grader.checks import Tests
from fisher_grader.spec import Answer, Exercise

def spins(a):
    while a: pass
def has_a(a):
    assert a
def has_b(b):
    assert b

checks = {"a": Tests(spins), "b": Tests(has_a, has_b), "part": Tests(has_a)}
answers = [Answer(name, 2, "Set it.", check) for name, check in checks.items()]
exercise = Exercise("Two", "easy", "Two variables.", answers)
""")
    monkeypatch.setattr(worker, "ANSWER_TIMEOUT_S", 0.5)
    with Grader(tmp_path) as grader:
        marks = grader.grade(Submission("ada", notebook("a = 1"))).answers
    assert [(mark.status, mark.score) for mark in marks] == [("review", 0), ("partial", 1), ("correct", 2)]
