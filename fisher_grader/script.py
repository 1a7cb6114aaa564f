"""Read a `.py` file as the notebook that it stands for."""

import ast
import json
import re
import warnings
from collections.abc import Iterator
from importlib.util import decode_source
from itertools import pairwise
from typing import Any

from fisher_grader.errors import GraderError
from fisher_grader.notebook import ANSWER_COMMENT, MAX_CELLS, MAX_CODE_CHARACTERS

_MARKER = re.compile(r"^(#[ \t]*(?:%%.*|In\[[ \d]*\]:[ \t]*|COMMAND -{10}[ \t]*))$", re.MULTILINE)
"""What starts a cell in the percent format, in Jupyter's export and in that of Databricks."""
_TEXT_CELL = re.compile(r"\[(markdown|md|raw)\]|%%\s*(markdown|md)\b")
_LABEL = re.compile(r'"grade_id":\s*"([^"]+)"')
_COMMENT_SIGN = re.compile(r"^# ?(MAGIC( %md)? ?)?", re.MULTILINE)
_QUOTED = re.compile(r'''[rR]?("""|\'\'\')(.*)\1''', re.DOTALL)
_WRITTEN = re.compile(
    rf"^(#.*{ANSWER_COMMENT.pattern}.*(?:\n#.*)*"
    rf'''|[rR]?(?P<quote>"""|\'\'\')\s*{ANSWER_COMMENT.pattern}[\s\S]*?(?P=quote))''',
    re.MULTILINE | re.IGNORECASE,
)
"""A written answer among the code: a block of comments, or a string that stands alone."""
_IMPORT = re.compile(rb"^[ \t]*(?:from[ \t]+([\w.]+)[ \t]+)?import[ \t]+([\w., \t]+)", re.MULTILINE)

Draft = tuple[str, str]


def script_as_notebook(name: str, data: bytes) -> bytes:
    try:
        text = decode_source(data)
    except (SyntaxError, ValueError):
        raise GraderError(f"{name} is not saved as UTF-8. Save it again in that encoding.") from None
    if len(text) > MAX_CODE_CHARACTERS:
        raise GraderError(f"{name} is longer than the limit of {MAX_CODE_CHARACTERS:,} characters.")
    start, *marked = _MARKER.split(text)
    cells = [_node("code", f"__file__ = {name.rpartition('/')[2]!r}")] if "__file__" in text else []
    if not marked or re.search(r"^[^#\s]|<!--", start, re.MULTILINE):  # A header of comments is no cell.
        cells += [_node(*draft) for draft in _drafts(start, is_marked=bool(marked))]
    for marker, body in zip(marked[::2], marked[1::2], strict=True):
        drafts = (
            [("markdown", _as_text(body))] if _TEXT_CELL.search(marker) else _drafts(body, is_marked=True)
        )
        cells += [_node(*draft, *_LABEL.findall(marker)[:1]) for draft in drafts]
    return json.dumps({"cells": cells, "metadata": {}, "nbformat": 4, "nbformat_minor": 4}, indent=1).encode()


def imported_by(script: bytes) -> set[str]:
    """Every word in the script's imports."""
    statements = b" ".join(b" ".join(parts) for parts in _IMPORT.findall(script))
    return set(re.findall(r"\w+", statements.decode()))


def _drafts(text: str, *, is_marked: bool) -> Iterator[Draft]:
    start = 0
    for found in _WRITTEN.finditer(text):
        yield from _code(text[start : found.start()], is_marked)
        yield "markdown", _as_text(found[0])
        start = found.end()
    yield from _code(text[start:], is_marked)


def _code(text: str, is_marked: bool) -> Iterator[Draft]:
    cells = [text] if is_marked else _paragraphs(text)
    yield from (("code", cell.strip("\n")) for cell in cells if cell.strip())


def _paragraphs(code: str) -> list[str]:
    """With no markers, the blank lines between statements cut it, so that an error costs only its part."""
    try:
        with warnings.catch_warnings(action="ignore"):
            statements = ast.parse(code).body
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return [code]
    lines = code.split("\n")
    ends = (statement.end_lineno or 0 for statement in statements[:-1])
    cuts = [end for end in ends if not lines[end].strip()][: MAX_CELLS // 2]
    return ["\n".join(lines[start:end]) for start, end in pairwise([0, *cuts, len(lines)])]


def _as_text(body: str) -> str:
    quoted = _QUOTED.fullmatch(body.strip())
    return (quoted[2] if quoted else _COMMENT_SIGN.sub("", body)).strip("\n")


def _node(kind: str, source: str, label: str = "") -> dict[str, Any]:
    metadata = {"nbgrader": {"grade_id": label}} if label else {}
    return {"cell_type": kind, "metadata": metadata, "source": source.splitlines(keepends=True)}
