import pickle
import re
import subprocess
import sys
from decimal import Decimal

import pytest

from fisher_grader.assignment import SpecError, load_assignment
from fisher_grader.checks.check import Given
from fisher_grader.errors import GraderError

SECRET = 'secret = "sixteen characters or more"\n'
SPEC = """
from fisher_grader.checks import Data, Number
from fisher_grader.spec import Answer, Exercise
from ._helpers import area

SIDE = Data({"side": 3}, lambda rng: [rng.randint(5, 99)])
exercise = Exercise(
    title="A square", difficulty="easy", prompt="Its side is ${{side}}$.",
    answers=[Answer("area", 0.3, "Its area.", Number(area, on=SIDE))],
)
"""
HELPERS = """
from fisher_grader.checks import step

@step
def area(side):
    return side ** POWER

area.mistake("perimeter", "This is the perimeter.", lambda side: 4 * side)
area.mistake("harmless", "This changes nothing.", lambda side: area(side) + 0)
"""


def write(folder, settings=SECRET, power=2, **specs):
    folder.mkdir(exist_ok=True)
    files = {"a_square": SPEC, "_helpers": HELPERS.replace("POWER", str(power))} | specs
    for name, text in files.items():
        (folder / f"{name}.py").write_text(text, encoding="utf-8")
    (folder / "assignment.toml").write_text(settings, encoding="utf-8")
    return folder


def judge(assignment, value):
    return assignment.exercises[0].answers[0].check.judge(Given(value), assignment.variant(None))


def problems(folder):
    with pytest.raises(SpecError) as raised:
        load_assignment(folder)
    return pickle.loads(pickle.dumps(raised.value)).problems


def test_the_course_has_sixteen_exercises_with_graded_hints(assignment):
    assert len(assignment.exercises) == 16
    assert all(len(exercise.hints) in (2, 3) for exercise in assignment.exercises)
    assert assignment.public_secret


