"""Partial fractions, for the terms of a sum.

Terms under Σ are added up one by one, so they never meet over a common denominator. Each must be in a
standard form: tᵢ/(1 + tᵢ) becomes 1 - 1/(1 + tᵢ). Then Σᵢ σ(zᵢ) + Σᵢ σ(-zᵢ) comes to n.
"""

from collections.abc import Sequence
from itertools import combinations

from fisher_grader.symbolic.algebra.atoms import Atom, Powers
from fisher_grader.symbolic.algebra.factoring import is_generic, reciprocal
from fisher_grader.symbolic.algebra.polynomial import Polynomial, monomial

_NOT_VARIABLES = ("root", "sin", "cos")
"""Their powers obey rules of their own, so they have no degree."""


def split_fraction(powers: Powers, indices: Sequence[Atom]) -> Polynomial | None:
    """One step towards the standard form of a product, or None if it is there."""
    binomials = []
    for base, _ in powers:
        if base.op != "base" or base.free.isdisjoint(indices) or not is_generic(base.inside):
            continue
        varying = (
            a for a in base.inside.atoms if not a.free.isdisjoint(indices) and a.op not in _NOT_VARIABLES
        )
        if (variable := max(varying, default=None)) is None:
            continue
        whole: Polynomial = base.inside
        parts, degree = whole.by_degree(variable), dict(powers).get(variable, 0)
        end = max(parts) if degree >= max(parts) else 0 if degree < 0 else None
        if end is not None and end in parts and len(parts[end].terms) == 1:
            # With B = lead + rest, 1 is (B - rest)/lead.
            lead = parts[end] * monomial([(variable, end)])
            return (_cancelled(powers, base) - monomial(powers) * (whole - lead)) * lead**-1
        if parts.keys() == {0, max(parts)}:
            binomials.append((base, (variable, max(parts)), (parts[0], parts[max(parts)])))
    for (one, variable, a), (other, same, b) in combinations(binomials, 2):
        # b₁ (a₀ + a₁ t) - a₁ (b₀ + b₁ t) is free of t.
        if variable == same and (gap := b[1] * a[0] - a[1] * b[0]) and is_generic(gap):
            return (_cancelled(powers, one) * b[1] - _cancelled(powers, other) * a[1]) * reciprocal(gap)
    return None


def _cancelled(powers: Powers, base: Atom) -> Polynomial:
    return monomial([*powers, (base, 1)])
