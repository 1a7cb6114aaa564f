"""Whose a submission is, and when it came."""

import io
import zipfile
from pathlib import Path

import pytest

from fisher_grader.course.lateness import read_deadline
from fisher_grader.course.moodle import read_receipt
from fisher_grader.course.timestamps import read_time
from tests.course.made_up import Pupil, canvas_sheet, lay_out, save_sheet, work, zipped
from tests.notebooks import notebook

HERE = Path()
LATE = "--due", "2027-02-03 17:00-05:00", "--late-penalty", "10"
PUNCTUAL, TWO_DAYS_LATE = "Wednesday, 3 February 2027, 4:59 PM", "Friday, 5 February 2027, 9:14 AM"


def worksheet(*rows):
    """Each row is a name, a status, a group and a time."""
    header = "Identifier,Full name,Status,Group,Grade,Maximum Grade,Last modified (submission)"
    lines = [
        [f"Participant {number}", name, status, group, "", "10.00", time, "-"]
        for number, (name, status, group, time) in enumerate(rows, 1)
    ]
    return save_sheet(Path("worksheet.csv"), [[*header.split(","), "Last modified (grade)"], *lines])


def from_moodle(*folders, three=3):
    return lay_out(Path("class"), {f"{name}_assignsubmission_file/h.ipynb": work(three) for name in folders})


@pytest.mark.parametrize("inside", ["ada/h.ipynb", "late/ada/h.ipynb", "hw/ada/h.ipynb", "ada.ipynb"])
def test_a_zip_with_one_late_student_is_that_student_s(out, inside):
    lay_out(HERE, {"class/ada/h.ipynb": work(4), "class/bob/h.ipynb": work(4)})
    lay_out(HERE, {"late.zip": zipped({inside: work()})})
    out.grade("class")
    assert "Every grade is final" in out.grade("late.zip")
    assert out.column("score") == {"ada": "7.5", "bob": "0"}


def test_one_student_s_folder_or_zip_is_not_taken_for_a_class(out):
    lay_out(HERE, {"class/ada/h.ipynb": work(4), "class/bob/h.ipynb": work(4)})
    out.grade("class")
    lay_out(HERE, {"class/ada/h.ipynb": work(), "bob.zip": zipped({"scatter/h.ipynb": work()})})
    lay_out(HERE, {"cy.zip": zipped({"hw1/notebooks/h.ipynb": work(), "hw1/src/tools.py": ""})})
    for path in "class/ada", "bob.zip", "cy.zip":
        out.grade(path)
    assert out.column("score") == {"ada": "7.5", "bob": "7.5", "cy": "7.5"}


def test_a_lone_folder_of_an_unknown_name_is_put_to_a_person(out):
    lay_out(HERE, {"late.zip": zipped({"ada/h.ipynb": work()})})
    for _ in "first", "again":
        assert "ada: This is named after the one folder" in out.grade("late.zip")


def test_a_student_with_no_notebook_is_not_merged_into_a_classmate(out):
    lay_out(HERE, {"all.zip": zipped({"hw/ada/h.ipynb": work(), "hw/bob/h.py": "", "hw/cy/h.pdf": ""})})
    out.grade("all.zip")
    assert list(out.column("score")) == ["ada", "bob", "cy"]


def test_a_notebook_in_a_zip_beside_another_is_not_overlooked(out):
    starter = notebook("three = ...")
    folders = {
        "ada": (starter, work()),
        "bob": (work(4), work()),
        "cy": (work(4), work(4).replace(b'"metadata": {}', b'"metadata": {"saved": 2}')),
    }
    for name, (loose, packed) in folders.items():
        lay_out(Path("class", name), {"h.ipynb": loose, "final.zip": zipped({"h.ipynb": packed})})
    out.grade("class")
    assert out.column("score") == {"ada": "7.5", "bob": "0", "cy": "0"}
    assert "so final.zip/h.ipynb was graded" in out.page("ada")
    doubt = "h.ipynb was graded, but there is also final.zip/h.ipynb."
    assert out.column("needs_review") == {"ada": "", "bob": doubt, "cy": ""}


def test_a_batch_of_one_gets_only_the_files_that_the_class_got(out):
    honest, prying = (work(f"int(open('{name}').read())") for name in ("n.txt", "key.txt"))
    lay_out(Path("class"), {"ada.ipynb": honest, "bob.ipynb": honest, "n.txt": "3", "key.txt": "3"})
    out.grade("class")
    lay_out(Path("class"), {"cy.ipynb": prying, "dee.ipynb": honest})
    out.grade("class/cy.ipynb")
    out.grade("class/dee.ipynb")
    assert [out.column("score")[name] for name in ("cy", "dee")] == ["0", "7.5"]
    assert "ran without key.txt" in out.column("needs_review")["cy"]


