"""Fisher's linear discriminant in NumPy, with the ways that students get each step of it wrong.

`fisher` has the mathematics, the three modules of mistakes the faulty forms of its steps, and `symptoms` the
mistakes that are known by other signs. `twelve` and `samples` have the data.
"""

from . import application_mistakes, direction_mistakes, scatter_mistakes
from .fisher import (
    best_ratio,
    between,
    between_rank,
    covariance_entries,
    cut,
    direction,
    discriminant_values,
    discriminants,
    groups,
    held_out_scores,
    inverse,
    lda_weight,
    mean_gap,
    pca_separation,
    principal_axes,
    ratio,
    separation,
    standardised,
    within,
)

__all__ = [
    "application_mistakes",
    "best_ratio",
    "between",
    "between_rank",
    "covariance_entries",
    "cut",
    "direction",
    "direction_mistakes",
    "discriminant_values",
    "discriminants",
    "groups",
    "held_out_scores",
    "inverse",
    "lda_weight",
    "mean_gap",
    "pca_separation",
    "principal_axes",
    "ratio",
    "scatter_mistakes",
    "separation",
    "standardised",
    "within",
]
