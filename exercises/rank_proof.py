from fisher_grader.checks import Derivation
from fisher_grader.spec import Answer, Exercise

AT_MOST = Derivation(
    symbols={"n_k": "positive", "mu_k": "vector"},
    indices={"k": "K"},
    aliases={"S_b": "S_B", "N_k": "n_k", "N": "n", "C": "K"},
    givens=[
        r"n = \sum_k n_k",
        r"\mu = \frac{1}{n} \sum_k n_k \mu_k",
        r"S_B = \sum_k n_k (\mu_k - \mu)(\mu_k - \mu)^T",
    ],
    goal=r"\operatorname{rank}(S_B) \le K - 1",
    solution=r"""
        The weighted deviations cancel: $\sum_k n_k (\mu_k - \mu) = n \mu - n \mu = 0$. So any one vector can
        take the place of the second $\mu$:
        $$S_B = \sum_k n_k (\mu_k - \mu)(\mu_k - \mu_K)^\top$$
        The last term is now zero, and each of the others has rank 1 at most, so
        $$\operatorname{rank}(S_B)
        = \operatorname{rank}\Big(\sum_k n_k (\mu_k - \mu)(\mu_k - \mu_K)^\top\Big) \le K - 1$$
        """,
)

exercise = Exercise(
    title="At most K − 1 directions",
    difficulty="hard",
    prompt=r"""
        With $K$ classes, $S_B = \sum_k n_k (\mu_k - \mu)(\mu_k - \mu)^\top$, where $n = \sum_k n_k$ and
        $\mu = \frac{1}{n} \sum_k n_k \mu_k$. It is a sum of $K$ outer products, so its rank is at most $K$.
        Show that it is in fact lower.
        """,
    hints=[
        r"What is $\sum_k n_k (\mu_k - \mu)$?",
        r"Use that to write $S_B$ as a sum of only $K - 1$ outer products.",
    ],
    answers=[Answer("proof_rank", 3, r"Derive $\operatorname{rank}(S_B) \le K - 1$.", AT_MOST)],
)
