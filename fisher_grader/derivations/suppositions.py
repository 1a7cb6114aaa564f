"""A line that fails, but has the form of a choice, a special case or a new meaning for a name."""

from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING

from fisher_grader import symbolic
from fisher_grader.derivations.assumptions import Ground, Stack
from fisher_grader.derivations.names import Names, is_misshapen
from fisher_grader.derivations.reading import Chain
from fisher_grader.result import StepVerdict
from fisher_grader.symbolic import (
    PLUS_MINUS,
    Add,
    Derivative,
    Function,
    Matrix,
    Multiply,
    Named,
    Number,
    Power,
    ReadError,
    Relation,
    Sign,
    Sum,
    Symbol,
    Tree,
    build,
    derivative,
    opened,
    read_head,
)

if TYPE_CHECKING:
    from fisher_grader.derivations.steps import Claim


def may_be_renamed(names: Names, text: str, old: Tree | None, new: Tree | None, place: int) -> bool:
    """Whether `name = formula` gives a letter of the setting, or an entry such as w_1, a meaning of its
    own.
    """
    head = read_head(text)
    if head is None or old is None or new is None or not new.symbols or head.name in names.own:
        return False
    if not names.context.knows(head.name):
        return old.shape != new.shape or old.indices != new.indices or head.name[-1].isdigit()
    if isinstance(old, Symbol) and not names.problem.goal.depends_on(old) and old not in names.unknowns:
        is_given = any(one.depends_on(old) and old not in one.arguments for one in names.problem.definitions)
        return not is_given and not new.depends_on(old) and head.name not in names.guessed
    if old.shape == new.shape:
        return False
    # With another shape, later lines show whether the new meaning is meant.
    with suppress(ReadError):
        renamed = names.context.define(text, new)
        later = (member for chain in names.chains[place + 1 :] for member in chain.members)
        return any(is_misshapen(names.context, one) and not is_misshapen(renamed, one) for one in later)
    return False


def supposed(
    stack: Stack,
    names: Names,
    earlier: list["Claim"],
    chain: Chain,
    claim: "Claim",
    relation: Relation,
    start: Tree | None,
) -> "Claim | None":
    """The claim's verdict, if it may be a supposition. Later lines are then tried under it."""
    if _applies_a_rule(names, relation) and len(chain.links) == 1:
        return replace(
            claim, verdict=StepVerdict.ASSUMED, message="This is a special case.", ground=Ground.CASE
        )
    if not relation.fits:
        return None
    if _holds_nearly_always(stack, relation):
        return replace(
            claim,
            verdict=StepVerdict.ASSUMED,
            message="This leaves out a degenerate case.",
            ground=Ground.CASE,
        )
    if (
        stack.cases
        and not _starts_anew(names, stack.cases[-1].line, claim)
        and symbolic.agrees(stack.cases[-1].at(relation), stack.cases[-1].facts) is None
    ):
        return _doubted(claim, f"It could not be checked in the case of line {stack.cases[-1].line}.")
    if chain.is_led and chain.words > 3 and not relation.left.is_scalar and not relation.has(Derivative):  # noqa: SIM102
        if any(
            stack.fix(one, relation, bool(stack.optimum))
            for one in names.unknowns
            if relation.depends_on(one)
        ):
            return _doubted(claim, "It holds only if a constant takes a new value.")
    before = [one for one in earlier if one.place == claim.place and one.verdict is not StepVerdict.DEFINED]
    opens = not before and bool(chain.first)
    if relation.sign is not Sign.EQUAL:
        return _side_condition(
            stack,
            claim,
            relation,
            opens
            or (
                claim.relation is not None and chain.links[-1].line == claim.line and isinstance(start, Named)
            ),
        )
    if found := _choice_of_scale(stack, names, claim, relation, start, chain):
        return found
    if relation.has(Derivative):
        if (
            stack.optimum
            and stack.may_hold(relation, stack.optimum)
            and not stack.may_hold(build.equation(relation.left, build.ZERO), stack.optimum)
        ):
            return _doubted(claim, "This formula for a derivative holds at the optimum only.")
        return (
            _doubted(claim, "∇ may be taken by another variable.")
            if _holds_by_another(stack, names, relation)
            else None
        )
    left, right, optimum = relation.left, relation.right, stack.problem.optimum
    is_variable = bool(optimum and relation.depends_on(optimum.variable))
    is_example = (
        _is_number(right) and not (isinstance(right, Number) and right.value in (0, 1)) and right.has(Number)
    )
    goes_on = bool(before) and all(one.verdict is StepVerdict.ASSUMED and not one.fails for one in before)
    if goes_on and (isinstance(left, Symbol) or _is_number(right)) and not is_variable:
        return _case(stack, claim, relation)
    if not opens:
        return None
    if isinstance(left, Symbol) and not left.indices and not right.depends_on(left):
        is_plain = _is_number(right) or isinstance(right, Symbol) or left.label in names.guessed
        if left in names.unknowns:
            if right.is_zero or (_is_number(right) and optimum and optimum.has_free_scale):
                held = [
                    one.relation
                    for one in earlier
                    if one.ground is Ground.OPTIMUM and one.relation and one.relation.depends_on(left)
                ]
                return _case(stack, claim, relation, *held[:1])
        elif optimum and left == optimum.variable:
            return _case(stack, claim, relation, is_sure=False) if right.has(Matrix) else None
        elif not any(right.depends_on(one) for one in names.unknowns) and (is_plain or left.is_scalar):
            return _case(stack, claim, relation)
    if is_example and chain.words and not (optimum and left == optimum.variable):
        return _case(stack, claim, relation)
    if _is_normalisation(stack, relation):
        return _case(stack, claim, relation)
    if right.is_zero and is_variable and optimum and not optimum.variable.is_scalar:
        return _case(stack, claim, relation) if left.is_scalar and not isinstance(opened(left), Add) else None
    if (
        right.is_zero
        and chain.words
        and not is_variable
        and left.shape.is_vector
        and isinstance(left, Named | Add | Sum)
    ):
        return _case(stack, claim, relation, is_sure=False)
    return _other_meaning(names, claim, chain, relation)


