"""`list`, `show`, `hint` and `start`: look at the exercises and begin."""

from __future__ import annotations

import os
import shlex
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

import click

from fisher_grader.cli.options import assignment_option
from fisher_grader.errors import GraderError

if TYPE_CHECKING:
    from fisher_grader.assignment import Assignment
    from fisher_grader.reports.terminal.screen import Line


def _assignment(folder: Path | None, place: Path = Path()) -> Assignment:
    """The one that is named, or else that of the handout in this place, or else the bundled course."""
    from fisher_grader.assignment import load_assignment
    from fisher_grader.public import find_checks

    return load_assignment(find_checks(place, folder))


def exercise_names(context: click.Context, _: click.Parameter, typed: str) -> list[str]:
    """Shell completion."""
    try:
        exercises = _assignment(context.params.get("folder")).exercises
    except GraderError:
        return []
    return [exercise.name for exercise in exercises if exercise.name.startswith(typed)]


def print_lines(lines: Iterable[Line]) -> None:
    from fisher_grader.reports.terminal import Screen

    screen = Screen.of(sys.stdout)
    click.echo(screen.draw(lines), nl=False, color=screen.colour)


exercise_argument = click.argument("name", metavar="EXERCISE", shell_complete=exercise_names)
only_option = click.option(
    "--only",
    metavar="EXERCISE",
    multiple=True,
    shell_complete=exercise_names,
    help="Just this one. Can be repeated.",
)
student_option = click.option(
    "--student", metavar="ID", help="Use the numbers that are drawn for this student."
)


@click.command("list")
@assignment_option
def list_command(folder: Path | None) -> None:
    """List the exercises."""
    from fisher_grader.reports.terminal.exercises import catalogue

    print_lines(catalogue(_assignment(folder)))
    suggest("Read one", folder, "show", "EXERCISE")


@click.command("show")
@exercise_argument
@student_option
@assignment_option
def show_command(name: str, student: str | None, folder: Path | None) -> None:
    """Show an exercise and the answers that it asks for."""
    from fisher_grader.reports.terminal.exercises import prompt

    assignment = _assignment(folder)
    exercise = assignment.exercise(name)
    print_lines(prompt(exercise, assignment.deal(student)))
    if exercise.hints:
        click.echo()
        suggest("If you are stuck", folder, "hint", exercise.name)


@click.command("hint")
@exercise_argument
@click.argument("number", type=click.IntRange(min=1), default=1)
@assignment_option
def hint_command(name: str, number: int, folder: Path | None) -> None:
    """Give one hint: the first, or the one with this NUMBER."""
    from fisher_grader.reports.terminal.exercises import hint

    exercise = _assignment(folder).exercise(name)
    print_lines(hint(exercise, number))
    if number < len(exercise.hints):
        suggest("For the next", folder, "hint", exercise.name, str(number + 1))


@click.command("start")
@click.argument("notebook", type=click.Path(path_type=Path), default="answers.ipynb")
@student_option
@assignment_option
def start_command(notebook: Path, student: str | None, folder: Path | None) -> None:
    """Write a notebook to work in. It never overwrites one."""
    from fisher_grader.reports.terminal.screen import Line
    from fisher_grader.starter import write_starter
    from fisher_grader.submission import is_notebook

    if not is_notebook(notebook.name):
        notebook = notebook / "answers.ipynb" if notebook.is_dir() else Path(f"{notebook}.ipynb")
    written = write_starter(_assignment(folder, notebook), notebook, student)
    names, them = ", ".join(map(str, written)), "them" if written[1:] else "it"
    print_lines([Line(f"Wrote {names}. Open {them} in JupyterLab, VS Code or Colab.")])
    suggest("To see your marks on every save", folder, "check", str(written[0]), "--watch")


def suggest(purpose: str, folder: Path | None, *arguments: str) -> None:
    """Print the command to run next, on one line so that it can be copied."""
    from fisher_grader.reports.terminal.screen import Line, Style

    words = ["fisher-grader", *arguments, *(["--assignment", str(folder)] if folder else [])]
    quote = shlex.quote if os.name == "posix" else lambda word: f'"{word}"' if " " in word else word
    command = " ".join(map(quote, words))
    print_lines([Line(command, Style.CYAN, ((f"{purpose}: ", Style.DIM),), verbatim=True)])
