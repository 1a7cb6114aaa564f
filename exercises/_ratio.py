"""Fisher's ratio, as the setting of the exercises that reason about it."""

RATIO_SYMBOLS = {"w": "vector", "S_W": "positive definite", "mu_0": "vector", "d": "vector"}
RATIO_SPELLINGS = {"S_w": "S_W", "Sw": "S_W", "S_b": "S_B", "Sb": "S_B"}
RATIO_GIVENS = [
    # This way round, a counterexample can give d itself.
    r"\mu_1 = \mu_0 + d",
    r"S_B = d d^T",
    r"J(w) = \frac{(w^T d)^2}{w^T S_W w}",
]
