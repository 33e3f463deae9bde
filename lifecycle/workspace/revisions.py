"""Every version of some files, along the first parents of HEAD and through renames."""

import os
import posixpath
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from lifecycle.workspace import git

VERSIONS_READ = 50  # of one lesson; this bounds the time
_OPTIONS = (
    "--first-parent",
    "--diff-merges=first-parent",
    "--reverse",
    "--root",
    "--raw",
    "--no-abbrev",
    "--find-renames",
    "--relative",
    "-z",
    # The last word keeps the field from being empty where the message is.
    "--format=%H %ct %P%x00%Bend",
)


class Revision(NamedTuple):
    time: float  # when it reached this branch
    commit: str = ""
    merged: str = ""  # the commit that a merge brought in
    message: str = ""
    path: str = ""
    blob: str = ""  # empty if the file was deleted
    order: int = 0  # of its commit, as times may be equal


@dataclass
class Revisions:
    by_path: dict[str, list[Revision]] = field(default_factory=dict)  # oldest first
    moved_to: dict[str, str] = field(default_factory=dict)
    links: dict[str, str] = field(default_factory=dict)  # the blob of each that was once a link
    first_commit: str = ""


def texts_of(repository: str, revisions: list[Revision]) -> dict[str, str]:
    """Of their blobs, and of the commits that they merged."""
    wanted = {name for revision in revisions for name in (revision.blob, revision.merged)}
    objects = git.read_objects(repository, list(wanted - {""}))
    return {name: data.decode(errors="replace") for name, data in objects.items()}


def read_revisions(root: str, repository: str, paths: list[str]) -> Revisions:
    """`repository` is a submodule's path, or empty. Paths go in and come out relative to `root`."""
    literals = [f":(literal){posixpath.relpath(path, repository or '.')}" for path in paths]
    log = git.ask_list(os.path.join(root, repository), "log", *_OPTIONS, "--", *literals)
    revisions = Revisions()
    fields = iter(log)
    commit = Revision(0)
    for text in fields:
        if text.lstrip("\n").startswith(":"):
            _add_change(revisions, commit, text, fields, repository)
        else:
            name, time, *parents = text.split()
            merged = parents[1] if len(parents) > 1 else ""
            message = next(fields).removesuffix("end")
            commit = Revision(float(time), name, merged, message, order=commit.order + 1)
            revisions.first_commit = revisions.first_commit or name
    return revisions


def _add_change(
    revisions: Revisions, commit: Revision, header: str, paths: Iterator[str], repository: str
) -> None:
    """The header is followed by one path or, for a rename, by two."""
    _, mode, _, blob, status = header.split()
    path = posixpath.join(repository, next(paths))
    if status.startswith("R"):
        former = path
        path = posixpath.join(repository, next(paths))
        revisions.by_path[path] = list(revisions.by_path.get(former, []))
        revisions.moved_to[former] = path
    revisions.moved_to.pop(path, None)
    if mode == git.SYMLINK:
        revisions.links[path] = blob
    else:
        revision = commit._replace(path=path, blob="" if status == "D" else blob)
        revisions.by_path.setdefault(path, []).append(revision)
