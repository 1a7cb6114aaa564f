import json

import nbclient
import nbformat
import pytest

from fisher_grader import GraderError, load_assignment
from fisher_grader.grading.written import written_answers
from fisher_grader.notebook import read_notebook
from fisher_grader.starter import notebook_text, starter_cells, starter_notebook, write_starter
from fisher_grader.submission import Submission
from fisher_grader.variants import stamped
from tests.author.editing import edit, settle


def answers_of(assignment):
    return [answer for exercise in assignment.exercises for answer in exercise.answers]


@pytest.mark.parametrize("self_check", [True, False])
def test_it_is_a_valid_notebook_that_a_save_leaves_unchanged(assignment, self_check):
    text = starter_notebook(assignment, "zoë", self_check)
    nbformat.validate(json.loads(text))
    assert nbformat.writes(nbformat.reads(text, 4)) + "\n" == text


@pytest.mark.parametrize("student", [None, "ada"])
def test_it_runs_cleanly_and_earns_nothing(assignment, grader, student):
    result = grader.grade(Submission("starter", starter_notebook(assignment, student).encode()))
    assert {mark.status for mark in result.answers} == {"missing"}
    assert (result.score, result.notes, result.flags, result.variant) == (0, (), (), student)
    assert all(mark.work for mark in result.answers), "every answer has a place that feedback can point to"


def test_it_runs_in_a_real_kernel_and_each_check_reports(assignment, tmp_path):
    write_starter(assignment, tmp_path / "answers.ipynb", "ada")
    notebook = nbclient.execute(nbformat.read(tmp_path / "answers.ipynb", 4), cwd=tmp_path)
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", ())]
    assert [output.output_type for output in outputs] == ["display_data"] * (len(assignment.exercises) + 1)


def test_each_written_answer_has_one_unanswered_cell_that_nothing_of_ours_continues(assignment):
    places = written_answers(read_notebook(starter_notebook(assignment, self_check=False).encode()))
    assert list(places) == [answer.name for answer in answers_of(assignment) if answer.check.written]
    assert {(len(found), found[0].text, found[0].sequel) for found in places.values()} == {(1, "", ())}


def test_a_prompt_that_quotes_an_answers_comment_is_not_that_answer(week):
    edit(week / "projection.py", "Take $a", "Write `<!-- answer: c -->` in a cell. Take $a")
    assert not written_answers(read_notebook(starter_notebook(load_assignment(week)).encode()))


@pytest.mark.parametrize("student", ["ada", 'o"neil --> <!-- answer: why_rank -->', "李\\"])
def test_every_cell_with_a_students_numbers_says_whose_they_are(assignment, student):
    lesson = {source for _, source in starter_cells(assignment)}
    own = [source for _, source in starter_cells(assignment, student) if source not in lesson]
    assert len(own) > 8
    assert {stamped([source]) for source in own[1:]} == {student}
    notebook = read_notebook(starter_notebook(assignment, student).encode())
    assert len(written_answers(notebook)["why_rank"]) == 1


def test_the_lessons_numbers_carry_no_stamp(assignment):
    assert stamped(source for _, source in starter_cells(assignment)) is None


def test_where_numbers_are_personal_it_is_not_written_with_the_lessons(week, tmp_path):
    settle(week, "personal = true")
    with pytest.raises(GraderError, match="--student"):
        write_starter(load_assignment(week), tmp_path / "answers.ipynb")


def test_spaces_around_an_id_do_not_change_the_numbers(assignment):
    assert starter_notebook(assignment, " ada ") == starter_notebook(assignment, "ada")


@pytest.mark.parametrize("student", ["", " ", "a\nb", "x" * 201, "\udcff"])
def test_an_id_that_a_stamp_cannot_carry_is_refused(assignment, student):
    with pytest.raises(GraderError, match="not a student's id"):
        starter_notebook(assignment, student)


def test_each_exercise_ends_with_its_check_or_else_its_hints(assignment):
    checks = [source for _, source in starter_cells(assignment) if source.startswith("check(")]
    assert checks == [*(f'check("{exercise.name}")' for exercise in assignment.exercises), "check()"]
    unchecked = "".join(source for _, source in starter_cells(assignment, self_check=False))
    assert "fisher_grader" not in unchecked
    assert all(hint in unchecked for exercise in assignment.exercises for hint in exercise.hints)


def test_options_are_listed_one_to_a_line(assignment):
    text = "\n".join(source for _, source in starter_cells(assignment.only(["recall"])))
    assert text.count("**(a)**") == text.count("\n- **(a)**") == 4


def test_checks_find_another_assignment_by_a_relative_path(week, tmp_path):
    write_starter(load_assignment(week), tmp_path / "my work" / "answers.ipynb")
    cells = read_notebook((tmp_path / "my work" / "answers.ipynb").read_bytes()).cells
    assert cells[-3].source == 'check("projection", assignment="../week")'
    assert cells[-1].source == 'check(assignment="../week")'


def test_the_data_is_put_beside_it_and_may_be_there_already(assignment, tmp_path):
    write_starter(assignment, tmp_path / "first.ipynb")
    write_starter(assignment, tmp_path / "second.ipynb")
    assert (tmp_path / "wine.csv").read_bytes() == assignment.files["wine.csv"]


@pytest.mark.parametrize("name", ["answers.ipynb", "wine.csv"])
def test_nothing_is_written_when_a_file_is_in_the_way(assignment, tmp_path, name):
    (tmp_path / name).write_text("my work")
    with pytest.raises(GraderError, match=f"{name} is already there"):
        write_starter(assignment, tmp_path / "answers.ipynb")
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {name: "my work"}


def test_a_place_that_cannot_be_written_is_named(assignment, tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(GraderError, match="file cannot be written"):
        write_starter(assignment, tmp_path / "file" / "answers.ipynb")


def test_cells_with_the_same_text_have_different_ids():
    first, second = json.loads(notebook_text([("code", "1"), ("code", "1")]))["cells"]
    assert first["id"] != second["id"]
