"""Lessons in order of worth: weights for the recorder's caps, and a bundle for each category."""

from typing import Literal, NamedTuple

import numpy as np

from lifecycle.evidence.analysis import Analysis
from lifecycle.evidence.findings import Finding
from lifecycle.evidence.slices import Slices
from lifecycle.workspace.places import FALLBACK

BUNDLE_SIZE = 7
_BIAS, _EFFECT = 0.05, 0.02  # the usual sizes of confounding and of a true effect


class Weight(NamedTuple):
    weight: float
    source: Literal["causal", "observational"]


class Member(NamedTuple):
    finding: Finding
    effect: float  # in this category, shrunk


def weights(analysis: Analysis) -> dict[str, Weight]:
    found = {}
    for finding in analysis.active:
        if finding.causal and not finding.tainted:
            found[finding.lesson.path] = Weight(finding.shrunk, "causal")
        elif finding.observed:
            delta, error = finding.observed.within
            trust = _EFFECT**2 / (_EFFECT**2 + _BIAS**2 + error**2)
            found[finding.lesson.path] = Weight(trust * delta, "observational")
    return found


def bundles(analysis: Analysis, slices: Slices) -> dict[str, list[Member]]:
    """Proven lessons, by their effect in a category times how often they come up in it."""
    proven = [finding for finding in analysis.active if finding.verdict == "helpful"]
    codes, names = analysis.sessions.labels["recommended_category"]
    ranked: dict[str, list[tuple[float, Member]]] = {name: [] for name in [*filter(None, names), FALLBACK]}
    for finding in proven:
        offsets = {
            item.name: item.pooled - finding.causal.delta for item in slices.categories(finding) if finding.causal
        }
        matched = np.bincount(codes[analysis.matches.session[finding.rows]], minlength=len(names))
        for name, times in zip(names, matched.tolist(), strict=True):
            effect = finding.shrunk + offsets.get(name, 0)
            allowed = not finding.lesson.categories or name in finding.lesson.categories
            if name and name != FALLBACK and allowed and times >= 3 and effect >= analysis.config.min_effect:
                ranked[name].append((effect * times, Member(finding, effect)))
        if not finding.lesson.categories and not slices.divided(finding):
            ranked[FALLBACK].append((finding.shrunk * len(finding.rows), Member(finding, finding.shrunk)))
    return {
        name: [member for _, member in sorted(members, key=lambda pair: -pair[0])[:BUNDLE_SIZE]]
        for name, members in ranked.items()
    }
