import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from lifecycle.evidence.statistics.habits import Counts, habits

arms = st.tuples(st.integers(0, 3000), st.integers(0, 3000)).map(sorted)


def counts(pairs):
    return Counts(*np.array(pairs, float).T)


@given(st.lists(st.tuples(arms, arms), min_size=1, max_size=20))
def test_any_counts_give_chances_and_working_excludes_being_ignored(lessons):
    withheld, kept = zip(*lessons, strict=True)
    chances = habits(withheld=counts(withheld), kept=counts(kept))
    assert (np.array(chances) >= 0).all()
    assert (chances.works + chances.ignored <= 1 + 1e-9).all()


def test_sure_verdicts_are_right_as_often_as_they_claim_under_a_judge_that_errs():
    rng = np.random.default_rng(0)
    lessons, sessions, error = 2000, 40, 0.15
    works = rng.random(lessons) < 0.5
    unasked = np.where(works, rng.uniform(0.1, 0.7, lessons), rng.uniform(0.85, 1, lessons))
    asked = np.where(works, rng.uniform(0.9, 1, lessons), unasked)

    def judged(chance):
        followed = rng.binomial(sessions, error + (1 - 2 * error) * chance)
        return Counts(followed.astype(float), np.full(lessons, float(sessions)))

    chances = habits(withheld=judged(unasked), kept=judged(asked))
    is_sure = chances.works >= 0.9
    assert is_sure.sum() > 0.3 * works.sum()
    assert works[is_sure].mean() >= 0.9
