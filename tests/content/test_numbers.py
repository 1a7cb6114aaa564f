"""The rules for numbers, whatever holds them."""

from decimal import Decimal
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
import sympy as sp
from hypothesis import assume, given
from hypothesis import strategies as st

from fisher_grader.checks import Array, Direction, Eigenvectors, Number
from fisher_grader.checks.check import Given
from fisher_grader.result import Projection, Status
from fisher_grader.variants import Variant
from tests.content.marking import mark

J = 27 / 182
RIGHT = {
    "J_diagonal": [
        *(
            Fraction(27, 182),
            sp.Rational(27, 182),
            " 54 / 364 ",
            J,
            0.148,
            0.1484,
            0.1483,
            9 / 60.667,
            "0.1480",
            "0.148",
            "0,148",
        ),
        *(Decimal("0.1484"), sp.Float(0.148), sp.Rational(27, 182).evalf(3), complex(J)),
        *(np.float32(J), float(np.float32(J)), np.float32(0.148), np.array([[J]]), pd.Series([J]), [[J]]),
        *(r"$J = \frac{27}{182} \approx 0.15$", r"\dfrac{3^2}{182/3}", "J ≈ 0.148", "**27/182**"),
    ],
    "w_twelve": [
        *(
            (125, 16),
            [992, 127],
            [0.992, 0.127],
            [-7.81, -1],
            [1.7e308, 1.7e308 * 0.128],
            [125 * 10**400, 16 * 10**400],
        ),
        *(sp.Matrix([125, 16]).normalized(), np.array([[125 + 0j, 16]]), ["125/1353", "16/1353"]),
        *("[0.992 0.127]", r"w \propto \begin{pmatrix} 125 \\ 16 \end{pmatrix}"),
    ],
    "S_B_twelve": [
        *(pd.DataFrame([[12, 6], [6, 3]]), sp.Matrix([[12, 6], [6, 3]]), "[[12. 6.]\n [ 6. 3.]]"),
        r"3 \begin{bmatrix} 4 & 2 \\ 2 & 1 \end{bmatrix}",
    ],
    "wine_eigenvalues": [[9.08, 4.12847], np.float32([[9.0817], [4.1285]])],
    "lda_parameters": [91, 91.0, np.int8(91), "91"],
}
WRONG = {
    "J_diagonal": [
        *(0.149, 9 / 60.2, 0.15, Fraction(J), "148/1000", J + 0.1j, [J, J]),
        *(sp.Rational(27, 182) + sp.sqrt(2) / 10**9, sp.Symbol("J"), sp.zoo, float("nan"), Decimal("1e400")),
        *(None, True, (), {"J": J}, print, "", "banana", "27/0", "9**9**9", "(" * 500, "__import__('os')"),
    ],
    "w_twelve": [[0, 0], [0.99, 0.13], [0.991, 0.133], [-3e-13, 1e-12], [125j, 16j], [np.inf, 1]],
    "S_B_twelve": [
        np.empty((0, 2)),
        [12, 6, 6, 3],
        [[12, 6], [6]],
        [[12, 6], [6, 3.001]],
        np.full((2, 2), 1e308),
    ],
    "wine_eigenvalues": [[9.08, 4.1], [4.1285, 9.0817], [9.0817, 4.1285, 0]],
    "lda_parameters": [91.01, 90],
}


def each(values):
    return [
        pytest.param(name, one, id=f"{name}-{at}") for name in values for at, one in enumerate(values[name])
    ]


def status(check, value):
    return check.judge(Given(value), Variant(None, "")).status


@pytest.mark.parametrize(("name", "value"), each(RIGHT))
def test_a_right_value_is_right_in_any_form(name, value):
    assert mark(name, **{name: value}).status == Status.CORRECT


@pytest.mark.parametrize(("name", "value"), each(WRONG))
def test_a_wrong_value_is_wrong_and_learns_nothing_of_the_answer(name, value):
    judgement = mark(name, **{name: value})
    assert judgement.status == Status.INCORRECT
    assert not any(figure in judgement.message for figure in ("27", "148", "125", "12", "9.08", "91"))


@pytest.mark.parametrize("value", ["The ratio is 27/182.", r"\operatorname{ratio}(27, 182)", sp.gamma(sp.pi)])
def test_what_may_be_right_but_cannot_be_read_goes_to_a_person(value):
    assert mark("J_diagonal", J_diagonal=value).status == Status.REVIEW


