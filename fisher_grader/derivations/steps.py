"""Judge each relation of a derivation: is it true, and under what?

Words never turn a failing line into a pass. A line with a guessed symbol, or one that may be a supposition,
is
never false. An unread line hides no false line, since the chain goes on from the last member that was read.
"""

import re
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice

from fisher_grader.derivations import suppositions
from fisher_grader.derivations.assumptions import Ground, Stack, World
from fisher_grader.derivations.names import Names, Reading
from fisher_grader.derivations.problem import Problem
from fisher_grader.derivations.reading import Chain, Link, Writing
from fisher_grader.result import StepVerdict
from fisher_grader.symbolic import (
    CONSTANT,
    Derivative,
    Extremum,
    Index,
    Multiply,
    Named,
    Power,
    ReadError,
    Relation,
    ShapeError,
    Sign,
    Symbol,
    Transpose,
    Tree,
    build,
    plain,
    read_head,
    tokenize,
)

_SPAN = re.compile(
    r"(?:\\[a-z]+\{)?\\?[sS]pan\}?(?![^,]*,)|\\mathbb\s*\{?R\}?(?:\s|\\,|\\cdot)*(?=[A-Za-z](?<!R))"
)
"""To lie in the span of one vector is to be a multiple of it."""


@dataclass
class Claim:
    """One relation of the work, and what was found."""

    line: int
    text: str
    place: int
    """Which chain it is in."""
    verdict: StepVerdict
    message: str = ""
    relation: Relation | None = None
    ground: Ground | None = None
    """Where it holds, or was not seen to fail."""
    fails: bool = False
    """It does not hold as it stands, though it may be meant otherwise."""
    is_sampled: bool = False
    passes_unread: bool = False
    """The chain reaches it through a member that could not be read."""


@dataclass(frozen=True)
class _Member:
    text: str
    tree: Tree | None = None
    sign: str = "="
    """How the chain leads on from it, if members that cannot be read come next."""


