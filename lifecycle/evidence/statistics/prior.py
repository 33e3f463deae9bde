"""How likely each lesson is to matter, given how the whole corpus behaves."""

from typing import NamedTuple

import numpy as np

from lifecycle.evidence.statistics.significance import upper_tail
from lifecycle.workspace.coins import Floats

# The mixture's components, and how many lessons each counts for before any data. All were set by
# judgement, and studied on the simulator's seeds 200 to 215.
_SIZES = np.array([0.025, 0.055, 0.10, 0.17, 0.30])
_MEANS = np.concatenate([-_SIZES[::-1], [0], _SIZES])
_NO_EFFECT = len(_SIZES)  # its position among the means
_RELATIVE_SPREAD = 0.3  # so that neighbouring components overlap
_LEAST_SPREAD = 0.003
_SPREADS = np.maximum(_RELATIVE_SPREAD * np.abs(_MEANS), _LEAST_SPREAD)
_SIZE_COUNTS = np.array([0.1, 0.2, 0.25, 0.15, 0.05])
_SOME_EFFECT = np.concatenate([_SIZE_COUNTS[::-1], [0], _SIZE_COUNTS])
_NONE = np.eye(len(_MEANS))[_NO_EFFECT]
# By what is known of a lesson's behaviour. The last two are by judgement, and were checked on the
# simulator's seeds 200 to 247.
_EFFECT_COUNTS = np.array(
    [
        _SOME_EFFECT + 28 * _NONE,  # nothing: 19 in 20 have no effect
        4 * _SOME_EFFECT + 10 * _NONE,  # it changes what the agent does: 2 in 5 have one
        _SOME_EFFECT + 100 * _NONE,  # it does not, and could only distract
    ]
)
_BIASES = np.array([0.015, 0.035, 0.07, 0.15, 0.3])
_BIAS_COUNTS = np.array([1.0, 1.0, 1.5, 2.0, 1.0])
_USUAL_BIAS = _BIASES[1]
_VISIBLE_COUNT = 1.5  # and as many hidden
_CENTRE_COUNT = 10  # lessons whose level is zero

_STEPS = 40  # of expectation-maximisation
_LARGEST_EXPONENT = 50  # these two guard against overflow and underflow
_LEAST_LIKELIHOOD = 1e-300

_upper_tail = np.vectorize(upper_tail, otypes=[float])


class Figures(NamedTuple):
    """Each array has one value for each measured lesson."""

    effect: Floats
    error: Floats
    level: Floats
    level_error: Floats
    shown: Floats  # the share of its sessions that saw it, and so of its effect that its level has
    works: Floats  # the chance that it changes what the agent does; NaN if it has too few checks


class Posterior(NamedTuple):
    harms: Floats  # the chance of harm that is worth acting on
    helps: Floats
    mean: Floats  # the shrunken effect


class _Likelihoods(NamedTuple):
    """By lesson, size of effect and size of bias, up to a factor for each lesson."""

    visible: Floats  # the effect raises the level
    hidden: Floats  # it only makes up for the trouble that the lesson fires in


def posterior(figures: Figures, *, smallest_effect: float) -> Posterior:
    """An empirical-Bayes mixture.

    A lesson's true effect t comes from a mixture of normals. It brings two nearly independent
    figures: its randomized effect ~ N(t, error^2), and its *level*, which is how its sessions
    compare with all others. That is ~ N(shown t, level_error^2 + bias^2) if the effect is visible,
    and has the mean (shown - 1) t if it is hidden.

    Expectation-maximisation learns from this corpus how common each size of effect and of bias is,
    and how often effects are visible. So where levels mislead, they lose their weight. The sizes
    are learnt apart for lessons that change what the agent does, those that do not, and those with
    no checks. A lesson's prior mixes the first two by the chance that its checks give each.

    Assumes normal errors, and lessons that are exchangeable.
    Reference: the R package ashr, https://rdrr.io/cran/ashr, does this for the first figure alone.
    """
    effect = figures.effect[:, None]
    error_variance = figures.error[:, None] ** 2

    # Given its component, a lesson's effect has this normal posterior. Axes: lesson, size.
    total_variance = _SPREADS**2 + error_variance
    mean = _MEANS + _SPREADS**2 / total_variance * (effect - _MEANS)
    variance = _SPREADS**2 * error_variance / total_variance

    log_causal = _log_density(effect - _MEANS, total_variance)
    causal = np.exp(log_causal - log_causal.max(axis=1, keepdims=True))[:, :, None]
    likelihoods = _Likelihoods(
        visible=causal * _level_density(figures, figures.shown, mean, variance),
        hidden=causal * _level_density(figures, figures.shown - 1, mean, variance),
    )
    joint = _fit_mixture(likelihoods, _memberships(figures.works))
    evidence = joint.sum(axis=1)
    if_inert = likelihoods.hidden[:, _NO_EFFECT, :]
    weight = joint / evidence[:, None] * _chance_of_any_effect(np.log(evidence).sum(), if_inert)

    spread = np.sqrt(variance)
    return Posterior(
        harms=(weight * _upper_tail((mean + smallest_effect) / spread)).sum(axis=1),
        helps=(weight * _upper_tail((smallest_effect - mean) / spread)).sum(axis=1),
        mean=(weight * mean).sum(axis=1),
    )


