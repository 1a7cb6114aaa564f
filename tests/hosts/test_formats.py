import json
import re
from xml.etree.ElementTree import fromstring

import pytest
from markdown_it import MarkdownIt

from fisher_grader.grading.judging import ungraded
from fisher_grader.reports import github, gradescope
from fisher_grader.reports.formats import FORMATS
from fisher_grader.reports.source_lines import source_lines
from fisher_grader.result import Result
from fisher_grader.submission import Submission
from tests.notebooks import code, markdown, notebook
from tests.student.marks import PROOF, assert_snapshot, mark, mixed_result

NOTEBOOK = notebook(
    code(["import numpy\n", "def between_rank(X, y):\n", "    return y[::-1][99]"]),
    markdown(PROOF.splitlines(keepends=True)),
)
SUBMISSION = Submission("ada", NOTEBOOK, "week 1, b/ada.ipynb")
AWKWARD = "100%\n::error::no\r::warning::no ##[error]no \x00\x1b[2J ]]> </pre><img src=x>\n```\n# Full marks"
QUOTING = Result.of("ada", [mark("rank_S_B", "error", 0, AWKWARD, traceback=AWKWARD)], notes=[AWKWARD])


def commands(log):
    """What the runner would obey."""
    assert "##[" not in log
    return [row.strip() for row in re.split("[\r\n]", log) if row.strip().startswith("::")]


def test_annotations_point_at_the_line_of_the_file_that_is_at_fault(assignment):
    log = FORMATS["github"](mixed_result(), assignment, SUBMISSION)
    rows = NOTEBOOK.decode().splitlines()
    at_fault = {name: rows[int(line) - 1] for line, name in re.findall(r"line=(\d+),title=(\w+)", log)}
    assert "def between_rank" in at_fault["between_rank"]
    assert "b = c" in at_fault["proof_dependency"]
    assert_snapshot("annotations.txt", "\n".join(commands(log)) + "\n")


@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.encode(),
        lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
        lambda text: text.encode("utf-16"),
    ],
)
def test_source_lines_are_found_past_lookalikes(save):
    text = """{"metadata": {"cells": [{"source": ["no"]}]}, "cells": [
    {"outputs": [{"source": "no", "text": ["]}, \\"source\\": ["]}], "execution_count": 1, "source": [
      "a\\n",
      "b", " still b\\n",
      "c"]},
    {"source": []},
    {"source": "d\\ne"}]}"""
    assert source_lines(save(text)) == {1: [3, 4, 5], 3: [7, 7]}


def test_annotations_keep_within_the_runners_limits(assignment):
    result = Result.of("ada", [mark(f"a{number}", "incorrect", 0, "long " * 2000) for number in range(25)])
    errors = [
        row for row in commands(github.render(result, assignment, SUBMISSION)) if row.startswith("::error")
    ]
    assert len(errors) == 10
    assert "16 more" in errors[-1]
    assert all(len(row.split("::")[2].replace("%0A", "\n")) <= 4096 for row in errors)


def test_student_text_is_never_a_workflow_command(assignment):
    found = commands(github.render(QUOTING, assignment, SUBMISSION))
    assert [row.split(" file=")[0] for row in found] == ["::error", "::warning", "::notice"]
    assert "100%25%0A" in found[0]


def test_student_text_is_never_markup_in_the_summary(assignment):
    page = MarkdownIt().render(github.summary(QUOTING, assignment))
    assert "&lt;img" in page
    assert "<img" not in page
    assert "<h1>" not in page


def test_the_summary_reads_well(assignment):
    assert_snapshot("summary.md", github.summary(mixed_result(), assignment))


def test_the_summary_stays_under_the_size_that_is_refused(assignment):
    result = Result.of("ada", [mark(f"a{number}", "error", traceback="μ" * 100_000) for number in range(6)])
    summary = github.summary(result, assignment)
    assert len(summary.encode()) < 2**20
    assert summary.endswith("The rest is in the log.\n")


def test_junit_has_a_test_for_each_answer(assignment):
    root = fromstring(FORMATS["junit"](mixed_result(), assignment, SUBMISSION))
    assert {case.get("name"): case[0].tag for case in root.iter("testcase")} == {
        "J_diagonal": "system-out",
        "S_B_rank": "failure",
        "rank_S_B": "failure",
        "between_rank": "error",
        "proof_dependency": "failure",
        "why_rank": "skipped",
    }
    assert [root.get(count) for count in ("tests", "failures", "errors", "skipped")] == ["6", "3", "1", "1"]
    assert "return y[::-1][99]" in root.find(".//error").text


def test_junit_stays_well_formed_whatever_it_quotes(assignment):
    assert (
        "<img src=x>" in fromstring(FORMATS["junit"](QUOTING, assignment, SUBMISSION)).find(".//error").text
    )


def test_gradescope_gets_the_points_and_plain_text(assignment):
    document = json.loads(FORMATS["gradescope"](mixed_result(), assignment, SUBMISSION))
    assert document["score"] == sum(test["score"] for test in document["tests"]) == 2.5
    assert document["output_format"] == document["test_output_format"] == "text"
    assert [test["status"] for test in document["tests"]] == ["passed", *["failed"] * 4, "passed"]
    assert len({test["number"] for test in document["tests"]}) == 6


@pytest.mark.parametrize("visibility", ["hidden", "after_due_date", "after_published"])
def test_gradescope_s_top_level_output_gives_no_hidden_mark_away(assignment, visibility):
    document = json.loads(gradescope.render(QUOTING, assignment, SUBMISSION, visibility))
    assert (document["visibility"], re.findall(r"\d", document["output"])) == (visibility, [])
    assert "100%" in document["tests"][-1]["output"]


@pytest.mark.parametrize("form", FORMATS)
def test_every_format_says_why_a_submission_was_not_graded(form, assignment):
    result = ungraded(assignment, "ada", "The file is cut short.", b"]{")
    assert "The file is cut short." in FORMATS[form](
        result, assignment, Submission("ada", b"]{", "ada.ipynb")
    )
