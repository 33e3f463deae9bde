"""`lifecycle sync`: gather this machine's logs, commit them to the logs branch, and push it."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import NamedTuple

from lifecycle.errors import LifecycleError
from lifecycle.recorder import consent, opt_outs
from lifecycle.recorder.session import forget_old_sessions
from lifecycle.sharing import branch
from lifecycle.sharing.gather import gather
from lifecycle.sharing.phrase_counts import count_phrases
from lifecycle.sharing.published import committed, on_remote
from lifecycle.sharing.screen import Screen, is_held
from lifecycle.text import count
from lifecycle.workspace import git, log_branch
from lifecycle.workspace.config import Config
from lifecycle.workspace.disk import locked, next_turn, replace_file
from lifecycle.workspace.places import private_path, repository_of
from lifecycle.workspace.problems import Ledger, Severity
from lifecycle.workspace.stored import find_stored


class Synced(NamedTuple):
    packed: int  # rows
    has_remote: bool
    pushed: bool


def sync_on_request(root: str, config: Config, ledger: Ledger, *, restore: bool) -> Synced:
    """Raises LifecycleError if the remote cannot be reached.

    The logs then wait for the next sync.
    """
    with locked(lock_file(root)):
        consent.require_on(root)
        consent.require_the_approved_remote(root)
        opt_outs.unmark_all(root, "unsynced")
        return _sync_and_note_failure(root, config, ledger, restore=restore)


def sync_if_approved(root: str, config: Config) -> None:
    with locked(lock_file(root)):
        _sync_unasked(root, config)


def sync_unless_queued(root: str, config: Config) -> None:
    """A sync that is waiting for its turn will take our logs along, so no second is needed."""
    queue = private_path(root, "sync-queue.lock", per_worktree=True)
    with next_turn(lock_file(root), queue) as is_our_turn:
        if is_our_turn:
            _sync_unasked(root, config)


def _sync_unasked(root: str, config: Config) -> None:
    if config.recorder.sync and not consent.obstacle(root, config.recorder):
        _sync_and_note_failure(root, config, Ledger(), restore=False)


def note_what_was_pushed(root: str) -> None:
    if repository_of(root):
        with locked(lock_file(root)):
            branch.note_what_was_fetched(root)


def has_remote(root: str) -> bool:
    return bool(git.ask_text(root, "remote", "get-url", "origin"))


def remarks(root: str) -> list[str]:
    """On the logs that a sync leaves on this machine."""
    said = []
    held = sum(map(is_held, find_stored(root).waiting_rows()))
    if held:
        said.append(
            f"The names of lessons or journals that are not pushed stay here, in "
            f"{count(held, 'row')}. They follow once those files are pushed."
        )
    if branch.dropped(root):
        said.append(
            f"`{log_branch.NAME}` on `origin` lacks logs that it once had, and they are left out. "
            "If that was no purge, `lifecycle sync --restore` pushes them again."
        )
    return said


def last_failure(root: str) -> str:
    """Empty if the last sync went well."""
    with suppress(OSError), open(_failure_file(root), encoding="utf-8") as file:
        return file.read()
    return ""


def lock_file(root: str) -> str:
    """One for the repository, whose workspaces and worktrees share the branch."""
    return private_path(_top(root), "sync.lock")


def _top(root: str) -> str:
    top = repository_of(root)
    if top is None:
        raise LifecycleError("This is not a git repository. Run `git init` first.")
    return top


def collect(root: str, config: Config, ledger: Ledger, sources: Sequence[str]) -> int:
    """Only the first step of a sync."""
    with locked(lock_file(root)):
        consent.require_on(root)
        return gather(root, config, ledger, sources)


def _sync_and_note_failure(root: str, config: Config, ledger: Ledger, *, restore: bool) -> Synced:
    try:
        synced = _sync(root, config, ledger, restore=restore)
    except (LifecycleError, OSError) as error:
        replace_file(_failure_file(root), str(error).encode(errors="replace"))
        raise
    with suppress(FileNotFoundError):
        os.unlink(_failure_file(root))
    return synced


def _sync(root: str, config: Config, ledger: Ledger, *, restore: bool) -> Synced:
    with _as_a_warning(ledger):
        gather(root, config, ledger)
    forget_old_sessions(root)
    branch.note_what_was_fetched(root)
    if not has_remote(root):
        packed = branch.pack(root)
        branch.show_without_a_remote(root, Screen(root, config, committed(_top(root))))
        return Synced(packed, has_remote=False, pushed=False)
    try:
        return _sync_with_the_remote(root, config, ledger, restore=restore)
    except LifecycleError as error:
        raise LifecycleError(
            f"{error} The logs are kept here, and the next `lifecycle sync` pushes them."
        ) from error


def _sync_with_the_remote(root: str, config: Config, ledger: Ledger, *, restore: bool) -> Synced:
    address = branch.push_address(root)
    tips = log_branch.remote_tips(root, address)
    published = on_remote(_top(root), config, address, tips)
    with _as_a_warning(ledger):
        count_phrases(root, config, published.base)
    packed = branch.pack(root)
    screen = Screen(root, config, published)
    pushed = branch.push(root, log_branch.fetch_listed(root, address, tips), screen)
    if restore:
        branch.take_back_dropped(root)
        pushed |= branch.push(root, log_branch.fetch(root, address=address), screen)
    return Synced(packed, has_remote=True, pushed=pushed)


@contextmanager
def _as_a_warning(ledger: Ledger) -> Iterator[None]:
    """Another tool's broken file must not hold up our own logs."""
    try:
        yield
    except (LifecycleError, OSError) as error:
        ledger.add(Severity.WARNING, str(error))


def _failure_file(root: str) -> str:
    return private_path(root, "sync-failure.txt")
