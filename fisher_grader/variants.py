"""Whose numbers a notebook is marked on, and the randomness that derives from an assignment's secret."""

import hmac
import json
import re
import secrets
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from numpy.random import RandomState

_STAMP = re.compile(
    r'^[ \t]*#[ \t]*fisher-grader variant:[ \t]*("(?:[^"\\\n]|\\.){1,2000}")(.{0,2000})', re.MULTILINE
)
_REDRAW = re.compile(r"\[(\w[\w ]{0,500}): draw ([0-9]{1,4})\]")

Redraws = tuple[tuple[str, int], ...]


@dataclass(frozen=True)
class Variant:
    student: str | None
    """None stands for the lesson's own numbers."""
    secret: str = field(repr=False)
    redraws: Redraws = ()
    """Which draw was dealt, for each purpose whose first draw let a known mistake pass.

    The stamp records it, so a notebook keeps its numbers when the specs learn of further mistakes.
    """

    def own_rng(self, purpose: str) -> "RandomState":
        """The source of this student's numbers."""
        draws = [str(draw) for redrawn, draw in self.redraws if redrawn == purpose]
        return _rng(self.secret, "variant", purpose, self.student, *draws)

    def marking_rng(self, purpose: str) -> "RandomState":
        """The source of marking data, which is the same for the whole class."""
        return _rng(self.secret, "marking", purpose)


def _rng(secret: str, *labels: str | None) -> "RandomState":
    # Only RandomState promises the same stream in every version of NumPy, and a variant that is handed out
    # on one machine is marked on another.
    from numpy.random import RandomState

    digest = hmac.digest(secret.encode(), json.dumps(labels).encode(), "sha256")
    return RandomState([int.from_bytes(digest[start : start + 4]) for start in range(0, len(digest), 4)])


def new_secret() -> str:
    return secrets.token_hex(16)


def stamp(variant: Variant) -> str:
    """The comment by which a starter says whose numbers it holds. The lesson's numbers need none."""
    if variant.student is None:
        return ""
    student = json.dumps(variant.student, ensure_ascii=False)
    redraws = "".join(f" [{purpose}: draw {draw}]" for purpose, draw in variant.redraws)
    return f"# fisher-grader variant: {student}{redraws} (keep this line)"


def read_stamp(sources: Iterable[str]) -> tuple[str | None, Redraws]:
    """The student and the draws that the first stamp in these cells names."""
    for source in sources:
        for match in _STAMP.finditer(source):
            redraws = tuple((purpose, int(draw)) for purpose, draw in _REDRAW.findall(match[2]))
            try:
                return str(json.loads(match[1])), redraws
            except ValueError:
                continue
    return None, ()


def stamped(sources: Iterable[str]) -> str | None:
    """The student named by the first stamp in these cells."""
    return read_stamp(sources)[0]
