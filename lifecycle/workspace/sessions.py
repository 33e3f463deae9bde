"""The table of sessions: logs and records side by side, in order of time."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from lifecycle.text import folded
from lifecycle.workspace.coins import Bools, Floats, Ints, Timeline
from lifecycle.workspace.events import Form
from lifecycle.workspace.log_table import Context, Log, Numbering
from lifecycle.workspace.metrics import MAIN
from lifecycle.workspace.records import LABELS, Record
from lifecycle.workspace.times import DAY, Window


class Factor(NamedTuple):
    codes: Ints
    names: list[str]  # the empty name stands for unknown

    @classmethod
    def of(cls, values: list[str]) -> "Factor":
        names = sorted(set(values))
        code = {name: number for number, name in enumerate(names)}
        return cls(np.fromiter(map(code.__getitem__, values), np.intp, len(values)), names)

    def at(self, rows: Ints) -> "Factor":
        return Factor(self.codes[rows], self.names)


@dataclass
class Sessions:
    ids: list[str]
    time: Floats
    form: Ints
    records: list[Record | None]
    labels: dict[str, Factor]  # by the names in LABELS
    grades: dict[str, Floats]  # by dimension; NaN where there is none
    usage: dict[str, Floats]  # likewise, for the kinds of usage that any session has
    judge: Factor  # its rubric and model
    gated: Bools  # the recorder obeyed `session_categories`

    def __len__(self) -> int:
        return len(self.ids)

    @property
    def oldest(self) -> float:
        return float(self.time[0]) if len(self) else 0.0

    @property
    def newest(self) -> float:
        return float(self.time[-1]) if len(self) else 0.0

    @cached_property
    def graded(self) -> Bools:
        return ~np.isnan(self.grades[MAIN])

    @cached_property
    def day(self) -> Ints:
        """Days numbered from 0, skipping those without sessions."""
        return np.unique(self.time // DAY, return_inverse=True)[1]

    @cached_property
    def observed(self) -> Bools:
        """Sessions whose lessons are known. One with no log counts if logging was on then."""
        logged: Bools = self.form != Form.NONE
        if not logged.any():
            return logged
        first = float(self.time[logged][0])
        last = float(self.time[logged][-1])
        return logged | ((self.time >= first - DAY) & (self.time <= last + DAY))

    @property
    def planned_category(self) -> Factor:
        return self.labels["recommended_category"]

    @cached_property
    def any_category(self) -> Factor:
        """The planned category, else the inferred one, which is a result: for observation only."""
        planned, inferred = self.planned_category, self.labels["category"]
        width = len(inferred.names)
        distinct, pair = np.unique(planned.codes * width + inferred.codes, return_inverse=True)
        names = [planned.names[code // width] or inferred.names[code % width] for code in distinct]
        return Factor.of(names).at(pair)

    @cached_property
    def strata(self) -> Ints:
        """The same number for sessions of one category that had one judge."""
        pairs = self.any_category.codes * len(self.judge.names) + self.judge.codes
        return np.unique(pairs, return_inverse=True)[1]


def tabulate(log: Log, timeline: Timeline, records: dict[str, Record], window: Window) -> Sessions:
    starts = _starts(log, timeline, records)
    ids = _in_window(starts, window)
    joined = [records.get(session) for session in ids]
    forms = dict(zip(log.sessions, timeline.form.tolist(), strict=True))
    return Sessions(
        ids=ids,
        time=np.array([starts[session] for session in ids], float),
        form=np.array([forms.get(session, Form.NONE) for session in ids], np.intp),
        records=joined,
        labels=_labels(ids, joined, log),
        grades=_columns([record.grades if record else {} for record in joined], always=[MAIN]),
        usage=_columns([record.usage if record else {} for record in joined], always=[]),
        judge=Factor.of([" ".join(record.judge).strip() if record else "" for record in joined]),
        gated=np.array([session in log.gated for session in ids], bool),
    )


def _starts(log: Log, timeline: Timeline, records: dict[str, Record]) -> dict[str, float]:
    """By the log, else by the record. A session with no time counts as old as the oldest."""
    starts = {
        session: record.time for session, record in records.items() if record.time is not None
    }
    starts.update(zip(log.sessions, timeline.start.tolist(), strict=True))
    undated = dict.fromkeys(records.keys() - starts.keys(), min(starts.values(), default=0.0))
    return starts | undated


def _in_window(starts: dict[str, float], window: Window) -> list[str]:
    in_order = sorted((time, session) for session, time in starts.items() if time < window.until)
    since = window.since
    if window.days is not None and in_order:
        newest, _ = in_order[-1]
        since = newest - window.days * DAY
    return [session for time, session in in_order if time >= since]


def _labels(ids: list[str], records: list[Record | None], log: Log) -> dict[str, Factor]:
    """What the recorder logged at the time outranks the record."""
    unknown = ("",) * len(LABELS)
    distinct: Numbering[tuple[tuple[str, ...], Context | None]] = Numbering()
    written = (record.labels if record else unknown for record in records)
    pairs = zip(written, map(log.contexts.get, ids), strict=True)
    pair_of_session = np.fromiter(distinct.numbers(pairs), np.intp, len(ids))
    rows = []
    for labels, context in distinct:
        logged = context._asdict() if context else {}
        known = {name: folded(value).strip() for name, value in logged.items() if value}
        rows.append(dict(zip(LABELS, labels, strict=True)) | known)
    return {name: Factor.of([row[name] for row in rows]).at(pair_of_session) for name in LABELS}


def _columns(rows: list[dict[str, float]], *, always: list[str]) -> dict[str, Floats]:
    columns = {}
    for name in sorted(set(always).union(*rows)):
        columns[name] = np.array([row.get(name, np.nan) for row in rows], float)
    return columns
