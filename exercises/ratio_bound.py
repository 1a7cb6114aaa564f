from fisher_grader.checks import Derivation
from fisher_grader.spec import Answer, Exercise

from ._ratio import RATIO_GIVENS, RATIO_SPELLINGS, RATIO_SYMBOLS

BOUND = Derivation(
    symbols=RATIO_SYMBOLS,
    aliases=RATIO_SPELLINGS,
    givens=RATIO_GIVENS,
    goal=r"J(w) \le d^T S_W^{-1} d",
    solution=r"""
        Whiten with $v = S_W^{1/2} w$ and $a = S_W^{-1/2} d$, so that $w^\top d = v^\top a$ and
        $w^\top S_W w = v^\top v$. The Cauchy-Schwarz inequality says $(v^\top a)^2 \le (v^\top v)(a^\top a)$.
        Divide by the first factor:
        $$J(w) = \frac{(v^\top a)^2}{v^\top v} \le a^\top a = d^\top S_W^{-1} d$$
        """,
)

exercise = Exercise(
    title="No direction does better",
    difficulty="hard",
    prompt=r"""
        Let $J(w) = (w^\top d)^2 / (w^\top S_W w)$, where $d = \mu_1 - \mu_0$, $S_W$ is symmetric positive
        definite and $w \ne 0$. Bound $J$ from above without calculus. Write out the inequality that you use.
        """,
    hints=[
        r"$S_W$ has a symmetric square root. Write $w^\top d$ as an inner product that uses it.",
        "Cauchy-Schwarz bounds a squared inner product by the two squared lengths.",
    ],
    answers=[Answer("proof_bound", 3, r"Derive $J(w) \le d^\top S_W^{-1} d$.", BOUND)],
)
