"""Where a size is a number, or is made up of blocks, a formula can be worked out block by block."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import reduce
from typing import TypeAlias

from fisher_grader.symbolic import build, entrywise
from fisher_grader.symbolic.algebra import inverses, normal
from fisher_grader.symbolic.budget import remembered, spend
from fisher_grader.symbolic.errors import OutOfReach
from fisher_grader.symbolic.nodes import (
    Add,
    Cases,
    Expectation,
    Filled,
    Function,
    Identity,
    Index,
    Matrix,
    Multiply,
    Number,
    OverIndex,
    OverVariable,
    Power,
    Relation,
    Sum,
    Symbol,
    Transpose,
    Unit,
)
from fisher_grader.symbolic.shorthand import Shorthand
from fisher_grader.symbolic.sizes import SHARED, SINGLE, Shape, Size
from fisher_grader.symbolic.tree import Tree

Rows: TypeAlias = tuple[tuple[Tree, ...], ...]


@dataclass(frozen=True)
class Cuts:
    """How each size is cut up: 3 into single places, and the n + 1 of a block matrix into n and 1."""

    dimension: int
    """What the shared size is, or 0."""
    compound: tuple[tuple[Size, tuple[Size, ...]], ...] = ()
    inverted: frozenset[Tree] = frozenset()
    """The matrices whose inverses the formulas use."""

    @classmethod
    def of(cls, nodes: Iterable[Tree], dimension: int) -> "Cuts":
        nodes = list(nodes)
        inverted = (n.base for n in nodes if isinstance(n, Power) and n.exponent == build.MINUS_ONE)
        cuts = cls(dimension, (), frozenset(base for base in inverted if not base.is_scalar))
        for node in nodes:
            if isinstance(node, Matrix):
                for size, line in zip(node.shape, cuts._layout(node), strict=True):
                    cuts = cls(dimension, (*cuts.compound, (size, line)), cuts.inverted)
                    if cuts.pieces(size) != line:
                        raise OutOfReach
        return cuts

    def _layout(self, node: Matrix) -> tuple[tuple[Size, ...], ...]:
        sides = [row[0].shape.rows for row in node.rows], [entry.shape.columns for entry in node.rows[0]]
        return tuple(tuple(piece for size in side for piece in self.pieces(size)) for side in sides)

    def pieces(self, size: Size) -> tuple[Size, ...]:
        if count := self.dimension if size == SHARED else 0 if size.names else size.number:
            return (SINGLE,) * count
        return next((line for whole, line in self.compound if whole == size), (size,))

    def is_cut(self, size: Size) -> bool:
        return len(self.pieces(size)) > 1

    def places(self, size: Size, count: Tree | None = None) -> list[Index]:
        if set(self.pieces(size)) != {SINGLE}:
            raise OutOfReach
        return [Index(str(at + 1), count or build.count(size)) for at in range(len(self.pieces(size)))]


def _grid(tree: Tree, cuts: Cuts) -> list[list[Shape]]:
    return [[Shape(h, w) for w in cuts.pieces(tree.shape.columns)] for h in cuts.pieces(tree.shape.rows)]


@remembered
def blocks(tree: Tree, cuts: Cuts) -> Rows:
    grid = _grid(tree, cuts)
    spend(5 * len(grid) * len(grid[0]))
    sizes = {
        size for node in tree.nodes for size in ((node.size,) if isinstance(node, Index) else node.shape)
    }
    if not any(map(cuts.is_cut, sizes)):
        return ((tree,),)
    match tree:
        case Shorthand():
            return blocks(tree.meaning, cuts)
        case Add(terms):
            return _add(*(blocks(term, cuts) for term in terms))
        case Multiply(factors):
            return reduce(_times, (blocks(factor, cuts) for factor in factors))
        case Transpose(inside):
            return tuple(
                tuple(map(build.transpose, line)) for line in zip(*blocks(inside, cuts), strict=True)
            )
        case Matrix():
            lines = (zip(*(blocks(entry, cuts) for entry in row), strict=True) for row in tree.rows)
            return tuple(sum(parts, ()) for line in lines for parts in line)
        case Power(base, exponent) if cuts.is_cut(tree.shape.rows):
            return _power(blocks(base, cuts), exponent, cuts)
        case Function("tr", argument):
            return ((build.add(*(build.trace(row[at]) for at, row in enumerate(blocks(argument, cuts)))),),)
        case Function("det", argument):
            return ((_determinant(blocks(argument, cuts), cuts),),)
        case OverIndex(index, term) if cuts.is_cut(index.size):
            each = [blocks(term.reindex({index: at}), cuts) for at in cuts.places(index.size, index.count)]
            return _add(*each) if isinstance(tree, Sum) else reduce(_times, each)
        case Sum(index, term):
            return tuple(tuple(build.total(index, block) for block in row) for row in blocks(term, cuts))
        case Expectation(inside):
            return tuple(tuple(map(Expectation, row)) for row in blocks(inside, cuts))
        case Cases(condition, then, otherwise):
            rows = zip(blocks(then, cuts), blocks(otherwise, cuts), strict=True)
            return tuple(tuple(build.cases([condition], *b) for b in zip(*row, strict=True)) for row in rows)
        case Symbol() | Unit() | Identity() | Filled():
            return tuple(
                tuple(_block(tree, cuts, r, c, shape) for c, shape in enumerate(row))
                for r, row in enumerate(grid)
            )
        case Index() | OverVariable() | Relation():
            return ((tree,),)
    return (
        (tree.map(lambda part: part if any(map(cuts.is_cut, part.shape)) else blocks(part, cuts)[0][0]),),
    )


def _block(tree: Tree, cuts: Cuts, row: int, column: int, shape: Shape) -> Tree:
    rows, columns = tree.shape
    match tree:
        case Identity():
            return (
                build.fitted(build.IDENTITY, shape)
                if row == column and shape.is_matrix
                else _filled(row == column, shape)
            )
        case Filled(entry):
            return _filled(bool(entry), shape)
        case Unit(index) if cuts.is_cut(rows):
            place = cuts.places(rows, index.count)[row]
            if index.name == "0" or index.values[:1] == (0,):
                raise OutOfReach
            return (
                _filled(row + 1 == len(cuts.pieces(rows)), shape)
                if index.is_last
                else entrywise.delta(index, place)
            )
    left = [build.transpose(Unit(cuts.places(rows)[row]))] if cuts.is_cut(rows) else []
    right = [Unit(cuts.places(columns)[column])] if cuts.is_cut(columns) else []
    return build.multiply(*left, tree, *right)


def _filled(is_one: bool, shape: Shape) -> Tree:
    return build.fitted(build.ONES if is_one else build.ZERO, shape)


def _add(*terms: Rows) -> Rows:
    return tuple(tuple(map(build.add, *rows)) for rows in zip(*terms, strict=True))


def _times(left: Rows, right: Rows) -> Rows:
    spend(5 * len(left) * len(right) * len(right[0]))
    for scale, other in ((left, right), (right, left)):
        if len(scale) == len(scale[0]) == 1 and scale[0][0].is_scalar:
            return tuple(tuple(build.multiply(scale[0][0], block) for block in row) for row in other)
    columns = list(zip(*right, strict=True))
    return tuple(tuple(build.add(*map(build.multiply, row, column)) for column in columns) for row in left)


def _minus(rows: Rows) -> Rows:
    return _times(((build.MINUS_ONE,),), rows)


def _are_scalars(rows: Rows) -> bool:
    return all(block.is_scalar for row in rows for block in row)


def _cofactor(rows: Rows, row: int, column: int, cuts: Cuts) -> Tree:
    minor = _determinant(tuple(r[:column] + r[column + 1 :] for r in rows[:row] + rows[row + 1 :]), cuts)
    return build.negate(minor) if (row + column) % 2 else minor


def _reversed(rows: Rows) -> Rows:
    return tuple(row[::-1] for row in rows[::-1])


def _pivoted(rows: Rows, cuts: Cuts) -> tuple[bool, Rows, Rows, Rows, Rows]:
    """For [[A, B], [C, D]]: A⁻¹, A⁻¹B, C A⁻¹ and D - C A⁻¹ B. First, whether it was reversed to find an A."""
    corners = rows[0][0], rows[-1][-1]
    forms = [normal.normal(corner) for corner in corners]
    inverted = [(normal.normal(tree), tree.shape) for tree in cuts.inverted if not tree.has(Matrix)]
    usable = [(form, corner.shape) in inverted for form, corner in zip(forms, corners, strict=True)]
    usable = usable if any(usable) else list(map(inverses.is_invertible, forms))
    if not any(usable):
        raise OutOfReach
    rows = rows if usable[0] else _reversed(rows)
    undo = ((build.inverse(rows[0][0]),),)
    right, below = _times(undo, (rows[0][1:],)), tuple(row[:1] for row in rows[1:])
    rest = _add(tuple(row[1:] for row in rows[1:]), _minus(_times(below, right)))
    return not usable[0], undo, right, _times(below, undo), rest


def _determinant(rows: Rows, cuts: Cuts) -> Tree:
    spend(20)
    if len(rows) == 1:
        return build.determinant(rows[0][0])
    if not _are_scalars(rows):
        is_reversed, *_, rest = _pivoted(rows, cuts)
        return build.multiply(build.determinant(rows[-is_reversed][-is_reversed]), _determinant(rest, cuts))
    entries = ((place, entry) for place, entry in enumerate(rows[0]) if not entry.is_zero)
    return build.add(*(build.multiply(entry, _cofactor(rows, 0, place, cuts)) for place, entry in entries))


def _inverse(rows: Rows, cuts: Cuts) -> Rows:
    if len(rows) == 1:
        return ((build.inverse(rows[0][0]),),)
    if _are_scalars(rows):
        places = range(len(rows))
        adjugate = tuple(tuple(_cofactor(rows, column, row, cuts) for column in places) for row in places)
        return _times(((build.inverse(_determinant(rows, cuts)),),), adjugate)
    is_reversed, undo, right, below, rest = _pivoted(rows, cuts)
    corner = _inverse(rest, cuts)
    beside, under = _minus(_times(right, corner)), _minus(_times(corner, below))
    first = _add(undo, _minus(_times(beside, below)))
    whole = tuple(a + b for a, b in zip(first + under, beside + corner, strict=True))
    return _reversed(whole) if is_reversed else whole


def _power(rows: Rows, exponent: Tree, cuts: Cuts) -> Rows:
    if not isinstance(exponent, Number) or exponent.value.denominator > 1 or exponent.is_zero:
        raise OutOfReach
    spend(count := abs(exponent.value.numerator))
    return reduce(_times, [_inverse(rows, cuts) if exponent.value < 0 else rows] * count)
