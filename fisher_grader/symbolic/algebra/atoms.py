"""The pieces of a normal form that are not reduced further."""

from fractions import Fraction
from functools import lru_cache
from typing import Any, Literal, TypeAlias

from fisher_grader.symbolic import build
from fisher_grader.symbolic.budget import spend
from fisher_grader.symbolic.nodes import Filled, Index, Number, Symbol, Unit
from fisher_grader.symbolic.sizes import SCALAR, Shape
from fisher_grader.symbolic.tree import Tree

Rational: TypeAlias = Fraction | int
Powers: TypeAlias = tuple[tuple["Atom", Rational], ...]
"""Atoms with their exponents: sorted in a monomial, and in order of multiplication in a word."""

AtomOp: TypeAlias = Literal[
    "symbol", "index", "pi",
    "opaque",  # a tree that there are no rules for, such as an integral
    "prime",  # stands only under a root or a logarithm
    "base",  # a polynomial of several terms: only ever divided by, as its positive powers are expanded
    "sign",  # ±1, such that an atom times its sign is its absolute value
    "parity",  # -1 to a whole power
    "twist",  # a sign to a power that may not be whole
    "binary", "delta", "zero", "above", "negative",  # y, δᵢⱼ, 1{p = 0}, 1{p > 0} and 1{sign = -1}
    "root",  # an absolute value, with an exponent between 0 and 1
    "log",  # of an absolute value
    "exp", "sin", "cos", "arcsin", "arctan", "floor", "factorial", "apply",
    "inner", "tr", "det", "rank", "sum", "mean",
    "matrix", "transposed", "column", "row", "inverse", "matrix root",  # the letters of words, as are:
    "moment",  # the expectation of a vector or matrix
    "mirror",  # the transpose of an inverse, until it is worked out
]  # fmt: skip
SIGNS = frozenset(["sign", "parity", "twist"])
"""The atoms that are 1 or -1."""
SWITCHES = frozenset(["binary", "delta", "zero", "above", "negative"])
"""The atoms that are 0 or 1."""
_LETTERS = frozenset(["matrix", "transposed", "column", "row", "inverse", "matrix root", "moment", "mirror"])


class Atom(str):
    """As a string it spells out its content, so it sorts and hashes fast."""

    op: AtomOp
    inside: Any
    """A tree, a prime, or the atom, polynomial, form or call that `op` applies to."""
    bound: tuple["Atom", ...]
    """The indices that a sum runs over."""
    free: frozenset["Atom"]
    """The indices that it depends on, numbered ones too."""
    height: int
    """How deeply sums are nested in it."""
    positive: bool
    """Whether it is known never to be negative. Of a matrix, whether it is positive semidefinite."""
    is_random: bool
    shape: Shape = SCALAR
    is_row = is_column = False

    def __new__(
        cls, op: AtomOp, inside: Any = None, positive: bool = False, bound: tuple["Atom", ...] = ()
    ) -> "Atom":
        if isinstance(inside, Tree):
            spelling, free, is_random = _described(inside)
        else:
            spelling, free = str(inside), getattr(inside, "free", frozenset()).difference(bound)
            is_random = op not in ("mean", "moment") and getattr(inside, "is_random", False)
        spend(1 + len(spelling) // 200)
        atom = super().__new__(cls, f"{op}{''.join(bound)}({spelling})")
        atom.op, atom.inside, atom.positive, atom.bound = op, inside, positive, bound
        atom.free, atom.is_random = free, is_random
        atom.height = getattr(inside, "height", 0) + bool(bound)
        if op in _LETTERS:
            atom.shape = shape = inside.shape.transposed if op in ("transposed", "row") else inside.shape
            atom.is_row, atom.is_column = shape.is_row, shape.is_column
        return atom


@lru_cache(maxsize=4_096)
def index_atom(index: Index) -> Atom:
    atom = str.__new__(Atom, f"index({_spelled(index)})")
    atom.op, atom.inside, atom.positive, atom.bound = "index", index, min(index.values, default=0) >= 0, ()
    atom.free, atom.height, atom.is_random = frozenset([atom]), 0, False
    return atom


def letter(tree: Tree, positive: bool = False) -> Powers:
    """The word for a declared vector or matrix, a unit vector or a vector of ones."""
    return ((Atom("column" if tree.shape.is_column else "matrix", tree, positive), 1),)


@lru_cache(maxsize=4_096)
def _described(tree: Tree) -> tuple[str, frozenset[Atom], bool]:
    numbered = (node for node in tree.nodes if isinstance(node, Index) and not node.is_letter)
    return _spelled(tree), frozenset(map(index_atom, (*tree.indices, *numbered))), build.is_random(tree)


def _spelled(tree: Tree) -> str:
    """With kinds and ranges: caches outlive a context, and the n_1 of K classes is not that of two."""
    match tree:
        case Number(value):
            return str(value)
        case Symbol(name, kind, shape, subscripts):
            return f"{name}:{kind}:{shape.by}[{', '.join(map(_spelled, subscripts))}]"
        case Index(name, count, values):
            return f"{name}<{_spelled(count)}{values or ''}"
        case Unit(index):
            return f"!unit[{_spelled(index)}]"
        case Filled(entry, shape):
            return f"!all {entry}[{shape.by}]"
    return repr(tree)


def spell(powers: Powers) -> str:
    return " ".join(f"{atom}^{exponent}" for atom, exponent in powers)


def free_in(*groups: Powers) -> frozenset[Atom]:
    return frozenset[Atom]().union(*(atom.free for powers in groups for atom, _ in powers))
