"""Orders, ranks and optima are proved when they are true, and never when they are false."""

import json
import random
from pathlib import Path

import pytest

from fisher_grader.symbolic import Context, ReadError, bounds, compare
from fisher_grader.symbolic.bounds import proof_of
from fisher_grader.symbolic.bounds.guide import Guide


def claims():
    for line in (
        Path(__file__).with_name("test_bounds_claims.txt").read_text(encoding="utf-8").splitlines()[1:]
    ):
        if line.startswith("setting "):
            setting = line.removeprefix("setting ")
        else:
            yield setting, line


def reason(setting, text):
    context = Context(**json.loads(setting))
    return proof_of(context.relation(text), context.facts)


def given(symbols, *assume, **indices):
    """Such as `w v: vector(p); S: symmetric(p)`."""
    declarations = (declaration.split(": ") for declaration in symbols.split("; "))
    kinds = {name: kind for names, kind in declarations for name in names.split()}
    return json.dumps({"symbols": kinds, "assume": assume, "indices": indices})


@pytest.fixture
def unguided(monkeypatch):
    """Points no longer weed out false goals, so only the rules stand between them and a proof."""
    monkeypatch.setattr(Guide, "allows", lambda *_: True)
    monkeypatch.setattr("fisher_grader.symbolic.bounds.orders._WORK", 2_500)
    proof_of.cache_clear()
    yield
    proof_of.cache_clear()


@pytest.mark.parametrize(("setting", "text"), [pytest.param(*claim, id=claim[1]) for claim in claims()])
def test_a_true_claim_is_proved(setting, text):
    assert reason(setting, text)


@pytest.mark.parametrize(
    ("setting", "text", "why"),
    [
        (given("u v: vector(p)"), r"(u^T v)^2 \le (u^T u)(v^T v)", "by Cauchy-Schwarz"),
        (given("u v: vector(p)"), r"\|u + v\| \le \|u\| + \|v\|", "by the triangle inequality"),
        (given("x: positive"), r"\log x \le x - 1", "by the concavity of log (log x ≤ x − 1)"),
        (given("a b: real", "a < b"), "2a - 2b < 0", "by the assumptions"),
        (given("A B: matrix(n, n)"), r"rank(AB) \le rank(A)", "by the rank of a product"),
    ],
)
def test_the_reason_names_the_theorem(setting, text, why):
    assert reason(setting, text) == why


@pytest.mark.usefixtures("unguided")
@pytest.mark.parametrize(
    ("setting", "text"),
    [
        (given("x: real"), "|x| > 0"),
        (given("x: positive"), r"\log x < x - 1"),
        (given("x: real"), r"x^2 + 1 \ge 2.0000001 x"),
        (given("x: real"), r"x + 1/x \ge 2"),
        (given("x: real"), r"x^2 + 2/x \ge 3"),
        (given("x: real", "x^2 > 1"), "x > 1"),
        (given("a b: real", "a < b"), "a^2 < b^2"),
        (given("a b: real", "a < b"), "1/a > 1/b"),
        (given("X: matrix(n, p)"), r"X^T X \succ 0"),
        (given("X: matrix(n, p)"), r"rank(X^T X) \ge \min(n, p)"),
        (given("A B: positive definite(p)"), r"AB \succeq 0"),
        (given("A: positive semidefinite(p); v: nonzero vector(p)"), "v^T A v > 0"),
        (given("v: nonzero vector(p)"), r"v v^T \succ 0"),
        (given("x_i: real", i="n", j="n"), r"\sqrt{x_j} + \sum_i x_i \ge 0"),
        (given("X: random"), r"\sqrt{E[X]} + E[X^3] \ge 0"),
        (given("X: random"), r"E[X^2] \le E[X]^2"),
        (given("m_k: vector(p)", k="K"), r"rank(\sum_k m_k m_k^T) \le K - 1"),
        (given("a x: real"), r"\argmin_x a^2 x^2 = \argmin_x x^2"),
        (given("a x: real"), r"\argmin_x x^2 = \argmin_x a^2 x^2"),
        (given("x: real"), r"\argmin_x (x^3 - 3x) = 1"),
        (given("x: real"), r"\argmax_x (x - 1)^2 = 1"),
        (given("x: positive"), r"\argmin_x (x + 1)^2 = -1"),
        (given("x: positive"), r"\min_x x^2 = 0"),
    ],
)
def test_a_claim_that_fails_only_in_a_corner_is_not_proved(setting, text):
    assert reason(setting, text) is None


SLIPS = [
    (r"\le ", "< "),
    (r"\ge ", "> "),
    (r"\succeq", r"\succ"),
    (r"\le ", r"\ge "),
    (" + ", " - "),
    ("^2", "^3"),
]
WEAKER = [
    ("definite", "semidefinite"),
    ("nonzero vector", "vector"),
    ('"positive"', '"real"'),
    (" < ", r" \\le "),
]


@pytest.mark.usefixtures("unguided")
@pytest.mark.parametrize("seed", range(4))
def test_nothing_that_is_proved_is_refuted_by_evaluation(seed, monkeypatch):
    """True claims are given a slip or a weaker setting, which makes most of them false."""
    monkeypatch.setattr(bounds, "proof_of", lambda *_: None)
    changed = [
        (setting, text.replace(*slip, 1)) for setting, text in claims() for slip in SLIPS if slip[0] in text
    ]
    changed += [
        (setting.replace(*less), text) for setting, text in claims() for less in WEAKER if less[0] in setting
    ]
    proved = 0
    for setting, text in random.Random(seed).sample(changed, 20):
        try:
            context = Context(**json.loads(setting))
            relation = context.relation(text)
        except (ReadError, ValueError):
            continue
        if proof_of(relation, context.facts):
            proved += 1
            assert compare.decide(relation, context.facts).holds is not False, (setting, text)
    assert proved
