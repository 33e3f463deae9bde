"""At the present pace, when each of the three questions will be answered."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from lifecycle.evidence.lessons.behaviour import SESSIONS_FOR_A_HABIT
from lifecycle.evidence.lessons.examples import Question
from lifecycle.evidence.lessons.finding import Finding
from lifecycle.evidence.lessons.forecast import coins_for_a_large_effect

# Measured on seeds 200 to 215 of the simulator's `team` world, at an even split: with about so many
# checked matches, 76% of the lessons that work or are ignored had a verdict, and with 20, 41%.
_MATCHES_FOR_BEHAVIOUR = 30
# Measured with benchmarks/redundancy.py: by so many, half of the true habits have been archived.
_MATCHES_FOR_REDUNDANCY = 170
_EVEN_COIN_VARIANCE = 0.25
_MATCHES_FOR_RELEVANCE = 12  # derived: enough to tell one in ten from a half
USUAL_VARIANCE = 0.07  # by judgement: of a judge's grades, where there are none yet


class Pace(NamedTuple):
    sessions_a_week: float
    grade_variance: float = USUAL_VARIANCE


def matches_needed(question: Question, rate: float, pace: Pace) -> int:
    """For a lesson that is withheld at `rate`. An uneven split needs more, by 1 / (p (1 - p))."""
    coin_variance = rate * (1 - rate)
    if question == "relevance":
        return _MATCHES_FOR_RELEVANCE
    if question == "behaviour":
        return math.ceil(_MATCHES_FOR_BEHAVIOUR * _EVEN_COIN_VARIANCE / coin_variance)
    return coins_for_a_large_effect(pace.grade_variance, coin_variance)


def weeks_needed(question: Question, match_rate: float, rate: float, pace: Pace) -> int:
    """From nothing."""
    return math.ceil(matches_needed(question, rate, pace) / (match_rate * pace.sessions_a_week))


def weeks_for_redundancy(match_rate: float, rate: float, pace: Pace) -> int:
    """Where little is withheld, that arm alone sets the pace."""
    matches = max(_MATCHES_FOR_REDUNDANCY, SESSIONS_FOR_A_HABIT / rate)
    return math.ceil(matches / (match_rate * pace.sessions_a_week))


def answered_within(
    weeks: int, question: Question, lessons: Sequence[tuple[Finding, float]], pace: Pace
) -> int:
    """How many of the lessons will have enough matches by then. Each comes with its rate."""
    answered = 0
    for finding, rate in lessons:
        coming = finding.match_rate * pace.sessions_a_week * weeks
        has_enough = _so_far(question, finding) + coming >= matches_needed(question, rate, pace)
        answered += has_enough or _is_answered(question, finding)
    return answered


def _so_far(question: Question, finding: Finding) -> int:
    if question == "grade":
        return finding.coins
    return finding.behaviour.relevant.sessions if finding.behaviour else 0


def _is_answered(question: Question, finding: Finding) -> bool:
    if question == "grade":
        return finding.verdict not in ("undecided", "unmeasured")
    return question == "behaviour" and finding.behaviour_verdict not in (None, "undecided")
