"""The content hash: equal for equal values, so that an answer is marked once and a change is noticed."""

import hashlib
from collections.abc import Iterator
from fractions import Fraction

import numpy as np

from fisher_grader.values import Formula, Frame, Members, Pairs


def digest(*values: object) -> str:
    state = hashlib.blake2b(digest_size=16)
    for piece in _pieces(values):
        state.update(b"%d:%b" % (len(piece), piece))
    return state.hexdigest()


def _pieces(value: object) -> Iterator[bytes]:
    match value:
        case bytes():
            yield value
        case np.ndarray() if value.dtype != object:
            yield from (f"{value.dtype}{value.shape}".encode(), value.tobytes())
        case np.ndarray():
            yield from _pieces((value.shape, *value.flat))
        case tuple() | list():
            yield b"(%d" % len(value)
            for item in value:
                yield from _pieces(item)
        case dict():
            yield from _pieces(tuple(value.items()))
        case Members(items):
            yield from _pieces(("set", *sorted(map(digest, items))))
        case Pairs(keys, items):
            yield from _pieces(tuple(zip(keys, items, strict=True)))
        case Frame(index, names, columns):
            yield from _pieces((index, names, columns))
        case Formula(head, args):
            yield from _pieces((head, *args))
        case int() | Fraction():  # In hexadecimal, since Python will not print a huge integer in decimal.
            yield b"%x/%x" % value.as_integer_ratio()
        case _:
            yield ascii(value).encode()
