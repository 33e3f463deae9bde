"""Sums and means by group. A group is a small whole number, such as a lesson's position."""

from collections.abc import Callable
from itertools import pairwise

import numpy as np

from lifecycle.workspace.coins import Bools, Floats, Ints

TINY = 1e-12  # stands in for zero under a division
_BLOCK_ROWS = 1 << 16


def total(groups: Ints, values: Floats | Bools, size: int = 0) -> Floats:
    """The result has at least `size` groups."""
    return np.bincount(groups, values, size).astype(float, copy=False)


def blocks(length: int) -> list[slice]:
    """Of rows. Working arrays for one block stay in the processor's cache, and take no memory."""
    return [slice(start, start + _BLOCK_ROWS) for start in range(0, max(length, 1), _BLOCK_ROWS)]


def totals(groups: Ints, size: int, figures: Callable[[slice], list[Floats | Bools]]) -> Floats:
    """A row of `size` sums for each of the figures that a block of rows gives."""
    sums = np.zeros((1, size))
    for block in blocks(len(groups)):
        sums = sums + [total(groups[block], values, size) for values in figures(block)]
    return sums


def tally(groups: Ints, size: int = 0) -> Floats:
    return np.bincount(groups, minlength=size).astype(float)


def ratio(top: Floats, bottom: Floats) -> Floats:
    """Zero where there is nothing to divide by."""
    return np.divide(top, bottom, out=np.zeros(np.shape(top)), where=np.abs(bottom) > TINY)


def group_mean(groups: Ints, values: Floats | Bools, size: int = 0) -> Floats:
    return ratio(total(groups, values, size), tally(groups, size))


def demean(groups: Ints, values: Floats) -> Floats:
    """Each value less the mean of its group."""
    means = group_mean(groups, values)[groups]
    return np.subtract(values, means, out=means)


def as_groups(values: Floats | list[float]) -> Ints:
    """The same number for equal values."""
    return np.unique(values, return_inverse=True)[1]


def rows_by_group(groups: Ints, size: int) -> list[Ints]:
    # Small numbers are sorted by their digits, in linear time.
    order = np.argsort(groups.astype(np.min_scalar_type(size)), kind="stable")
    bounds = [0, *np.cumsum(np.bincount(groups, minlength=size)).tolist()]
    return [order[start:end] for start, end in pairwise(bounds)]
