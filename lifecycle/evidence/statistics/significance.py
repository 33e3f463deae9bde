"""Tail areas, z-scores for counts, and false discovery rates.

scipy has the first and the last, and the tests compare with it. It is not used for them because
of its import time: see "Libraries" in docs/architecture.md.
"""

import math

import numpy as np

from lifecycle.evidence.statistics.arrays import TINY
from lifecycle.workspace.coins import Bools, Floats, Ints

# Quantiles of the normal distribution.
Z_95 = 1.959964  # two-sided
Z_95_ONE_SIDED = 1.645
Z_99_ONE_SIDED = 2.33
# For a check that runs on hundreds of lessons every week: 7 false alarms in a million.
Z_ALARM = 4.5


def upper_tail(z: float) -> float:
    return math.erfc(z / math.sqrt(2)) / 2


def count_z(observed: float, expected: float) -> float:
    """How surprising a count is, on the scale of a normal deviate.

    z = sign(o - e) sqrt(2 (o ln(o / e) - o + e)), the signed root of the Poisson deviance.

    Assumes independent events.
    Reference: the deviance residuals of `statsmodels.genmod.families.Poisson`.
    """
    expected = max(expected, TINY)
    log_term = observed * math.log(observed / expected) if observed else 0
    deviance = 2 * (log_term - observed + expected)
    return math.copysign(math.sqrt(max(deviance, 0)), observed - expected)


def share_z(hits: float, expected: float, size: float) -> float:
    """The same for a count that cannot exceed `size`.

    The binomial deviance is the Poisson deviance of the hits plus that of the misses.

    Assumes independent trials.
    Reference: the deviance residuals of `statsmodels.genmod.families.Binomial`.
    """
    of_hits = count_z(hits, expected)
    of_misses = count_z(size - hits, size - expected)
    return math.copysign(math.hypot(of_hits, of_misses), hits - expected)


def discoveries(p_values: Floats, *, rate: float) -> Bools:
    """Benjamini and Hochberg's procedure.

    With the m p-values in order, the discoveries run up to the last p(k) <= rate k / m.

    Assumes tests that are independent or positively dependent.
    Reference: `scipy.stats.false_discovery_control`.
    """
    if not len(p_values):
        return np.zeros(0, bool)
    ordered = np.sort(p_values)
    ranks = np.arange(1, len(ordered) + 1)
    passing = ordered[ordered <= rate * ranks / len(ordered)]
    return p_values <= float(passing.max(initial=-1.0))


def chi_square_discoveries(statistics: Floats, freedom: Ints, *, rate: float) -> Bools:
    """A statistic with no degree of freedom is not tested."""
    from scipy.special import chdtrc  # late, as most runs of `plan` never get here

    tested = freedom > 0
    p_values = chdtrc(freedom[tested], statistics[tested]).astype(float)
    found = np.zeros(len(freedom), bool)
    found[tested] = discoveries(p_values, rate=rate)
    return found
