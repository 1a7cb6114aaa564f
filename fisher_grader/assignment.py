"""An assignment: `assignment.toml`, and the specs and master notebooks that it picks."""

import re
import sys
import tomllib
import traceback
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from decimal import Decimal
from importlib import import_module
from importlib.machinery import FileFinder, ModuleSpec, SourceFileLoader
from importlib.util import module_from_spec
from pathlib import Path
from types import CodeType
from typing import Any

from fisher_grader import public
from fisher_grader.checks.record import Record, Rule, is_list_of, is_text, suggestion
from fisher_grader.digest import digest
from fisher_grader.errors import GraderError
from fisher_grader.execution.job import Limits
from fisher_grader.peers import Master, load_masters, option_problems
from fisher_grader.peers.schedule import names_in
from fisher_grader.spec import POINTS_RULE, Exercise, as_points
from fisher_grader.variants import Redraws, Variant, new_secret

SETTINGS = "assignment.toml"

_PACKAGE = Path(__file__).resolve().parent
BUNDLED = _PACKAGE / "exercises" if (_PACKAGE / "exercises").is_dir() else _PACKAGE.parent / "exercises"
"""The course that ships with the package: inside it in a wheel, beside it in a checkout."""

# A student who knows their own variant can test guesses at the secret, so it must be too long to guess.
_SHORTEST_SECRET = 16
_SPEC_SIGN = re.compile(rb"^exercise\b *[:=]|\bfisher_grader\.(spec|checks)\b", re.MULTILINE)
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


class SpecError(GraderError):
    """All that is wrong with an assignment, each problem as `file: field: what is wrong`."""

    def __init__(self, folder: Path, problems: Iterable[str]) -> None:
        self.problems = tuple(dict.fromkeys(problems))
        super().__init__(folder, self.problems)

    def __str__(self) -> str:
        return "\n  ".join([f"The assignment in {self.args[0]} cannot be used:", *self.problems])


class _Settings(Record):
    """What `assignment.toml` holds."""

    secret: str = ""
    title: str | None = None
    personal: bool = False
    exercises: Sequence[str] | None = None
    files: Sequence[str] = ()
    points: Mapping[str, Any] | None = None
    limits: Mapping[str, Any] | None = None
    notebooks: Sequence[str] = ()
    nbgrader: Mapping[str, str] | None = None

    def rules(self) -> Iterator[Rule]:
        long = isinstance(self.secret, str) and len(self.secret) >= _SHORTEST_SECRET
        need = f"{_SHORTEST_SECRET} characters or more, since marking data and variants derive from it"
        yield "secret", long, f'{need}. Put the line `secret = "{new_secret()}"` at the top'
        yield "title", self.title is None or is_text(self.title), "text"
        yield "personal", isinstance(self.personal, bool), "true or false"
        named = self.exercises is None or (is_list_of(self.exercises, str) and bool(self.exercises))
        yield "exercises", named, "a list of exercises' names"
        yield "files", is_list_of(self.files, str), "a list of file names"
        beside = is_list_of(self.notebooks, str) and all(Path(name).name == name for name in self.notebooks)
        yield "notebooks", beside, "a list of the names of notebooks in this folder"
        yield from option_problems(self.nbgrader)
        yield "points", isinstance(self.points, dict | None), "a table of answers' names and their points"
        yield "limits", isinstance(self.limits, dict | None), "a table"
        for name, value in self.points.items() if isinstance(self.points, dict) else ():
            yield f"points.{name}", as_points(value) is not None, POINTS_RULE
        known = {entry.name: entry.type for entry in fields(Limits)}
        for name, value in self.limits.items() if isinstance(self.limits, dict) else ():
            yield f"limits.{name}", name in known, f"one of the limits, which are {', '.join(known)}"
            fits = name not in known or (type(value) in (int, known[name]) and 0 < value <= 10**6)
            number = "whole number" if known.get(name) is int else "number"
            yield f"limits.{name}", fits, f"a {number} above 0 and up to a million"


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
        return self.secret == str(_read_settings(BUNDLED)["secret"])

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


