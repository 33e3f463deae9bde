"""Signs that the system as a whole has stopped getting better."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from lifecycle.evidence.analysis import Analysis
from lifecycle.evidence.stats import group_mean, regress, total
from lifecycle.text import count, percent, quote, signed
from lifecycle.workspace.records import MAIN
from lifecycle.workspace.times import DAY

_SEEABLE = 0.1  # "enough data" means that an effect of this size would have shown
_FLAT_DAYS, _FLAT_RISE = 56, 0.03
_LEAST_SESSIONS = 50


class Signal(NamedTuple):
    signal: str
    detail: str


def plateau_signals(analysis: Analysis) -> list[Signal]:
    return [*_no_helpful_lesson(analysis), *_flat_grade(analysis), *_neglected_categories(analysis)]


def _no_helpful_lesson(analysis: Analysis) -> Iterator[Signal]:
    measured = [finding for finding in analysis.active if finding.causal]
    precise = [finding for finding in measured if finding.causal and finding.causal.error <= _SEEABLE / 3.5]
    if len(precise) >= min(5, len(measured) / 2) > 0 and not any(item.verdict == "helpful" for item in measured):
        yield Signal(
            "no-helpful-lesson",
            f"No lesson is shown to help, though {len(precise)} of {len(measured)} have enough data to show an effect "
            f"of {_SEEABLE}. Check that the grade reflects what lessons change, and write lessons from real failures.",
        )


def _flat_grade(analysis: Analysis) -> Iterator[Signal]:
    """The day is the unit, since sessions of one day share their luck."""
    sessions = analysis.sessions
    recent = sessions.graded & (sessions.time > sessions.newest - _FLAT_DAYS * DAY)
    days, day = np.unique(sessions.time[recent] // DAY, return_inverse=True)
    if len(days) >= 14 and days[-1] - days[0] >= _FLAT_DAYS / 2 - 1:
        means, progress = group_mean(day, sessions.grades[MAIN][recent], 0), (days - days.mean()) / np.ptp(days)
        (rise,) = regress(progress[:, None], means - means.mean())
        if rise.low <= 0 and rise.high < _FLAT_RISE + max(0, -rise.delta):
            yield Signal(
                "flat-grade",
                f"The mean grade, {means.mean():.2f}, has not risen in {int(np.ptp(days)) + 1} days: it moved by "
                f"{signed(rise.delta)} ({rise.interval}). Try new "
                "kinds of task or a finer grade.",
            )


def _neglected_categories(analysis: Analysis) -> Iterator[Signal]:
    sessions, matches = analysis.sessions, analysis.matches
    codes, names = sessions.any_category
    size, seen = len(names), sessions.observed
    sessions_in = total(codes[seen], None, size)
    matched = total(codes[matches.session], None, size)
    recent = seen & (sessions.time > sessions.newest - 14 * DAY)
    recent_in = total(codes[recent], None, size)
    for code, name in enumerate(names):
        if not name or sessions_in[code] < _LEAST_SESSIONS or sessions_in[code] == seen.sum():
            continue
        own, others = (
            matched[code] / sessions_in[code],
            (matched.sum() - matched[code]) / (seen.sum() - sessions_in[code]),
        )
        earlier_share = (sessions_in[code] - recent_in[code]) / max(seen.sum() - recent.sum(), 1)
        if own < others / 3:
            yield Signal(
                "neglected-category",
                f"{quote(name)} has {count(int(sessions_in[code]), 'session')} that match {own:.1f} lessons each, "
                f"against {others:.1f} elsewhere. Read its worst sessions, and write lessons for them.",
            )
        elif earlier_share * recent.sum() >= 15 and recent_in[code] < earlier_share * recent.sum() / 5:
            yield Signal(
                "neglected-category",
                f"{quote(name)} was {percent(earlier_share)} of sessions, but "
                f"{percent(recent_in[code] / recent.sum())} "
                "in the last 14 days. Schedule some of that work, or its lessons go unmeasured.",
            )
