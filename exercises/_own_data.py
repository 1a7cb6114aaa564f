"""What is asked of the data that students make up."""

from typing import Any

import numpy as np

from fisher_grader.checks import OwnData, Unmet
from fisher_grader.result import Projection, Spectrum
from fisher_grader.values import Plain

from ._fisher import (
    between,
    between_rank,
    direction,
    groups,
    mean_gap,
    principal_axes,
    ratio,
    within,
)
from ._fisher.fisher import NEGLIGIBLE, Matrix
from ._fisher.samples import Sample, projection, read_own


def _four_classes(points: Plain, labels: Plain) -> Sample:
    X, y = read_own(points, labels, ("X_rank", "y_rank"), features=6, classes=4)
    # Each feature is measured against its own size, so that units play no part and rounding noise is 1e-16.
    scaled = X / np.maximum(np.abs(X).max(axis=0), 1e-300)
    rank = max(between_rank(X, y), between_rank(scaled, y))
    if min(rank, np.linalg.matrix_rank(between(scaled, y), tol=len(X) * 1e-24)) < 3:
        raise Unmet("The class means of `X_rank` lie in one plane, and they must span three dimensions.")
    return X, y


def _with_clear_rank(points: Plain, labels: Plain) -> Sample:
    X, y = _four_classes(points, labels)
    if between_rank(X, y) < 3:
        raise Unmet("The features of `X_rank` differ so much in scale that the numerical rank is in doubt.")
    return X, y


FOUR_CLASSES = OwnData(("X_rank", "y_rank"), _four_classes)
CLEAR_RANK = OwnData(FOUR_CLASSES.names, _with_clear_rank)


def spectrum_of(matrix: Matrix, *data: Any) -> Spectrum:
    return Spectrum(tuple(np.linalg.eigvalsh(matrix / 2 + matrix.T / 2)[::-1].tolist()))


def fools_pca(
    points: Plain, labels: Plain, *, least_size: int, below: float, above: float
) -> Projection | None:
    X, y = read_own(points, labels, ("X_pca", "y_pca"), features=2, classes=2)
    if min(map(len, groups(X, y))) < least_size:
        raise Unmet(f"Each class needs at least {least_size} points.")
    if np.linalg.matrix_rank(within(X, y), rtol=NEGLIGIBLE) < 2:
        raise Unmet("S_W is singular. Let the classes spread a little in both directions.")
    if not mean_gap(X, y).any():
        raise Unmet("The class means coincide, so no direction separates them.")
    widest, fishers = principal_axes(X)[:, 0], direction(X, y)
    if not (found := len(X) * ratio(X, y, widest)) < below:
        message = f"Along the first principal component the separation is {found:.3g}, not below {below}."
        raise Unmet(message, projection(widest, X, y))
    if not (found := len(X) * ratio(X, y, fishers)) > above:
        message = f"Along Fisher's direction the separation is {found:.3g}, not above {above}."
        raise Unmet(message, projection(fishers, X, y))
    return projection(fishers, X, y)
