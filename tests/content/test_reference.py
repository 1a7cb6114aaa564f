from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.datasets import load_iris, load_wine
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from exercises import _fisher as reference
from exercises._fisher.fisher import scatter
from exercises._fisher.samples import cases, rank_cases, two_class_cases
from exercises._fisher.twelve import LESSON_LABELS, LESSON_POINTS, TWELVE_POINTS
from fisher_grader.checks import exact
from fisher_grader.symbolic import Context
from fisher_grader.variants import Variant
from tests.content.marking import check_of

generators = st.integers(0, 2**32 - 1).map(np.random.RandomState)
few = settings(max_examples=8)


def test_the_twelve_points_give_the_lessons_figures_exactly():
    X, y = exact(LESSON_POINTS), LESSON_LABELS
    assert (3 * reference.within(X, y)).tolist() == [[62, 23], [23, 74]]
    assert reference.between(X, y).tolist() == [[12, 6], [6, 3]]
    assert reference.ratio(X, y, np.array([1, 1])) == Fraction(27, 182)
    assert reference.best_ratio(X, y) == Fraction(266, 1353)
    across, up = reference.direction(X, y)
    assert across / up == Fraction(125, 16)
    assert reference.cut(X, y) == pytest.approx(462 / np.hypot(125, 16))


def test_iris_and_wine_give_the_published_figures():
    assert reference.discriminant_values(*load_iris(return_X_y=True)) == pytest.approx(
        [32.192, 0.28539], 1e-4
    )
    X, y = check_of("wine_eigenvalues").on.lesson.values()
    assert np.array_equal(X, load_wine().data)
    assert np.array_equal(y, load_wine().target + 1)
    X = reference.standardised(X)
    assert reference.discriminant_values(X, y) == pytest.approx([9.0817, 4.1285], abs=5e-5)
    assert reference.pca_separation(X, y) == pytest.approx(6.96, abs=5e-3)


@few
@given(generators)
def test_the_discriminants_are_scikit_learns(rng):
    for X, y in cases(rng):
        values, W = reference.discriminants(X, y)
        model = LinearDiscriminantAnalysis(solver="eigen").fit(X, y)
        theirs = model.scalings_[:, : len(values)]
        assert values / values.sum() == pytest.approx(model.explained_variance_ratio_)
        assert abs((W * theirs).sum(axis=0)) == pytest.approx(np.linalg.norm(theirs, axis=0))


@few
@given(generators)
def test_the_lda_weight_is_scikit_learns(rng):
    for X, y in two_class_cases(rng):
        theirs = LinearDiscriminantAnalysis(solver="lsqr").fit(X, y).coef_[0]
        assert reference.lda_weight(X, y) == pytest.approx(theirs)


@few
@given(generators)
def test_the_two_scatters_add_up_to_the_total(rng):
    for X, y in cases(rng):
        assert reference.within(X, y) + reference.between(X, y) == pytest.approx(scatter(X))


@few
@given(generators)
def test_the_rank_cases_reach_the_bound_and_fall_short_of_it_with_a_clear_gap(rng):
    shortfalls = set()
    for X, y in rank_cases(rng):
        values = np.linalg.svd(reference.between(X, y), compute_uv=False)
        assert not ((values > 1e-14 * values[0]) & (values < 1e-2 * values[0])).any()
        shortfalls.add(min(len(set(y)) - 1, X.shape[1]) - reference.between_rank(X, y))
    assert shortfalls == {0, 1, 2}


@few
@given(st.text(min_size=1), st.tuples(st.integers(-9, 9), st.integers(1, 9)))
def test_no_direction_beats_fishers(student, w):
    X, y = TWELVE_POINTS.values(Variant(student, "secret"))
    assert reference.ratio(X, y, np.array(w)) <= reference.best_ratio(X, y)


@pytest.mark.parametrize("student", [None, "ada", "bob"])
def test_the_symbolic_engine_agrees_on_exact_data(student):
    X, y = TWELVE_POINTS.values(Variant(student, "secret"))
    context = Context({})
    given = {
        "S_W": reference.within(X, y),
        "d": reference.mean_gap(X, y),
        "w": np.array([1, 1], dtype=object),
    }
    for name, value in given.items():
        context = context.define(name, context.read(value.reshape(2, -1)))
    assert context.equal("(w^T d)^2 / (w^T S_W w)", reference.ratio(X, y, given["w"])).holds
    assert context.equal("d^T S_W^{-1} d", reference.best_ratio(X, y)).holds
    assert context.equal("S_W^{-1} d", reference.direction(X, y).reshape(2, 1)).holds
    assert context.equal(f"{np.bincount(y).prod()} * d d^T / 12", reference.between(X, y)).holds
    assert context.equal("d d^T", reference.between(X, y)).holds is False
