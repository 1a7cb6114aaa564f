"""The gradebook: one SQLite file that holds the raw results and everything a person has decided.

Grading replaces results and never touches a manual mark. The two meet only when a `Row` is read.
"""

import getpass
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from dataclasses import astuple, dataclass
from datetime import UTC, datetime
from decimal import Decimal, InvalidOperation
from typing import Any

import msgspec
from msgspec.structs import replace

from fisher_grader.course.database import Database
from fisher_grader.course.lateness import STALE_TIME
from fisher_grader.course.records import OUTDATED, Change, Entry, ManualMark, Row, Settings, Student, Tally
from fisher_grader.digest import digest
from fisher_grader.errors import GraderError
from fisher_grader.reports.html.wording import Wording
from fisher_grader.result import Result, Status, tidy

_ENTRY = """student, answer, a.digest, status, a.score, a.max_score, graded,
    m.score, comment, m.digest, m.max_score, m.save, (SELECT marker FROM saves WHERE id = m.save)"""
_LISTED = "IN (SELECT value FROM json_each(?))"


@dataclass(frozen=True)
class Source:
    """What a result was made from, to tell whether it still holds."""

    key: str
    """The id under which the work was handed in."""
    origin: str
    """The folder or download that held it. Empty for a student who sent nothing."""
    version: str
    """Of the files' sizes and times: while it holds, they need not be read again."""
    digest: str
    """Of their contents. Empty for a result from format 1."""
    grader: str
    """The fingerprint of the assignment and the grader. A result is kept only while this is today's."""
    entry: str = ""
    """Its file within the origin, if it was one file."""


