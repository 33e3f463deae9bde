"""Each lesson's effect by period and by category. A difference counts only if it stands out among all lessons'."""

from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from lifecycle.evidence.analysis import Analysis
from lifecycle.evidence.findings import Finding
from lifecycle.evidence.stats import Z95, Estimate, discoveries, ratio
from lifecycle.workspace.coins import Bools, Floats, Ints

PERIODS = 4
_FALSE_DISCOVERY_RATE = 0.02
_HURTS_Z = -2.5


class Period(NamedTuple):
    start: float
    end: float
    match_rate: float
    effect: Estimate | None


class CategoryEffect(NamedTuple):
    name: str
    coins: int
    effect: Estimate
    pooled: float  # pulled toward the lesson's overall effect


class _Split:
    """Effects in a table of lessons by slices, with Cochran's test of whether a lesson's slices differ."""

    def __init__(self, analysis: Analysis, dimension: str, slice_of_session: Ints, slices: int) -> None:
        effects = analysis.effects(dimension)
        coins, self.slices, shape = effects.model.coins, slices, (effects.size, slices)
        groups = coins.lesson * slices + slice_of_session[coins.session]
        cells = self.cells = effects.model.contrast(effects.counted, groups, effects.size * slices)
        usable = cells.measured & (np.minimum(cells.kept, cells.withheld) >= 8)
        weight = ratio(usable.astype(float), cells.error**2).reshape(shape)
        difference, weights = cells.difference.reshape(shape), weight.sum(axis=1)
        mean = ratio((weight * difference).sum(axis=1), weights)
        self._q: Floats = (weight * (difference - mean[:, None]) ** 2).sum(axis=1)
        self._freedom: Ints = np.maximum(usable.reshape(shape).sum(axis=1) - 1, 0)
        self._scale: Floats = weights - ratio((weight**2).sum(axis=1), weights)
        z = (cells.difference * np.sqrt(weight.ravel())).reshape(shape)
        self.two_sided: Bools = (z.max(axis=1, initial=0) > Z95) & (z.min(axis=1, initial=0) < _HURTS_Z)

    @cached_property
    def differs(self) -> Bools:
        return _stands_out(self._q, self._freedom)

    @cached_property
    def variance(self) -> Floats:
        """DerSimonian and Laird's, between slices: a lesson's own if they differ, else that of all the rest."""
        excess, rest = self._q - self._freedom, ~self.differs
        usual = excess[rest].sum() / max(self._scale[rest].sum(), 1e-9)
        return np.where(self.differs, ratio(excess, self._scale), usual).clip(0)


def _stands_out(statistic: Floats, freedom: Ints) -> Bools:
    from scipy.special import chdtrc  # late, as most runs of `plan` never get here

    tested, found = freedom > 0, np.zeros(len(freedom), bool)
    found[tested] = discoveries(chdtrc(freedom[tested], statistic[tested]).astype(float), _FALSE_DISCOVERY_RATE)
    return found


class Slices:
    def __init__(self, analysis: Analysis) -> None:
        self.analysis = analysis
        time = analysis.sessions.time
        self._edges: Floats = np.linspace(time[0] if len(time) else 0, analysis.sessions.newest + 1, PERIODS + 1)
        self._period = np.searchsorted(self._edges, time, side="right") - 1
        self._category = analysis.sessions.labels["recommended_category"]
        self._splits: dict[tuple[str, bool], _Split] = {}

    def _split(self, finding: Finding, *, by_period: bool) -> _Split:
        if (key := (finding.dimension, by_period)) not in self._splits:
            slices = (self._period, PERIODS) if by_period else (self._category.codes, len(self._category.names))
            self._splits[key] = _Split(self.analysis, finding.dimension, *slices)
        return self._splits[key]

    def trend(self, finding: Finding) -> list[Period]:
        cells, (hits, sessions) = self._split(finding, by_period=True).cells, self._counts
        rates = ratio(hits[finding.index], sessions[finding.index]).tolist()
        return [
            Period(start, end, rates[at], cells.effect(finding.index * PERIODS + at))
            for at, (start, end) in enumerate(pairwise(self._edges.tolist()))
        ]

    def drift(self, finding: Finding) -> list[str]:
        drifts = {"effect-drift": self._split(finding, by_period=True).differs, "match-rate-drift": self._rate_drifts}
        return [name for name, found in drifts.items() if found[finding.index]]

    @cached_property
    def _counts(self) -> tuple[Floats, Floats]:
        matches, size = self.analysis.matches, len(self.analysis.findings)
        hits = np.bincount(matches.lesson * PERIODS + self._period[matches.session], minlength=size * PERIODS)
        sessions = np.bincount(self._period[self.analysis.sessions.observed], minlength=PERIODS)
        return hits.reshape(size, PERIODS).astype(float), np.tile(sessions.astype(float), (size, 1))

    @cached_property
    def _rate_drifts(self) -> Bools:
        """More than chance, and at least half as much again."""
        hits, sessions = self._counts
        expected = sessions * ratio(hits.sum(axis=1), sessions.sum(axis=1))[:, None]
        freedom = np.where(hits.sum(axis=1) >= 20, (sessions > 0).sum(axis=1) - 1, 0)
        rates = ratio(hits, sessions)
        large: Bools = rates.max(axis=1) >= 1.5 * np.where(sessions > 0, rates, 1).min(axis=1)
        return _stands_out(ratio((hits - expected) ** 2, expected).sum(axis=1), freedom) & large

    def categories(self, finding: Finding) -> list[CategoryEffect]:
        """By planned category alone, as the inferred one is a result of the session."""
        if finding.causal is None:
            return []
        split, overall, found = self._split(finding, by_period=False), finding.causal.delta, []
        for code, name in enumerate(self._category.names):
            cell = finding.index * split.slices + code
            if name and (effect := split.cells.effect(cell)):
                trust = split.variance[finding.index] / (split.variance[finding.index] + split.cells.error[cell] ** 2)
                coins = int(split.cells.kept[cell] + split.cells.withheld[cell])
                found.append(CategoryEffect(name, coins, effect, float(overall + trust * (effect.delta - overall))))
        return found

    def divided(self, finding: Finding) -> list[CategoryEffect]:
        """The categories in which a lesson hurts, if there are others in which it helps."""
        split = self._split(finding, by_period=False)
        if not (split.two_sided[finding.index] and split.differs[finding.index]):
            return []
        least, categories = self.analysis.config.min_effect, self.categories(finding)
        helps = any(item.effect.low > 0 and item.pooled >= least for item in categories)
        return [item for item in categories if helps and item.effect.z < _HURTS_Z and item.pooled <= -least]
