from fisher_grader.checks import Array, Eigenvectors, Function
from fisher_grader.spec import Answer, Exercise

from ._fisher import discriminants
from ._fisher.samples import EXAMPLES, cases
from ._fisher.symptoms import ANY_FUNCTION, EIGENPAIRS

exercise = Exercise(
    title="Many classes: an eigenproblem",
    difficulty="hard",
    prompt=r"""
        With $K$ classes the ratio is $J(w) = w^\top S_B w / w^\top S_W w$, where
        $S_W = \sum_k \sum_{i \in k} (x_i - \mu_k)(x_i - \mu_k)^\top$ and
        $S_B = \sum_k n_k (\mu_k - \mu)(\mu_k - \mu)^\top$. Putting $v = S_W^{1/2} w$ makes it a Rayleigh
        quotient of $S_W^{-1/2} S_B S_W^{-1/2}$. So the discriminant directions solve
        $S_B w = \lambda S_W w$, and each has $J(w) = \lambda$.

        As columns of $W$, the leading ones maximise $\operatorname{tr}((W^\top S_W W)^{-1} W^\top S_B W)$. In
        general they do not maximise the ratio of the two traces.
        """,
    hints=[
        "`np.linalg.eigh` is for symmetric matrices. Is yours one?",
        "`np.linalg.eig` sorts nothing, puts its vectors in columns, and may give complex numbers.",
        r"Test yourself: each column `w` should satisfy $S_B w = \lambda S_W w$ with its own eigenvalue.",
    ],
    answers=[
        Answer(
            "discriminant_directions",
            points=4,
            ask=r"""A function `(X, y)` that gives `(eigenvalues, W)`: the leading $\min(K - 1, p)$
                eigenvalues for $p$ features, in descending order, and a direction for each in the columns of
                `W`, at any length or sign. Rows of `X` are points, and labels can be any integers.""",
            check=Function(
                discriminants,
                cases,
                returns={"eigenvalues": Array, "W": Eigenvectors},
                examples=EXAMPLES,
                mistakes=[*EIGENPAIRS, *ANY_FUNCTION],
            ),
        ),
    ],
)
