"""Proofs of relations other than equality."""

from fisher_grader.symbolic.nodes import Facts, Relation


def proof_of(relation: Relation, facts: Facts = ()) -> str | None:
    """Why the relation holds, as a phrase such as "by Cauchy-Schwarz". None if no proof is found."""
    return "by assumption" if relation in facts else None
