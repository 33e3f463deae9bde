"""`lifecycle sync`: gather this machine's logs, commit them to the logs branch, and push it."""

import os
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from lifecycle.errors import LifecycleError
from lifecycle.recorder.session import forget_old_sessions
from lifecycle.sharing import branch
from lifecycle.sharing.gather import gather
from lifecycle.sharing.phrase_counts import count_phrases
from lifecycle.workspace import git
from lifecycle.workspace.config import Config
from lifecycle.workspace.disk import locked, next_turn, replace_file
from lifecycle.workspace.places import private_path, repository_of
from lifecycle.workspace.problems import Ledger, Severity


class Synced(NamedTuple):
    packed: int  # rows
    has_remote: bool
    pushed: bool


def sync(root: str, config: Config, ledger: Ledger) -> Synced:
    """Raises LifecycleError if the remote cannot be reached.

    The logs then wait for the next sync.
    """
    with locked(lock_file(root)):
        return _sync_and_note_failure(root, config, ledger)


def sync_unless_queued(root: str, config: Config) -> None:
    """A sync that is waiting for its turn will take our logs along, so no second is needed."""
    queue = private_path(root, "sync-queue.lock", per_worktree=True)
    with next_turn(lock_file(root), queue) as is_our_turn:
        if is_our_turn:
            _sync_and_note_failure(root, config, Ledger())


def has_remote(root: str) -> bool:
    return bool(git.ask_text(root, "remote", "get-url", "origin"))


def last_failure(root: str) -> str:
    """Empty if the last sync went well."""
    with suppress(OSError), open(_failure_file(root), encoding="utf-8") as file:
        return file.read()
    return ""


def lock_file(root: str) -> str:
    """One for the repository, whose workspaces and worktrees share the branch."""
    top = repository_of(root)
    if top is None:
        raise LifecycleError("This is not a git repository. Run `git init` first.")
    return private_path(top, "sync.lock")


def collect(root: str, config: Config, ledger: Ledger, sources: Sequence[str]) -> int:
    """Only the first step of a sync."""
    with locked(lock_file(root)):
        return gather(root, config, ledger, sources)


def _sync_and_note_failure(root: str, config: Config, ledger: Ledger) -> Synced:
    try:
        synced = _sync(root, config, ledger)
    except (LifecycleError, OSError) as error:
        replace_file(_failure_file(root), str(error).encode(errors="replace"))
        raise
    with suppress(FileNotFoundError):
        os.unlink(_failure_file(root))
    return synced


def _sync(root: str, config: Config, ledger: Ledger) -> Synced:
    try:
        gather(root, config, ledger)
        count_phrases(root, config)
    except (LifecycleError, OSError) as error:
        # Another tool's broken file must not hold up our own logs.
        ledger.add(Severity.WARNING, str(error))
    packed = branch.pack(root)
    forget_old_sessions(root)
    if not has_remote(root):
        return Synced(packed, has_remote=False, pushed=False)
    try:
        return Synced(packed, has_remote=True, pushed=branch.push(root))
    except LifecycleError as error:
        raise LifecycleError(
            f"{error} The logs are kept here, and the next `lifecycle sync` pushes them."
        ) from error


def _failure_file(root: str) -> str:
    return private_path(root, "sync-failure.txt")
