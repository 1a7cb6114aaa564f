"""What every node of a formula can do. `nodes` has the kinds of node, and `build` makes them."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Self

from fisher_grader.symbolic.caching import cached
from fisher_grader.symbolic.errors import LimitError
from fisher_grader.symbolic.sizes import OPEN, SCALAR, Shape, same_dimension

if TYPE_CHECKING:
    from fisher_grader.symbolic.nodes import Index, Symbol

MAX_NODES = 20_000
MAX_DEPTH = 100
"""Both count definitions and derivatives as written out. The depth keeps recursion within Python's stack."""


@dataclass(frozen=True, eq=False)
class Tree:
    """A formula. It carries its symbols' kinds and its definitions, so it needs no context.

    Making a node checks its shapes, so a tree that exists has a meaning.
    """

    shape: Shape = field(init=False, repr=False)
    parts: tuple["Tree", ...] = field(init=False, repr=False)
    """What the value is computed from. For J(w), that is the meaning of J at w."""
    dimension: int = field(init=False, repr=False)
    """What the shared size must be, where symbols meet an explicit matrix. Otherwise 0."""
    is_open: bool = field(init=False, repr=False)
    """Whether an I or a vector of ones inside still waits for its size."""
    node_count: int = field(init=False, repr=False)
    depth: int = field(init=False, repr=False)
    _fields: tuple[Any, ...] = field(init=False, repr=False)
    _held: tuple["Tree", ...] = field(init=False, repr=False)
    """Every tree among the fields."""
    _hash: int = field(init=False, repr=False)

    def __post_init__(self) -> None:
        own = vars(self)
        own["_fields"] = fields = tuple(own.values())
        own["_held"] = _trees_in(fields)
        own["parts"] = parts = self._parts()
        shape, dimension = self._layout()
        count, depth, is_open = 1, 0, OPEN in shape
        for part in parts:
            count += part.node_count
            depth = max(depth, part.depth)
            is_open = is_open or part.is_open
            if part.dimension:
                dimension = same_dimension(dimension, part.dimension)
        if count > MAX_NODES or depth >= MAX_DEPTH:
            raise LimitError("This formula is too large or too deeply nested to check. Split it into steps.")
        own.update(shape=shape, dimension=dimension, is_open=is_open, node_count=count, depth=depth + 1)
        own["_hash"] = hash((type(self).__name__, self._identity))

    def _parts(self) -> tuple["Tree", ...]:
        return self._held

    def _layout(self) -> tuple[Shape, int]:
        """The node's shape, and what it pins the shared size to. Raises ShapeError if it has no meaning."""
        return SCALAR, 0

    @property
    def _identity(self) -> object:
        return self._fields

    def __hash__(self) -> int:
        return self._hash

    def __eq__(self, other: object) -> bool:
        return self is other or (
            isinstance(other, type(self)) and self._hash == other._hash and self._identity == other._identity
        )

    def __reduce__(self) -> tuple[type[Self], tuple[Any, ...]]:
        """Another process hashes strings differently, so it must build the tree afresh."""
        return type(self), self._fields

    @property
    def is_scalar(self) -> bool:
        return self.shape == SCALAR

    @property
    def is_zero(self) -> bool:
        """Whether this is a written 0."""
        return False

    @property
    def written(self) -> tuple["Tree", ...]:
        """The pieces that a reader sees. For J(w), that is w."""
        return self.parts

    @cached
    def symbols(self) -> frozenset["Symbol"]:
        """The symbols that the value depends on. A sum depends on its range too."""
        return frozenset().union(*(part.symbols for part in self.parts))

    @cached
    def indices(self) -> frozenset["Index"]:
        """The index letters that nothing binds."""
        return frozenset().union(*(piece.indices for piece in self._held))

    @cached
    def nodes(self) -> tuple["Tree", ...]:
        """Each distinct node that the value depends on, innermost first."""
        return (*dict.fromkeys(node for part in self.parts for node in part.nodes), self)

    @cached
    def sizes(self) -> frozenset[str]:
        """The names of the sizes in its shapes and in the ranges of its indices."""
        own = (name for size in self.shape for name in size.names if size != OPEN)
        return frozenset(own).union(*(part.sizes for part in self.parts))

    def has(self, *kinds: type["Tree"]) -> bool:
        """Whether the value depends on a node of one of these kinds."""
        return any(isinstance(node, kinds) for node in self.nodes)

    def depends_on(self, symbol: "Symbol") -> bool:
        """On this symbol, or on a member of its family that may be the same one."""
        return any(symbol.may_be(other) for other in self.symbols)

    def walk(self) -> Iterator["Tree"]:
        """The nodes as they were written, outermost first, without entering definitions."""
        yield self
        for piece in self.written:
            yield from piece.walk()

    def map(self, change: Callable[["Tree"], "Tree"]) -> "Tree":
        """The same kind of node, with each tree that it holds changed."""
        changed = tuple(_mapped(value, change) for value in self._fields)
        return self if changed == self._fields else type(self)(*changed)

    def substitute(self, values: Mapping["Symbol", "Tree"]) -> "Tree":
        """Replace symbols, all at once, by trees of the same shape. Derivatives are taken first.

        A key such as n_k stands for its whole family, and one such as n_0 for that member alone.
        """
        if not any(key.family == symbol.family for key in values for symbol in self._mentioned):
            return self
        return self._substituted(values)

    @cached
    def _mentioned(self) -> frozenset["Symbol"]:
        """The symbols that it holds anywhere, also where they do not bear on its value."""
        return self.symbols.union(*(piece._mentioned for piece in self._held))

    def _substituted(self, values: Mapping["Symbol", "Tree"]) -> "Tree":
        incoming = frozenset().union(*(value.indices - key.indices for key, value in values.items()))
        return self.avoiding(incoming).map(lambda piece: piece.substitute(values))

    def reindex(self, indices: Mapping["Index", "Index"]) -> "Tree":
        """Replace free indices, all at once."""
        wanted = {old: new for old, new in indices.items() if old != new and old in self.indices}
        return self._reindexed(wanted) if wanted else self

    def _reindexed(self, indices: Mapping["Index", "Index"]) -> "Tree":
        incoming = frozenset().union(*(new.indices for new in indices.values()))
        return self.avoiding(incoming).map(lambda piece: piece.reindex(indices))

    def avoiding(self, indices: frozenset["Index"]) -> Self:
        """The same, with its own bound index renamed if that would capture one of these."""
        return self


def _trees_in(values: tuple[Any, ...]) -> tuple[Tree, ...]:
    found: list[Tree] = []
    for value in values:
        if isinstance(value, Tree):
            found.append(value)
        elif _holds_trees(value):
            found.extend(value)
    return tuple(found)


def _holds_trees(value: Any) -> bool:
    return type(value) is tuple and bool(value) and isinstance(value[0], Tree)


def _mapped(value: Any, change: Callable[[Tree], Tree]) -> Any:
    if isinstance(value, Tree):
        return change(value)
    return tuple(map(change, value)) if _holds_trees(value) else value
