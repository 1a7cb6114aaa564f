"""Tell when the grader has changed, so that stored results are known to be stale."""

import site
import sys
from functools import cache
from pathlib import Path

from fisher_grader.digest import digest

_PACKAGE = Path(__file__).parent.parent


@cache
def source_fingerprint() -> str:
    """Equal on two machines when they run the same code of ours. The bundled specs have their own."""
    files = (path for path in _PACKAGE.rglob("*") if path.suffix in (".py", ".html", ".css"))
    names = sorted(path.relative_to(_PACKAGE).as_posix() for path in files)
    ours = [name for name in names if not name.startswith("exercises/")]
    return digest({name: (_PACKAGE / name).read_bytes().replace(b"\r\n", b"\n") for name in ours})


def grader_fingerprint() -> str:
    """Changes with our code, with Python, and with any library that is installed, upgraded or removed."""
    folders = [*site.getsitepackages(), site.getusersitepackages()]
    libraries = sorted(entry.name for folder in folders for entry in Path(folder).glob("*-info"))
    return digest(source_fingerprint(), sys.version, libraries)
