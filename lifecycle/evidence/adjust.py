"""Takes out of each grade what can be told without it."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from lifecycle.evidence.stats import TINY, total
from lifecycle.workspace.coins import Bools, Floats, Ints

SMALL, LARGE = 0.045, 0.15  # how far one lesson or day, and one category or model, is expected to move a grade
_STEPS = 40


class Block(NamedTuple):
    """Some columns of a sparse design, as one entry for each value that is not zero."""

    session: Ints
    column: Ints
    value: Floats
    spread: float

    @classmethod
    def of_factor(cls, codes: Ints, spread: float) -> "Block":
        return cls(np.arange(len(codes)), codes, np.ones(len(codes)), spread)


class Fit(NamedTuple):
    residual: Floats  # by session; 0 where it has no grade
    parts: list[Floats]  # for each entry of each block, its share of its session's prediction


def fit(grades: Floats, blocks: Sequence[Block]) -> Fit:
    """Ridge regression by conjugate gradients, in time linear in the entries.

    Residuals and parts leave their own session out, so that no session's noise is fitted to itself. That step uses
    the diagonal of the normal matrix, which is exact when the columns are orthogonal, as independent coins nearly are.
    """
    graded: Bools = ~np.isnan(grades)
    size = len(grades)
    target = np.where(graded, grades - grades[graded].mean(), 0.0)
    widths = [int(block.column.max(initial=-1)) + 1 for block in blocks]
    offsets = np.cumsum([0, *widths])
    all_rows = np.concatenate([block.session for block in blocks])
    all_values = np.concatenate([block.value for block in blocks]) * graded[all_rows]
    used = np.flatnonzero(all_values)
    rows, values = all_rows[used], all_values[used]
    columns = np.concatenate([block.column + offset for block, offset in zip(blocks, offsets, strict=False)])[used]
    width = int(offsets[-1])
    penalty = np.repeat([(grades[graded].var() + TINY) / block.spread**2 for block in blocks], widths)

    def predict(weights: Floats) -> Floats:
        return total(rows, values * weights.take(columns), size)

    def project(vector: Floats) -> Floats:
        return total(columns, values * vector.take(rows), width)

    diagonal = total(columns, values**2, width) + penalty
    weights, remainder = np.zeros(width), project(target)
    direction = remainder / diagonal
    energy = start = remainder @ direction
    for _ in range(_STEPS):
        if energy <= 1e-5 * start:
            break
        image = project(predict(direction)) + penalty * direction
        step = energy / (direction @ image)
        weights, remainder = weights + step * direction, remainder - step * image
        energy, previous = remainder @ (remainder / diagonal), energy
        direction = remainder / diagonal + energy / previous * direction

    pull = values**2 / np.maximum(diagonal[columns] - values**2, TINY)
    fitted_residual = target - predict(weights)
    residual = fitted_residual * (1 + np.minimum(total(rows, pull, size), 3))
    parts = np.zeros(len(all_rows))
    parts[used] = values * weights[columns] - pull * fitted_residual[rows]
    return Fit(residual, np.split(parts, np.cumsum([len(block.session) for block in blocks])[:-1]))
