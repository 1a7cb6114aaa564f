"""No student is dealt numbers on which a known mistake gives the right answer."""

import pytest

from fisher_grader import Grader, load_assignment
from fisher_grader.starter import starter_cells
from fisher_grader.submission import Submission
from fisher_grader.variants import read_stamp, stamp
from tests.notebooks import notebook

SPEC = """
from fisher_grader.checks import Data, Mistake, Number
from fisher_grader.spec import Answer, Exercise

SIDE = Data({"side": 3}, lambda rng: [rng.randint(4, 7)])
PERIMETER = Mistake("perimeter", "This is the perimeter.", lambda side: 4 * side)
HARMLESS = Mistake("harmless", "This changes nothing.", lambda side: side * side)
check = Number(lambda side: side**2, SIDE, MISTAKES)
exercise = Exercise("A square", "easy", "Its side is {{side}}.", [Answer("area", 1, "Its area.", check)])
"""
STUDENTS = [f"student-{number}" for number in range(30)]


def squares(folder, mistakes):
    folder.mkdir()
    (folder / "assignment.toml").write_text('secret = "sixteen characters or more"')
    (folder / "square.py").write_text(SPEC.replace("MISTAKES", mistakes))
    return load_assignment(folder)


@pytest.fixture
def wary(tmp_path):
    return squares(tmp_path / "wary", "[PERIMETER, HARMLESS]")


def side(assignment, variant):
    return assignment.exercises[0].answers[0].check.data.values(variant)[0]


def test_only_those_who_would_get_unfair_numbers_draw_again(wary):
    first = [side(wary, wary.variant(student)) for student in STUDENTS]
    dealt = [side(wary, wary.deal(student)) for student in STUDENTS]
    assert (set(first), set(dealt)) == ({4, 5, 6}, {5, 6})
    assert all(one in (4, other) for one, other in zip(first, dealt, strict=True))


def test_a_stamp_gives_back_the_numbers_even_when_the_mistakes_have_changed(wary, tmp_path):
    unwary = squares(tmp_path / "unwary", "[]")
    for student in STUDENTS:
        dealt = wary.deal(student)
        assert side(unwary, unwary.variant(*read_stamp([stamp(dealt)]))) == side(wary, dealt)


def test_a_notebook_is_marked_on_its_own_numbers_and_a_lucky_answer_goes_to_a_person(wary):
    student = next(one for one in STUDENTS if side(wary, wary.variant(one)) == 4)
    earlier = [f'# fisher-grader variant: "{student}" (keep this line)\nside = 4']
    today = [source for kind, source in starter_cells(wary, student, self_check=False) if kind == "code"]

    with Grader(wary) as grader:

        def status(cells, answer):
            return grader.grade(Submission(student, notebook(*cells, answer))).answers[0].status

        assert status(earlier, "area = side**2") == "review"
        assert status(earlier, "area = side**3") == "incorrect"
        assert status(today, "area = side**2") == "correct"
        assert status(today, "area = 4 * side") == "incorrect"
