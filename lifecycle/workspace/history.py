"""What git knows of each lesson, and of the files that steer the recorder."""

import hashlib
import math
import os
from contextlib import suppress
from dataclasses import dataclass, field
from operator import attrgetter

from lifecycle.errors import LifecycleError
from lifecycle.workspace import git
from lifecycle.workspace.changes import UNCOMMITTED, Past, Version, past_of
from lifecycle.workspace.files import inside
from lifecycle.workspace.lesson import Lesson, parse_lesson
from lifecycle.workspace.library import Library
from lifecycle.workspace.native import ARCHIVE, RULES, SKILLS, real_path
from lifecycle.workspace.native_history import native_pasts
from lifecycle.workspace.revisions import (
    VERSIONS_READ,
    Revision,
    Revisions,
    read_revisions,
    texts_of,
)
from lifecycle.workspace.upstream import Upstream, UpstreamFinder, former_links

SHALLOW = (
    "This is a shallow clone, so moves, rewrites and reverts of lessons cannot be seen. "
    "Run `git fetch --unshallow`, or set `fetch-depth: 0` on actions/checkout."
)


@dataclass
class History:
    pasts: dict[str, Past] = field(default_factory=dict)  # by the path of the live copy
    former_paths: dict[str, str] = field(default_factory=dict)
    upstreams: dict[str, Upstream] = field(default_factory=dict)  # by the path of the override
    deleted: set[str] = field(default_factory=set)
    state_changed: dict[str, float] = field(default_factory=dict)  # when, for each state file
    state_reverted: set[str] = field(default_factory=set)
    commit: str = ""
    commit_time: float = 0
    shallow: bool = False


def read_history(root: str, library: Library, state_files: list[str]) -> History:
    head, _, time = git.ask_text(root, "log", "-1", "--format=%H %ct").partition(" ")
    history = History(commit=head, commit_time=float(time or 0), shallow=git.is_shallow(root))
    real_files = {path: real_path(root, path) for path in state_files}
    real_files = {path: file for path, file in real_files.items() if inside(root, file)}
    paths = _paths_by_repository(library, list(real_files.values()))
    by_repository = {"": read_revisions(root, "", paths.pop(""))}
    links = former_links(root, library, by_repository[""])
    for submodule in set(map(library.submodule_of, links.values())) - set(library.absent):
        paths[submodule] = [submodule]
    for submodule, its_paths in paths.items():
        by_repository[submodule] = read_revisions(root, submodule, its_paths)
    for revisions in by_repository.values():
        _follow_moves(revisions, history)
        for path, file in real_files.items():
            _follow_state(path, file, revisions, history)
    finder = UpstreamFinder(root, library, by_repository, history.former_paths, links)
    history.upstreams = finder.upstreams()

    for repository, revisions in by_repository.items():
        lessons = [
            lesson for lesson in library.lessons if library.submodule_of(lesson.file) == repository
        ]
        folder = os.path.join(root, repository)
        injected = [lesson for lesson in lessons if not lesson.is_native]
        native = [lesson for lesson in lessons if lesson.is_native and not lesson.fault]
        history.pasts |= _read_pasts(folder, revisions, injected, history.upstreams)
        history.pasts |= native_pasts(folder, revisions, native)
    _add_deleted_overrides(root, library, by_repository[""], history)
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


def _follow_state(path: str, file: str, revisions: Revisions, history: History) -> None:
    """`file` is what stands behind the path, if that is a link."""
    chain = revisions.by_path.get(file)
    if not chain or chain[-1].commit == revisions.first_commit:
        return
    *earlier, latest = chain
    history.state_changed[path] = latest.time
    is_as_it_once_was = any(revision.blob == latest.blob for revision in earlier[:-1])
    if is_as_it_once_was or not latest.blob:
        history.state_reverted.add(path)


def _read_pasts(
    repository: str, revisions: Revisions, lessons: list[Lesson], upstreams: dict[str, Upstream]
) -> dict[str, Past]:
    """Only for lessons that have had another version."""
    chains = []
    for lesson in lessons:
        chain = [revision for revision in revisions.by_path.get(lesson.file, []) if revision.blob]
        was_ever_different = {revision.blob for revision in chain} - {_blob_name(lesson.text)}
        hidden = _hidden_by(lesson, upstreams)
        if not lesson.fault and (hidden or was_ever_different):
            chains.append((lesson, hidden, chain[-VERSIONS_READ:]))
    texts = texts_of(repository, [revision for _, _, chain in chains for revision in chain])
    pasts = {}
    for lesson, hidden, chain in chains:
        versions = [*_versions(lesson, chain, texts), Version(Revision(UNCOMMITTED), lesson)]
        if hidden and not (chain and chain[0].commit == revisions.first_commit):
            versions.insert(0, Version(Revision(-math.inf), hidden))
        pasts[lesson.path] = past_of(versions)
    return pasts


def _hidden_by(lesson: Lesson, upstreams: dict[str, Upstream]) -> Lesson | None:
    """What was the lesson before this override came, if it is one."""
    if lesson.path in upstreams:
        return upstreams[lesson.path].original
    return lesson.shadows[0] if lesson.shadows and not lesson.link else None


def _add_deleted_overrides(root: str, library: Library, own: Revisions, history: History) -> None:
    """To delete one is to revert it, which only the workspace's own history shows."""
    for lesson in library.lessons:
        is_shared = lesson.submodule and not lesson.is_native
        folder = library.override_folder(lesson) if is_shared else None
        chain = own.by_path.get(f"{folder}/{lesson.key}", [])[-VERSIONS_READ:] if folder else []
        if not chain or chain[-1].blob:
            continue
        written = [revision for revision in chain if revision.blob]
        versions = [Version(Revision(-math.inf), lesson)]
        versions += _versions(lesson, written, texts_of(root, written))
        versions.append(Version(chain[-1], lesson))
        past = history.pasts.setdefault(lesson.path, Past())
        past.changes = sorted(past.changes + past_of(versions).changes, key=attrgetter("time"))


def _versions(lesson: Lesson, chain: list[Revision], texts: dict[str, str]) -> list[Version]:
    versions = []
    current_blob = _blob_name(lesson.text)
    for revision in chain:
        # A merge's own message lacks our trailers. They are in the commit that it brought in.
        message = f"{revision.message}\n{texts.get(revision.merged, '')}"
        with suppress(LifecycleError):  # no runtime loaded a broken version
            then = lesson
            if revision.blob != current_blob:
                then = parse_lesson(revision.path, texts.get(revision.blob, ""))
            versions.append(Version(revision._replace(message=message), then))
    return versions


def _blob_name(text: str) -> str:
    data = text.encode()
    return hashlib.sha1(b"blob %d\0%b" % (len(data), data), usedforsecurity=False).hexdigest()
