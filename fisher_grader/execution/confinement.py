"""What this machine can do to confine a student's process, and the doing of it."""

import ctypes
import json
import os
import sys
from collections.abc import Iterable
from contextlib import suppress
from enum import StrEnum
from pathlib import Path
from typing import Self

import msgspec

from fisher_grader.execution import grants, linux, syscalls
from fisher_grader.execution.job import Limits

_MB = 2**20
_MAX_OPEN_FILES = 256
_MAX_TASKS = 128
_OWN_MAP = "/proc/self/maps"
"""scikit-learn looks here for the libraries whose threads it manages."""
_SPARE_UIDS = range(61184, 65520)
"""The ids that systemd sets aside for short-lived users, so no account has one."""


class Confine(StrEnum):
    REQUIRED = "required"
    """Refuse to run unless the machine can keep every promise."""
    BEST_EFFORT = "best effort"
    OFF = "off"
    """Only the limits on time, memory and disk apply."""


class Protections(msgspec.Struct, frozen=True):
    landlock_abi: int = 0
    seccomp: bool = False
    spare_user: bool = False
    """Root without Landlock can still run the code as a user who owns nothing."""
    seatbelt: bool = False
    """The sandbox of macOS."""

    @classmethod
    def available(cls) -> Self:
        if sys.platform != "linux":
            return cls(seatbelt=sys.platform == "darwin")
        abi = linux.landlock_abi()
        # A user who could not read the libraries would fail every notebook.
        spare_user = (
            not abi and os.geteuid() == 0 and all(map(grants.is_open_to_all, grants.library_folders()))
        )
        return cls(abi, linux.has_seccomp(), spare_user)

    @property
    def complete(self) -> bool:
        return self.seatbelt or (self.landlock_abi > 0 and self.seccomp)

    def __str__(self) -> str:
        in_force = {
            f"Landlock ABI {self.landlock_abi}": self.landlock_abi,
            "unprivileged user": self.spare_user,
            "seccomp": self.seccomp,
            "macOS sandbox": self.seatbelt,
        }
        names = ", ".join(name for name, used in in_force.items() if used)
        if not names:
            return "none"
        return names if self.complete else f"partial: {names}"


class Policy(msgspec.Struct, frozen=True):
    """All that a new process needs to know to confine itself."""

    protections: Protections
    root: str
    """The folder that holds every scratch folder."""
    libraries: tuple[str, ...]
    hidden: tuple[str, ...]
    font_cache: str

    def is_library(self, folder: str) -> bool:
        return any(Path(folder).resolve().is_relative_to(library) for library in self.libraries)


class Confiner:
    """Does the slow part of confinement once, so that each fork has little left to do."""

    def __init__(self, policy: Policy) -> None:
        self._protections = protections = policy.protections
        self._filter = syscalls.compile_filter() if protections.seccomp else b""
        roots = grants.readable_roots([*policy.libraries, policy.font_cache])
        compiled = grants.compiled_libraries(roots)
        self._roots = [str(root) for root in roots]
        self._compiled = [str(file) for file in compiled]
        self._compiled_folders = {str(file.parent) for file in compiled}
        self._hidden = [*grants.copies_of_package(roots), *map(Path, policy.hidden)]
        if protections.landlock_abi:
            # Landlock allows what every layer allows. This layer has the hundreds of rules that leave out the
            # hidden folders, and all but the libraries in the loader's. Each fork adds a small one that
            # narrows /proc and the scratch space to its own.
            readable = [str(path) for root in roots for path in grants.without(root, self._hidden)]
            listable = [(folder, linux.READ_DIR) for folder in policy.libraries]
            rules = [*_rights([*readable, *self._compiled, "/proc"], policy.root), *listable]
            self._shared_rules = linux.ruleset(protections.landlock_abi, rules)

    def confine(self, folder: Path, limits: Limits) -> None:
        """Confine this process to `folder`, for good."""
        if sys.platform != "win32":
            _set_limits(limits)
        if sys.platform == "linux":
            self._confine_on_linux(folder)
        elif self._protections.seatbelt:
            _enter_seatbelt(seatbelt_profile([*self._roots, *self._compiled], self._hidden, folder))

    def _confine_on_linux(self, folder: Path) -> None:
        protections = self._protections
        # If the machine runs out of memory, this is the process to kill.
        with suppress(OSError):
            Path("/proc/self/oom_score_adj").write_bytes(b"1000")
        if protections != Protections():
            linux.forbid_new_privileges()
        if protections.landlock_abi:
            # A rule on a file of /proc lasts only while the file is held open.
            os.open(_OWN_MAP, os.O_RDONLY)
            own_rules = linux.ruleset(
                protections.landlock_abi,
                _rights([*self._roots, *self._compiled_folders, _OWN_MAP], str(folder)),
            )
            linux.enforce(self._shared_rules)
            linux.enforce(own_rules)
            linux.drop_capabilities()
        if protections.spare_user:
            _become_spare_user(folder)
        # A change of user clears this, and the filter forbids it.
        linux.die_with_parent()
        if protections.seccomp:
            linux.load_filter(syscalls.for_this_process(self._filter))


