"""The functions that a formula may name, each in terms of the few that the engines know."""

from collections.abc import Callable
from functools import partial
from inspect import signature

from fisher_grader.symbolic import build, entrywise
from fisher_grader.symbolic.build import HALF, ONE, PI, TWO, add, divide, inverse, multiply, negate, subtract
from fisher_grader.symbolic.errors import ReadError, ShapeError
from fisher_grader.symbolic.nodes import Expectation, Function
from fisher_grader.symbolic.shorthand import Operation
from fisher_grader.symbolic.sizes import SINGLE, Shape
from fisher_grader.symbolic.tree import Tree

absolute, exp, log, sin, cos, arcsin, arctan, floor, factorial, conjugate = (
    partial(Function, name)
    for name in ("abs", "exp", "log", "sin", "cos", "arcsin", "arctan", "floor", "factorial", "conj")
)
E = exp(ONE)


def _norm(tree: Tree) -> Tree:
    return absolute(tree) if tree.is_scalar else build.root(build.inner(tree, tree))


def _covariance(left: Tree, right: Tree | None = None) -> Tree:
    right = left if right is None else right
    if left.shape.columns != SINGLE or right.shape.columns != SINGLE:
        raise ShapeError("A variance or a covariance is of scalars or of column vectors.")
    one, other = (subtract(side, Expectation(side)) for side in (left, right))
    return Expectation(multiply(one, build.transpose(other)))


def _correlation(left: Tree, right: Tree) -> Tree:
    return divide(_covariance(left, right), build.root(multiply(_covariance(left), _covariance(right))))


def _gaussian(x: Tree, mean: Tree, variance: Tree) -> Tree:
    gap = subtract(x, mean)
    variance = build.fitted(variance, Shape(gap.shape.rows, gap.shape.rows))
    if variance.shape.rows != gap.shape.rows:
        raise ShapeError(f"The variance of {gap.shape} cannot be {variance.shape}.")
    exponent = multiply(negate(HALF), build.transpose(gap), inverse(variance), gap)
    return divide(exp(exponent), build.root(build.determinant(multiply(TWO, PI, variance))))


def _softmax(tree: Tree) -> Tree:
    powers = entrywise.each(exp, tree)
    return divide(powers, entrywise.sum_of_entries(powers))


def _sinh(x: Tree) -> Tree:
    return multiply(HALF, subtract(exp(x), exp(negate(x))))


def _cosh(x: Tree) -> Tree:
    return multiply(HALF, add(exp(x), exp(negate(x))))


def _arsinh(x: Tree) -> Tree:
    return log(add(x, build.root(add(build.power(x, TWO), ONE))))


def _arcosh(x: Tree) -> Tree:
    return log(add(x, build.root(subtract(build.power(x, TWO), ONE))))


def _artanh(x: Tree) -> Tree:
    return multiply(HALF, log(divide(add(ONE, x), subtract(ONE, x))))


def _logarithm(x: Tree, base: Tree) -> Tree:
    return divide(log(x), log(base))


def _dot(left: Tree, right: Tree) -> Tree:
    """As in NumPy, a vector on the left acts as a row."""
    is_flat = left.shape.is_column and right.shape.rows != SINGLE
    return multiply(build.transpose(left) if is_flat else left, right)


def _maximum(x: Tree, y: Tree, *more: Tree) -> Tree:
    larger = multiply(HALF, add(x, y, absolute(subtract(x, y))))
    return _maximum(larger, *more) if more else larger


def _outer(left: Tree, right: Tree) -> Tree:
    if not (left.shape.is_column and right.shape.is_column):
        raise ReadError("An outer product needs two column vectors. Kronecker's is not understood here.")
    return multiply(left, build.transpose(right))


def _root(x: Tree, degree: Tree) -> Tree:
    return build.power(x, divide(ONE, degree))


def _binomial(n: Tree, k: Tree) -> Tree:
    return divide(factorial(n), multiply(factorial(k), factorial(subtract(n, k))))


def _entrywise(name: str, function: Callable[..., Tree]) -> Operation:
    return Operation(name, partial(entrywise.each, function))


def _sqrt(x: Tree) -> Tree:
    return entrywise.entry_power(x, HALF) if x.shape.is_vector else build.root(x)


norm = Operation("norm", _norm)
gaussian = Operation("gaussian", _gaussian)
one_norm = Operation("one norm", lambda x: entrywise.sum_of_entries(entrywise.each(absolute, x)))

