"""Due dates, extensions and the penalty for being late."""

import math
from datetime import date, datetime, time, timedelta
from decimal import ROUND_DOWN, Decimal

import msgspec

from fisher_grader.errors import GraderError
from fisher_grader.result import tidy

UNDATED = "It is not known when this came, so no late penalty was taken."
UNDATED_ADVICE = (
    "A late penalty is set, but some work has no time of submission. Grade again with Moodle's worksheet, "
    "in English, as --roster, or with --late-penalty 0. To accept the work as punctual, settle it in review."
)
STALE_TIME = "This work has changed, but its time has not. Give a new worksheet with --roster."


class LatePolicy(msgspec.Struct, frozen=True):
    due: datetime | None = None
    percent_per_day: Decimal = Decimal(0)
    """The share of a student's score that each day costs. Part of a day counts as a day."""
    extensions: dict[str, datetime] = {}
    """Students' own due dates, by their id."""

    def changed(self, due: datetime | None, percent_per_day: Decimal | None) -> "LatePolicy":
        """None keeps a setting as it is."""
        percent = self.percent_per_day if percent_per_day is None else percent_per_day
        if percent and not (due or self.due):
            raise GraderError("A late penalty needs a due date. Add --due.")
        return LatePolicy(zoned(due) if due else self.due, percent, self.extensions)

    def due_for(self, student: str, granted: datetime | None = None) -> datetime | None:
        """`granted` is an extension from the course site. One that was given here comes first."""
        if self.due is None:
            return None
        granted = granted.replace(tzinfo=granted.tzinfo or self.due.tzinfo) if granted else self.due
        # If the due date has since moved past an extension, that student gets the later one too.
        return max(self.due, self.extensions.get(student, granted))

    def days_late(self, student: str, submitted: datetime | None, granted: datetime | None = None) -> int:
        due = self.due_for(student, granted)
        if due is None or submitted is None:
            return 0
        # Sites that give no zone show the course's own clock. All of the minute 23:59 is on time.
        submitted = submitted.replace(second=0, microsecond=0, tzinfo=submitted.tzinfo or due.tzinfo)
        return max(0, math.ceil((submitted - due) / timedelta(days=1)))

    def doubts(self, student: str, marked_late: bool, punctual: bool, why: str = "") -> tuple[str, ...]:
        """For work that has no time, and `why` if that is known. Canvas says only what was `punctual`."""
        if not self.percent_per_day or student in self.extensions:
            return ()
        if marked_late:
            return ("The course site calls this late but does not say by how much, so no penalty was taken.",)
        if why:
            return (f"{UNDATED} {why}",)
        return () if punctual else (UNDATED,)

    def penalty(self, score: Decimal, days: int) -> Decimal:
        """In hundredths of a point, which is all that course sites keep, rounded the student's way."""
        share = self.percent_per_day * days / 100
        return score if share >= 1 else tidy((score * share).quantize(Decimal("0.01"), ROUND_DOWN))


def read_deadline(text: str) -> datetime:
    """A date alone means the end of that day, and a time with no zone is this computer's."""
    text = text.strip()
    try:
        if len(text) <= len("2027-02-03"):
            moment = datetime.combine(date.fromisoformat(text), time(23, 59))
        else:
            moment = datetime.fromisoformat(text)
    except ValueError:
        raise GraderError(
            f"Cannot read {text!r} as a time. Write it as 2027-02-03, '2027-02-03 17:00' "
            "or '2027-02-03 17:00-05:00'."
        ) from None
    return zoned(moment)


def zoned(moment: datetime) -> datetime:
    return moment if moment.tzinfo else moment.astimezone()