class Judge:
    def __init__(self, problem: Problem, writing: Writing) -> None:
        self.problem, self.chains = problem, writing.chains
        self.names, self.stack = Names(problem, writing.chains), Stack(problem)
        self.claims: list[Claim] = []
        self.formulas: list[tuple[int, Tree]] = []
        """Each formula that is given a name or stands alone, after the place of its chain."""
        self._ends: list[tuple[Chain, list[_Member]]] = []
        self._slips: list[tuple[int, World]] = []
        self._place = 0
        for place, chain in enumerate(self.chains):
            self._place = place
            self._chain(chain)

    def conclude(self, place: int, formula: Tree) -> None:
        """Take a formula in the closing sentence, as in "the best direction is S⁻¹d", for the answer."""
        assert self.problem.optimum is not None
        self._place, chain = place, self.chains[place]
        sign = "∝" if self.problem.optimum.has_free_scale else "="
        variable = _Member(self.problem.optimum.variable.label, self.problem.optimum.variable)
        link = Link(sign, sign, chain.line, chain.first)
        self.claims.append(self._link([variable], link, _Member(chain.first, formula))[0])

    def _chain(self, chain: Chain) -> None:
        members = [_Member(chain.first, self._read(chain.first))] if chain.first else self._continued(chain)
        if not chain.links:
            self._alone(chain, members[0])
        elif not members:
            members, chain = (
                [_Member(chain.links[0].member, self._read(chain.links[0].member))],
                replace(chain, links=chain.links[1:]),
            )
        skipped = False
        for link in chain.links:
            if link.sign == "∈" and (span := _SPAN.match(link.member)):
                link = replace(link, sign="∝", member=link.member[span.end() :])
            elif link.sign in "≈∈⊥":
                members = [_Member(link.member, self._read(link.member))]
                continue
            claim, member = self._link(members, link, _Member(link.member, self._read(link.member)))
            if (
                claim.verdict is StepVerdict.FALSE
                and not chain.first
                and link is chain.links[0]
                and len(chain.members) == len(self.chains[self._place].members)
                and chain.is_led
                and not self._resumes(members)
            ):
                claim = replace(
                    claim, verdict=StepVerdict.UNREAD, message="Its left side is only in words.", fails=False
                )
            claim.passes_unread = skipped
            self.claims.append(claim)
            if claim.verdict is StepVerdict.DEFINED and len(members) == 1 and members[0].tree is None:
                members[0] = replace(members[0], tree=self._read(members[0].text))
            skipped = member.tree is None and members[-1].tree is not None
            if claim.verdict is StepVerdict.UNREAD and member.tree is not None:
                members = [member]
            elif member.tree is None:
                members[-1] = replace(members[-1], sign=_joined(members[-1].sign, link.sign))
            else:
                members = [*members, member]
        if members:
            self._ends.append((chain, members))

    def _read(self, text: str) -> Tree | None:
        with suppress(ReadError):
            return self.names.context.read(text)
        return None

    def _alone(self, chain: Chain, member: _Member) -> None:
        if member.tree is None and self.problem.optimum and len(chain.first) > 12:
            # A Lagrangian may go without a name.
            for reading in self.names.readings([chain.first], self._place, by_value=False):
                if (
                    reading.trees[0].is_scalar
                    and not reading.guesses
                    and reading.trees[0].depends_on(self.problem.optimum.variable)
                ):
                    self.names.adopt(reading)
                    member = replace(member, tree=reading.trees[0])
                break
        if member.tree is not None:
            self.formulas.append((self._place, member.tree))

    def _continued(self, chain: Chain) -> list[_Member]:
        """A chain that starts with a sign goes on from an earlier one that fits, or else from the last main
        one.
        """
        link = chain.links[0] if chain.links else None
        earlier = self._ends[::-1][:8]
        if earlier and not chain.words and not earlier[0][0].first:
            return list(earlier[0][1])
        if link and (right := self._read(link.member)) is not None and link.sign in "=≔":
            for before, members in earlier:
                last = members[-1].tree
                is_formula = before.links or not before.is_led
                if is_formula and last is not None and self._holds_anywhere(Sign.EQUAL, last, right):
                    return list(members)
            if right.is_zero and chain.is_led:
                return []
        main = (
            members for before, members in earlier if before.opens_row or not before.first or len(members) > 2
        )
        return list(next(main, next((members for before, members in earlier if before.links), [])))

    def _holds_anywhere(self, sign: Sign, left: Tree, right: Tree) -> bool:
        with suppress(ReadError):
            relation = self._related(sign, left, right)
            return relation.fits and any(
                self.stack.may_hold(relation, world) for world in self.stack.worlds()
            )
        return False

    def _resumes(self, members: list[_Member]) -> bool:
        """Whether the next row goes on with the same chain, so that the words before this one label
        nothing.
        """
        later = self.chains[self._place + 1 : self._place + 2]
        return bool(later) and not later[0].first and not later[0].is_led

    def _link(self, members: list[_Member], link: Link, right: _Member) -> tuple[Claim, _Member]:
        left = members[-1]
        claim = Claim(link.line, f"{left.text} {link.written} {link.member}", self._place, StepVerdict.UNREAD)
        sign = _joined(left.sign, link.sign)
        if (
            sign in "=≔"
            and len(members) == 1
            and (defined := self._definition(left, right, link, is_sure=True))
        ):
            return replace(claim, verdict=StepVerdict.DEFINED), defined
        if not sign:
            return replace(claim, message="It follows a formula that could not be read."), right
        sign = Sign(sign.replace("≔", "="))
        if isinstance(left.tree, Index):
            return replace(
                claim, verdict=StepVerdict.ASSUMED, message="This gives an index its range."
            ), right
        if (
            self.claims
            and self.claims[-1].fails
            and members[1:]
            and (before := members[-2]).tree
            and right.tree
        ):
            with suppress(ReadError):
                mended = self._related(sign, before.tree, right.tree)
                text = f"{before.text} {link.written} {link.member}"
                kept = Reading(self.names.context)
                if mended.fits and (held := self._holding(replace(claim, text=text), mended, [], kept)):
                    return held, right
        if left.tree is not None and right.tree is not None:
            readings = iter([Reading(self.names.context, (left.tree, right.tree))])
        else:
            readings = self.names.readings([left.text, right.text], self._place)
        first: tuple[Reading, Relation] | None = None
        for reading in readings:
            try:
                relation = self._related(sign, *reading.trees)
            except ReadError as error:
                self.names.error = self.names.error if reading.scalars or reading.guesses else error
                continue
            is_certain = not (reading.scalars or reading.guesses)
            if relation.fits and (found := self._holding(claim, relation, members, reading)):
                self.names.adopt(reading)
                if not self.problem.optimum:
                    self.names.guessed |= {
                        one.label for one in self.names.symbols_of(reading) if self.stack.is_free(one)
                    }
                return found, replace(right, tree=reading.trees[1])
            if first is None and (is_certain or (relation.fits and not reading.guesses)):
                first = reading, relation
        if respelled := self._respelled(claim, sign, members, right):
            return respelled
        if first is None:
            return self._unread(claim, left, right), right
        reading, relation = first
        if reading.scalars and (relation.left.is_scalar or sign is not Sign.EQUAL):
            return replace(claim, message="It has names whose meaning is not clear."), right
        right = replace(right, tree=reading.trees[1])
        if (
            sign is Sign.EQUAL
            and len(members) == 1
            and (defined := self._definition(left, right, link, is_sure=False))
        ):
            return replace(claim, verdict=StepVerdict.DEFINED), defined
        self.names.adopt(reading)
        self.names.guessed |= set(reading.scalars)
        return self._failing(replace(claim, relation=relation), relation, members, link), right

    def _respelled(
        self, claim: Claim, sign: Sign, members: list[_Member], right: _Member
    ) -> tuple[Claim, _Member] | None:
        """A failing line may hold with J (S w) as a product and not a call, or with Sw as S times w."""
        knows, texts = self.names.context.knows, [members[-1].text, right.text]
        functions = [
            re.escape(name)
            for one in self.problem.definitions
            if one.arguments
            for name in (plain(Symbol(one.name)), one.name)
        ]
        calls = re.compile(rf"({'|'.join(functions) or '$^'})(?=(?:\s|\\[,;]|\\left)*[(\[][^()]*[-+_(\d])")
        spaced = [
            re.sub(
                r"(?<![\\A-Za-z])[A-Z][a-z]\b|(?<=T)[A-Z][a-z]\b",
                lambda pair: " ".join(pair[0]) if all(map(knows, pair[0])) else pair[0],
                text,
            )
            for text in texts
        ]
        for other in (
            [calls.sub(r"\1 * ", text) for text in texts],
            spaced,
            [re.sub(r"\^(\d)(?=\d)", r"^\1 * ", text) for text in texts],
        ):
            for reading in (
                islice(self.names.readings(other, self._place, by_value=False), 3) if other != texts else ()
            ):
                with suppress(ReadError):
                    relation = self._related(sign, *reading.trees)
                    if relation.fits and (found := self._holding(claim, relation, members, reading)):
                        self.names.adopt(reading)
                        return found, _Member(other[1], reading.trees[1])
        return None

    def _related(self, sign: Sign, left: Tree, right: Tree) -> Relation:
        """A derivative may be laid out as a row or as a column, and an argmax is the optimum's variable."""
        if optimum := self.problem.optimum:
            left, right = (
                optimum.variable
                if isinstance(side, Extremum)
                and side.name.startswith("arg")
                and side.variable == optimum.variable
                else side
                for side in (left, right)
            )
        if left.shape == right.shape.transposed != right.shape and (
            has_derivative(left) or has_derivative(right)
        ):
            left, right = (
                (build.transpose(left), right) if has_derivative(left) else (left, build.transpose(right))
            )
        if isinstance(right, Multiply) and any(factor.is_zero for factor in right.factors):
            right = right if right.shape == left.shape else build.ZERO
        if (
            not right.is_scalar
            and CONSTANT in right.symbols
            and sign is Sign.EQUAL
            and isinstance(right, Multiply)
        ):
            sign, right = Sign.PROPORTIONAL, right.substitute({CONSTANT: build.ONE})
        return self.names.context.relate(sign, left, right)

    def _definition(self, left: _Member, right: _Member, link: Link, is_sure: bool) -> _Member | None:
        """A new name is defined at once. One that has a meaning is given another only if the line fails."""
        for name, body in ((left, right), (right, left)):
            head = read_head(name.text)
            if head and any(
                len(one) > 1 and self._read(one) is not None and not self.names.context.knows(one)
                for one in head.parameters
            ):
                continue
            if head is None or (name is right and not is_sure):
                continue
            if is_sure:
                is_new = name.tree is None and not self.names.is_the_optimum(head.name)
                is_new = is_new and not (name is right and self._is_constant(head.name, body, link))
                is_new = is_new or (name is left and self._is_renamed(head.name, name, body))
            else:
                is_new = suppositions.may_be_renamed(self.names, name.text, name.tree, body.tree, self._place)
            if is_new and (tree := self.names.define(name.text, body.text, self._place)) is not None:
                self.formulas.append((self._place, tree))
                return replace(right, tree=tree if name is right else self._read(right.text))
        square = left.text.removesuffix("^2").removesuffix("^{2}").removesuffix("²")
        if is_sure and left.tree is None and square != left.text and (head := read_head(square)):  # noqa: SIM102
            if self._read(square) is None and not self.names.is_the_optimum(head.name):  # noqa: SIM102
                if self.names.define(square, rf"\sqrt{{{right.text}}}", self._place) is not None:
                    return replace(right, tree=self._read(right.text))
        return None

    def _is_constant(self, name: str, body: _Member, link: Link) -> bool:
        """In wᵀw = c, the c is a constant of a constraint, unless it is differentiated."""
        return bool(self.problem.optimum) and link.sign == "=" and not self.names.follows("∇∂", name)

    def _is_renamed(self, name: str, head: _Member, body: _Member) -> bool:
        """A Lagrangian may take the objective's name, and anything may take the name of an index."""
        if name in self.names.context.indices and body.tree is not None and body.tree.symbols:
            return not isinstance(body.tree, Symbol) or not body.tree.is_scalar
        optimum = self.problem.optimum
        if not (optimum and name == optimum.function.name and body.tree is None):
            return False
        reading = next(self.names.readings([body.text], self._place, by_value=False), None)
        return bool(
            reading
            and len(reading.scalars) == 1
            and not reading.guesses
            and reading.trees[0].depends_on(optimum.variable)
        )

    def _holding(
        self, claim: Claim, relation: Relation, members: list[_Member], reading: Reading
    ) -> Claim | None:
        """The claim with its verdict, if the relation holds in some world or for some value of a constant."""
        is_formula = relation.sign is Sign.EQUAL and gives_derivative(relation, members)
        new = self.names.symbols_of(reading)
        worlds = [one for one in self.stack.worlds() if not (is_formula and one.ground is Ground.OPTIMUM)]
        for world in worlds:
            if world.ground is Ground.CASE and (found := self._solved(claim, relation, new, is_formula)):
                return found
            if self.stack.may_hold(relation, world) and (found := self._confirmed(claim, relation, world)):
                return found
        return (
            self._solved(claim, relation, new, is_formula) if worlds[-1].ground is not Ground.CASE else None
        )

    def _solved(self, claim: Claim, relation: Relation, new: list[Symbol], is_formula: bool) -> Claim | None:
        old = [] if is_formula else [one for one in self.names.unknowns[::-1] if relation.depends_on(one)]
        if relation.sign is not Sign.EQUAL or (len(new) > 1 and relation.left.is_scalar):
            return None
        for unknown in (*new[::-1], *old):
            is_free = self.stack.is_free(unknown)
            # A letter may be used again for another constant, as in S w = λ d after S w = λ B w.
            for at_optimum in (False, True) if is_free else (False,) if not relation.left.is_scalar else ():
                if not at_optimum and self.problem.optimum and relation.left.is_scalar and unknown in old:
                    continue
                if not is_free and self._is_same_equation(relation, unknown):
                    continue
                if world := self.stack.fix(unknown, relation, at_optimum):
                    return self._confirmed(claim, relation, world)
        return None

    def _is_same_equation(self, relation: Relation, unknown: Symbol) -> bool:
        """Whether the constant was fixed by a line that holds everywhere, so that a new value is a slip."""
        return unknown in self.stack.everywhere.values

    def _confirmed(self, claim: Claim, relation: Relation, world: World) -> Claim | None:
        verdict = self.stack.verdict(relation, world)
        if verdict.holds is False:
            return None
        if verdict.holds is None and (singular := self._singular(relation)):
            return replace(
                claim, verdict=StepVerdict.FALSE, message=f"{plain(singular)} has no inverse.", fails=True
            )
        if world.ground is Ground.EVERYWHERE:
            relation = world.at(relation)
        claim = replace(claim, relation=relation, ground=world.ground, is_sampled=verdict.basis != "proof")
        if world.ground is Ground.CASE:
            return replace(
                claim, verdict=StepVerdict.ASSUMED, message=f"This holds in the case of line {world.line}."
            )
        if verdict.holds is None and relation.sign is Sign.UNEQUAL:
            return replace(claim, verdict=StepVerdict.ASSUMED, message="This is a side condition.")
        if verdict.holds is None:
            return replace(claim, verdict=StepVerdict.UNDECIDED, message="It was neither proved nor refuted.")
        return replace(
            claim, verdict=StepVerdict.TRUE, message=verdict.explanation if relation.sign.is_order else ""
        )

    def _singular(self, relation: Relation) -> Tree | None:
        """A matrix that is inverted, although its determinant is always zero."""
        inverted = (
            node.base
            for node in relation.nodes
            if isinstance(node, Power) and node.exponent == build.MINUS_ONE
        )
        square = (one for one in inverted if one.shape.is_square and not self.names.is_guess(one))
        return next(
            (one for one in square if self.problem.context.equal(build.determinant(one), build.ZERO).holds),
            None,
        )

    def _unread(self, claim: Claim, left: _Member, right: _Member) -> Claim:
        error = self.names.error
        is_doubted = (
            any(self.names.mentions_guess(one.text) for one in (left, right))
            or _is_differential(claim.text)
            or self._may_be_entries(claim.text)
        )
        is_repeated = (
            left.tree is None
            and right.tree is not None
            and bool(self.claims)
            and self.claims[-1].place == self._place
        )
        if isinstance(error, ShapeError) and not is_doubted and not is_repeated:
            return replace(claim, verdict=StepVerdict.FALSE, message=error.reason, fails=True)
        if (first := tokenize(left.text[:20])[:1]) and first[0].text in "⟨‖" and left.tree is None:
            # As in ⟨x, y⟩ = xᵀSy, which gives the notation another meaning.
            self.names.guessed.add(first[0].text)
        return replace(claim, message=error.reason)

    def _may_be_entries(self, text: str) -> bool:
        """[a  b] may be two columns, and with no index i declared, μ_i may be an entry or a member."""
        letters = {
            letter for script in re.findall(r"_\{(\w{2})\}", text) for letter in script if letter in "ijkl"
        }
        return bool(
            re.search(r"=\s*\[.*\]$|(?:\\cdot|\))\s*0(?![.\d])", text)
            or letters - set(self.names.context.indices)
        )

    def _failing(self, claim: Claim, relation: Relation, members: list[_Member], link: Link) -> Claim:
        earlier = [one for one in self.claims if one.place == self._place]
        if any(one.fails for one in earlier) or (
            not self.chains[self._place].first and self.claims[-1:] and self.claims[-1].fails
        ):
            for member in members[-2::-1]:
                if member.tree is not None and self._holds_anywhere(
                    relation.sign, member.tree, relation.right
                ):
                    text = f"{member.text} {link.written} {link.member}"
                    mended = self._related(relation.sign, member.tree, relation.right)
                    return (
                        self._holding(replace(claim, text=text), mended, [], Reading(self.names.context))
                        or claim
                    )
        start = members[0].tree
        if found := suppositions.supposed(
            self.stack, self.names, self.claims, self.chains[self._place], claim, relation, start
        ):
            return found
        for line, world in self._slips[-2:]:
            if relation.fits and self.stack.may_hold(relation, world):
                return replace(
                    claim,
                    verdict=StepVerdict.ASSUMED,
                    message=f"This carries on from the slip in line {line}.",
                    fails=True,
                )
        is_formula = gives_derivative(relation, members)
        world = self.stack.everywhere if is_formula else self.stack.optimum or self.stack.everywhere
        verdict = self.stack.verdict(relation, world)
        marks = {token.text for token in tokenize(claim.text[:1000])} & {"⟨", "‖"}
        if (
            verdict.holds is not False
            or self.names.is_guess(relation)
            or marks & self.names.guessed
            or _is_differential(claim.text)
        ):
            return replace(
                claim,
                verdict=StepVerdict.UNDECIDED,
                message="It fails as read, but a name may be meant otherwise.",
                fails=True,
            )
        if relation.fits and relation.sign is Sign.EQUAL and not has_derivative(relation):
            self._slips.append(
                (claim.line, replace(self.stack.everywhere.assuming(relation), ground=Ground.CASE))
            )
        message = verdict.message
        if verdict.factor is not None and verdict.factor.symbols:
            # Naming the factor would write the line for the student.
            message = f"{verdict.counterexample} They differ by a scalar factor."
        if relation.left.is_scalar != relation.right.is_scalar and not relation.left.shape.is_vector:
            message += " Is an inner product written for an outer one?" * (not relation.right.shape.is_vector)
        if world.ground is Ground.OPTIMUM and relation.fits:
            plain = self.stack.verdict(relation, self.stack.everywhere)
            is_conditional = self.problem.optimum and relation.depends_on(self.problem.optimum.variable)
            message = (
                f"It fails where the gradient is zero. {verdict.explanation}".strip()
                if is_conditional
                else plain.message or message
            )
        return replace(claim, verdict=StepVerdict.FALSE, message=message, fails=True)


