"""Read what is not text: SymPy objects, by way of their inert `Formula`, and numbers and arrays."""

import math
from collections.abc import Callable
from decimal import Decimal
from fractions import Fraction
from functools import reduce
from numbers import Rational, Real
from typing import Any, cast

from fisher_grader.symbolic import build, entrywise, functions
from fisher_grader.symbolic.calculus import derivative
from fisher_grader.symbolic.errors import LimitError, ReadError
from fisher_grader.symbolic.nodes import Apply, Integral, Limit, Relation, Series, Sign, Symbol
from fisher_grader.symbolic.reading.cursor import Name, canonical
from fisher_grader.symbolic.reading.derivatives import repeated
from fisher_grader.symbolic.reading.indices import pick
from fisher_grader.symbolic.reading.numbers import read_number
from fisher_grader.symbolic.reading.scope import Scope, call, is_unspecified, parameters
from fisher_grader.symbolic.shorthand import Named
from fisher_grader.symbolic.tree import MAX_DEPTH, Tree
from fisher_grader.values import Formula

_FLOAT_NOISE = Fraction(1, 10**14)
"""SymPy shows 15 digits of a float, and a few operations on it may spoil the last."""
_MAX_DENOMINATOR = 10**5
"""By chance, a fraction this simple comes that close to one float in 10,000."""

_CONSTANTS = {
    "Pi": build.PI,
    "Exp1": functions.E,
    "ImaginaryUnit": build.IMAGINARY,
    "Infinity": build.INFINITY,
    "NegativeInfinity": build.negate(build.INFINITY),
    "Identity": build.IDENTITY,
    "ZeroMatrix": build.ZERO,
    "OneMatrix": build.ONES,
}
_SIGNS = {
    "Equality": Sign.EQUAL,
    "Unequality": Sign.UNEQUAL,
    "LessThan": Sign.AT_MOST,
    "StrictLessThan": Sign.LESS,
    "GreaterThan": Sign.AT_LEAST,
    "StrictGreaterThan": Sign.GREATER,
}
_OPERATIONS: dict[str, Callable[..., Tree]] = {
    "Add": build.add,
    "MatAdd": build.add,
    "Mul": build.multiply,
    "MatMul": build.multiply,
    "Adjoint": build.transpose,
    "DiagMatrix": entrywise.diag,
    "UnevaluatedExpr": build.add,
}


def read_object(value: object, scope: Scope, depth: int = 0) -> Tree:
    if depth > MAX_DEPTH:
        raise LimitError("This formula is too deeply nested to check.")
    if isinstance(value, Formula):
        return _formula(value, scope, depth)
    if isinstance(value, Rational):
        return build.number(Fraction(int(value.numerator), int(value.denominator)))
    if isinstance(value, Real | Decimal):
        if not Decimal(str(value)).is_finite():
            raise ReadError(f"{value} is not a number that a formula can hold.")
        return _meant(str(value))
    if isinstance(value, complex):
        imaginary = build.multiply(read_object(value.imag, scope), build.IMAGINARY)
        return build.add(read_object(value.real, scope), imaginary)
    if type(value).__module__.startswith("sympy"):
        from fisher_grader.values import to_formula

        return read_object(to_formula(value), scope, depth + 1)
    if hasattr(value, "tolist"):
        return read_object(value.tolist(), scope, depth + 1)
    if isinstance(value, list | tuple):
        rows = (row if isinstance(row, list | tuple) else [row] for row in value)
        return build.matrix([[read_object(entry, scope, depth + 1) for entry in row] for row in rows])
    raise ReadError(f"A formula is text or a SymPy expression, and this is of type {type(value).__name__}.")


def _meant(digits: str) -> Tree:
    """What a computed float stands for: 0.3333333333333333 is 1/3, 3.141592653589793 is π."""
    exact = read_number(digits)
    if len(Decimal(digits).as_tuple().digits) < 13:
        return exact
    value = Fraction(digits)
    root_of_pi = build.root(build.PI)
    units = [(build.ONE, 1.0), (build.PI, math.pi), (functions.E, math.e), (root_of_pi, math.sqrt(math.pi))]
    units += [(functions.log(build.number(base)), math.log(base)) for base in (2, 10)]
    for unit, size in units:
        for power, degree in ((1, 1), (-1, 1), (1, 2), (-1, 2)):
            ratio = abs(value / Fraction(size) ** power) ** degree
            simple = ratio.limit_denominator(_MAX_DENOMINATOR if (size, degree) == (1, 1) else 1_000)
            if abs(simple - ratio) < _FLOAT_NOISE * ratio and simple.numerator < _MAX_DENOMINATOR * 10:
                scale = build.number(simple) if degree == 1 else build.root(build.number(simple))
                tree = (build.times if power == 1 else build.divide)(scale, unit)
                return build.negate(tree) if value < 0 else tree
    return exact


