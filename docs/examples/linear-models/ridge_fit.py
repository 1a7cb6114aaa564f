from fisher_grader.checks import Function
from fisher_grader.spec import Answer, Exercise

from ._ridge import ridge


def cases(rng):
    return [(rng.randn(n, p), rng.randn(n), rng.uniform(0.5, 5)) for n, p in [(9, 3), (30, 6), (4, 7)]]


EXAMPLES = [([[1.0, 2.0], [3.0, 1.0], [0.0, 1.0]], [1.0, 2.0, 4.0], 0.5)]

exercise = Exercise(
    title="Ridge in code",
    difficulty="medium",
    prompt="Rows of `X` are points. There is no intercept, and there may be more features than points.",
    answers=[
        Answer(
            "ridge",
            points=3,
            ask="A function that gives the best $w$. Solve the system, without `np.linalg.inv`.",
            check=Function(ridge, cases, examples=EXAMPLES, forbid=["numpy.linalg.inv"]),
        ),
    ],
)
