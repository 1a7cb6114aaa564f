import numpy as np

from fisher_grader.checks import Tests, public
from fisher_grader.spec import Answer, Exercise


@public
def separates_four_points(Logistic):
    X, y = np.array([[-2.0, 1], [-1, 1], [1, 1], [2, 1]]), np.array([0, 0, 1, 1])
    model = Logistic(1.0)
    assert model.fit(X, y) is model, "`fit` should return the model."
    assert list(model.predict(X)) == [0, 0, 1, 1], (
        "A line separates these points, so all four should be right."
    )


def reaches_the_minimum(Logistic):
    rng = np.random.RandomState(7)
    X = rng.randn(60, 4)
    y = (X @ [2, -1, 0, 1] + rng.randn(60) > 0).astype(int)
    w = Logistic(0.5).fit(X, y).w
    gradient = X.T @ (1 / (1 + np.exp(-X @ w)) - y) + 2 * 0.5 * w
    assert np.abs(gradient).max() < 1e-3, "The gradient of the penalised loss is not yet zero at `w`."


def predicts_new_points(Logistic):
    rng = np.random.RandomState(8)
    X, new = rng.randn(40, 3), rng.randn(25, 3)
    model = Logistic(2.0).fit(X, (X[:, 0] > X[:, 2]).astype(int))
    assert np.array_equal(model.predict(new), new @ model.w > 0), "Predict 1 where the chance is over a half."


STARTER = """
class Logistic:
    def __init__(self, penalty):
        raise NotImplementedError
"""

exercise = Exercise(
    title="A classifier from scratch",
    difficulty="hard",
    prompt=r"""
        Write a class that minimises the logistic loss plus $\lambda \|w\|^2$, with NumPy alone.

        - `Logistic(penalty)` makes a model with that $\lambda$.
        - `fit(X, y)` keeps the weights as `w`, and returns the model. Stop when every entry of the gradient
          is below $10^{-6}$ in size. Add no intercept.
        - `predict(X)` gives a label, 0 or 1, for each row.
        """,
    hints=["Gradient descent needs a small step and many of them. Newton's method needs about ten."],
    answers=[
        Answer(
            "Logistic",
            points=3,
            ask="The class.",
            check=Tests(
                separates_four_points,
                reaches_the_minimum,
                predicts_new_points,
                forbid=["sklearn", "scipy.optimize"],
                starter=STARTER,
            ),
        ),
    ],
)
