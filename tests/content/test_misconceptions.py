"""Every common mistake, crossed with every answer that it can reach."""

from functools import cache
from itertools import count

import numpy as np
import pytest

from exercises._fisher.twelve import TWELVE_POINTS
from fisher_grader.result import Status
from tests.content.marking import check_of, course, mark
from tests.content.students import ANSWERS, MISTAKES, code_with

ROUND = "{0} = np.vectorize(lambda value: float(f'{{value:.3g}}'))({0})"


@cache
def wordings(id):
    """The first sentence of each message with this id, which is how a list of suspects names it."""
    variant = course().variant("ada")
    checks = [check_of(name) for name, _ in ANSWERS]
    known = [one for check in checks for one in (*_declared(check, variant), *check.mistakes)]
    return {one.message.split(". ")[0] for one in known if one.id == id}


@cache
def _declared(check, variant):
    return list(check.tells_apart(variant))


def marks(edits, student=None, rounded=False):
    variant = course().variant(student)
    data = dict(zip(TWELVE_POINTS.lesson, TWELVE_POINTS.values(variant), strict=True))
    data |= check_of("wine_eigenvalues").on.lesson
    for name, cell in ANSWERS:
        if not (rounded and check_of(name).calls(variant)):
            cells = [code_with(edits), cell, ROUND.format(name) if rounded else ""]
            yield name, mark(name, *cells, variant=variant, **data)


def names(judgement, ids):
    return any(
        judgement.mistake == id or any(map(judgement.message.count, wordings(id))) for id in ids.split()
    )


@pytest.mark.parametrize("student", [None, "ada"])
@pytest.mark.parametrize("rounded", [False, True])
def test_sound_code_earns_every_answer(student, rounded):
    assert {judgement.status for _, judgement in marks({}, student, rounded)} == {Status.CORRECT}


@pytest.mark.parametrize(("student", "rounded"), [(None, False), (None, True), ("ada", False)])
@pytest.mark.slow
def test_over_nine_in_ten_wrong_answers_hear_their_mistake(student, rounded):
    named = {}
    for label, (ids, edits) in MISTAKES.items():
        wrong = [(name, one) for name, one in marks(edits, student, rounded) if one.status != Status.CORRECT]
        assert all(one.status != Status.REVIEW for _, one in wrong)
        named |= {(label, at, name): names(one, ids) for at, (name, one) in enumerate(wrong)}
        assert rounded or any(names(one, ids) for _, one in wrong), f"{label} is never named"
    assert np.mean(list(named.values())) > 0.92, [case for case, heard in named.items() if not heard]


@pytest.mark.parametrize(
    ("name", "value", "mistake"),
    [
        ("wine_eigenvalues", [546.4, 243.2], "covariances-for-scatter"),
        ("wine_eigenvalues", [8.96, 1.71], "labels-assumed"),
        ("wine_eigenvalues", [12.01, 4.68, 3.00], "eigh-on-product"),
        ("wine_eigenvalues", [0.174, 0.065], "between-unweighted"),
        ("wine_eigenvalues", [9.159, 4.199], "mean-of-means"),
        ("wine_eigenvalues", 14.83, "between-one-mean"),
        ("wine_eigenvalues", [0.6875, 0.3125], "shares-for-eigenvalues"),
        ("wine_eigenvalues", [4.128, 9.082], "eigenvalues-unsorted"),
        ("wine_eigenvalues", [0.11, 0.06], "rows-out-of-step"),
        ("wine_pca_separation", 13.21, "discriminants-for-pca"),
        ("w_twelve", (0.992, -0.447), "rows-for-columns"),
        ("w_twelve", (-0.447, 0.894), "wrong-eigenvector"),
        ("w_twelve", (2.0, 1.0), "mean-gap-alone"),
        ("J_best", 0.5898, "k-class-convention"),
        ("J_best", "6/31", "not-the-best-direction"),
        ("S_B_twelve", [[4, 2], [2, 1]], "two-class-formula"),
        ("S_B_twelve", 15, "inner-for-outer"),
        ("cut_twelve", 0, "cut-misplaced"),
        ("cut_twelve", 7.332, "cut-misplaced"),
        ("cut_twelve", -3.666, "sign-reversed"),
        ("w_sum", [-8 / 3, -8 / 3], "sum-of-inverses"),
        ("w_twelve", (171, 108), "inverse-by-hand"),
        ("S_B_twelve", [[13, 7], [7, 4]], "sum-not-from-zero"),
        ("lda_parameters", 169, "symmetry-ignored"),
    ],
)
def test_typed_results_of_mistakes_are_named(name, value, mistake):
    assert mark(name, **{name: value}).mistake == mistake


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("J_diagonal", 0.149),
        ("J_diagonal", 27 / 182 + 1j),
        ("J_best", 0.196),
        ("J_best", 0.75),
        ("w_twelve", (8, 1)),
        ("w_twelve", (1.0, 0.0)),
        ("w_twelve", 125),
        ("wine_eigenvalues", [9.08, 4.15]),
    ],
)
def test_a_guess_or_a_slip_of_the_pen_gets_no_diagnosis(name, value):
    judgement = mark(name, **{name: value})
    assert (judgement.status, judgement.mistake) == (Status.INCORRECT, None)


@pytest.mark.parametrize(
    ("name", "body", "mistake"),
    [
        ("discriminant_directions", "values, np.linalg.qr(W)[0]", "made-orthogonal"),
        ("discriminant_directions", "values * 1.001, W", None),
        ("scatter_matrices", "within(X, y).round(), between(X, y).round()", None),
        ("between_rank", "rank(within(X, y))", "another-matrix"),
        ("fisher_direction", "W[:, 0] + next(leftovers)", "unrepeatable"),
    ],
)
def test_a_function_is_told_its_own_mistake_or_none(name, body, mistake):
    function = f"def {name}(X, y):\n    values, W = discriminants(X, y)\n    return {body}"
    judgement = mark(name, code_with({}), function, leftovers=count(1))
    assert judgement.status != Status.CORRECT
    assert judgement.mistake == mistake


def test_mistakes_with_the_same_result_are_all_offered():
    message = mark("S_B_twelve", S_B_twelve=[[4, 2], [2, 1]]).message
    assert "More than one mistake fits" in message
    assert "number of features" in message
    assert "textbooks" in message


def test_fitting_before_the_split_is_named():
    code = "held_out_scores = lambda X, y, held: X[held] @ (w := closed_form({})) / np.hypot.reduce(w)"
    assert mark("held_out_scores", code_with({}), code.format("X[~held], y[~held]")).status == Status.CORRECT
    assert mark("held_out_scores", code_with({}), code.format("X, y")).mistake == "fitted-before-split"


def test_every_declared_mistake_shows_in_some_answer():
    audits = course().audit(course().variant("ada"))
    assert len(audits) > 50
    assert [audit.mistake for audit in audits if not audit.caught_by] == []
