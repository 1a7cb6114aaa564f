"""Random well-typed formulas, each as text and as a function that computes its value without the engine."""

import operator
from collections.abc import Callable
from functools import reduce
from typing import NamedTuple

import mpmath
import numpy as np
from flint import fmpq, fmpq_mat


class Formula(NamedTuple):
    text: str
    value: Callable


def identity(point):
    size = point["w"].nrows()
    return fmpq_mat(size, size, [int(row == column) for row in range(size) for column in range(size)])


def dot(left, right):
    return (left.transpose() * right)[0, 0]


def trace(matrix):
    return sum(matrix[place, place] for place in range(matrix.nrows()))


# A rule is its text, the shapes of its parts (scalar, vector, matrix), and how to compute it from them.
ARRAY_RULES = {
    "s": [
        ("({}) + ({})", "ss", lambda a, b: a + b),
        ("({})({})", "ss", lambda a, b: a * b),
        (r"\frac{{{}}}{{{}}}", "ss", lambda a, b: a / b),
        ("({})^2", "s", lambda a: a * a),
        ("({})^T ({})", "vv", dot),
        (r"\langle {}, {} \rangle", "vv", dot),
        ("({}).T @ ({}) @ ({})", "vmv", lambda u, m, v: dot(u, m * v)),
        (r"\|{}\|^2", "v", lambda v: dot(v, v)),
        ("tr({})", "m", trace),
        (r"\det({})", "m", lambda m: m.det()),
    ],
    "v": [
        ("({}) − ({})", "vv", lambda u, v: u - v),
        ("({}) ({})", "sv", lambda a, v: v * a),
        ("({}) * ({})", "mv", lambda m, v: m * v),
        ("solve({}, {})", "mv", lambda m, v: m.inv() * v),
    ],
    "m": [
        ("({}) + ({})", "mm", lambda m, n: m + n),
        ("{} - ({})", "mm", lambda m, n: m - n),
        ("({})({})", "mm", lambda m, n: m * n),
        (r"({}) \cdot ({})", "sm", lambda a, m: m * a),
        ("({})ᵀ", "m", lambda m: m.transpose()),
        ("({})^{{-1}}", "m", lambda m: m.inv()),
        ("inv({} + {})", "mm", lambda m, n: (m + n).inv()),
        ("({})({})^T", "vv", lambda u, v: u * v.transpose()),
    ],
}
ARRAY_LEAVES = {"s": ["c", "n", "2"], "v": ["w", "w", "d"], "m": ["A", "B", "S_B", "S_W", "I"]}


def real(value):
    if not isinstance(value, mpmath.mpf) or not 1e-30 < abs(value) < 1e30:
        raise ZeroDivisionError
    return value


SCALAR_RULES = {
    "s": [
        ("({}) + ({})", "ss", lambda a, b: a + b),
        ("({}) - ({})", "ss", lambda a, b: a - b),
        ("({})({})", "ss", lambda a, b: a * b),
        ("({})/({})", "ss", lambda a, b: a / real(b)),
        ("({})^2", "s", lambda a: a * a),
        ("({})^{{-3}}", "s", lambda a: real(a) ** -3),
        ("({})^{{3/2}}", "s", lambda a: real(real(a) ** 1.5)),
        (r"\sqrt{{{}}}", "s", lambda a: real(mpmath.sqrt(real(a)))),
        (r"\sqrt[3]{{{}}}", "s", lambda a: mpmath.sign(a) * mpmath.cbrt(abs(real(a)))),
        ("abs({})", "s", lambda a: abs(real(a))),
        ("exp({})", "s", lambda a: real(mpmath.exp(real(a)))),
        ("log({})", "s", lambda a: real(mpmath.log(real(a)))),
        ("sin({})", "s", lambda a: mpmath.sin(real(a))),
        ("cos({})", "s", lambda a: mpmath.cos(real(a))),
        ("atan({})", "s", mpmath.atan),
    ]
}
SCALAR_LEAVES = {"s": ["x", "x", "y", "2", "(-1)", r"\pi"]}


def random_formula(random, shape, depth, rules=ARRAY_RULES, leaves=ARRAY_LEAVES):
    if depth == 0 or random.random() < 0.15:
        name = random.choice(leaves[shape])
        return Formula(name, lambda point: point[name])
    text, shapes, compute = random.choice(rules[shape])
    parts = [random_formula(random, part, depth - 1, rules, leaves) for part in shapes]
    return Formula(
        text.format(*(part.text for part in parts)),
        lambda point: compute(*(part.value(point) for part in parts)),
    )


def array_point(random, size):
    def draw(columns):
        return fmpq_mat(size, columns, [random.randint(-99, 99) for _ in range(size * columns)]) / 31

    half, other = draw(size), draw(size)
    point = {"w": draw(1), "d": draw(1), "A": draw(size), "B": draw(size), "2": fmpq(2)}
    point |= {"S_W": half * half.transpose(), "S_B": other + other.transpose(), "I": identity(point)}
    return point | {"c": fmpq(random.choice([-7, -2, 5]), 3), "n": fmpq(random.randint(1, 20), 7)}


