"""Graded coins, with the noise that can be explained taken out of their grades."""

from dataclasses import dataclass, replace

import numpy as np

from lifecycle.evidence.statistics.arrays import TINY, group_mean, tally, total
from lifecycle.evidence.statistics.contrast import (
    LEAST_COMPLIANCE,
    Contrasts,
    contrast,
    is_enough,
)
from lifecycle.evidence.statistics.estimate import Estimate, slope
from lifecycle.evidence.statistics.ridge import LARGE_SPREAD, SMALL_SPREAD, Fit, Term, fit
from lifecycle.evidence.statistics.significance import Z_ALARM
from lifecycle.workspace.coins import Bools, Floats, Ints, Matches, Pairs, picked
from lifecycle.workspace.records import KNOWN_BEFOREHAND
from lifecycle.workspace.sessions import Sessions
from lifecycle.workspace.times import DAYS_IN_A_WEEK


@dataclass(frozen=True)
class Model:
    coins: Matches
    grade: Floats  # for each coin, that of its session
    outcome: Floats  # that grade, less all that does not come from this coin
    residual: Floats  # by session, with the effects of all coins left in
    variance: float

    def contrast(self, rows: Bools | Ints, groups: Ints, size: int) -> Contrasts:
        """`groups` has one entry for each of all the coins."""
        outcome = picked(self.outcome, rows)
        return contrast(
            self.coins[rows], outcome, picked(groups, rows), size, pooled_variance=self.variance
        )

    def effect(self, rows: Bools | Ints) -> Estimate | None:
        """Of some coins of one lesson."""
        one_group = np.zeros(len(self.coins), np.intp)
        return self.contrast(rows, one_group, 1).effect(0)

    def pooled_effect(self, rows: Bools) -> Estimate | None:
        """The mean effect of showing one more of several lessons.

        It is the slope of a session's residual on the sum of its centred coins, divided by the
        compliance. The session is the unit, as its coins share a grade.

        Assumes that lessons add up, and what `contrast` assumes.
        References: those of `contrast` and `regress`.
        """
        coins = self.coins[rows]
        if not is_enough(int(coins.kept.sum()), int((~coins.kept).sum())):
            return None
        has_coin = tally(coins.session, len(self.residual)) > 0
        instrument = total(coins.session, coins.centred, len(self.residual))[has_coin]
        if np.ptp(instrument) == 0:
            return None
        compliance = coins.shown[coins.kept].mean() - coins.shown[~coins.kept].mean()
        by_coin = slope(instrument, self.residual[has_coin])
        return by_coin.scaled(1 / max(float(compliance), LEAST_COMPLIANCE))


def fit_model(sessions: Sessions, grades: Floats, matches: Matches) -> Model:
    """Covariate adjustment, which makes an effect more precise and leaves it unbiased.

    outcome = grade - f(labels, day, lessons matched at the first event, the other coins), for the
    ridge regression f.

    Assumes that each of those is independent of the coin. So nothing that results from the session
    may be among them: not its inferred category, and not the lessons that matched later.
    Reference: that of `fit`.
    """
    graded = ~np.isnan(grades)
    coins = matches[matches.is_coin & graded[matches.session]]
    if not len(coins):
        return Model(coins, np.zeros(0), np.zeros(0), np.zeros(len(grades)), 0.0)
    labels = [*_time_terms(sessions), *_setting_terms(sessions)]
    residual, own_effect = _fit_with_lessons(grades, coins, matches.pairs(matches.at_start), labels)
    variance = max(float(residual[coins.session].var()), TINY)
    with_own_effects = residual + total(coins.session, own_effect, len(grades))
    outcome = np.add(own_effect, residual[coins.session], out=own_effect)

    dependent = _predicts_its_adjustment(coins, grades[coins.session] - outcome)
    if dependent.any():
        by_labels_alone = fit(grades, labels).residual[coins.session]
        outcome = np.where(dependent[coins.lesson], by_labels_alone, outcome)
    model = Model(coins, grades[coins.session], outcome, with_own_effects, variance)
    if coins.is_first_of_its_coin.all():
        return model
    return _with_shared_coins_once(model, sessions, grades)


def _fit_with_lessons(grades: Floats, coins: Matches, early: Pairs, labels: list[Term]) -> Fit:
    own_coins = Term(coins.session, coins.lesson, coins.centred, SMALL_SPREAD)
    matched_early = Term.of_indicators(early.session, early.lesson, SMALL_SPREAD)
    return fit(grades, [own_coins, matched_early, *labels])


def _with_shared_coins_once(model: Model, sessions: Sessions, grades: Floats) -> Model:
    """A coin that several sessions share becomes one row, with the mean of their outcomes.

    Such a session must not be predicted from its day or its other coins: those would be learnt from
    the sessions beside it, which had the same coin.
    Reference: the analysis of a cluster-randomized trial by cluster-level summaries.
    """
    coins = model.coins
    number = coins.coin_numbers
    is_shared = tally(number)[number] > 1
    everyone = Term.of_factor(np.zeros(len(grades), np.intp), LARGE_SPREAD)
    plain = fit(grades, [everyone, *_setting_terms(sessions)]).residual
    has_a_shared_coin = np.isin(coins.lesson, coins.lesson[is_shared])
    outcome = np.where(has_a_shared_coin, plain[coins.session], model.outcome)
    residual = model.residual.copy()
    residual[coins.session[is_shared]] = plain[coins.session[is_shared]]

    first = coins.is_first_of_its_coin
    means = group_mean(number, outcome)[number]
    once = replace(coins, shown=total(number, coins.shown)[number] > 0)
    return Model(
        coins=once[first],
        grade=group_mean(number, model.grade)[number][first],
        outcome=means[first],
        residual=residual,
        variance=max(model.variance, float(means[first & has_a_shared_coin].var())),
    )


def _time_terms(sessions: Sessions) -> list[Term]:
    return [
        Term.of_factor(sessions.day, SMALL_SPREAD),
        Term.of_factor(sessions.day // DAYS_IN_A_WEEK, SMALL_SPREAD),
    ]


def _setting_terms(sessions: Sessions) -> list[Term]:
    terms = []
    for factor in [*(sessions.labels[name] for name in KNOWN_BEFOREHAND), sessions.judge]:
        if len(factor.names) > 1:
            terms.append(Term.of_factor(factor.codes, LARGE_SPREAD))
    return terms


def _predicts_its_adjustment(coins: Matches, adjustment: Floats) -> Bools:
    """By lesson. It happens where one coin serves several lessons, or one sets off another."""
    check = contrast(coins, adjustment, coins.lesson, 0, pooled_variance=float(adjustment.var()))
    return check.measured & (np.abs(check.difference) > Z_ALARM * check.error)
