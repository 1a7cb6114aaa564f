"""Gradebooks in format 1, as the first release wrote them, with the grades.csv that it wrote beside them."""

import json
import re
import shutil
import sqlite3
from contextlib import closing
from decimal import Decimal
from pathlib import Path

from fisher_grader.course.gradebook import Gradebook
from fisher_grader.course.records import TOTAL
from fisher_grader.review.server import serving
from tests.course.instructor import run
from tests.course.made_up import lay_out, work
from tests.notebooks import markdown, notebook

STORED = Path(__file__).parent / "format_1"
SPEC = (STORED / "counting.py.txt").read_bytes()


def restore(out, name):
    """As if the class had been graded here."""
    out.path.mkdir()
    (out.assignment / "counting.py").write_bytes(SPEC)
    settings = b'title = "Homework 1"\nsecret = "only for these tests to use"\n'
    (out.assignment / "assignment.toml").write_bytes(settings)
    dump = (STORED / f"{name}.sql").read_text(encoding="utf-8")
    dump = dump.replace('"/tmp/format1/counting"', json.dumps(str(out.assignment.resolve())))
    dump = re.sub(r"'/tmp/format1/(\w+)'", lambda found: f"'{Path(found[1]).resolve()}'", dump)
    with closing(sqlite3.connect(out.path / "gradebook.sqlite")) as database:
        database.executescript(dump)
        return list(database.iterdump())


def reviewed(out):
    """grades.csv, as `review` writes it from the gradebook."""
    with serving(out.path), Gradebook(out.path) as book:
        assert book.students()
    return (out.path / "grades.csv").read_text(encoding="utf-8")


def test_it_opens_whole_after_a_backup_and_takes_its_wording_from_the_specs(out):
    before = restore(out, "own")
    assert reviewed(out) == (STORED / "own.csv").read_text(encoding="utf-8")
    assert all(text in out.page("bob") for text in ("Count.", "One and two.", "A slip.", "2 days late"))
    with closing(sqlite3.connect(out.path / "gradebook.format-1.sqlite")) as backup:
        assert list(backup.iterdump()) == before
    out.edit("exercise =", "# A comment.\nexercise =")
    out.export("csv")
    grades = out.column("Homework 1 (out of 10)", "term.csv")
    assert grades == {"ada": "9.5", "bob": "6", "cy": "1", "dee": "0", "eve": "", "fay": ""}
    out.mark("ada", "why", 1)
    with Gradebook(out.path) as book:
        assert [(c.mark.score, c.replaced and c.replaced.comment) for c in book.history("ada", "why")] == [
            (2, None),
            (1, "Nearly."),
        ]


def test_grading_it_again_keeps_every_decision(out):
    restore(out, "own")
    sent = {"ada": (3, work(3, "So.")), "bob": (5, work(4, "Thus.")), "cy": (3, "{")}
    sent["eve"] = 5, work(3, "Hence.")
    lay_out(
        Path("class"), {f"HW_{s}_attempt_2027-02-0{day}-10-00-00_hw.ipynb": w for s, (day, w) in sent.items()}
    )
    out.edit("Count.", "Count again.")
    assert "Grade it into" in out.export("csv", exits=2)
    run("grade", "class", "--out", out.path)
    assert out.column("score") == {
        "ada": "9.5",
        "bob": "6",
        "cy": "1",
        "dee": "0",
        "eve": "7.5",
        "fay": "8.5",
    }
    assert [name for name, doubt in out.column("needs_review").items() if doubt] == ["eve", "fay"]


def test_it_opens_without_its_specs_and_takes_the_wording_once_they_are_back(out):
    restore(out, "own")
    shutil.move(out.assignment, "away")
    assert "with 4 students" in out.export("csv")
    shutil.move("away", out.assignment)
    reviewed(out)
    assert "Count." in out.page("ada")


def test_its_marks_outlast_the_bundled_course_s_changes(out):
    restore(out, "bundled")
    assert reviewed(out) == (STORED / "bundled.csv").read_text(encoding="utf-8")
    assert "public secret" in out.export("canvas", "--out-of", 62)
    proof = markdown("<!-- answer: proof_scale -->\n$$J(cw) = c J(w)$$")
    cells = "w_twelve = [1, 1]", proof, markdown("<!-- answer: why_rank -->\nThey sum to zero.")
    run("grade", lay_out(Path("fisher"), {"gus_4101_90017_hw.ipynb": notebook(*cells)}), "--out", out.path)
    with Gradebook(out.path) as book:
        entries = book.row("gus_4101").entries
    assert [entries[name].points for name in ("proof_scale", "why_rank")] == [1, Decimal("1.5")]
    assert all(entry.manual.digest == entry.digest for entry in entries.values() if entry.manual)


def test_its_unread_work_takes_a_total(out):
    restore(out, "own")
    with Gradebook(out.path) as book:
        unread = next(row.student.id for row in book.rows() if not row.graded and row.final)
    out.mark(unread, TOTAL, 4)
    reviewed(out)
    assert out.column("score")[unread] == "4"
