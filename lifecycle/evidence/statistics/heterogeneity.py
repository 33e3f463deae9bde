"""Whether a lesson's effect differs between slices of the sessions."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from lifecycle.evidence.statistics.arrays import ratio
from lifecycle.evidence.statistics.contrast import Contrasts
from lifecycle.evidence.statistics.effects import Effects
from lifecycle.evidence.statistics.significance import chi_square_discoveries
from lifecycle.workspace.coins import Bools, Floats, Ints

# By judgement. The rate is strict, as a corpus is tested every week.
FALSE_DISCOVERY_RATE = 0.02
_LEAST_PER_ARM = 8  # for a slice's error to be trusted as a weight

_LEAST_SCALE = 1e-9  # guards a division


@dataclass(frozen=True)
class Split:
    """A table of lessons by slices."""

    cells: Contrasts  # row by row
    z: Floats  # as a table; 0 where a cell is too small
    q: Floats  # the rest are by lesson
    freedom: Ints
    scale: Floats

    def cell(self, lesson: int, slice_: int) -> int:
        return int(lesson * self.z.shape[1] + slice_)

    @cached_property
    def differs(self) -> Bools:
        return chi_square_discoveries(self.q, self.freedom, rate=FALSE_DISCOVERY_RATE)

    @cached_property
    def variance(self) -> Floats:
        """Between slices: a lesson's own if they differ, else that of all such lessons together."""
        excess = self.q - self.freedom
        alike = ~self.differs
        usual = excess[alike].sum() / max(self.scale[alike].sum(), _LEAST_SCALE)
        return np.where(self.differs, ratio(excess, self.scale), usual).clip(0)


def split(effects: Effects, slice_of_session: Ints, slices: int) -> Split:
    """Cochran's test, and DerSimonian and Laird's variance between slices.

    With weights w = 1 / error^2, Q = sum w (d - mean)^2 is chi-square with k - 1 degrees of
    freedom for k slices. The variance is (Q - (k - 1)) / (sum w - sum w^2 / sum w).

    Assumes independent slices with known errors.
    Reference: `statsmodels.stats.meta_analysis.combine_effects`, with `method_re="dl"`.
    """
    coins = effects.model.coins
    table = (effects.size, slices)
    cell_of_coin = slice_of_session[coins.session]
    cell_of_coin += coins.lesson * slices
    cells = effects.model.contrast(effects.counted, cell_of_coin, effects.size * slices)
    usable = cells.measured & (cells.smaller_arm >= _LEAST_PER_ARM)

    weight = ratio(usable.astype(float), cells.error**2).reshape(table)
    difference = cells.difference.reshape(table)
    total_weight = weight.sum(axis=1)
    mean = ratio((weight * difference).sum(axis=1), total_weight)
    return Split(
        cells=cells,
        z=difference * np.sqrt(weight),
        q=(weight * (difference - mean[:, None]) ** 2).sum(axis=1),
        freedom=np.maximum(usable.reshape(table).sum(axis=1) - 1, 0),
        scale=total_weight - ratio((weight**2).sum(axis=1), total_weight),
    )
