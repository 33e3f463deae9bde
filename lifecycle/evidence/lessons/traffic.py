"""How many sessions there were, and in how many each lesson matched."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from lifecycle.evidence.statistics.arrays import rows_by_group
from lifecycle.workspace.coins import Ints, Matches
from lifecycle.workspace.events import Form
from lifecycle.workspace.sessions import Sessions
from lifecycle.workspace.times import DAY, DAYS_IN_A_WEEK

# All by judgement.
SETTLING_SESSIONS = 50  # after a change of keywords, before the logs show how it fires now
LATEST_SESSIONS = 200  # which say what recorder is in use
_NEARLY_ALL = 0.8
_RECENT_DAYS = 28
# A lesson is new if it has this many matches, and would have had as many before its first.
_TELLING_MATCHES = 10


@dataclass(frozen=True)
class Traffic:
    """Lessons are given by their position in the library."""

    sessions: Sessions
    matches: Matches
    lessons: int

    @cached_property
    def rows(self) -> list[Ints]:
        """By lesson, its rows among the matches, oldest first."""
        return rows_by_group(self.matches.lesson, self.lessons)

    def sessions_of(self, lesson: int) -> Ints:
        return self.matches.session[self.rows[lesson]]

    def sessions_between(self, start: float, end: float = math.inf) -> int:
        first, last = self._observed_before[np.searchsorted(self.sessions.time, [start, end])]
        return int(last - first)

    def match_rate(self, lesson: int, start: float, end: float = math.inf) -> float:
        times = self.sessions.time[self.sessions_of(lesson)]
        first, last = np.searchsorted(times, [start, end])
        return int(last - first) / max(self.sessions_between(start, end), 1)

    def recent_match_rate(self, lesson: int, changed: float) -> float:
        """Since its keywords changed, and leaving out a time in which it did not exist yet."""
        matched = len(self.rows[lesson])
        if not matched:
            return 0.0
        if changed > -math.inf and self.sessions_between(changed) >= SETTLING_SESSIONS:
            return self.match_rate(lesson, changed)
        first_match = float(self.sessions.time[self.sessions_of(lesson)[0]])
        rate_since = matched / self.sessions_between(first_match)
        expected_before = rate_since * self.sessions_between(-math.inf, first_match)
        if matched >= _TELLING_MATCHES and expected_before > _TELLING_MATCHES:
            return rate_since
        return matched / int(self._observed_before[-1])

    @cached_property
    def recorder(self) -> Form:
        """Who wrote nearly all of the latest logs. NONE if there are none, or several did."""
        is_recorded = ~np.isin(self.sessions.form, (Form.NONE, Form.PAST))
        forms = self.sessions.form[is_recorded][-LATEST_SESSIONS:]
        for form in Form:
            if len(forms) and np.mean(forms == form) >= _NEARLY_ALL:
                return form
        return Form.NONE

    @cached_property
    def sessions_a_week(self) -> float:
        """Lately."""
        time = self.sessions.time
        recent = time[time >= self.sessions.newest - _RECENT_DAYS * DAY]
        if not len(recent):
            return 0.0
        days = max(float(recent[-1] - recent[0]) / DAY, 1)
        return len(recent) / days * DAYS_IN_A_WEEK

    @cached_property
    def graded_share(self) -> float:
        return float(self.sessions.graded[self.sessions.observed].mean())

    @cached_property
    def _observed_before(self) -> Ints:
        return np.concatenate([[0], np.cumsum(self.sessions.observed)])
