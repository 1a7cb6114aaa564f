import numpy as np

from fisher_grader.checks import Number
from fisher_grader.spec import Answer, Exercise

from ._fisher import ratio
from ._fisher.symptoms import ANY_ANSWER
from ._fisher.twelve import TWELVE_POINTS

exercise = Exercise(
    title="The ratio along the diagonal",
    difficulty="easy",
    prompt=r"""
        Fisher's ratio scores a direction $w$ by how far apart it puts two class means, against how widely
        the classes spread along it:

        $$J(w) = \frac{(w^\top d)^2}{w^\top S_W w}.$$

        Here $d = \mu_1 - \mu_0$, and $S_W = \sum_k \sum_{i \in k} (x_i - \mu_k)(x_i - \mu_k)^\top$ is a sum,
        not an average. Work with these twelve points:
        """,
    hints=[
        "Start with the two class means.",
        r"You can do without $S_W$: project each point to the number $w^\top x$, and work with those.",
        "The denominator adds up each projected point's squared distance from its own class's mean.",
    ],
    answers=[
        Answer(
            "J_diagonal",
            points=2,
            ask="$J$ along $w = (1, 1)$, as a fraction or to at least three significant digits.",
            check=Number(lambda X, y: ratio(X, y, np.array([1, 1])), on=TWELVE_POINTS, mistakes=ANY_ANSWER),
        ),
    ],
)
