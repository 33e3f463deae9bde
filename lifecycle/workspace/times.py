"""Moments, as seconds since the epoch. A time with no zone is in UTC."""

import math
import re
from datetime import UTC, datetime

DAY = 86400.0
_LAST = 1e11  # as seconds this is the year 5138, so a larger number is in a smaller unit
_YEAR_FIRST = re.compile(r"^(\d{4})[/.-](\d\d?)[/.-](\d\d?)")
_DAY_AND_MONTH = re.compile(r"(\d\d?)[/.-](\d\d?)[/.-](\d{4})")
_WORDED_DATES = ("%a, %d %b %Y", "%d %b %Y", "%d %B %Y", "%d-%b-%Y", "%b %d, %Y", "%B %d, %Y", "%Y-%m-%d")
_CLOCKS = ("", " %H:%M:%S", " %H:%M:%S%z", " %H:%M:%S %z", " %H:%M", " %I:%M:%S %p", " %I:%M %p")


def parse_time(value: float | str) -> float:
    """Raises ValueError, with the cause, for what is not a time or could be two."""
    if isinstance(value, str) and not value.strip().replace(".", "", 1).isdecimal():
        moment = _parse_spelling(value)
        if not 1970 < moment.year < 5000:
            raise ValueError(f"{value!r} is not a plausible time")
        return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()
    value = float(value)
    if not 0 <= value < math.inf:
        raise ValueError(f"{value} is not a time")
    while value > _LAST:
        value /= 1000
    return value


def _parse_spelling(original: str) -> datetime:
    try:
        return datetime.fromisoformat(original)
    except ValueError:
        text = re.sub(r"\s*(UTC|GMT|Z)$", "+00:00", original.strip().upper())
    if found := _DAY_AND_MONTH.match(text):
        month, day = sorted(map(int, found.group(1, 2)))
        if month != day <= 12:
            raise ValueError(f"the date {original!r} is ambiguous; write it as YYYY-MM-DD")
        text = f"{found[3]}-{month}-{day}{text[found.end() :]}"
    text = _YEAR_FIRST.sub(lambda date: f"{date[1]}-{date[2]:0>2}-{date[3]:0>2}", text)
    try:
        return datetime.fromisoformat(text)
    except ValueError:
        for layout in (date + clock for date in _WORDED_DATES for clock in _CLOCKS):
            try:
                return datetime.strptime(text, layout)
            except ValueError:
                continue
    raise ValueError(f"{original!r} is not a time; write it as 2026-05-04T12:00:00Z")


def date_of(moment: float) -> str:
    return datetime.fromtimestamp(moment, UTC).date().isoformat()
