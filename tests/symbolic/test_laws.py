"""The engine against independent evaluation, on random formulas."""

from contextlib import suppress
from itertools import pairwise
from random import Random

import mpmath
import pytest
from fisher_grader.symbolic.evaluation import Evaluation, entries
from flint import arb, ctx, fmpq, fmpq_mat
from hypothesis import given, settings
from hypothesis import strategies as st

from fisher_grader.symbolic import Verdict, latex, plain
from fisher_grader.symbolic.algebra.normal import normal
from fisher_grader.symbolic.algebra.spelling import form_tree, polynomial_tree
from fisher_grader.symbolic.budget import budget
from fisher_grader.symbolic.errors import OutOfReach, Undefined
from tests.symbolic.contexts import MATRICES, SCALARS, SUMS, TWO_CLASSES
from tests.symbolic.formulas import SCALAR_LEAVES, SCALAR_RULES, array_point, dot, random_formula

ROUNDS = 250


@pytest.fixture(autouse=True)
def precision():
    with ctx.workprec(400):
        yield


def evaluate(tree, point, size=0):
    with budget():
        return Evaluation(size, lambda symbol, position: point[symbol.name]).value(tree)


def through_normal_form(tree):
    with budget():
        form = normal(tree)
        return polynomial_tree(form.scalar) if tree.is_scalar else form_tree(form)


def array_cases(seed, shapes="svm", depth=3):
    """Formulas with a point at which they are defined, and their value there."""
    random = Random(seed)
    for _ in range(ROUNDS):
        formula, size = random_formula(random, random.choice(shapes), depth), random.randint(2, 4)
        point = array_point(random, size)
        with suppress(ZeroDivisionError):
            yield formula, point, size, formula.value(point)


def same(found, expected):
    return found == expected or not any(entries(found) + entries(expected))


def test_reading_and_printing_keep_the_value():
    for formula, point, size, expected in array_cases("printing"):
        tree = MATRICES.read(formula.text)
        for text in (formula.text, latex(tree), plain(tree)):
            assert evaluate(MATRICES.read(text), point, size) == expected, text


def test_the_normal_form_of_a_matrix_formula_keeps_its_value():
    checked = 0
    for formula, point, size, expected in array_cases("normal form"):
        with suppress(OutOfReach):
            found = evaluate(through_normal_form(MATRICES.read(formula.text)), point, size)
            if isinstance(found, fmpq | fmpq_mat):
                assert same(found, expected), formula.text
            else:
                assert all(a.overlaps(arb(b)) for a, b in zip(entries(found), entries(expected), strict=True))
            checked += 1
    assert checked > ROUNDS * 0.8


@pytest.mark.parametrize("variable", ["w", "c"])
def test_a_gradient_is_the_limit_of_difference_quotients(variable):
    step = fmpq(1, 10**60)
    for formula, point, size, value in array_cases(variable, shapes="s"):
        direction = point["d"] if variable == "w" else 1
        quotient = (formula.value(point | {variable: point[variable] + direction * step}) - value) / step
        # The rule for a determinant's derivative needs the matrix to have an inverse.
        with suppress(*[Undefined] * ("det" in formula.text)):
            found = evaluate(MATRICES.read(rf"\nabla_{variable} [{formula.text}]"), point, size)
            slope = dot(found, direction) if variable == "w" else found
            assert abs(slope - quotient) < (1 + abs(slope)) / 10**30, formula.text


def test_the_normal_form_of_a_scalar_formula_keeps_its_value_for_either_sign():
    random, checked = Random("scalars"), 0
    for _ in range(2 * ROUNDS):
        formula = random_formula(random, "s", 4, SCALAR_RULES, SCALAR_LEAVES)
        point = {name: fmpq(random.choice([-1, 1]) * random.randint(1, 300), 101) for name in "xy"}
        with suppress(ZeroDivisionError, OutOfReach), mpmath.workdps(120):
            numbers = {name: mpmath.mpf(int(value.p)) / int(value.q) for name, value in point.items()}
            expected = formula.value(
                numbers | {"2": mpmath.mpf(2), "(-1)": mpmath.mpf(-1), r"\pi": +mpmath.pi}
            )
            tree = SCALARS.read(formula.text)
            for rewritten in (
                through_normal_form(tree),
                SCALARS.read(latex(tree)),
                SCALARS.read(plain(tree)),
            ):
                found = float(evaluate(rewritten, point))
                assert found == pytest.approx(float(expected), rel=1e-9, abs=1e-40), formula.text
            checked += 1
    assert checked > ROUNDS


def test_a_verdict_agrees_with_the_values():
    """Small formulas are often equal by chance, which tries proofs as well as counterexamples."""
    cases, proofs = list(array_cases("verdicts", shapes="m", depth=2)), 0
    point = array_point(Random(0), 5)
    values = {}
    for formula, *_ in cases:
        with suppress(ZeroDivisionError):
            values[formula.text] = formula.value(point)
    ordered = sorted(values, key=lambda text: values[text][0, 0])
    for left, right in pairwise(ordered):
        verdict = MATRICES.equal(left, right)
        assert verdict.holds is (values[left] == values[right]), (left, right)
        proofs += verdict.basis == "proof"
    assert proofs > 10


COMMANDS = r"""
    S_W J L n_k \mu_k \sum \sum_k \sum_{k=1}^K \frac \sqrt \nabla_w \log \sin tr det inv max \hat \mathbf
    \begin{bmatrix} \end{bmatrix} \\ \binom \underbrace \over \in diff eye 1e9 ^{-1} ^{1/2}
"""
PIECES = [*"wdcxyAIeT012+-*/^_()[]{}|',.!@&= ²ᵀ⁻¹₀√∇∂Σ‖⟨⟩½…%", *COMMANDS.split()]


@settings(max_examples=600)
@given(
    st.sampled_from([MATRICES, SCALARS, SUMS, TWO_CLASSES]),
    st.lists(st.sampled_from(PIECES), max_size=9).map("".join) | st.text(max_size=6),
)
def test_any_text_gives_a_verdict_or_a_value_error(context, text):
    try:
        tree = context.read(text)
    except ValueError as error:
        assert str(error)
    else:
        assert context.equal(tree, text).holds is not False
        assert isinstance(context.proportional(tree, "1"), Verdict)
