"""Two classes that are known only by their means and scatter matrices."""

from typing import TYPE_CHECKING

import numpy as np

from fisher_grader.checks import Data, exact, step

from ._fisher import inverse
from ._fisher.direction_mistakes import INVERSES_ADDED, MEAN_GAP
from ._fisher.fisher import Matrix, Vector

if TYPE_CHECKING:
    from numpy.random import RandomState


@step
def added(m_1: Vector, m_2: Vector, S_1: Matrix, S_2: Matrix) -> Matrix:
    return np.asarray(S_1 + S_2)


@step
def weights(m_1: Vector, m_2: Vector, S_1: Matrix, S_2: Matrix) -> Vector:
    return np.asarray(inverse(exact(added(m_1, m_2, S_1, S_2))) @ (m_1 - m_2))


added.mistake(
    "scatters-averaged",
    "The two scatter matrices are averaged. S_W is their sum.",
    lambda m_1, m_2, S_1, S_2: (S_1 + S_2) / 2,
)
weights.repeats(INVERSES_ADDED, lambda m_1, m_2, S_1, S_2: (inverse(S_1) + inverse(S_2)) @ (m_1 - m_2))
weights.repeats(MEAN_GAP, lambda m_1, m_2, S_1, S_2: m_1 - m_2)


def _draw(rng: "RandomState") -> list[Matrix]:
    """Small whole numbers on which the right method and the wrong ones point well apart."""
    while True:
        m_1, m_2 = rng.randint(0, 7, (2, 2))
        S_1, S_2 = (
            np.diag(rng.randint(3, 8, 2)) + rng.randint(1, 3) * (1 - np.eye(2, dtype=int)) for _ in "12"
        )
        S, inv = S_1 + S_2, np.linalg.inv
        ways = [inv(S), inv(S_1) + inv(S_2), np.eye(2), S, 1 / S, abs(inv(S)), inv(S)[::-1, ::-1]] @ (
            m_1 - m_2
        )
        angles = np.sort(np.arctan2(*ways.T) % np.pi)
        if (m_1 != m_2).all() and np.diff(angles, append=angles[0] + np.pi).min() > np.radians(2):
            return [m_1, m_2, S_1, S_2]


FIRST = Data({"mu_1": [1, 2], "mu_2": [3, 4], "S_1": [[2, 1], [1, 2]], "S_2": [[1, 0], [0, 1]]})
SECOND = Data({"m_1": [4, 1], "m_2": [1, 2], "T_1": [[5, 2], [2, 1]], "T_2": [[1, 0], [0, 4]]}, _draw)
