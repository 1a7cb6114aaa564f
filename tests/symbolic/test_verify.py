import pytest
from click.testing import CliRunner

from fisher_grader.cli import main
from tests.notebooks import run_cli


def verify(*arguments):
    return CliRunner().invoke(main, ["verify", *arguments])


def test_a_true_relation_is_proved():
    done = run_cli("verify", "two-class-scatter", r"-\frac{n_1}{n} d = \mu_0 - \mu")
    assert done.returncode == 0, done.stderr
    assert "Proved" in done.stdout


def test_each_link_of_a_chain_gets_its_own_verdict():
    done = verify("scale-invariance", "$J(cw) = J(w) = c J(w)$")
    assert done.exit_code == 1
    assert [line[0] for line in done.output.splitlines() if not line.startswith(" ")] == ["✓", "✗"]
    assert "c times the left" in " ".join(done.output.split())


def test_a_line_may_hold_just_where_the_gradient_is_zero():
    done = verify("gradient-derivation", "S_W w ∝ d")
    assert done.exit_code == 0
    assert "where the gradient is zero" in done.output


def test_a_setting_may_be_given_on_the_command_line():
    setting = ["--let", "X: matrix(n, p)", "--let", "u, w: vector(p)", "--index", "j, k: p"]
    setting += ["--given", "G = X^T X", "--assume", "u^T u = 1"]
    assert verify(r"\sum_j u_j^2 + w^T G w \ge 1", *setting).exit_code == 0
    assert "X were square" in " ".join(verify("X G^{-1} X^T = I", *setting).output.split())
    assert "--let 'z: real'" in verify("z = 1", *setting).output


@pytest.mark.parametrize(
    ("exercise", "relation", "reason"),
    [
        ("gradient-derivation", "w = d S_W^{-1}", "no meaning"),
        ("gradient-derivation", "w", "Expected a sign"),
        ("gradient-derivation", "w ≈ d", "exact relation"),
        ("gradient-derivation", "(w = d", "Expected )"),
        ("wine", "a = b", "gradient-derivation"),
    ],
)
def test_bad_input_gets_one_plain_message(exercise, relation, reason):
    done = verify(exercise, relation)
    assert done.exit_code == 2
    assert reason in done.output
