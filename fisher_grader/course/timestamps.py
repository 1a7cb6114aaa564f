"""Times as nbgrader and Gradescope write them."""

import re
import zoneinfo
from datetime import UTC, datetime, timedelta, timezone
from functools import cache

_STAMP = re.compile(r"(.*?\d:\d\d[\d:.]*)\s*(?:([A-Za-z]+)|([-+][\d:]+))?")


def read_time(text: str, due: datetime | None = None) -> datetime | None:
    """A time with no zone is UTC. CST is Chicago's or China's, so the due date's zone picks between them."""
    if not (found := _STAMP.fullmatch(text.strip())):
        return None
    clock, name, offset = found.groups("")
    try:
        moment = datetime.fromisoformat(clock + offset)
    except ValueError:
        return None
    if offset or name.upper() in ("", "Z", "UTC", "GMT"):
        return moment.replace(tzinfo=moment.tzinfo or UTC)
    offsets = _offsets(moment.year).get(name.upper(), set())
    if len(offsets) > 1:
        ours = (due or moment.astimezone()).utcoffset() or timedelta()
        # The clocks may have changed between the submission and the due date.
        offsets = offsets & {ours} or {one for one in offsets if abs(one - ours) <= timedelta(hours=1)}
    return moment.replace(tzinfo=timezone(min(offsets))) if len(offsets) == 1 else None


def why_unread(text: str) -> str:
    """What is wrong with a timestamp.txt that `read_time` could not read, and how to mend it."""
    found = _STAMP.fullmatch(text.strip())
    if not (found and found[2] and (moment := read_time(found[1]))):
        return f"Its timestamp.txt says {text!r}. Write a time there, as in 2027-02-03 17:00:00 -05:00."
    zones = [str(timezone(one)) for one in sorted(_offsets(moment.year).get(found[2].upper(), ()))]
    if not zones:
        return f"Its timestamp.txt has the unknown zone {found[2]}. Write an offset there, such as -05:00."
    return (
        f"Its timestamp.txt has the zone {found[2]}, which may be {' or '.join(zones)}. "
        "Write the offset there in place of the name, or give --due with that offset."
    )


@cache
def _offsets(year: int) -> dict[str, set[timedelta]]:
    """What each abbreviation stood for in that year, anywhere."""
    found: dict[str, set[timedelta]] = {}
    for zone in map(zoneinfo.ZoneInfo, zoneinfo.available_timezones()):
        for moment in datetime(year, 1, 15, tzinfo=zone), datetime(year, 7, 15, tzinfo=zone):
            found.setdefault((moment.tzname() or "").upper(), set()).add(moment.utcoffset() or timedelta())
    return found
