"""Grade a class: only what has changed, saving as it goes, so that a stopped run resumes."""

import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from datetime import datetime
from decimal import Decimal
from pathlib import Path

from msgspec.structs import replace as amended

from fisher_grader.assignment import Assignment
from fisher_grader.course import enrolment, guards, routes, specs
from fisher_grader.course.copies import Copier
from fisher_grader.course.enrolment import Known, flagged
from fisher_grader.course.folders import Clues
from fisher_grader.course.gradebook import Gradebook, Graded, Source
from fisher_grader.course.identity import match
from fisher_grader.course.intake import GUESSED, HandIn, Intake, take_in
from fisher_grader.course.lateness import STALE_TIME, LatePolicy, zoned
from fisher_grader.course.publish import only_one, publish, publish_students, withdraw
from fisher_grader.course.records import GONE, NO_ANSWERS, OUTDATED, Row, Settings, Student
from fisher_grader.course.replay import Replayer
from fisher_grader.course.sheets import read_roster
from fisher_grader.digest import digest
from fisher_grader.errors import GraderError
from fisher_grader.execution.sandbox import Confine
from fisher_grader.grading import Grader
from fisher_grader.grading.fingerprint import grader_fingerprint
from fisher_grader.reports.html.wording import Wording
from fisher_grader.result import Result
from fisher_grader.submission import Submission, counted, fits, listed

STOPPED = "A run was stopped before it had graded this student's latest work. Grade that again."

# Each save waits for the disk, so results are saved in batches. A killed run loses at most one.
_SAVE_EVERY_S = 0.5


@dataclass(frozen=True)
class ClassRun:
    """What a run did, and where the class stands after it."""

    settings: Settings
    everyone: list[tuple[Row, Result]]
    graded: int
    """The submissions that were new or had changed."""
    unchanged: int
    kept: list[str]
    """Students from earlier runs whose latest submissions this run was not given."""
    replaced: list[str]
    """Students whose earlier work lay in another folder or download, and was different."""
    superseded: list[str]
    """Students whose attempt in this run was passed over, since a later one has been graded."""
    withdrawn: list[str]
    """Students whose submissions have left the folder or download that held them."""
    shared: list[str]
    ignored: list[str]
    unused_marks: list[tuple[str, str]]
    """The student and answer of each manual mark that is kept, but has nothing to count for."""

    @property
    def title(self) -> str:
        return self.settings.title


def grade_class(
    paths: Sequence[Path | str],
    out: Path | str,
    assignment: Assignment | Path | str | None = None,
    *,
    roster: Path | str | None = None,
    notebook: str | None = None,
    due: datetime | None = None,
    late_penalty: Decimal | None = None,
    extensions: Mapping[str, datetime] | None = None,
    same_assignment: bool = False,
    figures: bool = False,
    confine: Confine = Confine.REQUIRED,
    jobs: int | None = None,
    scheduler: str | None = None,
    on_progress: Callable[[int, int], None] = lambda done, total: None,
    on_wait: Callable[[], None] = lambda: None,
) -> ClassRun:
    """Grade the submissions in these folders, zips and notebooks, into the gradebook in `out`.

    The gradebook remembers the arguments from `assignment` to `extensions`, so None keeps what was set
    before. `late_penalty` is a percentage for each day. `on_wait` is called if another run has to end first.
    A folder holds one assignment, and `same_assignment` vouches for specs or work that look like another's.
    With `figures`, the notebooks that draw are run once more, here, to put their figures in the feedback.
    """
    sources, out = [Path(path) for path in paths], Path(out)
    people = read_roster(Path(roster)) if roster else None
    _prepare(sources, out)
    with ExitStack() as stack:
        book = stack.enter_context(Gradebook(out, create=True))
        stack.enter_context(only_one(out / ".grading", on_wait))
        before = book.settings
        hidden = [out, *sources]
        grader = Grader(
            assignment or before.folder, confine=confine, jobs=jobs, hidden=hidden, scheduler=scheduler
        )
        course = stack.enter_context(grader).assignment
        settings = amended(
            specs.described(before, course),
            late=before.late.changed(due, late_penalty),
            roster=before.roster if people is None else people,
            notebook=before.notebook if notebook is None else notebook,
            interrupted=False,
        )
        if not same_assignment:
            guards.refuse_other_specs(book, before, settings)
        specs.complete(book, course)
        intake = take_in(sources, [out, *_spec_files(course, sources)], _clues(book, settings, course))
        if not intake.hand_ins:
            raise GraderError(f"There are no submissions in {listed(list(map(str, sources)))}.")
        run = _Run(book, course, settings, intake, confine)
        settings = amended(
            settings,
            late=_extended(settings.late, extensions or {}, run),
            shared=tuple(sorted({*settings.shared, *intake.shared})),
            tasks=guards.site_tasks(book, intake.hand_ins, vouched=same_assignment),
        )
        before = book.settings
        book.configure(amended(settings, interrupted=True))
        unanswered = run.grade(grader, on_progress)
        if not same_assignment and (lost := run.displaced_by(unanswered)):
            run.put_back(unanswered)
            book.configure(before)
            raise GraderError(
                f"{out} holds {specs.name_of(before)}, but most of {listed(list(map(str, sources)))} has no "
                f"answer to it. Is it another assignment's work? Give that a folder of its own. To replace "
                f"the results of {counted(len(lost), 'student')} with it all the same, add --same-assignment."
            )
        run.finish(unanswered)
        routes.mark_again(book, course)
        book.configure(settings)
        if figures:
            stack.enter_context(Replayer(book, confine)).draw_all()
        everyone, unused_marks = publish(book), book.unused_marks()
    return ClassRun(
        settings=settings,
        everyone=everyone,
        graded=run.graded,
        unchanged=run.handed_in - run.graded,
        kept=run.kept,
        replaced=run.replaced,
        superseded=run.superseded,
        withdrawn=run.withdrawn,
        shared=intake.shared,
        ignored=intake.ignored,
        unused_marks=unused_marks,
    )


