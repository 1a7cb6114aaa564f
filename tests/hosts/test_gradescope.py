"""The bundle, run in a rebuilt copy of Gradescope's folders."""

import json
import os
import shutil
import site
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

import pytest

from fisher_grader.assignment import load_assignment
from fisher_grader.execution.grants import is_open_to_all
from fisher_grader.variants import stamp
from tests.execution.machines import without_landlock
from tests.notebooks import notebook, run_cli
from tests.student.course import write_course

VERSION = f"python{sys.version_info.major}.{sys.version_info.minor}"
PYTHONS = [Path(sys.executable).resolve(), Path("/usr/bin", VERSION)]
OPEN_PYTHONS = [path for path in PYTHONS if path.exists() and is_open_to_all(path.parent)]
CAN_CHANGE_USER = os.geteuid() == 0 and OPEN_PYTHONS and is_open_to_all(Path(sys.prefix))


@pytest.fixture(scope="module")
def root():
    """As `setup.sh` leaves it, but with the libraries borrowed from this Python in place of a download."""
    with tempfile.TemporaryDirectory() as name:
        root = Path(name)
        root.chmod(0o755)
        course = write_course(root / "course")
        built = run_cli("bundle", "--assignment", course, "--visibility", "after_due_date", cwd=root)
        assert "points to 2." in built.stdout, built.stderr
        with zipfile.ZipFile(root / "autograder.zip") as bundle:
            bundle.extractall(root / "source")
        shutil.rmtree(course)
        subprocess.run(
            [[*OPEN_PYTHONS, *PYTHONS][0], "-m", "venv", "--without-pip", root / "venv"], check=True
        )
        libraries = root / "venv" / "lib" / VERSION / "site-packages"
        with zipfile.ZipFile(next((root / "source").glob("*.whl"))) as wheel:
            wheel.extractall(libraries)
        (libraries / "borrowed.pth").write_text("\n".join(site.getsitepackages()))
        users = [{"email": "ada@example.org", "id": 1, "name": "Ada"}]
        (root / "submission_metadata.json").write_text(json.dumps({"users": users}))
        yield root


def submit(root, files, **options):
    shutil.rmtree(root / "submission", ignore_errors=True)
    (root / "submission").mkdir()
    for name, content in files.items():
        (root / "submission" / name).write_bytes(content)
    variables = {"PATH": os.defpath, "AUTOGRADER_ROOT": root, "HOME": root}
    subprocess.run(
        ["bash", root / "source" / "run_autograder"], cwd=root, env=variables, check=True, **options
    )
    return json.loads((root / "results" / "results.json").read_bytes())


def test_the_scripts_are_executable_at_the_top_of_the_zip(root):
    with zipfile.ZipFile(root / "autograder.zip") as bundle:
        for name in ("setup.sh", "run_autograder"):
            assert bundle.getinfo(name).external_attr >> 16 & 0o111 == 0o111
            subprocess.run(["bash", "-n"], input=bundle.read(name), check=True)


def test_the_wheel_holds_the_course_and_can_bundle_itself_again(root, tmp_path):
    subprocess.run(
        [root / "venv/bin/python", "-I", "-m", "fisher_grader", "bundle"], cwd=tmp_path, check=True
    )
    wheel = next((root / "source").glob("*.whl"))
    with zipfile.ZipFile(tmp_path / "autograder.zip") as again, zipfile.ZipFile(wheel) as first:
        assert "assignment/rank_bound.py" in again.namelist()
        assert set(zipfile.ZipFile(again.open(wheel.name)).namelist()) == set(first.namelist())
        assert not any("solution" in name or name.endswith(".pyc") for name in first.namelist())


@pytest.mark.parametrize(("owner", "flagged"), [("ada", False), ("ben", True)])
def test_a_notebook_is_marked_on_its_variant_which_should_be_the_students(owner, flagged, root):
    course = load_assignment(root / "source" / "assignment")
    variant = course.variant(owner)
    cells = (stamp(variant), course.exercises[0].setup_for(variant), "mean = (a + b) / 2")
    results = submit(root, {"mine.ipynb": notebook(*cells)})
    assert (results["score"], results["visibility"]) == (2, "after_due_date")
    assert ("variant of ben" in results["tests"][-1]["output"]) is flagged
    assert "Correct so far" not in results["output"]


@pytest.mark.parametrize(
    "host",
    [
        None,
        pytest.param(without_landlock, marks=pytest.mark.skipif(not CAN_CHANGE_USER, reason="needs root")),
    ],
)
def test_student_code_reaches_neither_specs_nor_results_nor_all_the_memory(host, root):
    attempts = [
        (root / "source/assignment/two_points.py", "r"),
        (root / "results/results.json", "a"),
        (root / "submission_metadata.json", "r"),
        (root / "venv/lib" / VERSION / "site-packages/fisher_grader/exercises/rank_bound.py", "r"),
    ]
    cells = [f"open({str(path)!r}, {mode!r}).close()" for path, mode in attempts]
    work = notebook(*cells, "bytearray(600 * 2**20)", "import numpy\nmean = numpy.mean([1, 4])")
    results = submit(root, {"mine.ipynb": work}, preexec_fn=host)
    for cell in cells:
        exec(cell)  # Each works for us.
    assert results["score"] == 2
    assert [f"Cell {number}" in results["tests"][-1]["output"] for number in range(1, 7)] == [True] * 5 + [
        False
    ]
    assert ("unprivileged user" in results["extra_data"]["confinement"]) is bool(host)


def test_what_needs_more_memory_than_the_container_has_goes_to_a_person(root):
    results = submit(root, {"mine.ipynb": notebook("mean = len(bytes(600 * 2**20)) and 2.5")})
    assert results["extra_data"]["needs_review"]
    assert "less memory to give than the assignment allows" in results["tests"][0]["output"]


def test_a_submission_without_a_notebook_is_told_so(root):
    results = submit(root, {"answers.pdf": b"%PDF"})
    assert "answers.pdf" in results["output"]
    assert results["extra_data"]["needs_review"]


def test_a_fault_of_ours_leaves_valid_results_that_ask_for_a_person(root):
    settings = root / "source" / "settings.json"
    aside = settings.rename(root / "aside")
    try:
        results = submit(root, {"mine.ipynb": notebook("mean = 2.5")})
    finally:
        aside.rename(settings)
    assert "this is not your mark" in results["output"]
    assert results["extra_data"]["needs_review"]
