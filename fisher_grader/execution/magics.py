"""IPython's additions to Python: magics work, and shell commands are passed over."""

import ast
import re
import shlex
from collections.abc import Callable
from functools import partial
from pathlib import Path
from types import ModuleType, SimpleNamespace
from typing import Any

from fisher_grader.execution import outputs

_SHELL_MAGICS = {
    *("!", "sc", "sx", "system", "conda", "mamba", "micromamba", "pip", "uv"),
    *("bash", "cmd", "perl", "pypy", "python", "python2", "python3", "ruby", "script", "sh"),
}
_IDLE_MAGICS = (
    *("matplotlib", "gui", "debug", "pdb", "pinfo", "pinfo2", "psearch", "answer"),
    *("load_ext", "reload_ext", "autoreload", "aimport"),
)
"""These serve a person at the keyboard, and change no value."""
_IDLE_LINE = re.compile(
    rf"^% ?({'|'.join(_IDLE_MAGICS)}|config InlineBackend|%time|%prun)\b.*|^%%capture *$", re.MULTILINE
)
_MAGIC = re.compile(r"^[ \t]*(?:%%?|!)[a-z]", re.MULTILINE)
_PROMPT = re.compile(r"\s*In \[\d+\]: ")
"""Python would read a pasted `In [1]: a = 1` as an annotated assignment to `In[1]`."""
_REPEATS = re.compile(r"(?<!\S)-[nr] ?\d+(?!\S)")


def ignore(*_: object, **__: object) -> None:
    """Stands in for whatever only shows something."""


def display(*values: object, display_id: object = None, **_: object) -> object:
    outputs.show(*values)
    return SimpleNamespace(display=ignore, update=ignore) if display_id else None


def needs_shell(source: str) -> bool:
    """A quick guess, made without parsing."""
    return bool(_MAGIC.search(_IDLE_LINE.sub("", source)))


def parse_plain(source: str, file: str) -> ast.Module | None:
    """The cell, unless it needs IPython. Most have no magics but idle ones, which are left out."""
    if _PROMPT.match(source):
        return None
    lines = source.split("\n")
    while True:
        try:
            return ast.parse("\n".join(lines), file)
        except SyntaxError as error:
            # Only where Python stumbles is it a magic, and not the text of a string.
            index = min(error.lineno or 1, len(lines)) - 1
            if not _IDLE_LINE.match(lines[index]):
                return None
            lines[index] = ""


def start_shell(module: ModuleType, run: Callable[[str], None], pass_over: Callable[[str], None]) -> Any:
    """A shell on the notebook's namespace. It hands the body of a cell magic back to `run`."""
    from IPython.core.interactiveshell import ExecutionResult, InteractiveShell
    from IPython.utils.text import SList
    from traitlets.config import Config

    def run_magic(kind: str, name: str, line: str, *body: str) -> Any:
        if name in _IDLE_MAGICS:
            return None
        if name in _SHELL_MAGICS or shell.find_magic(name, kind) is None:
            return pass_over(f"has %{name}, which is not run in marking")
        if kind == "cell":
            return run_cell_magic(name, _once(name, line), *body)
        # The magic finds its caller's variables by counting frames, and this function is one more.
        return run_line_magic(name, _once(name, line), _stack_depth=2)

    def run_command(command: str, *_: object, **__: object) -> object:
        if not _make_folders(shell.var_expand(command, depth=1)):
            pass_over("has a shell command, which is not run in marking")
        return SList()

    def run_cell(body: str, *_: object, **__: object) -> object:
        run(body)
        return ExecutionResult(None)  # type: ignore[no-untyped-call]

    # A new shell resets the names that it manages, but the notebook may be well under way.
    names = dict(vars(module))
    config = Config({"HistoryManager": {"enabled": False}})
    shell: Any = InteractiveShell.instance(user_module=module, config=config, colors="nocolor")
    for name in ("_", "__", "___", "exit", "quit", "open", "get_ipython"):
        vars(module).pop(name, None)
    vars(module).update(names)

    run_line_magic, run_cell_magic = shell.run_line_magic, shell.run_cell_magic
    shell.run_line_magic, shell.run_cell_magic = partial(run_magic, "line"), partial(run_magic, "cell")
    shell.system = shell.getoutput = run_command
    shell.run_cell = run_cell
    shell.enable_gui = ignore
    shell.db = {}  # On disk, it would be shared with every other notebook.
    shell.display_formatter.format = lambda value, *_, **__: display(value) or ({}, {})
    return shell


def _once(magic: str, line: str) -> str:
    """Left to itself, `%timeit` repeats its statement for seconds."""
    return f"-n1 -r1 {_REPEATS.sub('', line)}" if magic == "timeit" else line


def _make_folders(command: str) -> bool:
    """Do the work of a plain `mkdir`, since the cell goes on to save files there. Otherwise False."""
    if not re.fullmatch(r"\s*mkdir\s+[\w\s./'\"-]+", command):
        return False
    try:
        for name in shlex.split(command)[1:]:
            if not name.startswith("-"):
                Path(name).mkdir(parents=True, exist_ok=True)
    except (OSError, ValueError):
        return False
    return True


def to_python(shell: Any, source: str) -> str:
    """Translate a cell, keeping its line numbers, which IPython shifts by dropping blank lines at the top."""
    source = _IDLE_LINE.sub("", source)
    blank = source[: len(source) - len(source.lstrip())].count("\n")
    python: str = shell.transform_cell(source)
    return "\n" * blank + python
