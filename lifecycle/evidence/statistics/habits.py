"""How likely each lesson is to change what the agent does, given a fallible judge's counts."""

from typing import NamedTuple

import numpy as np

from lifecycle.workspace.coins import Bools, Floats

# The true chance that the agent does what a lesson says, on a grid. Axes: without it, with it.
_STEPS = 20
_CHANCES = (np.arange(_STEPS) + 0.5) / _STEPS
_WITHOUT, _WITH = np.meshgrid(_CHANCES, _CHANCES, indexing="ij")
_LIFT = np.round(_WITH - _WITHOUT, 2)

# What the verdicts mean. All by judgement.
_REAL_LIFT = 0.2
_SLIGHT_LIFT = 0.05
_NEARLY_ALWAYS = 0.8
_MOSTLY = 0.7
_SELDOM = 0.4
_WORKS = _LIFT >= _REAL_LIFT
_HABITUAL = (_WITHOUT > _NEARLY_ALWAYS) & (_LIFT <= _SLIGHT_LIFT)
_IGNORED = (_WITH < _SELDOM) & ~_WORKS

_IS_UNMOVED = _LIFT == 0
_IS_NUDGED = (_LIFT > 0) & ~_WORKS


class _Kind(NamedTuple):
    cells: Bools
    lessons: float  # how many it counts for, before any data


# By judgement, and checked on the simulator's seeds 200 to 247.
_KINDS = (
    _Kind(_WORKS & (_WITH > _MOSTLY), 3),
    _Kind(_WORKS & (_WITH < _MOSTLY), 0.7),
    _Kind(_IS_UNMOVED & _HABITUAL, 3),
    _Kind(_IS_UNMOVED & _IGNORED, 1),
    _Kind(_IS_UNMOVED & ~_HABITUAL & ~_IGNORED, 0.4),
    _Kind(_IS_NUDGED & (_WITH > _NEARLY_ALWAYS), 0.6),  # it makes a good habit sure
    _Kind(_IS_NUDGED & (_WITH < _NEARLY_ALWAYS), 0.3),
    _Kind(_LIFT < 0, 0.1),
)
_COUNTS = np.array([kind.lessons for kind in _KINDS])
_DENSITIES = np.array([kind.cells.ravel() / kind.cells.sum() for kind in _KINDS])

# How often the judge's answer is wrong, and how likely each rate is before any data. By judgement.
_ERRORS = np.array([0.02, 0.06, 0.1, 0.15, 0.2, 0.25])
_ERROR_PRIOR = np.array([0.3, 0.25, 0.2, 0.12, 0.08, 0.05])

_FITTING_STEPS = 30  # of expectation-maximisation
_LEAST_LIKELIHOOD = 1e-300


class Counts(NamedTuple):
    """One arm's checks, by lesson. They need not be whole numbers."""

    followed: Floats
    sessions: Floats


class Habits(NamedTuple):
    """The chance of each verdict being true, by lesson."""

    works: Floats
    ignored: Floats


def habits(*, withheld: Counts, kept: Counts) -> Habits:
    """An empirical-Bayes mixture over each lesson's two true chances of being followed.

    A judge who errs at the rate e says "followed" with the chance e + (1 - 2 e) p, for the true
    chance p, and each arm's count is binomial. For each e, expectation-maximisation learns from
    this corpus how common each kind of lesson is. The results are averaged over e by how well
    each explains the corpus, so a judge who never sees any rule kept nine times in ten is taken
    to err more.

    Assumes that the judge errs as often either way, and alike in both arms, as it is blind. That
    is no ground for calling a lesson redundant, which `Habit` decides from the lapses themselves.
    Reference: the correction for misclassification is Rogan and Gladen's, as in the R package
    epiR's `epi.prev`, here inside the likelihood.
    """
    log_weights = []
    chances = []
    for error in _ERRORS:
        log_likelihood = (
            _log_binomial(withheld, error)[:, :, None] + _log_binomial(kept, error)[:, None, :]
        ).reshape(-1, _STEPS**2)
        peak = log_likelihood.max(axis=1, keepdims=True)
        likelihood = np.exp(log_likelihood - peak) + _LEAST_LIKELIHOOD
        joint = likelihood * (_fit_shares(likelihood @ _DENSITIES.T) @ _DENSITIES)
        evidence = joint.sum(axis=1, keepdims=True)
        log_weights.append((np.log(evidence) + peak).sum())
        posterior = joint / evidence
        chances.append([posterior @ cells.ravel() for cells in (_WORKS, _IGNORED)])
    weights = _ERROR_PRIOR * np.exp(np.array(log_weights) - max(log_weights))
    return Habits(*np.average(chances, axis=0, weights=weights))


def _log_binomial(counts: Counts, error: float) -> Floats:
    """By lesson and true chance, less a constant."""
    seen = error + (1 - 2 * error) * _CHANCES
    missed = counts.sessions - counts.followed
    return np.outer(counts.followed, np.log(seen)) + np.outer(missed, np.log(1 - seen))


def _fit_shares(likelihood: Floats) -> Floats:
    """`likelihood` is by lesson and kind."""
    shares: Floats = _COUNTS / _COUNTS.sum()
    for _ in range(_FITTING_STEPS):
        counts = shares * (1 / (likelihood @ shares) @ likelihood) + _COUNTS
        shares = counts / counts.sum()
    return shares