class _Run:
    """One run's view of the class: who is in it, and whose result no longer holds."""

    def __init__(
        self, book: Gradebook, assignment: Assignment, settings: Settings, intake: Intake, confine: Confine
    ) -> None:
        self._book = book
        self._assignment = assignment
        self._copier = Copier(assignment)
        self._pattern = settings.notebook
        self._course = digest(settings.specs, settings.answers)
        self._machinery = assignment.fingerprint, grader_fingerprint(), confine.name
        self._known: Known = book.sources()
        self._answered = book.answered()
        self._pending: dict[str, tuple[HandIn, str, Submission]] = {}
        self.graded = 0
        self.replaced: list[str] = []

        hand_ins, self.superseded = [], list[str]()
        for one in enrolment.with_ids(intake.hand_ins, self._known):
            if one.student.id in self._answered and enrolment.superseded(one, self._known, intake.origins):
                self.superseded.append(one.student.id)
            else:
                hand_ins.append(one)
        self.handed_in = len(hand_ins)
        earlier = self._from_earlier_runs({hand_in.student.id for hand_in in hand_ins}, intake.origins)
        enrolled, absent = enrolment.enrol([*(h.student for h in hand_ins), *earlier], settings.roster)
        self._earlier = [enrolled[student.id] for student in earlier]
        self._hand_ins = [replace(h, student=enrolled[h.student.id]) for h in hand_ins]
        self._hand_ins = [self._with_old_doubts(hand_in) for hand_in in (*self._hand_ins, *absent)]
        self.students = [*enrolled.values(), *(hand_in.student for hand_in in absent)]
        self.arrivals = enrolment.arrivals(self._known, self.students)
        self.kept = [student.id for student in earlier]
        self._leaving = sorted(self._known.keys() - {student.id for student in self.students})
        self.withdrawn = [name for name in self._leaving if self._known[name][1].origin]

    def grade(self, grader: Grader, on_progress: Callable[[int, int], None]) -> list[Graded]:
        """Save the results that hold an answer, and return the others: they may be another assignment's."""
        changed = self._changed()
        due = [self._known[h.student.id] for h in changed if h.origin and h.student.id in self._known]
        self._book.amend((student, _unfinished(source, "stopped")) for student, source in due)
        self._book.hand_over(self.arrivals)
        batch: list[Graded] = []
        unanswered: dict[str, Graded] = {}
        saved_at = 0.0
        on_progress(0, len(changed))
        try:
            for done, graded in enumerate(self._results(grader, changed), 1):
                if guards.has_answer(graded.result):
                    unanswered.pop(graded.student.id, None)
                    batch.append(graded)
                else:
                    unanswered.setdefault(graded.student.id, graded)
                on_progress(min(done, len(changed)), len(changed))
                if time.monotonic() - saved_at > _SAVE_EVERY_S:
                    self._save(batch)
                    batch = []
                    publish_students(self._book)
                    saved_at = time.monotonic()
        finally:
            self._save(batch)
        self.graded = sum(bool(hand_in.origin) for hand_in in changed)
        return list(unanswered.values())

    def displaced_by(self, unanswered: list[Graded]) -> list[str]:
        """Those whose answers would give way to new work that has none, if most of this run's has none."""
        blank = [(one.student.id, one.source) for one in unanswered if one.result.graded]
        lost = [name for name, source in blank if name in self._answered and self._resubmitted(name, source)]
        return lost if len(lost) > 1 and 2 * len(blank) > self.graded else []

    def put_back(self, unanswered: list[Graded]) -> None:
        self._book.amend(self._known[student.id] for student, *_ in unanswered if student.id in self._known)
        self._book.hand_over({new: old for old, new in self.arrivals.items() if new not in self._known})

    def finish(self, unanswered: list[Graded]) -> None:
        self._save(unanswered)
        self._book.amend((student, self._known[student.id][1]) for student in self._earlier)
        withdraw(self._book, self._leaving)

    def _save(self, graded: list[Graded]) -> None:
        with self._book.writing():
            self._book.keep_contents(self._copier.contents)
            self._book.record_whole(graded)
        self._copier.contents.clear()

    def _from_earlier_runs(self, present: set[str], origins: set[str]) -> list[Student]:
        """Those who stay though this run lacks their work: it lies elsewhere, or a person has marked it."""
        marked = self._book.marked_students()
        staying = []
        for name, (student, source) in self._known.items():
            gone = source.origin in origins
            if source.origin and name not in present and (name in marked or not gone):
                student = flagged(student, GONE) if gone else student
                student = flagged(student, OUTDATED, not source.grader.startswith(self._course))
                staying.append(flagged(student, STOPPED, source.grader.endswith("stopped")))
        return staying

    def _with_old_doubts(self, hand_in: HandIn) -> HandIn:
        """A doubt stands until the work or the time that it is about has come."""
        student = hand_in.student
        if student.id in self._known:
            old, source = self._known[student.id]
            missed = not source.origin and (STOPPED in old.flags or source.grader.endswith("stopped"))
            student = flagged(student, STOPPED, missed and not hand_in.origin)
            student = flagged(
                student, STALE_TIME, STALE_TIME in old.flags and old.submitted == student.submitted
            )
        return replace(hand_in, student=student)

    def _changed(self) -> list[HandIn]:
        """Pick out the hand-ins to grade, reading only those whose files look different."""
        changed, unchanged = [], []
        damaged = self._book.damaged()
        for hand_in in self._hand_ins:
            known = self._known.get(hand_in.student.id)
            if known is None or known[1].grader != self._grader(hand_in) or hand_in.student.id in damaged:
                changed.append(hand_in)
                continue
            same = known[1].version == hand_in.version(self._pattern)
            source = self._source(hand_in, known[1].digest if same else hand_in.load(self._pattern)[1])
            if source.digest != known[1].digest:
                changed.append(hand_in)
            elif (hand_in.student, source) != known:
                unchanged.append((hand_in.student, source))
        self._book.amend(unchanged)
        return changed

    def _results(self, grader: Grader, hand_ins: list[HandIn]) -> Iterator[Graded]:
        """Where a notebook has no answer and a zip beside it holds one other, that is graded next."""
        again = []
        for result in grader.grade_all(self._loaded(one, *one.load(self._pattern)) for one in hand_ins):
            hand_in, contents, submission = self._pending[result.student]
            if not guards.has_answer(result) and len(submission.rivals) == 1:
                again.append((hand_in, contents, submission))
            yield self._finished(result)
        if again:
            rivals = (self._loaded(one, _rival(one, blank), contents) for one, contents, blank in again)
            yield from map(self._finished, grader.grade_all(rivals))

    def _loaded(self, hand_in: HandIn, submission: Submission, contents: str) -> Submission:
        self._pending[submission.student] = hand_in, contents, submission
        return submission

    def _doubts(self, hand_in: HandIn, submission: Submission, result: Result) -> Iterator[str]:
        if result.graded and not guards.has_answer(result):
            yield NO_ANSWERS
        if submission.filename and not fits(submission.filename, self._pattern):
            yield f"No notebook is named {self._pattern}, so {submission.filename} was graded."
        missed = set(hand_in.class_files.missed_by(submission)) - self._assignment.files.keys()
        if missed:
            yield f"The notebook ran without {listed(missed)}, which it names and the class was not given."
        if result.graded and result.score < result.max_score and submission.rivals:
            yield f"{submission.filename} was graded, but there is also {listed(submission.rivals)}."
        if result.graded and not result.complete:
            yield from submission.lacking

    def _finished(self, result: Result) -> Graded:
        hand_in, contents, submission = self._pending.pop(result.student)
        student, source = hand_in.student, self._source(hand_in, contents)
        result = amended(result, flags=(*result.flags, *self._doubts(hand_in, submission, result)))
        if self._resubmitted(student.id, source):
            old, earlier = self._known[student.id]
            if earlier.origin != source.origin and student.id not in self.replaced:
                self.replaced.append(student.id)
            if student.moodle_folder and student.submitted and student.id in self._answered:
                student = flagged(student, STALE_TIME, student.submitted == old.submitted)
        # What went ungraded or was spoiled may have failed through our fault, so the next run tries it again.
        if source.origin and (result.spoiled or not result.graded):
            source = _unfinished(source, "again")
        copy = (
            self._copier.of(submission, hand_in.class_files.loaded[0])
            if result.graded
            else self._copier.of_unread(submission, hand_in.files)
        )
        return Graded(student, source, result, Wording.of(self._assignment, result), copy)

    def _resubmitted(self, student: str, source: Source) -> bool:
        _, earlier = self._known.get(student, (None, source))
        return bool(earlier.origin) and earlier.digest not in ("", source.digest)

    def _source(self, hand_in: HandIn, contents: str) -> Source:
        version = hand_in.version(self._pattern)
        return Source(hand_in.key, hand_in.origin, version, contents, self._grader(hand_in), hand_in.entry)

    def _grader(self, hand_in: HandIn) -> str:
        """A student's ids bear on the result too, since they decide whose variant it is."""
        return f"{self._course} {digest(self._machinery, hand_in.aliases)}"


