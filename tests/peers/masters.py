"""Made-up masters for both peers, and students' work on them."""

import json

from fisher_grader.submission import Submission
from tests.notebooks import code, markdown, notebook


def graded(cell, label, points=None, **flags):
    settings = {"schema_version": 3, "grade_id": label, "grade": points is not None} | flags
    return cell | {"metadata": {"nbgrader": settings | ({} if points is None else {"points": points})}}


def answer(source, label):
    return graded(code(source), label, solution=True)


def check(source, label, points=1):
    return graded(code(source), label, points, locked=True)


def raw(source):
    return {"cell_type": "raw", "source": source, "metadata": {}}


def shows(source, text):
    return code(source) | {"outputs": [{"output_type": "execute_result", "data": {"text/plain": [text]}}]}


def question(settings, solution, *tests):
    cells = [raw(f"# BEGIN QUESTION\n{settings}"), markdown(f"Question {settings.split()[1]} asks this.")]
    cells += [raw("# BEGIN SOLUTION"), code(solution) if isinstance(solution, str) else solution]
    cells += [raw("# END SOLUTION"), *([raw("# BEGIN TESTS"), *tests, raw("# END TESTS")] if tests else [])]
    return [*cells, raw("# END QUESTION")]


HIDDEN = "### BEGIN HIDDEN TESTS\n{}\n### END HIDDEN TESTS"
DOUBLE = "def double(n):\n    ### BEGIN SOLUTION\n    return n + n\n    ### END SOLUTION"
NBGRADER = [
    graded(code("base = 10"), "setup", locked=True),
    markdown("## Doubling\nWrite `double`."),
    answer(DOUBLE, "double"),
    check(
        "from nose.tools import assert_equal\nassert double(2) == 4, 'Try two.'\n"
        + HIDDEN.format("assert_equal(double(7919), 15838)"),
        "doubles",
        2,
    ),
    markdown("Set `x` to one more than `base`."),
    answer("x = base + 1", "first"),
    check(HIDDEN.format("assert x == 11"), "first-x"),
    markdown("Now set `x` to twice `base`."),
    answer("x = 2 * base", "second"),
    check("assert x > 11\n1 if x == 20 else 0.25", "second-x"),
    markdown("Why is the double of a number even?"),
    graded(markdown("It is a multiple of two."), "why-even", 3, solution=True),
    graded(
        markdown("Be tidy.\n=== BEGIN MARK SCHEME ===\nNo lint\n=== END MARK SCHEME ==="),
        "tidy",
        1,
        task=True,
    ),
]
OTTER = [
    raw("# ASSIGNMENT CONFIG\nfiles: [data]\nautograder_files: [key.txt]\nplugins: [a.b]\nseed:\n"
        "  variable: seed\n  autograder_value: 42\n  student_value: 7"),
    code("# IGNORE\nprint('a note to self')"),
    code("import numpy as np\nseed = 42"),
    *question(
        "name: q1\npoints: 2",
        "x = np.sum([5, 6]) # SOLUTION",
        shows("x > 0", "True"),
        shows("x < 100", "np.True_"),
        shows("# HIDDEN\nint(x) * 7919", "87109"),
    ),
    *question(
        "name: q2",
        "# BEGIN SOLUTION\nx = seed + int(open('data/n.txt').read())\n# END SOLUTION",
        shows('""" # BEGIN TEST CONFIG\nhidden: true\nfailure_message: Add the seed.\n""" # END TEST CONFIG\n'
              "x == int(open('key.txt').read())", "True"),
    ),
    *question("name: q3\nmanual: true\npoints: 3", markdown("It is a multiple of two.")),
]  # fmt: skip


def write(path, cells):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(notebook(*cells))
    return path


def cells_of(text):
    return [cell | {"source": "".join(cell["source"])} for cell in json.loads(text)["cells"]]


def changed(cells, old, new):
    """The cells, with the text replaced in the first one that has it."""
    at = next(at for at, cell in enumerate(cells) if old in cell["source"])
    return [*cells[:at], cells[at] | {"source": cells[at]["source"].replace(old, new)}, *cells[at + 1 :]]


def marks(grader, cells):
    return {mark.name: mark for mark in grader.grade(Submission("ada", notebook(*cells), "hw.ipynb")).answers}


def scores(grader, cells):
    return [float(mark.score) for mark in marks(grader, cells).values() if not mark.manual]