def load_assignment(folder: Path | str | None = None) -> Assignment:
    """Load a folder of specs, by default the bundled course. Specs are code: load only what you trust."""
    home = BUNDLED if folder is None else Path(folder).resolve()
    if home.name == public.FILE and home.is_file():
        return _public_part(home)
    written = _read_settings(home)
    faults = list(_Settings(**written).problems())
    problems = [f"{SETTINGS}: {fault}" for fault in faults]
    faulty = {fault.partition(":")[0] for fault in faults}
    settings = _Settings(**{key: value for key, value in written.items() if key not in faulty})

    points = {name: as_points(value) for name, value in (settings.points or {}).items()}
    paths = _spec_paths(home, settings.exercises, problems)
    folders = {place: _sources(place) for place in [home, *(path.parent for path in paths.values())]}
    carried = load_masters(home, settings.notebooks, settings.nbgrader or {}, problems)
    supplied = {home / name for name in (*settings.files, *carried.sources)}
    specs = _load_specs(paths, folders, supplied, problems)
    paths = {name: paths[name] for name in specs}
    if not specs and not settings.exercises and not written.get("notebooks"):
        problems.append(f"{SETTINGS}: exercises: none is named, and the folder holds no spec.")
    loaded = {paths[name]: spec for name, spec in specs.items() if spec}

    own_files = _data_files(home / SETTINGS, settings.files, problems)
    files = carried.files | own_files
    for path, spec in loaded.items():
        found = _data_files(path, spec.files, problems)
        files |= found
        own_files |= found if path.parent == home else {}
    carried = carried.yielding_to({answer.name for spec in loaded.values() for answer in spec.answers})
    is_whole = len(loaded) == len(specs) and len(carried.masters) == len(settings.notebooks)
    everything = [(home / name, exercise) for name, exercise in carried.exercises]
    problems += _name_problems([*everything, *loaded.items()], points if is_whole else ())
    for path, exercise in everything:
        if exercise.name in specs:
            problems.append(f"{paths[exercise.name].name}: is named like an exercise of {path.name}.")
    if problems:
        raise SpecError(home, problems)

    worth = {name: value for name, value in points.items() if isinstance(value, Decimal)}
    exercises = {exercise.name: exercise for _, exercise in everything} | specs
    return Assignment(
        title=settings.title or home.name,
        folder=home,
        exercises=tuple(spec.as_set(name, worth) for name, spec in exercises.items() if spec),
        limits=Limits(**(settings.limits or {})),
        files=files,
        secret=settings.secret,
        sources=folders[home] | carried.sources | own_files,
        fingerprint=digest(*folders.values(), files, *filter(None, [carried.sources])),
        paths={exercise.name: path for path, exercise in everything} | paths,
        personal=settings.personal,
        masters=carried.masters,
        marking_files=carried.marking_files,
    )


def master_files(folder: Path) -> dict[str, bytes]:
    """The folder's master notebooks, as far as they bear on marks, and their files. No spec is run."""
    try:
        settings = _Settings(**_read_settings(folder))
    except GraderError:
        return {}
    if any(settings.problems()):
        return {}
    carried = load_masters(folder, settings.notebooks, settings.nbgrader or {}, [])
    return carried.sources | {master.path: master.marking_text() for master in carried.masters}


def _public_part(path: Path) -> Assignment:
    """What a handout knows. Its `folder` is the file alone, since the student's work lies beside it."""
    from fisher_grader.public.part import PublicPart

    part = PublicPart.read(path)
    exercises = part.all_exercises()
    return Assignment(
        title=part.title,
        folder=path,
        exercises=exercises,
        limits=part.limits,
        files=part.files_in(path.parent),
        secret="",
        sources={},
        fingerprint=digest(part.to_json()),
        paths={exercise.name: path for exercise in exercises},
        masters=part.masters,
    )


def _read_settings(folder: Path) -> dict[str, Any]:
    if not folder.is_dir():
        raise GraderError(f"There is no assignment folder at {folder}.")
    try:
        return tomllib.loads((folder / SETTINGS).read_text(encoding="utf-8-sig"))
    except FileNotFoundError:
        raise GraderError(f"{folder} has no {SETTINGS}. `fisher-grader new` makes an assignment.") from None
    except UnicodeDecodeError:
        raise SpecError(folder, [f"{SETTINGS}: is not UTF-8. Save it again in that encoding."]) from None
    except (OSError, tomllib.TOMLDecodeError) as error:
        raise SpecError(folder, [f"{SETTINGS}: {error}"]) from None


def _specs_in(folder: Path) -> dict[str, Path]:
    paths = (path for path in sorted(folder.glob("*.py")) if not path.name.startswith(("_", ".")))
    return {path.stem.replace("_", "-"): path for path in paths}


def _spec_paths(folder: Path, picked: Sequence[str] | None, problems: list[str]) -> dict[str, Path]:
    own = _specs_in(folder)
    if picked is None:
        return own
    known = _specs_in(BUNDLED) | own
    for name in picked:
        if name not in known:
            problems.append(f"{SETTINGS}: exercises: there is no `{name}`.{suggestion(name, known)}")
        elif picked.count(name) > 1:
            problems.append(f"{SETTINGS}: exercises: `{name}` is named twice.")
    return {name: known[name] for name in picked if name in known}


