"""Whatever the secret and the student, sound work passes and mistakes fail."""

import hashlib

import numpy as np
import pytest

from exercises._fisher.twelve import TWELVE_POINTS
from fisher_grader.result import Status
from fisher_grader.variants import Variant, stamp, stamped
from tests.content.marking import check_of, mark
from tests.content.sound import SOUND
from tests.content.students import CODE, MISTAKES, code_with

SECRET = "a secret for these tests"
STUDENTS = [Variant(f"student-{number}", SECRET) for number in range(200)]


@pytest.mark.slow
def test_sound_functions_pass_on_200_secrets():
    for seed in range(200):
        for name, code in SOUND[seed % 5 :: 5]:
            judgement = mark(name, CODE, code, variant=Variant(None, f"secret {seed}"))
            assert judgement.status == Status.CORRECT, (seed, code, judgement.message)


@pytest.mark.slow
def test_each_mistake_fails_on_a_secret_of_its_own():
    check = check_of("discriminant_directions")
    labels = [label for label in MISTAKES if label != "exact zero"]
    for seed, label in enumerate(labels):
        cells = code_with(MISTAKES[label][1]), "discriminant_directions = discriminants"
        variant = Variant(None, f"secret {seed}")
        X, y = check.calls(variant)[2]
        judgement = mark("discriminant_directions", *cells, variant=variant, X=X, y=y)
        assert judgement.status in (Status.INCORRECT, Status.PARTIAL, Status.ERROR), (seed, label)


def test_marking_data_follows_the_secret_and_not_the_student():
    def data(student, secret):
        return check_of("scatter_matrices").calls(Variant(student, secret))[3][0]

    assert np.array_equal(data("ada", SECRET), data("bob", SECRET))
    assert not np.array_equal(data("ada", SECRET), data("ada", "another secret"))


def test_each_student_has_their_own_hand_friendly_points():
    seen = set()
    for variant in STUDENTS:
        X, y = TWELVE_POINTS.values(variant)
        seen.add(tuple(X.flat))
        means = [X[y == label].sum(axis=0) / sum(y == label) for label in (0, 1)]
        assert all(value in range(13) for value in [*X.flat, *np.ravel(means)])
        assert sorted(np.bincount(y)) == [5, 7]
    assert len(seen) == len(STUDENTS)


@pytest.mark.parametrize("name", ["J_diagonal", "w_twelve"])
@pytest.mark.parametrize("label", ["covariances", "times class size", "last row skipped", "running sum"])
def test_a_variant_shows_mistakes_even_when_rounded(name, label):
    value = {"J_diagonal": "[ratio(X, y, np.ones(2))]", "w_twelve": "closed_form(X, y)"}[name]
    for variant in STUDENTS[:8]:
        X, y = TWELVE_POINTS.values(variant)
        cell = f"{name} = [float(f'{{t:.3g}}') for t in {value}]"
        judgement = mark(name, code_with(MISTAKES[label][1]), cell, variant=variant, X=X.astype(float), y=y)
        assert judgement.status == Status.INCORRECT


@pytest.mark.parametrize("name", ["J_diagonal", "S_B_twelve", "w_twelve", "projected_scatters", "w_second"])
def test_no_variant_hides_a_mistake_that_another_shows(name):
    shown = [
        {mistake.id for mistake, apart in check_of(name).tells_apart(variant).items() if apart}
        for variant in STUDENTS[:20]
    ]
    assert set.union(*shown) == set.intersection(*shown)


def test_the_numbers_of_a_starter_that_is_already_handed_out_never_change():
    handed_out = "".join(map(TWELVE_POINTS.code, STUDENTS[:30]))
    assert hashlib.sha256(handed_out.encode()).hexdigest()[:16] == "28fd01e93bc78492"


def test_the_lessons_answer_is_wrong_for_a_variant():
    assert mark("J_diagonal", J_diagonal="27/182", variant=STUDENTS[0]).status == Status.INCORRECT


@pytest.mark.parametrize("student", ["ada", "Zoë O'Neil", '李 "x" \\', "two\nlines", "007"])
def test_a_stamp_gives_back_its_student(student):
    line = stamp(Variant(student, SECRET))
    assert len(line.splitlines()) == 1
    assert stamped(["x = 1", f"import numpy\r\n{line}\r\nX = 2"]) == student


def test_the_lesson_has_no_stamp():
    assert stamped([stamp(Variant(None, SECRET)), "# fisher-grader variant: ?"]) is None