SIZES = {"1": 1, "n": 4, "p": 3, "m": 2}
LETTERS = {"n": "il", "p": "jk", "m": "gh"}
WIDE_SYMBOLS = {
    "t": ("real", "11"),
    "q": ("probability", "11"),
    "w": ("vector(p)", "p1"),
    "v": ("vector(n)", "n1"),
    "u": ("vector(m)", "m1"),
    "X": ("matrix(n, p)", "np"),
    "U": ("matrix(p, m)", "pm"),
    "Y": ("matrix(n, m)", "nm"),
    "A": ("matrix(p, p)", "pp"),
    "S": ("symmetric(p)", "pp"),
    "P": ("positive definite(n)", "nn"),
    "Q": ("orthogonal(n)", "nn"),
    "D": ("diagonal(m)", "mm"),
}
FAMILIES = {"a": ("real", "11"), "y": ("binary", "11"), "r": ("positive", "11"), "x": ("vector(p)", "p1")}
"""Each has a member for each of the n points."""


def inverted(matrix):
    if np.linalg.cond(matrix) > 1e5 or np.abs(matrix).max() < 1e-6:
        raise ZeroDivisionError
    return np.linalg.inv(matrix)


def wide_formula(random, shape, depth, bound="", chance=False):
    """A formula of a shape such as "np". Its value comes from 2-D arrays, and places counted from 0.

    `bound` holds the index letters that it may use. With `chance` it takes expectations, and has no value.
    """
    rows, columns = shape
    inner = random.choice("npm")

    def of(text, compute, *shapes):
        parts = [wide_formula(random, one, depth - 1, bound, chance) for one in shapes]
        for part in parts:
            text = text.replace("#", f"({part.text})", 1)
        return Formula(text, lambda at: compute(*(part.value(at) for part in parts)))

    def over(sign, combine, neutral):
        index = next((letter for letter in LETTERS[size] if letter not in bound), None)
        term = wide_formula(random, shape, depth - 1, bound + (index or ""), chance)
        other = next((letter for letter in bound if letter in LETTERS[size]), None)
        if index is None:
            return term
        text, keeps = index, lambda at: True
        if other and random.random() < 0.6:
            written, compare = random.choice([(r"\ne", operator.ne), ("<", operator.lt)])
            text, keeps = f"{index} {written} {other}", lambda at: compare(at[index], at[other])

        def value(at):
            places = (at | {index: place} for place in range(SIZES[size]))
            return reduce(combine, map(term.value, filter(keeps, places)), neutral)

        return Formula(rf"{sign}_{{{text}}} ({term.text})", value)

    def entry():
        index = random.choice(bound)
        own = next(size for size, letters in LETTERS.items() if index in letters)
        whole = wide_formula(random, own + columns, depth - 1, bound, chance)
        text = f"({whole.text})_{{{index}{'' if columns == '1' else ',:'}}}"
        return Formula(text, lambda at: whole.value(at)[[at[index]]])

    if bound and rows == "1" and random.random() < 0.3:
        return entry()
    if depth <= 0:
        return wide_leaf(random, shape, bound)
    size, ones = random.choice("nnnpm"), np.ones((SIZES[rows], SIZES[columns]))
    rules = [
        lambda: of("# - 2 * #", lambda a, b: a - 2 * b, shape, shape),
        lambda: of("# * #", np.multiply, "11", shape),
        lambda: of("# * #", np.matmul, rows + inner, inner + columns),
        lambda: of("# * #", np.matmul, rows + inner, inner + columns),
        lambda: over(r"\sum", np.add, 0 * ones),
        lambda: over(r"\sum", np.add, 0 * ones),
    ]
    rules += [lambda: of(r"\mathbb{E}[#]", None, shape)] * 2 * chance
    if shape == "11":
        rules += [
            lambda: of("abs#", np.abs, shape),
            lambda: of("abs#", np.abs, shape),
            lambda: of(
                r"# / (1 + \exp(\arctan#))", lambda a, b: a / (1 + np.exp(np.arctan(b))), shape, shape
            ),
            lambda: of("# / #", lambda a, b: a * inverted(b), shape, shape),
            lambda: of(r"\sqrt{#^2}", np.abs, shape),
            lambda: of("tr#", lambda a: np.trace(a)[None, None], inner * 2),
            lambda: of(r"\det#", lambda a: np.linalg.det(a)[None, None], inner * 2),
            lambda: over(r"\prod", np.multiply, ones),
        ]
    else:
        rules.append(lambda: of(r"# \odot #", np.multiply, shape, shape))
        rules.append(lambda: of("#^T", np.transpose, columns + rows))
    if rows == columns != "1":
        one = np.eye(SIZES[rows])
        rules += [
            lambda: of("diag#", np.diagflat, rows + "1"),
            lambda: of("#^{-1}", inverted, shape),
            lambda: of(f"(# + 3 I_{rows})^{{-1}}", lambda a: inverted(a + 3 * one), shape),
            lambda: of("(# + #)^{-1}", lambda a, b: inverted(a + b), shape, shape),
        ]
    return random.choice(rules)()


def wide_leaf(random, shape, bound):
    leaves = [(name, name, "", own) for name, (_, own) in WIDE_SYMBOLS.items()]
    for index in sorted(set(bound) & set(LETTERS["n"])):
        leaves += [(f"{name}_{index}", name, index, own) for name, (_, own) in FAMILIES.items()] * 2
    text, name, index, own = random.choice([leaf for leaf in leaves if shape in (leaf[3], leaf[3][::-1])])

    def value(at):
        array = at[name][at[index]] if index else at[name]
        return array if own == shape else array.T

    return Formula(text if own == shape else f"{text}^T", value)
