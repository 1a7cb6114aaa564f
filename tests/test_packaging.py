"""What users install works away from the checkout, and holds no solutions."""

import csv
import os
import shutil
import subprocess
import sys
import tarfile
import zipfile

import pytest

from tests.notebooks import EXAMPLE_CLASS, ROOT


def python(*arguments, **options):
    subprocess.run([sys.executable, *arguments], check=True, capture_output=True, **options)


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """A git repository of the project as it is now, solutions and all."""
    folder = tmp_path_factory.mktemp("repository")
    for name in ("fisher_grader", "exercises", "solutions"):
        shutil.copytree(ROOT / name, folder / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, folder)
    git = ["git", "-c", "user.name=test", "-c", "user.email=test@example.org", "-c", "commit.gpgsign=false"]
    for command in (["init"], ["add", "."], ["commit", "-m", "All"]):
        subprocess.run([*git, *command], cwd=folder, check=True, capture_output=True)
    return folder


@pytest.fixture(scope="module")
def dist(repository, tmp_path_factory):
    """The sdist, and the wheel that is built from it."""
    folder = tmp_path_factory.mktemp("dist")
    python("-m", "build", "--no-isolation", "--outdir", folder, repository)
    return folder


def test_neither_wheel_nor_sdist_holds_the_solutions(dist):
    with (
        zipfile.ZipFile(next(dist.glob("*.whl"))) as wheel,
        tarfile.open(next(dist.glob("*.tar.gz"))) as sdist,
    ):
        names = wheel.namelist() + sdist.getnames()
    assert sum(name.endswith("exercises/wine.csv") for name in names) == 2
    assert [name for name in names if "solution" in name or name.endswith(".ipynb")] == []


@pytest.mark.parametrize("source", ["wheel", "git"])
@pytest.mark.slow
def test_an_install_grades_the_example_class_outside_the_checkout(source, dist, repository, tmp_path):
    requirement = next(dist.glob("*.whl")) if source == "wheel" else f"git+{repository.as_uri()}"
    site = tmp_path / "site"
    python(
        "-m",
        "pip",
        "install",
        "--no-deps",
        "--no-build-isolation",
        "--no-index",
        "--target",
        site,
        requirement,
    )
    away = {"cwd": tmp_path, "env": os.environ | {"PYTHONPATH": str(site)}}
    python(
        "-c",
        f"from fisher_grader.assignment import BUNDLED; assert BUNDLED.is_relative_to({str(site)!r})",
        **away,
    )
    python("-m", "fisher_grader", "grade", EXAMPLE_CLASS, "--out", "graded", **away)
    with (tmp_path / "graded/grades.csv").open(encoding="utf-8-sig") as file:
        rows = {row["student"]: row for row in csv.DictReader(file)}
    assert set(rows) == {path.stem for path in EXAMPLE_CLASS.glob("*.ipynb")}
    assert rows["perfect"]["proof_gradient"] == rows["perfect"]["proof_two_class_scatter"] == "3"
