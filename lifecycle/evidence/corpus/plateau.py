"""Signs that the system as a whole has stopped getting better."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from lifecycle.evidence.analysis import Analysis
from lifecycle.evidence.lessons.finding import Finding
from lifecycle.evidence.statistics.arrays import group_mean, tally
from lifecycle.evidence.statistics.estimate import slope
from lifecycle.text import count, percent, quote, signed
from lifecycle.workspace.coins import Floats, Matches
from lifecycle.workspace.sessions import Sessions
from lifecycle.workspace.times import DAY

# All by judgement, and checked on simulated histories with and without effects.
_SEEABLE_EFFECT = 0.1
_SEEABLE_ERRORS = 3.5  # that such an effect must span, to be sure of a verdict
_ENOUGH_PRECISE = 5  # lessons, or else half of those measured

_FLAT_DAYS = 56
_LEAST_SPAN_DAYS = 28
_LEAST_ACTIVE_DAYS = 14
_FLAT_RISE = 0.03

_LEAST_SESSIONS = 50  # in a category
_FEW_MATCHES = 1 / 3  # of what sessions of other categories have
_RECENT_DAYS = 14
_LEAST_EXPECTED = 15  # recent sessions of a category,
_DRIED_UP = 1 / 5  # of which it got less than this


class Signal(NamedTuple):
    signal: str
    detail: str


def plateau_signals(analysis: Analysis) -> list[Signal]:
    sessions = analysis.workspace.sessions
    return [
        *_no_helpful_lesson(analysis.active),
        *_flat_grade(sessions, analysis.effects().grades),
        *_neglected_categories(sessions, analysis.workspace.matches),
    ]


def _no_helpful_lesson(findings: list[Finding]) -> Iterator[Signal]:
    errors = [finding.causal.error for finding in findings if finding.causal]
    if not errors or any(finding.verdict == "helpful" for finding in findings):
        return
    precise = sum(error <= _SEEABLE_EFFECT / _SEEABLE_ERRORS for error in errors)
    if precise >= min(_ENOUGH_PRECISE, len(errors) / 2):
        yield Signal(
            "no-helpful-lesson",
            f"No lesson is shown to help, though {precise} of {len(errors)} have enough data to "
            f"show an effect of {_SEEABLE_EFFECT}. Check that the grade reflects what lessons "
            "change, and write lessons from real failures.",
        )


def _flat_grade(sessions: Sessions, grades: Floats) -> Iterator[Signal]:
    """The day is the unit, since sessions of one day share their luck."""
    recent = ~np.isnan(grades) & (sessions.time > sessions.newest - _FLAT_DAYS * DAY)
    judges = sessions.judge.codes
    recent &= np.isin(judges, judges[recent][-1:])  # another's grades are on another scale
    days, day_of_session = np.unique(sessions.time[recent] // DAY, return_inverse=True)
    if len(days) < _LEAST_ACTIVE_DAYS:
        return
    span = int(np.ptp(days)) + 1
    if span < _LEAST_SPAN_DAYS:
        return
    means = group_mean(day_of_session, grades[recent])
    rise = slope(days / np.ptp(days), means)
    is_precise = rise.high < _FLAT_RISE + max(0, -rise.delta)
    if rise.low <= 0 and is_precise:
        yield Signal(
            "flat-grade",
            f"The mean grade, {means.mean():.2f}, has not risen in {span} days: it moved by "
            f"{signed(rise.delta)} ({rise.interval}). Try new kinds of task or a finer grade.",
        )


def _neglected_categories(sessions: Sessions, matches: Matches) -> Iterator[Signal]:
    codes, names = sessions.any_category
    is_recent = sessions.time > sessions.newest - _RECENT_DAYS * DAY
    observed = tally(codes[sessions.observed], len(names))
    recent = tally(codes[sessions.observed & is_recent], len(names))
    matched = tally(codes[matches.session], len(names))
    for code, name in enumerate(names):
        if not name or not _LEAST_SESSIONS <= observed[code] < observed.sum():
            continue
        own = matched[code] / observed[code]
        others = (matched.sum() - matched[code]) / (observed.sum() - observed[code])
        earlier_share = (observed[code] - recent[code]) / max(observed.sum() - recent.sum(), 1)
        expected = earlier_share * recent.sum()
        if own < _FEW_MATCHES * others:
            yield Signal(
                "neglected-category",
                f"{quote(name)} has {count(int(observed[code]), 'session')} that match {own:.1f} "
                f"lessons each, against {others:.1f} elsewhere. Read its worst sessions, and write "
                "lessons for them.",
            )
        elif expected >= _LEAST_EXPECTED and recent[code] < _DRIED_UP * expected:
            yield Signal(
                "neglected-category",
                f"{quote(name)} was {percent(earlier_share)} of sessions, but "
                f"{percent(recent[code] / recent.sum())} in the last {_RECENT_DAYS} days. Schedule "
                "some of that work, or its lessons go unmeasured.",
            )
