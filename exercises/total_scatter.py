from fisher_grader.checks import Derivation
from fisher_grader.spec import Answer, Exercise

SPLIT = Derivation(
    symbols={"x_i": "vector(p)", "z_{ik}": "binary"},
    indices={"i": "n", "k": "K"},
    aliases={"S_t": "S_T", "S_w": "S_W", "S_b": "S_B", "N_k": "n_k", "N": "n"},
    givens=[
        r"n_k = \sum_i z_{ik}",
        r"\mu_k = \frac{1}{n_k} \sum_i z_{ik} x_i",
        r"\mu = \frac{1}{n} \sum_i x_i",
        r"S_T = \sum_i (x_i - \mu)(x_i - \mu)^T",
        r"S_W = \sum_k \sum_i z_{ik} (x_i - \mu_k)(x_i - \mu_k)^T",
        r"S_B = \sum_k n_k (\mu_k - \mu)(\mu_k - \mu)^T",
    ],
    assume=[r"\sum_k z_{ik} = 1"],
    goal="S_T = S_W + S_B",
    solution=r"""
        Within a class the deviations cancel: $\sum_i z_{ik} (x_i - \mu_k) = n_k \mu_k - n_k \mu_k = 0$.
        Sum class by class, and split each deviation into $(x_i - \mu_k) + (\mu_k - \mu)$:
        $$\begin{aligned}
        S_T &= \sum_k \sum_i z_{ik} (x_i - \mu)(x_i - \mu)^\top \\
        &= S_W + S_B + \sum_k \sum_i z_{ik} (x_i - \mu_k)(\mu_k - \mu)^\top
        + \sum_k \sum_i z_{ik} (\mu_k - \mu)(x_i - \mu_k)^\top \\
        &= S_W + S_B
        \end{aligned}$$
        """,
)

exercise = Exercise(
    title="Total scatter splits in two",
    difficulty="hard",
    prompt=r"""
        Each of $n$ points $x_i$ is in one of $K$ classes. Let $z_{ik}$ be 1 if point $i$ is in class $k$, and
        0 if not. Class $k$ has $n_k = \sum_i z_{ik}$ points and mean $\mu_k$, and the overall mean is $\mu$.
        The total, within-class and between-class scatters are

        $$S_T = \sum_i (x_i - \mu)(x_i - \mu)^\top, \quad
        S_W = \sum_k \sum_i z_{ik} (x_i - \mu_k)(x_i - \mu_k)^\top, \quad
        S_B = \sum_k n_k (\mu_k - \mu)(\mu_k - \mu)^\top.$$
        """,
    hints=[
        r"Add and subtract $\mu_k$ in each deviation, and multiply out.",
        "What do the deviations from a class's own mean add up to?",
    ],
    answers=[Answer("proof_total_scatter", 3, "Derive $S_T = S_W + S_B$.", SPLIT)],
)
