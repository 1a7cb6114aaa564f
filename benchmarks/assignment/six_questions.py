"""The questions of `questions.py`, as an instructor would set them for fisher-grader."""

import numpy as np

from fisher_grader.assignment import BUNDLED
from fisher_grader.checks import Array, Data, Direction, Expression, Function, Number
from fisher_grader.spec import Answer, Exercise

from ._fisher import between, between_rank, direction, discriminant_values, ratio, within
from ._fisher.samples import EXAMPLES, cases, projection, spectrum
from ._fisher.symptoms import ANY_ANSWER, ANY_FUNCTION, DIRECTION, EIGENVALUES, RANK, SCATTERS
from ._fisher.twelve import TWELVE_POINTS

table = np.loadtxt(BUNDLED / "wine.csv", delimiter=",", skiprows=1)
WINE = Data({"X_wine": table[:, 1:], "y_wine": table[:, 0].astype(int)})
FOUR_MEANS = Data({"means": np.random.default_rng(0).normal(size=(4, 6)), "labels": np.arange(4)})

CHECKS = {
    "J11": Number(lambda X, y: ratio(X, y, np.ones(2, int)), on=TWELVE_POINTS, mistakes=ANY_ANSWER),
    "scatter_matrices": Function(
        lambda X, y: (within(X, y), between(X, y)),
        cases,
        returns={"S_W": Array, "S_B": Array},
        examples=EXAMPLES,
        mistakes=[*SCATTERS, *ANY_FUNCTION],
    ),
    "w": Direction(direction, on=TWELVE_POINTS, mistakes=[*DIRECTION, *ANY_ANSWER], figure=projection),
    "rank_SB": Number(between_rank, on=FOUR_MEANS, mistakes=[*RANK, *ANY_ANSWER]),
    "SB_sym": Expression(
        r"\frac{n_0 n_1}{n_0 + n_1} \begin{bmatrix} d_1^2 & d_1 d_2 \\ d_1 d_2 & d_2^2 \end{bmatrix}",
        symbols={"n_0": "positive", "n_1": "positive", "d_1": "real", "d_2": "real"},
    ),
    "wine_eigs": Array(discriminant_values, on=WINE, mistakes=[*EIGENVALUES, *ANY_ANSWER], figure=spectrum),
}

exercise = Exercise(
    title="Six questions",
    difficulty="medium",
    prompt="Numbers, a function, a direction and a formula.",
    answers=[Answer(name, points=1, ask=f"Define `{name}`.", check=check) for name, check in CHECKS.items()],
)