def _applies_a_rule(names: Names, relation: Relation) -> bool:
    """A rule in a letter of its own is put to use, as in "take A = S, and then A = B"."""
    left = relation.left
    is_letter = isinstance(left, Symbol) and left.label in names.guessed
    is_letter = is_letter or (
        isinstance(left, Named)
        and not names.problem.context.knows(left.name)
        and isinstance(left.body, Symbol | Named)
    )
    return is_letter and relation.sign is Sign.EQUAL and isinstance(relation.right, Symbol | Named)


def _holds_nearly_always(stack: Stack, relation: Relation) -> bool:
    """Such as wᵀSw > 0 or rank(ddᵀ) = 1, which fail only at a zero vector."""
    if relation.sign.is_strict:
        weak = Relation(
            Sign(relation.sign.translate(str.maketrans("<>≺≻", "≤≥⪯⪰"))), relation.left, relation.right
        )
        is_seen = symbolic.agrees(relation, stack.problem.facts) and not stack.problem.same(
            relation.left, relation.right
        )
        return bool(is_seen) and any(
            stack.verdict(weak, world).holds for world in stack.worlds() if world.ground is not Ground.CASE
        )
    has_rank = any(isinstance(node, Function) and node.name == "rank" for node in relation.nodes)
    return (
        has_rank
        and relation.sign is Sign.EQUAL
        and _is_number(relation.right)
        and stack.problem.same(relation.left, relation.right)
    )


def _starts_anew(names: Names, line: int, claim: "Claim") -> bool:
    return any(chain.starts_block and line < chain.line <= claim.line for chain in names.chains)


def _case(stack: Stack, claim: "Claim", relation: Relation, *also: Relation, is_sure: bool = True) -> "Claim":
    stack.suppose(claim.line, relation, *also)
    if not is_sure:
        return _doubted(claim, "It does not hold in general, so it is taken as an assumption.")
    return replace(claim, verdict=StepVerdict.ASSUMED, message="This is a special case.", ground=Ground.CASE)


def _doubted(claim: "Claim", message: str) -> "Claim":
    return replace(claim, verdict=StepVerdict.UNDECIDED, message=message, fails=True)


def _is_number(tree: Tree) -> bool:
    return not tree.symbols


def _side_condition(stack: Stack, claim: "Claim", relation: Relation, opens: bool) -> "Claim | None":
    """Such as wᵀd ≠ 0 or c > 0, which hold at some points and not at others."""
    if relation.sign is Sign.PROPORTIONAL or stack.problem.same(relation.left, relation.right):
        return None
    is_bound = isinstance(relation.left, Symbol) or (
        opens and _is_number(relation.right) and relation.left.is_scalar
    )
    if relation.sign is Sign.UNEQUAL:
        return replace(
            claim, verdict=StepVerdict.ASSUMED, message="This is a side condition.", ground=Ground.CASE
        )
    if not is_bound or not (_is_number(relation.right) or isinstance(relation.right, Symbol)):
        return None
    return _case(stack, claim, relation, is_sure=isinstance(relation.left, Symbol))