def has_derivative(tree: Tree) -> bool:
    return tree.has(Derivative)


def gives_derivative(relation: Relation, members: list[_Member]) -> bool:
    """Whether it is a formula for a derivative. That must hold everywhere, and not only where both are
    zero.
    """
    if relation.left.is_zero or relation.right.is_zero:
        return False
    if any(is_derivative(one.tree) for one in members[:-1] if one.tree is not None):
        return not any(one.tree is not None and one.tree.is_zero for one in members[1:])
    sides = sorted((relation.left, relation.right), key=is_derivative)
    # ∇f = λ ∇g is a condition, and no formula.
    is_condition = (
        has_derivative(sides[0])
        and isinstance(sides[0], Multiply)
        and any(map(is_derivative, sides[0].factors))
    )
    return is_derivative(sides[1]) and not is_condition


def is_derivative(tree: Tree) -> bool:
    while isinstance(tree, Transpose | Named):
        tree = tree.parts[0]
    return isinstance(tree, Derivative)


def _is_differential(text: str) -> bool:
    """Where d is a symbol, dJ = ... may still be a differential."""
    marks = [token for token in tokenize(text[:30]) if token.kind != "font" and token.text not in "{}"]
    names = [one.text for one in marks if one.kind != "function"]
    return len(names) > 2 and names[0] == "d" and names[1].isupper() and names[2] == "="


def _joined(one: str, other: str) -> str:
    """The sign between the ends of a ≤ b = c. Empty if nothing follows, as for a ≤ b ≥ c."""
    if one in ("=", "≔") or other in ("=", "≔"):
        return other if one in ("=", "≔") else one
    return (
        one
        if one == other != "≠"
        else next((pair[0] for pair in ("<≤", ">≥", "≻⪰", "≺⪯") if {one, other} == set(pair)), "")
    )
