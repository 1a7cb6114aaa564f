"""Values lose their behaviour on the way out, and damaged bytes get a clean refusal."""

from array import array
from collections import namedtuple
from contextlib import suppress
from decimal import Decimal
from fractions import Fraction

import msgspec
import numpy as np
import pytest
import scipy.sparse
import sympy as sp
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

from fisher_grader.execution import codec, messages
from fisher_grader.execution.plain import to_plain
from fisher_grader.values import Budget, Formula, Members, Opaque, Pairs, TooLarge


def travel(value):
    return codec.decode(codec.encode(to_plain(value)), Budget())


class Agreeable:
    def __eq__(self, other):
        return True


class AgreeableFloat(Agreeable, float):
    pass


class AgreeableText(Agreeable, str):
    pass


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        (np.int8(3), 3),
        (np.True_, True),
        (np.float32(0.1), np.float32(0.1)),
        (-(10**100), -(10**100)),
        (sp.Integer(3), 3),
        (sp.Rational(27, 182), Fraction(27, 182)),
        (sp.Float(0.148), Decimal("0.148")),
        (sp.Float("0.148"), Decimal("0.148")),
        (sp.N(sp.Rational(1499, 10000), 3), Decimal("0.150")),
        (sp.true, True),
        (sp.Symbol("c") * sp.pi, Formula("Mul", (Formula("Pi", ()), Formula("Symbol", ("c",))))),
        (sp.MatrixSymbol("w", 2, 1), Formula("MatrixSymbol", ("w", 2, 1))),
        (Decimal("Infinity"), float("inf")),
        (namedtuple("Pair", "a b")([1], {2}), ((1,), Members((2,)))),
        ({0: range(2)}, Pairs((0,), ((0, 1),))),
        ({"k": 1}.values(), (1,)),
        (array("d", [1]), (1.0,)),
        (b"oak", "oak"),
        (np.array([b"oak"]), np.array(["oak"])),
        (np.ma.array([1, 2], mask=[0, 1]), np.array([1, np.nan])),
        (np.ma.masked, np.array(np.nan)),
        (..., Opaque("ellipsis")),
        (len, Opaque("builtin_function_or_method", is_callable=True)),
        (Agreeable(), Opaque("Agreeable")),
        (AgreeableFloat(2), 2.0),
        (AgreeableText("x"), "x"),
    ],
    ids=lambda value: type(value).__name__,
)
def test_a_value_arrives_plain(value, expected):
    assert repr(travel(value)) == repr(expected)


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        (np.array(["oak", "ash"]), np.array(["oak", "ash"])),
        (np.array([1, 2], dtype=">i4"), np.array([1, 2], dtype="i4")),
        (np.arange(4).reshape(2, 2).T, np.array([[0, 2], [1, 3]])),
        (scipy.sparse.eye(2), np.eye(2)),
        (sp.Matrix([[1, sp.Rational(1, 2)]]), np.array([[1, Fraction(1, 2)]], dtype=object)),
        (sp.ImmutableMatrix([1]), np.array([[1]], dtype=object)),
        (np.array([Agreeable()]), np.array([Opaque("Agreeable")])),
    ],
    ids=lambda value: type(value).__name__,
)
def test_a_container_arrives_as_an_array(value, expected):
    assert repr(travel(value)) == repr(expected)


def cycle():
    items = []
    items += [items, items]
    return items


def doubling(step, start):
    for _ in range(40):
        start = step(start)
    return start


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (cycle, "contains itself"),
        (lambda: range(10**18), "8 MB"),
        (lambda: np.broadcast_to(0.0, (10**6, 10**6)), "8 MB"),
        (lambda: scipy.sparse.eye(10**5), "8 MB"),
        (lambda: doubling(lambda half: [half, half], 0), "8 MB"),
        (lambda: 10**5000, "4000 digits"),
        (lambda: Decimal("1e999999"), "4000 digits"),
        (lambda: sp.Float(10) ** 10**9, "4000 digits"),
    ],
)
def test_a_value_past_a_limit_is_refused(make, words):
    assert words in travel(make()).refusal


TERMS = st.integers() | st.fractions() | st.decimals(-9, 9, places=3) | st.text()
NUMERIC = arrays.floating_dtypes(endianness="=") | arrays.integer_dtypes(endianness="=") | st.just("U3")
PLAIN = st.recursive(
    st.one_of(
        TERMS,
        st.none(),
        st.booleans(),
        st.floats(),
        st.complex_numbers(),
        st.floats(width=32).map(np.float32),
        arrays.arrays(NUMERIC, arrays.array_shapes(min_dims=0, min_side=0, max_side=2)).filter(
            lambda array: array.dtype.kind != "U" or "".join(array.flat).isprintable()
        ),
        st.builds(Formula, st.text(), st.tuples(TERMS)),
        st.builds(Opaque, st.text(max_size=9)),
    ),
    lambda inner: st.lists(inner, max_size=3).map(tuple) | st.dictionaries(st.text(), inner, max_size=3),
    max_leaves=5,
)


@given(PLAIN)
def test_decoding_undoes_encoding(value):
    data = codec.encode(value)
    decoded = codec.decode(data, Budget())
    assert (type(decoded), codec.encode(decoded)) == (type(value), data)


def damage(data, edits):
    damaged = bytearray(data)
    for place, removed, inserted in edits:
        place %= len(damaged) + 1
        damaged[place : place + removed] = inserted
    return bytes(damaged)


OVERWRITES = st.tuples(st.integers(0, 999), st.just(1), st.integers(0, 20).map(lambda byte: bytes([byte])))
EDITS = st.lists(OVERWRITES | st.tuples(st.integers(0, 999), st.integers(0, 9), st.binary()), min_size=1)


@settings(max_examples=300)
@given(PLAIN, EDITS)
def test_damaged_bytes_give_a_plain_value_or_a_clean_refusal(value, edits):
    with suppress(codec.Damaged, TooLarge):
        decoded = codec.decode(damage(codec.encode(value), edits), Budget())
        assert type(codec.decode(codec.encode(decoded), Budget())) is type(decoded)


@given(EDITS)
def test_a_damaged_reply_gives_a_reply_or_a_clean_refusal(edits):
    mishap = messages.Mishap("exception", "KeyError", "x", (("<cell 1>", 1),))
    data = damage(msgspec.msgpack.encode(messages.CellRan((mishap,), ("a",))), edits)
    pieces = iter([len(data).to_bytes(4, "little"), data])
    with suppress(ValueError):
        reply = messages.receive(lambda _: next(pieces), msgspec.msgpack.Decoder(messages.CellRan))
        assert isinstance(reply, messages.CellRan)


def test_small_bytes_cannot_describe_a_huge_or_deep_value():
    with pytest.raises(TooLarge):
        codec.decode(codec.encode(np.empty((10**12, 0))), Budget())
    with pytest.raises(TooLarge):
        codec.decode(codec.encode((None,))[:9] * 10**4, Budget())
