"""Build the zip that Gradescope takes as an autograder."""

import json
import re
import sys
from collections.abc import Sequence
from importlib import metadata, resources
from pathlib import Path

from fisher_grader.assignment import Assignment
from fisher_grader.errors import GraderError
from fisher_grader.hosts.gradescope.wheel import own_wheel, zipped

_IMPORT = re.compile(rb"^[ \t]*(?:from|import)[ \t]+(\w+)", re.MULTILINE)


def write_bundle(
    assignment: Assignment, path: Path, *, visibility: str = "visible", packages: Sequence[str] = ()
) -> None:
    """Write the zip: two scripts, the specs, and a wheel of this very grader.

    `visibility` is Gradescope's word for when students see their marks. `packages` are installed for
    students' code, beside those of the `students` extra.
    """
    wheel_name, wheel = own_wheel()
    settings = {"visibility": visibility, "only": [exercise.name for exercise in assignment.exercises]}
    texts = {
        "setup.sh": _script("setup.sh"),
        "run_autograder": _script("run_autograder"),
        "python-version": f"{sys.version_info.major}.{sys.version_info.minor}\n",
        "requirements.txt": "\n".join(
            [f"./{wheel_name}[students]", *_imported_by(assignment), *packages, ""]
        ),
        "constraints.txt": _installed_versions(),
        "settings.json": json.dumps(settings, indent=2),
    }
    files = {name: text.encode() for name, text in texts.items()} | {wheel_name: wheel}
    files |= {f"assignment/{name}": data for name, data in assignment.sources.items()}
    try:
        path.write_bytes(zipped(files))
    except OSError as error:
        raise GraderError(f"{path} cannot be written: {error.strerror}.") from error


def _imported_by(assignment: Assignment) -> list[str]:
    """The installed libraries that the specs import, such as pytest for an author's tests."""
    specs = (data for name, data in assignment.sources.items() if name.endswith(".py"))
    modules = {name.decode() for spec in specs for name in _IMPORT.findall(spec)} - {"fisher_grader"}
    providers = metadata.packages_distributions()
    return sorted({library for module in modules for library in providers.get(module, ())})


def _script(name: str) -> str:
    """Read as text, so that a checkout with Windows line ends still gives a script that runs."""
    return resources.files(__package__).joinpath(name).read_text(encoding="utf-8")


def _installed_versions() -> str:
    """Hold Gradescope to the libraries that the assignment was tried with. Constraints install nothing."""
    names = sorted({found.name for found in metadata.distributions() if found.name} - {"fisher-grader"})
    return "".join(f"{name}=={metadata.version(name).partition('+')[0]}\n" for name in names)
