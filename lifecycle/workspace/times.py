"""Moments, as seconds since the epoch. A time with no zone is in UTC."""

import itertools
import math
import re
from contextlib import suppress
from datetime import UTC, datetime
from typing import NamedTuple

DAY = 86400.0
DAYS_IN_A_WEEK = 7
WEEK = DAYS_IN_A_WEEK * DAY
LATEST = 1e11  # as seconds this is the year 5138, so a larger number is in a smaller unit
_LATEST_NANOSECOND = LATEST * 1e9  # no clock writes a smaller unit
_PLAUSIBLE_YEARS = range(1971, 5000)
_MONTHS = 12
_ISO_DATE_LENGTH = len("2026-05-04")
EARLIEST = 1e8  # as seconds this is 1973, so a smaller number may be a date
_DIGITS_ALONE = re.compile(r"((?:19|20)\d\d(?:0[1-9]|1[0-2])[0-3]\d)(\d{4}|\d{6})?(?:\.0)?")
_YEAR_FIRST = re.compile(r"^(\d{4})[/.-](\d\d?)[/.-](\d\d?)")
_YEAR_LAST = re.compile(r"(\d\d?)[/.-](\d\d?)[/.-](\d{4})")
_DATES = ("%a, %d %b %Y", "%d %b %Y", "%d %B %Y", "%d-%b-%Y", "%b %d, %Y", "%B %d, %Y", "%Y-%m-%d")
_CLOCKS = ("", " %H:%M:%S", " %H:%M:%S%z", " %H:%M:%S %z", " %H:%M", " %I:%M:%S %p", " %I:%M %p")


class Window(NamedTuple):
    """Which sessions count. `days` is counted back from the newest session, not from the clock."""

    since: float = -math.inf
    until: float = math.inf
    days: float | None = None


def parse_time(value: float | str) -> float:
    """Raises ValueError, with the cause, for what is not a time or could be two."""
    if isinstance(value, str) and value[_ISO_DATE_LENGTH : _ISO_DATE_LENGTH + 1] == "T":
        return _seconds_of_spelling(value)
    compact = _DIGITS_ALONE.fullmatch(str(value).strip())
    if compact:
        value = f"{compact[1]}T{compact[2] or '0000'}"
    if isinstance(value, str) and not value.strip().replace(".", "", 1).isdecimal():
        return _seconds_of_spelling(value)
    seconds = float(str(value))  # a huge integer overflows, and its digits give infinity
    if not 0 <= seconds < _LATEST_NANOSECOND:
        raise ValueError(f"{seconds} is not a time")
    while seconds > LATEST:
        seconds /= 1000
    return seconds


def _seconds_of_spelling(text: str) -> float:
    moment = _parse_spelling(text)
    if moment.year not in _PLAUSIBLE_YEARS:
        raise ValueError(f"{text!r} is not a plausible time")
    return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()


def _parse_spelling(original: str) -> datetime:
    try:
        return datetime.fromisoformat(original)
    except ValueError:
        text = re.sub(r"\s*(UTC|GMT|Z)$", "+00:00", original.strip().upper())
    text = _with_iso_date(text)
    with suppress(ValueError):
        return datetime.fromisoformat(text)
    for date, clock in itertools.product(_DATES, _CLOCKS):
        with suppress(ValueError):
            return datetime.strptime(text, date + clock)
    # It is not quoted: a tool that failed may have put anything there, such as a key.
    raise ValueError("the time cannot be read; write it as 2026-05-04T12:00:00Z")


def _with_iso_date(text: str) -> str:
    date = _YEAR_LAST.match(text)
    if date:
        month, day = sorted([int(date[1]), int(date[2])])
        could_be_swapped = day <= _MONTHS and day != month
        if could_be_swapped:
            raise ValueError(f"the date {date[0]!r} is ambiguous; write it as YYYY-MM-DD")
        text = f"{date[3]}-{month}-{day}{text[date.end() :]}"
    return _YEAR_FIRST.sub(lambda found: f"{found[1]}-{found[2]:0>2}-{found[3]:0>2}", text)


def date_of(moment: float) -> str:
    return datetime.fromtimestamp(moment, UTC).date().isoformat()
