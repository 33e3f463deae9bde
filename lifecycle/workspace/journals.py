"""Joins the journals that no record names to their sessions, by the id or time in their names."""

import re
from collections import defaultdict
from contextlib import suppress
from datetime import UTC, datetime

import numpy as np

from lifecycle.workspace.coins import Floats, Ints
from lifecycle.workspace.sessions import Sessions

FOLDER = "journal/"  # of gptme's agent template
_ID_DIGITS = 8  # by which gptme-sessions names a session
_ID = re.compile(rf"(?<![0-9a-f])[0-9a-f]{{{_ID_DIGITS}}}(?![0-9a-f])")
_STAMP = re.compile(
    r"""
    (\d{4}) [-/]? (\d\d) [-/]? (\d\d)
    [/_T-] (?:[a-z]+[-_])*                     # `2026-05-04/autonomous-143012.md`
    (\d\d) [-:.]? (\d\d) (?: [-:.]? (\d\d) )? (?![0-9a-z])
    """,
    re.VERBOSE,
)
_HOUR = 3600
_ZONES = sorted(np.arange(-12, 14.5, 0.5) * _HOUR, key=abs)  # UTC first, so that it wins a tie
# By judgement.
_START_UP_SECONDS = 90  # by which a journal's name may be older than its session's first line
_LONGEST_SESSION = 6 * _HOUR
_CLEARLY_MORE = 1.1  # times the journals joined, for another time zone to be taken
_NO_SESSION = -1


def join_journals(paths: list[str], sessions: Sessions) -> dict[int, list[str]]:
    """By the session's position."""
    by_short_id = {name[:_ID_DIGITS]: row for row, name in enumerate(sessions.ids)}
    by_id = {name: row for row, name in enumerate(sessions.ids)}
    joined = defaultdict(list)
    times = {}
    for path in paths:
        name = path.rpartition("/")[2].removesuffix(".md")
        named = [by_short_id[short] for short in _ID.findall(name) if short in by_short_id]
        row = by_id.get(name, named[0] if named else None)
        stamp = _STAMP.search(path)
        if row is not None:
            joined[row].append(path)
        elif stamp:
            with suppress(ValueError):  # the digits were no time
                year, month, day, hour, minute, second = map(int, stamp.groups("0"))
                written = datetime(year, month, day, hour, minute, second, tzinfo=UTC)
                times[path] = written.timestamp()
    if times and len(sessions):
        rows = _sessions_in_the_best_zone(np.array(list(times.values())), sessions.time)
        for path, row in zip(times, rows.tolist(), strict=True):
            if row != _NO_SESSION:
                joined[row].append(path)
    return dict(joined)


def _sessions_in_the_best_zone(written: Floats, starts: Floats) -> Ints:
    """A name says nothing of its zone. In the right one, most journals have a session each."""
    candidates = [_sessions_under_way(written - zone, starts) for zone in _ZONES]
    joined = [len(np.unique(rows[rows != _NO_SESSION])) for rows in candidates]
    is_clear = max(joined) > _CLEARLY_MORE * joined[0]
    return candidates[joined.index(max(joined)) if is_clear else 0]


def _sessions_under_way(times: Floats, starts: Floats) -> Ints:
    """The one that began last before each time or, if one begins nearer after it, that."""
    before = np.searchsorted(starts, times, side="right") - 1
    after = np.minimum(before + 1, len(starts) - 1)
    since = np.where(before < 0, np.inf, times - starts[before])
    until = np.abs(starts[after] - times)
    is_starting = (until <= _START_UP_SECONDS) & (until < since)
    return np.where(is_starting, after, np.where(since <= _LONGEST_SESSION, before, _NO_SESSION))
