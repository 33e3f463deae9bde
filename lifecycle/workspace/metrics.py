"""What a session is measured by.

Estimators and actions know only the *standard scale*, which runs from 0 to 1 and on which higher
is better. A metric says how its own values map to that.
"""

from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from lifecycle.workspace.coins import Floats

MAIN = "grade"  # the name of the configured grade among a session's dimensions
ACTIVITY = "activity"
LARGEST_EFFECT = 1.0  # on the standard scale


class Metric(NamedTuple):
    name: str
    lowest: float
    highest: float
    higher_is_better: bool
    smallest_effect: float  # that is worth acting on, on the standard scale

    @property
    def decides(self) -> bool:
        """A count of commits is shown, and no verdict or proposal rests on it."""
        return self.name != ACTIVITY

    @property
    def range(self) -> str:
        return f"from {self.lowest:g} to {self.highest:g}"

    def contains(self, value: float) -> bool:
        return self.lowest <= value <= self.highest

    def standardised(self, values: "Floats") -> "Floats":
        share = (values - self.lowest) / (self.highest - self.lowest)
        return share if self.higher_is_better else 1 - share


# Every dimension of a grade has this form. `min_effect` in config.toml sets the smallest effect.
GRADE = Metric(MAIN, lowest=0, highest=1, higher_is_better=True, smallest_effect=0.02)

# Usage is measured by its logarithm. By judgement, this span of that is the standard scale, on
# which real sessions' usage then spreads about as much as their grades.
USAGE_SPAN = 5.0
LEAST_USAGE = 0.5  # stands in for none, which has no logarithm
_SMALLEST_SAVING = 0.05


def usage_metric(name: str) -> Metric:
    smallest_effect = _SMALLEST_SAVING / USAGE_SPAN
    return Metric(name, 0, USAGE_SPAN, higher_is_better=False, smallest_effect=smallest_effect)
