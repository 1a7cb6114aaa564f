"""What algebra alone can show about two trees, wherever both are defined and the assumptions are met."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import lru_cache
from typing import TypeVar

from fisher_grader.symbolic import build, cases, entrywise
from fisher_grader.symbolic.algebra.atoms import Atom
from fisher_grader.symbolic.algebra.blocks import Cuts, blocks
from fisher_grader.symbolic.algebra.factoring import numerator, numerators, reciprocal
from fisher_grader.symbolic.algebra.facts import formulas, memberships, rules_of
from fisher_grader.symbolic.algebra.form import Form
from fisher_grader.symbolic.algebra.normal import normal, scalar
from fisher_grader.symbolic.algebra.polynomial import ZERO, Polynomial
from fisher_grader.symbolic.algebra.residue import Sides
from fisher_grader.symbolic.algebra.signs import evaluated, has_stray_points
from fisher_grader.symbolic.algebra.spelling import form_tree, polynomial_tree
from fisher_grader.symbolic.algebra.switches import COMMON_SIZE
from fisher_grader.symbolic.budget import budget, within
from fisher_grader.symbolic.errors import OutOfReach, ReadError, Undefined
from fisher_grader.symbolic.kinds import Kind
from fisher_grader.symbolic.nodes import (
    Add,
    Facts,
    Function,
    Index,
    Matrix,
    Multiply,
    Number,
    Power,
    Relation,
    Sign,
    Symbol,
    Unit,
)
from fisher_grader.symbolic.shorthand import Notation, opened
from fisher_grader.symbolic.sizes import SINGLE
from fisher_grader.symbolic.tree import Tree

_MAX_SPLITS = 6
"""How deeply cases may be nested. The budget bounds their number."""
_MAX_WRITTEN_OUT = 6
"""The largest numeric size that is tried entry by entry, where no explicit matrix calls for it."""

T = TypeVar("T")


@lru_cache(maxsize=4_096)
def proves(left: Tree, right: Tree, facts: Facts = ()) -> bool:
    return bool(_first(left, right, facts, lambda sides, facts: _holds(sides, facts, _MAX_SPLITS)))


def factor(left: Tree, right: Tree, facts: Facts = ()) -> Tree | None:
    """The scalar k for which right = k × left, if that is proved and neither side is zero."""
    return _first(left, right, facts, lambda sides, _: _ratio(sides))


def parallel(left: Tree, right: Tree, facts: Facts = ()) -> bool:
    """Whether there is such a k, even if it is a ratio of entries."""
    return bool(_first(left, right, facts, lambda sides, _: _pivot(sides)))


def solve(left: Tree, right: Tree, unknown: Tree, facts: Facts = ()) -> Tree | None:
    """A value of a scalar symbol that makes the sides equal."""
    if not isinstance(unknown, Symbol) or not unknown.is_scalar:
        return None
    facts = tuple(fact for fact in facts if not fact.depends_on(unknown))

    def root(sides: Sides, _: Facts) -> Tree | None:
        (atom,) = scalar(unknown).atoms
        values = (_root_of(equation, atom) for equation in sides.residues())
        return next((v for v in values if v and not v.depends_on(unknown) and _is_written_in(v, sides)), None)

    if value := _first(left, right, facts, root):
        with suppress(ReadError):
            if proves(left.substitute({unknown: value}), right.substitute({unknown: value}), facts):
                return value
    return None


def simplified(tree: Tree, facts: Facts = ()) -> Tree:
    """The normal form as a tree, or the tree itself if that is out of reach.

    The two are equal wherever both are defined. The normal form may divide by something new, as √(x²) = |x|
    does not, but (cI + A)⁻¹ = (I + A/c)⁻¹/c does.
    """

    def spelled(sides: Sides, _: Facts) -> Tree | None:
        def tidied(piece: Tree) -> Tree:
            terms = {term: value for term, value in normal(piece).terms.items() if sides.residue(value)}
            return form_tree(Form(terms), piece.shape)

        rows = blocks(sides.left, sides.cuts) if sides.cuts else ((sides.left,),)
        result = build.matrix([[tidied(piece) for piece in row] for row in rows])
        return None if COMMON_SIZE in result.nodes else result

    return _first(tree, build.zeros(tree.shape), facts, spelled) or tree


def _first(left: Tree, right: Tree, facts: Facts, attempt: Callable[[Sides, Facts], T]) -> T | None:
    """The first thing that an attempt finds, over the ways to look at the two sides."""
    with suppress(ReadError):
        claim = build.equation(left, right)
        for view in _views(claim, facts) if claim.fits else ():
            with suppress(OutOfReach, Undefined), budget():
                sides, used = _prepared(*view)
                with within(rules_of(used)):
                    if found := attempt(sides, used):
                        return found
    return None


def _views(claim: Relation, facts: Facts) -> Iterator[tuple[Relation, Facts, bool]]:
    """With the facts and without, since they can get in the way. Whole, and then cut into blocks."""
    facts = (
        _bearing_on(claim, facts) + memberships(claim.symbols) + _inverted_products(claim) + _rooted(claim)
    )
    sizes = {
        size for node in claim.nodes for size in ((node.size,) if isinstance(node, Index) else node.shape)
    }
    numbers = [size.number for size in sizes if not size.names and size != SINGLE]
    is_explicit = claim.has(Matrix)
    for used in dict.fromkeys([facts, ()]):
        if not is_explicit:
            yield claim, used, False
        if (
            is_explicit
            or (numbers and max(numbers) <= _MAX_WRITTEN_OUT and _has_arrays(claim))
            or any(fact.has(Matrix) for fact in used)
        ):
            yield claim, used, True


def _inverted_products(claim: Relation) -> Facts:
    """A claim that uses (XᵀX)⁻¹ speaks only of where that exists, which helps with (XᵀX + x xᵀ)⁻¹."""
    if not any(isinstance(node, Add) and node.shape.is_square for node in claim.nodes):
        return ()
    powers = (node for node in evaluated(claim) if isinstance(node, Power) and node.shape.is_square)
    bases = (opened(node.base) for node in powers if node.exponent == build.MINUS_ONE)
    found = (base for base in bases if isinstance(base, Multiply) and not base.indices)
    return tuple(Relation(Sign.UNEQUAL, build.determinant(base), build.ZERO) for base in dict.fromkeys(found))


def _rooted(claim: Relation) -> Facts:
    """Where Σᵢ √xᵢ has a value, no xᵢ is negative. Nor is an entry of a diagonal matrix that has a root."""
    found = []
    for node in evaluated(claim) if claim.has(Power, Function) else ():
        match node:
            case Power(base, Number(value)) if value.denominator % 2 == 0:
                pass
            case Function("log", base):
                pass
            case _:
                continue
        if isinstance(base, Symbol) and base.kind is Kind.DIAGONAL and not base.indices:
            index = build.fresh_index(base.shape.rows, claim)
            base = entrywise.entry(base, index, index)
        is_entry = isinstance(base, Symbol) or (isinstance(base, Notation) and base.name == "entry")
        if is_entry and base.is_scalar and base.indices and base.indices.isdisjoint(claim.indices):
            found.append(Relation(Sign.AT_LEAST, base, build.ZERO))
    return tuple(dict.fromkeys(found))


def _has_arrays(claim: Relation) -> bool:
    return any(not node.is_scalar or (isinstance(node, Index) and not node.values) for node in claim.nodes)


def _bearing_on(claim: Tree, facts: Facts) -> Facts:
    """Those that share a symbol or a size with the claim, or with another such fact."""
    names = {symbol.name for symbol in claim.symbols} | claim.sizes
    for _ in facts:
        names = names.union(*(own for f in facts if (own := {s.name for s in f.symbols}) & names))
    return tuple(fact for fact in facts if any(symbol.name in names for symbol in fact.symbols))


def _prepared(claim: Relation, facts: Facts, is_cut: bool) -> tuple[Sides, Facts]:
    values, facts = formulas(facts)
    left, right = claim.left, claim.right
    for symbol, value in values:
        left, right = left.substitute({symbol: value}), right.substitute({symbol: value})
    if not is_cut:
        return Sides(left, right), facts
    claim = build.equation(left, right)
    dimension = max(tree.dimension for tree in (claim, *facts))
    cuts = Cuts.of((node for tree in (claim, *facts) for node in tree.nodes), dimension)
    return Sides(left, right, cuts), tuple(piece for fact in facts for piece in _cut(fact, cuts))


def _cut(fact: Relation, cuts: Cuts) -> list[Relation]:
    if fact.sign is not Sign.EQUAL or not fact.fits:
        return [fact]
    rows = zip(blocks(fact.left, cuts), blocks(fact.right, cuts), strict=True)
    return [build.equation(*pair) for row in rows for pair in zip(*row, strict=True)]


def _holds(sides: Sides, facts: Facts, splits: int) -> bool:
    """Outright, or in each case. A case in which a side has no value is left out, but not all may be."""
    residues = sides.residues()
    if not residues or not splits:
        return not residues
    claim = Relation(Sign.EQUAL, sides.left, sides.right)
    by_index = cases.by_place(claim) or cases.where_equal(residues, claim)
    outcomes = []
    for case in by_index or ([] if sides.cuts else cases.by_sign(residues, claim)):
        # A fact holds at every place of an index, so only a case by sign changes it.
        here = facts if by_index else tuple(Relation(f.sign, case(f.left), case(f.right)) for f in facts)
        try:
            with within(rules_of(here)):
                outcomes.append(
                    _holds(Sides(case(sides.left), case(sides.right), sides.cuts), here, splits - 1)
                )
        except Undefined:
            if by_index or any(map(has_stray_points, claim.nodes)):
                return False
        if not all(outcomes):
            return False
    return bool(outcomes)


def _pivot(sides: Sides) -> tuple[Polynomial, Polynomial] | None:
    """A coefficient of each side, if all the others are in the same ratio and neither side is zero."""
    pairs = [pair for pair in sides.components if sides.residue(pair[0])]
    if not pairs:
        return None
    a, b = min(pairs, key=lambda pair: len(pair[0].terms))
    if a.switches or b.switches or not sides.residue(b):
        return None
    return None if any(sides.residue(one * b - other * a) for one, other in sides.components) else (a, b)


def _ratio(sides: Sides) -> Tree | None:
    pivot = _pivot(sides)
    ratio = pivot and _quotient(pivot[1], pivot[0])
    return ratio if ratio and _is_written_in(ratio, sides) else None


def _is_written_in(tree: Tree, sides: Sides) -> bool:
    """Whether it needs nothing that the sides do not speak of, such as the entries in w₁/d₁."""
    has_entries = tree.has(Unit) and not (sides.left.has(Unit) or sides.right.has(Unit))
    return COMMON_SIZE not in tree.nodes and not (sides.cuts and has_entries)


def _quotient(top: Polynomial, bottom: Polynomial) -> Tree:
    """In lowest terms if they come to one term, which is found without the cost of factoring."""
    above, under = numerators(top, bottom)
    if above and under:
        atoms = sorted(above.atoms | under.atoms)

        def leading(side: Polynomial) -> Polynomial:
            powers = max(side.terms, key=lambda powers: [dict(powers).get(atom, 0) for atom in atoms])
            return Polynomial({powers: side.terms[powers]})

        guess = leading(above) * reciprocal(leading(under))
        if not numerator(top - guess * bottom):
            return polynomial_tree(guess)
    if len(bottom.terms) == 1 or not top:
        return polynomial_tree(top and top * reciprocal(bottom))
    return build.divide(polynomial_tree(top), polynomial_tree(bottom))


def _root_of(equation: Polynomial, unknown: Atom) -> Tree | None:
    """The x of a xⁿ⁺¹ + b xⁿ = 0 other than 0, and the x of a x = 0."""
    by_degree = equation.by_degree(unknown)
    top = max(by_degree)
    if not top or min(by_degree) < top - 1:
        return None
    return _quotient(-by_degree.get(top - 1, ZERO), by_degree[top])
