"""Which shared lesson each local override stands for, and which version of it."""

import os
import posixpath
import re
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

from lifecycle.errors import LifecycleError
from lifecycle.workspace import git
from lifecycle.workspace.changes import says_something_else, without_link_targets
from lifecycle.workspace.lesson import Lesson, parse_lesson
from lifecycle.workspace.library import Library
from lifecycle.workspace.revisions import VERSIONS_READ, Revision, Revisions, texts_of

# These stand in the stubs that users have stored, so their words must stay.
STUB_RULE = "Archived here: this file only hides the shared lesson at the same path."
STUB_CONTEXT = "The shared lesson is {path}."
NAMED_IN_A_STUB = re.compile(r"The\s+shared\s+lesson\s+is\s+`([^`]+)`\.?")


class Upstream(NamedTuple):
    """Versions of the shared lesson behind one override."""

    current: Lesson
    basis: Lesson  # that the override was made from, or last brought in line with
    original: Lesson  # when the override was made


def is_stub(lesson: Lesson) -> bool:
    return is_a_stubs_text(lesson.body)


def is_a_stubs_text(text: str) -> bool:
    """However an editor or a formatter has spaced and wrapped it."""
    return STUB_RULE in " ".join(text.split())


def former_links(root: str, library: Library, own: Revisions) -> dict[str, str]:
    """For each lesson that has taken the place of a link into a submodule, where that led."""
    replaced = [item for item in library.lessons if item.path in own.links and not item.link]
    contents = git.read_objects(root, [own.links[lesson.path] for lesson in replaced])
    targets = {}
    for lesson in replaced:
        written = os.fsdecode(contents.get(own.links[lesson.path], b""))
        target = posixpath.normpath(posixpath.join(posixpath.dirname(lesson.path), written))
        if library.submodule_of(target):
            targets[lesson.path] = target
    return targets


@dataclass(frozen=True)
class UpstreamFinder:
    root: str
    library: Library
    revisions: dict[str, Revisions]  # by submodule; the workspace's own have the empty name
    former_paths: dict[str, str]
    former_links: dict[str, str]

    def upstreams(self) -> dict[str, Upstream]:
        """By the path of the override."""
        found = {}
        for lesson in self.library.lessons if self.library.submodules else ():
            is_own = not (lesson.submodule or lesson.link or lesson.is_native or lesson.fault)
            upstream = self._upstream_of(lesson) if is_own else None
            if upstream:
                found[lesson.path] = upstream
        return found

    def _upstream_of(self, lesson: Lesson) -> Upstream | None:
        path = self._shared_path(lesson)
        submodule = self.library.submodule_of(path)
        if not submodule or submodule not in self.revisions:
            return None
        versions = self._versions_since_it_was_made(lesson, path, submodule)
        if not versions:
            return None
        current = self._in_library(path) or versions[-1]
        current.submodule = submodule
        if is_stub(lesson):
            return Upstream(current, current, versions[0])
        basis = min(versions, key=lambda version: _distance(version, lesson))
        if says_something_else(basis, lesson):  # it is a lesson of its own, with the same name
            return None
        return Upstream(current, basis, versions[0])

    def _shared_path(self, lesson: Lesson) -> str:
        """Where it is now. Empty if there is none."""
        for copy in lesson.shadows:
            if copy.submodule and not copy.fault:
                return copy.path
        named = NAMED_IN_A_STUB.search(lesson.body) if is_stub(lesson) else None
        known = named[1] if named else self.former_links.get(lesson.path, "")
        for path in [known, *(f"{folder}/{lesson.key}" for folder in self.library.folders)]:
            if path in self.former_paths and self.library.submodule_of(path):
                return self.former_paths[path]
        if not named or os.path.exists(os.path.join(self.root, known)):
            return known
        return self._only_namesake(lesson)

    def _only_namesake(self, stub: Lesson) -> str:
        """git sees no move where a file was rewritten on the way, or its history is cut off."""
        name = posixpath.basename(stub.path)
        namesakes = [
            lesson.path
            for lesson in self.library.lessons
            if lesson.submodule
            and (posixpath.basename(lesson.path) == name or lesson.title == stub.title)
        ]
        return namesakes[0] if len(namesakes) == 1 else ""

    def _in_library(self, path: str) -> Lesson | None:
        for lesson in self.library.lessons:
            for copy in lesson.copies:
                if copy.path == path and not copy.fault:
                    return copy
        return None

    def _versions_since_it_was_made(
        self, lesson: Lesson, path: str, submodule: str
    ) -> list[Lesson]:
        """Of the shared lesson, oldest first. None if it has been deleted."""
        chain = self.revisions[submodule].by_path.get(path, [])[-VERSIONS_READ:]
        if not chain or not chain[-1].blob:
            return []
        chain = [revision for revision in chain if revision.blob]
        chain = chain[self._position_when_made(lesson, chain, submodule) :]
        folder = os.path.join(self.root, submodule)
        texts = texts_of(folder, chain)
        versions = []
        for revision in chain:
            with suppress(LifecycleError):  # no runtime loaded a broken version
                versions.append(parse_lesson(revision.path, texts.get(revision.blob, "")))
        return versions

    def _position_when_made(self, lesson: Lesson, chain: list[Revision], submodule: str) -> int:
        own_chain = self.revisions[""].by_path.get(lesson.path)
        if not own_chain or len(chain) == 1:
            return 0
        pinned = git.ask_text(self.root, "rev-parse", f"{own_chain[0].commit}:./{submodule}")
        paths = {posixpath.relpath(revision.path, submodule) for revision in chain}
        names = [f"{pinned}:{path}" for path in sorted(paths) if pinned]
        blobs = git.read_objects(os.path.join(self.root, submodule), names)
        return next((number for number, item in enumerate(chain) if item.blob in blobs), 0)


def _distance(shared: Lesson, own: Lesson) -> tuple[int, int]:
    """The body counts first, since an override is made to change the frontmatter."""
    return _words_apart(shared.body, own.body), _words_apart(shared.text, own.text)


def _words_apart(one: str, other: str) -> int:
    words = Counter(without_link_targets(one).split())
    other_words = Counter(without_link_targets(other).split())
    return (words - other_words).total() + (other_words - words).total()