@pytest.mark.parametrize("student", [None, "ada"])
def test_setups_run_and_prompts_are_filled_in(assignment, student, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, data in assignment.files.items():
        (tmp_path / name).write_bytes(data)
    namespace = {}
    for exercise in assignment.exercises:
        exec(exercise.setup_for(assignment.variant(student)), namespace)
        assert not re.search(r"\{\{\w+\}\}", exercise.prompt_for(assignment.variant(student)))
    assert namespace["X_wine"].shape == (178, 13)
    assert "({}, {})".format(*namespace["X_twelve"][0]) in assignment.exercises[0].prompt_for(
        assignment.variant(student)
    )


def test_no_prompt_or_hint_holds_an_answer(assignment):
    for exercise in assignment.exercises:
        text = " ".join([exercise.prompt_for(assignment.variant(None)), *exercise.hints])
        assert not re.search(r"182|0\.148|125|1353|3\.66|9\.08|4\.12|6\.96|\b91\b", text), exercise.name


def test_loading_the_course_imports_no_heavy_library():
    code = "import sys, fisher_grader as f; f.load_assignment(); print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert not {"scipy", "sympy", "pandas", "sklearn"} & set(modules.split())


def test_a_weeks_homework_is_a_few_lines(tmp_path, assignment):
    lines = 'exercises = ["wine", "recall"]\npersonal = true\n'
    lines += "[points]\nrecall_pca = 0.1\n[limits]\nmemory_mb = 512"
    (tmp_path / "assignment.toml").write_text(SECRET + lines)
    homework = load_assignment(tmp_path)
    assert [exercise.name for exercise in homework.exercises] == ["wine", "recall"]
    assert homework.exercise("recall").answers[-1].points == Decimal("0.1")
    assert assignment.exercise("recall").answers[-1].points == 1
    assert (homework.limits.memory_mb, homework.personal, homework.public_secret) == (512, True, False)
    assert set(homework.files) == {"wine.csv", "wine-credit.txt"}
    assert set(homework.sources) == {"assignment.toml"}


def test_an_authors_own_steps_give_named_mistakes(tmp_path):
    own = load_assignment(write(tmp_path))
    assert own.exercise("a-square").answers[0].points == Decimal("0.3")
    assert judge(own, 12).mistake == "perimeter"
    audits = {audit.mistake: (audit.file, audit.caught_by) for audit in own.audit(own.variant("ada"))}
    assert audits == {"perimeter": ("_helpers.py", ("area",)), "harmless": ("_helpers.py", ())}


def test_two_assignments_keep_their_own_helpers_and_an_edit_is_seen_at_once(tmp_path):
    first, second = (load_assignment(write(tmp_path / str(power), power=power)) for power in (2, 3))
    edited = load_assignment(write(tmp_path / "2", power=4))
    assert {judge(*pair).status for pair in [(first, 9), (second, 27), (edited, 81)]} == {"correct"}
    assert len({first.fingerprint, second.fingerprint, edited.fingerprint}) == 3


def test_the_sources_rebuild_the_assignment_elsewhere(tmp_path):
    home = write(tmp_path / "here", SECRET + 'files = ["data/rows.csv"]')
    (home / "data").mkdir()
    (home / "data/rows.csv").write_text("1,2")
    original = load_assignment(home)
    for name, data in original.sources.items():
        (tmp_path / "there" / name).parent.mkdir(exist_ok=True)
        (tmp_path / "there" / name).write_bytes(data)
    assert load_assignment(tmp_path / "there").fingerprint == original.fingerprint


def test_all_problems_are_reported_together_by_file_and_field(tmp_path):
    settings = 'titel = "x"\nfiles = ["../secret", "absent.csv"]\n[points]\narea = -1\n[limits]\ntime = 3'
    faulty = SPEC.replace('"easy"', '"simple", hint=[]').replace('"area", 0.3', '"the area", "many"')
    faulty = faulty.replace('title="A square",', "").replace("Its side", r"\frac").replace("on=", "of=")
    folder = write(
        tmp_path, settings, faulty=faulty, broken="x = (", plain="import _helpers", twin=SPEC, empty=""
    )
    assert sorted(": ".join(problem.split(": ")[:2]) for problem in problems(folder)) == [
        "assignment.toml: files",
        "assignment.toml: files",
        "assignment.toml: limits.time",
        "assignment.toml: points.area",
        "assignment.toml: secret",
        "assignment.toml: titel",
        "broken.py: line 1",
        "empty.py: exercise",
        "faulty.py: answers[the area].check.of",
        "faulty.py: answers[the area].name",
        "faulty.py: answers[the area].points",
        "faulty.py: difficulty",
        "faulty.py: hint",
        "faulty.py: prompt",
        "faulty.py: title",
        "plain.py: line 1",
        "twin.py: answers[area].name",
    ]


@pytest.mark.parametrize(
    ("settings", "advice"),
    [
        ('exercises = ["rank_bound"]', "Did you mean `rank-bound`?"),
        ('exercises = ["wine", "wine"]', "named twice"),
        ('files = ["assignment.toml"]', "holds the secret"),
        ("[points]\nareas = 1", "Did you mean `area`?"),
        ("[limits]\nmemory_mb = 1.5", "whole number"),
        ("title = Week 1", "line 2"),
    ],
)
def test_a_faulty_setting_gets_advice(tmp_path, settings, advice):
    (problem,) = problems(write(tmp_path, SECRET + settings))
    assert advice in problem


def test_settings_saved_by_windows_notepad_load(tmp_path):
    text = f'\ufeff{SECRET}title = "Übung"\n'.replace("\n", "\r\n")
    (write(tmp_path) / "assignment.toml").write_bytes(text.encode())
    assert load_assignment(tmp_path).title == "Übung"


def test_a_missing_folder_or_exercise_is_named(tmp_path, assignment):
    with pytest.raises(GraderError, match="no assignment folder"):
        load_assignment(tmp_path / "absent")
    with pytest.raises(GraderError, match=r"has no assignment\.toml"):
        load_assignment(tmp_path)
    with pytest.raises(GraderError, match="Did you mean `wine`"):
        assignment.only(["wines"])


@pytest.mark.parametrize("named_in_spec", [False, True])
def test_a_module_that_students_are_given_is_not_a_spec_and_is_not_run(tmp_path, named_in_spec):
    spec = SPEC.replace("answers=", "files=['a_module.py'], answers=") if named_in_spec else SPEC
    settings = SECRET if named_in_spec else SECRET + "files = ['a_module.py']"
    own = load_assignment(write(tmp_path, settings, a_square=spec, a_module="raise SystemExit"))
    assert [exercise.name for exercise in own.exercises] == ["a-square"]
    assert own.files == {"a_module.py": b"raise SystemExit"}


def test_faulty_mistakes_and_tolerances_are_listed_with_the_other_problems(tmp_path):
    more = "on=SIDE, rtol=-1, mistakes=[Mistake('bare', 'No form.'), Crash('open', 'Oops.', '(')]"
    spec = SPEC.replace("Data, Number", "Crash, Data, Mistake, Number").replace("on=SIDE", more)
    assert [problem.split(": ")[1] for problem in problems(write(tmp_path, a_square=spec))] == [
        "answers[area].check.rtol",
        "answers[area].check.mistakes[bare].forms",
        "answers[area].check.mistakes[open].pattern",
    ]
