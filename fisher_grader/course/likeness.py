"""Pairs of submissions that are unusually alike. They are pointers for a person, and never change a mark.

Work is cut into overlapping runs of tokens, with the starter's lines left out and, in code, names and numbers
made all alike. A run that many students have is the usual way to do the task, and counts for nothing. Two
students are alike when they share most of the rest. So that a solution which has gone round the whole
class is not taken for the usual way, long work that is nearly the same throughout is listed too.
"""

import builtins
import keyword
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, count

import numpy as np
import numpy.typing as npt
from scipy.sparse import csr_array, triu

from fisher_grader.course.gradebook import Gradebook
from fisher_grader.notebook import COMMENT

CODE = ""
"""The part of a submission that is all its code. Each written answer is a part under its own name."""
MOST_PAIRS = 200

_RUN = 10
"""Tokens in a run: about one line."""
_LEAST_SHARED = {True: 40, False: 25}
"""Runs, in code and in writing. Fewer than three or four lines' worth agree by chance."""
_LEAST_SHARE = 0.6
_LONG = 4
"""Times as many runs make work too long to come out nearly the same by chance."""
_NEARLY_SAME = 0.85
_SAMPLES = 96
"""Enough to tell the share of runs that two have in common to about 0.04."""
_LONGEST_PART = 60_000
"""Characters. It is several times the code of a long homework."""

_CODE_TOKEN = re.compile(r"#.*|(?:-?\.?\d[\w.]*[\s,\[\]]*)+|\.?[^\W\d]\w*|[^\s'\"]")
_WRITTEN_TOKEN = re.compile(r"\\(?:left|right|q?quad|[\\,;:! ])|(\\[A-Za-z]+|[^\W_]+|[^\s${}&*_.,])")
_FIXED_NAMES = frozenset([*keyword.kwlist, *vars(builtins)])
_Numbers = npt.NDArray[np.uint64]


@dataclass(frozen=True)
class Pair:
    first: str
    second: str
    part: str
    share: float
    """Of the uncommon runs of whoever has fewer, or of all their runs if there is a `crowd`."""
    runs: int
    """How many uncommon ones they share."""
    crowd: int = 0
    """How many more students have nearly the same."""


class Likeness:
    def __init__(self, texts: Mapping[str, Mapping[str, str]], starter: str = "") -> None:
        """`texts` holds each part's text, by the part and then by the student."""
        self.texts = texts
        self._numbers: defaultdict[str, int] = defaultdict(count(1).__next__)
        self._lines: dict[tuple[bool, str], tuple[int, ...]] = {}
        self._starter = {_without_numbers(line) for line in starter.split("\n")}

    @classmethod
    def of(cls, book: Gradebook) -> "Likeness":
        texts: dict[str, dict[str, str]] = defaultdict(dict)
        for student in (row.student.id for row in book.rows() if row.graded):
            texts[CODE][student] = book.code(student)[:_LONGEST_PART]
            for mark in book.automatic(student).answers:
                if mark.work and mark.work.kind == "markdown":
                    texts[mark.name][student] = COMMENT.sub("", mark.work.source).strip()[:_LONGEST_PART]
        return cls(dict(texts), book.settings.starter)

    @cached_property
    def pairs(self) -> list[list[Pair]]:
        """For each two students, the parts in which they are alike. Those who share most come first."""
        by_students = defaultdict(list)
        for pair in chain.from_iterable(map(self._pairs_in, self.texts)):
            by_students[pair.first, pair.second].append(pair)
        return sorted(by_students.values(), key=lambda parts: -sum(pair.runs + pair.share for pair in parts))

    def shared_lines(self, part: str, student: str, other: str) -> list[int]:
        """The student's lines that lie mostly in runs which the other has too, counting from 1."""
        ours, theirs = (self._tokens(part, self.texts[part][one]) for one in (student, other))
        lines = np.repeat(np.arange(1, len(ours) + 1), [len(line) for line in ours])
        covered = np.zeros(len(lines), bool)
        for start in np.flatnonzero(np.isin(_runs(ours), _runs(theirs))):
            covered[start : start + _RUN] = True
        return [int(line) for line in np.flatnonzero(2 * np.bincount(lines, covered) > np.bincount(lines))]

    def _pairs_in(self, part: str) -> Iterator[Pair]:
        students = list(self.texts[part])
        runs = [np.unique(_runs(self._tokens(part, text))) for text in self.texts[part].values()]
        _, columns, holders = np.unique(np.concatenate(runs), return_inverse=True, return_counts=True)
        rows = np.repeat(np.arange(len(students)), [len(own) for own in runs])
        uncommon = holders[columns] <= _largest_ring(len(students))
        own = np.bincount(rows[uncommon], minlength=len(students))
        ones = np.ones(uncommon.sum(), np.int32)
        held = csr_array((ones, (rows[uncommon], columns[uncommon])), shape=(len(students), len(holders) + 1))
        shared = triu(held @ held.T, k=1, format="coo")
        shares = shared.data / np.minimum(own[shared.row], own[shared.col])
        paired = set()
        for at in np.flatnonzero((shared.data >= _LEAST_SHARED[part == CODE]) & (shares >= _LEAST_SHARE)):
            first, second = students[shared.row[at]], students[shared.col[at]]
            paired |= {first, second}
            yield Pair(first, second, part, float(shares[at]), int(shared.data[at]))
        least = _LONG * _LEAST_SHARED[part == CODE]
        long = {student: own for student, own in zip(students, runs, strict=True) if len(own) >= least}
        yield from _nearly_same(part, long, paired)

    def _tokens(self, part: str, text: str) -> list[tuple[int, ...]]:
        """For each line. Most lines recur across a class, so each is read once."""
        keys = [(part == CODE, line) for line in text.split("\n")]
        for key in keys:
            if key not in self._lines:
                line = "" if _without_numbers(key[1]) in self._starter else key[1]
                words = _code_words(line) if part == CODE else _written_words(line)
                self._lines[key] = tuple(self._numbers[word] for word in words)
        return [self._lines[key] for key in keys]


