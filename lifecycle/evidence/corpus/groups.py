"""What makes a good lesson here: effects pooled over lessons that share a trait."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from lifecycle.evidence.analysis import Analysis
from lifecycle.evidence.keywords.words import word_count
from lifecycle.evidence.statistics.arrays import ratio
from lifecycle.evidence.statistics.contrast import Contrasts
from lifecycle.evidence.statistics.effects import Effects
from lifecycle.evidence.statistics.estimate import Estimate
from lifecycle.evidence.statistics.significance import discoveries
from lifecycle.workspace.lesson import Lesson

# All by judgement.
_LEAST_LESSONS = 3
_MOST_GROUPS = 60
_FALSE_DISCOVERY_RATE = 0.05
_SHORT_TOKENS = 300
_LONG_TOKENS = 1000
_KEYWORD_LENGTHS = {1: "one word", 2: "two words"}
_ALTERNATIVE = re.compile(r"(?i)```|\binstead\b|\brather than\b|\bprefer\b|\b(?:use|run) `")


class Group(NamedTuple):
    trait: str
    name: str
    lessons: int
    effect: Estimate
    stands_out: bool = False  # from zero, with false discoveries among the groups controlled


def measure_groups(analysis: Analysis) -> list[Group]:
    members = defaultdict(list)
    for finding in analysis.active:
        if finding.coins and not finding.unfair:
            for trait in _traits(finding.lesson):
                members[trait].append(finding.position)
    largest = sorted(members, key=lambda trait: -len(members[trait]))[:_MOST_GROUPS]
    groups = []
    for trait in sorted(largest):
        effect = _group_effect(analysis.effects(), members[trait])
        if effect:
            groups.append(Group(*trait, len(members[trait]), effect))
    p_values = np.array([group.effect.p for group in groups])
    for position in np.flatnonzero(discoveries(p_values, rate=_FALSE_DISCOVERY_RATE)):
        groups[position] = groups[position]._replace(stands_out=True)
    return groups


def _traits(lesson: Lesson) -> Iterator[tuple[str, str]]:
    subfolder = "" if lesson.is_skill else posixpath.dirname(lesson.key)
    yield ("kind", lesson.kind) if lesson.is_native else ("folder", subfolder or lesson.folder)
    for tag in lesson.tags:
        yield "tag", tag
    if lesson.keywords:
        shortest = min(map(word_count, lesson.keywords))
        yield "shortest keyword", _KEYWORD_LENGTHS.get(shortest, "three words or more")
    yield "length", _length(lesson.tokens)
    yield "concrete alternative", "offered" if _ALTERNATIVE.search(lesson.body) else "not offered"


def _length(tokens: int) -> str:
    if tokens < _SHORT_TOKENS:
        return f"under {_SHORT_TOKENS} tokens"
    if tokens <= _LONG_TOKENS:
        return f"{_SHORT_TOKENS} to {_LONG_TOKENS:,} tokens"
    return f"over {_LONG_TOKENS:,} tokens"


def _group_effect(effects: Effects, lessons: list[int]) -> Estimate | None:
    if len(lessons) < _LEAST_LESSONS:
        return None
    is_member = np.zeros(effects.size, bool)
    is_member[lessons] = True
    effect = effects.model.pooled_effect(effects.counted & is_member[effects.model.coins.lesson])
    if effect is None:
        return None
    return Estimate(effect.delta, max(effect.error, _jackknife_error(effects.contrasts, lessons)))


def _jackknife_error(contrasts: Contrasts, lessons: list[int]) -> float:
    """So that one strong lesson cannot speak for its whole group.

    error^2 = (n - 1) var(e), over the n weighted means e that each leave one lesson out.

    Assumes that the lessons are a sample of those with the trait.
    Reference: https://rdrr.io/github/ellessenne/mice.mcerror/src/R/jackknife.R
    """
    kept = contrasts.kept[lessons]
    withheld = contrasts.withheld[lessons]
    weight = ratio(kept * withheld, kept + withheld)
    difference = weight * contrasts.difference[lessons]
    compliance = weight * contrasts.compliance[lessons]
    without_each = ratio(difference.sum() - difference, compliance.sum() - compliance)
    return float(np.sqrt((len(lessons) - 1) * without_each.var()))
