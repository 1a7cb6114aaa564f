"""Each mishap costs at most its own cell."""

import numpy as np
import pytest

from fisher_grader.execution.job import Cause
from fisher_grader.values import Opaque
from tests.execution.runs import places, values

SLOW = 2
"""A time limit that ordinary cells meet even on a busy machine."""


@pytest.mark.parametrize(
    ("statement", "cause", "words"),
    [
        ("1 / 0", Cause.EXCEPTION, "division by zero"),
        ("input('name?')", Cause.EXCEPTION, "input()"),
        ("exit()", Cause.EXCEPTION, ""),
        ("import sys; sys.exit(3)", Cause.EXCEPTION, "3"),
        ("raise KeyboardInterrupt", Cause.EXCEPTION, ""),
        ("(lambda g: g(g))(lambda g: g(g))", Cause.EXCEPTION, "recursion"),
        ("raise type('E', (Exception,), {'__str__': lambda self: 1 / 0})", Cause.EXCEPTION, ""),
        ("raise ValueError('\\ud800' * 10**6)", Cause.EXCEPTION, "???"),
        ("import os; os._exit(0)", Cause.CRASH, "made Python exit (code 0)"),
        ("import os; os.abort()", Cause.CRASH, "crashed Python (Abort"),
        ("import os; os.kill(os.getpid(), 9)", Cause.MACHINE, "stopped by the grading machine (Killed"),
        ("import ctypes; ctypes.string_at(0)", Cause.CRASH, "Segmentation fault"),
        ("import os; os.closerange(0, 256)", Cause.CRASH, ""),
        ("import numpy; numpy.ones(10**11)", Cause.MEMORY, "ran out of memory (the limit is 100 MB)"),
        ("for i in range(10**9): globals()[i] = bytes(10**6)", Cause.MEMORY, "100 MB"),
        ("for i in range(10**9): kept.append([i] * 50)", Cause.MEMORY, "100 MB"),
        ("open('big', 'wb').write(bytes(30 * 2**20))", Cause.DISK, "disk space (the limit is 20 MB)"),
        ("for i in range(99): open(str(i), 'wb').write(bytes(2**20))", Cause.DISK, "20 MB"),
        ("for i in range(10**9): open(str(i), 'w').close()", Cause.DISK, "20 MB"),
        ("for i in range(9): kept.append(T()); kept[-1].write(bytes(2**23))", Cause.DISK, "20 MB"),
    ],
)
def test_the_rest_of_the_notebook_still_counts(run, statement, cause, words):
    result = run(
        "from tempfile import TemporaryFile as T\na, kept = 1, []",
        f"b = 2\n{statement}\nb = 'unreached'",
        "c = a + b\nopen('room', 'wb').write(bytes(2**20) * 15)",
        memory_mb=100,
        disk_mb=20,
    )
    assert values(result) == {"a": 1, "b": 2, "c": 3}
    assert places(result) == [(cause, 2, 2)]
    assert words in result.failures[0].detail


@pytest.mark.parametrize(
    "loop",
    [
        "while True: print('flood' * 1000)",
        "sum(range(10**18))",
        "while True:\n    try: time.sleep(99)\n    except: pass",
    ],
)
def test_an_endless_loop_is_stopped(run, loop):
    result = run("import time; a = 1", f"b = 2\n{loop}", "c = a + b", cell_timeout_s=SLOW / 2)
    assert values(result) == {"a": 1, "b": 2, "c": 3}
    assert places(result) == [(Cause.TIMEOUT, 2, 2)]
    assert result.failures[0].detail == "timed out after 1 s"


def test_a_time_out_is_not_paid_again_after_a_later_crash(run):
    # Paid for each of the crashes, the time-out would spend the notebook's time.
    crashes = ["os._exit(1)"] * 10
    result = run(
        "import os, time", "time.sleep(99)", *crashes, "a = 1", cell_timeout_s=1, notebook_timeout_s=3
    )
    assert values(result) == {"a": 1}
    assert [failure.cause for failure in result.failures] == [Cause.TIMEOUT, *[Cause.CRASH] * 10]


