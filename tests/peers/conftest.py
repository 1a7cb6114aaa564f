import pytest

from fisher_grader.authoring.importing import import_assignment
from fisher_grader.grading import Grader
from tests.peers.masters import NBGRADER, OTTER, write


@pytest.fixture(scope="session")
def nbgrader(tmp_path_factory):
    home = tmp_path_factory.mktemp("nbgrader")
    assignment, _ = import_assignment(write(home / "source/hw.ipynb", NBGRADER).parent, home / "hw")
    with Grader(assignment, jobs=1) as grader:
        yield grader


@pytest.fixture(scope="session")
def otter(tmp_path_factory):
    home = tmp_path_factory.mktemp("otter")
    master = write(home / "source/hw.ipynb", OTTER)
    (master.parent / "data").mkdir()
    (master.parent / "data/n.txt").write_text("1")
    (master.parent / "key.txt").write_text("43")
    with Grader(import_assignment(master, home / "hw")[0], jobs=1) as grader:
        yield grader
