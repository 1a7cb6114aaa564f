"""Made-up classes for fisher-grader, in which every notebook differs."""

import json
from pathlib import Path

from questions import QUESTIONS, SETUP, Student, cell, restyled, save

ROOT = Path(__file__).resolve().parent.parent
GRADIENT = r"\frac{2 w^T d}{w^T S_W w} d - \frac{2 (w^T d)^2}{(w^T S_W w)^2} S_W w"
SHEETS = {
    "canvas": ("Student,ID,Section,Homework (1)\nPoints Possible,,,11", '"Up{name}, Made",{number},A,'),
    "moodle": (
        "Identifier,Full name,Grade,Maximum Grade,Last modified (grade)",
        "Participant {number},Made Up{name},,11,-",
    ),
    "blackboard": (
        "Last Name,First Name,Username,Homework [Total Pts: 11 Score] |1",
        "Up{name},Made,{name},",
    ),
    "brightspace": (
        "Username,Last Name,First Name,Homework Points Grade <Numeric MaxPoints:11>",
        "#{name},Up{name},Made,",
    ),
}


def six_questions(folder: Path, students: list[Student]) -> Path:
    """The code that the peers grade, and also a gradient and a derivation, which they cannot."""
    for student in students:
        gradient = cell(f"grad_J = {restyled(GRADIENT, student.number)!r}")
        cells = [
            cell(SETUP),
            *map(cell, student.cells.values()),
            gradient,
            cell(student.derivation, "markdown"),
        ]
        save(folder / f"{student.name}.ipynb", cells)
    return folder


def verify_six_questions(out: Path, students: list[Student]) -> None:
    for student in students:
        expected = dict(zip((question.name for question in QUESTIONS), student.right, strict=True))
        expected |= {"grad_J": True, "proof_gradient": not student.slips}
        statuses = _statuses(out, student)
        if {name: status == "correct" for name, status in statuses.items()} != expected:
            raise SystemExit(f"{student.name} was given the wrong marks: {statuses}")


def as_moodle_download(folder: Path, students: list[Student]) -> Path:
    """Rearrange a flat folder as Moodle would, and write beside it each site's sheet for the same class."""
    for student in students:
        own = folder / f"Made Up{student.name}_{student.number + 1}_assignsubmission_file"
        own.mkdir()
        (folder / f"{student.name}.ipynb").rename(own / "homework.ipynb")
    for site, (header, row) in SHEETS.items():
        rows = (row.format(name=student.name, number=student.number + 1) for student in students)
        folder.with_name(f"{site}.csv").write_text("\n".join([header, *rows]))
    return folder


def whole_course(folder: Path, students: list[Student]) -> Path:
    """The solution and the example class in turn, each time in new notation and with a cell of its own."""
    models = _models()
    for student in students:
        cells = [cell(f"name = {student.name!r}")]
        for node in json.loads(models[student.number % len(models)].read_bytes())["cells"]:
            source = "".join(node["source"])
            is_derivation = "<!-- answer: proof" in source
            cells.append(node | {"source": restyled(source, student.number) if is_derivation else source})
        save(folder / f"{student.name}.ipynb", cells)
    return folder


def verify_whole_course(out: Path, students: list[Student]) -> None:
    """Notation changes no mark, so students with one model share their marks. The first is the solution."""
    period = len(_models())
    if {"correct", "review"} != set(_statuses(out, students[0]).values()):
        raise SystemExit("The solution lost marks.")
    for student in students:
        if _statuses(out, student) != _statuses(out, students[student.number % period]):
            raise SystemExit(f"{student.name} was given the wrong marks.")


def _models() -> list[Path]:
    examples = sorted((ROOT / "solutions/example-class").glob("*.ipynb"))
    unfinished = ("broken-file", "half-done")
    return [ROOT / "solutions/solution.ipynb", *(path for path in examples if path.stem not in unfinished)]


def _statuses(out: Path, student: Student) -> dict[str, str]:
    result = json.loads((out / "results" / f"{student.name}.json").read_bytes())
    return {answer["name"]: answer["status"] for answer in result["answers"]}
