import numpy as np
import pytest
import statsmodels.api as sm
from hypothesis import given
from hypothesis import strategies as st
from statsmodels.sandbox.regression.gmm import IV2SLS

from lifecycle.evidence.statistics.contrast import contrast
from lifecycle.workspace.coins import Matches
from tests.support.repo import CATEGORIES, DROPOUT, RECORDS, Plant


def coins(kept, shown=None, epsilon=0.2):
    size = len(kept)
    shown = kept if shown is None else shown
    return Matches(
        np.arange(size),
        np.zeros(size, int),
        np.arange(size),
        kept,
        np.full(size, epsilon),
        kept,
        shown,
        np.empty(size, object),
    )


def test_the_effect_is_two_stage_least_squares():
    rng = np.random.default_rng(0)
    kept = rng.random(5000) > 0.2
    shown = kept | (rng.random(5000) < 0.3)
    grade = 0.5 - 0.08 * shown + rng.normal(0, 0.15, 5000)
    ours = contrast(
        coins(kept, shown), grade, np.zeros(5000, int), 1, pooled_variance=0.15**2
    ).effect(0)
    theirs = IV2SLS(grade, sm.add_constant(shown * 1.0), sm.add_constant(kept * 1.0)).fit()
    assert ours.delta == pytest.approx(theirs.params[1], abs=1e-10)
    assert ours.error == pytest.approx(theirs.bse[1], rel=0.03)


def test_the_report_agrees_with_statsmodels(repo):
    repo.simulate(
        3000,
        Plant("a", 0.3, -0.07),
        grade=lambda s: round(s.grade + 0.15 * (s.category == "code") - 0.1, 4),
    )
    lines, records, finding = repo.rows(DROPOUT), repo.rows(RECORDS), repo.findings()["a"]
    grade, kept = (
        np.array([row["trajectory_grade"] for row in records]),
        np.array([bool(row["matched"]) for row in lines]),
    )
    matched = kept | [bool(row["withheld"]) for row in lines]
    design = (
        np.column_stack(
            [kept, *([row["recommended_category"] == c for row in records] for c in CATEGORIES)]
        )
        * 1.0
    )
    causal, observed = sm.OLS(grade[matched], design[matched]).fit(), sm.OLS(grade, design).fit()
    assert [finding["causal"][key] for key in ("low", "high")] == pytest.approx(
        causal.conf_int()[0], abs=0.003
    )
    assert finding["observational"]["delta"] == pytest.approx(observed.params[0], abs=1e-6)
    assert finding["observational"]["raw_delta"] == pytest.approx(
        grade[kept].mean() - grade[~kept].mean(), abs=1e-6
    )


@given(st.integers(0, 2**32), st.floats(-1, 1), st.floats(0.05, 0.95))
def test_a_constant_added_to_the_grade_changes_nothing_and_one_added_to_an_arm_is_the_effect(
    seed, shift, epsilon
):
    rng = np.random.default_rng(seed)
    kept, grade, groups = np.arange(40) % 3 > 0, rng.random(40), np.zeros(40, int)
    plain, moved, treated = (
        contrast(coins(kept, epsilon=epsilon), y, groups, 1, pooled_variance=0.08)
        for y in (grade, grade + shift, grade + shift * kept)
    )
    assert moved.difference == pytest.approx(plain.difference)
    assert treated.difference == pytest.approx(plain.difference + shift)
    assert moved.error == pytest.approx(plain.error) == treated.error
