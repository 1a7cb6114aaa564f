"""What Moodle's grading worksheet says about each submission. It is read in English only."""

import re
from datetime import datetime

from fisher_grader.course.records import Receipt

_MONTH = re.compile(r"\b(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)|^\d{4}-\d\d-\d\d", re.IGNORECASE)
# Moodle joins the parts of a status with " - ", and older versions with a new line.
_EXTENSION = re.compile(r"extension granted until:?\s*(.*?)(?: - |\n|$)", re.IGNORECASE)


def read_receipt(status: str, modified: str) -> Receipt:
    """From the columns Status and Last modified (submission)."""
    extension = _EXTENSION.search(status)
    until = _time(extension[1]) if extension else None
    return Receipt(
        # Beside an extension that cannot be read, the time would give a penalty that may not be due.
        submitted=None if extension and not until else _time(modified),
        extension=until,
        late=bool(re.search(r"(?i)\blate\b", status)),
        draft=bool(re.search(r"(?i)\b(draft|reopened)\b", status)),
    )


def _time(text: str) -> datetime | None:
    """Such as "Wednesday, 3 February 2027, 9:14 PM". 03/02/2027 could be either of two days, so is None."""
    from dateutil.parser import parse

    text = " ".join(text.split())
    if not (_MONTH.search(text) and re.search(r"\d{4}", text) and re.search(r"\d:\d\d", text)):
        return None
    try:
        # A part that is missing comes from the default, and so differs between the two.
        one, other = (parse(text, default=datetime(2000, day, day)) for day in (1, 3))
    except (ValueError, OverflowError):
        return None
    return one if one == other else None
