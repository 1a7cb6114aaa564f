import numpy as np

from fisher_grader.checks import step


@step
def gram(X, penalty):
    return X.T @ X + penalty * np.eye(X.shape[1])


gram.mistake(
    "no-penalty",
    "This is plain least squares. What does the penalty add to XᵀX?",
    lambda X, penalty: X.T @ X,
)
gram.mistake(
    "penalty-everywhere",
    "The penalty is added to every entry of XᵀX. Which entries should it touch?",
    lambda X, penalty: X.T @ X + penalty,
)


def ridge(X, y, penalty):
    return np.linalg.solve(gram(X, penalty), X.T @ y)
