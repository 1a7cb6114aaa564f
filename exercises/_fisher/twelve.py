"""The lesson's twelve points, and twelve of their own for each student.

A variant is drawn again at marking, so any change to the drawing changes the numbers of students who already
hold a starter. That is why it has its own list of wrong methods, and leaves the catalogue free to grow.
"""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np

from fisher_grader.checks.data import Data, exact, latex

from .fisher import Labels, Matrix, Vector, groups, mean, scatter

if TYPE_CHECKING:
    from numpy.random import RandomState

_CLASS_0 = [(1, 1), (2, 1), (1, 2), (2, 3), (3, 2), (5, 5)]
_CLASS_1 = [(4, 1), (5, 2), (5, 3), (4, 4), (2, 5), (6, 5)]
LESSON_POINTS = np.array(_CLASS_0 + _CLASS_1, dtype=float)
LESSON_LABELS = np.repeat([0, 1], 6)


def _draw(rng: "RandomState") -> tuple[Matrix, Labels]:
    """Small whole numbers with whole class means. Unequal classes show mistakes that the lesson's hide."""
    while True:
        a, b, p, q, coin = rng.randint([4, 4, 4, 4, 0], [9, 9, 9, 9, 2]).tolist()
        n_0, n_1 = (5, 7) if coin else (7, 5)
        # With any of these, a wrong formula reduces to another one, or to the right one.
        alike = a in (b, p) or q in (b, p) or p - a == q - b or abs(p + q - a - b) < 3
        if alike or abs(n_0 * (a - b) + n_1 * (p - q)) < 12:
            continue
        A, B = _deviations(rng, n_0) + np.array([a, b]), _deviations(rng, n_1) + np.array([p, q])
        X = np.vstack([A, B])
        if len(set(map(tuple, X.tolist()))) == 12 and _tells_methods_apart(A, B):
            return exact(X), np.repeat([0, 1], [n_0, n_1])


def _deviations(rng: "RandomState", size: int) -> Any:
    """Different steps of at most 4 each way, which add up to zero."""
    while True:
        steps = rng.randint(-3, 4, (size, 2))
        steps[-1] -= steps.sum(axis=0)
        if len({*map(tuple, steps.tolist()), (0, 0)}) > size and np.abs(steps[-1]).max() <= 4:
            return steps


def _tells_methods_apart(A: Matrix, B: Matrix) -> bool:
    """Whether the wrong methods give different results, which also differ from the right one when rounded."""
    S_0, S_1, d = scatter(A), scatter(B), mean(B) - mean(A)
    S_W = S_0 + S_1
    if S_W[0, 0] == S_W[1, 1] or not S_W[0, 1] or min(np.linalg.det([S_0, S_1])) < 0.5:
        return False
    # If d is nearly an eigenvector of S_W, most mistakes in the eigenproblem do no harm. Nor does a lost
    # square if J is near 1.
    best = np.linalg.solve(S_W, d)
    if abs(_turn(best, d)) < np.radians(10) or best @ d > 0.9:
        return False

    S, gaps = (np.array(part) for part in zip((S_W, d), *_wrong_scatters(A, B), strict=True))
    if np.linalg.det(S).min() < 1e-3:
        return False
    product = np.outer(best, d)
    directions: list[Any] = [
        *np.linalg.solve(S, gaps[:, :, None])[:, :, 0],
        *np.linalg.eigh([product, product.T, product + product.T])[1][:, :, -1],
        *(np.linalg.inv([S_0 / a, S_1 / b]).sum(axis=0) @ d for a, b in _divisors(A, B)),
        *np.array([S_W, 1 / S_W, np.abs(np.linalg.inv(S_W)), np.linalg.inv(S_W)[::-1, ::-1]]) @ d,
        *[(1, 0), (0, 1), (1, 1), (1, -1), np.diag(S_W)],
    ]
    J = np.append(gaps.sum(axis=1) ** 2 / S.sum(axis=(1, 2)), d.sum() ** 2 / _wrong_denominators(A, B))
    # Only the methods that pick the wrong rows can spoil the classes' scatters along (1, −1).
    across = S[:5] @ [1, -1] @ [1, -1]
    return (
        _stand_apart(_turn(best, np.transpose(directions)), np.radians(0.3))
        and _stand_apart(J / J[0] - 1, 0.005)
        and _stand_apart(across / across[0] - 1, 0.005)
    )


