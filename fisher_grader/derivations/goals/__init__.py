"""How far the work has come, for each kind of goal: an identity, a bound or an optimum."""

from fisher_grader.derivations.goals.bound import Bound
from fisher_grader.derivations.goals.goal import Goal, Progress
from fisher_grader.derivations.goals.identity import Identity
from fisher_grader.derivations.goals.optimum import Stationary
from fisher_grader.derivations.problem import Problem
from fisher_grader.symbolic import Sign

__all__ = ["Goal", "Progress", "goal_of"]


def goal_of(problem: Problem) -> Goal:
    if problem.optimum:
        return Stationary(problem, problem.optimum)
    return Identity(problem) if problem.goal.sign in (Sign.EQUAL, Sign.PROPORTIONAL) else Bound(problem)