def _sources(folder: Path) -> dict[str, bytes]:
    """The files that a spec may rest on. Notebooks and archives that lie beside them are students' work."""
    paths = sorted([*folder.iterdir(), *folder.glob("_*/**/*.py")])
    try:
        return {
            path.relative_to(folder).as_posix(): path.read_bytes()
            for path in paths
            if path.is_file() and not path.name.startswith(".") and path.suffix not in (".ipynb", ".zip")
        }
    except OSError as error:
        raise GraderError(f"{error.filename} cannot be read: {error.strerror}.") from None


class _FreshLoader(SourceFileLoader):
    """Python's bytecode cache misses an edit of the same length within the same second."""

    def get_code(self, fullname: str) -> CodeType:
        return compile(self.get_data(self.path), self.path, "exec", dont_inherit=True)


def _package(folder: Path, sources: Mapping[str, bytes]) -> str:
    """Make the folder a package of its own, so that two assignments can each have a `_helpers`."""
    name = f"_assignment_{digest(sources, str(folder))[:16]}"
    if name not in sys.modules:
        spec = ModuleSpec(name, None, is_package=True)
        spec.submodule_search_locations = [str(folder)]
        sys.modules[name] = module_from_spec(spec)
        sys.path_importer_cache[str(folder)] = FileFinder(str(folder), (_FreshLoader, [".py"]))
    return name


def _load_specs(
    paths: Mapping[str, Path],
    folders: Mapping[Path, Mapping[str, bytes]],
    supplied: set[Path],
    problems: list[str],
) -> dict[str, Exercise | None]:
    """None for a spec with problems. A module that `files` gives to students is no spec, and is not run."""
    packages = {place: _package(place, sources) for place, sources in folders.items()}
    # A spec that is named in `files` by mistake must stay one, so that it is not handed out.
    evident = {path for path in paths.values() if _SPEC_SIGN.search(folders[path.parent].get(path.name, b""))}
    specs = {}
    for name, path in sorted(paths.items(), key=lambda pair: pair[1] not in evident):
        if path in evident or path not in supplied:
            specs[name] = spec = _load_spec(path, packages[path.parent], problems)
            supplied = supplied | {path.parent / file for file in (spec.files if spec else ())}
    return {name: specs[name] for name in paths if name in specs}


def _load_spec(path: Path, package: str, problems: list[str]) -> Exercise | None:
    try:
        exercise = getattr(import_module(f"{package}.{path.stem}"), "exercise", None)
    except Exception as error:
        problems.append(describe_error(error, path).replace(f"{package}.", "."))
        return None
    if not isinstance(exercise, Exercise):
        problems.append(f"{path.name}: exercise: must be an Exercise(...). A helper's name starts with `_`.")
        return None
    found = [f"{path.name}: {problem}" for problem in exercise.problems()]
    problems += found
    return None if found else exercise


def describe_error(error: Exception, spec: Path) -> str:
    """An exception, placed at the last of the author's own lines that led to it."""
    places = [(Path(frame.filename), frame.lineno) for frame in traceback.extract_tb(error.__traceback__)]
    detail = str(error)
    if isinstance(error, SyntaxError):
        places.append((Path(error.filename or ""), error.lineno))
        detail = error.msg
    elif isinstance(error, ModuleNotFoundError) and (spec.parent / f"{error.name}.py").exists():
        detail += f". Import a file of this folder with a dot: from .{error.name} import ..."
    file, line = next((place for place in reversed(places) if place[0].parent == spec.parent), (spec, 1))
    return f"{file.name}: line {line or 1}: {type(error).__name__}: {detail}"


def _data_files(named_in: Path, names: Iterable[str], problems: list[str]) -> dict[str, bytes]:
    files = {}
    for name in names:
        relative = Path(name)
        if relative.is_absolute() or ".." in relative.parts:
            problems.append(f"{named_in.name}: files: `{name}` lies outside the assignment's folder.")
        elif relative == Path(SETTINGS):
            problems.append(f"{named_in.name}: files: `{name}` holds the secret, so students cannot have it.")
        else:
            try:
                files[relative.as_posix()] = (named_in.parent / relative).read_bytes()
            except OSError as error:
                problems.append(f"{named_in.name}: files: `{name}` cannot be read: {error.strerror}.")
    return files


def _name_problems(specs: Iterable[tuple[Path, Exercise]], repriced: Iterable[str]) -> Iterator[str]:
    homes: dict[str, Path] = {}
    for path, spec in specs:
        for answer in spec.answers:
            if answer.name in homes:
                yield f"{path.name}: answers[{answer.name}].name: is also used in {homes[answer.name].name}."
            homes[answer.name] = path
    for name in repriced:
        if name not in homes:
            yield f"{SETTINGS}: points.{name}: there is no such answer.{suggestion(name, homes)}"
