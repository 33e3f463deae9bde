"""What was measured of one lesson, and the one verdict that every output shares."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from lifecycle.evidence.lessons.behaviour import Behaviour, BehaviourVerdict
from lifecycle.evidence.statistics.estimate import Estimate
from lifecycle.evidence.statistics.observational import Observed
from lifecycle.evidence.statistics.significance import Z_95_ONE_SIDED, Z_99_ONE_SIDED
from lifecycle.workspace.lesson import Lesson
from lifecycle.workspace.metrics import GRADE, Metric

Verdict = Literal["harmful", "helpful", "no-effect", "undecided", "unmeasured"]
VERDICTS: tuple[Verdict, ...] = ("harmful", "helpful", "no-effect", "undecided", "unmeasured")

# Tuned on the simulator's seeds 0 to 7, for at most one wrong proposal in ten.
SURE_OF_HARM = 0.9
SURE_OF_HELP = 0.75
# By judgement.
CLOSE = 0.4  # a chance from which a lesson is worth watching, and below which a proposal goes
LARGE_GAP = 0.05  # between the causal and the observational figure
HIGH_MATCH_RATE = 0.3
_TELLING_MATCHES = 10


@dataclass(frozen=True)
class Finding:
    """Effects are on the standard scale of the metric that the lesson is judged by."""

    lesson: Lesson
    position: int = 0  # in the library
    metric: Metric = GRADE
    target_missing: bool = False  # its `target_grade` has too few grades

    matches: int = 0
    match_rate: float = 0.0  # lately
    has_coins: bool = False  # graded or not

    since: float = -math.inf  # the time from which its coins count
    kept: int = 0  # graded coins
    withheld: int = 0
    mean_kept: float = 0.0
    mean_withheld: float = 0.0
    compliance: float = 1.0  # the share of withheld sessions in which it stayed out
    unfair: str = ""  # why its coins cannot be trusted

    causal: Estimate | None = None
    harms: float = 0.0  # the chance of that
    helps: float = 0.0
    shrunk: float = 0.0
    level: Estimate | None = None  # the observational figure, net of other lessons
    observed: Observed | None = None
    behaviour: Behaviour | None = None  # None if it has no checks

    @property
    def behaviour_verdict(self) -> BehaviourVerdict | None:
        return self.behaviour.verdict if self.behaviour else None

    @property
    def coins(self) -> int:
        return self.kept + self.withheld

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
        return self.causal.scaled(self.compliance) if self.causal else None

    @property
    def gap(self) -> float | None:
        """How far the observational figure is from the causal one."""
        if self.observed is None or self.causal is None:
            return None
        return self.observed.within.delta - self.causal.delta

    @property
    def seems_confounded(self) -> bool:
        """The gap is beyond chance. Both figures have the kept sessions, so this errs toward no."""
        if self.observed is None or self.causal is None:
            return False
        error = math.hypot(self.causal.error, self.observed.within.error)
        return abs(self.gap or 0) > Z_99_ONE_SIDED * error

    @property
    def only_looks_harmful(self) -> bool:
        """It helps, though leave-one-out would archive it."""
        looks_harmful = self.observed and self.observed.within.z < -Z_95_ONE_SIDED
        return bool(looks_harmful) and self.verdict == "helpful"

    @cached_property
    def raw_verdict(self) -> Verdict:
        """What the figures say, were there no reason to distrust them.

        The corpus says how believable an effect is, but the lesson's own coins must rule out zero.
        """
        effect = self.causal
        smallest = self.metric.smallest_effect
        if effect is None:
            return "unmeasured"
        if effect.high < 0 and effect.delta <= -smallest and self.harms >= SURE_OF_HARM:
            return "harmful"
        if effect.low > 0 and effect.delta >= smallest and self.helps >= SURE_OF_HELP:
            return "helpful"
        if -smallest < effect.low and effect.high < smallest:
            return "no-effect"
        return "undecided"

    @cached_property
    def verdict(self) -> Verdict:
        if self.causal is None or self.target_missing:
            return "unmeasured"
        if self.unfair or (self.observed and self.observed.one_day):
            return "undecided"
        return self.raw_verdict

    @cached_property
    def flags(self) -> list[str]:
        raised = {
            "sign-flip": self.seems_confounded and self._signs_differ(),
            "large-gap": self.seems_confounded and abs(self.gap or 0) > LARGE_GAP,
            "high-match-rate": self.match_rate > HIGH_MATCH_RATE
            and self.matches >= _TELLING_MATCHES,
            "category-skew": self.observed and self.observed.skewed_to,
            "one-day": self.observed and self.observed.one_day,
            "unfair-coins": self.unfair,
            "target-unmeasured": self.target_missing,
        }
        return [flag for flag, is_raised in raised.items() if is_raised]

    def _signs_differ(self) -> bool:
        """A figure whose interval holds zero has no sign to flip."""
        if self.observed is None or self.causal is None:
            return False
        has_a_sign = self.causal.low > 0 or self.causal.high < 0
        return has_a_sign and self.causal.delta * self.observed.within.delta < 0
