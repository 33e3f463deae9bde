"""One verdict for each lesson, which every output shares."""

import math
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from lifecycle.evidence.effects import Effects
from lifecycle.evidence.observational import Observed
from lifecycle.evidence.stats import Z95, Estimate
from lifecycle.workspace.config import Config
from lifecycle.workspace.lesson import Lesson

Verdict = Literal["harmful", "helpful", "no-effect", "undecided", "unmeasured"]
SURE_OF_HARM, SURE_OF_HELP = 0.9, 0.75
CLOSE = 0.4  # a chance from which a lesson is worth watching, and below which a proposal is withdrawn
LARGE_GAP, BROAD_MATCH_RATE = 0.05, 0.3


@dataclass
class Finding:
    index: int
    lesson: Lesson
    effects: Effects  # on the grade that the lesson is judged by
    dimension: str
    rows: np.ndarray  # its matches
    match_rate: float  # lately
    observed: Observed | None
    tainted: str  # why its coins cannot be trusted
    target_missing: bool
    verdict: Verdict = "unmeasured"
    unguarded: Verdict = "unmeasured"  # what the figures say, were there no reason to distrust them
    causal: Estimate | None = None
    flags: list[str] = field(default_factory=list)

    @property
    def kept(self) -> int:
        return int(self.effects.contrasts.kept[self.index])

    @property
    def withheld(self) -> int:
        return int(self.effects.contrasts.withheld[self.index])

    @property
    def gap(self) -> float:
        """The share of withheld sessions in which the lesson stayed out."""
        return float(self.effects.contrasts.gap[self.index])

    @property
    def harms(self) -> float:
        return float(self.effects.posterior.harms[self.index])

    @property
    def helps(self) -> float:
        return float(self.effects.posterior.helps[self.index])

    @property
    def chance(self) -> float:
        """That it has an effect worth acting on, in the likelier direction."""
        return max(self.harms, self.helps)

    @property
    def leaning(self) -> str:
        return "harms" if self.harms > self.helps else "helps"

    @property
    def first_coin(self) -> Estimate | None:
        """The difference between the arms, not scaled up for leaks."""
        return self.causal and Estimate(self.causal.delta * self.gap, self.causal.error * self.gap)

    @property
    def shrunk(self) -> float:
        return float(self.effects.posterior.mean[self.index])

    @property
    def confounding(self) -> float | None:
        """How far the observational figure is from the causal one."""
        return self.observed.within.delta - self.causal.delta if self.observed and self.causal else None


def verdict_on(effects: Effects, lesson: int, min_effect: float) -> Verdict:
    """The corpus says how believable an effect is, but the lesson's own coins must rule out zero too."""
    effect = effects.contrasts.effect(lesson)
    if effect is None:
        return "unmeasured"
    if effect.high < 0 and effect.delta <= -min_effect and effects.posterior.harms[lesson] >= SURE_OF_HARM:
        return "harmful"
    if effect.low > 0 and effect.delta >= min_effect and effects.posterior.helps[lesson] >= SURE_OF_HELP:
        return "helpful"
    return "no-effect" if -min_effect < effect.low and effect.high < min_effect else "undecided"


def judge(finding: Finding, config: Config) -> Finding:
    causal = finding.causal = finding.effects.contrasts.effect(finding.index)
    observed, gap = finding.observed, finding.confounding
    flags = {
        "sign-flip": causal and observed and _flipped(causal, observed, config.min_effect),
        "large-gap": gap is not None and abs(gap) > LARGE_GAP,
        "high-match-rate": finding.match_rate > BROAD_MATCH_RATE,
        "category-skew": observed and observed.skewed_to,
        "one-day": observed and observed.one_day,
        "unfair-coins": finding.tainted,
        "target-unmeasured": finding.target_missing,
    }
    finding.flags = [name for name, raised in flags.items() if raised]
    finding.unguarded = verdict_on(finding.effects, finding.index, config.min_effect)
    if causal and not finding.target_missing:
        finding.verdict = "undecided" if finding.tainted or "one-day" in finding.flags else finding.unguarded
    return finding


def _flipped(causal: Estimate, observed: Observed, min_effect: float) -> bool:
    """Opposite signs, unless both figures are too small to matter."""
    delta = observed.within.delta
    return causal.delta * delta < 0 and max(abs(causal.delta), abs(delta)) >= min_effect


def coins_to_settle(finding: Finding, min_effect: float) -> int | None:
    """How many more graded coins would bring a verdict, if the estimate stays where it is."""
    if finding.verdict not in ("undecided", "unmeasured") or not finding.effects.model.variance:
        return None
    have = finding.kept + finding.withheld
    if finding.causal is None:  # then ask for enough to see a large effect, at the usual rate
        return max(15, math.ceil(finding.effects.model.variance * (3 / 0.1) ** 2 / 0.16) - have)
    size = abs(finding.causal.delta)
    needed_error = max(size / 3.2 if size >= min_effect else 0, (min_effect - size) / Z95, min_effect / 4)
    return max(15, math.ceil(have * ((finding.causal.error / needed_error) ** 2 - 1)))
