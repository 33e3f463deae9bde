"""Whether the two arms are what the coins should have made them."""

import math
from typing import NamedTuple

import numpy as np

from lifecycle.evidence.statistics.arrays import tally, total
from lifecycle.evidence.statistics.significance import Z_ALARM, share_z
from lifecycle.text import percent
from lifecycle.workspace.coins import Bools, Ints, Matches

# By judgement. With enough coins any difference is significant, so it must be large too.
_MISMATCH = 0.1  # of the expected number withheld
_UNEVEN_GRADING = 0.05  # between the arms' graded shares


class _Counts(NamedTuple):
    coins: float
    withheld: float
    expected_withheld: float
    graded: float
    graded_withheld: float


def unfair_groups(
    coins: Matches, graded: Bools, groups: Ints, *, what: str = "grades"
) -> dict[int, str]:
    """The cause, for each group of coins that cannot be trusted.

    `graded` says for each coin whether it has `what`: a grade, or a check.
    """
    columns = [
        tally(groups),
        total(groups, ~coins.kept),
        total(groups, coins.epsilon),
        total(groups, graded),
        total(groups, graded & ~coins.kept),
    ]
    causes = {}
    for group, row in enumerate(np.column_stack(columns).tolist()):
        counts = _Counts(*row)
        cause = _sample_ratio_mismatch(counts) or _uneven_grading(counts, what)
        if cause:
            causes[group] = cause
    return causes


def _sample_ratio_mismatch(counts: _Counts) -> str:
    expected = counts.expected_withheld
    if abs(counts.withheld - expected) <= _MISMATCH * expected:
        return ""
    if abs(share_z(counts.withheld, expected, counts.coins)) <= Z_ALARM:
        return ""
    return (
        f"the withheld share is {percent(counts.withheld / counts.coins)} where the logged rate is "
        f"{percent(expected / counts.coins)} (a sample ratio mismatch: lines of one arm are lost, "
        "or the rate is wrong)"
    )


def _uneven_grading(counts: _Counts, what: str) -> str:
    kept = counts.coins - counts.withheld
    if not (kept and counts.withheld and 0 < counts.graded < counts.coins):
        return ""
    of_kept = (counts.graded - counts.graded_withheld) / kept
    of_withheld = counts.graded_withheld / counts.withheld
    # The withheld arm is part of the whole that it is compared with, which narrows its spread.
    expected = counts.withheld * counts.graded / counts.coins
    z = share_z(counts.graded_withheld, expected, counts.withheld) * math.sqrt(counts.coins / kept)
    if abs(z) <= Z_ALARM or abs(of_kept - of_withheld) <= _UNEVEN_GRADING:
        return ""
    return (
        f"{what} are missing for {percent(1 - of_kept)} of kept sessions but "
        f"{percent(1 - of_withheld)} of withheld ones, so the graded sessions of the two arms are "
        "not alike"
    )
