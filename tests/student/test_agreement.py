"""The check in a notebook gives the mark that `grade` gives, or says why it may not."""

import pytest

from fisher_grader import load_assignment, read_submission
from fisher_grader.student.journal import Entry
from fisher_grader.student.lineage import Lineage
from tests.notebooks import code, notebook
from tests.student.course import write_course
from tests.student.proofs import PROOF, SCALE, SLIP, proof_cell

RATIO = "'ratio-along-diagonal'"
RIGHT = "J_diagonal = 27 / 182"
RANK = """import numpy as np
def between_rank(X, y):
    means = np.array([X[y == label].mean(0) for label in np.unique(y)])
    return np.linalg.matrix_rank(means - X.mean(0), tol=1e-8)"""


@pytest.fixture
def save(kernel, tmp_path):
    """Save these cells as the kernel's notebook. Their ids are `cell-1`, `cell-2` and so on."""
    path = tmp_path / "answers.ipynb"
    kernel.open(path)

    def save(*cells):
        nodes = [code(cell) if isinstance(cell, str) else cell for cell in cells]
        path.write_bytes(notebook(*(node | {"id": f"cell-{n}"} for n, node in enumerate(nodes, 1))))
        return path

    return save


def mark_of(result, name="J_diagonal"):
    return next(mark for mark in result.answers if mark.name == name)


def test_a_function_that_is_redefined_further_down_gets_the_mark_of_the_last(kernel, save, grader):
    kernel.run(RANK)
    save(RANK)
    assert mark_of(kernel.result("'rank-bound'"), "between_rank").status == "correct"
    path = save(RANK, "def between_rank(X, y):\n    return -1")
    live = mark_of(kernel.result("'rank-bound'"), "between_rank")
    assert live.score == mark_of(grader.grade(read_submission(path)), "between_rank").score == 0
    assert "Cell 2 overwrote" in live.message
    assert "restart" in live.message


@pytest.mark.parametrize(
    ("ran", "saved", "status"),
    [
        ([RIGHT, "J_diagonal = 1 / 0"], [RIGHT, "J_diagonal = 1 / 0"], "correct"),
        ([RIGHT, "J_diagonal = 1 / 0"], ["J_diagonal = 1 / 0"], "error"),
        (["a = 27", "J_diagonal = a / 182"], ["J_diagonal = a / 182"], "error"),
        (["J_diagonal = 0.3"], [RIGHT], "correct"),
    ],
)
def test_where_the_kernel_and_the_file_differ_the_file_is_graded(kernel, save, ran, saved, status):
    for cell in ran:
        kernel.run(cell)
    save(*saved)
    assert mark_of(kernel.result(RATIO)).status == status


def test_a_cell_that_was_edited_and_raised_is_an_error_before_it_is_saved(kernel, save):
    save(RIGHT)
    kernel.run(RIGHT, "cell-1")
    kernel.run("J_diagonal = 27 / zero", "cell-1")
    mark = mark_of(kernel.result(RATIO))
    assert (mark.status, mark.score) == ("error", 0)
    assert "NameError" in mark.message


def test_an_edit_that_was_run_counts_at_once(kernel, save):
    save("J_diagonal = ...")
    kernel.run(RIGHT, "cell-1")
    result = kernel.result(RATIO)
    assert result.complete
    assert not result.notes


def test_code_that_has_no_place_in_the_file_is_marked_with_a_warning(kernel, save):
    save("J_diagonal = ...")
    kernel.run(RIGHT)
    result = kernel.result(RATIO)
    assert result.complete
    assert "`J_diagonal` is not in answers.ipynb" in result.notes[0]


def test_without_a_file_an_ingredient_whose_cell_raised_is_named(kernel):
    for cell in ("a = 27", "a = 27 / 0", "J_diagonal = a / 182"):
        kernel.run(cell)
    assert "it uses `a`, whose cell stopped with ZeroDivisionError" in mark_of(kernel.result(RATIO)).message


def test_the_whole_check_sees_what_reading_the_code_cannot(kernel, save):
    cells = [RIGHT, "globals().update(J_diagonal=0.3)"]
    save(*cells)
    kernel.run(cells[0], "cell-1")
    assert mark_of(kernel.result()).status == "incorrect"


@pytest.mark.parametrize("cell_id", ["cell-1", None])
def test_a_draft_below_the_magic_counts_as_it_does_in_grade(kernel, save, grader, cell_id):
    typed = f"%%answer proof_scale\n{PROOF}"
    path = save(typed, proof_cell(SLIP))
    kernel.run(typed, cell_id)
    live = mark_of(kernel.result(SCALE), "proof_scale")
    assert live.score == mark_of(grader.grade(read_submission(path)), "proof_scale").score < live.max_score
    assert "Cell 2 overwrote" in live.message


def test_a_new_magic_cell_is_warned_of_a_draft(kernel, save):
    save(proof_cell(SLIP))
    kernel.run(f"%%answer proof_scale\n{PROOF}", "not-yet-saved")
    assert "cell 1 answers `proof_scale` too" in kernel.result(SCALE).notes[0]


def test_the_shared_answer_does_not_pass_once_the_variant_comment_is_deleted(kernel, save, tmp_path):
    folder = write_course(tmp_path / "means")
    with (folder / "assignment.toml").open("a") as settings:
        settings.write("\npersonal = true")
    course = load_assignment(folder)
    cells = [course.exercises[0].setup_for(course.deal("ada")), "mean = 2.5"]
    save(*cells)
    for cell in cells:
        kernel.run(cell)
    mark = mark_of(kernel.result(f"'mean', assignment={str(folder)!r}"), "mean")
    assert (mark.status, mark.score) == ("review", 0)
    assert "fisher-grader variant" in mark.message


def recipe(*cells):
    return Lineage(map(Entry, cells)).of(["a"]).recipe


@pytest.mark.parametrize(
    ("ran", "saved"),
    [
        (["b = 1", "a = b"], ["a = b", "b = 1"]),
        (["b = 1", "a = b", "b = 2"], ["b = 2", "a = b"]),
        (["a = 1", "a += 1", "a += 1"], ["a = 1", "a += 1"]),
        (["a = [1]"], ["a = [1]", "a.append(2)"]),
        (["a = 1"], ["a = 1", "del a"]),
        (["def a(): return g()", "def g(): return 1"], ["def a(): return g()", "def g(): return 2"]),
        (["b = 1", "a = lambda: b"], ["b = 1", "a = lambda: b", "b = 2"]),
        (["import numpy as np", "a = np.e"], ["a = np.e"]),
        (["from numpy import *", "a = e"], ["a = e"]),
    ],
)
def test_code_that_may_give_another_value_has_another_recipe(ran, saved):
    assert recipe(*ran) != recipe(*saved)


@pytest.mark.parametrize(
    ("ran", "saved"),
    [
        (["a = 0", "a = 1", "a = 1"], ["a = ...", "a = 1\nprint(a)"]),
        (["b = 1", "a = b"], ["b = 1", "a = b", "b = 2"]),
        (["def a(X): return X"], ["def a(X): return X", "X = 2"]),
        (["import numpy as np", "np.sort([1])", "a = np.e"], ["import numpy as np", "a = np.e"]),
    ],
)
def test_ordinary_work_keeps_the_recipe_and_so_the_check_stays_quick(ran, saved):
    assert recipe(*ran) == recipe(*saved)