def _unfinished(source: Source, why: str) -> Source:
    """A source that no run will take for up to date. It still says which specs its result is from."""
    return replace(source, grader=f"{source.grader.partition(' ')[0]} {why}")


def _rival(hand_in: HandIn, blank: Submission) -> Submission:
    submission, _ = hand_in.load(blank.rivals[0])
    note = f"{blank.filename} holds no answer, so {submission.filename} was graded."
    return replace(submission, notes=(*submission.notes, note))


def _clues(book: Gradebook, settings: Settings, assignment: Assignment) -> Clues:
    roster = settings.roster
    sure = [name for name, (student, _) in book.sources().items() if GUESSED not in student.flags]
    names = [*sure, *(name for person in roster for name in (person.name, *person.ids.values()))]
    return Clues(
        pattern=settings.notebook,
        students=frozenset(name.casefold() for name in names if name),
        canvas_ids=frozenset(p.ids.get("canvas") or p.ids.get("id", "") for p in roster),
        shared=frozenset(settings.shared),
        due=settings.late.due,
        notebooks=frozenset(master.path for master in assignment.masters),
    )


def _prepare(sources: list[Path], out: Path) -> None:
    for path in sources:
        if not path.exists():
            raise GraderError(f"There is no file or folder at {path}.")
    if len(sources) == 1 and out.resolve() == sources[0].resolve():
        raise GraderError(f"The output needs a folder of its own, such as --out {out / 'graded'}.")
    try:
        # It holds the whole class's grades, so on a shared machine it is for its owner only.
        out.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise GraderError(f"Cannot make the output folder {out}: {error.strerror}.") from error


def _spec_files(assignment: Assignment, sources: list[Path]) -> list[Path]:
    """The assignment may lie among the submissions, or share a folder with them."""
    folder = assignment.folder
    shares = folder in map(Path.resolve, sources)
    return [folder, *(folder / name for name in assignment.sources if shares)]


def _extended(policy: LatePolicy, extensions: Mapping[str, datetime], run: _Run) -> LatePolicy:
    """An extension may name a student by any id of theirs, and follows them to the id that their work has."""
    students = run.students
    asked = [Student(name, ids={"id": name}) for name in extensions]
    found = match(asked, [student.person for student in students]) if asked else {}
    exact = {student.id for student in students}
    granted = {run.arrivals.get(name, name): due for name, due in policy.extensions.items()}
    for name in extensions:
        if name not in exact and name not in found:
            raise GraderError(f"The extension for {name!r} fits no one student. Use an id from grades.csv.")
        granted[name if name in exact else students[found[name]].id] = zoned(extensions[name])
    return amended(policy, extensions=granted)
