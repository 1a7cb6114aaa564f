"""A student's value in a few lines of text, for them and their marker to see what was marked."""

from collections.abc import Iterable
from itertools import islice

import numpy as np

from fisher_grader.values import Formula, Frame, Members, Opaque, Pairs, Plain

_MOST_ITEMS = 8
_DEEPEST = 3
_LONGEST = 800


def as_text(value: Plain) -> str:
    """Empty for a function, a model or a formula, which its code shows better."""
    if isinstance(value, Opaque | Formula):
        return ""
    text = _text(value, 0)
    return text if len(text) <= _LONGEST else f"{text[:_LONGEST]}…"


def _text(value: object, depth: int) -> str:
    if depth > _DEEPEST:
        return "…"
    match value:
        case float() | np.floating():
            return f"{value:.8g}"
        case str():
            text = str(value[:_LONGEST])
            # LaTeX is shown as it was typed, without doubled backslashes.
            return f'r"{text}"' if "\\" in text and text.isprintable() else repr(text)
        case np.ndarray() if value.ndim == 0:
            return _text(value.item(), depth)
        case np.ndarray() | tuple():
            has_rows = depth == 0 and len(value) > 0 and isinstance(value[0], np.ndarray | tuple)
            items = (_text(item, depth + 1) for item in value)
            return "[" + _joined(items, ",\n " if has_rows else ", ") + "]"
        case Members(members):
            return "{" + _joined(_text(member, depth + 1) for member in members) + "}"
        case dict():
            return _text(Pairs(tuple(value), tuple(value.values())), depth)
        case Pairs(keys, values) | Frame(names=keys, columns=values):
            pairs = zip(keys, values, strict=False)
            return "{" + _joined(f"{_text(k, depth + 1)}: {_text(v, depth + 1)}" for k, v in pairs) + "}"
        case Opaque() | Formula():
            return "…"
    return str(value)


def _joined(items: Iterable[str], comma: str = ", ") -> str:
    first = list(islice(items, _MOST_ITEMS + 1))
    return comma.join([*first[:_MOST_ITEMS], *["…"] * (len(first) > _MOST_ITEMS)])
