import numpy as np
import pytest

from lifecycle.evidence.statistics.effects import Restarts, measure_effects
from lifecycle.workspace.load import load_workspace
from lifecycle.workspace.metrics import GRADE, MAIN, Metric
from lifecycle.workspace.times import Window


def test_a_metric_with_another_range_and_direction_gives_the_same_effect(harmful):
    workspace = load_workspace(str(harmful.root), Window())
    never = np.full(1, -np.inf)

    def effect(metric, values):
        effects = measure_effects(
            metric,
            values,
            workspace.sessions,
            workspace.matches,
            Restarts(never, never),
            np.full(1, np.nan),
        )
        return effects.contrasts.effect(0)

    grades = workspace.sessions.grades[MAIN]
    cost = Metric("cost", lowest=10, highest=110, higher_is_better=False, smallest_effect=0.02)
    assert effect(GRADE, grades).high < 0
    assert effect(cost, 110 - 100 * grades) == pytest.approx(effect(GRADE, grades))
