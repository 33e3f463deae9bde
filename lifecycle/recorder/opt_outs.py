"""What a person has kept to themselves: everything for now, or some sessions for good.

The hook imports this on every call: keep it light.
"""

import os
import time
from collections.abc import Mapping
from contextlib import suppress
from typing import Literal

from lifecycle.workspace.disk import append_lines, names_in, replace_file
from lifecycle.workspace.places import private_path, repository_of
from lifecycle.workspace.session_ids import public_id

OFF_SWITCH = "LIFECYCLE_RECORDER"
_MEANS_OFF = ("off", "0", "false", "no")
_PERIODS = "off-periods"

# A setting may be a local edit that is gone tomorrow, so each session is marked while it runs.
OptOut = Literal[
    "private",  # the recorder was off: it is never logged, judged or shared
    "unjudged",  # there was no judge: only a person who names it has it judged
    "unsynced",  # pushing was approved, and switched off: it is shared only on request
]
OPT_OUTS: tuple[OptOut, ...] = ("private", "unjudged", "unsynced")


def is_switched_off(environment: Mapping[str, object] = os.environ) -> bool:
    """For one process, which then gets nothing from us."""
    return str(environment.get(OFF_SWITCH)).strip().lower() in _MEANS_OFF


def off_since(root: str) -> float | None:
    """When `lifecycle off` was run. None while it is on."""
    try:
        return os.path.getmtime(_off_file(root))
    except (FileNotFoundError, NotADirectoryError):
        return None


def is_off(root: str) -> bool:
    return off_since(root) is not None


def turn_off(root: str) -> None:
    if not is_off(root):
        replace_file(_off_file(root), b"`lifecycle on` ends this.\n")


def turn_on(root: str) -> None:
    since = off_since(root)
    if since is not None:
        append_lines(_for_the_clone(root, _PERIODS), f"{since} {time.time()}\n".encode())
        os.unlink(_off_file(root))


def past_periods(root: str) -> list[tuple[float, float]]:
    """When each `lifecycle off` began and ended."""
    with suppress(FileNotFoundError), open(_for_the_clone(root, _PERIODS), "rb") as file:
        return [(float(since), float(until)) for since, until in map(bytes.split, file)]
    return []


def mark(root: str, session: str, opt_out: OptOut) -> None:
    if not is_marked(root, session, opt_out):
        replace_file(_mark_file(root, session, opt_out), b"")


def unmark_all(root: str, opt_out: OptOut) -> None:
    for session in marked(root, opt_out):
        os.unlink(_mark_file(root, session, opt_out))


def is_marked(root: str, session: str, opt_out: OptOut) -> bool:
    return os.path.exists(_mark_file(root, session, opt_out))


def marked(root: str, opt_out: OptOut) -> set[str]:
    """By their public ids."""
    return set(names_in(_folder(root, opt_out)))


def _mark_file(root: str, session: str, opt_out: OptOut) -> str:
    return os.path.join(_folder(root, opt_out), public_id(session))


def _folder(root: str, opt_out: OptOut) -> str:
    return _for_the_clone(root, f"opt-outs/{opt_out}")


def _off_file(root: str) -> str:
    return _for_the_clone(root, "off")


def _for_the_clone(root: str, name: str) -> str:
    """One for all its worktrees and workspaces."""
    return private_path(repository_of(root) or root, name)
