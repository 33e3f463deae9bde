import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from lifecycle.evidence.statistics.significance import discoveries, upper_tail
from lifecycle.evidence.statistics.skew import corrected_z, shape_of


def test_skew_is_not_taken_for_significance():
    rng = np.random.default_rng(2)
    centred = np.r_[np.full(4, -0.8), np.full(16, 0.2)]
    assert corrected_z(
        3.0, centred, shape_of(rng.normal(size=20000), np.ones(20000))
    ) == pytest.approx(3.0, abs=0.1)
    assert (
        corrected_z(4.0, centred, shape_of((rng.random(20000) < 0.97) * 1.0, np.ones(20000))) < 2.8
    )


@given(st.lists(st.floats(0, 1), min_size=1, max_size=30))
def test_discoveries_agree_with_scipy(p_values):
    assert list(discoveries(np.array(p_values), rate=0.0731)) == list(
        np.atleast_1d(stats.false_discovery_control(p_values)) <= 0.0731
    )


@given(st.floats(-30, 30))
def test_tail_areas_agree_with_scipy(z):
    assert upper_tail(z) == pytest.approx(stats.norm.sf(z), rel=1e-9, abs=0)
