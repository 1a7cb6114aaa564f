"""Find the answers that are written in Markdown cells."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import takewhile

from fisher_grader.notebook import ANSWER_COMMENT, PROMPT_COMMENT, Cell, Notebook, without_comments

_NEW_TOPIC = re.compile(rf"\s*(#|{PROMPT_COMMENT})")


@dataclass(frozen=True)
class Written:
    cell: Cell
    line: int
    """Where the answer's comment stands."""
    source: str
    """The cell's text, with the lines of any other answer left blank so that line numbers hold."""
    sequel: tuple[Cell, ...]
    """The unlabelled Markdown cells straight after it, where the answer may go on."""

    @property
    def text(self) -> str:
        return without_comments(self.source)


def written_answers(notebook: Notebook) -> dict[str, list[Written]]:
    """Every place where each answer is written, in order."""
    found: dict[str, list[Written]] = {}
    for index, cell in enumerate(notebook.cells):
        if cell.kind == "markdown" and ANSWER_COMMENT.search(cell.source):
            for name, written in _parts(cell, notebook.cells[index + 1 :]):
                found.setdefault(name, []).append(written)
    return found


def _parts(cell: Cell, following: Sequence[Cell]) -> Iterator[tuple[str, Written]]:
    """Merging cells can leave several answers in one. Each runs up to the first comment of the next."""
    comments: dict[str, re.Match[str]] = {}
    for comment in ANSWER_COMMENT.finditer(cell.source):
        comments.setdefault(comment[1], comment)
    starts = [0, *(comment.start() for comment in list(comments.values())[1:])]
    ends = [*starts[1:], len(cell.source)]
    for (name, comment), start, end in zip(comments.items(), starts, ends, strict=True):
        source = "\n" * cell.source.count("\n", 0, start) + cell.source[start:end]
        line = cell.source.count("\n", 0, comment.start()) + 1
        yield name, Written(cell, line, source, _sequel(following) if end == len(cell.source) else ())


def _sequel(following: Sequence[Cell]) -> tuple[Cell, ...]:
    def goes_on(cell: Cell) -> bool:
        return cell.kind == "markdown" and not (
            _NEW_TOPIC.match(cell.source) or ANSWER_COMMENT.search(cell.source)
        )

    return tuple(cell for cell in takewhile(goes_on, following) if without_comments(cell.source))
