from fisher_grader.checks import Array, Direction, Function
from fisher_grader.spec import Answer, Exercise

from ._fisher import between, direction, within
from ._fisher.samples import EXAMPLES, TWO_CLASS_EXAMPLES, cases, projection, two_class_cases
from ._fisher.symptoms import ANY_FUNCTION, DIRECTION, SCATTERS

exercise = Exercise(
    title="Scatter matrices in code",
    difficulty="medium",
    prompt=r"""
        `X` is an array with a row for each point, and `y` holds their labels. The labels can be any integers,
        in any order, and the classes can differ in size. With $\mu$ the mean of all points,

        $$S_W = \sum_k \sum_{i \in k} (x_i - \mu_k)(x_i - \mu_k)^\top, \qquad
        S_B = \sum_k n_k (\mu_k - \mu)(\mu_k - \mu)^\top.$$

        For two classes, Fisher's direction is the $w$ that maximises $w^\top S_B w / w^\top S_W w$.
        """,
    hints=[
        "`np.unique(y)` gives the labels, and `X[y == label]` the points of one class.",
        "For a flat array, `v @ v.T` is one number. `np.outer` gives the matrix.",
        "Test yourself: $S_W + S_B$ is the scatter of all points about their overall mean.",
    ],
    answers=[
        Answer(
            "scatter_matrices",
            points=4,
            ask="A function `(X, y)` that gives `(S_W, S_B)`, for any number of classes and features.",
            check=Function(
                lambda X, y: (within(X, y), between(X, y)),
                cases,
                returns={"S_W": Array, "S_B": Array},
                examples=EXAMPLES,
                mistakes=[*SCATTERS, *ANY_FUNCTION],
            ),
        ),
        Answer(
            "fisher_direction",
            points=2,
            ask="A function `(X, y)` that gives Fisher's direction for two classes, at any length or sign.",
            check=Function(
                direction,
                two_class_cases,
                returns=Direction,
                examples=TWO_CLASS_EXAMPLES,
                mistakes=[*DIRECTION, *ANY_FUNCTION],
                figure=projection,
            ),
        ),
    ],
)
