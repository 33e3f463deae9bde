"""Sessions with a lesson against sessions without it. Such a comparison is confounded."""

from typing import NamedTuple

import numpy as np

from lifecycle.evidence.statistics.arrays import TINY, demean, group_mean, ratio, tally, total
from lifecycle.evidence.statistics.estimate import Estimate
from lifecycle.evidence.statistics.ridge import LARGE_SPREAD, SMALL_SPREAD, Term, fit
from lifecycle.evidence.statistics.significance import Z_99_ONE_SIDED, share_z
from lifecycle.workspace.coins import Bools, Floats, Ints, Matches, Pairs, picked
from lifecycle.workspace.sessions import Sessions

# All by judgement.
_LEAST_SESSIONS = 10  # with the lesson, and without it
_LEAST_INFORMATION = _LEAST_SESSIONS / 3  # what is left of those within categories
_MOST_SHARE = 0.95  # past this, the few sessions without the lesson are no comparison
_SKEWED_SHARE = 0.6  # of a lesson's sessions in one category,
_SKEWED_EXCESS = 0.25  # and this much more than that category's share of all
_ONE_DAY_SHARE = 0.8  # of a lesson's sessions on one day,
_ORDINARY_DAY_SHARE = 1 / 3  # which has less than this share of all


class Observed(NamedTuple):
    raw_delta: float
    within: Estimate  # within category
    sessions: int
    skewed_to: str = ""  # the category that holds far more than its share of them, if any
    one_day: bool = False


class Levels(NamedTuple):
    level: Floats
    error: Floats


class _Cells(NamedTuple):
    """The pairs of a lesson and a group of sessions that occur."""

    lesson: Ints
    group: Ints
    matches: Ints
    of_match: Ints  # the cell of each match


def leave_one_out(
    sessions: Sessions, grades: Floats, shown: Pairs, size: int
) -> list[Observed | None]:
    """For each lesson, its coefficient in a regression of the grade on it and the categories.

    delta = sum(x y) / sum(x^2), where x says whether a session had the lesson, and both x and the
    grade y are centred within categories, and apart for each judge.
    The error is sqrt(s^2 / sum(x^2)), for the larger of the
    pooled variance and that of the lesson's own sessions.

    Assumes, for a causal reading, that sessions with and without it are alike. They seldom are.
    Reference: `statsmodels.regression.linear_model.OLS`, which the tests compare with.
    """
    usable = sessions.observed & ~np.isnan(grades)
    if not usable.any():
        return [None] * size
    is_usable = usable[shown.session]
    shown = Pairs(picked(shown.session, is_usable), picked(shown.lesson, is_usable))
    everyone = int(usable.sum())
    with_it = tally(shown.lesson, size)
    excess = total(shown.lesson, (grades - grades[usable].mean())[shown.session], size)
    raw_delta = ratio(excess, with_it * (1 - with_it / everyone))
    delta, error, information = _within_categories(sessions, grades, usable, shown, size)

    is_enough = np.minimum(with_it, everyone - with_it) >= _LEAST_SESSIONS
    is_enough &= with_it <= _MOST_SHARE * everyone
    is_enough &= information >= _LEAST_INFORMATION
    skews = _skews(sessions, usable, shown)
    on_one_day = _on_one_day(sessions, usable, shown)
    results: list[Observed | None] = [None] * size
    for lesson in np.flatnonzero(is_enough).tolist():
        results[lesson] = Observed(
            raw_delta=float(raw_delta[lesson]),
            within=Estimate(float(delta[lesson]), float(error[lesson])),
            sessions=int(with_it[lesson]),
            skewed_to=skews.get(lesson, ""),
            one_day=lesson in on_one_day,
        )
    return results


