"""Small statistical pieces that the estimators share."""

import math
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from lifecycle.text import signed
from lifecycle.workspace.coins import Bools, Floats, Ints

Z95 = 1.959964
TINY = 1e-12


class Estimate(NamedTuple):
    delta: float
    error: float

    @property
    def low(self) -> float:
        return max(-1.0, self.delta - Z95 * self.error)

    @property
    def high(self) -> float:
        return min(1.0, self.delta + Z95 * self.error)

    @property
    def interval(self) -> str:
        return f"{signed(self.low)} to {signed(self.high)}"

    @property
    def z(self) -> float:
        return self.delta / max(self.error, TINY)

    @property
    def p(self) -> float:
        return 2 * upper_tail(abs(self.z))


def upper_tail(z: float) -> float:
    return math.erfc(z / math.sqrt(2)) / 2


def total(groups: Ints, values: Floats | Bools | None, size: int) -> Floats:
    return np.bincount(groups, values, size).astype(float, copy=False)


def ratio(top: Floats, bottom: Floats) -> Floats:
    """Zero where there is nothing to divide by."""
    return np.divide(top, bottom, out=np.zeros(np.shape(top)), where=np.abs(bottom) > TINY)


def group_mean(groups: Ints, values: Floats | Bools, size: int) -> Floats:
    return ratio(total(groups, values, size), total(groups, None, size))


def rows_by_group(groups: Ints, size: int) -> list[Ints]:
    order = np.argsort(groups, kind="stable")
    bounds = np.searchsorted(groups[order], np.arange(size + 1)).tolist()
    return [order[start:end] for start, end in pairwise(bounds)]


def demean(values: Floats, groups: Ints) -> Floats:
    return values - group_mean(groups, values, 0)[groups]


def count_z(observed: float, expected: float) -> float:
    """How surprising a count is, on the scale of a normal deviate: the signed root of the Poisson deviance."""
    expected = max(expected, TINY)
    deviance = 2 * ((observed * math.log(observed / expected) if observed else 0) - observed + expected)
    return math.copysign(math.sqrt(max(deviance, 0)), observed - expected)


def share_z(hits: float, expected: float, size: float) -> float:
    """The same for a count that cannot exceed `size`."""
    return math.copysign(math.hypot(count_z(hits, expected), count_z(size - hits, size - expected)), hits - expected)


def discoveries(p_values: Floats, rate: float) -> Bools:
    """Benjamini and Hochberg's procedure."""
    ordered = np.sort(p_values)
    passing = ordered[ordered <= rate * np.arange(1, len(ordered) + 1) / max(len(ordered), 1)]
    return p_values <= float(passing.max(initial=-1.0))


def regress(design: Floats, outcome: Floats) -> list[Estimate]:
    """Least squares with no intercept, and errors that allow each row its own variance."""
    inverse = np.linalg.pinv(design.T @ design)
    weights = inverse @ design.T @ outcome
    scores = design * (outcome - design @ weights)[:, None]
    errors = np.sqrt(np.maximum(np.diag(inverse @ scores.T @ scores @ inverse), 0))
    return list(map(Estimate, weights.tolist(), errors.tolist()))
