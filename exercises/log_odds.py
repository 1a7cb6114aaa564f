from fisher_grader.checks import Derivation
from fisher_grader.spec import Answer, Exercise

LINEAR = (
    r"\log \frac{p_1(x)}{p_0(x)} = \log \frac{\pi_1}{\pi_0} + (\mu_1 - \mu_0)^\top \Sigma^{-1} x"
    r" - \frac{1}{2} (\mu_1^\top \Sigma^{-1} \mu_1 - \mu_0^\top \Sigma^{-1} \mu_0)"
)

LOG_ODDS = Derivation(
    symbols={"x": "vector(d)", "mu_k": "vector(d)", "Sigma": "positive definite(d)", "pi_k": "probability"},
    indices={"k": (0, 1)},
    givens=[
        r"f_k(x) = \frac{\exp(-(x - \mu_k)^T \Sigma^{-1} (x - \mu_k) / 2)}{\sqrt{(2\pi)^d \det\Sigma}}",
        r"p_k(x) = \frac{\pi_k f_k(x)}{\pi_0 f_0(x) + \pi_1 f_1(x)}",
    ],
    assume=[r"\pi_0 + \pi_1 = 1"],
    goal=LINEAR,
    solution=r"""
        The posteriors share their denominator, and the densities their constant:
        $$\begin{aligned}
        \log \frac{p_1(x)}{p_0(x)} &= \log \frac{\pi_1}{\pi_0} + \log \frac{f_1(x)}{f_0(x)} \\
        &= \log \frac{\pi_1}{\pi_0} - \frac{1}{2} (x - \mu_1)^\top \Sigma^{-1} (x - \mu_1)
        + \frac{1}{2} (x - \mu_0)^\top \Sigma^{-1} (x - \mu_0)
        \end{aligned}$$
        Multiply out. Both forms hold $x^\top \Sigma^{-1} x$, which cancels and leaves
        $$= \log \frac{\pi_1}{\pi_0} + (\mu_1 - \mu_0)^\top \Sigma^{-1} x
        - \frac{1}{2} (\mu_1^\top \Sigma^{-1} \mu_1 - \mu_0^\top \Sigma^{-1} \mu_0)$$
        """,
)

exercise = Exercise(
    title="Why the boundary is a plane",
    difficulty="medium",
    prompt=r"""
        Classes $k = 0, 1$ have priors $\pi_k$ and Gaussian densities $f_k(x)$ in $d$ dimensions, with means
        $\mu_k$ and one covariance $\Sigma$ between them:

        $$f_k(x) = \frac{\exp(-\frac{1}{2} (x - \mu_k)^\top \Sigma^{-1} (x - \mu_k))}
        {\sqrt{(2\pi)^d \det\Sigma}}.$$

        By Bayes' rule the posterior is $p_k(x) = \pi_k f_k(x) / (\pi_0 f_0(x) + \pi_1 f_1(x))$. Show that the
        log-odds are linear in $x$.
        """,
    hints=[
        "What do the two posteriors have in common? And the two densities?",
        "Multiply out both quadratic forms. Which term does not depend on the class?",
    ],
    answers=[Answer("proof_log_odds", 3, f"Derive ${LINEAR}$.", LOG_ODDS)],
)
