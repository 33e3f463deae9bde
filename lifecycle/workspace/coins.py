"""The first coin of each lesson in each session.

That is the only fair comparison when a hook flips again at every event.
"""

from dataclasses import dataclass, fields
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from lifecycle.workspace.events import Form, Log
from lifecycle.workspace.times import DAY

Floats = NDArray[np.float64]
Ints = NDArray[np.intp]
Bools = NDArray[np.bool_]
LEFT_OUT = -1
# Seconds after a dropout line in which an injection was under its coin. The hook takes far less.
_COIN_WINDOW = 10.0


@dataclass
class Matches:
    """A row for each lesson that matched in each session, in order of session."""

    session: Ints
    lesson: Ints
    owner: Ints  # the session whose coin it is: the first of a run that shares it, else its own
    kept: Bools
    epsilon: Floats  # the chance of being withheld
    at_start: Bools  # matched at the session's first event, so before any coin could act
    shown: Bools  # at any time; a withheld lesson can leak in later
    routes: NDArray[Any]  # a tuple of what it matched by, or None if that was not logged

    def __len__(self) -> int:
        return len(self.session)

    def __getitem__(self, rows: Bools | Ints) -> Self:
        return type(self)(*(getattr(self, column.name)[rows] for column in fields(self)))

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
        if (self.owner == self.session).all():
            return np.ones(len(self), bool)
        is_first = np.zeros(len(self), bool)
        is_first[np.unique(self.coin_numbers, return_index=True)[1]] = True
        return is_first

    @property
    def centred(self) -> Floats:
        """The coin less its expected value. Zero where no coin was flipped."""
        return np.where(self.is_coin, self.kept - (1 - self.epsilon), 0.0)


class Timeline(NamedTuple):
    """The log's lines by session and time. Sessions have the log's own numbers."""

    # For each line:
    position: Ints  # in the log
    session: Ints
    rate: Floats  # of the coin that it was under, or 0
    at_start: Bools
    # For each session:
    start: Floats
    form: Ints
    one_armed: Bools  # its trajectory log is missing, so only what was withheld is known


def order_lines(log: Log) -> Timeline:
    # The sort is stable and dropout lines were read first, so on a tie they come first.
    position = np.lexsort((np.asarray(log.time), np.asarray(log.session)))
    session = np.asarray(log.session)[position]
    time = np.asarray(log.time)[position]
    rate = np.asarray(log.rate)[position]
    is_dropout = ~np.isnan(rate)
    first_line = np.flatnonzero(np.diff(session, prepend=-1))

    # An injection was under a coin only if a dropout line of its session came just before it.
    line = np.arange(len(session))
    last_dropout = np.maximum.accumulate(np.where(is_dropout, line, 0))
    had_coin = is_dropout[last_dropout] & (session[last_dropout] == session)
    had_coin &= time - time[last_dropout] <= _COIN_WINDOW
    event = np.where(had_coin, last_dropout, line)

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
        rate=np.where(had_coin, rate[last_dropout], 0.0),
        at_start=event == first_line[session],
        start=time[first_line],
        form=form,
        one_armed=one_armed,
    )


def _on_days_without_injections(
    *, is_hook: Bools, lacks_injection: Bools, start: Floats, injection_times: Floats
) -> Bools:
    """The hook's sessions on days that should have had injections, and have none."""
    if not len(injection_times):
        return is_hook
    day = start // DAY
    lost_days = np.setdiff1d(day[is_hook & lacks_injection], np.unique(injection_times // DAY))
    return is_hook & np.isin(day, lost_days)


class _Mentions(NamedTuple):
    """Every entry of every line, in the order of the timeline."""

    line: Ints  # in the timeline
    entry: Ints  # in the log
    kept: Bools


def _mentions(log: Log, timeline: Timeline) -> _Mentions:
    sizes = np.asarray(log.entries)
    first_entry_in_log = (np.cumsum(sizes) - sizes)[timeline.position]
    sizes = sizes[timeline.position]
    first_mention = np.cumsum(sizes) - sizes
    line = np.repeat(np.arange(len(sizes)), sizes)
    place_in_line = np.arange(len(line)) - first_mention[line]
    withheld_in_line = np.asarray(log.withheld)[timeline.position][line]  # those come first
    return _Mentions(
        line=line,
        entry=first_entry_in_log[line] + place_in_line,
        kept=place_in_line >= withheld_in_line,
    )


def first_coins(
    log: Log, timeline: Timeline, row_of_session: Ints, lesson_of_path: Ints
) -> Matches:
    """A lesson's first mention in a session is its coin. Later ones only say if it was shown.

    The last two arguments translate the log's own numbers, to LEFT_OUT for what does not count.
    """
    mentions = _mentions(log, timeline)
    session = row_of_session[timeline.session][mentions.line]
    lesson = lesson_of_path[np.asarray(log.path)[mentions.entry]]
    counted = np.flatnonzero((session != LEFT_OUT) & (lesson != LEFT_OUT))

    # One number stands for each pair of a session and a lesson.
    pairs = (session * (lesson.max(initial=0) + 1) + lesson)[counted]
    _, first_of_pair, pair = np.unique(pairs, return_index=True, return_inverse=True)
    times_shown = np.bincount(pair, mentions.kept[counted], len(first_of_pair))
    first = counted[first_of_pair]

    line = mentions.line[first]
    entry = mentions.entry[first]
    own_rate = np.asarray(log.own_rate)[entry]
    rate = np.where(np.isnan(own_rate), timeline.rate[line], own_rate)
    rate[timeline.one_armed[timeline.session[line]]] = 0
    distinct_routes = np.fromiter(log.routes, object, len(log.routes))
    return Matches(
        session=session[first],
        lesson=lesson[first],
        owner=session[first],
        kept=mentions.kept[first],
        epsilon=rate,
        at_start=timeline.at_start[line],
        shown=times_shown > 0,
        routes=distinct_routes[np.asarray(log.route)[entry]],
    )
