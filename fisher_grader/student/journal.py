"""The cells that a kernel has run, in order, and how each ended."""

import sys
import time
import traceback
from dataclasses import dataclass, replace

from IPython.core.interactiveshell import ExecutionInfo, ExecutionResult, InteractiveShell

from fisher_grader.execution.job import Failure
from fisher_grader.execution.mishaps import describe, to_failure


@dataclass(frozen=True)
class Entry:
    """One run of a cell."""

    source: str
    cell_id: str | None = None
    """The cell's id in the saved file, from an editor that sends it."""
    began: float = 0.0
    seconds: float = 0.0
    failure: Failure | None = None
    reached: int = sys.maxsize
    """For the cell that is running, the line that it has come to."""


class Journal:
    def __init__(self, shell: InteractiveShell) -> None:
        """Of the cells that ran before now, IPython knows the text, and how the last one ended."""
        self._shell = shell
        self._running = True
        history = shell.history_manager.input_hist_raw if shell.history_manager else []
        self._entries = [Entry(source, began=time.time()) for source in history]
        if len(history) > 1 and (last := shell.last_execution_result):
            self._entries[-2] = replace(self._entries[-2], failure=self._failure(last))

    @property
    def entries(self) -> list[Entry]:
        stack = traceback.walk_stack(sys._getframe())
        lines = [line for frame, line in stack if frame.f_globals is self._shell.user_ns]
        if self._running and self._entries and lines:
            return [*self._entries[:-1], replace(self._entries[-1], reached=lines[-1])]
        return list(self._entries)

    def clear(self) -> None:
        self._entries.clear()

    def begin(self, info: ExecutionInfo) -> None:
        """What an editor runs for itself, or `%%capture` runs inside a cell, is kept out of the history."""
        if info.store_history:
            self._entries.append(Entry(info.raw_cell or "", getattr(info, "cell_id", None), time.time()))
            self._running = True

    def end(self, result: ExecutionResult | None) -> None:
        if self._running and self._entries and result and result.info and result.info.store_history:
            entry = self._entries.pop()
            seconds = time.time() - entry.began
            self._entries.append(replace(entry, seconds=seconds, failure=self._failure(result)))
            self._running = False

    def _failure(self, result: ExecutionResult) -> Failure | None:
        error = result.error_before_exec or result.error_in_exec
        if error is None:
            return None
        mishap = describe(error, lambda frame: frame.f_globals is self._shell.user_ns)
        line = mishap.places[0][1] if mishap.places and result.error_in_exec else None
        return to_failure(mishap, "", None, line)


def installed(shell: InteractiveShell) -> Journal:
    """The shell's journal, which is begun on first use."""
    for listener in shell.events.callbacks["post_run_cell"]:
        if isinstance(journal := getattr(listener, "__self__", None), Journal):
            return journal
    journal = Journal(shell)
    shell.events.register("pre_run_cell", journal.begin)
    shell.events.register("post_run_cell", journal.end)
    return journal
