"""Notebooks that were written for nbgrader or Otter, read as they are."""

from fisher_grader.peers.exercises import Carried, exercises
from fisher_grader.peers.loading import load_masters, option_problems
from fisher_grader.peers.master import Master

__all__ = ["Carried", "Master", "exercises", "load_masters", "option_problems"]
