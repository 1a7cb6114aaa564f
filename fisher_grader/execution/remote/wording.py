"""The author's own words for a failed test, with no hidden value in them."""

import ast
import linecache
from collections.abc import Iterator
from textwrap import shorten
from traceback import walk_tb
from types import FrameType

from fisher_grader.execution.versions import is_library


def authors_message(error: BaseException, is_public: bool) -> str:
    """For a hidden test, only what the author typed: `f"{got} is not {want}"` gives "… is not …"."""
    if is_public:
        return shorten(str(error), 500, placeholder=" …")
    places = [(frame, line) for frame, line in walk_tb(error.__traceback__) if _is_authors(frame)]
    typed = (constant for frame, _ in places for constant in frame.f_code.co_consts)
    if error.args and type(error.args[0]) is str and error.args[0] in typed:
        return error.args[0]
    if str(error).startswith("DID NOT RAISE"):
        return "your code should have raised an exception"
    return next((words for frame, line in reversed(places) for words in _messages_at(frame, line)), "")


def _is_authors(frame: FrameType) -> bool:
    module = str(frame.f_globals.get("__name__"))
    return not is_library(module) and not module.startswith("fisher_grader.")


def _messages_at(frame: FrameType, line: int) -> Iterator[str]:
    linecache.checkcache(frame.f_code.co_filename)
    try:
        tree = ast.parse("".join(linecache.getlines(frame.f_code.co_filename)))
    except SyntaxError:
        return
    for statement in ast.walk(tree):
        is_simple = isinstance(statement, ast.Assert | ast.Expr | ast.Raise)
        if is_simple and statement.lineno <= line <= (statement.end_lineno or 0):  # type: ignore[attr-defined]
            yield from filter(None, map(_literal_parts, _message_nodes(statement)))


def _message_nodes(statement: ast.AST) -> Iterator[ast.expr | None]:
    match statement:
        case ast.Assert(msg=message):
            yield message
        case ast.Raise(exc=ast.Call(args=[message, *_])):
            yield message
        case ast.Expr(ast.Call(func=ast.Attribute(attr="fail") | ast.Name(id="fail"), args=[message, *_])):
            yield message
        case ast.Expr(ast.Call(keywords=keywords)):
            yield from (keyword.value for keyword in keywords if keyword.arg in ("err_msg", "msg"))


def _literal_parts(node: ast.expr | None) -> str:
    match node:
        case ast.Constant(value=str(text)):
            return text
        case ast.JoinedStr(values=parts):
            return "".join(_literal_parts(part) or "…" for part in parts)
        case ast.BinOp(left=left, op=ast.Add(), right=right):
            return (_literal_parts(left) or "…") + (_literal_parts(right) or "…")
    return ""
