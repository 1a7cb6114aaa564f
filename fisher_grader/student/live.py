"""`check("rank-bound")` in a notebook: the real marking, at once, on the variables that the kernel holds."""

import os
import sys
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path

import msgspec
from IPython.core.getipython import get_ipython
from IPython.display import display

from fisher_grader import public
from fisher_grader.assignment import Assignment, load_assignment
from fisher_grader.errors import GraderError
from fisher_grader.execution.collect import collect
from fisher_grader.execution.job import Run
from fisher_grader.grading.imported import check_live
from fisher_grader.grading.judging import judge, plan
from fisher_grader.grading.ownership import Ownership
from fisher_grader.grading.statements import binding_lines
from fisher_grader.notebook import Notebook
from fisher_grader.reports.html.feedback import fragment
from fisher_grader.reports.terminal import Screen
from fisher_grader.reports.terminal.results import report
from fisher_grader.result import Result
from fisher_grader.student import journal, magic
from fisher_grader.student.agreement import agreed
from fisher_grader.student.caveats import caveats
from fisher_grader.student.hints import folded_hints
from fisher_grader.student.session import Session, read_session
from fisher_grader.student.untouched import untouched
from fisher_grader.variants import Variant

# The one import with an effect: `from fisher_grader import check` must be all the set-up that Colab needs.
if _shell := get_ipython():
    magic.installed(_shell)
    journal.installed(_shell)


def check(
    *exercises: str | int, assignment: Path | str | None = None, notebook: Path | str | None = None
) -> None:
    """Show the marks for these exercises, each given by its name or its number, or for all of them.

    In a handout, this is the handout's self-check. Otherwise `assignment` is a folder of specs, for a course
    other than the bundled one. `notebook` is this notebook's file, for an editor that does not name it.
    A check never stops the cells after it from running.
    """
    try:
        result, course = _checked(exercises, assignment, notebook)
    except GraderError as error:
        print(error, file=sys.stderr)
        return
    forms = {
        "text/html": fragment(result) + folded_hints(result, course),
        "text/plain": Screen().draw(report(result, course)),
    }
    display(forms, raw=True)  # type: ignore[no-untyped-call]


def live_result(
    *exercises: str | int, assignment: Path | str | None = None, notebook: Path | str | None = None
) -> Result:
    """The result that `check` shows."""
    return _checked(exercises, assignment, notebook)[0]


def _checked(wanted: Iterable[object], folder: object, file: object) -> tuple[Result, Assignment]:
    shell = get_ipython()
    if shell is None:
        raise GraderError(
            "check() works inside a notebook. From a terminal, run `fisher-grader check NOTEBOOK`."
        )
    session = read_session(shell, _path(file, "notebook"))
    work = session.saved.path if session.saved else Path(shell.starting_dir)
    checks = public.find_checks(work, _path(folder, "assignment")) or public.find_checks(Path())
    if not checks and any(public.NEEDS_FILE in cell for cell in shell.user_ns.get("In", ())):
        raise public.missing_file()
    assignment = magic.installed(shell).assignment = load_assignment(checks)
    names = list(_exercise_names(wanted, assignment))
    course = assignment.only(names) if names else assignment.for_notebook(work.name)
    judged = partial(_judged, shell.user_ns, session.without_strays(magic.answer_names(assignment)))
    with untouched(shell.user_ns):
        live = check_live(course, shell.user_ns, judged) if course.masters else judged(course)
    result = agreed(live, course, session, thorough=not names)
    notes = (*result.notes, *caveats(result, assignment, session, whole=not names))
    return msgspec.structs.replace(result, notes=notes), course


def _judged(namespace: Mapping[str, object], session: Session, course: Assignment) -> Result:
    """The marks for the kernel's variables, on the numbers that the notebook holds."""
    ownership = Ownership(course)
    owner = ownership.of(
        session.everything, [session.saved.path.stem] if session.saved else [], in_class=False
    )
    run = _placed(collect(namespace, *plan(course, owner.variant), course.limits), session.notebook)

    def mark_on(exercises: Assignment, variant: Variant) -> Result:
        return judge(exercises, variant, variant.student or "", session.notebook, run)

    return ownership.settle(mark_on(course, owner.variant), owner, mark_on)


def _path(value: object, option: str) -> Path | None:
    if value is None or isinstance(value, str | os.PathLike):
        return Path(value) if value else None
    raise GraderError(f'`{option}` takes a path in quotes, as in `check({option}="...")`.')


def _exercise_names(wanted: Iterable[object], assignment: Assignment) -> Iterator[str]:
    """An exercise goes by its name, by the number in its heading, or by the name of one of its answers."""
    exercises = assignment.exercises
    aliases = {answer.name: exercise.name for exercise in exercises for answer in exercise.answers}
    aliases |= {str(number): exercise.name for number, exercise in enumerate(exercises, 1)}
    aliases |= {exercise.name: exercise.name for exercise in exercises}
    for item in wanted:
        if isinstance(item, list | tuple):
            yield from _exercise_names(item, assignment)
        elif isinstance(item, str):
            yield aliases.get(item, item)
        elif type(item) is int and 0 < item <= len(exercises):
            yield exercises[item - 1].name
        else:
            raise GraderError(
                f'check takes the name of an exercise in quotes, as in `check("{exercises[0].name}")`, '
                f"or its number, from 1 to {len(exercises)}."
            )


def _placed(run: Run, notebook: Notebook) -> Run:
    """Credit each variable to the last saved cell that sets it, since a kernel does not know its cells."""
    homes = {name: (cell,) for cell, source in notebook.code.items() for name in binding_lines(source)}
    variables = {
        name: replace(variable, cells=homes.get(name, ())) for name, variable in run.variables.items()
    }
    return replace(run, variables=variables)
