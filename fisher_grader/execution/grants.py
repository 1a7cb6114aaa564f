"""Which files student code may read: Python and its libraries, but never this package, an answer key."""

import os
import re
import site
import stat
import sys
import sysconfig
from collections.abc import Collection, Iterable, Iterator
from importlib.util import find_spec
from pathlib import Path

PACKAGE = Path(__file__).resolve().parents[1]

_SYSTEM = (
    *("/lib", "/lib64", "/usr/lib", "/usr/lib64", "/usr/local/lib", "/etc/ld.so.cache"),
    *("/usr/share/fonts", "/usr/share/zoneinfo", "/etc/localtime", "/etc/mime.types"),
    *("/dev/random", "/dev/urandom", "/dev/zero", "/sys/devices/system/cpu"),
    # joblib counts processors by these, and fails if they exist but will not open.
    *(
        "/sys/fs/cgroup/cpu.max",
        "/sys/fs/cgroup/cpu/cpu.cfs_quota_us",
        "/sys/fs/cgroup/cpu/cpu.cfs_period_us",
    ),
    *("/System/Library", "/Library/Fonts", "/private/var/db/timezone"),
    # Since macOS 13, some of the system's libraries lie here.
    "/System/Volumes/Preboot/Cryptexes",
    # A Python from Homebrew or MacPorts takes OpenSSL, SQLite and xz from packages of their own.
    *("/opt/homebrew/Cellar", "/usr/local/Cellar", "/home/linuxbrew/.linuxbrew/Cellar", "/opt/local/lib"),
)
_LIBRARY_DATA = ("share/xyzservices",)
"""folium reads this as it loads. The rest of `share` stays closed: nbgrader keeps submissions there."""
_LOADER_VARIABLES = ("LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH", "DYLD_FALLBACK_LIBRARY_PATH")
_COMPILED_LIBRARY = re.compile(r".+\.(dylib|so(\.\d\w*)*)")


def library_folders() -> list[Path]:
    """Where libraries are installed. `sys.path` is no guide, as it may hold a checkout with its solutions."""
    folders = [sysconfig.get_path("stdlib"), f"{sys.base_exec_prefix}/DLLs", *site.getsitepackages()]
    if site.ENABLE_USER_SITE:
        folders.append(site.getusersitepackages())
    for library in ("numpy", "IPython", "msgspec"):
        if (spec := find_spec(library)) and spec.origin:
            folders.append(str(Path(spec.origin).parents[1]))
    return _existing(folders)


def font_cache() -> Path:
    """Matplotlib takes seconds to list the fonts, so the list is kept between runs."""
    home = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")  # noqa: PTH111 - never raises
    return Path(home, "fisher-grader", "matplotlib")


def readable_roots(libraries: Iterable[str]) -> list[Path]:
    prefixes = (Path(prefix, "lib") for prefix in (sys.prefix, sys.base_prefix))
    data = (Path(sys.prefix, folder) for folder in _LIBRARY_DATA)
    return _existing([*libraries, *prefixes, *data, *_SYSTEM])


def loader_paths() -> dict[str, list[Path]]:
    """The folders in which the user has the system look for compiled libraries, for each variable."""
    return {
        name: _existing(os.environ[name].split(os.pathsep))
        for name in _LOADER_VARIABLES
        if name in os.environ
    }


def compiled_libraries(granted: Collection[Path]) -> list[Path]:
    """Those on the loader's paths and outside `granted`, file by file, as a folder may hold much else."""

    def is_new(path: Path) -> bool:
        return not any(map(path.is_relative_to, granted))

    folders = (folder for folders in loader_paths().values() for folder in folders if is_new(folder))
    files = (
        file for folder in folders for file in folder.glob("*") if _COMPILED_LIBRARY.fullmatch(file.name)
    )
    return [file for file in _existing(files) if file.is_file() and is_new(file)]


def copies_of_package(roots: Iterable[Path]) -> list[Path]:
    """This package, and any other install of it under `roots`."""
    patterns = (PACKAGE.name, f"python*/*-packages/{PACKAGE.name}")
    found = (copy for root in roots if root.is_dir() for pattern in patterns for copy in root.glob(pattern))
    return _existing([PACKAGE, *found])


def without(root: Path, hidden: Collection[Path]) -> Iterator[Path]:
    """Paths that cover all of `root` but the hidden folders in it, since a grant can have no exceptions."""
    inside = [path for path in hidden if path.is_relative_to(root)]
    if not inside:
        yield root
    elif root not in inside:
        for entry in root.iterdir():
            if not entry.is_symlink():
                if any(entry.name in path.parts for path in inside):
                    yield from without(entry, inside)
                else:
                    yield entry
            elif _leads_clear(entry, hidden):
                yield entry


def _leads_clear(link: Path, hidden: Iterable[Path]) -> bool:
    """A grant on a link is a grant on its target."""
    target = Path(os.path.realpath(link))
    return not any(target.is_relative_to(path) or path.is_relative_to(target) for path in hidden)


def is_open_to_all(folder: Path) -> bool:
    return all(path.stat().st_mode & stat.S_IXOTH for path in (folder, *folder.parents))


def _existing(paths: Iterable[str | Path]) -> list[Path]:
    return list(dict.fromkeys(Path(path).resolve() for path in paths if os.access(path, os.F_OK)))
