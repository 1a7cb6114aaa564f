from fisher_grader.checks import Derivation, Expression, Slip
from fisher_grader.spec import Answer, Exercise

from ._ratio import RATIO_GIVENS, RATIO_SPELLINGS, RATIO_SYMBOLS

TOP, BOTTOM = r"(w^T d)^2", r"(w^T S_W w)"
TOP_GRADIENT, BOTTOM_GRADIENT = rf"(\nabla_w {TOP})", rf"(\nabla_w {BOTTOM})"


def quotient_rule(
    top: str = TOP_GRADIENT, bottom: str = BOTTOM_GRADIENT, sign: str = "-", over: str = f"{BOTTOM}^2"
) -> str:
    """∇J from the gradients of its top and bottom, with any one piece open to a slip."""
    return rf"\frac{{{BOTTOM} {top} {sign} {TOP} {bottom}}}{{{over}}}"


HALF_TOP, HALF_BOTTOM = "(w^T d) d", "S_W w"
GRAD_J = Expression(
    r"\nabla_w J(w)",
    symbols=RATIO_SYMBOLS,
    aliases=RATIO_SPELLINGS,
    givens=RATIO_GIVENS,
    slips=[
        Slip(
            "lost-factor-two",
            "A factor 2 is lost. The top and the bottom of J are both quadratic in w.",
            quotient_rule(top=HALF_TOP),
            quotient_rule(bottom=HALF_BOTTOM),
            quotient_rule(top=HALF_TOP, bottom=HALF_BOTTOM),
        ),
        Slip(
            "quotient-rule-reversed",
            "The two terms of the quotient rule are the wrong way round.",
            f"-{quotient_rule()}",
        ),
        Slip(
            "quotient-rule-plus",
            "The quotient rule subtracts its two terms. It is the product rule that adds them.",
            quotient_rule(sign="+"),
        ),
        Slip(
            "quotient-rule-denominator",
            "Check what the quotient rule divides by.",
            quotient_rule(over=BOTTOM),
            quotient_rule(over="1"),
            quotient_rule(over=f"{BOTTOM}^3"),
            rf"\frac{{{TOP_GRADIENT} - {TOP} {BOTTOM_GRADIENT}}}{{{BOTTOM}^2}}",
            rf"\frac{{{TOP_GRADIENT} - {TOP} {BOTTOM_GRADIENT}}}{{{BOTTOM}}}",
        ),
        Slip(
            "chain-rule-forgotten",
            "The top of J is the square of something that depends on w, so it needs the chain rule.",
            quotient_rule(top="2 d"),
            quotient_rule(top="d"),
        ),
        Slip(
            "denominator-held-constant",
            "The bottom of J depends on w too, so it cannot be treated as a constant.",
            rf"\frac{{{TOP_GRADIENT}}}{{{BOTTOM}}}",
        ),
        Slip(
            "quotient-rule-mismatched",
            "The quotient rule multiplies each gradient by the other half of the fraction, not its own.",
            rf"\frac{{{TOP} {TOP_GRADIENT} - {BOTTOM} {BOTTOM_GRADIENT}}}{{{BOTTOM}^2}}",
        ),
        Slip(
            "top-not-squared",
            "The top of J is a square, both where it is differentiated and where it is not.",
            rf"\frac{{{BOTTOM} {TOP_GRADIENT} - (w^T d) {BOTTOM_GRADIENT}}}{{{BOTTOM}^2}}",
            rf"\nabla_w \frac{{w^T d}}{{{BOTTOM}}}",
        ),
        Slip(
            "gradient-of-top",
            "Look again at the gradient of the top of J. Which vector is the gradient of wᵀd?",
            quotient_rule(top="2 (w^T d) w"),
            quotient_rule(top="2 (d^T d) w"),
        ),
        Slip(
            "gradient-of-bottom",
            "Look again at the gradient of the bottom of J. What has become of S_W?",
            quotient_rule(bottom="2 w"),
            quotient_rule(bottom="2 S_W^{-1} w"),
        ),
    ],
)

GRADIENT = Derivation(
    symbols=RATIO_SYMBOLS,
    aliases=RATIO_SPELLINGS,
    givens=RATIO_GIVENS,
    stationary=r"w \propto S_W^{-1} d",
    goal=r"w \propto S_W^{-1} d",
    solution=r"""
        By the quotient rule,
        $$\nabla J = \frac{2 (w^\top S_W w)(w^\top d)\, d - 2 (w^\top d)^2 S_W w}{(w^\top S_W w)^2}$$
        Set $\nabla J = 0$. Since $w^\top d \ne 0$, we can cancel it once:
        $$(w^\top d)\, S_W w = (w^\top S_W w)\, d$$
        Both brackets are scalars, and the within-class scatter is invertible, so
        $$w = \frac{w^\top S_W w}{w^\top d} S_W^{-1} d \propto S_W^{-1} d$$
        """,
)

exercise = Exercise(
    title="The best direction, from the gradient",
    difficulty="hard",
    prompt=r"""
        Find the direction that maximises

        $$J(w) = \frac{(w^\top d)^2}{w^\top S_W w},$$

        where $d = \mu_1 - \mu_0$, $S_W$ is symmetric positive definite and $w \ne 0$. In this exercise $S_B$
        stands for $d d^\top$. You may assume $w^\top d \ne 0$, since otherwise $J$ is at its minimum.
        """,
    hints=[
        "Differentiate the numerator and the denominator separately, then use the quotient rule.",
        "A fraction is zero when its numerator is. Which factors there are vectors, and which are scalars?",
        "Scalars change only the length of $w$, so gather them into one and solve for $w$.",
    ],
    answers=[
        Answer(
            "grad_J",
            points=2,
            ask=r"$\nabla J$ as one expression in $w$, $d$ and $S_W$: a string of LaTeX or NumPy, or SymPy.",
            check=GRAD_J,
        ),
        Answer(
            "proof_gradient",
            points=3,
            ask=r"Set the gradient to zero and derive $w \propto S_W^{-1} d$.",
            check=GRADIENT,
        ),
    ],
)