def _is_normalisation(stack: Stack, relation: Relation) -> bool:
    """Such as ‖w‖ = 1, whose left side grows with the length of one free vector and ignores its sign."""
    left, same = relation.left, stack.problem.same
    if relation.right != build.ONE or isinstance(left, Add):
        return False
    for vector in (one for one in left.symbols if one.shape.is_vector and not one.subscripts):
        opposite, double = (
            left.substitute({vector: build.multiply(k, vector)}) for k in (build.MINUS_ONE, build.TWO)
        )
        if same(left, opposite) and not same(left, double):
            return True
    return False


def _choice_of_scale(
    stack: Stack, names: Names, claim: "Claim", relation: Relation, start: Tree | None, chain: Chain
) -> "Claim | None":
    """Where only a direction is asked for, one constraint may fix the length, and scalars may go."""
    optimum = stack.problem.optimum
    if not (optimum and optimum.has_free_scale and stack.optimum):
        return None
    chosen = replace(
        claim, verdict=StepVerdict.ASSUMED, message="This is a choice of scale.", ground=Ground.OPTIMUM
    )
    left, right = relation.left, relation.right
    if left.is_scalar:
        if _bases(left) & _bases(right) or not stack.choose_scale(relation):
            return None
        if not any(relation.depends_on(one) for one in names.unknowns):
            stack.constraints += (relation,)
        return replace(chosen, ground=Ground.CONSTRAINT)
    has_unknowns = any(right.depends_on(one) for one in names.unknowns)
    is_answer = start == optimum.variable and not right.depends_on(optimum.variable) and not has_unknowns
    is_bare = not any(node.is_scalar and node.symbols for side in (left, right) for node in side.walk())
    if right.is_zero or relation.has(Derivative) or not (is_answer or is_bare):
        return None
    along = Relation(
        Sign.PROPORTIONAL, optimum.variable if is_answer else left, right.substitute({PLUS_MINUS: build.ONE})
    )
    if (stack.may_hold(along, stack.everywhere) and not is_answer) or not stack.verdict(
        along, stack.optimum
    ).holds:
        return None
    if is_answer:
        stack.suppose(claim.line, Relation(Sign.EQUAL, optimum.variable, along.right))
    return replace(chosen, relation=along)


def _bases(tree: Tree) -> set[Tree]:
    """The factors of a side. Nobody states a constraint that has one in common, as (wᵀd)² = wᵀd does."""
    if isinstance(tree, Power):
        return _bases(tree.base)
    if isinstance(tree, Multiply) and all(factor.is_scalar for factor in tree.factors):
        return set().union(*map(_bases, tree.factors))
    return {tree} if tree.symbols else set()


def _holds_by_another(stack: Stack, names: Names, relation: Relation) -> bool:
    """After v = Aw, a bare ∇ may be by v. And λ = J(w) may be meant as a constant."""
    left = relation.left
    if not isinstance(left, Derivative):
        return False
    own = [node for node in left.expression.nodes if isinstance(node, Named) and node.name in names.own]
    for name in own:
        with suppress(ReadError):
            if name.shape == left.variable.shape:
                other: Tree = derivative(left.expression, name)
            elif name.is_scalar and name != left.expression and not name.indices:
                chained = build.multiply(derivative(left.expression, name), derivative(name, left.variable))
                other = build.subtract(left, chained)
            else:
                continue
            if stack.may_hold(Relation(Sign.EQUAL, other, relation.right), stack.everywhere):
                return True
    return False


def _other_meaning(names: Names, claim: "Claim", chain: Chain, relation: Relation) -> "Claim | None":
    """A function may be written in a new variable or up to a constant, and an idle name may be used again."""
    head, left = read_head(chain.first), relation.left
    if head is None or not isinstance(left, Named):
        return None
    optimum = names.problem.optimum
    is_given = head.name not in names.own
    is_moved = is_given and any(isinstance(one, Named) and one.name in names.own for one in left.arguments)
    is_idle = (
        not is_given
        and not names.is_used_after(head, claim.place)
        and (chain.words > 0 or bool(names.guessed & names.own))
    )
    is_scaled = bool(optimum and left == optimum.function) and any(
        names.problem.same(build.multiply(build.number(k), one), other)
        for k in (2, -1, -2)
        for one, other in ((left, relation.right), (relation.right, left))
    )
    if not (is_moved or is_idle or is_scaled):
        return None
    if not is_scaled:
        names.guessed.add(head.name)
    else:
        names.define(chain.first, chain.links[0].member, claim.place)
    return _doubted(claim, f"This gives {head.name} another meaning.")