@pytest.mark.parametrize(
    ("name", "value", "advice"),
    [
        ("J_diagonal", 0.15, "three significant digits"),
        ("J_diagonal", Fraction(2700001, 18200000), "exactly right"),
        ("J_diagonal", None, "`return`"),
        ("J_diagonal", (0, 148), "Decimals take a point"),
        ("w_twelve", [0, 0], "zero vector"),
        ("S_B_twelve", [[12, 6], [0, 3]], "symmetric"),
        ("S_B_twelve", [[84, 42], [42, 21]], "same factor"),
        ("S_B_twelve", np.ones((12, 12)), "12×12 matrix, but a 2×2 matrix"),
        ("projected_scatters", [24, 2], "Check each step"),
    ],
)
def test_a_wrong_value_hears_something_useful(name, value, advice):
    assert advice in mark(name, **{name: value}).message


def test_a_direction_is_drawn_as_the_student_gave_it():
    figure = mark("w_twelve", w_twelve=[-1, 4]).figure
    assert isinstance(figure, Projection)
    assert (figure.direction, len(figure.points)) == ((-0.25, 1), 12)


values = st.floats(1e-6, 1e6) | st.floats(-1e6, -1e-6)


@given(values, st.integers(3, 12))
def test_any_rounding_to_three_digits_or_more_is_right(true, digits):
    assert status(Number(lambda: true), float(f"{true:.{digits}g}")) == Status.CORRECT


@given(values, st.floats(-3, 3))
def test_a_value_is_right_just_when_it_is_within_half_a_unit_of_the_third_digit(true, units):
    unit = 10.0 ** Decimal(f"{true:.9e}").adjusted() / 100
    assume(abs(abs(units) - 0.5) > 1e-3 and true % 1)
    assert (status(Number(lambda: true), true + units * unit) == Status.CORRECT) == (abs(units) < 0.5)


@given(st.floats(0, 360), values)
def test_a_direction_is_right_at_any_scale_and_wrong_when_turned(degrees, scale):
    def towards(degrees):
        return np.array([np.cos(np.radians(degrees)), np.sin(np.radians(degrees))])

    check = Direction(lambda: towards(degrees))
    assert status(check, scale * towards(degrees)) == Status.CORRECT
    assert status(check, tuple(float(f"{x:.3g}") for x in scale * towards(degrees))) == Status.CORRECT
    assert status(check, np.pi * scale * towards(degrees + 0.3)) == Status.INCORRECT


@given(st.text(alphabet="0123456789.,/*-+^e()[]{}\\ =$frac&", max_size=30))
def test_no_text_crashes_the_reader(text):
    assert status(Number(lambda: np.pi * 1e-40), text) in (Status.INCORRECT, Status.REVIEW)


def test_an_array_that_is_rounded_to_a_decimal_place_is_asked_for_three_digits_in_every_entry():
    check = Array(lambda: [123.456, 0.0312, 0.0004])
    assert status(check, (123, 0.0312, 0.0004)) == Status.CORRECT
    judgement = check.judge(Given((123.46, 0.03, 0.0)), Variant(None, ""))
    assert judgement.status == Status.INCORRECT
    assert "three significant digits in every entry" in judgement.message


@pytest.mark.parametrize(
    ("columns", "expected"),
    [
        ([[1, 1, 0], [1, -3, 0], [0, 0, -1e-9]], Status.CORRECT),
        ([[1, 1, 0], [2, 2, 0], [0, 0, 1]], Status.INCORRECT),
        ([[1, 0, 0], [0, 0, 1], [0, 1, 0]], Status.INCORRECT),
        ([[1, 0, 0], [0, 1, 0], [0, 0, 0]], Status.INCORRECT),
    ],
)
def test_eigenvectors_may_be_any_basis_where_eigenvalues_tie(columns, expected):
    assert status(Eigenvectors(lambda: ([5, 5, 2], np.eye(3))), np.transpose(columns)) == expected


def test_a_reference_that_gives_no_number_is_our_fault_and_not_a_wrong_answer():
    with pytest.raises(ValueError, match="the reference gives"):
        status(Number(lambda: np.nan), 1)
