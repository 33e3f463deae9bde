"""The causal effect of every lesson on one metric."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from lifecycle.evidence.statistics.arrays import group_mean, rows_by_group, tally
from lifecycle.evidence.statistics.contrast import Contrasts
from lifecycle.evidence.statistics.model import Model, fit_model
from lifecycle.evidence.statistics.observational import Levels, levels
from lifecycle.evidence.statistics.prior import Figures, Posterior, posterior
from lifecycle.evidence.statistics.skew import corrected_z, shape_of
from lifecycle.workspace.coins import Bools, Floats, Ints, Matches
from lifecycle.workspace.metrics import Metric
from lifecycle.workspace.sessions import Sessions

_CLEAR_Z = 2  # about 95%, by convention
_NOTABLE_Z = 1.5  # a smaller score leads to no verdict, and so is not worth correcting


class Restarts(NamedTuple):
    """When each lesson was last changed in these ways, or minus infinity."""

    rewritten: Floats
    narrowed: Floats


@dataclass(frozen=True)
class Effects:
    """Each lesson's effect, on the coins that still speak for the lesson as it is now."""

    metric: Metric
    sessions: Sessions
    grades: Floats  # on the standard scale
    matches: Matches
    model: Model
    since: Floats  # by lesson, the time from which its coins count
    counted: Bools  # for each of the model's coins
    rows: list[Ints]  # by lesson, its counted coins as positions in the model's
    contrasts: Contrasts
    works: Floats  # by lesson, the chance that it changes what the agent does, or NaN

    @property
    def size(self) -> int:
        return len(self.since)

    def mean_grades(self, *, kept: bool) -> Floats:
        coins = self.model.coins
        in_arm = self.counted & (coins.kept == kept)
        return group_mean(coins.lesson[in_arm], self.model.grade[in_arm], self.size)

    @cached_property
    def levels(self) -> Levels:
        counted = self.model.coins.pairs(self.counted)
        return levels(self.sessions, self.grades, self.matches, counted, self.size)

    @cached_property
    def posterior(self) -> Posterior:
        """Zero for lessons that are not measured."""
        result = Posterior(np.zeros(self.size), np.zeros(self.size), np.zeros(self.size))
        contrasts = self.contrasts
        measured = contrasts.measured
        if not measured.any():
            return result
        coins = self.model.coins
        shown = group_mean(coins.lesson[self.counted], coins.shown[self.counted], self.size)
        figures = Figures(
            effect=(contrasts.difference / contrasts.compliance)[measured],
            error=(contrasts.error / contrasts.compliance)[measured],
            level=self.levels.level[measured],
            level_error=self.levels.error[measured],
            shown=shown[measured],
            works=self.works[measured],
        )
        fitted = posterior(figures, smallest_effect=self.metric.smallest_effect)
        for whole, part in zip(result, fitted, strict=True):
            whole[measured] = part
        return result


def measure_effects(
    metric: Metric,
    values: Floats,
    sessions: Sessions,
    matches: Matches,
    restarts: Restarts,
    works: Floats,
) -> Effects:
    """`values` has the metric's own value for each session, or NaN."""
    grades = metric.standardised(values)
    model = fit_model(sessions, grades, matches)
    lesson = model.coins.lesson
    since = _counting_since(model, sessions, restarts)
    counted = model.coins.session >= sessions.time.searchsorted(since)[lesson]
    rows = [own[counted[own]] for own in rows_by_group(lesson, len(since))]
    contrasts = _widened_for_skew(model.contrast(counted, lesson, len(since)), model, rows)
    return Effects(metric, sessions, grades, matches, model, since, counted, rows, contrasts, works)


def _counting_since(model: Model, sessions: Sessions, restarts: Restarts) -> Floats:
    """Harm done through a removed keyword says nothing of the rest. Evidence of help stands."""
    rewritten, narrowed = restarts
    if not (narrowed > rewritten).any():
        return rewritten
    lesson = model.coins.lesson
    time = sessions.time[model.coins.session]
    changed = np.maximum(rewritten, narrowed)
    throughout = model.contrast(time >= rewritten[lesson], lesson, len(rewritten))
    afterwards = model.contrast(time >= changed[lesson], lesson, len(rewritten))
    still_helps = (throughout.z > _CLEAR_Z) & (afterwards.z > -_CLEAR_Z)
    return np.where(still_helps, rewritten, changed)


def _widened_for_skew(contrasts: Contrasts, model: Model, rows: list[Ints]) -> Contrasts:
    z = contrasts.z
    notable = np.flatnonzero(contrasts.measured & (np.abs(z) > _NOTABLE_Z))
    if not len(notable):
        return contrasts
    shape = shape_of(model.residual, tally(model.coins.session, len(model.residual)))
    error = contrasts.error.copy()
    for lesson in notable.tolist():
        centred = model.coins[rows[lesson]].centred
        error[lesson] *= z[lesson] / corrected_z(z[lesson], centred, shape)
    return replace(contrasts, error=error)
