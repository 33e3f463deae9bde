"""The first coin of each lesson in each session.

That is the only fair comparison when a hook flips again at every event.
"""

from collections.abc import Iterator
from dataclasses import dataclass, fields
from typing import Any, NamedTuple, Self, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

from lifecycle.workspace.events import Form
from lifecycle.workspace.log_table import Log
from lifecycle.workspace.times import DAY

Floats = NDArray[np.float64]
Ints = NDArray[np.intp]
Small = NDArray[np.int32]
Bools = NDArray[np.bool_]
Column = TypeVar("Column", bound=NDArray[Any])
LEFT_OUT = -1
# Seconds after a dropout line in which an injection was under its coin. The hook takes far less.
_COIN_WINDOW = 10.0
_SESSIONS_AT_ONCE = 2000  # so that the working arrays stay in the processor's cache


def picked(column: Column, rows: Bools | Ints | slice) -> Column:
    """No copy is made where a mask leaves nothing out."""
    is_everything = not isinstance(rows, slice) and rows.dtype == bool and rows.all()
    return column if is_everything else cast(Column, column[rows])


class Pairs(NamedTuple):
    """Some matches, with no more than says which they are."""

    session: Ints
    lesson: Ints


@dataclass
class Matches:
    """A row for each lesson that matched in each session, in order of session."""

    session: Ints
    lesson: Ints
    owner: Ints  # the session whose coin it is: the first of a run that shares it, else its own
    # Where no coin is shared, that is the very array of `session`.
    kept: Bools
    epsilon: Floats  # the chance of being withheld
    at_start: Bools  # matched at the session's first event, so before any coin could act
    shown: Bools  # at any time; a withheld lesson can leak in later
    routes: NDArray[Any]  # a tuple of what it matched by, or None if that was not logged

    def __len__(self) -> int:
        return len(self.session)

    def __getitem__(self, rows: Bools | Ints | slice) -> Self:
        names = [column.name for column in fields(self) if column.name != "owner"]
        columns = {name: picked(getattr(self, name), rows) for name in names}
        is_unshared = self.owner is self.session
        owner = columns["session"] if is_unshared else picked(self.owner, rows)
        return type(self)(owner=owner, **columns)

    def pairs(self, rows: Bools) -> Pairs:
        return Pairs(picked(self.session, rows), picked(self.lesson, rows))

    def shown_without_coin(self, rows: Bools) -> None:
        """Set aside the coins of rows whose lesson was shown however they fell."""
        self.epsilon[rows] = 0
        self.kept[rows] = True
        self.shown[rows] = True

    @property
    def is_coin(self) -> Bools:
        return (self.epsilon > 0) & (self.epsilon < 1)

    @property
    def coin_numbers(self) -> Ints:
        """From 0. Rows that share a coin have the same."""
        pairs = self.owner * (self.lesson.max(initial=0) + 1) + self.lesson
        return np.unique(pairs, return_inverse=True)[1]

    @property
    def is_first_of_its_coin(self) -> Bools:
        if self.owner is self.session or (self.owner == self.session).all():
            return np.ones(len(self), bool)
        is_first = np.zeros(len(self), bool)
        is_first[np.unique(self.coin_numbers, return_index=True)[1]] = True
        return is_first

    @property
    def centred(self) -> Floats:
        """The coin less its expected value. Zero where no coin was flipped."""
        centred: Floats = self.epsilon - 1
        centred += self.kept
        centred[~self.is_coin] = 0
        return centred


class Timeline(NamedTuple):
    """The log's lines by session and time. Sessions have the log's own numbers."""

    # For each line:
    position: Small  # in the log
    session: Small
    rate: Floats  # of the coin that it was under, or 0
    at_start: Bools
    # For each session:
    start: Floats
    form: Ints
    one_armed: Bools  # its trajectory log is missing, so only what was withheld is known


def order_lines(log: Log) -> Timeline:
    # The sort is stable and dropout lines were read first, so on a tie they come first.
    position = np.lexsort((np.asarray(log.time), np.asarray(log.session))).astype(np.int32)
    session = np.asarray(log.session)[position]
    time = np.asarray(log.time)[position]
    rate = np.asarray(log.rate)[position]
    is_dropout = ~np.isnan(rate)
    first_line = np.flatnonzero(np.diff(session, prepend=-1))

    coin_rate, event = _coins_of_lines(session, time, rate)

    form = np.asarray(log.form)[position[first_line]]
    # The hook writes a line only if something matched. So if its first line withholds nothing, it
    # injected something, and the trajectory log should say what.
    lacks_injection = np.asarray(log.withheld)[position[first_line]] == 0
    lacks_injection[session[~is_dropout]] = False
    one_armed = _on_days_without_injections(
        is_hook=(form == Form.HOOK) & is_dropout[first_line],
        lacks_injection=lacks_injection,
        start=time[first_line],
        injection_times=time[~is_dropout],
    )
    return Timeline(
        position=position,
        session=session,
        rate=coin_rate,
        at_start=event == first_line.astype(np.int32)[session],
        start=time[first_line],
        form=form,
        one_armed=one_armed,
    )


