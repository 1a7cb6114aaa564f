from fisher_grader.checks import RIGHT, Array, Choice, Data
from fisher_grader.spec import Answer, Exercise

from ._ridge import ridge

POINTS = Data(
    {"X": [[1, 0], [1, 1], [1, 3]], "y": [1, 2, 6], "penalty": 2},
    draw=lambda rng: {
        "X": [[1, 0], [1, 1], [1, 3]],
        "y": [1, rng.randint(2, 5), rng.randint(7, 13)],
        "penalty": rng.randint(2, 6),
    },
)
LIMITS = {
    "It tends to the least-squares solution.": "That happens when the penalty vanishes.",
    "It tends to zero.": RIGHT,
    "It grows without bound.": "A long w is just what the penalty charges for.",
}

exercise = Exercise(
    title="A line by hand",
    difficulty="easy",
    prompt=r"""
        Ridge regression minimises $\|y - Xw\|^2 + \lambda \|w\|^2$. Take
        $X = {{X}}$, $y = {{y}}$ and $\lambda = {{penalty}}$.
        """,
    hints=["The minimum solves a linear system in two unknowns."],
    answers=[
        Answer("w_line", 2, "The best $w$.", Array(ridge, on=POINTS)),
        Answer("w_limit", 1, r"What becomes of it as $\lambda$ grows?", Choice(LIMITS)),
    ],
)
