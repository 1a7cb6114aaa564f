"""What an author writes: an exercise and its answers."""

import keyword
import re
from collections.abc import Iterator, Mapping, Sequence
from decimal import Decimal, InvalidOperation
from inspect import cleandoc
from typing import TYPE_CHECKING, Literal, get_args

from fisher_grader.checks.check import Check
from fisher_grader.checks.data import Data
from fisher_grader.checks.record import Record, Rule, is_list_of, is_text
from fisher_grader.result import tidy
from fisher_grader.variants import Variant

Difficulty = Literal["easy", "medium", "hard"]

POINTS_RULE = "a number from 0 to 1000"
_RAW_RULE = 'a raw string, r"...", or Python garbles the backslashes of its LaTeX'


def as_points(value: object) -> Decimal | None:
    """Points as they were typed, so that ten times 0.3 is 3."""
    try:
        points = Decimal(str(value))
        return tidy(points) if 0 <= points <= 1000 else None
    except InvalidOperation:
        return None


def _is_intact(text: object) -> bool:
    r"""Outside a raw string, Python turns the start of \frac, \top or \beta into a control character."""
    return not re.search(r"[\a\b\f\v\r]|\t(op|ext|imes|heta|au|ilde)", str(text))


class Answer(Record):
    name: str
    """The student's variable, or the name in a Markdown cell's `<!-- answer: NAME -->`."""
    points: Decimal
    ask: str
    """One line of Markdown."""
    check: Check

    if TYPE_CHECKING:

        def __init__(self, name: str, points: float | Decimal, ask: str, check: Check) -> None: ...

    def rules(self) -> Iterator[Rule]:
        is_name = isinstance(self.name, str) and self.name.isidentifier() and not keyword.iskeyword(self.name)
        yield "name", is_name, "a Python variable's name"
        yield "points", as_points(self.points) is not None, POINTS_RULE
        yield "ask", is_text(self.ask), "a line of text"
        yield "ask", _is_intact(self.ask), _RAW_RULE
        yield "check", isinstance(self.check, Check), "a check, such as Number(...) or Prose()"

    def label(self) -> str:
        return self.name if is_text(self.name) else ""

    def as_set(self, points: Decimal | None) -> "Answer":
        """The answer as students meet it, worth `points` if the assignment overrides the spec's."""
        worth = as_points(self.points if points is None else points)
        assert worth is not None
        return Answer(self.name, worth, " ".join([*self.ask.split(), *self.check.options]), self.check)

    @property
    def stub(self) -> str:
        """What the starter holds in the answer's place."""
        return self.check.stub(self.name)


class Exercise(Record):
    title: str
    difficulty: Difficulty
    prompt: str
    """Markdown with maths. `{{name}}` shows a value of the answers' data, as LaTeX."""
    answers: Sequence[Answer]
    hints: Sequence[str] = ()
    """From the gentlest to the most direct."""
    setup: str = ""
    """Code for the starter, besides that which defines the answers' data."""
    files: Sequence[str] = ()
    """Data files beside the spec that the student's working folder gets."""
    name: str = ""
    """Set from the spec's file name: `rank_bound.py` is `rank-bound`."""

    def rules(self) -> Iterator[Rule]:
        yield "title", is_text(self.title), "text"
        yield "difficulty", self.difficulty in get_args(Difficulty), '"easy", "medium" or "hard"'
        yield "prompt", is_text(self.prompt), "text"
        yield "prompt", _is_intact(self.prompt), _RAW_RULE
        yield "answers", is_list_of(self.answers, Answer) and bool(self.answers), "a list of Answer(...)"
        yield "hints", is_list_of(self.hints, str), "a list of texts"
        yield "hints", not is_list_of(self.hints, str) or all(map(_is_intact, self.hints)), _RAW_RULE
        yield "setup", isinstance(self.setup, str), "code in a string"
        yield "files", is_list_of(self.files, str), "a list of file names"

    def as_set(self, name: str, points: Mapping[str, Decimal]) -> "Exercise":
        """The exercise as students meet it in one assignment."""
        answers = tuple(answer.as_set(points.get(answer.name)) for answer in self.answers)
        hints = tuple(map(cleandoc, self.hints))
        prompt, setup = cleandoc(self.prompt), cleandoc(self.setup)
        return Exercise(self.title, self.difficulty, prompt, answers, hints, setup, self.files, name)

    def prompt_for(self, variant: Variant) -> str:
        prompt = self.prompt
        for data in self._data:
            prompt = data.shown_in(prompt, variant)
        return prompt

    def setup_for(self, variant: Variant) -> str:
        """The starter's code: the given data, and a line to fill in for each piece of the student's own."""
        given = [data.code(variant) for data in self._data]
        stubs = {line.partition(" ")[0] for answer in self.answers for line in answer.stub.splitlines()}
        own = dict.fromkeys(name for answer in self.answers for name in answer.check.reads)
        blanks = "\n".join(f"{name} = ..." for name in own if name not in stubs)
        imports = "import numpy as np" if any("np." in code for code in given) else ""
        return "\n\n".join(filter(None, [imports, *given, self.setup, blanks]))

    @property
    def _data(self) -> list[Data]:
        return list(dict.fromkeys(answer.check.data for answer in self.answers if answer.check.data))
