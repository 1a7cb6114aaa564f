"""Finding a supplied file under the path that it had on the student's machine."""

import builtins
import io
import os
import re
from collections.abc import Callable, Iterable
from functools import wraps
from itertools import takewhile
from pathlib import Path
from typing import Any


class SuppliedFiles:
    """Opens the folder's `n.csv` for `/content/n.csv` or `C:\\ml\\N.csv`, once that path has failed."""

    def __init__(self, folder: str, names: Iterable[str]) -> None:
        self._folder = folder
        self._names = tuple(names)
        self._unwritten: set[str] = set()
        """Paths that the notebook failed to write. What it expects to read there is not what we supply."""

    def install(self) -> None:
        import numpy as np

        vars(builtins)["open"] = vars(io)["open"] = self._redirected(io.open)
        # `np.loadtxt` does not try to open a path that is not there.
        source = vars(np.lib)["_datasource"]
        source.open = self._redirected(source.open)

    def _redirected(self, opener: Callable[..., Any]) -> Callable[..., Any]:
        @wraps(opener)
        def attempt(file: Any, mode: str = "r", *arguments: Any, **options: Any) -> Any:
            try:
                return opener(file, mode, *arguments, **options)
            except OSError:
                path = os.fsdecode(file) if isinstance(file, str | bytes | os.PathLike) else ""
                if set(mode) & set("wax+"):
                    self._unwritten.add(path)
                if path in self._unwritten or not (name := self._meant_by(path)):
                    raise
            return opener(str(Path(self._folder, name)), mode, *arguments, **options)

        return attempt

    def _meant_by(self, path: str) -> str | None:
        """The one file whose name shares the longest ending with the path."""
        wanted = _backwards(path)
        shared = {name: _alike(wanted, _backwards(name)) for name in self._names}
        longest = max(shared.values(), default=0)
        best = [name for name, length in shared.items() if length == longest]
        return best[0] if longest and len(best) == 1 else None


def _alike(one: list[str], other: list[str]) -> int:
    return len(list(takewhile(bool, map(str.__eq__, one, other))))


def _backwards(path: str) -> list[str]:
    return re.split(r"[/\\]", path.casefold())[::-1]
