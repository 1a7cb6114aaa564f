"""`verify`: try a relation in the setting of an exercise, or in one of your own."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

import click

from fisher_grader.cli.browse import exercise_names, print_lines
from fisher_grader.cli.options import assignment_option
from fisher_grader.errors import GraderError

if TYPE_CHECKING:
    from fisher_grader.symbolic import Relation, Setting, Verdict

Texts = tuple[str, ...]


# A relation may well start with a minus sign, so there are no short options.
@click.command("verify", context_settings={"ignore_unknown_options": True, "help_option_names": ["--help"]})
@click.argument(
    "words", metavar="[EXERCISE] RELATION", nargs=-1, required=True, shell_complete=exercise_names
)
@click.option("--let", metavar="'NAMES: KIND'", multiple=True, help="Symbols, as in 'u, v: vector(p)'.")
@click.option(
    "--index", metavar="'LETTERS: SIZE'", multiple=True, help="Indices, as in 'i, j: n' or 'k: 0, 1'."
)
@click.option("--given", metavar="DEFINITION", multiple=True, help="A definition, as in 'r = y - Xw'.")
@click.option("--assume", metavar="RELATION", multiple=True, help="A fact, as in 'w^T w = 1'.")
@assignment_option
def verify_command(
    words: Texts, let: Texts, index: Texts, given: Texts, assume: Texts, folder: Path | None
) -> None:
    """Prove or refute a RELATION, such as 'w^T d = d^T w'. The options can be repeated, and add to an
    exercise's own symbols if you name one.

    Exits 0 if it holds, 1 if it is false or undecided, and 2 if it cannot be read.
    """
    from dataclasses import replace

    from fisher_grader.reports.terminal.screen import Line, Style
    from fisher_grader.symbolic import Setting, plain

    if words[2:]:
        raise click.UsageError("Put the whole relation in single quotes.")
    spans = {letter: _span(size) for letter, size in _pairs("--index", index).items()}
    settings = [
        replace(
            setting,
            symbols={**setting.symbols, **_pairs("--let", let)},
            indices={**setting.indices, **spans},
            givens=[*setting.givens, *given],
            assume=[*setting.assume, *assume],
        )
        for setting in (_settings(words[0], folder) if words[1:] else [Setting(symbols={})])
    ]
    setting, relations = _read(words[-1], settings)
    marks = {True: ("✓ ", Style.GREEN), False: ("✗ ", Style.RED), None: ("? ", Style.YELLOW)}
    verdicts = [_judge(relation, setting) for relation in relations]
    for relation, verdict in zip(relations, verdicts, strict=True):
        print_lines([Line(plain(relation), labels=(marks[verdict.holds],)), Line(verdict.message, indent=2)])
    if not all(verdict.holds for verdict in verdicts):
        raise SystemExit(1)


def _pairs(option: str, texts: Texts) -> dict[str, str]:
    import re

    if odd := next((text for text in texts if ":" not in text), None):
        raise click.BadParameter(
            f"{odd!r} needs a colon between the names and what they are.", param_hint=option
        )
    halves = (text.split(":", 1) for text in texts)
    return {
        name: what.strip() for names, what in halves for name in re.findall(r"(?:\{[^}]*\}|[^,\s])+", names)
    }


def _span(size: str) -> str | list[int]:
    values = [value.strip() for value in size.split(",")]
    return list(map(int, values)) if values[1:] and all(map(str.isdecimal, values)) else size


def _settings(name: str, folder: Path | None) -> list[Setting]:
    """The exercise's checks that have symbols. Derivations come first, since they say the most."""
    from fisher_grader.assignment import load_assignment
    from fisher_grader.checks import Derivation
    from fisher_grader.symbolic import Setting

    assignment = load_assignment(folder)
    found = {
        exercise.name: [answer.check for answer in exercise.answers if isinstance(answer.check, Setting)]
        for exercise in assignment.exercises
    }
    if not (settings := found[assignment.exercise(name).name]):
        others = ", ".join(other for other in found if found[other]) or "none"
        raise GraderError(f"{name} has no formulas to verify. The exercises that do: {others}.")
    return sorted(settings, key=lambda setting: not isinstance(setting, Derivation))


def _read(statement: str, settings: list[Setting]) -> tuple[Setting, list[Relation]]:
    """Read the statement in the first setting that knows all its symbols."""
    from fisher_grader.reports.terminal import printable
    from fisher_grader.symbolic import UnknownSymbol

    errors = []
    for setting in settings:
        try:
            return setting, setting.context.relations(statement)
        except ValueError as error:
            errors.append(error)
    lines = str(errors[0]).splitlines()
    if isinstance(errors[0], UnknownSymbol):
        lines.append(f"To declare it, add --let '{errors[0].name}: real', or another kind.")
    raise GraderError("\n".join(map(printable, lines)))


def _judge(relation: Relation, setting: Setting) -> Verdict:
    """As an identity, or failing that at the stationary points, as a line of the derivation may hold."""
    from dataclasses import replace

    verdict = setting.context.check(relation)
    if not verdict.holds and (stationary := getattr(setting, "stationary", "")):
        there = setting.context.assuming(stationary, *getattr(setting, "subject_to", ())).check(relation)
        if there.holds:
            return replace(there, explanation="It holds where the gradient is zero, but not everywhere.")
    return verdict