def _nearly_same(part: str, runs: Mapping[str, _Numbers], paired: set[str]) -> Iterator[Pair]:
    """Pair each student who is in no pair yet with their closest match, so that a crowd makes few pairs.

    Under a random order of all runs, two students have the same first run as often as they share runs.
    """
    students = list(runs)
    orders = np.random.default_rng(0).integers(2**64, size=(_SAMPLES, 1), dtype=np.uint64) | np.uint64(1)
    firsts = np.array([(orders * own).min(axis=1) for own in runs.values()])
    for place, student in enumerate(students):
        shares = (firsts == firsts[place]).mean(axis=1)
        shares[place] = 0
        if student not in paired and shares.max() >= _NEARLY_SAME:
            first, second = (students[at] for at in sorted([place, int(shares.argmax())]))
            paired |= {first, second}
            yield Pair(first, second, part, float(shares.max()), 0, int((shares >= _NEARLY_SAME).sum()) - 1)


def _code_words(line: str) -> Iterator[str]:
    """`mu = X.mean(0)` and `m = A.mean(1)  # mine` both give name = name .mean ( number )."""
    if line.lstrip().startswith(("import ", "from ", "check(")):
        return
    for token in _CODE_TOKEN.findall(line):
        if token.isidentifier():
            yield token if token in _FIXED_NAMES else "name"
        elif token.lstrip("-.")[:1].isdigit():
            yield "number"
        elif not token.startswith("#"):
            yield token


def _written_words(line: str) -> Iterator[str]:
    """Without spacing, braces, capitals or full stops, which are the first things that a copier changes."""
    return filter(None, _WRITTEN_TOKEN.findall(line.casefold()))


def _without_numbers(line: str) -> str:
    """Each student's starter has numbers of its own."""
    return re.sub(r"[-\d.,\s\[\]]+", "", line.partition("#")[0])


def _runs(lines: list[tuple[int, ...]]) -> _Numbers:
    """A hash of the run that starts at each token."""
    tokens = np.fromiter(chain.from_iterable(lines), np.uint64)
    hashes = np.zeros(max(0, len(tokens) - _RUN + 1), np.uint64)
    for offset in range(_RUN):
        hashes = hashes * np.uint64(0x9E3779B97F4A7C15) + tokens[offset : offset + len(hashes)]
    return hashes


def _largest_ring(students: int) -> int:
    """The most who may share a run before it counts as the usual way."""
    return min(max(4, students // 10), 40)
