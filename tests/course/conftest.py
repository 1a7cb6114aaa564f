import pytest

from tests.course.instructor import Folder
from tests.course.made_up import SPEC, lay_out


@pytest.fixture
def counting(tmp_path):
    """The folder of a small assignment."""
    settings = 'title = "Homework 1"\nsecret = "only for these tests to use"\n'
    return lay_out(tmp_path / "counting", {"assignment.toml": settings, "counting.py": SPEC})


@pytest.fixture
def out(tmp_path, counting, monkeypatch):
    """An output folder for that assignment. Relative paths lie beside it."""
    monkeypatch.chdir(tmp_path)
    return Folder(tmp_path / "out", counting)
