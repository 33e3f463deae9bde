"""What the lessons do together. This has power where single lessons have none."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from lifecycle.evidence.analysis import Analysis
from lifecycle.evidence.contrast import LEAST_COINS, is_enough
from lifecycle.evidence.effects import Model
from lifecycle.evidence.stats import Estimate, demean, regress, total
from lifecycle.workspace.coins import Bools, Floats, Ints
from lifecycle.workspace.records import MAIN

_POWER = 2.8  # errors that an effect must span to be found four times in five


class Bucket(NamedTuple):
    name: str
    sessions: int
    difference: Estimate | None  # from the first bucket


class Resolution(NamedTuple):
    distinct: int
    commonest: float
    commonest_share: float
    smallest_overall: float | None  # the smallest detectable effect
    smallest_per_lesson: float | None  # for the median measured lesson

    @property
    def coarse(self) -> bool:
        return self.distinct < 5 or self.commonest_share > 0.4


class Tokens(NamedTuple):
    """Per session."""

    all: float
    no_effect: float  # on lessons with that verdict
    likely_no_effect: float  # on measured lessons, each weighed by the chance that it does nothing


@dataclass
class Ensemble:
    effect: Estimate | None
    by_dimension: dict[str, Estimate]
    dose_response: list[Bucket]
    high_value: list[Bucket]
    resolution: Resolution | None
    tokens: Tokens
    bundles: dict[str, tuple[int, Estimate | None]]


def pooled_effect(model: Model, rows: Bools) -> Estimate | None:
    """The mean effect of showing one more of these lessons. The session is the unit, as its coins share a grade."""
    coins, size = model.coins[rows], len(model.residual)
    if not is_enough(int(coins.kept.sum()), int((~coins.kept).sum())):
        return None
    present = total(coins.session, None, size) > 0
    instrument = total(coins.session, coins.centred, size)[present]
    instrument -= instrument.mean()
    if instrument.any():
        (estimate,) = regress(instrument[:, None], model.residual[present] - model.residual[present].mean())
        gap = max(float(coins.shown[coins.kept].mean() - coins.shown[~coins.kept].mean()), 0.1)
        return Estimate(estimate.delta / gap, estimate.error / gap)
    return None


def measure_ensemble(analysis: Analysis) -> Ensemble:
    model = analysis.effects().model
    by_dimension = {}
    for name, measured_as in analysis.dimensions.items():
        other = analysis.effects(measured_as).model
        if name != analysis.config.grade.lower() and (effect := pooled_effect(other, other.coins.is_coin)):
            by_dimension[name] = effect
    effect = by_dimension.pop(MAIN, None)
    valuable = np.isin(model.coins.lesson, [item.index for item in analysis.findings if item.verdict == "helpful"])
    return Ensemble(
        effect=effect,
        by_dimension=by_dimension,
        dose_response=_buckets(model, model.coins.is_coin, ["0", "1", "2", "3", "4 or more"]),
        high_value=_buckets(model, valuable, ["none", "watch", "alarm"]),
        resolution=_resolution(analysis, effect),
        tokens=_tokens(analysis),
        bundles=_bundles(analysis),
    )


def _buckets(model: Model, rows: Bools, names: list[str]) -> list[Bucket]:
    """Sessions by how many of these lessons were withheld, among sessions that matched as many at the same rates."""
    coins, size = model.coins[rows], len(model.residual)
    matched = total(coins.session, None, size)
    present = matched > 0
    if not present.any():
        return []
    dose = np.minimum(total(coins.session, ~coins.kept, size), len(names) - 1)[present]
    expected = np.round(total(coins.session, coins.epsilon, size) * 4)
    strata = np.unique((matched * 10_000 + expected)[present], return_inverse=True)[1]
    doses = [level for level in range(1, len(names)) if (dose == level).any()]
    estimates = dict(zip(doses, _within(strata, model.residual[present], [dose == d for d in doses]), strict=True))
    sizes = [int((dose == level).sum()) for level in range(len(names))]
    return [
        Bucket(name, sizes[level], estimates.get(level) if min(sizes[0], sizes[level]) >= LEAST_COINS else None)
        for level, name in enumerate(names)
    ]


def _within(strata: Ints, outcome: Floats, columns: list[Bools]) -> list[Estimate]:
    if not columns:
        return []
    return regress(np.array([demean(column.astype(float), strata) for column in columns]).T, demean(outcome, strata))


def _resolution(analysis: Analysis, effect: Estimate | None) -> Resolution | None:
    values, counts = np.unique(analysis.sessions.grades[MAIN][analysis.sessions.graded], return_counts=True)
    if not len(values):
        return None
    errors = [finding.causal.error for finding in analysis.active if finding.causal]
    return Resolution(
        len(values),
        float(values[counts.argmax()]),
        float(counts.max() / counts.sum()),
        _POWER * effect.error if effect else None,
        _POWER * float(np.median(errors)) if errors else None,
    )


def _tokens(analysis: Analysis) -> Tokens:
    shown = analysis.matches.shown
    spent = [(f, f.lesson.tokens * f.match_rate * float(shown[f.rows].mean())) for f in analysis.active if len(f.rows)]
    return Tokens(
        sum(tokens for _, tokens in spent),
        sum(tokens for finding, tokens in spent if finding.verdict == "no-effect"),
        sum(tokens * (1 - finding.harms - finding.helps) for finding, tokens in spent if finding.causal),
    )


def _bundles(analysis: Analysis) -> dict[str, tuple[int, Estimate | None]]:
    """Each bundle's effect on top of ordinary matching, by its own coin."""
    grades, flips = analysis.sessions.grades[MAIN], analysis.workspace.bundle_coins
    found = {}
    for name in sorted({coin.name for coin in flips.values()}):
        own = {s: c for s, c in flips.items() if c.name == name and 0 < c.epsilon < 1 and not np.isnan(grades[s])}
        kept = np.array([coin.kept for coin in own.values()], bool)
        enough = is_enough(int(kept.sum()), int((~kept).sum()))
        strata = np.unique([coin.epsilon for coin in own.values()], return_inverse=True)[1]
        found[name] = len(own), _within(strata, grades[list(own)], [kept])[0] if enough else None
    return found