def _divisors(A: Matrix, B: Matrix) -> list[tuple[int, int]]:
    """What each class's scatter is divided by: nothing, or one of the two counts of a covariance."""
    return [(1, 1), (len(A) - 1, len(B) - 1), (len(A), len(B))]


def _wrong_denominators(A: Matrix, B: Matrix) -> Vector:
    """wᵀ S_W w along (1, 1), by mistakes that leave the direction alone or leave none."""
    X, S_0, S_1 = np.vstack([A, B]), scatter(A), scatter(B)
    S_W, gap = S_0 + S_1, abs((mean(B) - mean(A)).sum())
    spreads = [factor * S_W for factor in (1 / 2, 1 / 10, 1 / 11, 1 / 12, 2, 6, gap, 12 / 35)]
    spreads += [np.diag(S_W) * weights for weights in ([2, 2], [4, 4], [3, 1])]
    spreads += [np.triu(S_W), 5 * (S_0 / len(A[1:]) + S_1 / len(B[1:]))]
    spreads += [scatter(X, mean(centre)) for centre in (X, A, B)]
    spreads += [scatter(B, mean(A)), scatter(A, mean(B))]
    return np.array([spread.sum() for spread in spreads])


def _wrong_scatters(A: Matrix, B: Matrix) -> Iterator[tuple[Matrix, Vector]]:
    """S_W and d, from the wrong rows or with the rows wrongly weighted."""
    X, d = np.vstack([A, B]), mean(B) - mean(A)
    for P, Q in [(A[1:], B[1:]), (A[:-1], B[:-1]), (A[:5], B[:5]), (X[:6], X[6:])]:
        yield scatter(P) + scatter(Q), mean(Q) - mean(P)
    yield from ((scatter(A[rows]) + scatter(B[rows]), d) for rows in (slice(1, None), slice(-1)))
    deviations = np.vstack([A - mean(A), B - mean(B)])
    size, place = np.repeat([len(A), len(B)], [len(A), len(B)]), np.r_[: len(A), : len(B)]
    by_class = [1 / size, 1 / (size - 1), size, size == 5, size == 7, np.repeat([2, 1], [len(A), len(B)])]
    by_place = [size - place, np.arange(12, 0, -1), place > 0, place < size - 1, place < 5]
    for weights in by_class + by_place:
        yield deviations.T * weights @ deviations, d
    yield from ((S, d) for S in (X.T @ X, np.diag((deviations**2).sum(axis=0)), np.eye(2)))


def _turn(u: Vector, v: Matrix) -> Any:
    """The angle from one line to another, from −90° to 90°."""
    return (np.arctan2(v[1], v[0]) - np.arctan2(u[1], u[0]) + np.pi / 2) % np.pi - np.pi / 2


def _stand_apart(errors: Vector, margin: float) -> bool:
    """The first error is the right method's. Three digits are enough to see an error of `margin`."""
    return bool(np.abs(errors[1:]).min() > margin and np.diff(np.sort(errors)).min() > 1e-6)


def _listed(X: Matrix, y: Labels) -> str:
    classes = (", ".join(f"${latex(point)}$" for point in points) for points in groups(X, y))
    return "\n".join(f"- Class {label}: {points}" for label, points in enumerate(classes))


TWELVE_POINTS = Data({"X_twelve": exact(LESSON_POINTS), "y_twelve": LESSON_LABELS}, _draw, _listed)
