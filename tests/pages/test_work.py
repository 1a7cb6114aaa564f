"""A student's whole work, with what it prints and draws, in the review and the feedback."""

import shutil
import struct
from base64 import b64decode

import numpy as np
import pytest

from fisher_grader.authoring.importing import import_assignment
from fisher_grader.course.gradebook import Gradebook
from fisher_grader.course.run import grade_class
from fisher_grader.execution.outputs import MAX_FIGURE_PIXELS, MAX_FIGURES
from fisher_grader.grading.given import as_text
from fisher_grader.values import Members, Opaque
from tests.course.made_up import SPEC, lay_out
from tests.notebooks import notebook
from tests.pages.marker import decide, reviewing
from tests.pages.reading import HOSTILE, Page
from tests.peers.masters import answer, check, write

PLOTTING = SPEC.replace("Prose", "Plot").replace('"why"', '"curve"')
DRAW = "curve, ax = plt.subplots(figsize=(2, 1))\nax.plot(ys)\nplt.show()\ncurve"
PYPLOT = "import matplotlib.pyplot as plt\n"


@pytest.fixture(scope="module")
def graded(tmp_path_factory):
    home = tmp_path_factory.mktemp("work")
    peek = f"print(open({str(home / 'class/ada/ys.txt')!r}).read())"
    flood = "for n in range(10**5): print(n)", "plt.figure(figsize=(90, 1)).gca().axis('off')"
    many = "class Dot:\n    def _repr_png_(self): return b'png'\nfor n in range(99): display(Dot())"
    files = {
        "spec/assignment.toml": 'secret = "only for these tests to use"\n',
        "spec/counting.py": PLOTTING,
        "class/ada/ys.txt": "31415",
        "class/ada/hw.ipynb": notebook(
            PYPLOT + "class Counter:\n    n = 3",
            f"ys = list(map(int, open('ys.txt').read()))\nprint(sum(ys), {HOSTILE!r})\nplt.hist(ys);",
            "three = Counter.n",
            DRAW,
        ),
        "class/bob/hw.ipynb": notebook(PYPLOT + "ys = [2, 7]", "three = 3", DRAW),
        "class/cy/hw.ipynb": notebook(PYPLOT + "three = 3", peek, *flood, many),
        "class/dee/hw.ipynb": '{"cells": ["three = 3',
        "class/eve/report.txt": "I did it on paper.",
        "class/fay/hw.ipynb": notebook(PYPLOT, "curve = ...\nplt.plot([1, 2])"),
    }
    lay_out(home, files)
    grade_class([home / "class"], home / "out", home / "spec", jobs=1)
    return home


@pytest.fixture(scope="module")
def book(graded):
    with Gradebook(shutil.copytree(graded / "out", graded / "reviewed")) as book:
        yield book


@pytest.fixture(scope="module")
def client(book):
    with reviewing(book) as client:
        yield client


def feedback(folder, student):
    return Page((folder / "feedback" / f"{student}.html").read_text(encoding="utf-8"))


def test_a_notebook_is_run_only_when_it_is_opened_and_its_figures_then_reach_the_feedback(book):
    address = "/token/notebook?student=ada&answer=three"
    with reviewing(book) as client:
        assert "class Counter" in Page(client.get(address).text).text
        assert book.outputs("ada") is None
        page = Page(client.get(address + "&run=1").text)
        decide(client, "/token/answer?answer=curve&student=ada", points="2")
    assert f"14 {HOSTILE}" in page.text
    assert (len(page.find("img")), len(page.find("mark")), page.find("script")) == (2, 1, [])
    assert feedback(book.folder, "ada").find("img") == page.find("img")[::-1]


def test_one_plotting_cell_on_different_data_is_marked_apart_and_an_unnamed_plot_waits(book):
    assert all(len(group) == 1 for group in book.groups("curve"))
    assert [book.automatic(student).answers[1].status for student in ("fay", "cy")] == ["review", "missing"]


def test_the_second_run_is_confined_and_its_outputs_are_limited(client):
    page = Page(client.get("/token/notebook?student=cy&run=1").text)
    assert "31415" not in page.text
    assert (len(page.find("img")), page.text.count("More output is left out")) == (MAX_FIGURES, 2)
    assert len(page.text) < 12_000
    png = b64decode(page.find("img")[0]["src"].partition(",")[2])
    assert struct.unpack(">I", png[16:20]) == (MAX_FIGURE_PIXELS,)


def test_work_that_went_unread_is_shown_as_text_with_how_to_mend_it(client, graded):
    dee, eve = (Page(client.get(f"/token/student?student={name}").text).text for name in ("dee", "eve"))
    assert 'hw.ipynb, 21 Bytes {"cells": ["three = 3' in dee
    assert "report.txt, 18 Bytes I did it on paper." in eve
    assert str(graded / "class") in dee


def test_figures_can_be_put_in_everyone_s_feedback(graded, tmp_path):
    assert not feedback(graded / "out", "bob").find("img")
    grade_class([graded / "class/bob/hw.ipynb"], tmp_path, graded / "spec", figures=True, jobs=1)
    assert len(feedback(tmp_path, "hw").find("img")) == 1


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (np.float64(1 / 3), "0.33333333"),
        (np.eye(2), "[[1, 0],\n [0, 1]]"),
        (np.arange(10**6), "[0, 1, 2, 3, 4, 5, 6, 7, …]"),
        ({"a": Members((1,)), "b": "c"}, "{'a': {1}, 'b': 'c'}"),
        (Opaque("function", is_callable=True), ""),
    ],
)
def test_a_value_is_shown_in_short(value, text):
    assert as_text(value) == text


def test_each_notebook_of_an_assignment_that_has_several_is_shown_and_run_by_itself(tmp_path):
    one = [answer("x = 1\nprint('said', x)", "x"), check("assert x == 1", "t")]
    two = [answer("y = 2\nprint('said', y, 'x' in dir())", "y"), check("assert y == 2", "t")]
    for folder in "source", "class/ada":
        write(tmp_path / folder / "one.ipynb", one)
        write(tmp_path / folder / "two.ipynb", two)
    import_assignment(tmp_path / "source", tmp_path / "hw")
    grade_class([tmp_path / "class"], tmp_path / "out", tmp_path / "hw", jobs=1)
    with Gradebook(tmp_path / "out") as book, reviewing(book) as client:
        html = client.get("/token/notebook?student=ada&answer=two.t&run=1").text
    before, _, after = (Page(part).text for part in html.partition('<div class="cell here">'))
    assert ("said 1" in before, before.endswith("two.ipynb"), "said 2 False" in after) == (True, True, True)
