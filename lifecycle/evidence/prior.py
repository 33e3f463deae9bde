"""How likely each lesson is to matter, given how the whole corpus behaves: an empirical-Bayes mixture.

Each lesson brings two nearly independent figures: its randomized effect, and its *level*, which is how its sessions
compare with all others. The level is the effect plus an unknown bias. The mixture learns from this corpus how common
effects of each size are, how large the biases run, and how often an effect shows in the level at all (a lesson that
only makes up for trouble does not). Where levels mislead, they lose their weight.
"""

from typing import NamedTuple

import numpy as np

from lifecycle.evidence.stats import upper_tail
from lifecycle.workspace.coins import Floats

_SIZES = np.array([0.025, 0.055, 0.10, 0.17, 0.30])
_MEANS = np.concatenate([-_SIZES[::-1], [0], _SIZES])
_SPREADS = np.maximum(0.3 * np.abs(_MEANS), 0.003)
_NONE = len(_SIZES)
# Before any data, 19 lessons in 20 do nothing. These count as so many lessons already seen.
_EFFECT_COUNTS = np.array([0.05, 0.15, 0.25, 0.2, 0.1, 28, 0.1, 0.2, 0.25, 0.15, 0.05])
_BIASES = np.array([0.015, 0.035, 0.07, 0.15, 0.3])
_BIAS_COUNTS = np.array([1.0, 1.0, 1.5, 2.0, 1.0])
_VISIBLE_COUNT = 1.5
_STEPS = 40
_upper_tail = np.vectorize(upper_tail, otypes=[float])


class Posterior(NamedTuple):
    harms: Floats  # the probability of an effect below -min_effect
    helps: Floats
    mean: Floats  # the shrunken effect


def posterior(
    delta: Floats, error: Floats, level: Floats, level_error: Floats, shown: Floats, *, min_effect: float
) -> Posterior:
    """`shown` is the share of each lesson's sessions that saw it, and so of its effect that its level holds."""
    delta, error, shown = delta[:, None], error[:, None], shown[:, None]
    order = np.argsort(level)
    weight = np.cumsum(1 / (level_error[order] ** 2 + _BIASES[1] ** 2))
    centre = level[order][np.searchsorted(weight, weight[-1] / 2)] * len(level) / (len(level) + 10)
    offset = (level - centre)[:, None]

    # Axes: lesson, size of effect, size of bias.
    total_variance = _SPREADS**2 + error**2
    mean = _MEANS + _SPREADS**2 / total_variance * (delta - _MEANS)
    variance = _SPREADS**2 * error**2 / total_variance
    log_causal = _log_density(delta - _MEANS, total_variance)
    causal = np.exp(log_causal - log_causal.max(axis=1, keepdims=True))[:, :, None]
    noise = (level_error[:, None] ** 2 + _BIASES**2)[:, None, :]
    visible, hidden = (
        causal * np.exp(_log_density((offset - part * mean)[:, :, None], (part**2 * variance)[:, :, None] + noise))
        for part in (shown, shown - 1)
    )

    effects, biases = _EFFECT_COUNTS / _EFFECT_COUNTS.sum(), _BIAS_COUNTS / _BIAS_COUNTS.sum()
    visibility = np.full(len(_MEANS), 0.5)
    flat_visible, flat_hidden = visible.reshape(-1, len(_BIASES)), hidden.reshape(-1, len(_BIASES))
    for _ in range(_STEPS):
        as_visible = (flat_visible @ biases).reshape(mean.shape) * (effects * visibility)
        as_hidden = (flat_hidden @ biases).reshape(mean.shape) * (effects * (1 - visibility))
        scale = 1 / (as_visible + as_hidden).sum(axis=1)
        seen_counts, counts = scale @ as_visible, scale @ (as_visible + as_hidden)
        by_bias = np.outer(scale, effects * visibility).ravel() @ flat_visible
        by_bias += np.outer(scale, effects * (1 - visibility)).ravel() @ flat_hidden
        biases = biases * by_bias + _BIAS_COUNTS
        biases /= biases.sum()
        effects = (counts + _EFFECT_COUNTS) / (counts + _EFFECT_COUNTS).sum()
        for side in (_MEANS < 0, _MEANS > 0):
            visibility[side] = (seen_counts[side].sum() + _VISIBLE_COUNT) / (counts[side].sum() + 2 * _VISIBLE_COUNT)

    share = (as_visible + as_hidden) * scale[:, None]
    share *= _chance_of_any_effect(-np.log(scale).sum(), hidden[:, _NONE, :])
    spread = np.sqrt(variance)
    return Posterior(
        harms=(share * _upper_tail((mean + min_effect) / spread)).sum(axis=1),
        helps=(share * _upper_tail((min_effect - mean) / spread)).sum(axis=1),
        mean=(share * mean).sum(axis=1),
    )


def _chance_of_any_effect(log_likelihood: float, inert: Floats) -> float:
    """Against a corpus in which no lesson does anything, so that one lucky lesson among hundreds is not believed."""
    inert, biases = inert + 1e-300, _BIAS_COUNTS / _BIAS_COUNTS.sum()
    for _ in range(_STEPS):
        biases = biases * (1 / (inert @ biases) @ inert) + _BIAS_COUNTS
        biases /= biases.sum()
    return float(1 / (1 + np.exp(min(np.log(inert @ biases).sum() - log_likelihood, 50))))


def _log_density(offset: Floats, variance: Floats) -> Floats:
    return -(offset**2 / variance + np.log(variance)) / 2
