"""How long until a lesson has a verdict."""

import math
from typing import NamedTuple

from lifecycle.evidence.lessons.finding import Finding
from lifecycle.evidence.lessons.traffic import Traffic
from lifecycle.evidence.statistics.contrast import LEAST_COINS
from lifecycle.evidence.statistics.significance import Z_95

# By judgement. The prior asks for more than 95% before it believes one lesson among many.
_Z_FOR_A_VERDICT = 3.2
_FINEST_ERROR = 1 / 4  # of the smallest effect, or one near that size would take for ever
_LATEST_MATCHES = 50  # which say whether it still gets coins
_LEAST_GRADED_SHARE = 0.01
# With no estimate yet, ask for enough to see a large effect at the usual rate of withholding.
LARGE_EFFECT = 0.1
_Z_FOR_A_LARGE_EFFECT = 3
_USUAL_COIN_VARIANCE = 0.16  # 0.2 withheld, times 0.8 kept


class Forecast(NamedTuple):
    sessions: int  # more in which it matches
    weeks: int


def forecast(finding: Finding, traffic: Traffic, grade_variance: float) -> Forecast | None:
    """None if it has a verdict, or if waiting will not bring one."""
    if finding.verdict not in ("undecided", "unmeasured"):
        return None
    if not grade_variance or not finding.match_rate:
        return None
    latest = traffic.rows[finding.position][-_LATEST_MATCHES:]
    if not traffic.matches.is_coin[latest].any():
        return None
    coins = max(LEAST_COINS, _coins_to_settle(finding, grade_variance))
    sessions = coins / max(traffic.graded_share, _LEAST_GRADED_SHARE)
    weeks = sessions / (traffic.sessions_a_week * finding.match_rate)
    return Forecast(math.ceil(sessions), math.ceil(weeks))


def coins_for_a_large_effect(grade_variance: float, coin_variance: float) -> int:
    precision = (_Z_FOR_A_LARGE_EFFECT / LARGE_EFFECT) ** 2
    return math.ceil(grade_variance * precision / coin_variance)


def _coins_to_settle(finding: Finding, grade_variance: float) -> int:
    """From error^2 = variance / (n p (1 - p)), for n coins at the rate p.

    Assumes that the estimate stays where it is.
    """
    if finding.causal is None:
        return coins_for_a_large_effect(grade_variance, _USUAL_COIN_VARIANCE) - finding.coins
    size = abs(finding.causal.delta)
    smallest = finding.metric.smallest_effect
    to_show_an_effect = size / _Z_FOR_A_VERDICT
    to_show_none = (smallest - size) / Z_95
    needed_error = to_show_an_effect if size >= smallest else to_show_none
    needed_error = max(needed_error, _FINEST_ERROR * smallest)
    return math.ceil(finding.coins * ((finding.causal.error / needed_error) ** 2 - 1))
