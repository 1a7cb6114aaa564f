"""Which parts of a tree are SymPy's business."""

from collections.abc import Iterator

from fisher_grader.symbolic import nodes
from fisher_grader.symbolic.errors import OutOfReach
from fisher_grader.symbolic.shorthand import opened
from fisher_grader.symbolic.tree import Tree


def is_unworked(node: Tree) -> bool:
    """Whether it is an integral, a limit, a series, or a sum such as Σᵢ i² that numbers no family."""
    if isinstance(node, nodes.OverIndex):
        is_numbered = any(node.index in symbol.indices for symbol in node.term.symbols)
        return not is_numbered and all(part.is_scalar for part in node.nodes)
    return isinstance(node, nodes.Integral | nodes.Limit | nodes.Series)


def entered(tree: Tree, bound: frozenset[Tree] = frozenset()) -> Iterator[tuple[Tree, bool]]:
    """The nodes that SymPy sees, each with whether it is a constant to SymPy, as x, wᵀx and E[X] are.

    Raises OutOfReach where such a part moves with a bound variable, or is an array.
    """
    tree = opened(tree)
    is_free = bound.isdisjoint(tree.symbols | tree.indices)
    if isinstance(tree, nodes.Symbol) and tree.is_scalar:
        yield tree, is_free
    elif isinstance(tree, nodes.OverVariable) and is_unworked(tree):
        yield tree, False
        yield from entered(tree.body, bound | {tree.variable})
        for limit in tree.limits:
            yield from entered(limit, bound)
    elif isinstance(tree, nodes.OverIndex) and is_unworked(tree):
        yield tree, False
        yield from entered(tree.term, bound | {tree.index})
        yield from entered(tree.index.count, bound)
    elif _is_foreign(tree):
        if not (is_free and tree.is_scalar):
            raise OutOfReach
        yield tree, True
    else:
        yield tree, False
        for part in tree.parts:
            yield from entered(part, bound)


def _is_foreign(tree: Tree) -> bool:
    if isinstance(tree, nodes.Expectation | nodes.Apply | nodes.Extremum | nodes.OverIndex):
        return True
    if isinstance(tree, nodes.Function) and tree.name == "rank":
        return True
    has_arrays = isinstance(tree, nodes.Symbol) or not all(part.is_scalar for part in tree.parts)
    return has_arrays and not all(symbol.is_scalar for symbol in tree.symbols)
