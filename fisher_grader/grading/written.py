"""Find the answers that are written in Markdown cells."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from itertools import takewhile
from keyword import iskeyword

from fisher_grader.notebook import ANSWER_COMMENT, PROMPT_COMMENT, Cell, Notebook, without_comments

NEAR_LABEL = 0.8
"""How alike a mistyped label is to its answer's name, as `proof_scaling` is to `proof_scale`."""
_NEW_TOPIC = re.compile(rf"\s*(#|{PROMPT_COMMENT})")
_QUESTION = re.compile(rf"\s*{PROMPT_COMMENT}\s*\*\*`(\w+)`\*\*")
"""How the starter's cell that asks for one answer begins."""
_SENTENCE = re.compile(r"\s*(?:\$|(?:[^\W\d]+ +){4})")
_TITLE_OR_RULE = re.compile(r"^[ \t]*(?:#{1,6}[ \t].{0,60}|[-*_= \t]+)$", re.MULTILINE)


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


@dataclass(frozen=True)
class Stray:
    """Text of the student's own that no comment gives to an answer."""

    cell: Cell
    question: str
    """The answer that the starter last asked for above it. Empty if none."""


def stray_text(notebook: Notebook, asks: Mapping[str, str], *, is_whole: bool) -> Iterator[Stray]:
    """`asks` holds the wording of each question, by its answer's name.

    Unless it `is_whole`, a name that is like none of these may be that of another exercise's answer.
    """

    def is_answer(name: str) -> bool:
        return name in asks or not (is_whole or get_close_matches(name, asks, cutoff=NEAR_LABEL))

    question = ""
    for cell in notebook.cells:
        if found := _QUESTION.match(cell.source):
            question = found[1]
            own = _beyond(asks.get(question, ""), cell.source[found.end() :])
        elif cell.kind == "code":
            own = cell.source if _is_prose(cell.source) else ""
        elif PROMPT_COMMENT in cell.source or any(map(is_answer, ANSWER_COMMENT.findall(cell.source))):
            own = ""
        else:
            # Words typed into the marker itself are the student's too.
            own = _TITLE_OR_RULE.sub("", ANSWER_COMMENT.sub("", cell.source))
        if own.strip():
            yield Stray(cell, question)


def _beyond(ask: str, cell: str) -> str:
    """What was typed under a question, in the question's own cell."""
    return " ".join(cell.split()).partition(ask)[2] if ask else ""


def _is_prose(code: str) -> bool:
    """A sentence in a code cell, as is left when its `%%answer` line is typed over."""
    return bool(_SENTENCE.match(code)) and not iskeyword(code.split(None, 1)[0])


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
