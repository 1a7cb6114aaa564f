"""The first page, the list of students, and the page on which one student's submission is settled."""

from dataclasses import dataclass

import msgspec
from flask import request, url_for
from flask.typing import ResponseReturnValue

from fisher_grader.course.records import TOTAL, Row
from fisher_grader.course.specs import edited
from fisher_grader.digest import digest
from fisher_grader.errors import GraderError
from fisher_grader.reports.html.templating import points
from fisher_grader.review.site import Site, posted, typed_points


class _Settlement(msgspec.Struct, frozen=True):
    version: str
    reopen: bool = False
    points: str = ""
    """A total for work that went unread, before any late penalty."""
    comment: str = ""


@dataclass(frozen=True)
class Students:
    site: Site

    def home(self) -> str:
        book = self.site.book
        with self.site.claims() as claims:
            claims.release()
        flagged, settings = [row for row in book.rows() if row.flags], book.settings
        outdated = settings.interrupted or bool(edited(settings))
        return self.site.page("home.html", tallies=book.tallies(), flagged=flagged, outdated=outdated)

    def students(self) -> str:
        return self.site.page("students.html", rows=self.site.book.rows())

    def student(self) -> str:
        book, student = self.site.book, request.args["student"]
        with book.reading():
            row, automatic, copy = book.row(student), book.automatic(student), book.copy(student)
            source, version, history = book.source(student), self._version(row), book.history(student, TOTAL)
        return self.site.page(
            "student.html",
            row=row,
            result=row.apply(automatic),
            version=version,
            was_flagged=bool(row.flags or book.has_settled(student)),
            total=row.entries.get(TOTAL),
            history=history,
            excerpts=copy.excerpts if copy else (),
            source=source,
            folder=book.folder.resolve(),
        )

    def settle(self) -> ResponseReturnValue:
        book, student, settlement = self.site.book, request.args["student"], posted(_Settlement)
        here = url_for("student", student=student)
        with book.writing():
            row = book.row(student)
            if settlement.version != self._version(row):
                raise GraderError(
                    "This work or its marks have changed since they were shown. Reload to see them."
                )
            if settlement.reopen:
                book.reopen(student)
                return self.site.done(f"Reopened {student}.", here, here)
            if not row.flags:
                raise GraderError("There is nothing to settle.")
            if not row.graded:
                self._give_total(row, settlement)
            book.settle(student, row.flags)
            row = book.row(student)
        late = f", after {points(row.penalty)} off for lateness" if row.penalty else ""
        grade = f"The grade is {row.total} / {points(row.max_score)}{late}{'' if row.final else ', so far'}."
        return self.site.done(f"Settled {student}. {grade}", here, url_for("home"))

    def _give_total(self, row: Row, settlement: _Settlement) -> None:
        """With none typed, the answers' own marks make the grade."""
        book, student, marker = self.site.book, row.student.id, self.site.visitor.name
        score, comment = typed_points(settlement.points), settlement.comment.strip()
        if score is not None:
            seen = {entry.student: entry.digest for entry in book.entries(TOTAL) if entry.student == student}
            book.set_mark(TOTAL, seen, score, comment, marker=marker)
        elif comment:
            raise GraderError("Type the total that this comment goes with.")
        elif TOTAL in row.entries:
            book.clear_mark(TOTAL, [student], marker=marker)

    def _version(self, row: Row) -> str:
        """Changes with the submission, its marks, its flags and its penalty."""
        return digest(repr(row), self.site.book.source(row.student.id).digest)
