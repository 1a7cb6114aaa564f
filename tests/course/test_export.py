import zipfile
from decimal import Decimal

import pytest

from fisher_grader import GraderError
from fisher_grader.course.export import export
from fisher_grader.course.records import Student
from fisher_grader.course.run import grade_class
from tests.course import made_up
from tests.course.made_up import Pupil, gradebook, lay_out, read_csv, result, save_sheet, zipped
from tests.notebooks import run_cli

CLASS = [Pupil(number) for number in range(100)]


@pytest.mark.parametrize(
    ("source", "site", "key", "expected_key"),
    [
        ("canvas", "canvas", "ID", lambda p: str(4100 + p.number)),
        ("moodle", "moodle", "Identifier", lambda p: f"Participant {5500 + p.number}"),
        ("blackboard", "blackboard", "Username", lambda p: p.login),
        ("brightspace", "brightspace", "OrgDefinedId", lambda p: f"#{p.sid}"),
        ("gradescope", "canvas", "SIS User ID", lambda p: p.sid),
    ],
)
@pytest.mark.slow
def test_a_download_of_100_becomes_the_upload(tmp_path, counting, source, site, key, expected_key):
    lay_out(tmp_path, {"download.zip": zipped(getattr(made_up, f"{source}_download")(CLASS))})
    rows = getattr(made_up, f"{site}_sheet")(CLASS)
    form = ("utf-16", "\t") if site == "blackboard" else ("utf-8-sig", ",")
    sheet = save_sheet(tmp_path / "sheet.csv", rows, *form)
    assert grade_class([tmp_path / "download.zip"], tmp_path / "out", counting).graded == 100

    done = export(tmp_path / "out", site, sheet=sheet)
    upload = [row for row in read_csv(done.path) if row[key]]
    column = next(heading for heading in upload[0] if heading.startswith(("Homework 1", "Grade")))
    # Brightspace gives only names, so it cannot tell the namesakes apart.
    told_apart = CLASS[5:95] if source == "brightspace" else CLASS
    assert {row[key]: row[column] for row in upload} == {expected_key(p): p.grade for p in told_apart}
    assert sum(map(len, done.left_out.values())) == 100 - len(told_apart)
    assert set(upload[0]) <= set(rows[0])
    if site == "moodle":
        assert {(row["Feedback comments"], row["Last modified (grade)"]) for row in upload} == {
            ("Seen.", "-")
        }
        with zipfile.ZipFile(export(tmp_path / "out", "moodle-feedback").path) as feedback:
            assert len(feedback.namelist()) == 100
            assert "Zoë" in feedback.read("Zoë O'Quilla_5501_assignsubmission_file/feedback.html").decode()


def on_canvas(number, **options):
    return Student(f"s{number}", ids={"canvas": str(4100 + number)}), result(f"s{number}", **options)


@pytest.fixture
def graded(tmp_path):
    unfinished = on_canvas(2, why="a"), on_canvas(3, graded=False), on_canvas(4, flags=["Whose?"])
    gradebook(tmp_path, on_canvas(0), on_canvas(1, score="0"), *unfinished, on_canvas(5)).close()
    return tmp_path


def test_only_final_grades_go_out_and_no_other_cell_is_touched(graded):
    rows = made_up.canvas_sheet(CLASS[:8])
    rows[3][0], rows[8][6] = "=HYPERLINK(1)", "EX"
    done = run_cli(
        "export", graded, "--to", "canvas", "--sheet", save_sheet(graded / "s.csv", rows, delimiter=";")
    )
    assert "3 left out. Not final yet: s2, s3, s4." in done.stdout
    assert "Excused on the site: s5" in done.stdout
    assert (graded / "upload-canvas.csv").read_text(encoding="utf-8").splitlines() == [
        "Student,ID,SIS User ID,SIS Login ID,Section,Homework 1 (89)",
        "Points Possible,,,,,10.00",
        "'=HYPERLINK(1),4100,00417,s_000,A,7.5",
        '"O\'Quilla, Zoë",4101,00418,s_001,A,0',
    ]


