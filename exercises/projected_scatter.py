import numpy as np

from fisher_grader.checks import Array, Derivation, Mistake
from fisher_grader.spec import Answer, Exercise

from ._fisher import groups
from ._fisher.fisher import Labels, Matrix, Vector, scatter
from ._fisher.twelve import TWELVE_POINTS


def projected(X: Matrix, y: Labels) -> Vector:
    return np.array([scatter(points @ [1, -1]) for points in groups(X, y)])


VARIANCES = Mistake(
    "covariances-for-scatter",
    "These are variances. A scatter is a plain sum of squares, with no division by a count.",
    lambda X, y: projected(X, y) / np.bincount(y),
    lambda X, y: projected(X, y) / (np.bincount(y) - 1),
)
UNIT = Mistake("rescaled", "w is scaled to length 1. Use it as given.", lambda X, y: projected(X, y) / 2)

PROJECTED_SCATTER = Derivation(
    symbols={"w": "vector", "x_i": "vector"},
    indices={"i": "n"},
    givens=[r"\mu = \frac{1}{n} \sum_i x_i", r"S = \sum_i (x_i - \mu)(x_i - \mu)^T"],
    goal=r"\sum_i (w^T x_i - w^T \mu)^2 = w^T S w",
    solution=r"""
        A scalar is its own transpose, so each square is a quadratic form:
        $$\begin{aligned}
        \sum_i (w^\top x_i - w^\top \mu)^2 &= \sum_i (w^\top (x_i - \mu))^2 \\
        &= \sum_i w^\top (x_i - \mu)(x_i - \mu)^\top w \\
        &= w^\top \Big(\sum_i (x_i - \mu)(x_i - \mu)^\top\Big) w \\
        &= w^\top S w
        \end{aligned}$$
        """,
)

exercise = Exercise(
    title="Scatter along a line",
    difficulty="medium",
    prompt=r"""
        One class has points $x_i$, mean $\mu$ and scatter matrix $S = \sum_i (x_i - \mu)(x_i - \mu)^\top$.
        Projecting on $w$ turns the points into numbers $w^\top x_i$, whose scatter is
        $\sum_i (w^\top x_i - w^\top \mu)^2$. Show that $S$ gives this for every $w$, then try it on
        these points:
        """,
    hints=[
        r"Take $w^\top$ out of the difference.",
        "A scalar equals its own transpose, so a square is the scalar times its transpose.",
    ],
    answers=[
        Answer(
            "proof_projected_scatter",
            points=2,
            ask=r"Derive $\sum_i (w^\top x_i - w^\top \mu)^2 = w^\top S w$.",
            check=PROJECTED_SCATTER,
        ),
        Answer(
            "projected_scatters",
            points=1,
            ask="The scatters of class 0 and of class 1 along $w = (1, -1)$, as a pair. Do not rescale $w$.",
            check=Array(projected, on=TWELVE_POINTS, mistakes=[VARIANCES, UNIT]),
        ),
    ],
)
