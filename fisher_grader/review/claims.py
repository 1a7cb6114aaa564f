"""Who has which answer open, so that markers are sent to different ones.

A claim only steers. It is kept in a file beside the gradebook, where every `review` on that folder sees it.
"""

import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

_LASTS_S = 15 * 60


@dataclass(frozen=True)
class Visitor:
    browser: str
    name: str


@dataclass(frozen=True)
class Claims:
    """One visitor's view of them."""

    _db: sqlite3.Connection
    _visitor: Visitor

    def of_others(self, answer: str) -> dict[str, str]:
        """The marker's name, by the student whose answer they have open."""
        query = "SELECT student, name FROM claims WHERE answer = ? AND browser != ? AND time > ?"
        return dict(self._db.execute(query, (answer, self._visitor.browser, time.time() - _LASTS_S)))

    def take(self, answer: str, student: str) -> None:
        """In place of the visitor's last one."""
        claim = self._visitor.browser, self._visitor.name, answer, student, time.time()
        self._db.execute("REPLACE INTO claims VALUES (?, ?, ?, ?, ?)", claim)

    def release(self) -> None:
        self._db.execute("DELETE FROM claims WHERE browser = ?", (self._visitor.browser,))


@contextmanager
def claims_in(folder: Path, visitor: Visitor) -> Iterator[Claims]:
    """Within this, nobody else takes one."""
    with closing(sqlite3.connect(folder / ".reviewing", timeout=30, isolation_level=None)) as db, db:
        db.execute("PRAGMA synchronous = OFF")
        db.execute("BEGIN IMMEDIATE")
        db.execute(
            "CREATE TABLE IF NOT EXISTS claims (browser TEXT PRIMARY KEY, name, answer, student, time)"
        )
        yield Claims(db, visitor)
