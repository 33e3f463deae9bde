"""The forecast that `init` and `doctor` give."""

import os
import time
from contextlib import suppress

from lifecycle.evidence.analysis import Analysis
from lifecycle.evidence.corpus.outlook import (
    USUAL_VARIANCE,
    Pace,
    answered_within,
    weeks_for_redundancy,
    weeks_needed,
)
from lifecycle.evidence.lessons.examples import Question
from lifecycle.evidence.lessons.finding import Finding
from lifecycle.evidence.lessons.forecast import LARGE_EFFECT
from lifecycle.harnesses.local import LocalTranscripts
from lifecycle.text import count, percent
from lifecycle.workspace.config import Config
from lifecycle.workspace.policy import default_rate, withholding_rate
from lifecycle.workspace.times import DAY, DAYS_IN_A_WEEK

# All by judgement.
_ASSUMED_SESSIONS_A_DAY = 10
_TELLING_SESSIONS = 10  # for a pace,
_TELLING_FOR_LESSONS = 50  # and for each lesson's match rate
_RECENT_DAYS = 28
_TYPICAL_MATCH_RATE = 0.1
_NATIVE_RELEVANCE = 0.5
_SOON, _LATER = 4, 12  # weeks

_QUESTIONS: dict[Question, str] = {
    "relevance": "Does it fire where it applies?",
    "behaviour": "Does it change what the agent does?",
    "grade": f"Does it move the grade by {LARGE_EFFECT}?",
}


def outlook(analysis: Analysis, config: Config) -> list[str]:
    """A line on the pace, and one for each question. `config` may be newer than the analysis."""
    workspace = analysis.workspace
    rate = default_rate(config, workspace.manifest)
    if not 0 < rate < 1:
        return []
    sessions_a_week, source = _sessions_a_week(analysis)
    is_graded = workspace.sessions.graded.sum() >= _TELLING_FOR_LESSONS
    variance = analysis.effects().model.variance if is_graded else 0
    pace = Pace(sessions_a_week, variance or USUAL_VARIANCE)
    lessons = _lessons_with_coins(analysis, config)

    has_judge = bool(config.recorder.judge_command)
    has_checks = has_judge or len(workspace.checks) > 0
    has_grades = has_judge or config.recorder.grader_command or workspace.sessions.graded.any()
    lines = [
        f"At {sessions_a_week / DAYS_IN_A_WEEK:.3g} sessions a day ({source}), with "
        f"{percent(rate)} withheld, a lesson that matches in {percent(_TYPICAL_MATCH_RATE)} of "
        "sessions is typically answered as follows. One half as common takes twice as long."
    ]
    for question, asked in _QUESTIONS.items():
        if not (has_grades if question == "grade" else has_checks):
            lines.append(f"{asked} Never, until there is a judge.")
            continue
        weeks = weeks_needed(question, _TYPICAL_MATCH_RATE, rate, pace)
        line = f"{asked} In about {count(weeks, 'week')}.{_yours(question, lessons, pace)}"
        if question == "behaviour":
            line += _redundancy(_TYPICAL_MATCH_RATE, rate, pace)
        lines.append(line)
    return lines + _of_natives(analysis, config, pace, has_checks=has_checks)


def _redundancy(match_rate: float, rate: float, pace: Pace) -> str:
    weeks = weeks_for_redundancy(match_rate, rate, pace)
    return f" To show that one is redundant takes about {count(weeks, 'week')}."


def _of_natives(analysis: Analysis, config: Config, pace: Pace, *, has_checks: bool) -> list[str]:
    """They take turns at a few coins, so the more there are, the longer each takes."""
    workspace = analysis.workspace
    natives = [finding.lesson for finding in analysis.active if finding.lesson.is_native]
    rates = [withholding_rate(lesson, config, workspace.manifest) for lesson in natives]
    with_coins = sum(rate > 0 for rate in rates)
    coins = min(config.recorder.max_withheld_rules, with_coins)
    if not coins:
        return []
    line = (
        f"Rules and skills that can be withheld: {with_coins:,} of {len(natives):,}, up to {coins} "
        "at a time, in sessions that you start with `lifecycle run -- claude`."
    )
    if has_checks:
        share = _NATIVE_RELEVANCE * coins / with_coins
        rate = default_rate(config, workspace.manifest)
        weeks = weeks_needed("behaviour", share, rate, pace)
        line += (
            f" Whether one that applies in {percent(_NATIVE_RELEVANCE)} of those changes what the "
            f"agent does is typically known in {count(weeks, 'week')}."
            f"{_redundancy(share, rate, pace)}"
        )
    return [line]


def _lessons_with_coins(analysis: Analysis, config: Config) -> list[tuple[Finding, float]]:
    """Each with its rate. None while it is too early to know how often they match."""
    workspace = analysis.workspace
    if workspace.sessions.observed.sum() < _TELLING_FOR_LESSONS:
        return []
    lessons = []
    for finding in analysis.active:
        rate = withholding_rate(finding.lesson, config, workspace.manifest)
        if 0 < rate < 1 and not finding.lesson.is_native:
            lessons.append((finding, rate))
    return lessons


def _yours(question: Question, lessons: list[tuple[Finding, float]], pace: Pace) -> str:
    if not lessons:
        return ""
    soon, later = (answered_within(weeks, question, lessons, pace) for weeks in (_SOON, _LATER))
    return (
        f" Of your {count(len(lessons), 'lesson')} with coins, {soon:,} will have enough matches "
        f"in {_SOON} weeks, and {later:,} in {_LATER}."
    )


def _sessions_a_week(analysis: Analysis) -> tuple[float, str]:
    """With where that figure comes from."""
    if len(analysis.workspace.sessions) >= _TELLING_SESSIONS:
        return analysis.traffic.sessions_a_week, "by the logs"
    now = time.time()
    times = []
    for transcript in LocalTranscripts(analysis.workspace.root).by_session.values():
        with suppress(OSError):
            times.append(os.path.getmtime(transcript.path))
    recent = [moment for moment in times if moment > now - _RECENT_DAYS * DAY]
    if len(recent) < _TELLING_SESSIONS:
        return _ASSUMED_SESSIONS_A_DAY * DAYS_IN_A_WEEK, "assumed, for want of a history"
    days = min(max((now - min(times)) / DAY, 1), _RECENT_DAYS)
    return len(recent) / days * DAYS_IN_A_WEEK, "by this machine's transcripts"