def _rights(readable: Iterable[str], writable: str) -> list[tuple[str, int]]:
    return [*((path, linux.READ) for path in readable), (os.devnull, linux.WRITE), (writable, linux.WRITE)]


if sys.platform != "win32":
    import resource

    def _set_limits(limits: Limits) -> None:
        _lower(resource.RLIMIT_CORE, 0)
        _lower(resource.RLIMIT_NOFILE, _MAX_OPEN_FILES)
        _lower(resource.RLIMIT_FSIZE, limits.disk_mb * _MB)
        if sys.platform == "linux":
            loaded = int(Path("/proc/self/statm").read_bytes().split()[0]) * resource.getpagesize()
            _lower(resource.RLIMIT_AS, loaded + limits.memory_mb * _MB)

    def _lower(kind: int, limit: int) -> None:
        hard = resource.getrlimit(kind)[1]
        limit = limit if hard == resource.RLIM_INFINITY else min(limit, hard)
        resource.setrlimit(kind, (limit, limit))

    def _become_spare_user(folder: Path) -> None:
        uid = _SPARE_UIDS[os.getpid() % len(_SPARE_UIDS)]
        for path in (folder, *folder.rglob("*")):
            os.chown(path, uid, uid)
        _lower(resource.RLIMIT_NPROC, _MAX_TASKS)
        os.setgroups([])
        os.setgid(uid)
        os.setuid(uid)


def seatbelt_profile(roots: Iterable[str], hidden: Iterable[Path], folder: Path) -> str:
    """The same policy in the language of macOS, where the last rule that matches wins."""
    # A rule on `file-read-data` outranks one on `file-read*`, so `folder` needs its own, in case a hidden
    # folder holds it.
    reading = [("allow", path) for path in [*map(Path, roots), folder]] + [("deny", path) for path in hidden]
    reading.sort(key=lambda rule: len(rule[1].parts))

    def under(path: Path) -> str:
        return f"(subpath {json.dumps(str(path), ensure_ascii=False)})"

    return "\n".join(
        [
            "(version 1) (deny default)",
            "(allow sysctl-read) (allow file-read-metadata) (allow signal (target self))",
            *(f"({verb} file-read-data file-map-executable {under(path)})" for verb, path in reading),
            f'(allow file-read* file-write* (literal "/dev/null") {under(folder)})',
        ]
    )


def _enter_seatbelt(profile: str) -> None:
    """`sandbox-exec` would confine from the start, when the process has still to read this package."""
    problem = ctypes.c_char_p()
    if ctypes.CDLL(None).sandbox_init(profile.encode(), ctypes.c_uint64(0), ctypes.byref(problem)):
        raise OSError(f"sandbox_init: {(problem.value or b'').decode()}")
