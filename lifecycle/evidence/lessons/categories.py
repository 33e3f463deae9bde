"""A lesson's effect by planned category. The inferred category is a result of the session."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from lifecycle.evidence.lessons.finding import Finding
from lifecycle.evidence.lessons.traffic import LATEST_SESSIONS, Traffic
from lifecycle.evidence.statistics.effects import Effects
from lifecycle.evidence.statistics.estimate import Estimate
from lifecycle.evidence.statistics.heterogeneity import Split, split
from lifecycle.evidence.statistics.significance import Z_95
from lifecycle.workspace.events import Form
from lifecycle.workspace.load import Workspace

# All by judgement.
_HURTS_Z = -2.5  # stricter than 95%, as each lesson has several categories
_NEARLY_ALL_GATED = 0.9
_TELLING_GATE = 0.8  # a gate that lets in more of the sessions shows nothing
_TELLING_MATCHES = 20
_MATCHES_FOR_A_STRAY = 50  # one stray match in so many is a mislabelled session


class CategoryEffect(NamedTuple):
    name: str
    coins: int
    effect: Estimate
    pooled: float  # pulled toward the lesson's overall effect


@dataclass(frozen=True)
class Categories:
    """For the lessons that are judged on one metric."""

    effects: Effects

    @cached_property
    def _split(self) -> Split:
        codes, names = self.effects.sessions.planned_category
        return split(self.effects, codes, len(names))

    def effects_of(self, finding: Finding) -> list[CategoryEffect]:
        """pooled = overall + v / (v + error^2) (own - overall), for the variance v of `split`."""
        if finding.causal is None:
            return []
        cells = self._split.cells
        overall = finding.causal.delta
        found = []
        for code, name in enumerate(self.effects.sessions.planned_category.names):
            cell = self._split.cell(finding.position, code)
            effect = cells.effect(cell)
            if name and effect:
                between = self._split.variance[finding.position]
                trust = between / (between + cells.error[cell] ** 2)
                pooled = float(overall + trust * (effect.delta - overall))
                coins = int(cells.kept[cell] + cells.withheld[cell])
                found.append(CategoryEffect(name, coins, effect, pooled))
        return found

    def hurting(self, finding: Finding) -> list[CategoryEffect]:
        """The categories in which a lesson hurts, if there are others in which it helps."""
        z = self._split.z[finding.position]
        goes_both_ways = z.max(initial=0) > Z_95 and z.min(initial=0) < _HURTS_Z
        if not (goes_both_ways and self._split.differs[finding.position]):
            return []
        smallest = finding.metric.smallest_effect
        categories = self.effects_of(finding)
        if not any(item.effect.low > 0 and item.pooled >= smallest for item in categories):
            return []
        return [
            item for item in categories if item.effect.z < _HURTS_Z and item.pooled <= -smallest
        ]


def matches_by_category(traffic: Traffic, lesson: int) -> dict[str, int]:
    """For every planned category. The empty name stands for none."""
    codes, names = traffic.sessions.planned_category
    counts = np.bincount(codes[traffic.sessions_of(lesson)], minlength=len(names))
    return dict(zip(names, counts.tolist(), strict=True))


def gates_are_obeyed(workspace: Workspace, traffic: Traffic) -> bool:
    """Whether the runtime obeys `session_categories`. Our recorder says so. Others must show it."""
    sessions = traffic.sessions
    if traffic.recorder == Form.CORE:
        return False
    if traffic.recorder in (Form.OURS, Form.OTHER):
        gated = sessions.gated[sessions.form == traffic.recorder][-LATEST_SESSIONS:]
        if gated.mean() >= _NEARLY_ALL_GATED:
            return True
    codes, names = sessions.planned_category
    let_in = 0
    strays = 0
    for position, lesson in enumerate(workspace.lessons):
        if not (lesson.active and lesson.categories):
            continue
        matched = traffic.sessions_of(position)
        matched = matched[sessions.time[matched] >= workspace.past(lesson).changed]
        is_allowed = np.isin(names, lesson.categories)[codes]
        strays += int((~is_allowed[matched]).sum())
        if len(matched) and is_allowed.mean() < _TELLING_GATE:
            let_in += int(is_allowed[matched].sum())
    return let_in >= _TELLING_MATCHES and strays <= let_in / _MATCHES_FOR_A_STRAY
