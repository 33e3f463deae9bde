"""The causal effect of every lesson on one grade."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from lifecycle.evidence.adjust import LARGE, SMALL, Block, fit
from lifecycle.evidence.contrast import Contrasts, Tails, contrast
from lifecycle.evidence.observational import levels
from lifecycle.evidence.prior import Posterior, posterior
from lifecycle.evidence.stats import TINY, Estimate, group_mean, rows_by_group, total
from lifecycle.workspace.coins import Bools, Floats, Ints, Matches
from lifecycle.workspace.records import KNOWN_BEFOREHAND
from lifecycle.workspace.sessions import Sessions

_ENTANGLED = 4.5  # z-score past which a coin visibly predicts what it is adjusted by


@dataclass
class Model:
    """Graded coins, each with its session's grade less all that does not come from this coin."""

    coins: Matches
    grade: Floats
    outcome: Floats
    residual: Floats  # by session, with the effects of all coins left in
    variance: float

    def contrast(self, rows: Bools | Ints, groups: Ints, size: int) -> Contrasts:
        """`groups` has one entry for each of all the coins."""
        return contrast(self.coins[rows], self.outcome[rows], groups[rows], size, pooled=self.variance)

    def effect(self, rows: Bools | Ints) -> Estimate | None:
        return self.contrast(rows, np.zeros(len(self.coins), np.intp), 1).effect(0)


def fit_model(sessions: Sessions, grades: Floats, matches: Matches) -> Model:
    """Adjusts for what was known before the first coin, and for the other coins. Never for a result of the session."""
    graded = ~np.isnan(grades)
    coins = matches[matches.is_coin & graded[matches.session]]
    if not len(coins):
        return Model(coins, np.zeros(0), np.zeros(0), np.zeros(len(grades)), 0.0)
    known = [Block.of_factor(sessions.day, SMALL), Block.of_factor(sessions.day // 7, SMALL)]
    factors = [sessions.labels[name] for name in KNOWN_BEFOREHAND]
    known += [Block.of_factor(factor.codes, LARGE) for factor in factors if len(factor.names) > 1]
    early = matches.at_start
    opening = Block(matches.session[early], matches.lesson[early], np.ones(early.sum()), SMALL)
    residual, (own, *_) = fit(grades, [Block(coins.session, coins.lesson, coins.centred, SMALL), opening, *known])
    grade, outcome = grades[coins.session], residual[coins.session] + own

    # The adjustment is fair only while it is independent of the coin. Where a log ties lessons to each other (one
    # coin for several, or one lesson setting off another), it is not, and those lessons are adjusted for less.
    taken_out = grade - outcome
    check = contrast(coins, taken_out, coins.lesson, 0, pooled=float(taken_out.var()))
    entangled = check.measured & (np.abs(check.difference) > _ENTANGLED * check.error)
    if entangled.any():
        outcome = np.where(entangled[coins.lesson], fit(grades, known).residual[coins.session], outcome)
    variance = max(float(residual[coins.session].var()), TINY)
    return Model(coins, grade, outcome, residual + total(coins.session, own, len(grades)), variance)


class Effects:
    """Each lesson's effect, on the coins that still speak for the lesson as it is now."""

    def __init__(
        self,
        sessions: Sessions,
        grades: Floats,
        matches: Matches,
        rewritten: Floats,
        narrowed: Floats,
        min_effect: float,
    ) -> None:
        """`rewritten` and `narrowed` hold each lesson's time of that, or minus infinity."""
        self._data = sessions, grades, matches
        self._min_effect, self.size = min_effect, len(rewritten)
        self.model = model = fit_model(sessions, grades, matches)
        time, lesson = sessions.time[model.coins.session], model.coins.lesson
        self.since = rewritten
        self.counted: Bools = time >= rewritten[lesson]
        self.contrasts = model.contrast(self.counted, lesson, self.size)
        if (narrowed > rewritten).any():
            # Harm done through a removed keyword says nothing of the rest. Evidence of help still stands.
            after = model.contrast(self.counted & (time >= narrowed[lesson]), lesson, self.size)
            helped = (self.contrasts.z > 2) & (after.z > -2)
            self.since = np.where(helped, rewritten, np.maximum(rewritten, narrowed))
            self.counted = time >= self.since[lesson]
            self.contrasts = model.contrast(self.counted, lesson, self.size)
        self._widen_for_skew()

    def rows(self, lesson: int) -> Ints:
        """The lesson's counted coins, as positions in the model's."""
        return self._by_lesson[lesson]

    @cached_property
    def _by_lesson(self) -> list[Ints]:
        rows = np.flatnonzero(self.counted)
        return [rows[own] for own in rows_by_group(self.model.coins.lesson[rows], self.size)]

    def _widen_for_skew(self) -> None:
        z = self.contrasts.z
        notable = np.flatnonzero(self.contrasts.measured & (np.abs(z) > 1.5))
        if len(notable):
            tails, centred = Tails(self.model.residual[self.model.coins.session]), self.model.coins.centred
            for lesson in notable.tolist():
                self.contrasts.error[lesson] *= z[lesson] / tails.correct(z[lesson], centred[self.rows(lesson)])

    @cached_property
    def levels(self) -> tuple[Floats, Floats]:
        return levels(*self._data, self.model.coins[self.counted], self.size)

    @cached_property
    def posterior(self) -> Posterior:
        """Zero for lessons that are not measured."""
        result = Posterior(np.zeros(self.size), np.zeros(self.size), np.zeros(self.size))
        contrasts, measured = self.contrasts, self.contrasts.measured
        if measured.any():
            coins = self.model.coins[self.counted]
            figures = [contrasts.difference / contrasts.gap, contrasts.error / contrasts.gap]
            figures += [*self.levels, group_mean(coins.lesson, coins.shown, self.size)]
            fitted = posterior(*(figure[measured] for figure in figures), min_effect=self._min_effect)
            for whole, part in zip(result, fitted, strict=True):
                whole[measured] = part
        return result
