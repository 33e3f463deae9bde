"""Kept against withheld, for many groups of coins at once."""

from dataclasses import dataclass

import numpy as np

from lifecycle.evidence.statistics.arrays import TINY, ratio, tally, totals
from lifecycle.evidence.statistics.estimate import Estimate
from lifecycle.workspace.coins import Bools, Floats, Ints, Matches
from lifecycle.workspace.metrics import LARGEST_EFFECT

# Set by judgement, and checked by the coverage of intervals on the simulator.
LEAST_COINS = 15
LEAST_PER_ARM = 2
LEAST_COMPLIANCE = 0.1  # so that leaks scale an effect up at most tenfold
_POOLED_WEIGHT = 30  # how many sessions the pooled variance counts for, in a group's own
_EQUAL_ARMS_WEIGHT = 90  # and that variance, against the smaller arm's word on unequal ones

_FITTED_MEANS = 2  # one for each arm


def is_enough(kept: float, withheld: float) -> bool:
    return kept + withheld >= LEAST_COINS and min(kept, withheld) >= LEAST_PER_ARM


@dataclass(frozen=True)
class Contrasts:
    """Each array has one value for each group."""

    kept: Floats
    withheld: Floats
    difference: Floats  # kept minus withheld, by first coin
    error: Floats
    compliance: Floats  # the share of withheld lessons that did not leak in later

    @property
    def smaller_arm(self) -> Floats:
        return np.minimum(self.kept, self.withheld)

    @property
    def measured(self) -> Bools:
        return (self.kept + self.withheld >= LEAST_COINS) & (self.smaller_arm >= LEAST_PER_ARM)

    @property
    def z(self) -> Floats:
        return ratio(self.difference, self.error)

    def effect(self, group: int) -> Estimate | None:
        """The effect of being shown."""
        if not is_enough(self.kept[group], self.withheld[group]):
            return None
        delta = float(self.difference[group] / self.compliance[group])
        error = float(self.error[group] / self.compliance[group])
        return Estimate(max(-LARGEST_EFFECT, min(LARGEST_EFFECT, delta)), error)


def contrast(
    coins: Matches, outcome: Floats, groups: Ints, size: int, *, pooled_variance: float
) -> Contrasts:
    """An instrumental-variable estimate for each group, with the coin as the instrument.

    Let z be the coin less its expected value, so that sessions may have different rates. Then
    difference = cov(z, outcome) / cov(z, kept), and compliance = cov(z, shown) / cov(z, kept).
    Their ratio is the effect of being shown. At one rate, the difference is that of the two means.

    The variance is the group's own, pulled toward the pooled one so that a few equal grades cannot
    pass for certainty, and toward White's robust one as the smaller arm grows.

    Assumes that the coin acts only by showing the lesson, and that a late showing works as well as
    a timely one.
    Reference: `statsmodels.sandbox.regression.gmm.IV2SLS`, which the tests compare with.
    """
    size = max(size, int(groups.max(initial=-1)) + 1)
    count = tally(groups, size)
    coin_sum, kept, outcome_sum = totals(
        groups, size, lambda rows: [coins[rows].centred, coins.kept[rows], outcome[rows]]
    )
    withheld = count - kept

    def instrument(rows: slice) -> Floats:
        return coins[rows].centred - ratio(coin_sum, count)[groups[rows]]

    def products(rows: slice) -> list[Floats | Bools]:
        z = instrument(rows)
        return [z * coins.kept[rows], z * outcome[rows], z * coins.shown[rows], z**2]

    strength, with_outcome, with_shown, instrument_squares = totals(groups, size, products)
    difference = ratio(with_outcome, strength)
    compliance = ratio(with_shown, strength)
    intercept = ratio(outcome_sum - difference * kept, count)

    def squares(rows: slice) -> list[Floats | Bools]:
        group = groups[rows]
        residual = outcome[rows] - intercept[group] - difference[group] * coins.kept[rows]
        return [residual**2, (instrument(rows) * residual) ** 2]

    residual_squares, robust_squares = totals(groups, size, squares)
    freedom = np.maximum(count - _FITTED_MEANS, 0)
    pooled_squares = residual_squares + _POOLED_WEIGHT * pooled_variance
    equal_variance = pooled_squares / (freedom + _POOLED_WEIGHT)

    # The arms may differ in variance, as they do for pass-or-fail grades.
    robust_variance = ratio(robust_squares, instrument_squares)
    smaller_arm = np.minimum(kept, withheld)
    weighted = smaller_arm * robust_variance + _EQUAL_ARMS_WEIGHT * equal_variance
    variance = np.maximum(weighted / (smaller_arm + _EQUAL_ARMS_WEIGHT), TINY)

    error = ratio(np.sqrt(variance * instrument_squares), np.abs(strength))
    return Contrasts(kept, withheld, difference, error, compliance.clip(LEAST_COMPLIANCE, 1))
