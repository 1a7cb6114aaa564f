"""What `export` writes for a site, and what it refuses to."""

from pathlib import Path

import pytest

from fisher_grader.course.records import Student
from tests.course import made_up
from tests.course.instructor import Folder, run
from tests.course.made_up import SPEC, Pupil, gradebook, lay_out, read_csv, result, save_sheet, work

ADAM = [Pupil(0)]
CANVAS = "Student,ID,Section"


@pytest.fixture
def graded(out):
    out.path.mkdir()
    ids = {"canvas": "4100", "moodle": "5500", "login": "s_000", "number": "00417"}
    gradebook(out.path, (Student("adam", ids=ids), result("adam"))).close()
    return out


def upload(graded, site, sheet, *options):
    Path("sheet.csv").write_text(sheet)
    graded.export(site, "--sheet", "sheet.csv", *options)
    return (graded.path / f"upload-{site}.csv").read_text().splitlines()


@pytest.mark.parametrize("site", ["canvas", "brightspace"])
def test_a_site_s_own_maximum_must_be_known(graded, site):
    assert "--sheet, or give that maximum with --out-of" in graded.export(site, exits=2)


@pytest.mark.parametrize(
    ("site", "sheet", "message"),
    [
        ("canvas", f"{CANVAS},Notes\nPoints Possible,,,\nAdam,4100,A,Ill in May", "no column for grades"),
        ("canvas", f"{CANVAS},Tutor\nPoints Possible,,,\nAdam,4100,A,", "no column for grades"),
        ("canvas", f"{CANVAS},Homework 1 (8)\nAdam,4100,A,", "give that maximum with --out-of"),
        ("canvas", f"{CANVAS},Homework 1 (8)\nPoints Possible,,,10\nAdam,4100,A,75%", "percentages"),
        ("canvas", f'{CANVAS},Homework 1 (8)\nPoints Possible,,,"1,000.00"\nAdam,4100,A,', "out of 1000,"),
        ("canvas", f'{CANVAS},Quiz (8),Notes\nAdam,4100,A,,"Ill\nZoe,4101,A,,', "quotation mark"),
        ("moodle", 'Identifier,Status,Grade,Scale\nParticipant 5500,,,"Poor\nGood"', "on a scale"),
        ("moodle", "Identifier,Grade,Maximum Grade,Grade can be changed\nParticipant 5500,,10,No", "changed"),
        ("blackboard", "Username,Homework 1 [Total Pts: 10 Percentage] |7\ns_000,", "percentages"),
        ("blackboard", "Username,Notes [Total Pts: 0 Text] |7\ns_000,", "text"),
        ("brightspace", "Username,Homework 1 Scheme Symbol\n#s_000,", "percentages"),
    ],
)
def test_a_column_that_cannot_take_these_points_is_refused(graded, site, sheet, message):
    Path("sheet.csv").write_text(sheet)
    assert message in graded.export(site, "--sheet", "sheet.csv", exits=2)
    assert not list(graded.path.glob("upload*"))


@pytest.mark.parametrize("maximum", ["10.000", '"10,000"', "10.00000", "10"])
def test_a_maximum_may_have_any_number_of_decimals(graded, maximum):
    sheet = f"{CANVAS},Method override (8),Override Score\nPoints Possible,,,{maximum},\nAdam,4100,A,,"
    assert upload(graded, "canvas", sheet, "--column", "Method override")[-1] == "Adam,4100,A,7.5"


def test_a_huge_cell_does_not_cost_the_sheet(graded):
    sheet = f"Identifier,Grade,Maximum Grade,Online text\nParticipant 5500,,10,{'x' * 140_000}"
    assert upload(graded, "moodle", sheet)[1].startswith("Participant 5500,7.5,10,xxx")


@pytest.mark.parametrize("site", ["canvas", "moodle", "blackboard", "brightspace"])
def test_a_sheet_s_columns_may_come_in_any_order(graded, site):
    rows = getattr(made_up, f"{site}_sheet")(ADAM)
    uploads = []
    for cut in range(len(rows[0])):
        sheet = save_sheet(Path("sheet.csv"), [(row[cut:] + row[:cut])[:: (-1) ** cut] for row in rows])
        graded.export(site, "--sheet", sheet)
        uploads.append(read_csv(graded.path / f"upload-{site}.csv"))
    assert "7.5" in uploads[0][-1].values()
    assert all(one == uploads[0] for one in uploads)
    assert site != "canvas" or len({tuple(one[0]) for one in uploads}) == 1


def test_a_term_goes_out_as_one_sheet(out):
    settings = 'title = "Quiz"\nsecret = "only for these tests to use"\n'
    quiz = Folder(Path("quiz-out"), lay_out(Path("quiz"), {"assignment.toml": settings, "quiz.py": SPEC}))
    pupils = [Pupil(1), Pupil(2), Pupil(3)]
    out.grade(lay_out(Path("week1"), made_up.canvas_download(pupils)))
    download = made_up.canvas_download(pupils)
    quiz.grade(lay_out(Path("week2"), download | {list(download)[1]: work(3, "Waits for a person.")}))
    sheet = save_sheet(Path("sheet.csv"), made_up.canvas_sheet(pupils))
    both = "export", out.path, quiz.path, "--to"

    def grades(file, *headings):
        return [[row[heading] for heading in headings] for row in read_csv(Path(file))]

    said = run(*both, "canvas", "--sheet", sheet, "--out-of", 10, "--out-of", 5)
    assert "Quiz: Not final yet: oquillamaya_4102." in said
    assert grades("upload-canvas.csv", "ID", "Homework 1 (89)", "Quiz (88)")[1:] == [
        ["4101", "7.5", "3.75"],
        ["4102", "7.5", "4"],
        ["4103", "0", "0"],
    ]
    assert "could erase one: oquillamaya_4102" in run(*both, "canvas", "--out-of", 10)
    assert grades("upload-canvas.csv", "ID", "Quiz")[1:] == [["4103", "0"], ["4101", "7.5"]]
    run(*both, "csv")
    assert sorted(grades("term.csv", "canvas", "Homework 1 (out of 10)", "Quiz (out of 10)")) == [
        ["4101", "7.5", "7.5"],
        ["4102", "7.5", ""],
        ["4103", "0", "0"],
    ]
    assert "one column" in run("export", out.path, out.path, "--to", "canvas", "--sheet", sheet, exits=2)
    assert "for one assignment" in run(*both, "moodle", exits=2)
