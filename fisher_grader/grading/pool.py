"""Share submissions out among judging workers, and try again when the machine spoils a run."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from multiprocessing.connection import wait

from fisher_grader.assignment import Assignment
from fisher_grader.errors import GraderError
from fisher_grader.execution.sandbox import Sandbox, imports_of
from fisher_grader.grading.judging import ungraded
from fisher_grader.grading.worker import Task, Worker
from fisher_grader.notebook import Notebook, read_notebook
from fisher_grader.peers.sheets import sheets_of
from fisher_grader.result import Result
from fisher_grader.submission import Submission


class Pool:
    """Workers start when there is work for them, and stay warm until `close`."""

    def __init__(self, assignment: Assignment, sandbox: Sandbox, size: int) -> None:
        self._assignment = assignment
        self._sandbox = sandbox
        self._size = size
        self._idle: list[Worker] = []
        self._busy: dict[Worker, Task] = {}
        # Reading the rubrics now uses time in which the sandbox is still importing, and serves every worker.
        for exercise in assignment.exercises:
            for answer in exercise.answers:
                with suppress(Exception):  # A faulty check fails again when it judges.
                    answer.check.faults()

    def grade(self, submissions: Iterable[Submission], *, in_class: bool) -> Iterator[Result]:
        try:
            for submission in submissions:
                try:
                    task = self._prepare(submission, in_class)
                except GraderError as error:
                    yield ungraded(self._assignment, submission.student, str(error), submission.notebook)
                    continue
                finished = self._finish_one() if len(self._busy) == self._size else None
                self._start(task)  # Before the caller has its turn, so that no worker waits for it.
                if finished:
                    yield finished
            while self._busy:
                yield self._finish_one()
        finally:
            while self._busy:
                self._busy.popitem()[0].stop()

    def close(self) -> None:
        for worker in (*self._idle, *self._busy):
            worker.stop()
        self._idle.clear()
        self._busy.clear()

    def _prepare(self, submission: Submission, in_class: bool) -> Task:
        if masters := self._assignment.masters:
            sheets = sheets_of(masters, submission)
            code = [cell for sheet in sheets if sheet.notebook for cell in sheet.notebook.code.values()]
            code += [test.code for master in masters for one in master.questions for test in one.tests]
            self._sandbox.preload(imports_of(code))
            return Task(submission, Notebook(()), in_class, sheets=sheets)
        if submission.problem:
            raise GraderError(submission.problem)
        notebook = read_notebook(submission.notebook, submission.files)
        self._sandbox.preload(imports_of(notebook.code.values()))
        return Task(submission, notebook, in_class)

    def _start(self, task: Task) -> None:
        worker = self._idle.pop() if self._idle else Worker(self._assignment)
        self._busy[worker] = task
        with suppress(OSError):  # If it has died, `_finish_one` finds out.
            worker.connection.send((self._sandbox.runner(), task))

    def _finish_one(self) -> Result:
        while True:
            ready = wait([worker.connection for worker in self._busy])
            worker = next(worker for worker in self._busy if worker.connection in ready)
            task = self._busy.pop(worker)
            try:
                result = Result.from_json(worker.connection.recv_bytes())
            except (EOFError, OSError):
                worker.stop()
                if worker.judging in task.fatal:
                    cause = (
                        "The grader's own process was killed again and again as it worked on this notebook."
                    )
                    return ungraded(
                        self._assignment, task.submission.student, cause, task.submission.notebook
                    )
                self._start(_after_death(task, worker))
                continue
            self._idle.append(worker)
            if task.is_retry or (result.graded and not result.spoiled):
                return result
            self._sandbox.revive()
            self._start(replace(task, is_retry=True))


def _after_death(task: Task, worker: Worker) -> Task:
    """An answer that ran out of time would do so again. Any other death may be the machine's doing."""
    if worker.timed_out:
        return replace(task, fatal=task.fatal | {worker.judging})
    if task.is_retry:
        return replace(task, fatal=task.fatal | {worker.judging}, spoiled=True)
    return replace(task, is_retry=True)
