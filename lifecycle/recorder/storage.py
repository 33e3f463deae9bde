"""Append-only files that many processes can share, and the recorder's private folder."""

import fcntl
import hashlib
import json
import os
import re
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

Row = dict[str, Any]
OFF_SWITCH = "LIFECYCLE_RECORDER"  # set to "off", nothing is injected, logged or graded
_FAULTS_KEPT = 20


class Journal:
    """A JSON Lines file, locked while it is open."""

    def __init__(self, descriptor: int) -> None:
        self._descriptor = descriptor
        data = os.pread(descriptor, os.fstat(descriptor).st_size, 0)
        self._torn = bool(data) and not data.endswith(b"\n")
        self.rows: list[Row] = []
        for line in data.splitlines():
            with suppress(ValueError):  # `plan` names broken lines; here they must not stop the agent
                if isinstance(row := json.loads(line), dict):
                    self.rows.append(row)

    def append(self, row: Row) -> None:
        os.write(self._descriptor, b"\n" * self._torn + json.dumps(row).encode() + b"\n")
        self._torn = False
        self.rows.append(row)


@contextmanager
def journal(path: str) -> Iterator[Journal]:
    os.makedirs(os.path.dirname(path), exist_ok=True)
    descriptor = os.open(path, os.O_RDWR | os.O_APPEND | os.O_CREAT | os.O_NOFOLLOW, 0o666)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield Journal(descriptor)
    finally:
        os.close(descriptor)


def session_file(folder: str, session: str) -> str:
    """One file for each session, so that two machines never conflict in git."""
    safe = re.fullmatch(r"[A-Za-z0-9][\w.-]{0,119}", session, re.ASCII)
    return os.path.join(folder, f"{session if safe else digest(session).hex()[:32]}.jsonl")


def digest(text: str) -> bytes:
    return hashlib.sha256(text.encode(errors="replace")).digest()


def git_dir(root: str) -> str | None:
    path = os.path.join(root, ".git")
    if os.path.isfile(path):  # a worktree or a submodule
        with open(path, encoding="utf-8") as pointer:
            path = os.path.join(root, pointer.read().removeprefix("gitdir:").strip())
    return path if os.path.isdir(path) else None


def private_path(root: str, name: str) -> str:
    """For what must never be committed."""
    if folder := git_dir(root):
        return os.path.join(folder, "lifecycle", name)
    cache = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    return os.path.join(cache, "lesson-lifecycle", digest(root).hex()[:16], name)


def replace_file(path: str, text: str) -> None:
    os.makedirs(os.path.dirname(path), exist_ok=True)
    draft = f"{path}.{os.urandom(4).hex()}"
    with open(draft, "w", encoding="utf-8") as file:
        file.write(text)
    os.replace(draft, path)


def read_faults(root: str) -> list[Row]:
    try:
        with open(private_path(root, "faults.json"), encoding="utf-8") as file:
            return list(json.load(file))
    except (OSError, ValueError):
        return []


@contextmanager
def shielded(root: str) -> Iterator[None]:
    """A fault in the recorder never reaches the agent. It is kept for `doctor`."""
    try:
        yield
    except Exception as error:
        with suppress(OSError):
            faults = [*read_faults(root), {"ts": time.time(), "error": f"{type(error).__name__}: {error}"}]
            replace_file(private_path(root, "faults.json"), json.dumps(faults[-_FAULTS_KEPT:]))
