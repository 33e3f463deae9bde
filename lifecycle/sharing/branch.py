"""Writes the logs branch and pushes it, with no use of HEAD, the index or the working tree.

A line is deleted from one place only after the next has it: the unsynced files, this clone's own
ref, the remote. What may not be shared yet stays in one commit on top of the remote's tip.
"""

import os
import posixpath
import random
import re
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress

import msgspec

from lifecycle.sharing.screen import Screen
from lifecycle.workspace import git, log_branch, unsynced
from lifecycle.workspace.files import MIB
from lifecycle.workspace.log_branch import HEAD, LOCAL, NETWORK_SECONDS, SEEN, TRACKING, Lines
from lifecycle.workspace.places import git_folders, prefix_of

# A sync rewrites at most one file of each kind, which is under OPEN_SIZE, so its cost does not grow
# with the branch.
OPEN_SIZE = MIB // 4
LARGEST_FILE = 8 * MIB  # far below what GitHub warns of
_PUSH_ATTEMPTS = 8
_PAUSE_SECONDS = 0.1  # after the first lost race, and longer after each
_MESSAGE = "[skip ci] Add lesson logs\n"  # Cloudflare Pages looks for it only at the start
_DROPPED = "refs/lifecycle/dropped"  # holds what the remote no longer has, for `sync --restore`
# Vercel ignores the message, and obeys this file in the folder that it deploys.
_VERCEL_SETTINGS = "vercel.json"
_NO_DEPLOYMENT = b'{"git": {"deploymentEnabled": false}}\n'
_MARKS_A_PROJECT = (_VERCEL_SETTINGS, "vercel.ts", "package.json")
_AUTHOR = git.identity("lesson-lifecycle", "lesson-lifecycle@noreply.invalid")


def note_what_was_fetched(root: str) -> None:
    """In a clone that has not synced with this version, that stands for what was seen."""
    if git.commit_of(root, SEEN):
        return
    # `origin` may since have been given another name.
    fetched = git.ask_text(root, "rev-parse", f"--remotes=*/{log_branch.NAME}").split()
    pushed = git.ask_text(root, "merge-base", LOCAL, *fetched) if fetched else ""
    _set(root, SEEN, git.commit_of(root, TRACKING) or pushed)


def push_address(root: str) -> str:
    """Where to look at the remote, which is where pushes go if that has an address of its own."""
    address = git.ask_text(root, "remote", "get-url", "--push", "origin")
    return "origin" if address == git.ask_text(root, "remote", "get-url", "origin") else address


def pack(root: str) -> int:
    """Move the unsynced lines into a commit. Returns how many there were."""
    was_interrupted = any(unsynced.sealed_files(root, kind) for kind in unsynced.KINDS)
    unsynced.seal(root)
    sealed = {prefix_of(root) + kind: unsynced.sealed_files(root, kind) for kind in unsynced.KINDS}
    lines = {folder: _whole_lines(paths) for folder, paths in sealed.items()}
    tip = _local_tip(root)
    committed = (
        log_branch.added_lines(root, git.commit_of(root, f"{tip}^"), tip)
        if was_interrupted and tip
        else {}
    )
    lines = log_branch.without(lines, committed)
    if lines:
        _set(root, LOCAL, _commit(root, tip, lines))
    for paths in sealed.values():
        for path in paths:
            os.unlink(path)
    return sum(map(len, lines.values()))


def _whole_lines(paths: list[str]) -> list[bytes]:
    """A line that a crash cut off was never acted on, and one that a crash repeated counts once."""
    lines = []
    for path in paths:
        with open(path, "rb") as file:
            lines += file.read().splitlines()
    return [line for line in dict.fromkeys(lines) if _is_whole(line)]


def _is_whole(line: bytes) -> bool:
    try:
        msgspec.json.decode(line, type=msgspec.Raw)
    except msgspec.DecodeError:
        return False
    return True


def push(root: str, remote: str, screen: Screen) -> bool:
    """Take in the remote's logs, and give it ours. Returns whether it lacked any."""
    for attempt in range(1, _PUSH_ATTEMPTS + 1):
        seen = git.commit_of(root, SEEN)
        if seen and not git.contains(root, remote, seen):
            _set(root, f"{_DROPPED}/{seen}", seen)
        tip = _rebase(root, remote, screen)
        _set(root, SEEN, remote)
        if tip == remote:
            return False
        # The lease keeps us from bringing back a branch that has just been purged.
        options = ("--quiet", *git.BARE_PUSH, f"--force-with-lease={HEAD}:{remote}")
        answer = git.run(root, "push", *options, "origin", f"{tip}:{HEAD}", seconds=NETWORK_SECONDS)
        if answer.succeeded:
            _set(root, SEEN, tip)
            git.run(root, "update-ref", TRACKING, tip)
            _show(root, tip)
            return True
        time.sleep(random.uniform(0, _PAUSE_SECONDS * attempt))
        tried = remote
        remote = log_branch.fetch(root, address=push_address(root))
        if remote == tried:  # then it was no race
            break
    raise git.failure("push", answer.said)


