"""The review page's routes. Pages are read with GET, and every change is a JSON POST from review.js."""

import re
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path
from typing import Literal, TypeVar

import msgspec
from flask import Flask, request, url_for
from flask.typing import ResponseReturnValue

from fisher_grader.course.gradebook import Gradebook
from fisher_grader.course.specs import edited
from fisher_grader.errors import GraderError
from fisher_grader.reports.html.templating import environment, points
from fisher_grader.review.guard import protect
from fisher_grader.review.publisher import Publisher
from fisher_grader.review.queue import Pile, Queue

_LARGEST_REQUEST_BYTES = 100_000

Scope = Literal["queue", "class", "student"]
"""What the marker leafs through: the answers that need a person, everyone's answers, or one student's."""


class _Place(msgspec.Struct, frozen=True):
    answer: str
    student: str = ""
    scope: Scope = "queue"


class _Decision(msgspec.Struct, frozen=True):
    version: str
    points: str = ""
    comment: str = ""
    clear: bool = False


class _Settlement(msgspec.Struct, frozen=True):
    flags: list[str] = []
    reopen: bool = False


def create_app(book: Gradebook, publisher: Publisher, token: str) -> Flask:
    app = Flask(__name__, static_url_path=f"/{token}/static")
    app.config["MAX_CONTENT_LENGTH"] = _LARGEST_REQUEST_BYTES
    protect(app, token)
    views = _Views(book, publisher)
    app.get(f"/{token}/")(views.home)
    app.get(f"/{token}/students")(views.students)
    app.get(f"/{token}/student")(views.student)
    app.post(f"/{token}/student")(views.settle)
    app.get(f"/{token}/answer")(views.answer)
    app.post(f"/{token}/answer")(views.decide)
    app.register_error_handler(GraderError, views.refusal)
    app.register_error_handler(msgspec.DecodeError, views.refusal)
    return app


@dataclass(frozen=True)
class _Views:
    book: Gradebook
    publisher: Publisher

    def home(self) -> str:
        flagged = [row for row in self.book.rows() if row.flags]
        settings = self.book.settings
        outdated = settings.interrupted or bool(edited(settings))
        return self._page("home.html", tallies=self.book.tallies(), flagged=flagged, outdated=outdated)

    def students(self) -> str:
        return self._page("students.html", rows=self.book.rows())

    def student(self) -> str:
        student = request.args["student"]
        with self.book.reading():
            row, automatic = self.book.row(student), self.book.automatic(student)
        was_flagged = bool(automatic.flags or row.student.flags or not row.graded)
        return self._page("student.html", row=row, result=row.apply(automatic), was_flagged=was_flagged)

    def settle(self) -> ResponseReturnValue:
        student, settlement = request.args["student"], _body(_Settlement)
        if settlement.reopen:
            self.book.reopen(student)
        else:
            self.book.settle(student, settlement.flags)
        self.publisher.soon()
        here = url_for("student", student=student)
        if settlement.reopen:
            return _done(f"Reopened {student}.", here, here)
        return _done(f"Settled {student}.", here, url_for("home"))

    def answer(self) -> str:
        place = msgspec.convert(request.args.to_dict(), _Place)
        with self.book.reading():
            queue = Queue(self.book, place.answer)
            pile = queue.pile_of(place.student) if place.student else queue.first()
            student = place.student or pile.top.student
            row, result = self.book.row(student), self.book.automatic(student)
            wording = self.book.wording(student)
        mark = next(mark for mark in result.answers if mark.name == place.answer)
        listed = queue.listed(pile, everything=place.scope == "class")
        return self._page(
            "answer.html",
            scope=place.scope,
            row=row,
            mark=mark,
            ask=wording.asks.get(mark.name, ""),
            prompt=wording.prompts.get(mark.exercise, ""),
            pile=pile.only(student) if place.scope == "student" else pile,
            listed=listed,
            position=listed.index(pile),
            waiting=sum(other.top.waiting for other in queue.piles),
            earlier_marks=queue.earlier_marks(),
        )

    def decide(self) -> ResponseReturnValue:
        place, decision = msgspec.convert(request.args.to_dict(), _Place), _body(_Decision)
        queue = Queue(self.book, place.answer)
        whole = queue.pile_of(place.student)
        pile = whole.only(place.student) if place.scope == "student" else whole
        if decision.version != pile.version:
            raise GraderError("This answer or its mark has changed since it was shown. Reload to see it.")
        here = url_for("answer", answer=place.answer, student=place.student, scope=place.scope)
        whom = place.student if len(pile.entries) == 1 else f"{len(pile.entries)} students"
        versions = {entry.student: entry.version for entry in pile.entries}
        if decision.clear:
            self.book.clear_mark(place.answer, pile.students, versions=versions)
            self.publisher.soon()
            return _done(f"Took back the mark of {whom}.", here, here)
        score, comment = _typed_points(decision.points), decision.comment.strip()
        if score is None and not comment:
            raise GraderError("Type the points, or a comment.")
        seen = {entry.student: entry.digest for entry in pile.entries}
        self.book.set_mark(place.answer, seen, score, comment, versions=versions)
        self.publisher.soon()
        what = "a comment" if score is None else f"{points(score)} / {points(pile.top.max_score)}"
        return _done(f"Saved {what} for {whom} in {place.answer}.", here, self._after(place, queue, whole))

    def refusal(self, error: Exception) -> ResponseReturnValue:
        if request.method == "POST":
            return str(error), 400, {"Content-Type": "text/plain; charset=utf-8"}
        return self._page("review.html", refusal=str(error)), 404

    def _after(self, place: _Place, queue: Queue, pile: Pile) -> str:
        """Where the marker goes once this pile has its mark."""
        if place.scope == "student":
            return url_for("student", student=place.student, _anchor=place.answer)
        if place.scope == "class":
            following = next(iter(queue.piles[queue.piles.index(pile) + 1 :]), None)
        else:
            following = queue.next_waiting(pile)
        if following:
            return url_for("answer", answer=place.answer, student=following.top.student, scope=place.scope)
        return url_for("home")

    def _page(self, template: str, **values: object) -> str:
        templates = environment(Path(__file__).parent / "templates")
        return templates.get_template(template).render(
            values, title=self.book.settings.title, url_for=url_for, problem=self.publisher.problem
        )


_Record = TypeVar("_Record")


def _body(record: type[_Record]) -> _Record:
    return msgspec.json.decode(request.get_data(), type=record)


def _done(message: str, back: str, onward: str) -> ResponseReturnValue:
    return {"message": message, "back": back, "onward": onward}


def _typed_points(text: str) -> Decimal | None:
    """A fraction is refused, since 1/2 may mean a half or one point of two."""
    if not (text := text.strip()):
        return None
    if not re.fullmatch(r"\d{1,6}[.,]?|\d{0,6}[.,]\d{1,6}", text):
        raise GraderError(f"Give the points as a number such as 2 or 1.5, not {text!r}.")
    return Decimal(text.replace(",", "."))