def _level_density(figures: Figures, part: Floats, mean: Floats, variance: Floats) -> Floats:
    """Of each lesson's level, if that holds `part` of its effect."""
    part = part[:, None]
    offset = (figures.level - _usual_level(figures))[:, None] - part * mean
    noise = figures.level_error[:, None] ** 2 + _BIASES**2
    total_variance = (part**2 * variance)[:, :, None] + noise[:, None, :]
    return np.exp(_log_density(offset[:, :, None], total_variance))


def _usual_level(figures: Figures) -> float:
    """The median by precision, pulled toward zero in a small corpus."""
    order = np.argsort(figures.level)
    precision = np.cumsum(1 / (figures.level_error[order] ** 2 + _USUAL_BIAS**2))
    median = figures.level[order][np.searchsorted(precision, precision[-1] / 2)]
    return float(median * len(order) / (len(order) + _CENTRE_COUNT))


def _memberships(works: Floats) -> Floats:
    """By lesson and row of _EFFECT_COUNTS."""
    known = np.nan_to_num(works)
    return np.column_stack([np.isnan(works), known, np.where(np.isnan(works), 0, 1 - known)])


def _fit_mixture(likelihoods: _Likelihoods, memberships: Floats) -> Floats:
    """Returns prior times likelihood, by lesson and size of effect."""
    by_size = likelihoods.visible.shape[:2]
    visible = likelihoods.visible.reshape(-1, len(_BIASES))
    hidden = likelihoods.hidden.reshape(-1, len(_BIASES))
    effects = _shares(_EFFECT_COUNTS)
    biases = _shares(_BIAS_COUNTS)
    visibility = np.full(len(_MEANS), 1 / 2)
    for _ in range(_STEPS):
        prior = memberships @ effects
        visible_prior = prior * visibility
        hidden_prior = prior * (1 - visibility)
        as_visible = (visible @ biases).reshape(by_size) * visible_prior
        joint: Floats = as_visible + (hidden @ biases).reshape(by_size) * hidden_prior
        normaliser = 1 / joint.sum(axis=1)

        counts = normaliser @ joint
        by_behaviour = effects * (memberships.T @ (normaliser[:, None] * joint / prior))
        effects = _shares(by_behaviour + _EFFECT_COUNTS)
        by_bias = (normaliser[:, None] * visible_prior).ravel() @ visible
        by_bias += (normaliser[:, None] * hidden_prior).ravel() @ hidden
        biases = _shares(biases * by_bias + _BIAS_COUNTS)
        visible_counts = normaliser @ as_visible
        for side in (_MEANS < 0, _MEANS > 0):
            seen = visible_counts[side].sum() + _VISIBLE_COUNT
            visibility[side] = seen / (counts[side].sum() + 2 * _VISIBLE_COUNT)
    return joint


def _chance_of_any_effect(log_likelihood: float, if_inert: Floats) -> float:
    """At even odds against a corpus in which no lesson does anything.

    Without this, one lucky lesson among hundreds would be believed.
    """
    if_inert = if_inert + _LEAST_LIKELIHOOD
    biases = _shares(_BIAS_COUNTS)
    for _ in range(_STEPS):
        counts = biases * (1 / (if_inert @ biases) @ if_inert)
        biases = _shares(counts + _BIAS_COUNTS)
    log_odds_of_inert = np.log(if_inert @ biases).sum() - log_likelihood
    return float(1 / (1 + np.exp(min(log_odds_of_inert, _LARGEST_EXPONENT))))


def _shares(counts: Floats) -> Floats:
    shares: Floats = counts / counts.sum(axis=-1, keepdims=True)
    return shares


def _log_density(offset: Floats, variance: Floats) -> Floats:
    """Of a normal distribution, less a constant."""
    return -(offset**2 / variance + np.log(variance)) / 2