@pytest.mark.filterwarnings("ignore:Duplicate name")
def test_of_duplicate_zip_entries_none_wins_silently(out):
    entries = [("ada.ipynb", work()), ("ada.ipynb", work(4)), *[("bob.ipynb", work())] * 2]
    entries += [("cy/h.ipynb", work("int(open('n.txt').read())")), ("cy/n.txt", "3"), ("cy/n.txt", "4")]
    with zipfile.ZipFile(data := io.BytesIO(), "w") as archive:
        for entry in entries:
            archive.writestr(*entry)
    out.grade(lay_out(HERE, {"all.zip": data.getvalue()}) / "all.zip")
    doubts = out.column("needs_review")
    assert ["different files" in doubts[name] for name in ("ada", "bob", "cy")] == [True, False, True]


def test_a_canvas_group_s_number_is_not_a_user_s_id(out):
    names = ["team_1_4101_90017_h", "squad_1_4102_90018_h", "room_204_4103_90019_h", "ada_4104_90020_2027_h"]
    out.grade(lay_out(Path("class"), {f"{name}.ipynb": work() for name in names}))
    out.export("canvas", "--out-of", 10)
    assert sorted(out.column("ID", "upload-canvas.csv", "ID")) == ["4101", "4102", "4103", "4104"]


def test_a_canvas_group_s_members_get_its_grade_and_its_manual_marks(out):
    pupils = [Pupil(number) for number in range(4)]
    sheet = save_sheet(Path("sheet.csv"), canvas_sheet(pupils))
    out.grade(lay_out(Path("class"), {"team_101_4101_90017_h.ipynb": work(3, "So.")}))
    out.mark("team_101", "why", 2)
    said = out.grade("class", "--roster", sheet)
    assert "add a Group column" in said
    assert "Nothing was handed in" not in said

    rows = [[p.name, 4100 + p.number, p.sid, p.login, f"Team_10{1 + p.number // 3}"] for p in pupils]
    header = ["name", "canvas_user_id", "user_id", "login_id", "group_name"]
    said = out.grade("class", "--roster", save_sheet(Path("groups.csv"), [header, *rows]))
    assert "s_003: Nothing was handed in." in said
    out.export("canvas", "--sheet", sheet)
    upload = out.column("Homework 1 (89)", "upload-canvas.csv", "ID")
    assert upload == dict.fromkeys(["4100", "4101", "4102"], "9.5")


def test_a_tutorial_group_on_the_roster_shares_nothing(out):
    lay_out(HERE, {"class/1.ipynb": work(), "roster.csv": "ID,Group\n1,1\n2,1\n"})
    out.grade("class", "--roster", "roster.csv")
    assert out.column("score") == {"1": "7.5", "2": ""}


@pytest.mark.parametrize("roster", [[], ["--roster", "worksheet.csv"]])
def test_a_moodle_group_s_members_get_its_grade_and_its_feedback(out, roster):
    groups = {"Ada A": "Group A", "Bob B": "Group B", "Cy C": "Group A"}
    sheet = worksheet(*((name, "Submitted for grading", group, PUNCTUAL) for name, group in groups.items()))
    from_moodle("Group A_2")
    assert "Every grade is final" in out.grade(from_moodle("Group B_1", three=4), *roster)
    assert "worksheet first" in out.export("moodle", "--sheet", sheet)
    assert out.column("Grade", "upload-moodle.csv", "Full name") == {
        "Ada A": "7.5",
        "Bob B": "0",
        "Cy C": "7.5",
    }
    assert "worksheet first" in out.export("moodle-feedback", *([] if roster else ["--sheet", sheet]))
    with zipfile.ZipFile(out.path / "moodle-feedback.zip") as feedback:
        assert sorted(name[:7] for name in feedback.namelist()) == ["Ada A_1", "Bob B_2", "Cy C_3_"]


