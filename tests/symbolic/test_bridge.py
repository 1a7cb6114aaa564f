"""SymPy works out what we cannot, under a limit, and its answers are checked."""

import multiprocessing
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
import sympy

from fisher_grader.symbolic import Context, plain
from fisher_grader.symbolic.bridge import solutions, to_sympy, worked_out
from fisher_grader.symbolic.bridge.checking import is_contradicted
from fisher_grader.symbolic.bridge.worker import ask

SYMBOLS = dict.fromkeys(["x", "y", "c", "mu"], "real") | dict.fromkeys(["a", "b", "sigma"], "positive")
CONTEXT = Context(SYMBOLS | {"p": "probability", "n": "count", "w": "vector(d)"})
GAUSSIAN = r"\frac{1}{\sqrt{2\pi\sigma^2}} e^{-(x-\mu)^2/(2\sigma^2)}"


@pytest.mark.parametrize(
    ("text", "holds"),
    [
        (r"\int_0^1 \int_0^x xy \, dy \, dx = 1/8", True),
        (r"\int_0^1 (w^T w) x dx = \|w\|^2/2", True),
        (rf"\int_{{-\infty}}^\infty x^2 {GAUSSIAN} dx = \mu^2 + \sigma^2", True),
        (r"\int_0^\infty x^{a-1} e^{-bx} dx = \Gamma(a)/b^a", True),
        (r"\int_0^\infty x^2 a e^{-ax} dx = 1/a^2", False),
        (r"\sum_{k=1}^n k^2 = n(n+1)(2n+1)/6", True),
        (r"\sum_{k=1}^n k = n^2/2", False),
        (r"\sum_{k=0}^\infty p^k = 1/(1-p)", True),
        (r"\sum_{k=0}^\infty x^k = 1/(1-x)", None),
        (r"\lim_{n \to \infty} (1 + x/n)^n = e^x", True),
        (r"\lim_{n \to \infty} p^n = 0", True),
        (r"\lim_{x \to 0} |x|/x = 1", None),
    ],
)
def test_integrals_sums_and_limits(text, holds):
    assert CONTEXT.check(text).holds is holds


def test_complex_numbers():
    assert Context({"x": "real"}).check(r"e^{ix} = \cos x + i \sin x").basis == "proof"


def test_an_assumption_settles_whether_an_integral_converges():
    context = Context(SYMBOLS, assume=["c > 0"])
    assert context.check(r"\int_0^\infty e^{-cx} dx = 1/c").basis == "proof"


@pytest.mark.parametrize(
    ("text", "right", "wrong"),
    [
        (r"\int_0^\infty x e^{-ax} dx", "1/a^2", "1/a"),
        (r"\sum_{k=0}^\infty a^k/k!", "e^a", "e^a - 1"),
        (r"\lim_{x \to 0} \frac{\sin(ax)}{bx}", "a/b", "b/a"),
    ],
)
def test_our_own_estimate_catches_a_wrong_closed_form(text, right, wrong):
    tree = CONTEXT.read(text)
    assert not is_contradicted(tree, CONTEXT.read(right), ())
    assert is_contradicted(tree, CONTEXT.read(wrong), ())


def test_solutions_respect_the_kind_of_the_unknown():
    assert set(map(plain, solutions(CONTEXT.relation("x^2 = 4"), CONTEXT.read("x")))) == {"2", "-2"}
    assert list(map(plain, solutions(CONTEXT.relation("a^2 = 4"), CONTEXT.read("a")))) == ["2"]


@pytest.mark.parametrize(
    "text",
    [
        "X^T X w",
        "tr(X X^T) + rank(X)",
        r"\sum_i (X_{ij} w_j)^2",
        r"\sum_i m_i m_i^T",
        r"\exp(Xw) \odot Xw",
        r"Var(Z) + 1\{Z > 0\}",
        r"\frac{d}{dx} f(x^2)",
        r"\argmin_w \|Xw\|^2",
        r"\begin{pmatrix} X^T X & w \\ w^T & 1 \end{pmatrix}",
    ],
)
def test_any_tree_converts(text):
    symbols = {
        "X": "matrix(n, p)",
        "w": "vector(p)",
        "m_i": "vector(p)",
        "Z": "random",
        "f": "function",
        "x": "real",
    }
    assert isinstance(to_sympy(Context(symbols, indices={"i": "n", "j": "p"}).read(text)), sympy.Basic)


def test_a_converted_tree_keeps_its_value():
    expression = to_sympy(CONTEXT.read(r"\int_0^2 3x^2 dx + \sum_{k=1}^n k + \log a"))
    values = {symbol: {"n": 4, "a": 1}[symbol.name] for symbol in expression.free_symbols}
    assert expression.subs(values).doit() == 18


def test_each_limit_stops_sympy_and_the_next_question_is_answered():
    hard, easy = CONTEXT.read(r"\int_0^1 x^a (1-x)^b \sin x dx"), CONTEXT.read(r"\int_0^1 2x dx")
    assert ask("closed_form", hard, {}, calls=1_000) is None
    assert ask("closed_form", hard, {}, calls=10**9, seconds=0.05) is None
    assert plain(ask("closed_form", easy, {})) == "1"


def area(width):
    return plain(worked_out(CONTEXT.read(rf"\int_0^{width} 2x dx")))


def test_it_works_from_threads_and_from_a_daemon_process():
    with ThreadPoolExecutor(3) as threads:
        assert list(threads.map(area, range(2, 6))) == ["4", "9", "16", "25"]
    if "fork" in multiprocessing.get_all_start_methods():
        child = multiprocessing.get_context("fork").Process(
            target=lambda: sys.exit(int(area(7))), daemon=True
        )
        child.start()
        child.join()
        assert child.exitcode == 49
        assert area(8) == "64"


def test_sympy_is_not_imported_by_the_caller():
    program = (
        "import sys; from fisher_grader.symbolic import Context;"
        r"assert Context({'x': 'real'}).check(r'\int_0^1 2x dx = 1').holds; assert 'sympy' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", program], check=True)
