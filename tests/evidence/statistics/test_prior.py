import numpy as np
from scipy import stats

from lifecycle.evidence.statistics.prior import Figures, posterior


def test_chances_are_calibrated_when_levels_mislead():
    rng = np.random.default_rng(3)
    truth, error = np.where(rng.random(3000) < 0.1, -0.1, 0), np.full(3000, 0.035)
    level = 0.8 * truth + rng.normal(0, 0.2, 3000)
    chances = posterior(
        Figures(
            truth + rng.normal(0, error),
            error,
            level,
            error / 2,
            np.full(3000, 0.8),
            np.full(3000, np.nan),
        ),
        smallest_effect=0.02,
    )
    assert (chances.harms > 0.8).sum() > 80
    assert np.mean(truth[chances.harms > 0.8] == 0) < 0.1


def test_one_lucky_lesson_is_not_believed_in_a_corpus_that_does_nothing():
    error = np.full(300, 0.035)
    effect = error * stats.norm.ppf((np.arange(300) + 0.5) / 300)
    effect[0] = -3.3 * error[0]
    level = np.random.default_rng(0).normal(0, 0.2, 300)
    figures = Figures(effect, error, level, error / 2, np.full(300, 0.8), np.full(300, np.nan))
    assert posterior(figures, smallest_effect=0.02).harms[0] < 0.2


def test_the_same_figures_count_for_more_where_the_agent_does_what_a_lesson_says():
    rng = np.random.default_rng(0)
    error = np.full(40, 0.04)
    effect = rng.normal(0, error)
    effect[:3] = 0.11
    works = np.r_[1.0, np.nan, 0.0, rng.random(37) < 0.5]
    figures = Figures(effect, error, rng.normal(0, 0.2, 40), error, np.full(40, 0.5), works)
    if_it_works, unchecked, if_it_does_not = posterior(figures, smallest_effect=0.02).helps[:3]
    assert if_it_works > unchecked > if_it_does_not
    assert if_it_works > 2 * if_it_does_not
