"""An instructor's ordinary slips cost nobody their grade."""

import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from tests.course.instructor import run
from tests.course.made_up import lay_out, work, zipped
from tests.notebooks import markdown, notebook

HERE = Path()
CLASS = ("ada", "bob")
LATE = ("--due", "2027-02-03 17:00-05:00", "--late-penalty", "10")
RIGHT = {"ada": "7.5", "bob": "7.5"}


def blackboard(week, day, three=3):
    prefix = f"Homework {week}_{{}}_attempt_2027-02-0{day}-10-00-00_hw.ipynb"
    lay_out(HERE, {f"{day}.zip": zipped({prefix.format(name): work(three) for name in CLASS})})
    return [f"{day}.zip"]


def nbgrader(week, day, three=3):
    for name in CLASS:
        files = {"h.ipynb": work(three), "timestamp.txt": f"2027-02-0{day} 10:00:00"}
        lay_out(Path("submitted", name, f"ps{week}"), files)
    return ["submitted", "--notebook", f"ps{week}/*"]


def gradescope(week, day, three=3):
    index = "".join(f"submission_{name}:\n  :submitters:\n  - :sid: {name}\n" for name in CLASS)
    files = {f"submission_{name}/h.ipynb": work(three) for name in CLASS} | {"submission_metadata.yml": index}
    lay_out(HERE, {f"{day}.zip": zipped({f"assignment_{week}_export/{n}": f for n, f in files.items()})})
    return [f"{day}.zip"]


@pytest.mark.parametrize(
    ("site", "name"), [(blackboard, "Homework "), (nbgrader, "ps"), (gradescope, "assignment_")]
)
def test_the_site_s_next_assignment_is_refused_though_its_answers_have_the_same_names(out, site, name):
    out.grade(*site(1, 1))
    assert f'for "{name}1", and this is for "{name}2"' in out.grade(*site(2, 2, three=4), exits=2)
    assert out.column("score") == RIGHT
    out.grade(*site(2, 2, three=4), "--same-assignment")
    assert "2 unchanged" in out.grade(*site(2, 2, three=4))


def test_two_assignments_in_one_run_are_refused(out):
    assert '"Homework 1", "Homework 2"' in out.grade(*blackboard(1, 1), *blackboard(2, 2), exits=2)


def test_earlier_attempts_are_not_passed_over_in_silence(out):
    out.grade(*blackboard(1, 2))
    assert "a later attempt has been: ada, bob." in out.grade(*blackboard(1, 1, three=4))
    assert out.column("score") == RIGHT


def test_prose_does_not_make_next_week_s_work_this_week_s(out):
    next_week = notebook("four = 4", markdown("<!-- answer: how -->\nThe median ignores outliers."))
    lay_out(HERE, {f"{top}/{n}.ipynb": nb for n in CLASS for top, nb in (("a", work()), ("b", next_week))})
    out.grade("a")
    assert "another assignment's work" in out.grade("b", exits=2)
    assert out.column("score") == RIGHT


def test_prose_does_not_hide_a_forgotten_assignment(out):
    lay_out(Path("class"), {f"{name}.ipynb": work(3, "One and two make three.") for name in CLASS})
    assert "Did you forget --assignment" in run("grade", "class", "--out", out.path)
    out.grade("class")
    assert out.column("score") == RIGHT


def test_work_named_with_a_student_s_id_replaces_theirs_and_reaches_the_site(out):
    files = {f"class/{name}_assignsubmission_file/h.ipynb": work(4) for name in ("Ada A_1", "Bob B_2")}
    sheet = "Identifier,Full name,Grade,Maximum Grade,Last modified (grade)\nParticipant 2,Bob B,,10,-\n"
    lay_out(HERE, files | {"late.zip": zipped({"Bob B_2/h.ipynb": work()}), "sheet.csv": sheet})
    out.grade("class")
    for graded in 1, 0:
        assert f"{graded} graded now" in out.grade("late.zip")
        assert out.column("score") == {"Ada A_1": "0", "Bob B_2": "7.5"}
    out.export("moodle", "--sheet", "sheet.csv")
    assert out.column("Grade", "upload-moodle.csv", "Full name") == {"Bob B": "7.5"}
    out.grade("class", "late.zip")
    assert [bool(flag) for flag in out.column("needs_review").values()] == [False, True, True]


def test_another_letter_case_is_the_same_student_and_a_copy_s_name_holds_both_back(out):
    lay_out(Path("class"), {f"{name}.ipynb": work(4) for name in (*CLASS, "t", "t-2")})
    lay_out(Path("late"), {"Ada.ipynb": work(), "bob (1).ipynb": work()})
    out.grade("class")
    out.grade("late")
    out.export("csv")
    grades = {"ada": "7.5", "bob": "", "bob (1)": "", "t": "0", "t-2": "0"}
    assert out.column("Homework 1 (out of 10)", "term.csv") == grades
    Path("late/bob (1).ipynb").rename("late/bob.ipynb")
    assert "Every grade is final" in out.grade("late")
    assert out.column("score") == RIGHT | {"t": "0", "t-2": "0"}


@pytest.mark.parametrize(
    "damage",
    [
        "UPDATE students SET score = '60' WHERE id = 'bob'",
        "UPDATE students SET score = '1' WHERE id = 'bob'",
        "UPDATE students SET max_score = '100' WHERE id = 'bob'",
        "UPDATE answers SET score = '2' WHERE student = 'bob'",
        "DELETE FROM answers WHERE student = 'bob' AND answer = 'why'",
    ],
)
def test_a_damaged_total_is_not_exported_and_grading_again_mends_it(out, damage):
    lay_out(Path("class"), {f"{name}.ipynb": work() for name in CLASS})
    out.grade("class")
    with closing(sqlite3.connect(out.path / "gradebook.sqlite", isolation_level=None)) as database:
        database.execute(damage)
    assert "damaged in the results of bob" in out.export("csv", exits=2)
    assert "1 graded now" in out.grade("class")
    out.export("csv")
    assert out.column("Homework 1 (out of 10)", "term.csv") == RIGHT


def test_a_time_that_cannot_be_read_is_explained(out):
    for name, stamp in {"ada": "2027-02-03 15:00:00 PST", "bob": "soon"}.items():
        lay_out(Path("submitted", name, "ps1"), {"h.ipynb": work(), "timestamp.txt": stamp})
    said = out.grade("submitted", *LATE)
    assert "PST, which may be UTC-08:00 or UTC+08:00" in said
    assert "says 'soon'" in said
    assert "Moodle" not in said
    out.grade("submitted", "--due", "2027-02-03 14:00-08:00")
    assert out.column("late")["ada"] == "1 day late"


def test_a_column_worth_nothing_is_not_scaled_to(out):
    sheet = "Student,ID,Section,Homework 1 (5)\nPoints Possible,,,0.00\nAda,4101,A,\n"
    lay_out(HERE, {"class/ada_4101_9001_h.ipynb": work(), "sheet.csv": sheet})
    out.grade("class")
    said = out.export("canvas", "--sheet", "sheet.csv", exits=2)
    assert "is worth 0 points" in said
    assert "--out-of" not in said
