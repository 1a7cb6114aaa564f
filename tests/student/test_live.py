import pytest

from fisher_grader.assignment import load_assignment
from fisher_grader.execution.collect import collect
from fisher_grader.execution.job import Cause, Limits
from fisher_grader.student.live import check
from fisher_grader.variants import stamp
from tests.notebooks import code, notebook
from tests.student.course import write_course
from tests.student.proofs import PROOF, SCALE, SLIP, proof_cell


def test_a_check_shows_a_page_and_text_from_the_live_variables(kernel):
    (wrong,) = kernel.run("J_diagonal = 0.3\ncheck('ratio-along-diagonal')")
    assert "✗ J_diagonal" in wrong["text/plain"]
    assert "Hint 1 of" in wrong["text/html"]
    (right,) = kernel.run("J_diagonal = 27 / 182\ncheck('ratio-along-diagonal')")
    assert "✓ J_diagonal" in right["text/plain"]
    assert "Hint" not in right["text/html"]


@pytest.mark.parametrize("editor", ["JupyterLab", "an older server", "VS Code", "unknown"])
def test_a_derivation_is_read_from_the_saved_notebook(editor, kernel, folder):
    path = folder / "saved.ipynb"
    kernel.open({"JupyterLab": path, "an older server": "from/its/root/saved.ipynb"}.get(editor))
    if editor == "VS Code":
        kernel.run(f"__vsc_ipynb_file__ = {str(path)!r}")
    arguments = f"{SCALE}, notebook='saved.ipynb'" if editor == "unknown" else SCALE
    for text, right in ((SLIP, False), (PROOF, True)):
        path.write_bytes(notebook(proof_cell(text)))
        result = kernel.result(arguments)
        assert result.complete is right
        assert "read from saved.ipynb" in result.notes[-1]


def test_a_renamed_notebook_is_found_unless_a_copy_could_be_meant(kernel, folder):
    content = notebook(proof_cell(PROOF), code("") | {"id": "a-cell"})
    (folder / "renamed.ipynb").write_bytes(content)
    kernel.open(folder / "Untitled.ipynb")
    source = f"from fisher_grader import check\ncheck({SCALE})"
    assert "✓ proof_scale" in kernel.run(source, cell_id="a-cell")[0]["text/plain"]
    (folder / "copy.ipynb").write_bytes(content)
    assert "No saved notebook" in kernel.run(source, cell_id="a-cell")[0]["text/plain"]


def test_without_a_file_the_magic_takes_the_derivation(kernel):
    assert "%%answer" in kernel.result(SCALE).notes[-1]
    kernel.run(f"%%answer proof_scale\n{PROOF}")
    result = kernel.result(SCALE)
    assert result.complete
    assert "a draft of this answer" in result.notes[0]
    assert result.answers[0].steps[0].line == 2


def test_the_newer_of_the_magic_and_the_saved_cell_counts(kernel, tmp_path):
    path = tmp_path / "both.ipynb"
    path.write_bytes(notebook(f"%%answer proof_scale\n{SLIP}"))
    kernel.open(path)
    kernel.run(f"%%answer proof_scale\n{PROOF}")
    assert kernel.result(SCALE).complete
    path.write_bytes(notebook(proof_cell(SLIP)))
    assert not kernel.result(SCALE).complete


def test_another_course_is_marked_on_the_stamped_variant(kernel, folder):
    course = load_assignment(write_course(folder / "means"))
    kernel.run("mean = 2.5")
    assert kernel.result("assignment='means'").complete
    variant = course.variant("ada")
    kernel.run(f"{stamp(variant)}\n{course.exercises[0].setup_for(variant)}")
    assert not kernel.result("assignment='means'").complete
    kernel.run("mean = (a + b) / 2")
    assert kernel.result("assignment='means'").complete


def test_a_check_leaves_the_kernel_as_it_was(kernel):
    outputs = kernel.run(
        """
import random, numpy as np, matplotlib.pyplot as plt
rng, calls, log, shared = np.random.default_rng(1), 0, [], np.zeros(3)
def between_rank(X, y):
    global calls, leak
    calls, leak = calls + 1, 1
    log.append(random.random() + np.random.rand() + rng.random())
    shared[0] += 1
    print("noise"); plt.plot([1, 2]); plt.show(); plt.close("all"); plt.figure()
    return 1
def state():
    generators = random.getstate(), np.random.get_state()[1:3][1], rng.bit_generator.state
    figures = plt.get_fignums(), len(plt.gca().lines)
    return repr((sorted(globals()), calls, log, shared, generators, figures))
def twice():
    plt.plot([0, 1])
    before = state()
    check("rank-bound")
    assert state() == before
    plt.close()
twice()
"""
    )
    assert len(outputs) == 1, outputs
    assert "✗ between_rank" in outputs[0]["text/plain"] or "◐ between_rank" in outputs[0]["text/plain"]