class Gradebook(Database):
    """The gradebook in an output folder."""

    # Reading

    @property
    def settings(self) -> Settings:
        with self._decoding("its settings"):
            [(settings,)] = self._query("SELECT settings FROM settings")
            return msgspec.json.decode(settings, type=Settings)

    def rows(self, students: Collection[str] | None = None) -> list[Row]:
        """Where these students stand, or everyone, in order of id."""
        where, arguments = (_LISTED, [_json(list(students))]) if students is not None else ("NOT NULL", [])
        with self.reading():
            policy = self.settings.late
            entries = self._entries_for_people(where, arguments)
            found = self._query(
                f"SELECT id, student, graded, score, max_score, flags, settled FROM students"
                f" WHERE id {where} ORDER BY id COLLATE NOCASE",
                *arguments,
            )
        by_student: dict[str, dict[str, Entry]] = defaultdict(dict)
        for entry in entries:
            by_student[entry.student][entry.answer] = entry
        rows = []
        for name, record, graded, score, max_score, flags, settled in found:
            with self._decoding(f"the row of {name}"):
                student = msgspec.json.decode(record, type=Student)
                raised = [*msgspec.json.decode(flags, type=list[str]), *student.flags]
                dismissed = msgspec.json.decode(settled, type=list[str])
                points = Decimal(score), Decimal(max_score)
            if not student.submitted and (graded or student.marked_late):
                raised += policy.doubts(name, student.marked_late, punctual=bool(student.upload))
            dismissed += [] if policy.percent_per_day else [STALE_TIME]
            standing = tuple(flag for flag in raised if flag not in dismissed)
            rows.append(Row(student, bool(graded), *points, standing, by_student[name], policy))
        return rows

    def row(self, student: str) -> Row:
        for row in self.rows([student]):
            return row
        raise GraderError(f"The gradebook has no student {student!r}.")

    def automatic(self, student: str) -> Result:
        """The result as it was graded."""
        for (result,) in self._query("SELECT result FROM results WHERE student = ?", student):
            with self._decoding(f"the result of {student}"):
                return Result.from_json(result)
        raise self._damaged(f"the result of {self.row(student).student.id}")

    def wording(self, student: str) -> Wording:
        """The questions as they stood when this student was graded."""
        for (wording,) in self._query(
            "SELECT wording FROM wordings WHERE id = (SELECT wording FROM students WHERE id = ?)", student
        ):
            with self._decoding(f"the questions of {student}"):
                return msgspec.json.decode(wording, type=Wording)
        return Wording()

    def result(self, student: str) -> Result:
        """The result with manual marks applied."""
        with self.reading():
            return self.row(student).apply(self.automatic(student))

    def overview(self) -> list[tuple[Row, Result]]:
        """Everyone's row and current result, without the work, steps and figures that make it large."""
        with self.reading():
            briefs = dict(self._query("SELECT student, brief FROM results"))
            rows = self.rows()
        everyone = []
        for row in rows:
            with self._decoding(f"the result of {row.student.id}"):
                brief = Result.from_json(briefs[row.student.id])
            everyone.append((row, row.apply(brief)))
        return everyone

    def tallies(self) -> list[Tally]:
        """The state of each answer's review, in the assignment's order."""
        by_answer: dict[str, list[Entry]] = {answer: [] for answer in self.settings.answers}
        for entry in self._entries_for_people("NOT NULL", []):
            by_answer.setdefault(entry.answer, []).append(entry)
        return [
            Tally(
                answer,
                waiting=sum(entry.waiting for entry in entries),
                marked=sum(entry.marked for entry in entries),
                changed=sum(entry.changed for entry in entries),
            )
            for answer, entries in by_answer.items()
        ]

    def entries(self, answer: str) -> list[Entry]:
        """One answer across the class, in order of id."""
        return self._entries(
            f"SELECT {_ENTRY} FROM answers a LEFT JOIN manual_marks m USING (student, answer)"
            " WHERE student IN (SELECT id FROM students) AND answer = ? ORDER BY student COLLATE NOCASE",
            answer,
        )

    def groups(self, answer: str) -> list[tuple[Entry, ...]]:
        """One answer across the class, with identical answers together. Marking does not reorder them."""
        groups = defaultdict(list)
        for entry in self.entries(answer):
            groups[entry.digest, entry.status, entry.score].append(entry)
        return [tuple(group) for group in groups.values()]

    def history(self, student: str, answer: str) -> list[Change]:
        """Every manual mark that this answer has had, the latest last."""
        found = self._query(
            "SELECT save, marker, time, score, comment, digest, max_score FROM mark_history"
            " JOIN saves ON id = save WHERE student = ? AND answer = ? ORDER BY save",
            student,
            answer,
        )
        changes: list[Change] = []
        with self._decoding(f"the history of {student}'s {answer}"):
            for save, marker, time, *mark in found:
                when, replaced = time and datetime.fromisoformat(time), changes[-1].mark if changes else None
                changes.append(Change(save, marker, when, _manual(*mark), replaced))
        return changes

    def unused_marks(self) -> list[tuple[str, str]]:
        """The student and answer of each manual mark that has no such answer to count for any more."""
        return self._query(
            "SELECT student, answer FROM manual_marks LEFT JOIN answers a USING (student, answer)"
            " WHERE a.status IS NULL"
        )

    # A person's decisions

    def set_mark(
        self,
        answer: str,
        seen: Mapping[str, str],
        score: Decimal | float | None,
        comment: str = "",
        *,
        marker: str | None = None,
        versions: Mapping[str, int] | None = None,
    ) -> None:
        """Mark an answer by hand, for all of these students or for none of them.

        `seen` gives each student's `Entry.digest` as the marker saw it, so that no mark lands on an
        answer that a regrade has replaced meanwhile. `versions` gives each `Entry.version`, so that none
        replaces a colleague's mark unseen. A score of None leaves only the comment. The marker is by default
        the user who is logged in.
        """
        with self._writing():
            marks: dict[str, ManualMark | None] = {}
            for entry in self._as_shown(answer, seen, versions):
                if entry.digest != seen[entry.student]:
                    raise GraderError(
                        f"{entry.student}'s answer has changed since it was shown. Look at it again."
                    )
                points = None if score is None else _checked(score, entry.max_score)
                marks[entry.student] = ManualMark(points, comment, entry.digest, entry.max_score)
            self._save(answer, marks, marker)

    def clear_mark(
        self,
        answer: str,
        students: Collection[str],
        *,
        marker: str | None = None,
        versions: Mapping[str, int] | None = None,
    ) -> None:
        """Take back manual marks and their comments. They stay in the history."""
        with self._writing():
            self._as_shown(answer, versions or (), versions)
            marked = self._query(
                f"SELECT student FROM manual_marks WHERE answer = ? AND student {_LISTED}",
                answer,
                _json(list(students)),
            )
            self._save(answer, {student: None for (student,) in marked}, marker)

    def settle(self, student: str, flags: Iterable[str]) -> None:
        """Record that a person has looked into these flags. That holds until the submission changes.

        For work that went unread, it makes the manual marks the whole grade: zero, if there are none.
        """
        with self._writing():
            standing = self.row(student).flags
            [(settled,)] = self._query("SELECT settled FROM students WHERE id = ?", student)
            self._set_settled(student, [*msgspec.json.decode(settled), *(f for f in flags if f in standing)])

    def reopen(self, student: str) -> None:
        """Take back `settle`."""
        with self._writing():
            self._set_settled(student, [])

    # Grading

    def configure(self, settings: Settings) -> None:
        with self._writing():
            if settings != (before := self.settings):
                self._query("UPDATE settings SET settings = ?", _json(settings))
            if (settings.late, settings.title) != (before.late, before.title):
                self._query("UPDATE students SET revision = revision + 1")
            if settings.specs != before.specs:
                # Whoever accepted a result from before one edit has not seen the next.
                self._query(
                    "UPDATE students SET revision = revision + 1, settled = (SELECT json_group_array(value)"
                    " FROM json_each(settled) WHERE value != ?1) WHERE instr(settled, ?1)",
                    OUTDATED,
                )

    def note_specs(self, today: Settings) -> None:
        """Record what the marks rest on, unless a run has done so meanwhile."""
        with self._writing():
            if (settings := self.settings).specs is None:
                known = replace(settings, specs=today.specs, texts=today.texts)
                known = replace(known, public_secret=today.public_secret)
                self._query("UPDATE settings SET settings = ?", _json(known))

    def sources(self) -> dict[str, tuple[Student, Source]]:
        found = self._query("SELECT id, student, key, origin, version, digest, grader, entry FROM students")
        known = {}
        for name, record, *source in found:
            with self._decoding(f"the row of {name}"):
                known[name] = msgspec.json.decode(record, type=Student), Source(*source)
        return known

    def damaged(self) -> set[str]:
        """The students whose stored result is missing or is not JSON."""
        found = self._query(
            "SELECT id FROM students LEFT JOIN results r ON r.student = id"
            " WHERE (json_valid(CAST(brief AS TEXT)) AND json_valid(CAST(result AS TEXT))) IS NOT 1"
        )
        return {student for (student,) in found}

    def answered(self) -> set[str]:
        """The students in whose work any answer was found."""
        found = self._query("SELECT DISTINCT student FROM answers WHERE graded AND status != 'missing'")
        return {student for (student,) in found}

    def record(self, graded: Iterable[tuple[Student, Source, Result]]) -> None:
        """Store new results, all in one transaction."""
        with self._writing():
            for student, source, result in graded:
                self._record(student, source, result)

    def record_with_wording(self, graded: Collection[tuple[Student, Source, Result, Wording]]) -> None:
        with self._writing():
            self.record(one[:3] for one in graded)
            self.add_wording({student.id: wording for student, *_, wording in graded})

    def without_wording(self) -> list[str]:
        return [student for (student,) in self._query("SELECT id FROM students WHERE wording = ''")]

    def add_wording(self, wordings: Mapping[str, Wording]) -> None:
        """Give the questions to results that have none. Those that were stored with a result stay."""
        with self._writing():
            for student, wording in wordings.items():
                name = digest(text := _json(wording))
                self._query("INSERT OR IGNORE INTO wordings VALUES (?, ?)", name, text)
                self._query(
                    "UPDATE students SET wording = ?, revision = revision + 1 WHERE id = ? AND wording = ''",
                    name,
                    student,
                )

    def amend(self, students: Iterable[tuple[Student, Source]]) -> None:
        """Update what is known about students whose results still hold."""
        with self._writing():
            self._db.executemany(
                "UPDATE students SET revision = revision + (student != ?2), student = ?2,"
                " key = ?3, origin = ?4, version = ?5, digest = ?6, grader = ?7, entry = ?8 WHERE id = ?1",
                [(student.id, _json(student), *astuple(source)) for student, source in students],
            )

    def marked_students(self) -> set[str]:
        return {student for (student,) in self._query("SELECT DISTINCT student FROM manual_marks")}

    def remove(self, students: Collection[str]) -> None:
        """Forget these students' automatic results, and any wording that nobody has now."""
        with self._writing():
            for table, column in ("students", "id"), ("results", "student"), ("answers", "student"):
                self._query(f"DELETE FROM {table} WHERE {column} {_LISTED}", _json(list(students)))
            self._query("DELETE FROM wordings WHERE id NOT IN (SELECT wording FROM students)")

    def hand_over(self, new_ids: Mapping[str, str]) -> None:
        """Move manual marks to the ids under which their students now go."""
        with self._writing():
            for table in "manual_marks", "mark_history":
                self._db.executemany(
                    f"UPDATE OR IGNORE {table} SET student = ?2 WHERE student = ?1", new_ids.items()
                )

    # Publishing

    def students(self) -> list[str]:
        return [student for (student,) in self._query("SELECT id FROM students")]

    def touch(self, students: Iterable[str]) -> None:
        """Note that these students' files must be written again."""
        self._query(f"UPDATE students SET revision = revision + 1 WHERE id {_LISTED}", _json(list(students)))

    def unpublished(self) -> dict[str, int]:
        """The revision of each student whose files are behind the gradebook."""
        return dict(self._query("SELECT id, revision FROM students WHERE revision != published"))

    def note_published(self, revisions: Mapping[str, int]) -> None:
        with self._writing():
            self._db.executemany("UPDATE students SET published = ?2 WHERE id = ?1", revisions.items())

    def _record(self, student: Student, source: Source, result: Result) -> None:
        flags = result.flags or (() if result.graded else result.notes[:1] or ("It could not be graded.",))
        scores = result.graded, str(result.score), str(result.max_score)
        if not self._same_work(student.id, source, result):
            self._query("UPDATE students SET settled = '[]' WHERE id = ?", student.id)
        self._db.execute(
            """INSERT INTO students (id, student, key, origin, version, digest, grader, entry,
                                     graded, score, max_score, flags)
               VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12)
               ON CONFLICT (id) DO UPDATE SET student = ?2, key = ?3, origin = ?4, version = ?5, digest = ?6,
                   grader = ?7, entry = ?8, graded = ?9, score = ?10, max_score = ?11, flags = ?12,
                   wording = '', revision = revision + 1""",
            (student.id, _json(student), *astuple(source), *scores, _json(flags)),
        )
        brief = [replace(mark, steps=(), work=None, traceback="", figure=None) for mark in result.answers]
        self._db.execute(
            "REPLACE INTO results VALUES (?, ?, ?)",
            (student.id, replace(result, answers=tuple(brief)).to_json(), result.to_json()),
        )
        self._db.execute("DELETE FROM answers WHERE student = ?", (student.id,))
        whole = f"{source.digest} {student.id}"
        marks = [
            (m.name, m.digest or whole, m.status, str(m.score), str(m.max_score)) for m in result.answers
        ]
        self._db.executemany(
            "INSERT INTO answers VALUES (?, ?, ?, ?, ?, ?, ?)",
            [(student.id, *m, result.graded) for m in marks],
        )

    def _same_work(self, student: str, source: Source, result: Result) -> bool:
        """A result from format 1 has no digest of its files, so its answers are compared."""
        stored = self._query("SELECT digest FROM students WHERE id = ?", student)
        if stored != [("",)]:
            return stored == [(source.digest,)]
        answers = dict(self._query("SELECT answer, digest FROM answers WHERE student = ?", student))
        return all(answers.get(mark.name, mark.digest) == mark.digest for mark in result.answers)

    def _as_shown(
        self, answer: str, students: Collection[str], versions: Mapping[str, int] | None
    ) -> list[Entry]:
        """These students' entries, unless one has been marked since it had the version given."""
        current = {entry.student: entry for entry in self.entries(answer)}
        for student in students:
            if student not in current:
                raise GraderError(f"The gradebook has no answer {answer!r} from {student!r}.")
            if versions is not None and versions.get(student) != current[student].version:
                raise GraderError(f"{student}'s mark has changed since it was shown. Look at it again.")
        return [current[student] for student in students]

    def _save(self, answer: str, marks: Mapping[str, ManualMark | None], marker: str | None) -> None:
        """The one place where manual marks change. None takes one back."""
        now = datetime.now(UTC).isoformat(timespec="seconds")
        who = _user() if marker is None else marker
        save = self._db.execute("INSERT INTO saves (marker, time) VALUES (?, ?)", (who, now)).lastrowid
        for student, mark in marks.items():
            values = msgspec.to_builtins(msgspec.structs.astuple(mark)) if mark else [None] * 4
            self._db.execute(
                "INSERT INTO mark_history VALUES (?, ?, ?, ?, ?, ?, ?)", (student, answer, save, *values)
            )
            if mark:
                self._db.execute(
                    "REPLACE INTO manual_marks VALUES (?, ?, ?, ?, ?, ?, ?)", (student, answer, *values, save)
                )
            else:
                self._query("DELETE FROM manual_marks WHERE student = ? AND answer = ?", student, answer)
        self.touch(marks)

    def _entries_for_people(self, students: str, arguments: list[str]) -> list[Entry]:
        return self._entries(
            f"""SELECT {_ENTRY} FROM manual_marks m CROSS JOIN answers a USING (student, answer)
                WHERE student {students}
                UNION ALL
                SELECT {_ENTRY} FROM answers a INDEXED BY answers_for_review
                LEFT JOIN manual_marks m USING (student, answer)
                WHERE status = 'review' AND graded AND comment IS NULL AND student {students}""",
            *arguments * 2,
        )

    def _entries(self, query: str, *arguments: str) -> list[Entry]:
        found, entries = self._query(query, *arguments), []
        for row in found:
            with self._decoding(f"{row[0]}'s mark for {row[1]}"):
                entries.append(_entry(row))
        return entries

    def _set_settled(self, student: str, flags: list[str]) -> None:
        self._query("UPDATE students SET settled = ? WHERE id = ?", _json(flags), student)
        self.touch([student])


def _entry(row: tuple[Any, ...]) -> Entry:
    student, answer, seen, status, score, most, graded, *mark, save, marker = row
    automatic = Status(status), Decimal(score), Decimal(most), bool(graded)
    return Entry(student, answer, seen, *automatic, _manual(*mark), save or 0, marker or "")


def _manual(score: str | None, comment: str | None, seen: str, most: str) -> ManualMark | None:
    if comment is None:
        return None
    return ManualMark(None if score is None else Decimal(score), comment, seen, Decimal(most))


def _checked(score: Decimal | float, most: Decimal) -> Decimal:
    with suppress(InvalidOperation):
        if 0 <= (points := Decimal(str(score))) <= most:
            # Six places are plenty, and keep a typed 1e-999999 from becoming a million digits.
            return tidy(round(abs(points), 6))
    raise GraderError(f"A mark for this answer lies between 0 and {most}.")


def _user() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):  # A container may run as a user who has no name.
        return ""


def _json(value: object) -> str:
    return msgspec.json.encode(value).decode()
