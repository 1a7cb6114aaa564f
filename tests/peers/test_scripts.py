"""A `.py` file is read as the notebook that it stands for."""

import pytest

from fisher_grader.course.intake import take_in
from fisher_grader.notebook import read_notebook
from fisher_grader.submission import read_submission
from tests.peers.masters import write

ANSWER = "<!-- answer: why -->\n$a = b$"
COMMENTED = "# <!-- answer: why -->\n# $a = b$"


@pytest.mark.parametrize(
    "script",
    [
        "x = 1\n\n# <!-- answer: why -->\n# $a = b$\ny = 2\n",
        f'x = 1\nr"""\n{ANSWER}\n"""\ny = 2',
        f"# ---\n# title: A\n# ---\n\n# %%\nx = 1\n\n# %% [markdown]\n{COMMENTED}\n#%% Two\ny = 2",
        f'\ufeff# %%\r\nx = 1\r\n# %% Why [md]\r\n"""\r\n{ANSWER}\r\n"""\r\n# %%\r\ny = 2\r\n',
        f"#!/usr/bin/env python\n\n# In[1]:\n\n\nx = 1\n\n\n{COMMENTED}\n\n# In[ ]:\n\n\ny = 2\n",
    ],
)
def test_every_form_of_script_has_the_same_cells(tmp_path, script):
    (tmp_path / "ada.py").write_bytes(script.encode())
    submission = read_submission(tmp_path / "ada.py")
    cells = [(cell.kind, cell.source) for cell in read_notebook(submission.notebook).cells]
    assert (submission.student, cells) == (
        "ada",
        [("code", "x = 1"), ("markdown", ANSWER), ("code", "y = 2")],
    )


def test_a_plain_script_is_cut_only_between_statements(tmp_path):
    function = "@cache\ndef f():\n    a = 1\n\n    return a"
    (tmp_path / "hw.py").write_text(f"import os\nhere = __file__\n\n{function}\n\n\nf()\n")
    code = read_notebook(read_submission(tmp_path / "hw.py").notebook).code
    assert list(code.values()) == ["__file__ = 'hw.py'", "import os\nhere = __file__", function, "f()"]


def test_the_script_that_no_other_imports_is_the_work(tmp_path):
    (tmp_path / "hw.py").write_text("from helpers import f")
    (tmp_path / "helpers.py").write_text("def f(): ...")
    submission = read_submission(tmp_path)
    assert (submission.filename, list(submission.files)) == ("hw.py", ["helpers.py"])
    (tmp_path / "draft.py").write_text("x = 1")
    assert "several scripts, and only one can be graded: draft.py, hw.py" in read_submission(tmp_path).problem


def test_a_script_in_another_encoding_is_told_so(tmp_path):
    (tmp_path / "hw.py").write_bytes("x = 'é'".encode("utf-16"))
    assert "hw.py is not saved as UTF-8" in read_submission(tmp_path / "hw.py").problem


@pytest.mark.parametrize("layout", ["{}.py", "{}/hw.py", "hw1/{}/hw.py"])
def test_a_class_of_scripts_shares_its_data_and_helpers(tmp_path, layout):
    files = {layout.format(name): "import helpers\nopen('points.csv')" for name in ("ada", "bob")}
    top = "hw1/" if layout.startswith("hw1") else ""
    for name, text in (
        files | {f"{top}{name}": "" for name in ("helpers.py", "points.csv", "key.csv")}
    ).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    found = {hand_in.student.id: hand_in.load("")[0] for hand_in in take_in([tmp_path]).hand_ins}
    assert {name: (one.problem, sorted(one.files)) for name, one in found.items()} == dict.fromkeys(
        ["ada", "bob"], ("", ["helpers.py", "points.csv"])
    )


def test_a_script_among_notebooks_is_graded_and_its_helper_stays_its_own(tmp_path):
    for name in ("ada", "bob"):
        write(tmp_path / name / "hw.ipynb", ["import helpers\nopen('course/points.csv')"])
    for name in ("cy/hw.py", "cy/helpers.py", "course/points.csv", "course/make_points.py"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text("import helpers" if name == "cy/hw.py" else "")
    intake = take_in([tmp_path])
    assert [hand_in.student.id for hand_in in intake.hand_ins] == ["ada", "bob", "cy"]
    assert intake.shared == ["course/points.csv"]
