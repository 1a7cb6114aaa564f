"""fisher-grader, installed from a wheel and timed through its commands on default settings."""

import json
import re
import shutil
import signal
import statistics
import time
import urllib.request
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from html import unescape
from pathlib import Path
from typing import IO
from urllib.parse import urljoin

import classes
from classes import ROOT
from machine import Environment, median_of, peak_memory_mb
from questions import Student

Figures = dict[str, float]
SIX_QUESTIONS = ["--assignment", ROOT / "benchmarks/assignment"]


class Ours:
    def __init__(self, environments: Path, work: Path, name: str, libraries: list[str]) -> None:
        self.environment = Environment(environments / name).install(str(ROOT), *libraries)
        self.folder = work / name
        shutil.copytree(ROOT / "solutions", self.folder / "solutions")
        # The first run on a machine lists its fonts, as the peers' set-up has done for them.
        self.command("check", "solutions/solution.ipynb")

    def command(self, *arguments: str | Path, allowed: tuple[int, ...] = (0,)) -> float:
        return self.environment.run(self.folder, ["fisher-grader", *arguments], allowed=allowed)

    def six_questions(self, students: list[Student]) -> float:
        submissions = classes.six_questions(self.folder / "six", students)
        seconds = self.command("grade", submissions, "--out", "six-out", *SIX_QUESTIONS)
        classes.verify_six_questions(self.folder / "six-out", students)
        shutil.rmtree(self.folder / "six-out")
        return seconds

    def whole_course(self, students: list[Student]) -> float:
        seconds = self.command(
            "grade", classes.whole_course(self.folder / "course", students), "--out", "course-out"
        )
        classes.verify_whole_course(self.folder / "course-out", students)
        shutil.rmtree(self.folder / "course-out")
        return seconds

    def cold_check(self, student: Student) -> float:
        (notebook,) = classes.six_questions(self.folder / "one", [student]).iterdir()
        return self.command("check", notebook, *SIX_QUESTIONS, allowed=(0, 1))

    def commands(self) -> Figures:
        lines = [
            ["--help"],
            ["list"],
            ["show", "rank-bound"],
            ["hint", "rank-bound"],
            ["verify", "gradient-derivation", "J(2w) = J(w)"],
            ["check", "solutions/solution.ipynb"],
            ["doctor"],
            ["validate", "--assignment", ROOT / "docs/examples/linear-models"],
        ]
        figures = {f"`{line[0]}`": median_of(partial(self.command, *line)) for line in lines}
        figures["`check` on the solution"] = figures.pop("`check`")
        figures["`start --student`"] = self.command("start", "starter.ipynb", "--student", "ada")
        figures["`bundle`"] = self.command("bundle")
        figures["`grade` on the example class"] = self.command(
            "grade", "solutions/example-class", "--out", "example"
        )
        return figures

    def watch(self) -> Figures:
        path = self.folder / "solutions/solution.ipynb"
        original, times = path.read_text(), []
        with self._running("check", path, "--watch") as output:
            for save in range(8):
                start = time.perf_counter()
                if save:
                    path.write_text(original.replace(" = ", " " * save + " = "))
                next(line for line in output if line.startswith(b"Checked at"))
                times.append(time.perf_counter() - start)
                time.sleep(1)
        return {"`check --watch`, from a save to the result": statistics.median(times[1:])}

    def python(self) -> Figures:
        process = self.environment.start(
            ["python", ROOT / "benchmarks/inside.py", self.folder], self.folder, piped=True
        )
        figures: Figures = json.loads(process.communicate()[0])
        return figures

    def large_class(self, students: list[Student]) -> tuple[Figures, float]:
        """Timings, and the peak memory in MB."""
        download = classes.as_moodle_download(
            classes.six_questions(self.folder / "large", students), students
        )
        grade = ["grade", download, "--out", "large-out", *SIX_QUESTIONS]
        start = time.perf_counter()
        memory_mb = peak_memory_mb(self.environment.start(["fisher-grader", *grade], self.folder))
        figures = {"`grade`, for each notebook": (time.perf_counter() - start) / len(students)}
        if len(list(self.folder.glob("large-out/feedback/*.html"))) != len(students):
            raise SystemExit(f"The large class was not graded: see {self.folder / 'run.log'}")
        figures["`grade` again, with nothing changed"] = median_of(partial(self.command, *grade), 3)
        figures["`review`, slowest page"] = self._slowest_review_page("large-out")
        exports = [*([site, "--sheet", f"{site}.csv"] for site in classes.SHEETS), ["moodle-feedback"]]
        figures["`export`, slowest site"] = max(
            self.command("export", "large-out", "--to", *to) for to in exports
        )
        return figures, memory_mb

    def _slowest_review_page(self, out: str) -> float:
        """Follow links from the front page, and open one page of each kind."""
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        times: dict[str, float] = {}
        with self._running("review", out, "--no-browser") as output:
            home = output.readline().split()[-1].decode()
            waiting = [home]
            while waiting:
                address = waiting.pop()
                kind = re.sub(r"[\w.%+-]*\d[\w.%+-]*", "", address)
                if kind not in times and address.startswith(home):
                    start = time.perf_counter()
                    page = opener.open(address).read().decode()
                    times[kind] = time.perf_counter() - start
                    waiting += [
                        urljoin(address, unescape(link)) for link in re.findall(r'href="([^"#]+)"', page)
                    ]
        return max(times.values())

    @contextmanager
    def _running(self, *arguments: str | Path) -> Iterator[IO[bytes]]:
        with self.environment.start(["fisher-grader", *arguments], self.folder, piped=True) as process:
            assert process.stdout is not None
            try:
                yield process.stdout
            finally:
                process.send_signal(signal.SIGTERM)
