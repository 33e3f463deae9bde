"""The first coin of each lesson in each session: the only fair comparison when a hook flips at every event."""

from collections import Counter
from dataclasses import dataclass, fields
from enum import IntEnum
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from lifecycle.workspace.events import Dropout, Event, Injection
from lifecycle.workspace.identity import UNKNOWN, Identities

Floats = NDArray[np.float64]
Ints = NDArray[np.intp]
Bools = NDArray[np.bool_]
COIN_WINDOW = 10.0  # seconds after a dropout line in which an injection was under its coin


class Form(IntEnum):
    """Who wrote a session's log."""

    NONE = 0  # nobody: only its record exists
    HOOK = 1  # gptme-contrib's hook
    CORE = 2  # gptme's library
    OURS = 3  # our recorder, or another that keeps its contract


@dataclass
class Matches:
    """A row for each lesson that matched in each session. The row is a coin if its rate is between 0 and 1."""

    session: Ints
    lesson: Ints
    kept: Bools
    epsilon: Floats
    at_start: Bools  # matched at the session's first event, so before any coin could act
    shown: Bools  # at any time; a withheld lesson can leak in later
    routes: NDArray[Any]  # a tuple of what it matched by, or None if that was not logged

    def __len__(self) -> int:
        return len(self.session)

    def __getitem__(self, rows: Bools | Ints) -> Self:
        return type(self)(*(getattr(self, column.name)[rows] for column in fields(self)))

    @property
    def is_coin(self) -> Bools:
        return (self.epsilon > 0) & (self.epsilon < 1)

    @property
    def centred(self) -> Floats:
        """The coin less its expected value. Zero where no coin was flipped."""
        return np.where(self.is_coin, self.kept - (1 - self.epsilon), 0.0)


def first_coins(sessions: list[list[Event]], identities: Identities) -> tuple[Matches, Counter[str]]:
    """The matches, and how often each path that is no lesson of ours was logged."""
    rows: list[Any] = []  # seven values to a row
    unknown: Counter[str] = Counter()
    for session, events in enumerate(sessions):
        shown_at: dict[int, int] = {}
        flipped, rate, lines = -np.inf, 0.0, 0
        for event in events:
            if isinstance(event, Dropout):
                flipped, rate, lines = event.time, event.epsilon, lines + 1
                arms = ((False, event.withheld), (True, event.matched or ()))
            else:
                if event.time - flipped > COIN_WINDOW:
                    rate, lines = 0.0, lines + 1
                arms = ((False, ()), (True, event.lessons))
            for kept, entries in arms:
                for entry in entries:
                    lesson = identities[entry.path]
                    if lesson == UNKNOWN:
                        unknown[entry.path] += 1
                    elif lesson not in shown_at:
                        epsilon = rate if entry.effective_epsilon is None else entry.effective_epsilon
                        shown_at[lesson] = len(rows) + 5
                        rows += (session, lesson, kept, epsilon, lines == 1, kept, entry.matched_by)
                    elif kept:
                        rows[shown_at[lesson]] = True
    types = (np.intp, np.intp, bool, float, bool, bool, object)
    columns: list[Any] = [np.fromiter(rows[at::7], kind, len(rows) // 7) for at, kind in enumerate(types)]
    return Matches(*columns), unknown


def form_of(events: list[Event]) -> Form:
    first = events[0] if events else None
    if not isinstance(first, Dropout) or first.matched is None:
        return Form.HOOK if events else Form.NONE
    entries = first.withheld + first.matched
    return Form.OURS if first.harness or (entries and entries[0].matched_by is not None) else Form.CORE


def kept_arm_missing(events: list[Event]) -> bool:
    """Whether the hook kept a lesson at its first event, and no trajectory line says which."""
    first = events[0]
    kept_some = isinstance(first, Dropout) and first.matched is None and not first.withheld
    return kept_some and not any(isinstance(event, Injection) for event in events)
