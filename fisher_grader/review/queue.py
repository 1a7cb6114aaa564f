"""One answer across the class, in piles that each take one mark."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from decimal import Decimal

from fisher_grader.course.gradebook import Gradebook
from fisher_grader.course.records import Entry, ManualMark
from fisher_grader.digest import digest
from fisher_grader.errors import GraderError

_MOST_EARLIER_MARKS = 6


@dataclass(frozen=True)
class Pile:
    """Identical answers with the same mark. A student who was marked apart from the rest stays apart."""

    entries: tuple[Entry, ...]
    twin: ManualMark | None = None
    """What the same answer was given in another pile, such as before a late submission came."""

    @property
    def top(self) -> Entry:
        return self.entries[0]

    @property
    def students(self) -> list[str]:
        return [entry.student for entry in self.entries]

    @property
    def for_a_person(self) -> bool:
        return self.top.waiting or self.top.manual is not None

    @property
    def version(self) -> str:
        """Changes with anything that the marker saw, so that no mark lands on something else."""
        return digest(repr(self.entries))

    def only(self, student: str) -> "Pile":
        return Pile(tuple(entry for entry in self.entries if entry.student == student), self.twin)


class Queue:
    def __init__(self, book: Gradebook, answer: str) -> None:
        self.piles = [pile for group in book.groups(answer) for pile in _split(group)]
        self.piles.sort(key=lambda pile: not pile.top.graded)
        if not self.piles:
            raise GraderError(f"The gradebook has no answer {answer!r}.")

    def pile_of(self, student: str) -> Pile:
        for pile in self.piles:
            if student in pile.students:
                return pile
        raise GraderError(f"The gradebook has no such answer from {student!r}.")

    def listed(self, current: Pile, *, everything: bool) -> list[Pile]:
        """The piles to leaf through."""
        return [pile for pile in self.piles if everything or pile.for_a_person or pile is current]

    def first(self) -> Pile:
        """The first that waits, or failing that the first that a person has marked."""
        return min(self.piles, key=lambda pile: (not pile.top.waiting, not pile.for_a_person))

    def next_waiting(self, current: Pile) -> Pile | None:
        """It goes round to the start, for any that were skipped."""
        place = self.piles.index(current)
        return next((pile for pile in self.piles[place + 1 :] + self.piles[:place] if pile.top.waiting), None)

    def earlier_marks(self) -> list[tuple[Decimal, str]]:
        """The commonest marks with a comment, to give again."""
        manual = (pile.top.manual for pile in self.piles)
        given = Counter((m.score, m.comment) for m in manual if m and m.comment and m.score is not None)
        return [mark for mark, _ in given.most_common(_MOST_EARLIER_MARKS)]


def _split(identical: tuple[Entry, ...]) -> list[Pile]:
    by_mark = defaultdict(list)
    for entry in identical:
        by_mark[entry.manual].append(entry)
    twin = next((entry.manual for entry in identical if entry.marked and not entry.changed), None)
    return [Pile(tuple(entries), twin) for entries in by_mark.values()]