def _formula(formula: Formula, scope: Scope, depth: int) -> Tree:
    def read(*values: object) -> list[Tree]:
        return [read_object(value, scope, depth + 1) for value in values]

    match formula.head, formula.args:
        # sympy.pi for a mixing weight that is declared as pi.
        case "Pi", () if "pi" in scope.meanings:
            return scope.meanings["pi"]
        case head, _ if head in _CONSTANTS:
            return _CONSTANTS[head]
        case "MatrixSymbol", (str(name), rows, columns):
            tree = _symbol(name, scope)
            return build.transpose(tree) if rows == 1 != columns and tree.shape.is_column else tree
        case "Symbol" | "Dummy", (str(name), *_):
            return _symbol(name, scope)
        case "Matrix", (int(rows), int(columns), *entries) if (
            0 < len(entries) == rows * columns and columns > 0
        ):
            trees = read(*entries)
            return build.matrix([trees[start : start + columns] for start in range(0, len(trees), columns)])
        case "MatrixElement", (parent, 0, 0) if (tree := read(parent)[0]).is_scalar:
            return tree
        case "MatrixElement", (parent, *place) if all(isinstance(index, int) for index in place):
            (tree,) = read(parent)
            pieces = [str(index + 1) for index in place if isinstance(index, int)]
            return pick(
                tree, pieces[:1] if tree.shape.is_column else pieces[1:] if tree.shape.is_row else pieces
            )
        case head, (left, right) if head in _SIGNS:
            return build.relation(_SIGNS[head], *read(left, right))
        case "Piecewise", branches:
            tree = build.UNDEFINED
            for branch in reversed(branches):
                tree = _branch(branch, tree, read)
            return tree
        case "Integral" | "Sum", (body, Formula("Tuple", (Formula("Symbol", (str(name),)), *limits))):
            variable, inner = _dummy(name, scope)
            binder = Series if formula.head == "Sum" else Integral
            return binder(variable, read_object(body, inner, depth + 1), tuple(read(*limits)))
        case "Limit", (
            body,
            Formula("Symbol", (str(name),)),
            point,
            Formula("Symbol", ("+" | "-" | "+-" as side,)),
        ):
            variable, inner = _dummy(name, scope)
            return Limit(variable, read_object(body, inner, depth + 1), tuple(read(point)), cast(Any, side))
        case "Inverse", (matrix, *_):
            return build.inverse(*read(matrix))
        case "Derivative" | "ArrayDerivative", (expression, *pairs):
            written = [argument for pair in pairs if isinstance(pair, Formula) for argument in pair.args]
            return reduce(derivative, repeated(read(*written)), read(expression)[0])
        case head, arguments if head in _OPERATIONS and (
            len(arguments) == 1 or head.endswith(("Add", "Mul"))
        ):
            return _OPERATIONS[head](*read(*arguments))
        case head, arguments if head in functions.FUNCTIONS:
            return functions.apply(head, *read(*arguments))
        case head, arguments if function := scope.meanings.get(head):
            if isinstance(function, Named) and parameters(function):
                return call(function, read(*arguments))
            if isinstance(function, Symbol) and is_unspecified(function):
                return Apply(function, tuple(read(*arguments)))
    raise ReadError(f"SymPy's {formula.head[:40]} is not understood here.")


def _branch(branch: object, otherwise: Tree, read: Callable[..., list[Tree]]) -> Tree:
    match branch:
        case Formula("ExprCondPair", (value, Formula("BooleanTrue", ()))):
            return read(value)[0]
        case Formula("ExprCondPair", (value, Formula(head) as condition)) if head in _SIGNS:
            return build.cases(cast(list[Relation], read(condition)), read(value)[0], otherwise)
    raise ReadError("This condition of SymPy's Piecewise is not understood here.")


def _dummy(spelling: str, scope: Scope) -> tuple[Symbol, Scope]:
    name = canonical(spelling[:100])
    declared = scope.meanings.get(name)
    variable = declared if isinstance(declared, Symbol) else Symbol(name)
    return variable, scope.including(name, variable)


def _symbol(spelling: str, scope: Scope) -> Tree:
    """Symbols match by name, whatever SymPy assumes of them."""
    name = canonical(spelling[:100])
    stem = name.rstrip("0123456789")
    found = scope.resolve(Name.of(name), {}) or scope.resolve(Name(stem, name[len(stem) :]), {})
    if found is None:
        if whole := build.IDENTITY if name == "I" else scope.whole(name):
            return whole
        raise scope.unknown(name)
    return pick(found.tree, found.entry) if found.entry else found.tree