def test_a_function_that_raises_is_shown_with_the_students_frames_only(kernel):
    kernel.run("def between_rank(X, y):\n    return [][1]")
    mark = next(mark for mark in kernel.result("'rank-bound'").answers if mark.name == "between_rank")
    assert mark.status == "error"
    assert "return [][1]" in mark.traceback
    assert "fisher_grader" not in mark.traceback


@pytest.mark.parametrize(
    ("cells", "status"),
    [
        (["J_diagonal = ...", "J_diagonal = max(\n    1 / 0, 2)"], "error"),
        (["J_diagonal = (27 /"], "error"),
        (["J_diagonal = ...\n1 / 0"], "missing"),
        (["J_diagonal = 1 / 0", "J_diagonal = ..."], "missing"),
        (["J_diagonal = 27 / 182", "J_diagonal = 1 / 0"], "error"),
    ],
)
def test_an_answer_whose_cell_crashed_is_an_error_as_it_is_elsewhere(kernel, cells, status):
    for cell in cells:
        kernel.run(cell)
    assert kernel.result("'ratio-along-diagonal'").answers[0].status == status


def test_a_mistyped_exercise_gets_a_suggestion_and_stops_nothing(kernel):
    (output,) = kernel.run("check('rank-bond')")
    assert "rank-bound" in output["stderr"]


def test_outside_a_notebook_it_points_to_the_command(capsys):
    check("rank-bound")
    assert "fisher-grader check" in capsys.readouterr().err


@pytest.mark.parametrize("argument", ["1", "'1'", "'J_diagonal'", "['ratio-along-diagonal']"])
def test_an_exercise_also_goes_by_its_number_or_its_answer(kernel, argument):
    assert [mark.name for mark in kernel.result(argument).answers] == ["J_diagonal"]


@pytest.mark.parametrize(
    "argument", ["0", "99", "0.148", "None", "...", "print", "assignment=1", "notebook=2"]
)
def test_any_other_argument_is_told_what_to_give(kernel, argument):
    (output,) = kernel.run(f"check({argument})")
    assert "in quotes" in output["stderr"]


@pytest.mark.parametrize("name", ["proof_scal", "proof_scaling", "Proof_Scale"])
def test_a_mistyped_answer_gets_a_suggestion_at_once_and_in_the_check(kernel, name):
    assert "Did you mean `proof_scale`?" in kernel.run(f"%%answer {name}\n{PROOF}")[-1]["stderr"]
    result = kernel.result(SCALE)
    assert result.answers[0].status == "missing"
    assert result.notes[0] == f"No answer is called `{name}`. Did you mean `proof_scale`?"


def test_after_a_rename_a_restart_is_advised(kernel, folder):
    kernel.open(folder / "gone.ipynb")
    assert "If you renamed or moved it, restart the kernel" in kernel.result(SCALE).notes[0]


@pytest.mark.parametrize(
    "body",
    [
        "while True: pass",
        "while True: time.sleep(0.01)",
        "while True:\n        try: time.sleep(0.01)\n        except: pass",
        "import numpy as np\n    while True:\n        try: np.linalg.inv(np.eye(300))\n        except: pass",
        "try:\n        while True: pass\n    except:\n        while True: pass",
    ],
)
def test_an_endless_loop_is_stopped(body):
    namespace = {}
    exec(f"import time\ndef f():\n    {body}\ndef g(): return 1", namespace)
    run = collect(namespace, [], {"f": [(), ()], "g": [()]}, Limits(call_timeout_s=0.2))
    assert [failure.cause for failure in run.outcomes["f"]] == [Cause.TIMEOUT] * 2
    assert run.outcomes["g"] == [1]


@pytest.mark.parametrize(("body", "words"), [("while True: pass", "out of time"), ("input()", "EOFError")])
def test_a_function_that_would_never_return_leaves_the_kernel_running(kernel, tmp_path, body, words):
    (tmp_path / "assignment.toml").write_text(
        'secret = "made up for the tests"\nexercises = ["scatter-matrices"]\n[limits]\ncall_timeout_s = 0.3'
    )
    kernel.run(f"def scatter_matrices(X, y):\n    {body}")
    mark = kernel.result(f"assignment={str(tmp_path)!r}").answers[0]
    assert mark.status == "error"
    assert words in mark.message
