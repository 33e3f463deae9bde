"""What a lesson does besides moving its grade: to usage, and to the other dimensions."""

import math
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from lifecycle.evidence.lessons.finding import Finding
from lifecycle.evidence.statistics.effects import Effects
from lifecycle.evidence.statistics.estimate import Estimate
from lifecycle.evidence.statistics.significance import discoveries
from lifecycle.workspace.metrics import USAGE_SPAN

# By judgement. It is low, since the list is looked at every week.
_FALSE_DISCOVERY_RATE = 0.02


class Relative(NamedTuple):
    """A change as a share of what there was: -0.25 is a quarter less."""

    delta: float
    low: float
    high: float
    p: float

    @property
    def with_interval(self) -> str:
        return f"{self.delta:+.0%} ({self.low:+.0%} to {self.high:+.0%})"


class Shift(NamedTuple):
    """A clear effect on a metric that the lesson is not judged by."""

    metric: str
    effect: Estimate | Relative
    is_for_the_better: bool

    @property
    def is_of_usage(self) -> bool:
        return isinstance(self.effect, Relative)


def relative(effect: Estimate) -> Relative:
    """exp(d) - 1, for an effect d on the logarithm of usage: the change in its geometric mean.

    Usage varies a hundredfold between sessions, so a few of them would decide a plain mean.
    """
    delta, low, high = (
        math.expm1(-USAGE_SPAN * value) for value in (effect.delta, effect.high, effect.low)
    )
    return Relative(delta, low, high, effect.p)


def clear_shifts(
    findings: Sequence[Finding], dimensions: Sequence[Effects], usage: Sequence[Effects]
) -> dict[int, list[Shift]]:
    """By the lesson's position. One counts only if it stands out among all lessons and metrics."""
    tested = []
    for effects in [*dimensions, *usage]:
        for finding in findings:
            effect = effects.contrasts.effect(finding.position)
            if effect and not finding.unfair and effects.metric != finding.metric:
                tested.append((finding.position, effects.metric, effect))
    p_values = np.array([effect.p for _, _, effect in tested])
    usage_metrics = [effects.metric for effects in usage]
    shifts = defaultdict(list)
    for number in np.flatnonzero(discoveries(p_values, rate=_FALSE_DISCOVERY_RATE)).tolist():
        position, metric, effect = tested[number]
        if abs(effect.delta) >= metric.smallest_effect:
            shown = relative(effect) if metric in usage_metrics else effect
            shifts[position].append(Shift(metric.name, shown, effect.delta > 0))
    return shifts