def _coins_of_lines(session: Small, time: Floats, rate: Floats) -> tuple[Floats, Small]:
    """For each line, the rate of its coin, and the line with which its event began.

    An injection was under a coin only if a dropout line of its session came just before it.
    """
    is_dropout = ~np.isnan(rate)
    line = np.arange(len(session), dtype=np.int32)
    last_dropout = np.maximum.accumulate(np.where(is_dropout, line, 0))
    had_coin = is_dropout[last_dropout] & (session[last_dropout] == session)
    had_coin &= time - time[last_dropout] <= _COIN_WINDOW
    return np.where(had_coin, rate[last_dropout], 0.0), np.where(had_coin, last_dropout, line)


def _on_days_without_injections(
    *, is_hook: Bools, lacks_injection: Bools, start: Floats, injection_times: Floats
) -> Bools:
    """The hook's sessions on days that should have had injections, and have none."""
    if not len(injection_times):
        return is_hook
    day = start // DAY
    lost_days = np.setdiff1d(day[is_hook & lacks_injection], np.unique(injection_times // DAY))
    return is_hook & np.isin(day, lost_days)


class _Entries(NamedTuple):
    """What the log's distinct entries say."""

    lesson: Ints
    own_rate: Floats  # NaN where the line's applies
    routes: NDArray[Any]


def first_coins(
    log: Log, timeline: Timeline, row_of_session: Ints, lesson_of_entry: Ints
) -> Matches:
    """A lesson's first mention in a session is its coin. Later ones only say if it was shown.

    The last two arguments translate the log's own numbers, to LEFT_OUT for what does not count.
    """
    distinct = log.distinct_entries
    entries = _Entries(
        lesson=lesson_of_entry,
        own_rate=np.array([entry.effective_epsilon for entry in distinct], float),
        routes=np.fromiter((entry.matched_by for entry in distinct), object, len(distinct)),
    )
    sizes = np.asarray(log.entries)
    first_entry = np.cumsum(sizes) - sizes  # by line in the log
    parts = [
        _first_coins_in(log, timeline, lines, first_entry, entries, row_of_session)
        for lines in _lines_in_blocks(timeline, row_of_session)
    ]
    # One column at a time, so that no more than one is ever held twice.
    columns = {name: np.concatenate([part.pop(name) for part in parts]) for name in list(parts[0])}
    return Matches(owner=columns["session"], **columns)


def _lines_in_blocks(timeline: Timeline, row_of_session: Ints) -> Iterator[Ints]:
    """The timeline's lines for a few sessions at a time, in the order of their rows."""
    counted = np.flatnonzero(row_of_session != LEFT_OUT)
    in_order = counted[np.argsort(row_of_session[counted])]
    bounds = np.searchsorted(timeline.session, np.arange(len(row_of_session) + 1, dtype=np.int32))
    for sessions in np.split(in_order, range(_SESSIONS_AT_ONCE, len(in_order), _SESSIONS_AT_ONCE)):
        yield ranges(bounds[sessions], bounds[sessions + 1] - bounds[sessions])


def ranges(starts: Ints, sizes: Ints) -> Ints:
    """The numbers of each range in turn."""
    shifts: Ints = np.repeat(starts - (np.cumsum(sizes) - sizes), sizes)
    return shifts + np.arange(len(shifts))


def _first_coins_in(
    log: Log,
    timeline: Timeline,
    lines: Ints,
    first_entry: Ints,
    entries: _Entries,
    row_of_session: Ints,
) -> dict[str, NDArray[Any]]:
    """The columns of `Matches`, for some whole sessions."""
    in_log = timeline.position[lines]
    sizes = np.asarray(log.entries)[in_log]
    # From here on there is a row for each mention of a lesson. In a line, the withheld come first.
    mention = ranges(first_entry[in_log], sizes)
    kept = mention >= np.repeat(first_entry[in_log] + np.asarray(log.withheld)[in_log], sizes)
    line = np.repeat(lines, sizes)
    entry = np.asarray(log.entry)[mention]
    session = row_of_session[timeline.session[line]]
    lesson = entries.lesson[entry]
    counted = np.flatnonzero(lesson != LEFT_OUT)

    # One number stands for each pair of a session and a lesson.
    pairs = (session * (lesson.max(initial=0) + 1) + lesson)[counted]
    _, first_of_pair, pair = np.unique(pairs, return_index=True, return_inverse=True)
    times_shown = np.bincount(pair, kept[counted], len(first_of_pair))
    first = counted[first_of_pair]

    line = line[first]
    own_rate = entries.own_rate[entry[first]]
    rate = np.where(np.isnan(own_rate), timeline.rate[line], own_rate)
    rate[timeline.one_armed[timeline.session[line]]] = 0
    return {
        "session": session[first],
        "lesson": lesson[first],
        "kept": kept[first],
        "epsilon": rate,
        "at_start": timeline.at_start[line],
        "shown": times_shown > 0,
        "routes": entries.routes[entry[first]],
    }
