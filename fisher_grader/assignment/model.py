"""A loaded assignment, and the dealing of each student's numbers."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from fisher_grader.assignment.settings import BUNDLED, read_settings
from fisher_grader.checks.record import suggestion
from fisher_grader.errors import GraderError
from fisher_grader.execution.job import Limits
from fisher_grader.peers import Master
from fisher_grader.peers.schedule import names_in
from fisher_grader.spec import Exercise
from fisher_grader.variants import Redraws, Variant

# If one draw in twenty is fair, this many fail for one student in a million.
_MOST_DRAWS = 270


class UnfairDraw(GraderError):
    """However often a student's numbers were drawn, a known mistake gave the right answer."""

    def __str__(self) -> str:
        names, student, mistake = self.args
        return (
            f"No fair values of {names} were found for `{student}` in {_MOST_DRAWS} draws: the mistake "
            f"`{mistake}` gives the right answer. Make `draw` avoid such numbers."
        )


@dataclass(frozen=True)
class Audit:
    """Where one declared mistake shows."""

    mistake: str
    file: str
    """The file of the assignment that declares it. Empty if it comes with the package."""
    caught_by: tuple[str, ...]
    hidden_in: tuple[str, ...]
    """The answers that come out right in spite of it."""


@dataclass(frozen=True)
class Assignment:
    title: str
    folder: Path
    exercises: tuple[Exercise, ...]
    limits: Limits
    files: Mapping[str, bytes] = field(repr=False)
    """Data for the student's working folder."""
    secret: str = field(repr=False)
    sources: Mapping[str, bytes] = field(repr=False)
    """The folder's own files, by relative path."""
    fingerprint: str
    paths: Mapping[str, Path] = field(repr=False)
    """Each exercise's spec, or its master notebook."""
    personal: bool = False
    """Every student must work on their own variant."""
    masters: tuple[Master, ...] = field(default=(), repr=False)
    """The notebooks that were written for nbgrader or Otter."""
    marking_files: Mapping[str, bytes] = field(default_factory=dict, repr=False)
    """Files that a master's tests need in the working folder, and that are never handed out."""

    def exercise(self, name: str) -> Exercise:
        known = {exercise.name: exercise for exercise in self.exercises}
        if name not in known:
            advice = suggestion(name, known) or " `fisher-grader list` shows them all."
            raise GraderError(f"There is no exercise `{name}`.{advice}")
        return known[name]

    def only(self, names: Iterable[str]) -> "Assignment":
        """The same assignment, cut down to the named exercises. No names means all of them."""
        chosen = [self.exercise(name) for name in names]
        return replace(self, exercises=tuple(e for e in self.exercises if e in chosen)) if chosen else self

    def master_of(self, exercise: Exercise) -> Master:
        """For a spec, the notebook whose question it takes over, or that names its answer, or the last."""
        names = {answer.name for answer in exercise.answers}

        def claim(master: Master) -> tuple[bool, bool]:
            if any((question.spec or question.name) in names for question in master.questions):
                return True, True
            return False, any(names & names_in(place.text) for place in master.places)

        return max(reversed(self.masters), key=claim) if self.masters[1:] else self.masters[0]

    def for_notebook(self, name: str) -> "Assignment":
        """Where there are several master notebooks and this is one, only the exercises in it."""
        own = [one for one in self.exercises if self.masters[1:] and self.master_of(one).path == name]
        return self.only(exercise.name for exercise in own)

    def variant(self, student: str | None, redraws: Redraws = ()) -> Variant:
        """The numbers of a notebook that is already handed out, as its stamp names them."""
        return Variant(student, self.secret, redraws)

    def deal(self, student: str | None) -> Variant:
        """The numbers to hand out. Any on which a known mistake gives the right answer are drawn again."""
        checks = [answer.check for exercise in self.exercises for answer in exercise.answers]
        draws: dict[str, int] = {}
        while True:
            variant = self.variant(student, tuple(draws.items()))
            unfair = {check.data.purpose: check for check in checks if check.data and check.hidden(variant)}
            if not unfair:
                return variant
            draws |= {purpose: draws.get(purpose, 1) + 1 for purpose in unfair}
            for purpose, check in unfair.items():
                if draws[purpose] > _MOST_DRAWS:
                    names = ", ".join(f"`{name}`" for name in purpose.split())
                    raise UnfairDraw(names, student, check.hidden(variant)[0].id)

    @property
    def public_secret(self) -> bool:
        """Whether anyone with the package can work out the marking data."""
        return self.secret == str(read_settings(BUNDLED)["secret"])

    def audit(self, variant: Variant) -> list[Audit]:
        """Make each declared mistake in every answer that it can reach, and see whether it shows."""
        shows: dict[tuple[str, Path], dict[str, bool]] = {}
        for answer in (answer for exercise in self.exercises for answer in exercise.answers):
            for mistake, apart in answer.check.tells_apart(variant).items():
                seen = shows.setdefault((mistake.id, mistake.file), {})
                seen[answer.name] = apart or seen.get(answer.name, False)
        return [
            Audit(
                mistake,
                file.name if file.parent == self.folder else "",
                caught_by=tuple(name for name, apart in seen.items() if apart),
                hidden_in=tuple(name for name, apart in seen.items() if not apart),
            )
            for (mistake, file), seen in shows.items()
        ]
