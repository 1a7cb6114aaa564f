from fisher_grader.checks import Array
from fisher_grader.spec import Answer, Exercise

from ._fisher import between
from ._fisher.symptoms import ANY_ANSWER
from ._fisher.twelve import TWELVE_POINTS
from ._proofs import TWO_CLASS_SCATTER

exercise = Exercise(
    title="Between-class scatter of two classes",
    difficulty="medium",
    prompt=r"""
        The between-class scatter is $S_B = \sum_k n_k (\mu_k - \mu)(\mu_k - \mu)^\top$. With two classes,
        $k = 0, 1$, there are $n = n_0 + n_1$ points, whose mean is $\mu = (n_0 \mu_0 + n_1 \mu_1) / n$. Write
        $d = \mu_1 - \mu_0$. Show that $S_B$ depends on the means through $d$ alone, then compute it for these
        twelve points:
        """,
    hints=[
        r"Take each of the two deviations $\mu_k - \mu$ on its own first.",
        r"Substitute for $\mu$ and use a common denominator. Each deviation is a multiple of one vector.",
    ],
    answers=[
        Answer(
            "proof_two_class_scatter",
            points=3,
            ask=r"Derive $S_B = \frac{n_0 n_1}{n} d d^\top$.",
            check=TWO_CLASS_SCATTER,
        ),
        Answer(
            "S_B_twelve",
            points=1,
            ask="$S_B$ for the twelve points.",
            check=Array(between, on=TWELVE_POINTS, mistakes=ANY_ANSWER),
        ),
    ],
)
