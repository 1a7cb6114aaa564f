"""A self-check that disagrees with the real mark is worse than none."""

import subprocess
import sys
from xml.etree.ElementTree import parse

import pytest

from fisher_grader.notebook import read_notebook
from fisher_grader.result import Result
from fisher_grader.starter import add_files
from tests.notebooks import EXAMPLE_CLASS, run_cli
from tests.student.kernel import started

NOTEBOOKS = sorted(EXAMPLE_CLASS.glob("*.ipynb"))


def marks(result):
    return {mark.name: (str(mark.status), str(mark.score)) for mark in result.answers}


def by_grade(folder):
    graded = run_cli("grade", EXAMPLE_CLASS, "--out", folder / "out")
    assert graded.returncode == 0, graded.stderr
    return {
        path.stem: Result.from_json(path.read_bytes()) for path in (folder / "out" / "results").glob("*.json")
    }


def by_check(path):
    return Result.from_json(run_cli("check", path, "--format", "json").stdout)


def by_pytest(folder):
    command = [sys.executable, "-m", "pytest", "--fisher-grader", "--junitxml=report.xml", *NOTEBOOKS]
    subprocess.run([*command, "-p", "no:cacheprovider"], cwd=folder, capture_output=True, check=False)
    found = {}
    for case in parse(folder / "report.xml").iter("testcase"):
        values = {entry.get("name"): entry.get("value") for entry in case.iter("property")}
        student = next(
            path.stem for path in NOTEBOOKS if case.get("classname").endswith(f"{path.stem}.ipynb")
        )
        found.setdefault(student, {})[case.get("name")] = (values["status"], values["score"])
    return found


def in_the_notebook(kernel, path):
    kernel.open(path)
    for source in read_notebook(path.read_bytes()).code.values():
        kernel.run(source)
    return kernel.result()


@pytest.mark.slow
def test_the_notebook_the_command_line_pytest_and_grade_agree(tmp_path, assignment):
    graded = by_grade(tmp_path)
    expected = {path.stem: marks(graded[path.stem]) for path in NOTEBOOKS}
    assert len({graded[path.stem].score for path in NOTEBOOKS}) > 3

    assert {path.stem: marks(by_check(path)) for path in NOTEBOOKS} == expected
    assert by_pytest(tmp_path) == expected
    add_files(tmp_path, assignment.files)
    with started(tmp_path) as kernel:
        for path in NOTEBOOKS:
            if graded[path.stem].graded:
                assert marks(in_the_notebook(kernel, path)) == expected[path.stem], path.name
