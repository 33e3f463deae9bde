"""What git knows of each lesson, and of the files that steer the recorder."""

import hashlib
import math
import os
from contextlib import suppress
from dataclasses import dataclass, field

from lifecycle.errors import LifecycleError
from lifecycle.workspace import git
from lifecycle.workspace.changes import UNCOMMITTED, Past, Version, past_of
from lifecycle.workspace.lesson import Lesson, parse_lesson
from lifecycle.workspace.library import Library
from lifecycle.workspace.native import ARCHIVE, RULES, SKILLS
from lifecycle.workspace.native_history import native_pasts
from lifecycle.workspace.revisions import VERSIONS_READ, Revision, Revisions, read_revisions

SHALLOW = (
    "This is a shallow clone, so moves, rewrites and reverts of lessons cannot be seen. "
    "Run `git fetch --unshallow`, or set `fetch-depth: 0` on actions/checkout."
)


@dataclass
class History:
    pasts: dict[str, Past] = field(default_factory=dict)  # by the path of the live copy
    former_paths: dict[str, str] = field(default_factory=dict)
    deleted: set[str] = field(default_factory=set)
    state_changed: dict[str, float] = field(default_factory=dict)  # when, for each state file
    state_reverted: set[str] = field(default_factory=set)
    commit: str = ""
    commit_time: float = 0
    shallow: bool = False


def read_history(root: str, library: Library, state_files: list[str]) -> History:
    head, _, time = git.ask_text(root, "log", "-1", "--format=%H %ct").partition(" ")
    history = History(commit=head, commit_time=float(time or 0), shallow=git.is_shallow(root))
    for repository, paths in _paths_by_repository(library, state_files).items():
        revisions = read_revisions(root, repository, paths)
        lessons = [
            lesson for lesson in library.lessons if library.submodule_of(lesson.file) == repository
        ]
        folder = os.path.join(root, repository)
        injected = [lesson for lesson in lessons if not lesson.is_native]
        native = [lesson for lesson in lessons if lesson.is_native and not lesson.fault]
        history.pasts |= _read_pasts(folder, revisions, injected)
        history.pasts |= native_pasts(folder, revisions, native)
        _follow_moves(revisions, history)
        for path in state_files:
            _follow_state(path, revisions, history)
    return history


def _paths_by_repository(library: Library, state_files: list[str]) -> dict[str, list[str]]:
    """The workspace's own repository has the empty name."""
    linked = [lesson.link for lesson in library.lessons if lesson.link and not lesson.fault]
    native = [lesson.file for lesson in library.lessons if lesson.kind == "import"]
    if any(lesson.is_native for lesson in library.lessons):
        native += [RULES, SKILLS, ARCHIVE]
    paths = {"": list(state_files)}
    for path in [*library.folders, *linked, *native]:
        repository = library.submodule_of(path)
        if repository not in library.absent:
            paths.setdefault(repository, []).append(path)
    return paths


def _follow_moves(revisions: Revisions, history: History) -> None:
    for former in revisions.moved_to:
        path = former
        while path in revisions.moved_to:
            path = revisions.moved_to[path]
        history.former_paths[former] = path
    for path, chain in revisions.by_path.items():
        if chain and not chain[-1].blob:
            history.deleted.add(path)


def _follow_state(path: str, revisions: Revisions, history: History) -> None:
    chain = revisions.by_path.get(path)
    if not chain or chain[-1].commit == revisions.first_commit:
        return
    *earlier, latest = chain
    history.state_changed[path] = latest.time
    is_as_it_once_was = any(revision.blob == latest.blob for revision in earlier[:-1])
    if is_as_it_once_was or not latest.blob:
        history.state_reverted.add(path)


def _read_pasts(repository: str, revisions: Revisions, lessons: list[Lesson]) -> dict[str, Past]:
    """Only for lessons that have had another version."""
    chains = []
    wanted = set()
    for lesson in lessons:
        chain = [revision for revision in revisions.by_path.get(lesson.file, []) if revision.blob]
        was_ever_different = {revision.blob for revision in chain} - {_blob_name(lesson.text)}
        if not lesson.fault and (lesson.shadows or was_ever_different):
            chains.append((lesson, chain[-VERSIONS_READ:]))
            for revision in chain[-VERSIONS_READ:]:
                wanted |= {revision.blob, revision.merged}
    objects = git.read_objects(repository, list(wanted - {""}))
    texts = {name: data.decode(errors="replace") for name, data in objects.items()}
    pasts = {}
    for lesson, chain in chains:
        pasts[lesson.path] = past_of(_versions(lesson, chain, texts, revisions.first_commit))
    return pasts


def _versions(
    lesson: Lesson, chain: list[Revision], texts: dict[str, str], first_commit: str
) -> list[Version]:
    versions = []
    born_in = chain[0].commit if chain else ""
    if lesson.shadows and not lesson.link and born_in != first_commit:
        # It is an override, and before it came, the copy that it hides was the lesson.
        versions.append(Version(Revision(-math.inf), lesson.shadows[0]))
    current_blob = _blob_name(lesson.text)
    for revision in chain:
        # A merge's own message lacks our trailers. They are in the commit that it brought in.
        message = f"{revision.message}\n{texts.get(revision.merged, '')}"
        with suppress(LifecycleError):  # no runtime loaded a broken version
            then = lesson
            if revision.blob != current_blob:
                then = parse_lesson(revision.path, texts.get(revision.blob, ""))
            versions.append(Version(revision._replace(message=message), then))
    return [*versions, Version(Revision(UNCOMMITTED), lesson)]


def _blob_name(text: str) -> str:
    data = text.encode()
    return hashlib.sha1(b"blob %d\0%b" % (len(data), data), usedforsecurity=False).hexdigest()
