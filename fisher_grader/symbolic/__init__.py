"""Prove or refute the mathematics of a course, for all sizes, as people type it.

>>> context = Context({"X": "matrix(n, p)", "w": "vector(p)"})
>>> context.check("‖Xw‖² = w.T @ X.T @ X @ w").basis
'proof'

`reading` turns text into a `Tree` of `nodes`, and `calculus` takes derivatives on it. `sampling` evaluates it
at points, `algebra` and `bounds` prove relations, `bridge` hands work to SymPy, and `compare` weighs them all
into a `Verdict`. Code outside this package uses only the names below.
"""

from fisher_grader.symbolic import build, entrywise
from fisher_grader.symbolic.calculus import derivative
from fisher_grader.symbolic.context import Context
from fisher_grader.symbolic.conventions import CONSTANT, PLUS_MINUS
from fisher_grader.symbolic.errors import LimitError, ReadError, ShapeError, UnknownSymbol
from fisher_grader.symbolic.kinds import Kind
from fisher_grader.symbolic.nodes import (
    Add,
    Apply,
    Cases,
    Constant,
    Expectation,
    Extremum,
    Facts,
    Filled,
    Function,
    Identity,
    Index,
    Integral,
    Limit,
    Matrix,
    Multiply,
    Number,
    OverIndex,
    Power,
    Product,
    Relation,
    Series,
    Sign,
    Sum,
    Symbol,
    Transpose,
    Unit,
)
from fisher_grader.symbolic.printer import latex, plain
from fisher_grader.symbolic.reading.cursor import Head, canonical, read_head
from fisher_grader.symbolic.reading.lexer import Token, split_chain, tokenize, with_backslashes
from fisher_grader.symbolic.reading.spellings import SIGNS
from fisher_grader.symbolic.shorthand import Derivative, Named, Notation, Shorthand, opened
from fisher_grader.symbolic.sizes import COLUMN, ROW, SCALAR, SQUARE, Shape, Size
from fisher_grader.symbolic.tree import Tree
from fisher_grader.symbolic.verdict import Counterexample, Verdict

__all__ = [
    "COLUMN",
    "CONSTANT",
    "PLUS_MINUS",
    "ROW",
    "SCALAR",
    "SIGNS",
    "SQUARE",
    "Add",
    "Apply",
    "Cases",
    "Constant",
    "Context",
    "Counterexample",
    "Derivative",
    "Expectation",
    "Extremum",
    "Facts",
    "Filled",
    "Function",
    "Head",
    "Identity",
    "Index",
    "Integral",
    "Kind",
    "Limit",
    "LimitError",
    "Matrix",
    "Multiply",
    "Named",
    "Notation",
    "Number",
    "OverIndex",
    "Power",
    "Product",
    "ReadError",
    "Relation",
    "Series",
    "Shape",
    "ShapeError",
    "Shorthand",
    "Sign",
    "Size",
    "Sum",
    "Symbol",
    "Token",
    "Transpose",
    "Tree",
    "Unit",
    "UnknownSymbol",
    "Verdict",
    "build",
    "canonical",
    "derivative",
    "entrywise",
    "latex",
    "opened",
    "plain",
    "read_head",
    "split_chain",
    "tokenize",
    "with_backslashes",
]
