from fisher_grader.checks import Derivation, Expression
from fisher_grader.spec import Answer, Exercise

SETTING = {
    "symbols": {"X": "matrix(n, p)", "y": "vector(n)", "w": "vector(p)", "lambda": "positive"},
    "indices": {"i": "n", "j": "p", "k": "p"},
    "givens": [r"L(w) = \|y - Xw\|^2 + \lambda \|w\|^2"],
}
BEST = r"w = (X^T X + \lambda I)^{-1} X^T y"

CLOSED_FORM = Derivation(
    **SETTING,
    goal=BEST,
    stationary=BEST,
    solution=r"""
        $$L(w) = y^T y - 2 w^T X^T y + w^T X^T X w + \lambda w^T w$$
        $$\nabla L(w) = -2 X^T y + 2 X^T X w + 2 \lambda w$$
        Setting the gradient to zero gives $(X^T X + \lambda I) w = X^T y$, so
        $$w = (X^T X + \lambda I)^{-1} X^T y.$$
        """,
)
HESSIAN = Expression(r"\nabla_w^2 L(w)", **SETTING)

exercise = Exercise(
    title="Ridge in closed form",
    difficulty="medium",
    prompt=r"""
        Let $X$ be an $n \times p$ matrix, $y$ a vector of $n$ targets and $\lambda > 0$. The ridge loss is
        $L(w) = \|y - Xw\|^2 + \lambda \|w\|^2$.
        """,
    hints=["Write each squared norm as an inner product, and multiply out."],
    answers=[
        Answer("proof_ridge", 3, f"Show that ${BEST}$ where the gradient is zero.", CLOSED_FORM),
        Answer("hessian", 1, "The Hessian of $L$, as a string of LaTeX or NumPy.", HESSIAN),
    ],
)
