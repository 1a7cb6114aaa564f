"""What the student's own names may mean: what a later line defines, a scalar, or else a guess."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice, product

from fisher_grader.derivations.problem import Problem
from fisher_grader.derivations.reading import Chain
from fisher_grader.symbolic import (
    SCALAR,
    Context,
    Head,
    Kind,
    Multiply,
    Named,
    ReadError,
    Shape,
    ShapeError,
    Size,
    Symbol,
    Tree,
    UnknownSymbol,
    build,
    read_head,
    tokenize,
)

_TRIES_FOR_A_LINE = 120
_TRIES_FOR_A_CELL = 1_500
"""Limits on how many times a formula is read again with another meaning for a name."""
_MOST_UNKNOWNS = 4
_NEAR = 4
"""How many words may stand between a formula and the definitions that follow it, as "where" does."""


@dataclass(frozen=True)
class Reading:
    context: Context
    trees: tuple[Tree, ...] = ()
    scalars: tuple[str, ...] = ()
    """New names that are taken for some scalar."""
    guesses: tuple[str, ...] = ()
    """New names whose shape or value is guessed."""


class Names:
    def __init__(self, problem: Problem, chains: Sequence[Chain]) -> None:
        self.problem, self.chains = problem, chains
        self.context = problem.context
        self.guessed: set[str] = set()
        """Names whose meaning is not certain."""
        self.unknowns: list[Symbol] = []
        """Multipliers and unnamed constants."""
        self.own: set[str] = set()
        """The names that the student has defined."""
        self.error = ReadError("It could not be read.")
        self._tries = self._left = _TRIES_FOR_A_CELL
        self._stems = {name.partition("_")[0] for name in self.context.names}
        self._heads = [read_head(chain.first) if _is_equation(chain) else None for chain in chains]
        self._tokens = [
            [tokenize(member[:1000], self._stems) for member in chain.members] for chain in chains
        ]
        self._sizes = sorted({size for tree in problem.meanings for size in tree.shape} - {Size.of(1)})
        self.written = {token.text for chain in self._tokens for member in chain for token in member}

    def readings(self, texts: Sequence[str], place: int, *, by_value: bool = True) -> Iterator[Reading]:
        """The ways to read these members of the chain at this place, most likely first."""
        self._tries = _TRIES_FOR_A_LINE
        yield from self._readings(Reading(self.context), texts, place, by_value, 0)

    def adopt(self, reading: Reading) -> None:
        self.context = reading.context
        self.guessed |= set(reading.guesses)
        self.unknowns += self.symbols_of(reading)

    def symbols_of(self, reading: Reading) -> list[Symbol]:
        nodes = dict.fromkeys(node for tree in reading.trees for node in tree.nodes)
        return [
            one for name in reading.scalars for one in nodes if isinstance(one, Symbol) and one.label == name
        ]

    def define(self, text: str, body: str, place: int) -> Tree | None:
        """Let the name stand for the formula, if that can be read."""
        head = read_head(text)
        assert head is not None
        best: Reading | None = None
        for reading in islice(self.readings([body], place, by_value=False), 12):
            with suppress(ReadError):
                # F(u) of a defined u is a plain name.
                is_call = all(
                    not reading.context.knows(one) or isinstance(reading.context.read(one), Symbol)
                    for one in head.parameters
                )
                reading = replace(
                    reading, context=reading.context.define(text if is_call else head.name, reading.trees[0])
                )
                if reading.trees[0].is_scalar or best is None:
                    best = reading
                if reading.trees[0].is_scalar or not (reading.scalars or reading.guesses):
                    break
        if best is None:
            self.guessed.add(head.name)
            return None
        self.adopt(best)
        self.own.add(head.name)
        if not (self.problem.optimum and best.trees[0].is_scalar):
            self.guessed |= set(best.scalars)
        with suppress(ReadError):
            return self.context.read(text)
        return best.trees[0]

    def is_guess(self, *trees: Tree) -> bool:
        """Whether any of these rests on a name whose meaning is not certain."""
        nodes = (
            node for tree in trees for node in (*tree.nodes, *tree.walk()) if isinstance(node, Symbol | Named)
        )
        return bool(self.guessed) and any({node.name, node.label} & self.guessed for node in nodes)

    def mentions_guess(self, text: str) -> bool:
        stems = {name.partition("_")[0] for name in self.guessed}
        return any(token.text in stems for token in tokenize(text[:1000], self._stems))

    def is_used_after(self, head: Head, place: int) -> bool:
        stem = head.name.partition("_")[0]
        return any(
            token.text == stem for chain in self._tokens[place + 1 :] for one in chain for token in one
        )

    def follows(self, marks: Sequence[str], name: str) -> bool:
        """Whether the name ever stands straight after one of these marks."""
        pairs = (pair for chain in self._tokens for one in chain for pair in zip(one, one[1:], strict=False))  # noqa: RUF007
        return any(before.text in marks and token.text == name.partition("_")[0] for before, token in pairs)

    def _readings(
        self, so_far: Reading, texts: Sequence[str], place: int, by_value: bool, depth: int
    ) -> Iterator[Reading]:
        self._tries, self._left = self._tries - 1, self._left - bool(depth)
        try:
            trees = tuple(map(so_far.context.read, texts))
        except ReadError as error:
            if not depth or not (so_far.scalars or so_far.guesses):
                self.error = error
            if not isinstance(error, UnknownSymbol) or not error.name or depth >= _MOST_UNKNOWNS + 2:
                return
            name = error.name
        else:
            others = self.chains[place].members if so_far.guesses or so_far.scalars else []
            if not any(is_misshapen(so_far.context, one) for one in others) or not so_far.guesses:
                yield replace(so_far, trees=trees)
            return
        for reading in self._meanings(so_far, name, texts, place, by_value):
            if min(self._tries, self._left) > 0:
                yield from self._readings(reading, texts, place, by_value, depth + 1)

    def _meanings(
        self, so_far: Reading, name: str, texts: Sequence[str], place: int, by_value: bool
    ) -> Iterator[Reading]:
        context = so_far.context
        guess = replace(so_far, guesses=(*so_far.guesses, name, *self._siblings(name)))
        with suppress(ReadError):
            if self.is_the_optimum(name) and self.problem.optimum:
                yield replace(so_far, context=context.alias(name, self.problem.optimum.variable.label))
                return
            near, far = self._definitions(name, place)
            yield from self._defined(so_far, near)
            if len(so_far.scalars) + len(so_far.guesses) >= _MOST_UNKNOWNS:
                return
            for unused in self._unused_symbols(context):
                yield replace(guess, context=context.alias(name, unused.label))
            kinds = self._kinds(name)
            likely = (
                kinds[: -len(self._sizes) if name[0].isupper() else len(self._sizes)]
                if _is_latin(name)
                else []
            )
            for kind in likely if not self._siblings(name) else ():
                yield from self._factors(guess, name, texts) if by_value and kind is likely[0] else ()
                yield replace(guess, context=context.declare(name, kind))
            if not _is_transposed(name, texts):
                scalar = guess if "_" in name or self._siblings(name) else so_far
                yield replace(scalar, context=context.declare(name, SCALAR), scalars=(*so_far.scalars, name))
            yield from self._defined(so_far, far)
            for kind in kinds[len(likely) :]:
                yield replace(guess, context=context.declare(name, kind))
            for value in self._values(context, name, texts) if by_value else ():
                with suppress(ReadError):
                    yield replace(guess, context=context.define(name, value))

    def is_the_optimum(self, name: str) -> bool:
        """The best w is still w, be it ŵ, w* or w_opt."""
        if not (optimum := self.problem.optimum):
            return False
        stem = name.partition("_")[0].removesuffix("hat").removesuffix("star")
        return stem == optimum.variable.label and not self.context.knows(name)

    def _siblings(self, name: str) -> tuple[str, ...]:
        """With n_0 and n_1 given, an n_2 shows that the classes are numbered in another way."""
        stem, _, subscript = name.partition("_")
        members = [one for one in self.problem.meanings if isinstance(one, Symbol | Named) and one.subscripts]
        numbered = [one.name for one in members if one.subscripts[0].values]
        return tuple(numbered) if subscript.isdigit() and stem in numbered else ()

    def _definitions(self, name: str, place: int) -> tuple[list[int], list[int]]:
        """The later chains that define the name: those in the run of definitions just after, and the rest."""
        end = place + 1
        while (
            end < len(self.chains)
            and self.chains[end].words <= _NEAR
            and (self._heads[end] or not self.chains[end].links)
        ):
            end += 1
        stem, _, subscript = name.partition("_")
        places = [
            at
            for at, head in enumerate(self._heads)
            if at > place and head and (head.name == name or (subscript and head.name[:-1] == f"{stem}_"))
        ][:2]
        return [at for at in places if at < end], [at for at in places if at >= end]

    def _defined(self, so_far: Reading, places: list[int]) -> Iterator[Reading]:
        for at in places:
            chain = self.chains[at]
            for reading in islice(
                self._readings(so_far, [chain.links[0].member], at, False, _MOST_UNKNOWNS), 1
            ):
                with suppress(ReadError):
                    yield replace(reading, context=reading.context.define(chain.first, reading.trees[0]))

    def _unused_symbols(self, context: Context) -> list[Symbol]:
        """If the goal's c is never written, the student's α may be it."""
        written = (
            node for node in self.problem.goal.walk() if isinstance(node, Symbol) and not node.subscripts
        )
        unused = [one for one in dict.fromkeys(written) if one.name.partition("_")[0] not in self.written]
        taken = (
            [context.read(name) for name in context.names if name not in self.problem.context.names]
            if unused
            else []
        )
        return [one for one in unused if one not in taken and one.kind is not Kind.SIZE]

    def _kinds(self, name: str) -> list[Shape | str]:
        sizes = self._sizes
        vectors: list[Shape | str] = [Shape(size, Size.of(1)) for size in sizes]
        matrices: list[Shape | str] = [Shape(*pair) for pair in product(sizes, sizes)]
        matrices += ["symmetric" + _sized(size) for size in sizes]
        return matrices + vectors if name[0].isupper() else vectors + matrices

    def _factors(self, guess: Reading, name: str, texts: Sequence[str]) -> Iterator[Reading]:
        """S = L Lᵀ makes L a square root of S times any orthogonal matrix. A x = b makes x the solution."""
        context = guess.context
        for text, other in (texts, texts[::-1]) if len(texts) == 2 else ():
            with suppress(ReadError):
                known = context.read(text)
                if known.shape.is_square and isinstance(known, Symbol) and known.kind.is_symmetric:
                    turn, root = Symbol(f"turn of {name}", Kind.ORTHOGONAL, known.shape), build.root(known)
                    for factors in ((root, turn), (turn, root)):
                        yield replace(guess, context=context.define(name, build.multiply(*factors)))
                declared = context.declare(name, known.shape)
                match declared.read(other):
                    case Multiply((*front, Symbol() as last)) if (
                        last == declared.read(name) and known.shape.is_column
                    ):
                        with suppress(ShapeError):
                            solution = build.multiply(build.inverse(build.multiply(*front)), known)
                            yield replace(guess, context=context.define(name, solution))

    def _values(self, context: Context, name: str, texts: Sequence[str]) -> list[Tree]:
        """What the name could stand for: a part of the other side or of a definition, or another symbol."""
        trees: list[Tree] = [one.body for one in self.problem.definitions]
        for text in texts:
            with suppress(ReadError):
                trees.insert(0, context.read(text))
        named = [one for one in self.problem.meanings if isinstance(one, Symbol | Named)]
        members = [
            one.reindex({one.subscripts[0]: at})
            for one in named
            if one.subscripts
            for at in build.places(one.subscripts[0])
        ]
        if name.partition("_")[2].isdigit():
            return [one for one in (*named, *members) if getattr(one, "label", "")[-1:].isdigit()]
        parts = (node for tree in trees for node in tree.walk() if node.symbols)
        return list(dict.fromkeys([*parts, *named]))[:30]


def is_misshapen(context: Context, text: str) -> bool:
    try:
        context.read(text)
    except ReadError as error:
        return isinstance(error, ShapeError)
    return False


def _is_equation(chain: Chain) -> bool:
    return bool(chain.first and chain.links) and chain.links[0].sign in "=≔"


def _is_latin(name: str) -> bool:
    """A Latin letter is first taken for a vector or a matrix, and a Greek one for a scalar."""
    return len(name.partition("_")[0].removesuffix("bar")) == 1


def _sized(size: Size) -> str:
    return "" if size == Shape.of("dimension").rows else f"({size})"


def _is_transposed(name: str, texts: Sequence[str]) -> bool:
    """A name that is transposed, or whose norm is taken, is no scalar."""
    for text in texts:
        marks = [token.text for token in tokenize(text) if token.kind != "font" and token.text not in "{}"]
        for at, mark in enumerate(marks):
            after = marks[at + 1 + 2 * ("_" in name) :][:2]
            if mark == name.partition("_")[0] and (
                after in (["^", "T"], ["^", "⊤"]) or marks[at - 1 : at] == after[:1] == ["‖"]
            ):
                return True
    return False
