"""Kept against withheld, for many groups of coins at once."""

from dataclasses import dataclass

import numpy as np

from lifecycle.evidence.stats import TINY, Estimate, group_mean, ratio, total
from lifecycle.workspace.coins import Bools, Floats, Ints, Matches

LEAST_COINS, LEAST_PER_ARM = 15, 2
_POOLED_WEIGHT = 30  # how many sessions the pooled variance counts for in a group's own
_LEAST_GAP = 0.1


def is_enough(kept: float, withheld: float) -> bool:
    return kept + withheld >= LEAST_COINS and min(kept, withheld) >= LEAST_PER_ARM


@dataclass
class Contrasts:
    """Each array has one value for each group."""

    kept: Floats
    withheld: Floats
    difference: Floats  # kept minus withheld, by first coin
    error: Floats
    gap: Floats  # in "ever shown" between the arms

    @property
    def measured(self) -> Bools:
        return (self.kept + self.withheld >= LEAST_COINS) & (np.minimum(self.kept, self.withheld) >= LEAST_PER_ARM)

    @property
    def z(self) -> Floats:
        return ratio(self.difference, self.error)

    def effect(self, group: int) -> Estimate | None:
        """The effect of being shown. It assumes that a late showing works as well as a timely one."""
        kept, withheld, gap = self.kept[group], self.withheld[group], self.gap[group]
        if not is_enough(kept, withheld):
            return None
        return Estimate(max(-1.0, min(1.0, float(self.difference[group] / gap))), float(self.error[group] / gap))


def contrast(coins: Matches, outcome: Floats, groups: Ints, size: int, *, pooled: float) -> Contrasts:
    """The centred coin as an instrument, which weighs each session by its own logged rate.

    At one rate this is the difference of the two means. The variance is each group's own, pulled toward `pooled`,
    so that a few equal grades cannot pass for certainty.
    """
    centred = coins.centred
    instrument = centred - group_mean(groups, centred, size)[groups]
    strength = total(groups, instrument * coins.kept, size)
    difference = ratio(total(groups, instrument * outcome, size), strength)
    rest = outcome - difference[groups] * coins.kept
    rest -= group_mean(groups, rest, size)[groups]
    number, kept = total(groups, None, size), total(groups, coins.kept, size)
    squares = total(groups, rest**2, size)
    variance = (squares + _POOLED_WEIGHT * pooled) / (np.maximum(number - 2, 0) + _POOLED_WEIGHT)
    # The arms may differ in variance, as they do for pass-or-fail grades. A large small arm speaks for itself.
    spread = total(groups, instrument**2, size)
    sandwich = ratio(total(groups, (instrument * rest) ** 2, size), spread)
    smaller = np.minimum(kept, number - kept)
    variance = (smaller * sandwich + 3 * _POOLED_WEIGHT * variance) / (smaller + 3 * _POOLED_WEIGHT)
    error = ratio(np.sqrt(np.maximum(variance, TINY) * spread), np.abs(strength))
    gap = ratio(total(groups, instrument * coins.shown, size), strength).clip(_LEAST_GAP, 1)
    return Contrasts(kept, number - kept, difference, error, gap)


class Tails:
    """Corrects z-scores for skewed grades, whose small samples reach far more often than a normal curve allows.

    A saddlepoint approximation: the coins are held fixed and the residuals drawn from their pooled distribution.
    """

    def __init__(self, residuals: Floats) -> None:
        standard = (residuals - residuals.mean()) / max(residuals.std(), TINY)
        bins = np.unique(np.round(standard * 8), return_inverse=True)[1]
        shares, points = total(bins, None, 0) / len(bins), group_mean(bins, standard, 0)
        self._grid = np.sinh(np.linspace(-3, 3, 200))
        cumulant = np.logaddexp.reduce(np.outer(self._grid, points) + np.log(shares), axis=1)
        self._curvature = cumulant / (self._grid**2 / 2)  # 1 for a normal distribution

    def correct(self, z: float, centred: Floats) -> float:
        """Never further from zero than `z`."""
        weights, repeats = np.unique(np.round(centred, 2), return_counts=True)
        weights = weights - np.average(weights, weights=repeats)
        weights /= np.sqrt(repeats @ weights**2)
        tilts = z * np.geomspace(0.15, 1.5, 60)
        at = np.outer(tilts, weights)
        cumulant = (np.interp(at, self._grid, self._curvature) * at**2 / 2) @ repeats
        return float(np.sign(z) * min(abs(z), np.sqrt(2 * max((tilts * z - cumulant).max(), TINY))))
