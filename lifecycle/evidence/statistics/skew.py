"""Corrects z-scores for skewed grades, whose small samples stray further than normal ones."""

from typing import NamedTuple

import numpy as np

from lifecycle.evidence.statistics.arrays import TINY, as_groups, total
from lifecycle.workspace.coins import Floats

# These set only the precision of the sums and of the search.
_BINS_IN_A_DEVIATION = 8
_RATE_DIGITS = 2
_GRID = np.sinh(np.linspace(-3, 3, 200))  # from -10 to 10, and finest near zero
_TILTS = np.geomspace(0.15, 1.5, 60)  # as multiples of z, where a normal distribution has it


class Shape(NamedTuple):
    """The cumulant generating function K of the standardised residuals."""

    curvature: Floats  # K(t) / (t^2 / 2) at each point of the grid; 1 for a normal distribution


def shape_of(residuals: Floats, repeats: Floats) -> Shape:
    """`repeats` says how often each counts: a session's, once for each of its coins."""
    residuals, repeats = residuals[repeats > 0], repeats[repeats > 0]
    centred = residuals - np.average(residuals, weights=repeats)
    standard = centred / max(np.sqrt(np.average(centred**2, weights=repeats)), TINY)
    bins = as_groups(np.round(standard * _BINS_IN_A_DEVIATION))
    shares = total(bins, repeats) / repeats.sum()
    points = total(bins, standard * repeats) / total(bins, repeats)
    cumulant = np.logaddexp.reduce(np.outer(_GRID, points) + np.log(shares), axis=1)
    return Shape(cumulant / (_GRID**2 / 2))


def corrected_z(z: float, centred_coins: Floats, shape: Shape) -> float:
    """A saddlepoint approximation, which is never further from zero than `z`.

    The contrast is a weighted sum of residuals, so its cumulant function is C(t) = sum K(w t) over
    the coins' weights w. The corrected score is sign(z) sqrt(2 max over t of (t z - C(t))).

    Assumes fixed coins, and residuals drawn independently from their pooled distribution.
    Reference: the signed root in Lugannani and Rice's formula, as given in
    https://en.wikipedia.org/wiki/Saddlepoint_approximation_method
    """
    weights, repeats = np.unique(np.round(centred_coins, _RATE_DIGITS), return_counts=True)
    weights = weights - np.average(weights, weights=repeats)
    weights /= np.sqrt(repeats @ weights**2)
    tilts = z * _TILTS
    arguments = np.outer(tilts, weights)
    cumulant = (np.interp(arguments, _GRID, shape.curvature) * arguments**2 / 2) @ repeats
    exponent = max((tilts * z - cumulant).max(), TINY)
    return float(np.sign(z) * min(abs(z), np.sqrt(2 * exponent)))
