"""Words for a call of student code that failed. A hidden call's own words could spell out its arguments."""

import builtins

from fisher_grader.execution.job import Cause, Failure

_CAUSES = {
    Cause.TIMEOUT: "ran out of time",
    Cause.MEMORY: "ran out of memory",
    Cause.DISK: "wrote too much to disk",
    Cause.CRASH: "crashed Python",
    Cause.DENIED: "asked for the network, another process or a file that is not its own",
    Cause.NOT_RUN: "could not be called, because the notebook's time was spent",
}


def failure_words(failure: Failure, is_public: bool) -> str:
    """What the code did, as in "raised IndexError"."""
    return _CAUSES.get(failure.cause, f"raised {_kind(failure, is_public)}")


def traceback_words(failure: Failure, is_public: bool) -> str:
    if not failure.kind:
        return ""
    if is_public:
        return f"{failure.frames.rstrip()}\n{failure.kind}: {failure.detail}".strip()
    place = f"Cell {failure.cell}, line {failure.line}: " if failure.cell else ""
    return place + _kind(failure, is_public)


def _kind(failure: Failure, is_public: bool) -> str:
    standard = failure.kind == "LinAlgError" or isinstance(getattr(builtins, failure.kind, None), type)
    return failure.kind if failure.kind and (is_public or standard) else "an exception"
