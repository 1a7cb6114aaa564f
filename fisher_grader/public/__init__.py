"""What a handout knows of its assignment. `part` is the file's content, and this finds the file."""

from pathlib import Path

from fisher_grader.errors import GraderError

FILE = "self-check.json"
NEEDS_FILE = f"# The checks need {FILE} beside this notebook."
"""A handout's notebook says this, so that a stray copy is never marked against the bundled course."""

_START_BYTES = 1_000_000


def find_checks(work: Path, named: Path | None = None) -> Path | None:
    """What to check the work against: a folder of specs, a handout's file, or None for the bundled course.

    Without a `named` folder, a handout is looked for beside the work, and then up to the working folder.
    """
    if named:
        is_handout = (named / FILE).is_file() and not (named / "assignment.toml").exists()
        return named / FILE if is_handout else named
    home, here = work.resolve() if work.is_dir() else work.resolve().parent, Path.cwd().resolve()
    for folder in (home, *(parent for parent in home.parents if parent.is_relative_to(here))):
        if (folder / FILE).is_file():
            return folder / FILE
    if work.is_file() and _asks_for_file(work):
        raise missing_file()
    return None


def missing_file() -> GraderError:
    return GraderError(
        f"This notebook comes from a handout, and {FILE} is not beside it. Copy that file from the handout "
        "into the notebook's folder, or upload it there on Colab."
    )


def _asks_for_file(notebook: Path) -> bool:
    try:
        with notebook.open("rb") as file:
            return NEEDS_FILE.encode() in file.read(_START_BYTES)
    except OSError:  # Reading the submission will say what is wrong.
        return False