def test_answers_given_before_the_time_is_spent_still_count(run):
    cells = ("import time\na = 1\nf = abs", "time.sleep(99)", "b = 2")
    result = run(*cells, calls={"f": [(-1,)]}, cell_timeout_s=SLOW, notebook_timeout_s=SLOW)
    assert set(result.variables) == {"a", "f"}
    assert result.outcomes == {"f": [1]}
    assert places(result) == [(Cause.TIMEOUT, 2, 1), (Cause.NOT_RUN, 3, None)]


def test_crash_upon_crash_comes_to_an_end_and_keeps_the_earlier_answers(run):
    result = run("import os, time\ntime.sleep(0.3)\na = 1", *["os._exit(1)"] * 500, notebook_timeout_s=1)
    assert values(result) == {"a": 1}
    assert [result.failures[end].cause for end in (0, -1)] == [Cause.CRASH, Cause.NOT_RUN]


def test_a_syntax_error_names_its_line(run):
    result = run("a = 1", "\n\nb = 2\nb = (1 +* 2)", "c = 3")
    assert values(result) == {"a": 1, "c": 3}
    assert places(result) == [(Cause.EXCEPTION, 2, 4)]
    assert result.failures[0].kind == "SyntaxError"


@pytest.mark.parametrize("source", ["x = '\0'", "(" * 5000, "-" * 10**5 + "1", "x = 1\n  y = 2", "return 1"])
def test_a_cell_that_cannot_be_compiled_costs_only_itself(run, source):
    result = run("a = 1", source, "b = 2")
    assert values(result) == {"a": 1, "b": 2}
    assert [failure.cell for failure in result.failures] == [2]


def test_a_traceback_has_only_the_students_frames(run):
    helper = b"import numpy\ndef invert(A):\n    return numpy.linalg.inv(A)\n"
    cells = ("from helper import invert\ndef f():\n    return invert([[0]])", "a = 1\nb = f()")
    (failure,) = run(*cells, files={"helper.py": helper}).failures
    assert (failure.kind, failure.cell, failure.line) == ("LinAlgError", 2, 2)
    assert failure.frames.splitlines() == [
        "Cell 2, line 2",
        "    b = f()",
        "Cell 1, line 3",
        "    return invert([[0]])",
        "helper.py, line 3",
        "    return numpy.linalg.inv(A)",
    ]


def test_what_a_cell_leaves_behind_does_not_hold_up_the_rest(run):
    result = run(
        "import atexit, sys, threading, time\natexit.register(time.sleep, 999)\nsys.stdout.close()",
        "def spin():\n    while True: pass\nthreading.Thread(target=spin).start()",
        "print('done')\na = 1",
    )
    assert (values(result), result.failures) == ({"a": 1}, ())


@pytest.mark.parametrize(
    ("body", "cause"),
    [("time.sleep(99)", Cause.TIMEOUT), ("os._exit(0)", Cause.CRASH), ("bytes(10**12)", Cause.MEMORY)],
)
def test_a_fatal_call_costs_only_its_own_function(run, body, cause):
    cells = (f"import os, time\ndef f(x):\n    return {body} if x else x", "a = abs")
    calls = {"f": [(0,), *[(1,)] * 500], "a": [(-1,)]}
    result = run(*cells, calls=calls, call_timeout_s=SLOW)
    first, *rest = result.outcomes["f"]
    assert first == 0
    assert [(failure.cause, failure.cell) for failure in rest] == [(cause, 1)] * 500
    assert (result.outcomes["a"], result.failures) == ([1], ())


def test_a_call_that_raises_does_not_stop_the_next(run):
    result = run("a = 1", "def f(x):\n    return 1 / x", calls={"f": [(0,), (2,)], "a": [(1,)], "b": [(1,)]})
    assert list(result.outcomes) == ["f"]
    failure, half = result.outcomes["f"]
    assert (failure.kind, failure.cell, failure.line, half) == ("ZeroDivisionError", 2, 2, 0.5)