def _within_categories(
    sessions: Sessions, grades: Floats, usable: Bools, shown: Pairs, size: int
) -> tuple[Floats, Floats, Floats]:
    """By lesson: the coefficient, its error, and sum(x^2)."""
    category = sessions.strata
    centred = np.zeros(len(grades))
    centred[usable] = demean(category[usable], grades[usable])
    cells = _cells(shown, category)
    share_with_it = cells.matches / tally(category[usable])[cells.group]
    information = total(cells.lesson, cells.matches * (1 - share_with_it), size)
    delta = ratio(total(shown.lesson, centred[shown.session], size), information)

    freedom = max(usable.sum() - (category.max() + 1) - 1, 1)
    pooled_variance = np.maximum((centred**2).sum() - delta**2 * information, 0) / freedom
    own_residuals = demean(cells.of_match, centred[shown.session])
    own_variance = group_mean(shown.lesson, np.square(own_residuals, out=own_residuals), size)
    variance = np.maximum(np.maximum(own_variance, pooled_variance), TINY)
    return delta, np.sqrt(ratio(variance, information)), information


def _cells(shown: Pairs, group_of_session: Ints) -> _Cells:
    groups = int(group_of_session.max()) + 1
    pairs = group_of_session[shown.session]
    pairs += shown.lesson * groups
    counts = np.bincount(pairs)
    distinct = np.flatnonzero(counts)
    of_match = (np.cumsum(counts > 0) - 1)[pairs]
    return _Cells(distinct // groups, distinct % groups, counts[distinct], of_match)


def _shares(cells: _Cells, group_of_usable: Ints) -> tuple[Floats, Floats]:
    """Each cell's share of its lesson's sessions, and its group's share of all sessions."""
    own = cells.matches / total(cells.lesson, cells.matches.astype(float))[cells.lesson]
    usual = tally(group_of_usable)[cells.group] / len(group_of_usable)
    return own, usual


def _skews(sessions: Sessions, usable: Bools, shown: Pairs) -> dict[int, str]:
    category, names = sessions.any_category
    cells = _cells(shown, category)
    own, usual = _shares(cells, category[usable])
    skews = {}
    for cell in np.flatnonzero((own > _SKEWED_SHARE) & (own > usual + _SKEWED_EXCESS)):
        matches = cells.matches[cell] / own[cell]
        if share_z(cells.matches[cell], usual[cell] * matches, matches) > Z_99_ONE_SIDED:
            skews[int(cells.lesson[cell])] = names[cells.group[cell]]
    return skews


def _on_one_day(sessions: Sessions, usable: Bools, shown: Pairs) -> set[int]:
    cells = _cells(shown, sessions.day)
    own, usual = _shares(cells, sessions.day[usable])
    return set(cells.lesson[(own > _ONE_DAY_SHARE) & (usual < _ORDINARY_DAY_SHARE)].tolist())


def levels(
    sessions: Sessions, grades: Floats, matches: Matches, counted: Pairs, size: int
) -> Levels:
    """How the sessions of each lesson's counted coins compare with the rest.

    level = the lesson's coefficient in a ridge regression on all matches, the day, the category
    and the model, plus the mean residual of those sessions, which undoes the shrinking.
    error = sqrt(s^2 (1 / n + 1 / m)), for its n sessions and the m others.

    Assumes nothing causal: the prior learns how far levels mislead.
    Reference: that of `fit`.
    """
    grades = np.where(sessions.observed, grades, np.nan)
    graded = ~np.isnan(grades)
    terms = [
        Term.of_indicators(matches.session, matches.lesson, SMALL_SPREAD),
        Term.of_factor(sessions.day, SMALL_SPREAD),
        Term.of_factor(sessions.labels["recommended_category"].codes, LARGE_SPREAD),
        Term.of_factor(sessions.labels["model"].codes, LARGE_SPREAD),
    ]
    if len(sessions.judge.names) > 1:
        terms.append(Term.of_factor(sessions.judge.codes, LARGE_SPREAD))
    residual, own_share = fit(grades, terms)
    has_grade = graded[matches.session]
    level = group_mean(counted.lesson, residual[counted.session], size)
    level += group_mean(matches.lesson[has_grade], own_share[has_grade], size)
    with_it = np.maximum(tally(counted.lesson, size), 1)
    without_it = np.maximum(graded.sum() - total(matches.lesson, has_grade, size), 1)
    variance = residual[graded].var() + TINY
    return Levels(level, np.sqrt(variance * (1 / with_it + 1 / without_it)))