def test_canvas_needs_no_sheet(graded):
    lines = export(graded, "canvas", column="HW", out_of=Decimal(100)).path.read_text().splitlines()
    assert lines == [
        "Student,ID,Section,HW",
        "Points Possible,,,100",
        "s0,4100,,75",
        "s1,4101,,0",
        "s5,4105,,75",
    ]


def test_brightspace_needs_no_sheet_once_a_roster_has_given_its_ids(tmp_path):
    gradebook(tmp_path, (Student("a", ids={"number": "00417", "login": "aq"}), result("a"))).close()
    assert export(tmp_path, "brightspace", out_of=Decimal(10)).path.read_text().splitlines() == [
        "OrgDefinedId,Username,Homework 1 Points Grade,End-of-Line Indicator",
        "#00417,#aq,7.5,#",
    ]


def test_a_column_with_another_maximum_is_filled_only_when_asked_to_scale(graded):
    sheet = save_sheet(graded / "s.csv", made_up.canvas_sheet(CLASS[:1]))
    with pytest.raises(GraderError, match="--out-of 5"):
        export(graded, "canvas", sheet=sheet, column="quiz")
    done = export(graded, "canvas", sheet=sheet, column="quiz", out_of=Decimal(5))
    assert read_csv(done.path)[1]["Quiz (88)"] == "3.75"


def test_a_column_of_another_name_is_not_taken_if_it_holds_grades(graded):
    sheet = save_sheet(graded / "s.csv", [row[:6] for row in made_up.canvas_sheet(CLASS[:1])])
    with pytest.raises(GraderError, match=r"--column.*Quiz"):
        export(graded, "canvas", sheet=sheet)


def test_the_wrong_sheet_is_refused_and_never_overwritten(graded):
    sheet = save_sheet(graded / "s.csv", made_up.moodle_sheet(CLASS[:3]))
    for site, options, message in [
        ("canvas", {"sheet": sheet}, "not a Canvas gradebook"),
        ("moodle", {"sheet": sheet}, "nothing to export"),
        ("moodle", {"sheet": sheet, "out": sheet}, "your own sheet"),
        ("blackboard", {}, "--sheet"),
    ]:
        with pytest.raises(GraderError, match=message):
            export(graded, site, **options)
    assert not list(graded.glob("upload*"))


def test_a_moodle_comment_is_never_altered(tmp_path):
    gradebook(tmp_path, (Student("a", ids={"moodle": "5500"}), result("a"))).close()
    rows = made_up.moodle_sheet(CLASS[:1])
    rows[1][-1] = "- Neat work."
    [line] = read_csv(export(tmp_path, "moodle", sheet=save_sheet(tmp_path / "s.csv", rows)).path)
    assert (list(line), line["Grade"]) == (rows[0][:-1], "7.5")


def test_a_moodle_worksheet_in_another_language_and_a_group_with_a_participant_s_number(tmp_path):
    students = [
        Student(name, name, {"moodle": number}, moodle_folder=f"{name}_{number}_assignsubmission_file")
        for name, number in (("Adam Quill", "5"), ("Gruppe A", "6"))
    ]
    gradebook(tmp_path, *((student, result(student.id)) for student in students)).close()
    rows = [
        ["ID", "Vollständiger Name", "Status", "Bewertung", "Bestwertung", "Zuletzt geändert (Bewertung)"],
        ["Teilnehmer/in5", "Adam Quill", "", "", "10,00", "-"],
        ["Teilnehmer/in6", "Maya Okoro", "", "", "10,00", "-"],
    ]
    done = export(tmp_path, "moodle", sheet=save_sheet(tmp_path / "s.csv", rows), column="Bewertung")
    assert [(row["ID"], row["Bewertung"]) for row in read_csv(done.path)] == [("Teilnehmer/in5", "7.5")]