def show_without_a_remote(root: str, screen: Screen) -> None:
    shown = git.ask_text(root, "merge-base", _local_tip(root), HEAD)
    _show(root, _rebase(root, shown, screen))


def dropped(root: str) -> list[str]:
    """The refs of the logs that were on the remote before it was purged or replaced."""
    return git.ask_text(root, "for-each-ref", "--format=%(refname)", _DROPPED).split()


def take_back_dropped(root: str) -> None:
    """The next push then has them."""
    for ref in dropped(root):
        tip = _local_tip(root)
        present = log_branch.added_lines(root, "", tip)
        lines = log_branch.without(log_branch.added_lines(root, "", ref), present)
        if lines:
            _set(root, LOCAL, _commit(root, tip, lines))
        _set(root, ref, "")


def _rebase(root: str, remote: str, screen: Screen) -> str:
    """Put the lines that only this clone has on top of the remote's tip.

    Returns the commit that has those which may be shared.
    """
    shared, held = screen.split(log_branch.unshared_lines(root, _local_tip(root), remote))
    tip = remote
    if shared:
        tip = _commit(root, remote, shared, _vercel_settings(screen.published.on_base))
    _show(root, remote)
    _set(root, LOCAL, _commit(root, tip, held) if held else tip)
    return tip


def _local_tip(root: str) -> str:
    return git.commit_of(root, LOCAL) or git.commit_of(root, SEEN)


def _vercel_settings(published: Iterable[str]) -> set[str]:
    """Nothing in a repository need show that Vercel deploys it, or from which folder."""
    projects = [path for path in published if posixpath.basename(path) in _MARKS_A_PROJECT]
    folders = {"", *map(posixpath.dirname, projects)}
    return {posixpath.join(folder, _VERCEL_SETTINGS) for folder in folders}


def _commit(root: str, parent: str, lines: Lines, vercel_settings: Iterable[str] = ()) -> str:
    def stored(data: bytes) -> git.TreeEntry:
        blob = git.require(root, "hash-object", "-w", "--stdin", stdin=data)
        return git.TreeEntry(git.PLAIN_FILE, blob)

    entries = dict.fromkeys(vercel_settings, stored(_NO_DEPLOYMENT)) if vercel_settings else {}
    for folder, new_lines in lines.items():
        for path, data in _appended(root, parent, folder, new_lines):
            entries[path] = stored(data)
    tree = git.write_tree(root, parent, entries)
    return git.commit_tree(root, tree, parent, _MESSAGE, _AUTHOR)


def _appended(
    root: str, parent: str, folder: str, lines: list[bytes]
) -> Iterator[tuple[str, bytes]]:
    """The path and contents of each file that the lines go into."""
    numbered = [
        blob
        for blob in log_branch.blobs(root, parent, folder)
        if re.search(r"/\d{6}\.jsonl$", blob.path)
    ]
    number = 1
    data = bytearray()
    if numbered:
        last = numbered[-1]
        number = int(posixpath.basename(last.path).removesuffix(".jsonl"))
        if last.size < OPEN_SIZE:
            data += git.read_objects(root, [last.name])[last.name].rstrip(b"\n") + b"\n"
        else:
            number += 1
    for line in lines:
        if len(data) >= LARGEST_FILE:
            yield f"{folder}/{number:06}.jsonl", bytes(data)
            number += 1
            data.clear()
        data += line + b"\n"
    yield f"{folder}/{number:06}.jsonl", bytes(data)


def _set(root: str, ref: str, commit: str) -> None:
    """One of our own refs. With no commit, it is deleted."""
    update = ("update-ref", ref, commit) if commit else ("update-ref", "-d", ref)
    if not git.run(root, *update).succeeded:
        # Only a sync writes these, and only one runs. So a lock was left by one that was killed.
        _, common = git_folders(root) or ("", "")
        with suppress(FileNotFoundError):
            os.unlink(os.path.join(common, f"{ref}.lock"))
        git.require(root, *update)


def _show(root: str, commit: str) -> None:
    """The local branch is for people, who may push it. So it has only what may be shared.

    It is left alone if it has a commit of theirs, or is checked out in any worktree.
    """
    shown = git.commit_of(root, HEAD)
    if shown == commit or git.ask_text(root, "for-each-ref", "--format=%(worktreepath)", HEAD):
        return
    if shown and not (git.contains(root, LOCAL, shown) or git.contains(root, commit, shown)):
        return
    if commit:
        git.run(root, "branch", "--force", "--no-track", log_branch.NAME, commit)
    else:
        git.run(root, "branch", "--delete", "--force", log_branch.NAME)
