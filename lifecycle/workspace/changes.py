"""What the versions of one lesson say has happened to it."""

import itertools
import math
import re
from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple

from lifecycle.text import folded
from lifecycle.workspace.lesson import Lesson
from lifecycle.workspace.matcher import normalize
from lifecycle.workspace.revisions import Revision

ACTION_TRAILER = "Lifecycle-Action"
RATE_TRAILER = "Lifecycle-Projected-Rate"
OUR_REASON = "lesson-lifecycle"  # opens the `archived_reason` that we write
# Follows it for a redundant lesson. It is stored in lessons, so its words must stay.
REDUNDANT_REASON = "the agent does this without being told"
UNCOMMITTED = math.inf
REFRESH = "refresh"  # the action whose edits are upstream's, and so not ours to judge or undo

_SAME_WORDS = 0.7  # by judgement: the share that two versions of one lesson have in common
_NEGATIONS = frozenset(["never", "not", "don", "avoid"])
_LINK_TARGET = re.compile(r"\]\([^)\s]*\)")
# GitHub can be set to keep only the title and number of a pull request that it squashes.
_SQUASHED_TITLE = re.compile(r"(?m)(?:Archive|Narrow|Expand|Restore) lesson .+ \(#\d+\)$")
_PROJECTION = re.compile(rf"(?m)^\s*{RATE_TRAILER}: (\d\.\d+)")


@dataclass
class Change:
    time: float
    action: str  # archive, unarchive, narrow or expand
    added: tuple[str, ...] = ()
    removed: tuple[str, ...] = ()
    gated: bool = False  # its `session_categories` were set or cut
    ours: bool = False
    redundant: bool = False  # it was archived for that reason
    projected_rate: float | None = None


@dataclass
class Past:
    rewritten: float = -math.inf  # when the body became what it is now
    changes: list[Change] = field(default_factory=list)  # oldest first

    @property
    def changed(self) -> float:
        return self.changes[-1].time if self.changes else -math.inf


class Version(NamedTuple):
    revision: Revision
    lesson: Lesson


def is_archived_as_redundant(lesson: Lesson) -> bool:
    return not lesson.active and lesson.archived_reason == f"{OUR_REASON}: {REDUNDANT_REASON}"


def past_of(versions: list[Version]) -> Past:
    """Oldest first."""
    past = Past(_last_rewrite(versions))
    for earlier, later in itertools.pairwise(versions):
        change = _change(earlier.lesson, later.lesson, later.revision.time)
        if change:
            _read_trailers(change, later.revision.message)
            past.changes.append(change)
    return past


def _last_rewrite(versions: list[Version]) -> float:
    # The stub that archives a shared lesson has a body of its own, which is no rewrite.
    in_use = [version for version in versions if version.lesson.status == "active"]
    for earlier, later in reversed(list(itertools.pairwise(in_use))):
        was_edited = earlier.lesson.body != later.lesson.body
        if was_edited and says_something_else(earlier.lesson, in_use[-1].lesson):
            return later.revision.time
    return -math.inf


def _change(before: Lesson, after: Lesson, time: float) -> Change | None:
    if before.active and not after.active:
        ours = after.archived_reason.startswith(OUR_REASON)
        return Change(time, "archive", ours=ours, redundant=is_archived_as_redundant(after))
    if not after.active or before is after:
        return None
    if not before.active:
        return Change(time, "unarchive")
    added = _keywords_only_in(after, before)
    removed = _keywords_only_in(before, after)
    if not added and not removed and set(before.categories) == set(after.categories):
        return None
    gated = _lost_a_category(before, after)
    return Change(time, "narrow" if removed or gated else "expand", added, removed, gated)


def _keywords_only_in(lesson: Lesson, other: Lesson) -> tuple[str, ...]:
    spellings = {normalize(keyword): keyword for keyword in lesson.keywords}
    for keyword in other.keywords:
        spellings.pop(normalize(keyword), None)
    return tuple(spellings.values())


def _lost_a_category(before: Lesson, after: Lesson) -> bool:
    """A lesson that names no category is open to all."""
    if not after.categories:
        return False
    return not before.categories or not set(before.categories) <= set(after.categories)


def _read_trailers(change: Change, message: str) -> None:
    if f"{ACTION_TRAILER}: {REFRESH}" in message:
        return
    if f"{ACTION_TRAILER}:" in message or _SQUASHED_TITLE.match(message):
        change.ours = True
    projection = _PROJECTION.search(message)
    if projection:
        change.projected_rate = float(projection[1])


def says_something_else(before: Lesson, after: Lesson) -> bool:
    old_rule = _words(before.rule)
    new_rule = _words(after.rule)
    if _NEGATIONS.isdisjoint(old_rule) != _NEGATIONS.isdisjoint(new_rule):
        return True
    of_the_body = _overlap(_words(before.body), _words(after.body))
    return min(of_the_body, _overlap(old_rule, new_rule)) < _SAME_WORDS


def without_link_targets(text: str) -> str:
    """They differ between a shared lesson and its override."""
    return _LINK_TARGET.sub("", text)


def _words(text: str) -> Counter[str]:
    return Counter(re.findall(r"\w+", without_link_targets(folded(text))))


def _overlap(one: Counter[str], other: Counter[str]) -> float:
    """Dice's coefficient."""
    if not one and not other:
        return 1
    return 2 * (one & other).total() / (one.total() + other.total())