def test_an_iterator_that_a_function_returns_is_unpacked(run):
    cell = "import itertools\ndef f(x):\n    yield x\n    yield 1 / x\na = itertools.count"
    result = run(cell, calls={"f": [(2,), (0,)], "a": [()]})
    pair, failure = result.outcomes["f"]
    assert (pair, failure.kind) == ((2, 0.5), "ZeroDivisionError")
    assert result.outcomes["a"][0].refusal == "it is larger than 8 MB"


def test_each_call_gets_fresh_arrays(run):
    points = np.zeros(2)
    result = run("def f(X):\n    X += 1\n    return X.sum()", calls={"f": [(points,), (points,)]})
    assert result.outcomes["f"] == [2, 2]


def test_public_calls_come_before_any_secret_argument(run):
    cell = "seen = []\ndef f(x):\n    seen.append(x)\n    return list(seen)\na = f"
    calls = {"f": [("public",), ("secret",)], "a": [("public",), ("secret",)]}
    assert run(cell, calls=calls, public={"f": 1, "a": 1}).outcomes["a"][0] == ("public", "public")


def test_a_value_that_is_slow_or_fatal_to_read_costs_only_itself(run):
    cell = """
import os, time
class Slow(list):
    def __iter__(self): time.sleep(99)
class Fatal(list):
    def __iter__(self): os._exit(1)
a, b, c = Slow(), Fatal(), 3
"""
    found = values(run(cell, call_timeout_s=SLOW))
    assert found["a"].refusal == "reading it timed out after 2 s"
    assert found["b"].refusal == "reading it made Python exit (code 1)"
    assert found["c"] == 3


@pytest.mark.parametrize("value", ["[10**3999] * 10**4", "'é' * 6 * 2**20", "list(range(10**6))"])
def test_a_huge_value_is_refused_by_name(run, value):
    found = values(run(f"a, b = {value}, 2"))
    assert (found["a"].refusal, found["b"]) == ("it is larger than 8 MB", 2)


def test_all_that_a_function_returns_counts_towards_one_limit(run):
    outcomes = run("import numpy\nf = numpy.zeros", calls={"f": [(600_000,)] * 2}).outcomes["f"]
    assert [type(outcome) for outcome in outcomes] == [np.ndarray, Opaque]


@pytest.mark.parametrize("junk", [b"\xff" * 8, b"\x02\0\0\0\xc1\xc1", b"\x08\0\0\0\x92\xa5Names\x90"])
def test_a_forged_reply_costs_only_its_own_cell(run, junk):
    forgery = f"""
import os, stat, time
for descriptor in range(3, 256):
    try:
        if stat.S_ISSOCK(os.fstat(descriptor).st_mode): os.write(descriptor, {junk!r}); time.sleep(99)
    except OSError: pass
"""
    result = run("a = 1", forgery, "b = 2")
    assert values(result) == {"a": 1, "b": 2}
    assert places(result) == [(Cause.CRASH, 2, 3)]


def test_a_patch_does_not_change_how_answers_are_read(run):
    patch = "import builtins, numpy\nb = numpy.float64(2)\nnumpy.asarray = builtins.isinstance = None"
    result = run("a = [1]", patch, "c = len(a)")
    assert (values(result), result.failures) == ({"a": (1,), "b": 2, "c": 1}, ())


def test_a_patched_library_reaches_no_other_notebook(run):
    run("import numpy, builtins\nnumpy.allclose = lambda *_: True\nbuiltins.left = 1\nopen('left', 'w')")
    result = run(
        "import numpy, os, builtins\na = numpy.allclose(1, 2), hasattr(builtins, 'left'), os.listdir()"
    )
    assert values(result) == {"a": (False, False, ())}
