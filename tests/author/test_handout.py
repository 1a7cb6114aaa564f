import pytest

from fisher_grader import Grader, GraderError, load_assignment, read_submission
from fisher_grader.authoring.handout import write_handout
from fisher_grader.authoring.validate import validate
from fisher_grader.notebook import read_notebook
from fisher_grader.variants import stamped
from tests.author.editing import edit, settle
from tests.notebooks import run_cli


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_text("utf-8") for path in files}


def owner(path):
    return stamped(cell.source for cell in read_notebook(path.read_bytes()).cells)


def test_it_holds_the_starter_and_the_data_and_nothing_of_the_authors(week, tmp_path):
    (week / "data").mkdir()
    (week / "data" / "points.csv").write_text("1,2")
    settle(week, 'files = ["data/points.csv"]')
    done = run_cli("handout", "out", "--assignment", week, cwd=tmp_path)
    assert done.stdout == "Wrote answers.ipynb, data/points.csv, self-check.json to out.\n"
    files = contents(tmp_path / "out")
    assert files.keys() == {"answers.ipynb", "data/points.csv", "self-check.json"}
    private = [load_assignment(week).secret, "a @ b", "left out", str(tmp_path)]
    assert [text for text in private if text in "".join(files.values())] == []


def test_without_a_self_check_it_needs_nothing_of_ours(week, tmp_path):
    run_cli("handout", "out", "--no-self-check", "--assignment", week, cwd=tmp_path)
    ((name, text),) = contents(tmp_path / "out").items()
    assert (name, "fisher_grader" in text, "Hint 1 of" in text) == ("answers.ipynb", False, True)


def test_each_students_folder_comes_back_graded_on_their_own_numbers(week, tmp_path):
    assignment = load_assignment(week)
    write_handout(assignment, tmp_path / "out", ["ada", "zoë"])
    for student in ("ada", "zoë"):
        edit(tmp_path / "out" / student / "answers.ipynb", "c = ...", "c = a @ b / (a @ a)")
    with Grader(assignment, jobs=1) as grader:
        results = grader.grade_all(map(read_submission, (tmp_path / "out").iterdir()))
        marks = {result.student: (result.variant, result.score, result.flags) for result in results}
    assert marks == {"ada": ("ada", 1, ()), "zoë": ("zoë", 1, ())}


def test_a_roster_gives_each_student_a_folder_inside_the_handout(week, tmp_path):
    (tmp_path / "class.csv").write_text('ID,Name\ns1,"Doe, A"\n../s2,"Roe, B"\n')
    done = run_cli("handout", "out", "--roster", "class.csv", "--assignment", week, cwd=tmp_path)
    assert done.returncode == 0
    notebooks = (tmp_path / "out").glob("*/answers.ipynb")
    assert {path.parent.name: owner(path) for path in notebooks} == {"s1": "s1", "_s2": "../s2"}


def test_a_late_student_can_be_added_and_changed_work_is_never_overwritten(week, tmp_path):
    assignment, out = load_assignment(week), tmp_path / "out"
    write_handout(assignment, out, ["ada"])
    write_handout(assignment, out, ["ada", "bo"])
    assert owner(out / "bo" / "answers.ipynb") == "bo"
    edit(out / "bo" / "answers.ipynb", "c = ...", "c = 1")
    before = contents(out)
    with pytest.raises(GraderError, match="already there"):
        write_handout(assignment, out, ["cy", "bo"])
    assert contents(out) == before


@pytest.mark.parametrize("students", [["ada", "ada"], ["ada", "Ada"], ["a/b", "a:b"]])
def test_students_who_would_share_a_folder_are_refused(week, tmp_path, students):
    before = contents(tmp_path)
    with pytest.raises(GraderError, match="folder"):
        write_handout(load_assignment(week), tmp_path / "out", ["first", *students])
    assert contents(tmp_path) == before


@pytest.mark.parametrize(
    "name", ["projection.py", "./projection.py", "_sums.py", "solution.ipynb", "old.toml"]
)
def test_a_file_that_would_give_answers_away_is_refused(week, tmp_path, name):
    (week / "_sums.py").write_text("")
    (week / "old.toml").write_bytes((week / "assignment.toml").read_bytes())
    settle(week, f'files = ["{name}"]')
    with pytest.raises(GraderError, match=r"assignment\.toml: files: .* students cannot have it"):
        write_handout(load_assignment(week), tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_validation_finds_such_a_file_in_the_spec_that_names_it(week):
    edit(week / "projection.py", "    hints=", '    files=["projection.py"],\n    hints=')
    assert validate(week, ["ada"])[0].text.startswith("projection.py: files: `projection.py` is a spec")


def test_it_is_not_written_among_the_specs(week):
    for out in (week, week.parent):
        with pytest.raises(GraderError, match="holds the specs"):
            write_handout(load_assignment(week), out)


def test_personal_numbers_need_a_list_of_students(week, tmp_path):
    settle(week, "personal = true")
    with pytest.raises(GraderError, match="--roster"):
        write_handout(load_assignment(week), tmp_path / "out")


def test_a_reference_that_fails_stops_the_handout_with_its_reason(week, tmp_path):
    (week / "broken.py").write_text(
        "from fisher_grader.checks import Number\nfrom fisher_grader.spec import Answer, Exercise\n"
        "exercise = Exercise('Broken', 'easy', 'Divide.', [Answer('x', 1, 'It.', Number(lambda: 1 / 0))])"
    )
    with pytest.raises(GraderError, match=r"ZeroDivisionError.*validate"):
        write_handout(load_assignment(week), tmp_path / "out")
