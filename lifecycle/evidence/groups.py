"""What makes a good lesson here: effects pooled over lessons that share a trait."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from lifecycle.evidence.analysis import Analysis
from lifecycle.evidence.contrast import Contrasts
from lifecycle.evidence.ensemble import pooled_effect
from lifecycle.evidence.stats import Estimate, discoveries, ratio
from lifecycle.workspace.lesson import Lesson

LEAST_LESSONS, MOST_GROUPS = 3, 60
_ALTERNATIVE = re.compile(r"(?i)```|\binstead\b|\brather than\b|\bprefer\b|\b(?:use|run) `")


class Group(NamedTuple):
    trait: str
    name: str
    lessons: int
    effect: Estimate
    stands_out: bool  # from zero, with false discoveries among the groups controlled


def _traits(lesson: Lesson) -> Iterator[tuple[str, str]]:
    yield "folder", posixpath.dirname(lesson.key) if "/" in lesson.key and not lesson.is_skill else lesson.folder
    yield from (("tag", tag) for tag in lesson.tags)
    if lesson.keywords:
        shortest = min(len(keyword.split()) for keyword in lesson.keywords)
        yield "shortest keyword", {1: "one word", 2: "two words"}.get(shortest, "three words or more")
    tokens = lesson.tokens
    yield (
        "length",
        "under 300 tokens" if tokens < 300 else "300 to 1,000 tokens" if tokens <= 1000 else "over 1,000 tokens",
    )
    yield "concrete alternative", "offered" if _ALTERNATIVE.search(lesson.body) else "not offered"


def measure_groups(analysis: Analysis) -> list[Group]:
    effects, members = analysis.effects(), defaultdict(list)
    for finding in analysis.active:
        if finding.kept + finding.withheld and not finding.tainted:
            for trait in _traits(finding.lesson):
                members[trait].append(finding.index)
    groups = []
    for trait in sorted(sorted(members, key=lambda trait: -len(members[trait]))[:MOST_GROUPS]):
        chosen = np.zeros(effects.size, bool)
        chosen[members[trait]] = True
        effect = pooled_effect(effects.model, effects.counted & chosen[effects.model.coins.lesson])
        if effect and len(members[trait]) >= LEAST_LESSONS:
            error = max(effect.error, _error_between_lessons(effects.contrasts, members[trait]))
            groups.append(Group(*trait, len(members[trait]), Estimate(effect.delta, error), False))
    found = discoveries(np.array([group.effect.p for group in groups]), 0.05)
    return [group._replace(stands_out=bool(flag)) for group, flag in zip(groups, found, strict=True)]


def _error_between_lessons(contrasts: Contrasts, lessons: list[int]) -> float:
    """The jackknife, so that one strong lesson cannot speak for its whole group."""
    kept, withheld = contrasts.kept[lessons], contrasts.withheld[lessons]
    weight = ratio(kept * withheld, kept + withheld)
    top, bottom = weight * contrasts.difference[lessons], weight * contrasts.gap[lessons]
    return float(np.sqrt((len(lessons) - 1) * ratio(top.sum() - top, bottom.sum() - bottom).var()))
