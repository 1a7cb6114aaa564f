from fisher_grader.checks import Derivation
from fisher_grader.spec import Answer, Exercise

GOAL = r"\nabla L(w) = X^T (\sigma(Xw) - y)"

GRADIENT = Derivation(
    symbols={"X": "matrix(n, p)", "y_i": "binary", "w": "vector(p)", "z": "real"},
    indices={"i": "n", "j": "p"},
    givens=[
        "x_i = X_{i,:}^T",
        r"\sigma(z) = 1 / (1 + e^{-z})",
        r"L(w) = \sum_i (\log(1 + e^{w^T x_i}) - y_i w^T x_i)",
    ],
    goal=GOAL,
    solution=r"""
        By the chain rule,
        $$\nabla L(w) = \sum_i \left( \frac{e^{w^T x_i}}{1 + e^{w^T x_i}} x_i - y_i x_i \right)
        = \sum_i (\sigma(w^T x_i) - y_i) x_i = X^T (\sigma(Xw) - y).$$
        """,
)

exercise = Exercise(
    title="The gradient of the logistic loss",
    difficulty="hard",
    prompt=r"""
        The rows of the $n \times p$ matrix $X$ are the points $x_i^T$, and each label $y_i$ is 0 or 1. The
        logistic loss is

        $$L(w) = \sum_i \left( \log(1 + e^{w^T x_i}) - y_i w^T x_i \right).$$

        The function $\sigma(z) = 1 / (1 + e^{-z})$ acts on a vector entry by entry.
        """,
    hints=[
        "Differentiate one term of the sum first.",
        r"A weighted sum of the $x_i$ is $X^T$ times the vector of the weights.",
    ],
    answers=[Answer("proof_logistic", 3, f"Show that ${GOAL}$.", GRADIENT)],
)
