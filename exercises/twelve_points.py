from fisher_grader.checks import Direction, Number
from fisher_grader.spec import Answer, Exercise

from ._fisher import best_ratio, cut, direction
from ._fisher.samples import projection
from ._fisher.symptoms import ANY_ANSWER, BEST_RATIO, DIRECTION
from ._fisher.twelve import TWELVE_POINTS

exercise = Exercise(
    title="Twelve points, start to finish",
    difficulty="medium",
    prompt=r"""
        Fisher's direction maximises $J(w) = (w^\top d)^2 / (w^\top S_W w)$, where $d = \mu_1 - \mu_0$ and
        $S_W = \sum_k \sum_{i \in k} (x_i - \mu_k)(x_i - \mu_k)^\top$. Find it for these points, and turn it
        into a classifier. Give fractions, or at least three significant digits.
        """,
    hints=[
        "Find each class's mean, then its scatter about that mean, and add the two scatters.",
        "The best direction solves a linear system in $S_W$ and $d$.",
        "For the cut, scale $w$ to length 1, and check that class 1's mean projects higher than class 0's.",
    ],
    answers=[
        Answer(
            "w_twelve",
            points=2,
            ask="Fisher's direction, at any length or sign.",
            check=Direction(direction, TWELVE_POINTS, [*DIRECTION, *ANY_ANSWER], figure=projection),
        ),
        Answer(
            "J_best",
            points=1,
            ask="$J$ along that direction.",
            check=Number(best_ratio, TWELVE_POINTS, [*BEST_RATIO, *ANY_ANSWER]),
        ),
        Answer(
            "cut_twelve",
            points=1,
            ask="""The midpoint of the two class means, once they are projected on the unit vector along
                Fisher's direction that points from class 0 towards class 1.""",
            check=Number(cut, TWELVE_POINTS, ANY_ANSWER),
        ),
    ],
)
