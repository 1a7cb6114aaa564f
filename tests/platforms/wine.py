"""Use the commands as a student on Windows does: installed from a wheel, in a venv, under Wine.

    python tests/platforms/wine.py

It needs micromamba, and Debian's wine, wine64 and binutils-mingw-w64-x86-64. The first run sets up Windows
Python and its libraries in `~/.cache/fisher-grader/wine`, and later runs install only this checkout.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
import tomllib
from contextlib import contextmanager
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

ROOT = Path(__file__).resolve().parents[2]
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "fisher-grader", "wine")
DRIVE = CACHE / "prefix" / "drive_c"
PYTHON = "3.11"
"""Later versions ask Windows for its release in a way that Wine 8 lacks."""
BASE = DRIVE / "python"
# Many people's folders on Windows have a space and an accent in their names.
HOME = DRIVE / "Zoë's course"
VENV = HOME / "venv"
ENVIRONMENT = os.environ | {"WINEPREFIX": str(DRIVE.parent), "WINEDEBUG": "-all", "LC_ALL": "C.UTF-8"}
SOLUTION_POINTS = 59


def run(*command, status=0, cwd=None):
    """What the command printed. Wine wants a pipe for each of the three streams."""
    done = subprocess.run(command, cwd=cwd, env=ENVIRONMENT, input=b"", capture_output=True, timeout=1800)
    output, errors = (stream.decode(errors="replace") for stream in (done.stdout, done.stderr))
    assert done.returncode == status, f"{command} exited with {done.returncode}:\n{output}\n{errors}"
    return output


def pip(*arguments):
    run(sys.executable, "-m", "pip", *arguments)


def set_up_windows():
    DRIVE.parent.mkdir(parents=True, exist_ok=True)
    run("wine", "winecfg", "-v", "win10")
    # Wine 8 lacks `ProcessPrng`, without which no library written in Rust loads. An older name does the same.
    exports = CACHE / "bcryptprimitives.def"
    exports.write_text("EXPORTS\nProcessPrng = advapi32.SystemFunction036\n")
    library = DRIVE / "windows" / "system32" / "bcryptprimitives.dll"
    if not library.exists():
        run("x86_64-w64-mingw32-ld", "--shared", "--entry=0", "-o", library, exports)
    # Its C library lacks the complex functions that NumPy calls. Microsoft's own comes with Python.
    overrides = r"HKCU\Software\Wine\DllOverrides"
    run("wine", "reg", "add", overrides, "/v", "ucrtbase", "/d", "native,builtin", "/f")
    channel = ["--override-channels", "-c", "conda-forge", "--platform", "win-64"]
    run(
        "env", "CONDA_OVERRIDE_WIN=10", "micromamba", "create", "-y", "-p", BASE, *channel, f"python={PYTHON}"
    )
    run("wine", BASE / "python.exe", "-m", "venv", VENV)


def install_libraries():
    """This machine's pip fetches them, and it would pass over those that are needed only on Windows."""
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    wanted = [*project["dependencies"], *project["optional-dependencies"]["students"], "colorama", "tzdata"]
    wanted = [requirement.partition(";")[0] for requirement in wanted if "== 'linux'" not in requirement]
    record = VENV / "libraries.json"
    if not record.exists() or json.loads(record.read_text()) != wanted:
        windows = ["--platform", "win_amd64", "--python-version", PYTHON, "--only-binary", ":all:"]
        pip("install", *windows, "--no-compile", "--upgrade", "--target", VENV / "Lib/site-packages", *wanted)
        record.write_text(json.dumps(wanted))


def install_checkout():
    with tempfile.TemporaryDirectory() as folder:
        pip("wheel", "--no-deps", "--wheel-dir", folder, ROOT)
        (wheel,) = Path(folder).iterdir()
        options = ["--isolated", "--no-index", "--no-deps", "--force-reinstall"]
        run("wine", VENV / "Scripts/python.exe", "-m", "pip", "install", *options, wheel.name, cwd=folder)


def grader(work, *arguments, status=0):
    return run("wine", VENV / "Scripts/fisher-grader.exe", *arguments, status=status, cwd=work)


def checked(work, notebook, *arguments, status):
    return json.loads(grader(work, "check", notebook, "--format", "json", *arguments, status=status))


