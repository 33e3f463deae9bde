"""Sessions with a lesson against sessions without it. This is confounded, and is shown to be compared with."""

from typing import NamedTuple

import numpy as np

from lifecycle.evidence.adjust import LARGE, SMALL, Block, fit
from lifecycle.evidence.stats import TINY, Estimate, demean, group_mean, ratio, total
from lifecycle.workspace.coins import Floats, Matches
from lifecycle.workspace.sessions import Sessions

LEAST_SESSIONS = 10
_MOST_SHARE = 0.95  # past this, the few sessions without the lesson are no comparison


class Observed(NamedTuple):
    raw_delta: float
    within: Estimate  # within category
    sessions: int
    skewed_to: str  # the category that holds far more than its share of them, if any
    one_day: bool


def leave_one_out(sessions: Sessions, grades: Floats, shown: Matches, size: int) -> list[Observed | None]:
    """For each lesson, the raw difference of means and its coefficient in a regression with the categories."""
    usable = sessions.observed & ~np.isnan(grades)
    if not usable.any():
        return [None] * size
    shown = shown[usable[shown.session]]
    category, names = sessions.any_category
    raw, within = np.zeros(len(grades)), np.zeros(len(grades))
    raw[usable], within[usable] = grades[usable] - grades[usable].mean(), demean(grades[usable], category[usable])
    everyone, number = usable.sum(), total(shown.lesson, None, size)
    raw_delta = ratio(total(shown.lesson, raw[shown.session], size), number * (1 - number / everyone))

    cells, at, in_cell = np.unique(
        shown.lesson * len(names) + category[shown.session], return_inverse=True, return_counts=True
    )
    in_category = total(category[usable], None, len(names))
    cell_lesson, cell_category = np.divmod(cells, len(names))
    information = total(cell_lesson, in_cell * (1 - in_cell / in_category[cell_category]), size)
    delta = ratio(total(shown.lesson, within[shown.session], size), information)
    pooled = np.maximum((within**2).sum() - delta**2 * information, 0) / max(everyone - len(names) - 1, 1)
    own = group_mean(shown.lesson, demean(within[shown.session], at) ** 2, size)
    error = np.sqrt(ratio(np.maximum(np.maximum(own, pooled), TINY), information))

    share, usual = in_cell / number[cell_lesson], in_category[cell_category] / everyone
    is_skewed = (share > 0.6) & (share > usual + 0.25)
    skews = {int(a): names[b] for a, b in zip(cell_lesson[is_skewed], cell_category[is_skewed], strict=True)}
    days = int(sessions.day.max()) + 1
    day_cells, on_day = np.unique(shown.lesson * days + sessions.day[shown.session], return_counts=True)
    on_all = total(sessions.day[usable], None, days)[day_cells % days]
    one_day = set((day_cells // days)[(on_day > 0.8 * number[day_cells // days]) & (on_all < everyone / 3)].tolist())

    enough = (number >= LEAST_SESSIONS) & (everyone - number >= LEAST_SESSIONS) & (number <= _MOST_SHARE * everyone)
    return [
        Observed(
            float(raw_delta[i]), Estimate(float(delta[i]), float(error[i])), int(n), skews.get(i, ""), i in one_day
        )
        if enough[i] and information[i] >= LEAST_SESSIONS / 3
        else None
        for i, n in enumerate(number)
    ]


def levels(sessions: Sessions, grades: Floats, matches: Matches, counted: Matches, size: int) -> tuple[Floats, Floats]:
    """How the sessions of each lesson's counted coins compare with the rest, net of other lessons; and the errors."""
    grades = np.where(sessions.observed, grades, np.nan)
    blocks = [
        Block(matches.session, matches.lesson, np.ones(len(matches)), SMALL),
        Block.of_factor(sessions.day, SMALL),
        *(Block.of_factor(sessions.labels[name].codes, LARGE) for name in ("recommended_category", "model")),
    ]
    residual, (own, *_) = fit(grades, blocks)
    graded = ~np.isnan(grades)
    level = group_mean(counted.lesson, residual[counted.session], size)
    level += group_mean(matches.lesson[graded[matches.session]], own[graded[matches.session]], size)
    number = np.maximum(total(counted.lesson, None, size), 1)
    others = np.maximum(graded.sum() - total(matches.lesson, graded[matches.session], size), 1)
    return level, np.sqrt((residual[graded].var() + TINY) * (1 / number + 1 / others))
