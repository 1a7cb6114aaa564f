"""Notebooks as pytest sees them: a file of exercises, each with a test for each answer."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import pytest

from fisher_grader.errors import GraderError
from fisher_grader.grading import Grader
from fisher_grader.public import find_checks
from fisher_grader.reports.terminal import printable
from fisher_grader.reports.terminal.results import feedback
from fisher_grader.result import Result
from fisher_grader.submission import read_submission


class Marking:
    """The plugin at work. Notebooks share one warm grader for each assignment."""

    def __init__(self, folder: Path | None) -> None:
        self._exits = ExitStack()
        self._folder = folder
        self._graders: dict[Path | None, Grader] = {}
        if folder:  # A faulty assignment stops the run before anything is collected.
            self._grader(folder)

    def _grader(self, notebook: Path) -> Grader:
        try:
            checks = find_checks(notebook, self._folder)
            if checks not in self._graders:
                self._graders[checks] = self._exits.enter_context(Grader(checks, jobs=1))
            _ = self._graders[checks].assignment
        except GraderError as error:
            if self._folder:
                self._exits.close()
            raise pytest.UsageError(str(error)) from error
        return self._graders[checks]

    def pytest_collect_file(self, file_path: Path, parent: pytest.Collector) -> pytest.Collector | None:
        if file_path.suffix != ".ipynb":
            return None
        return NotebookFile.from_parent(parent, path=file_path, grader=partial(self._grader, file_path))

    def pytest_unconfigure(self) -> None:
        self._exits.close()


class NotebookFile(pytest.File):
    def __init__(self, *, grader: Callable[[], Grader], **options: Any) -> None:
        super().__init__(**options)
        self._grader = grader

    def collect(self) -> Iterator[pytest.Item]:
        for exercise in self._grader().assignment.for_notebook(self.path.name).exercises:
            for answer in exercise.answers:
                item = AnswerItem.from_parent(self, name=answer.name, notebook=self)
                item.extra_keyword_matches.add(exercise.name)
                yield item

    @cached_property
    def result(self) -> Result:
        """The notebook runs once, for the first of its tests."""
        return self._grader().grade(read_submission(self.path))


class AnswerItem(pytest.Item):
    def __init__(self, *, notebook: NotebookFile, **options: Any) -> None:
        super().__init__(**options)
        self._notebook = notebook

    def runtest(self) -> None:
        result = self._notebook.result
        mark = next(mark for mark in result.answers if mark.name == self.name)
        self.user_properties += [(key, str(getattr(mark, key))) for key in ("status", "score", "max_score")]
        if mark.manual and result.graded:
            pytest.skip(printable(mark.message))
        if not mark.passes:
            pytest.fail(feedback(mark, result.notes), pytrace=False)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, self.name