_OF_ARRAYS: dict[str, Callable[..., Tree]] = {
    "tr Tr trace Trace": build.trace,
    "det Det Determinant": build.determinant,
    "logdet": lambda x: log(build.determinant(x)),
    "rank Rank rk matrix_rank": partial(Function, "rank"),
    "inv Inverse": inverse,
    "transpose Transpose": build.transpose,
    "norm": norm,
    "solve": lambda matrix, right: multiply(inverse(matrix), right),
    "dot matmul": _dot,
    "inner vdot DotProduct": build.inner,
    "outer": _outer,
    "pow Pow power MatPow matrix_power": build.power,
    "sqrt sqrtm": _sqrt,
    "float item": lambda x: x,
    "diag Diag": entrywise.diag,
    "multiply HadamardProduct": entrywise.hadamard,
    "softmax": Operation("softmax", _softmax),
    "Var var Variance": Operation("Var", lambda x: _covariance(x)),
    "Cov cov Covariance": Operation("Cov", _covariance),
    "Corr corr": Operation("Corr", _correlation),
    "Expectation": Expectation,
}
_OF_SCALARS: dict[str, Callable[..., Tree]] = {
    "cbrt": lambda x: _root(x, build.number(3)),
    "root": _root,
    "abs Abs fabs": absolute,
    "sign sgn": lambda x: divide(x, absolute(x)),
    "max Max maximum": _maximum,
    "min Min minimum": lambda x, y, *more: negate(_maximum(*map(negate, (x, y, *more)))),
    "floor": floor,
    "ceil ceiling": lambda x: negate(floor(negate(x))),
    "factorial": factorial,
    "binom binomial": _binomial,
    "exp": exp,
    "log ln": log,
    "logarithm": _logarithm,
    "log2": lambda x: _logarithm(x, TWO),
    "log10 lg": lambda x: _logarithm(x, build.number(10)),
    "sin": sin,
    "cos": cos,
    "tan": lambda x: divide(sin(x), cos(x)),
    "cot": lambda x: divide(cos(x), sin(x)),
    "sec": lambda x: inverse(cos(x)),
    "csc cosec": lambda x: inverse(sin(x)),
    "arcsin asin": arcsin,
    "arccos acos": lambda x: subtract(multiply(HALF, PI), arcsin(x)),
    "arctan atan": arctan,
    "arcsec asec": lambda x: subtract(multiply(HALF, PI), arcsin(inverse(x))),
    "arccsc acsc": lambda x: arcsin(inverse(x)),
    "arccot acot": lambda x: arctan(inverse(x)),
    "sinh": _sinh,
    "cosh": _cosh,
    "tanh": lambda x: divide(_sinh(x), _cosh(x)),
    "coth": lambda x: divide(_cosh(x), _sinh(x)),
    "sech": lambda x: inverse(_cosh(x)),
    "csch cosech": lambda x: inverse(_sinh(x)),
    "arcsinh arsinh asinh": _arsinh,
    "arccosh arcosh acosh": _arcosh,
    "arctanh artanh atanh": _artanh,
    "arccsch arcsch acsch": lambda x: _arsinh(inverse(x)),
    "arcsech arsech asech": lambda x: _arcosh(inverse(x)),
    "arccoth arcoth acoth": lambda x: _artanh(inverse(x)),
    "Gamma": lambda x: factorial(subtract(x, ONE)),
    "sigmoid expit": lambda x: inverse(add(ONE, exp(negate(x)))),
    "logit": lambda x: log(divide(x, subtract(ONE, x))),
    "softplus": lambda x: log(add(ONE, exp(x))),
    "ReLU relu": lambda x: _maximum(x, build.ZERO),
    "conj conjugate": conjugate,
    "Re re": lambda x: multiply(HALF, add(x, conjugate(x))),
    "Im im": lambda x: divide(subtract(x, conjugate(x)), multiply(TWO, build.IMAGINARY)),
}
"""Given a vector, these work entry by entry."""

_SPELLED = _OF_ARRAYS | {names: _entrywise(names.split()[0], f) for names, f in _OF_SCALARS.items()}
FUNCTIONS = {name: function for names, function in _SPELLED.items() for name in names.split()}
OPERATIONS = {
    operation.name: operation
    for operation in (*_SPELLED.values(), *vars(entrywise).values(), one_norm, gaussian)
    if isinstance(operation, Operation)
}
_DEFINITIONS = {name: function for names, function in _OF_SCALARS.items() for name in names.split()}


def apply(name: str, *arguments: Tree) -> Tree:
    name = "logarithm" if name == "log" and len(arguments) == 2 else name
    function = FUNCTIONS[name]
    define = _DEFINITIONS.get(name, getattr(function, "define", function))
    if name in ("exp", "log", "ln") and any(argument.shape.is_square for argument in arguments):
        raise ReadError(f"{name} of a square matrix could be entry by entry or not. Is a det missing?")
    try:
        # A plain function of a scalar needs no notation around it.
        is_plain = isinstance(define, partial) and all(argument.is_scalar for argument in arguments)
        return (define if is_plain else function)(*arguments)
    except TypeError:
        wanted = sum(p.default is p.empty and p.name != "more" for p in signature(define).parameters.values())
        raise ReadError(
            f"{name} takes {wanted} argument{'s' * (wanted > 1)}, not {len(arguments)}."
        ) from None
