from fisher_grader.checks import Derivation
from fisher_grader.spec import Answer, Exercise

BEST = r"w = (X^T X + \lambda I)^{-1} X^T y"

CLOSED_FORM = Derivation(
    symbols={"X": "matrix(n, p)", "y": "vector(n)", "w": "vector(p)", "lambda": "positive"},
    givens=[r"L(w) = \|y - Xw\|^2 + \lambda \|w\|^2"],
    stationary=BEST,
    goal=BEST,
    solution=r"""
        The gradient is $\nabla L = 2 X^T X w - 2 X^T y + 2 \lambda w$. Where it is zero,
        $(X^T X + \lambda I) w = X^T y$, and so $w = (X^T X + \lambda I)^{-1} X^T y$.
        """,
)

exercise = Exercise(
    title="The closed form",
    difficulty="medium",
    prompt=r"Let $L(w) = \|y - Xw\|^2 + \lambda \|w\|^2$, with $\lambda > 0$.",
    answers=[Answer("proof_ridge", 3, f"Show that ${BEST}$ where the gradient is zero.", CLOSED_FORM)],
)
