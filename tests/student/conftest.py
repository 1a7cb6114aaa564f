import pytest

from tests.student.kernel import started


@pytest.fixture(scope="package")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("live")


@pytest.fixture(scope="package")
def running(folder):
    with started(folder) as kernel:
        # Before anything else has been imported, as on Colab.
        kernel.run("from fisher_grader import check")
        assert kernel.run("%%answer why\n$x$")[0]["text/markdown"] == "$x$\n"
        yield kernel


@pytest.fixture
def kernel(running):
    running.open()
    running.run("from fisher_grader import check")
    return running
