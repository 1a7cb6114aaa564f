from fisher_grader.checks import Array, Derivation, Function, Number, Prose
from fisher_grader.spec import Answer, Exercise

from ._fisher import between, between_rank
from ._fisher.samples import RANK_EXAMPLES, rank_cases
from ._fisher.symptoms import ANY_ANSWER, ANY_FUNCTION, RANK
from ._own_data import CLEAR_RANK, FOUR_CLASSES, spectrum_of

DEPENDENCY = Derivation(
    symbols={"n_k": "positive", "mu_k": "vector"},
    indices={"k": "K"},
    aliases={"S_b": "S_B", "Sb": "S_B", "N_k": "n_k", "N": "n", "C": "K"},
    givens=[
        r"n = \sum_k n_k",
        r"\mu = \frac{1}{n} \sum_k n_k \mu_k",
        r"S_B = \sum_k n_k (\mu_k - \mu)(\mu_k - \mu)^T",
    ],
    goal=r"\sum_k n_k (\mu_k - \mu) = 0",
    solution=r"""
        The overall mean is the same in every term, so it comes out of the sum:
        $$\sum_k n_k (\mu_k - \mu) = \sum_k n_k \mu_k - \mu \sum_k n_k = n \mu - n \mu = 0$$
        """,
)

exercise = Exercise(
    title="How many directions are there?",
    difficulty="medium",
    prompt=r"""
        With $K$ classes, $S_B = \sum_k n_k (\mu_k - \mu)(\mu_k - \mu)^\top$, where $n = \sum_k n_k$ and
        $\mu = \frac{1}{n} \sum_k n_k \mu_k$. Its rank is the number of useful directions.

        Make up data with 4 classes and 6 features: `X_rank`, with a row for each point, and its labels
        `y_rank`. The class means must not all lie in one plane.
        """,
    hints=[
        "Draw a random centre for each class, and scatter points around it.",
        "A zero eigenvalue comes out as rounding noise. Count those above a small share of the largest.",
        r"For the derivation, split the sum in two. Does $\mu$ depend on $k$?",
    ],
    answers=[
        Answer(
            "S_B_rank",
            points=1,
            ask="$S_B$ of your data.",
            check=Array(between, on=FOUR_CLASSES, mistakes=ANY_ANSWER, figure=spectrum_of),
        ),
        Answer("rank_S_B", 1, "Its numerical rank.", Number(between_rank, CLEAR_RANK, [*RANK, *ANY_ANSWER])),
        Answer(
            "between_rank",
            points=2,
            ask="A function `(X, y)` that gives the numerical rank of $S_B$ for any data and integer labels.",
            check=Function(between_rank, rank_cases, Number, RANK_EXAMPLES, [*RANK, *ANY_FUNCTION]),
        ),
        Answer("proof_dependency", 2, r"Derive $\sum_k n_k (\mu_k - \mu) = 0$.", DEPENDENCY),
        Answer("why_rank", 2, "In words: why does that relation bound the rank of $S_B$?", Prose()),
    ],
)