def the_starter_earns_nothing(work):
    grader(work, "start", "answers.ipynb")
    result = checked(work, "answers.ipynb", status=1)
    assert {answer["status"] for answer in result["answers"]} == {"missing"}, result
    assert not result["notes"], result["notes"]


def the_solution_earns_every_automatic_point(work):
    shutil.copytree(ROOT / "solutions", work / "solutions")
    result = checked(work, "solutions/solution.ipynb", status=0)
    assert result["score"] == SOLUTION_POINTS, result["score"]
    assert f"Score {SOLUTION_POINTS}/" in grader(work, "check", "solutions/solution.ipynb")


def a_crash_or_an_endless_loop_costs_only_its_cell(work):
    sources = ["import os; os._exit(3)", "while True: pass", "J_diagonal = 27 / 182"]
    cells = [{"cell_type": "code", "source": source} for source in sources]
    (work / "mishaps.ipynb").write_text(json.dumps({"nbformat": 4, "cells": cells}))
    result = checked(work, "mishaps.ipynb", "--only", "ratio-along-diagonal", status=0)
    crash, loop = result["notes"]
    assert "code 3" in crash, crash
    assert "timed out" in loop, loop


def the_check_in_a_notebook_stops_a_loop_and_grades_the_file(work):
    cells = [{"cell_type": "code", "source": "J_diagonal = 27 / 182"}]
    (work / "saved.ipynb").write_text(json.dumps({"nbformat": 4, "cells": cells}))
    session = """
from IPython import InteractiveShell
shell = InteractiveShell.instance()
shell.run_cell("from fisher_grader.student.live import live_result", store_history=True)
shell.run_cell("def between_rank(X, y):\\n    while True: pass", store_history=True)
shell.run_cell("print(live_result(1, 'rank-bound', notebook='saved.ipynb').to_json().decode())")
"""
    output = run("wine", VENV / "Scripts/python.exe", "-X", "utf8", "-c", session, cwd=work)
    statuses = {answer["name"]: answer["status"] for answer in json.loads(output)["answers"]}
    assert (statuses["J_diagonal"], statuses["between_rank"]) == ("correct", "error"), output


def the_bundled_course_is_valid(work):
    shutil.copytree(ROOT / "solutions", work / "solutions")
    grader(work, "validate")


def a_class_is_graded_and_its_review_page_opens(work):
    (work / "class").mkdir()
    for name in ("perfect", "false-step"):
        shutil.copy(ROOT / "solutions" / "example-class" / f"{name}.ipynb", work / "class")
    grader(work, "grade", "class", "--out", "marks", "--unconfined")
    assert json.loads((work / "marks/results/perfect.json").read_bytes())["score"] == SOLUTION_POINTS
    with (
        reviewing(work, "marks") as address,
        build_opener(ProxyHandler({})).open(address, timeout=120) as page,
    ):
        assert "why_rank" in page.read().decode()


@contextmanager
def reviewing(work, folder):
    command = ["wine", VENV / "Scripts/fisher-grader.exe", "review", folder, "--no-browser"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with subprocess.Popen(command, cwd=work, env=ENVIRONMENT, text=True, errors="replace", **pipes) as server:
        try:
            line = server.stdout.readline()
            assert line.startswith("Review at "), line + server.stdout.read()
            yield line.split()[-1]
        finally:
            server.terminate()


TRIALS = [
    the_starter_earns_nothing,
    the_solution_earns_every_automatic_point,
    a_crash_or_an_endless_loop_costs_only_its_cell,
    the_check_in_a_notebook_stops_a_loop_and_grades_the_file,
    the_bundled_course_is_valid,
    a_class_is_graded_and_its_review_page_opens,
]


def main(words):
    """With words, only the trials whose names hold one of them."""
    if not (VENV / "Scripts/pip.exe").exists():
        set_up_windows()
    install_libraries()
    install_checkout()
    failed = False
    for trial in TRIALS:
        if words and not any(word in trial.__name__ for word in words):
            continue
        title, began = trial.__name__.replace("_", " "), time.monotonic()
        with tempfile.TemporaryDirectory(dir=HOME) as work:
            try:
                trial(Path(work))
                print(f"ok      {title} ({time.monotonic() - began:.0f} s)", flush=True)
            except (AssertionError, ValueError) as error:
                failed = True
                print(f"FAILED  {title}\n{error}", flush=True)
    return failed


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
