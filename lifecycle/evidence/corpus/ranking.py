"""Lessons in order of worth: weights for the recorder's caps, and a bundle for each category."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from lifecycle.evidence.case import Case, Situation
from lifecycle.evidence.lessons.finding import Finding
from lifecycle.workspace.places import FALLBACK

# All by judgement.
BUNDLE_SIZE = 7
_LEAST_MATCHES = 3  # in a category, for a place in its bundle
_USUAL_BIAS = 0.05  # the size of confounding
_USUAL_EFFECT = 0.02


class Weight(NamedTuple):
    weight: float
    source: Literal["causal", "observational"]


class Member(NamedTuple):
    finding: Finding
    effect: float  # in this category, shrunk
    matches: int = 0  # in this category


def weights(findings: list[Finding]) -> dict[str, Weight]:
    """The shrunken effect. Failing that, the observational one times e^2 / (e^2 + b^2 + error^2).

    That is its posterior mean, if true effects and biases are normal with the usual sizes e and b.
    """
    found = {}
    for finding in findings:
        if finding.causal and not finding.unfair:
            found[finding.lesson.path] = Weight(finding.shrunk, "causal")
        elif finding.observed:
            delta, error = finding.observed.within
            trust = _USUAL_EFFECT**2 / (_USUAL_EFFECT**2 + _USUAL_BIAS**2 + error**2)
            found[finding.lesson.path] = Weight(trust * delta, "observational")
    return found


def bundles(situation: Situation) -> dict[str, list[Member]]:
    """Proven lessons, by their effect in a category times how often they come up in it."""
    names = [*filter(None, situation.logs.categories), FALLBACK]
    candidates: dict[str, list[Member]] = {name: [] for name in names}
    for case in situation.active:
        if case.finding.verdict == "helpful" and not case.lesson.is_native:
            for name, member in _memberships(case):
                candidates[name].append(member)
    for members in candidates.values():
        members.sort(key=lambda member: -member.effect * member.matches)
        del members[BUNDLE_SIZE:]
    return candidates


def _memberships(case: Case) -> Iterator[tuple[str, Member]]:
    finding = case.finding
    assert finding.causal
    only_for = case.lesson.categories
    offsets = {item.name: item.pooled - finding.causal.delta for item in case.categories()}
    for name, matches in case.matches_by_category().items():
        if name in ("", FALLBACK) or (only_for and name not in only_for):
            continue
        effect = finding.shrunk + offsets.get(name, 0)
        if matches >= _LEAST_MATCHES and effect >= finding.metric.smallest_effect:
            yield name, Member(finding, effect, matches)
    if not only_for and not case.hurting_categories():
        yield FALLBACK, Member(finding, finding.shrunk, finding.matches)
