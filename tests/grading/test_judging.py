import json
from dataclasses import replace
from fractions import Fraction

import pytest

from fisher_grader.checks.check import Judgement
from fisher_grader.execution.job import Limits
from fisher_grader.grading import Grader, judging
from fisher_grader.result import Status
from fisher_grader.submission import Submission
from tests.notebooks import markdown, notebook


def test_points_add_up_exactly(grade):
    result, _ = grade(*(f"seven_{name} = 7" for name in "abcdefghij"), "double = lambda x: 2 * x")
    assert b'"score":4,"max_score":5' in result.to_json()
    assert result.complete


@pytest.mark.parametrize(("share", "score"), [(Fraction(2, 3), "0.66"), (Fraction(999, 1000), "0.99")])
def test_part_marks_are_rounded_down(sevens, share, score):
    worth_one = next(answer for answer in sevens.assignment.exercises[0].answers if answer.points == 1)
    mark = judging.mark("sevens", worth_one, Judgement(Status.PARTIAL, "", share), None, "")
    assert str(mark.score) == score


def test_the_assignments_data_wins_over_a_students_file_of_the_same_name(sevens):
    work = notebook("seven_a = open('given.txt').read()", "seven_b = open('own.txt').read()")
    with Grader(replace(sevens.assignment, files={"given.txt": b"6"})) as grader:
        result = grader.grade(Submission("ada", work, files={"given.txt": b"7", "own.txt": b"7"}))
    assert [mark.status for mark in result.answers[:2]] == ["incorrect", "correct"]


def test_a_cell_that_was_never_run_goes_to_a_person(sevens):
    work = notebook("seven_a = 6", "import time\ntime.sleep(0.4)", "seven_b = 7")
    with Grader(replace(sevens.assignment, limits=Limits(notebook_timeout_s=0.2))) as grader:
        result = grader.grade(Submission("ada", work))
    assert [mark.status for mark in result.answers[:3]] == ["incorrect", "review", "missing"]


def test_the_json_has_the_documented_fields(grade):
    record = json.loads(grade("seven_a = 7")[0].to_json())
    assert {"student", "score", "max_score", "notes", "answers"} <= set(record)
    expected = {"exercise": "sevens", "name": "seven_a", "status": "correct", "score": 0.3, "mistake": None}
    assert expected.items() <= record["answers"][0].items()


def test_placeholders_are_missing_answers(grade):
    result, _ = grade(
        "seven_a = ...",
        "def double(x):\n    raise NotImplementedError",
        markdown("<!-- answer: why -->\n<!-- here -->"),
    )
    assert {mark.status for mark in result.answers} == {"missing"}


def test_saved_outputs_are_not_trusted(grade):
    output = {
        "output_type": "execute_result",
        "data": {"text/plain": "7"},
        "metadata": {},
        "execution_count": 1,
    }
    _, marks = grade({"cell_type": "code", "source": "seven_a = 6\nseven_a", "outputs": [output]})
    assert marks["seven_a"].status == "incorrect"


@pytest.mark.parametrize(
    ("cells", "status"),
    [
        (["seven_a = 6", markdown("<!-- answer: seven_a -->\n7")], "correct"),
        ([markdown("<!-- answer: seven_a -->\n7"), "seven_a = 6"], "incorrect"),
        (["seven_a = 7", markdown("<!-- answer: seven_a -->")], "correct"),
        (
            [markdown("<!--Answer:seven_a-->7"), markdown("<!-- answer: seven_a -->"), "seven_a = ..."],
            "correct",
        ),
    ],
)
def test_the_last_value_wins_and_an_empty_place_is_no_value(grade, cells, status):
    assert grade(*cells)[1]["seven_a"].status == status


def test_merged_cells_keep_their_answers_apart(grade):
    _, marks = grade(markdown("<!-- answer: seven_a -->\n7\n<!-- answer: seven_b -->\n7"))
    assert [(marks[name].status, marks[name].work.line) for name in ("seven_a", "seven_b")] == [
        ("correct", 1),
        ("correct", 3),
    ]


def test_an_answer_that_may_go_on_in_the_next_cell_goes_to_a_person(grade):
    _, marks = grade(
        markdown("<!-- answer: seven_a -->"),
        markdown("It is 7."),
        markdown("<!-- answer: seven_b -->\n6"),
        markdown("## The next question"),
        markdown("<!-- answer: why -->"),
        markdown("Because."),
    )
    assert [marks[name].status for name in ("seven_a", "seven_b", "why")] == ["review", "incorrect", "review"]
    assert "It is 7." in marks["seven_a"].work.source


def test_slips_of_bookkeeping_are_named(grade):
    result, _ = grade("seven_a = 7", "seven_a = 1", "Double = lambda x: 2 * x", markdown("seven_j = 7"))
    assert "Cell 2 overwrote the `seven_a` of cell 1, and the last value counts." in result.notes
    assert "If `Double` is meant as the answer, rename it to `double`." in result.notes
    assert "Cell 4 sets `seven_j`, but it is not a code cell, so it was not run." in result.notes


def test_a_failed_cell_is_blamed_for_just_what_it_cost(grade):
    result, marks = grade("seven_a = 7\nthree = 3 // 0", "seven_b = three + 4", "seven_c = 7", "seven_d = (7")
    assert [marks[f"seven_{name}"].status for name in "abcde"] == [
        "correct",
        "error",
        "correct",
        "error",
        "missing",
    ]
    assert marks["seven_b"].message.startswith("Cell 1, line 2, raised ZeroDivisionError")
    assert "three = 3 // 0" in marks["seven_b"].traceback
    assert "fisher_grader" not in marks["seven_b"].traceback
    assert len(result.notes) == 3


def test_only_what_needs_a_missing_library_goes_to_a_person(grade):
    result, marks = grade(
        "import absent_library as al\nseven_a = 7",
        "seven_b = 0\nseven_b += al.seven()",
        "seven_c = 6",
        "def double(x):\n    return al.double(x)",
    )
    statuses = [marks[name].status for name in ("seven_a", "seven_b", "seven_c", "double")]
    assert statuses == ["correct", "review", "incorrect", "review"]
    assert result.flags == (
        "The notebook imports absent_library, which is not installed on the grading machine.",
    )


def test_what_needs_a_download_goes_to_a_person(grade):
    _, marks = grade("import socket\nseven_a = socket.socket().fileno()", "seven_b = 6")
    assert (marks["seven_a"].status, marks["seven_a"].score) == ("review", 0)
    assert marks["seven_b"].status == "incorrect"


def test_what_needs_a_library_that_was_refused_goes_to_a_person(sevens):
    work = notebook("from online import *", "seven_a = seven()")
    result = sevens.grade(Submission("ada", work, files={"online.py": b"import socket\nsocket.socket()"}))
    assert result.answers[0].status == "review"


def test_a_fault_in_a_check_goes_to_a_person_and_costs_nothing_else(grade):
    _, marks = grade("seven_a = 'raise'\nseven_b = 7")
    assert (marks["seven_a"].status, marks["seven_b"].status) == ("review", "correct")


def test_identical_answers_share_a_digest_and_changed_ones_do_not(grade):
    def digest(text, *others):
        return grade(*others, markdown(f"<!-- answer: why -->\n{text}"))[1]["why"].digest

    assert digest("Because  so.") == digest("Because so.\n", "x = 1") != digest("Because not.")
