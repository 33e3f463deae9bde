"""Reads the branch `lesson-logs`, which has a folder of numbered files for each kind of log."""

import posixpath
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from lifecycle.workspace import git
from lifecycle.workspace.files import LOG_LIMIT, MIB, LogFile, too_large

NAME = "lesson-logs"
HEAD = f"refs/heads/{NAME}"
TRACKING = f"refs/remotes/origin/{NAME}"
# This clone's own tip. It is no branch, so that tidying branches loses nothing.
LOCAL = "refs/lifecycle/logs"
# What the remote had at the last sync. If it lacks that now, somebody has purged it.
SEEN = "refs/lifecycle/seen"
NETWORK_SECONDS = 120
QUIET_FETCH = (
    "--quiet",
    "--no-tags",
    "--no-write-fetch-head",
    "--no-recurse-submodules",
    "--refmap=",
    "--force",
    "--no-auto-gc",
)
_BYTES_AT_ONCE = 8 * MIB

Lines = dict[str, list[bytes]]  # by folder on the branch


class Blob(NamedTuple):
    path: str
    name: str
    size: int


def remote_tips(root: str, address: str, env: git.Environment | None = None) -> dict[str, str]:
    """The commit of each of the remote's branches and of its HEAD, by the ref's full name."""
    command = ("ls-remote", address, "HEAD", "refs/heads/*")
    listing = git.require(root, *command, env=env, seconds=NETWORK_SECONDS)
    return {ref: commit for commit, ref in map(str.split, listing.splitlines())}


def fetch(root: str, env: git.Environment | None = None, *, address: str = "origin") -> str:
    """Returns the remote's tip, or nothing if the remote has no such branch."""
    return fetch_listed(root, address, remote_tips(root, address, env), env)


def fetch_listed(
    root: str, address: str, tips: dict[str, str], env: git.Environment | None = None
) -> str:
    tip = tips.get(HEAD, "")
    if not tip:
        git.run(root, "update-ref", "-d", TRACKING)
        return ""
    if not git.commit_of(root, tip):
        git.require(root, "fetch", *QUIET_FETCH, address, HEAD, env=env, seconds=NETWORK_SECONDS)
    git.run(root, "update-ref", TRACKING, tip)
    return tip


def blobs(root: str, commit: str, folder: str = "") -> list[Blob]:
    """The logs in a commit, in order. Paths start at the top of the repository."""
    if not commit:
        return []
    only = ["--", f":(literal){folder}/"] if folder else []
    found = []
    for entry in git.ask_list(root, "ls-tree", "-r", "-z", "--long", "--full-tree", commit, *only):
        details, _, path = entry.partition("\t")
        mode, _, name, size = details.split()
        if mode == git.PLAIN_FILE and path.endswith(".jsonl"):
            found.append(Blob(path, name, int(size)))
    return found


def read_files(root: str, commit: str, folder: str) -> Iterator[LogFile]:
    for batch in _batches(blobs(root, commit, folder)):
        contents = git.read_objects(root, [blob.name for blob in batch])
        for blob in batch:
            yield LogFile(f"{NAME}:{blob.path}", contents[blob.name])


def _batches(all_blobs: list[Blob]) -> Iterator[list[Blob]]:
    batch = []
    size = 0
    for blob in all_blobs:
        if blob.size > LOG_LIMIT:
            raise too_large(f"{NAME}:{blob.path}", LOG_LIMIT)
        batch.append(blob)
        size += blob.size
        if size > _BYTES_AT_ONCE:
            yield batch
            batch = []
            size = 0
    yield batch


def added_lines(root: str, base: str, commit: str) -> Lines:
    """The lines that `commit` has and `base` has not. Only files that differ are read."""
    before = {blob.path: blob.name for blob in blobs(root, base)}
    changed = [blob for blob in blobs(root, commit) if before.get(blob.path) != blob.name]
    names = [blob.name for blob in changed] + [
        before[blob.path] for blob in changed if blob.path in before
    ]
    contents = git.read_objects(root, names)
    added: Lines = defaultdict(list)
    for blob in changed:
        old_lines = set(contents.get(before.get(blob.path, ""), b"").splitlines())
        new_lines = [line for line in contents[blob.name].splitlines() if line not in old_lines]
        added[posixpath.dirname(blob.path)] += new_lines
    return added


def without(lines: Lines, others: Lines) -> Lines:
    rest = {}
    for folder, candidates in lines.items():
        known = set(others.get(folder, ()))
        missing = [line for line in candidates if line not in known]
        if missing:
            rest[folder] = missing
    return rest


def unshared_lines(root: str, local: str, remote: str) -> Lines:
    """What this clone has added, and the remote neither has nor once had."""
    if not local or local == remote:
        return {}
    known = list(filter(None, [remote, git.commit_of(root, SEEN)]))
    base = git.ask_text(root, "merge-base", local, *known) if known else ""
    ours = added_lines(root, base, local)
    return without(ours, added_lines(root, base, remote)) if ours else {}
