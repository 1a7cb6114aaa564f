"""Read what dots stand for, in n_1 + … + n_K and in [x_1, …, x_n]."""

from fisher_grader.symbolic import build, entrywise
from fisher_grader.symbolic.errors import ReadError
from fisher_grader.symbolic.nodes import Index, Unit
from fisher_grader.symbolic.sizes import SINGLE, Shape
from fisher_grader.symbolic.tree import Tree


def dotted_sum(terms: list[Tree], last: Tree) -> list[Tree]:
    """The terms, with those that the dots continue made into one sum."""
    count, index, term = _pattern(terms, last)
    return [*terms[:-count], build.total(index, term)]


def dotted_list(items: list[Tree], last: Tree) -> Tree:
    """Scalars make a column, columns stand side by side, and rows are stacked."""
    if last in (build.ZERO, build.ONE) and set(items) == {last}:
        return build.ONES if last == build.ONE else last
    count, index, item = _pattern(items, last)
    if count < len(items) or item.shape.is_matrix:
        raise ReadError(
            "Dots in a list are understood between scalars or vectors, from the first to the last."
        )
    if item.is_scalar:
        return entrywise.array(Shape(index.size, SINGLE), [index], item)
    pair = (item, build.transpose(Unit(index))) if item.shape.is_column else (Unit(index), item)
    return build.total(index, build.multiply(*pair))


def _pattern(before: list[Tree], last: Tree) -> tuple[int, Index, Tree]:
    """How many members stand before the dots, and the general one with its index."""
    ends = {node for node in last.walk() if isinstance(node, Index) and node.is_last}
    for end in ends if len(ends) == 1 else ():
        for count in (1, 2, 3):
            if before[-count:] == [_with(last, end, str(place + 1)) for place in range(count)]:
                return count, end.called("k'"), _with(last, end, "k'")
    raise ReadError("Dots are understood from the first member to the last, as in n_1 + … + n_K.")


def _with(tree: Tree, index: Index, name: str) -> Tree:
    return index.called(name) if tree == index else tree.map(lambda piece: _with(piece, index, name))
