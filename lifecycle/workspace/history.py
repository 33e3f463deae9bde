"""What happened to each lesson: moves, rewrites, and changes of keywords or status."""

import hashlib
import itertools
import math
import os
import re
from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple

from lifecycle.errors import LifecycleError
from lifecycle.text import folded
from lifecycle.workspace import git
from lifecycle.workspace.lesson import Lesson, parse_lesson
from lifecycle.workspace.library import Library
from lifecycle.workspace.revisions import Revision, Revisions, read_revisions

ACTION_TRAILER = "Lifecycle-Action"
RATE_TRAILER = "Lifecycle-Projected-Rate"
OUR_REASON = "lesson-lifecycle"  # opens the `archived_reason` that we write
UNCOMMITTED = math.inf
VERSIONS_READ = 50
_SAME_BODY, _SAME_RULE = 0.7, 0.7  # the share of words that two versions of one lesson have in common
_NEGATIONS = frozenset(["never", "not", "don", "avoid"])


@dataclass
class Change:
    time: float
    commit: str
    action: str  # archive, unarchive, narrow or expand
    added: tuple[str, ...] = ()
    removed: tuple[str, ...] = ()
    gated: bool = False  # its `session_categories` were set or cut
    ours: bool = False
    projected_rate: float | None = None


@dataclass
class Past:
    rewritten: float = -math.inf  # when the body became what it is now
    changes: list[Change] = field(default_factory=list)  # oldest first

    @property
    def changed(self) -> float:
        return self.changes[-1].time if self.changes else -math.inf


@dataclass
class History:
    pasts: dict[str, Past] = field(default_factory=dict)  # by the path of the live copy
    former_paths: dict[str, str] = field(default_factory=dict)
    deleted: set[str] = field(default_factory=set)
    state_changed: dict[str, float] = field(default_factory=dict)  # when each of our state files last changed
    state_reverted: set[str] = field(default_factory=set)
    commit: str = ""
    commit_time: float = 0
    shallow: bool = False


class _Version(NamedTuple):
    revision: Revision
    lesson: Lesson


def read_history(root: str, library: Library, state_files: list[str]) -> History:
    head, _, time = git.ask_text(root, "log", "-1", "--format=%H %ct").partition(" ")
    history = History(commit=head, commit_time=float(time or 0), shallow=git.is_shallow(root))
    places: dict[str, list[str]] = {"": state_files[:]}
    for path in [*library.folders, *(lesson.link for lesson in library.lessons if lesson.link and not lesson.fault)]:
        if (repository := library.submodule_of(path)) not in library.absent:
            places.setdefault(repository, []).append(path)
    for repository, paths in places.items():
        revisions = read_revisions(root, repository, paths)
        lessons = [item for item in library.lessons if library.submodule_of(item.link or item.path) == repository]
        _read_pasts(os.path.join(root, repository), revisions, lessons, history)
        _follow_moves(revisions, history)
        for path in state_files:
            if (chain := revisions.by_path.get(path)) and chain[-1].commit != revisions.first_commit:
                history.state_changed[path] = chain[-1].time
                if not chain[-1].blob or chain[-1].blob in [revision.blob for revision in chain[:-2]]:
                    history.state_reverted.add(path)
    return history


def _follow_moves(revisions: Revisions, history: History) -> None:
    for former, path in revisions.moved_to.items():
        while path in revisions.moved_to:
            path = revisions.moved_to[path]
        history.former_paths[former] = path
    history.deleted.update(path for path, chain in revisions.by_path.items() if chain and not chain[-1].blob)


def _read_pasts(repository: str, revisions: Revisions, lessons: list[Lesson], history: History) -> None:
    changed = []
    for lesson in lessons:
        chain = [revision for revision in revisions.by_path.get(lesson.link or lesson.path, []) if revision.blob]
        own = _blob_name(lesson.text)
        if not lesson.fault and (lesson.shadows or any(revision.blob != own for revision in chain)):
            changed.append((lesson, own, chain[-VERSIONS_READ:]))
    names = {name for _, _, chain in changed for revision in chain for name in (revision.blob, revision.merged) if name}
    objects = {name: data.decode(errors="replace") for name, data in git.read_objects(repository, [*names]).items()}

    for lesson, own, chain in changed:
        versions = []
        if lesson.shadows and not lesson.link and (chain[0].commit if chain else "") != revisions.first_commit:
            versions.append(_Version(Revision(-math.inf, "", "", "", "", ""), lesson.shadows[0]))
        for revision in chain:
            try:
                then = lesson if revision.blob == own else parse_lesson(revision.path, objects.get(revision.blob, ""))
            except LifecycleError:
                continue  # no runtime loaded this version
            message = f"{revision.message}\n{objects.get(revision.merged, '')}"
            versions.append(_Version(revision._replace(message=message), then))
        versions.append(_Version(Revision(UNCOMMITTED, "", "", "", lesson.path, own), lesson))
        history.pasts[lesson.path] = _past(versions)


def _past(versions: list[_Version]) -> Past:
    past = Past()
    # The stub that archives a shared lesson has a body of its own, which is no rewrite.
    in_use = [version for version in versions if version.lesson.status == "active"]
    for earlier, later in reversed(list(itertools.pairwise(in_use))):
        if earlier.lesson.body != later.lesson.body and _rewritten(earlier.lesson, in_use[-1].lesson):
            past.rewritten = later.revision.time
            break
    for earlier, later in itertools.pairwise(versions):
        if change := _change(earlier.lesson, later.lesson, later.revision):
            past.changes.append(change)
    return past


def _change(before: Lesson, after: Lesson, revision: Revision) -> Change | None:
    change = Change(revision.time, revision.commit, "", ours=f"{ACTION_TRAILER}:" in revision.message)
    if projected := re.search(rf"(?m)^\s*{RATE_TRAILER}: (\d\.\d+)", revision.message):
        change.projected_rate = float(projected[1])
    if before is after:
        return None
    if before.active != after.active:
        change.action = "archive" if before.active else "unarchive"
        change.ours |= before.active and after.archived_reason.startswith(OUR_REASON)
        return change
    old, new = ({keyword.strip().lower(): keyword for keyword in lesson.keywords} for lesson in (before, after))
    change.added = tuple(new[plain] for plain in new if plain not in old)
    change.removed = tuple(old[plain] for plain in old if plain not in new)
    regated = set(before.categories) != set(after.categories)
    change.gated = regated and bool(after.categories) and not set(after.categories) >= set(before.categories or [""])
    change.action = "narrow" if change.removed or change.gated else "expand"
    return change if after.active and (change.added or change.removed or regated) else None


def _rewritten(before: Lesson, after: Lesson) -> bool:
    old_rule, new_rule = _words(before.rule), _words(after.rule)
    reversed_rule = _NEGATIONS.isdisjoint(old_rule) != _NEGATIONS.isdisjoint(new_rule)
    same_body = _overlap(_words(before.body), _words(after.body)) >= _SAME_BODY
    return reversed_rule or not same_body or _overlap(old_rule, new_rule) < _SAME_RULE


def _words(text: str) -> Counter[str]:
    return Counter(re.findall(r"\w+", re.sub(r"\]\([^)\s]*\)", "", folded(text))))


def _overlap(a: Counter[str], b: Counter[str]) -> float:
    return 2 * (a & b).total() / (a.total() + b.total()) if a or b else 1


def _blob_name(text: str) -> str:
    data = text.encode()
    return hashlib.sha1(b"blob %d\0%b" % (len(data), data), usedforsecurity=False).hexdigest()
