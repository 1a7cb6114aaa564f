"""A result as Gradescope's `results.json`."""

import json
from typing import Any

from fisher_grader.assignment import Assignment
from fisher_grader.reports.terminal import printable
from fisher_grader.reports.terminal.results import feedback, outlook
from fisher_grader.result import Mark, Result, Status
from fisher_grader.submission import Submission


def render(result: Result, assignment: Assignment, submission: Submission, visibility: str = "") -> str:
    """A test for each answer. Gradescope applies `visibility` to tests only, and shows all else at once."""
    exercises = [exercise.name for exercise in assignment.exercises]
    tests = []
    for place, mark in enumerate(result.answers, 1):
        part = sum(other.exercise == mark.exercise for other in result.answers[:place])
        tests.append(_test(mark, f"{exercises.index(mark.exercise) + 1}.{part}"))
    remarks = [*result.notes, *result.flags]
    summary = printable("\n".join([outlook(result), *dict.fromkeys(remarks)]))
    if result.graded and visibility not in ("", "visible"):
        tests += [{"name": "Notes", "output": summary}] if remarks else []
        summary = "Your submission has been received and run. Its marks are not shown yet."
    document = {
        "score": float(result.score),
        "output": summary,
        # The default format is rendered as HTML, and these texts quote the student.
        "output_format": "text",
        "test_output_format": "text",
        "test_name_format": "text",
        "tests": tests if result.graded else [],
        "extra_data": {"needs_review": result.needs_review, "confinement": result.confinement},
    }
    return json.dumps(document | ({"visibility": visibility} if visibility else {}), indent=2) + "\n"


def _test(mark: Mark, number: str) -> dict[str, Any]:
    waiting = mark.status is Status.REVIEW
    return {
        "number": number,
        "name": f"{mark.exercise}: {mark.name}" + (" (a person will mark this)" if waiting else ""),
        "score": float(mark.score),
        "max_score": float(mark.max_score),
        # Prose that is handed in has failed nothing, though it has no points yet.
        "status": "passed" if mark.status is Status.CORRECT or (waiting and mark.manual) else "failed",
        "output": feedback(mark),
        "tags": [mark.exercise, mark.status],
    }
