"""Find the answers that are written in Markdown cells."""

import ast
import re
import warnings
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from difflib import get_close_matches
from itertools import groupby, takewhile
from keyword import iskeyword

from fisher_grader.notebook import ANSWER_COMMENT, PROMPT_COMMENT, Cell, Notebook, without_comments

NEAR_LABEL = 0.8
"""How alike a mistyped label is to its answer's name, as `proof_scaling` is to `proof_scale`."""
_NEW_TOPIC = re.compile(rf"\s*(#|{PROMPT_COMMENT})")
_QUESTION = re.compile(rf"\s*{PROMPT_COMMENT}\s*\*\*`(\w+)`\*\*")
"""How the starter's cell that asks for one answer begins."""
_SENTENCE = re.compile(r"""\s*(?:r?["']{3}\s*)?(?:\$|(?:[^\W\d]+,? +){4})""")
_COMMENT = re.compile(r"(?:^|\s)#+(.*)")
_OUR_LINE = re.compile(r"fisher[-_]grader")
_WORD = re.compile(r"[^\W\d]+")
_CODE_SIGN = re.compile(r"[=(\[:]|^(import|from|return) ")
_FEWEST_WORDS = 3
_FEWEST_WORDS_BESIDE_CODE = 10
"""A shorter comment, such as `# Find the mean of each class`, is taken to be about the code."""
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


def stray_text(
    notebook: Notebook, asks: Mapping[str, str], starter: str, *, is_whole: bool
) -> Iterator[Stray]:
    """`asks` holds the wording of each question, by its answer's name, and `starter` the code handed out.

    Unless it `is_whole`, a name that is like none of these may be that of another exercise's answer, and
    a comment that is under none of these questions may be from another exercise's starter.
    """

    def is_answer(name: str) -> bool:
        return name in asks or not (is_whole or get_close_matches(name, asks, cutoff=NEAR_LABEL))

    handed_out = set(map(_comment, starter.splitlines()))
    question, is_under_ours = "", False
    for cell in notebook.cells:
        if PROMPT_COMMENT in cell.source:
            is_under_ours = False
        if found := _QUESTION.match(cell.source):
            question, is_under_ours = found[1], found[1] in asks
            own = _beyond(asks.get(question, ""), cell.source[found.end() :])
        elif cell.kind == "code":
            if (is_whole or is_under_ours) and (prose := _commented_prose(cell.source, handed_out)):
                yield Stray(replace(cell, source=prose), question)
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


def _commented_prose(code: str, handed_out: set[str]) -> str:
    """The student's own sentences in a code cell's comments, a paragraph for each run of lines."""
    lines = code.splitlines()
    has_code = any(line.strip() and not line.lstrip().startswith("#") for line in lines)
    fewest = _FEWEST_WORDS_BESIDE_CODE if has_code else _FEWEST_WORDS

    def is_own(comment: str) -> bool:
        return bool(comment) and not (comment in handed_out or _is_code(comment))

    runs = ("\n".join(run) for own, run in groupby(map(_comment, lines), is_own) if own)
    return "\n\n".join(run for run in runs if len(_WORD.findall(run)) >= fewest)


def _comment(line: str) -> str:
    found = _COMMENT.search(line)
    return found[1].strip() if found and not _OUR_LINE.search(line) else ""


def _is_code(comment: str) -> bool:
    """True for `w = solve(S, d)`, and not for `it is not biased`, though Python can read that too."""
    if not _CODE_SIGN.search(comment):
        return False
    try:
        with warnings.catch_warnings(action="ignore"):
            statements = ast.parse(f"{comment} pass" if comment.endswith(":") else comment).body
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return False
    # `why: it is biased` reads as an annotation.
    return not any(isinstance(one, ast.AnnAssign) and not one.value for one in statements)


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
