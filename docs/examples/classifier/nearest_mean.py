import numpy as np
import pytest

from fisher_grader.checks import Tests, public
from fisher_grader.spec import Answer, Exercise


@public
def test_two_points(NearestMean):
    model = NearestMean().fit(np.array([[0.0], [4.0]]), np.array([7, 9]))
    labels = np.asarray(model.predict(np.array([[1.0], [3.0]]))).tolist()
    assert labels == [7, 9], f"It gave {labels} for 1 and 3"


def test_unequal_classes(NearestMean):
    """It uses each class's mean."""
    X, y = np.array([[0.0], [1.0], [8.0], [10.0]]), np.array([0, 0, 0, 1])
    model = NearestMean().fit(X, y)
    assert list(model.predict(np.array([[6.0], [7.0]]))) == [0, 1], "Is a point compared with the means?"


def test_needs_fit(NearestMean):
    with pytest.raises(ValueError, match="fit"):
        NearestMean().predict(np.zeros((1, 1)))


exercise = Exercise(
    title="The nearest mean",
    difficulty="easy",
    prompt="Write a classifier that gives each point the label of the nearest class mean.",
    answers=[
        Answer(
            "NearestMean",
            points=3,
            ask='A class with `fit` and `predict`. If unfitted, it raises `ValueError("Call fit")`.',
            check=Tests(test_two_points, test_unequal_classes, test_needs_fit, forbid=["sklearn"]),
        )
    ],
)
