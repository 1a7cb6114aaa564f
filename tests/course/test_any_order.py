"""A state machine: an instructor grades, takes resubmissions, edits, marks, kills and exports, in any order.

No manual mark is ever lost, and every grade that goes out is what a fresh run with those marks gives.
"""

import os
import random
import signal
import subprocess
import sys
from decimal import Decimal
from pathlib import Path

import pytest

from fisher_grader.course.gradebook import Gradebook
from tests.course.instructor import Folder
from tests.course.made_up import SPEC, lay_out, work

STUDENTS = ["ada", "bob", "cy", "dee"]
STEPS = 30
# `grade`, killed once it has had this many results.
KILLED = """
import os, signal, sys
from fisher_grader.course.run import grade_class
def kill(done, total):
    if done >= min(total, int(sys.argv[1])):
        os.killpg(0, signal.SIGKILL)
grade_class(["class"], "out", "counting", jobs=1, on_progress=kill)
"""


class Term:
    def __init__(self, out, seed):
        self.out, self.random = out, random.Random(seed)
        self.sent = {}
        self.seen = {}
        """The work that `grade` has last been shown, which is all that `export` can answer for."""
        self.marks = {}
        self.saves = 0
        self.exports = 0
        self.spec = {"lambda: 3": "lambda: 3", "2.5": "2.5", '"why"': '"why"', "Count.": "Count."}
        for student in STUDENTS:
            self.resubmit(student)
        self.grade()

    def grade(self):
        self.out.grade("class", "--jobs=1")
        self.seen |= self.sent

    def grade_one(self):
        student = self.random.choice(STUDENTS)
        self.out.grade(f"class/{student}.ipynb", "--jobs=1")
        self.seen[student] = self.sent[student]

    def kill(self):
        command = [sys.executable, "-c", KILLED, str(self.random.randrange(3))]
        assert subprocess.run(command, start_new_session=True, check=False).returncode == -signal.SIGKILL
        self.seen |= self.sent

    def resubmit(self, student=None):
        student = student or self.random.choice(STUDENTS)
        self.sent[student] = work(self.random.choice([3, 4]), self.random.choice(["", "", "So.", "Thus."]))
        lay_out(Path("class"), {f"{student}.ipynb": self.sent[student]})

    def edit(self):
        edits = {"lambda: 3": "lambda: 4", "2.5": "1.5", '"why"': '"how"', "Count.": "Count again."}
        old = self.random.choice(list(edits))
        self.spec[old] = edits[old] if self.spec[old] == old else old
        spec = SPEC
        for old, new in self.spec.items():
            spec = spec.replace(old, new)
        (self.out.assignment / "counting.py").write_text(spec)

    def mark(self):
        with Gradebook(self.out.path) as book:
            entries = [entry for answer in ("three", "why", "how") for entry in book.entries(answer)]
            entry = self.random.choice([entry for entry in entries if entry.waiting] or entries)
            key = entry.student, entry.answer
            if entry.manual and not entry.waiting:
                book.clear_mark(entry.answer, [entry.student])
                del self.marks[key]
            else:
                self.marks[key] = Decimal(self.random.randrange(4)) / 2
                book.set_mark(entry.answer, {entry.student: entry.digest}, self.marks[key])
        self.saves += 1

    def export(self):
        said = self.out.export("csv", "--column=grade", exits=None)
        if not said.startswith("Wrote"):
            assert any(cause in said for cause in ("not finished", "has been edited", "No grade is final"))
            return
        self.exports += 1
        exported = {name: grade for name, grade in self.out.column("grade", "term.csv").items() if grade}
        fresh = Folder(Path(f"fresh{self.exports}"), self.out.assignment)
        seen = {f"{name}.ipynb": self.seen[name] for name in exported}
        fresh.grade(lay_out(Path(f"seen{self.exports}"), seen), "--jobs=1")
        for (student, answer), points in self.marks.items():
            fresh.mark(student, answer, points)
        fresh.export("csv", "--column=grade")
        assert exported == fresh.column("grade", "term.csv")

    def check_marks(self):
        with Gradebook(self.out.path) as book:
            answers = "three", "why", "how"
            counting = {(e.student, a): e.manual.score for a in answers for e in book.entries(a) if e.manual}
            assert {*counting, *book.unused_marks()} == set(self.marks)
            assert counting.items() <= self.marks.items()
            assert sum(len(book.history(s, a)) for s in STUDENTS for a in answers) == self.saves


@pytest.mark.skipif(os.name != "posix", reason="kills a process group")
@pytest.mark.parametrize("seed", range(2))
@pytest.mark.slow
def test_no_mark_is_lost_and_no_grade_goes_out_stale(out, seed):
    term = Term(out, seed)
    steps = [term.grade, term.grade_one, term.kill, term.resubmit, term.edit, term.mark, term.export]
    for step in [*term.random.choices(steps, [3, 3, 1, 3, 2, 5, 4], k=STEPS), term.grade]:
        print(step.__name__)
        step()
        term.check_marks()
    with Gradebook(out.path) as book:
        while not all(row.final for row in book.rows()):
            term.mark()
    term.export()
    assert all(out.column("grade", "term.csv").values())
