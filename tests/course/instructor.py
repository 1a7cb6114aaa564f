"""An instructor at the command line. Commands run in this process, which spares each its start-up."""

import os
from dataclasses import dataclass
from pathlib import Path
from unittest.mock import patch

from click.testing import CliRunner

from fisher_grader.cli import main
from fisher_grader.course.gradebook import Gradebook
from tests.course.made_up import read_csv


def run(*arguments, exits=0):
    """What the command printed, on one line."""
    with patch.dict(os.environ):
        done = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    assert exits is None or done.exit_code == exits, done.output
    return " ".join(done.output.split())


@dataclass
class Folder:
    """An output folder, and the commands that work on it."""

    path: Path
    assignment: Path

    def grade(self, *arguments, exits=0):
        return run("grade", "--out", self.path, "--assignment", self.assignment, *arguments, exits=exits)

    def export(self, site, *arguments, exits=0):
        return run("export", self.path, "--to", site, *arguments, exits=exits)

    def mark(self, student, answer, points, comment=""):
        with Gradebook(self.path) as book:
            seen = {entry.student: entry.digest for entry in book.entries(answer) if entry.student == student}
            book.set_mark(answer, seen, points, comment)

    def column(self, heading, file="grades.csv", key="student"):
        return {row[key]: row[heading] for row in read_csv(self.path / file) if row[key]}

    def page(self, student):
        return (self.path / "feedback" / f"{student}.html").read_text(encoding="utf-8")

    def edit(self, old, new, file="counting.py"):
        text = (self.assignment / file).read_text()
        assert old in text
        (self.assignment / file).write_text(text.replace(old, new))
