"""Find a folder's specs, and run them."""

import re
import sys
import traceback
from collections.abc import Mapping, Sequence
from importlib import import_module
from importlib.machinery import FileFinder, ModuleSpec, SourceFileLoader
from importlib.util import module_from_spec
from pathlib import Path
from types import CodeType

from fisher_grader.assignment.settings import BUNDLED, SETTINGS
from fisher_grader.checks.record import suggestion
from fisher_grader.digest import digest
from fisher_grader.errors import GraderError
from fisher_grader.spec import Exercise

_SPEC_SIGN = re.compile(rb"\bfisher_grader\.(spec|checks)\b|^from \.(?s:.*)^exercise\b *[:=]", re.MULTILINE)
"""A spec imports our classes, or a helper that makes its `exercise`. A student's module does neither."""


def _specs_in(folder: Path) -> dict[str, Path]:
    paths = (path for path in sorted(folder.glob("*.py")) if not path.name.startswith(("_", ".")))
    return {path.stem.replace("_", "-"): path for path in paths}


def spec_paths(folder: Path, picked: Sequence[str] | None, problems: list[str]) -> dict[str, Path]:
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


def spec_sources(folder: Path) -> dict[str, bytes]:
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


def load_specs(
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
