"""Grade the one submission in Gradescope's folders. `run_autograder` starts this."""

import json
import sys
from dataclasses import replace
from pathlib import Path

from fisher_grader.assignment import load_assignment
from fisher_grader.execution.confinement import Protections
from fisher_grader.grading import Confine, Grader
from fisher_grader.reports.gradescope import render
from fisher_grader.submission import Submission, read_submission

# The container has 768 MB, of which the grader and the warm libraries take about 300. Its ten minutes must
# also cover start-up and judging on half a core. Past either limit, Gradescope gives 0 and says nothing.
STUDENT_MEMORY_MB = 350
NOTEBOOK_TIMEOUT_S = 105
"""Processor time for the cells, and as much again for the calls. On half a core, each takes twice as long."""


def grade(root: Path) -> None:
    settings = json.loads((root / "source" / "settings.json").read_bytes())
    assignment = load_assignment(root / "source" / "assignment").only(settings["only"])
    timeout_s = min(assignment.limits.notebook_timeout_s, NOTEBOOK_TIMEOUT_S)
    assignment = replace(assignment, limits=replace(assignment.limits, notebook_timeout_s=timeout_s))
    submission = _submission(root)
    hidden = [root / "source", root / "results"]
    with Grader(
        assignment, confine=_confinement(), jobs=1, hidden=hidden, memory_mb=STUDENT_MEMORY_MB
    ) as grader:
        (result,) = grader.grade_all([submission])
    # Replaced in one step, so that the file is valid whenever we are stopped.
    draft = root / "results" / "draft.json"
    draft.write_text(render(result, assignment, submission, settings["visibility"]))
    draft.replace(root / "results" / "results.json")


def _confinement() -> Confine:
    """Without Landlock, another user and the permissions that `run_autograder` sets keep the code out."""
    return Confine.BEST_EFFORT if Protections.available().spare_user else Confine.REQUIRED


def _submission(root: Path) -> Submission:
    """The files, under every id that a notebook of the student's or their group's may be stamped with."""
    users = json.loads((root / "submission_metadata.json").read_bytes()).get("users") or []
    known = [str(user[key]) for user in users for key in ("sid", "email", "name") if user.get(key)]
    student, *aliases = [*known, *(name.partition("@")[0] for name in known if "@" in name)] or ["student"]
    return replace(read_submission(root / "submission"), student=student, aliases=tuple(aliases))


if __name__ == "__main__":
    grade(Path(sys.argv[1]))