def test_moodle_s_worksheet_gives_times_extensions_and_drafts(out):
    sent = "Submitted for grading"
    sheet = worksheet(
        ("Ada", sent, "", PUNCTUAL),
        ("Bob", f"{sent} - 1 day 16 hours late", "", TWO_DAYS_LATE),
        ("Cy", f"{sent} - Extension granted until: Friday, 5 February 2027, 5:00 PM", "", TWO_DAYS_LATE),
        ("Dee", "Draft (not submitted)", "", PUNCTUAL),
        ("Eve", sent, "", "03/02/2027 10:00"),
    )
    download = from_moodle("Ada_1", "Bob_2", "Cy_3", "Dee_4", "Eve_5")
    assert "some work has no time" in out.grade(download, *LATE)
    assert "some work has no time" in out.export("moodle", "--sheet", sheet, exits=2)
    assert "Dee_4: Moodle has this as a draft" in out.grade(download, "--roster", sheet)
    assert "Not final yet: Dee_4, Eve_5." in out.export("moodle", "--sheet", sheet)
    assert out.column("Grade", "upload-moodle.csv", "Full name") == {"Ada": "7.5", "Bob": "6", "Cy": "7.5"}


def test_export_heeds_a_worksheet_that_grading_never_saw(out):
    before = [(name, "Submitted", "", PUNCTUAL) for name in ("Ada", "Bob", "Cy")]
    out.grade(from_moodle("Ada_1", "Bob_2", "Cy_3"), "--roster", worksheet(*before))
    after = worksheet(before[0], ("Bob", "Draft", "", PUNCTUAL), ("Cy", "Submitted", "", TWO_DAYS_LATE))
    after.write_text(after.read_text() + "Total,,,,,30,,\n")
    said = out.export("moodle", "--sheet", after)
    assert ("as --roster: Bob_2." in said, "that was graded: Cy_3." in said) == (True, True)
    assert out.column("Grade", "upload-moodle.csv", "Full name") == {"Ada": "7.5"}


def test_namesakes_in_two_groups_each_get_their_own_group_s_grade(out):
    sheet = worksheet(*(("Ada", "Submitted", group, PUNCTUAL) for group in ("Red", "Blue")))
    from_moodle("Red_8")
    out.grade(from_moodle("Blue_9", three=4), "--roster", sheet)
    out.export("moodle", "--sheet", sheet)
    assert out.column("Grade", "upload-moodle.csv", "Group") == {"Red": "7.5", "Blue": "0"}


def test_a_resubmission_is_not_given_the_time_on_an_old_worksheet(out):
    out.grade(from_moodle("Ada_1", three=4), "--roster", worksheet(("Ada", "Submitted", "", PUNCTUAL)), *LATE)
    for _ in "first", "again":
        assert "Give a new worksheet" in out.grade(from_moodle("Ada_1"))
    assert "Every grade" in out.grade("class", "--roster", worksheet(("Ada", "Submitted", "", TWO_DAYS_LATE)))
    assert out.column("score") == {"Ada_1": "6"}


@pytest.mark.parametrize(
    ("text", "time"),
    [
        ("Wednesday, February 3, 2027, 9:14\u202fPM", "2027-02-03 21:14:00"),
        ("Wednesday, 3 February 2027, 21:14", "2027-02-03 21:14:00"),
        ("3 Feb 2027, 12:05 am", "2027-02-03 00:05:00"),
        ("2027-02-03 21:14", "2027-02-03 21:14:00"),
        *((text, "None") for text in ("-", "3 February 2027", "February 2027, 9:14 PM", "2/3/2027 21:14")),
    ],
)
def test_a_worksheet_s_time_is_read_only_if_it_is_whole_and_plain(text, time):
    assert str(read_receipt("", text).submitted) == time


def test_nbgrader_s_times_are_read_in_their_zones(out):
    stamps = {
        "ada": "21:59:00.000000",
        "bob": "22:01:00.000000 ",
        "cy": "17:01:00.000000 EST",
        "dee": "23:01:00.000000 CET",
        "eve": "22:59:00.000000 CET",
        "fay": "10:00:00.000000 XYZ",
    }
    for name, stamp in stamps.items():
        lay_out(Path("submitted", name, "ps1"), {"p.ipynb": work(), "timestamp.txt": f"2027-02-03 {stamp}"})
    assert "fay: It is not known when this came" in out.grade("submitted", *LATE)
    assert [name for name, late in out.column("late").items() if late] == ["bob", "cy", "dee"]


@pytest.mark.parametrize(("due", "offset"), [("-06:00", "-0600"), ("+08:00", "+0800"), ("+01:00", None)])
def test_a_zone_s_name_that_several_countries_use_goes_by_the_due_date(due, offset):
    time = read_time("2027-02-03 10:00:00.000000 CST", read_deadline(f"2027-02-03 17:00{due}"))
    assert (time and f"{time:%z}") == offset
