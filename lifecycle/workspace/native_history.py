"""The past of native lessons, whose status lies in where their files are."""

from dataclasses import replace

from lifecycle.workspace import git
from lifecycle.workspace.changes import UNCOMMITTED, Past, Version, past_of
from lifecycle.workspace.lesson import Lesson
from lifecycle.workspace.native import archive_path, parse_native
from lifecycle.workspace.revisions import VERSIONS_READ, Revision, Revisions


def native_pasts(repository: str, revisions: Revisions, lessons: list[Lesson]) -> dict[str, Past]:
    chains = {lesson.path: _chain(lesson, revisions) for lesson in lessons}
    blobs = {revision.blob for chain in chains.values() for revision in chain}
    objects = git.read_objects(repository, list(blobs - {""}))
    texts = {name: data.decode(errors="replace") for name, data in objects.items()}
    pasts = {}
    for lesson in lessons:
        versions = _versions(lesson, chains[lesson.path], texts)
        pasts[lesson.path] = past_of([*versions, Version(Revision(UNCOMMITTED), lesson)])
    return pasts


def _chain(lesson: Lesson, revisions: Revisions) -> list[Revision]:
    """Those of its own file and of its file in the archive. git may have seen a move as one."""
    chain = set(revisions.by_path.get(lesson.file, []))
    chain.update(revisions.by_path.get(archive_path(lesson.kind, lesson.path), []))
    return sorted(chain, key=lambda revision: (revision.order, revision.path))[-VERSIONS_READ:]


def _versions(lesson: Lesson, chain: list[Revision], texts: dict[str, str]) -> list[Version]:
    in_archive = archive_path(lesson.kind, lesson.path)
    then = replace(lesson, status="active")
    versions = []
    for revision in chain:
        written = parse_native(lesson.kind, lesson.path, texts.get(revision.blob, ""))
        if revision.path == in_archive:
            status = "archived" if revision.blob else "active"
            then = replace(then, status=status, archived_reason=written.archived_reason)
        elif revision.blob:
            # The file of an archived import is still there, and may be edited.
            then = replace(written, status=then.status) if lesson.kind == "import" else written
        else:
            continue
        versions.append(Version(revision, then))
    return versions
