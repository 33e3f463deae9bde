"""The built-in grader: a session is worth what it delivered, less what it left broken."""

import os
import re
from contextlib import suppress

from lifecycle.recorder.storage import digest, git_dir, private_path, replace_file
from lifecycle.workspace.transcripts import pieces

LOG_COMMIT = "Record lesson logs"
_IDLE, _ACTIVE = 0.25, 0.35
_COMMITS = (0.0, 0.3, 0.38, 0.42)  # more commits are worth less and less
_PULL_REQUEST, _BROKEN = 0.2, -0.25
_UNFINISHED = ("MERGE_HEAD", "CHERRY_PICK_HEAD", "rebase-merge", "rebase-apply")
_CHECK = r"\b(?:pytest|tox|jest|vitest|mypy|(?:npm|pnpm|yarn|cargo|go|make|mvn|gradle)(?: run)? (?:test|check|build))\b"
_FAILED = r"(?m)\b[1-9]\d* (?:failed|errors?)\b|^(?:FAILED|FAIL)\b|^(?:Exit|Return) code:? [1-9]"


def _start_file(root: str, session: str) -> str:
    return private_path(root, f"starts/{digest(session).hex()[:32]}")


def _reflog(root: str) -> str:
    return os.path.join(git_dir(root) or root, "logs", "HEAD")


def note_start(root: str, session: str) -> None:
    """Remember how long git's reflog is, so that the session's commits can be counted at its end."""
    replace_file(_start_file(root, session), str(os.path.getsize(path) if os.path.exists(path := _reflog(root)) else 0))


def score(root: str, session: str, transcript: str) -> float | None:
    """None if there is no sign that the session took place."""
    commits = _commits_since_start(root, session)
    parts = []
    with suppress(OSError), open(transcript, "rb") as lines:
        parts = list(pieces(lines))
    if commits is None and not parts:
        return None
    committed: set[str] = set()
    opened = failing = False
    call = ""
    for kind, text in parts:
        if kind in ("call", "reply"):
            call = text
        elif kind in ("result", "error"):
            if "commit" in call:
                committed.update(re.findall(r"(?m)^\[[^\]\n]{1,200} ([0-9a-f]{7,40})\] ", text))
            opened |= "pr create" in call and kind == "result" and bool(re.search(r"/pull/\d+", text))
            if re.search(_CHECK, call):
                failing = kind == "error" or bool(re.search(_FAILED, text))
    commits = max(commits or 0, len(committed))
    unfinished = any(os.path.exists(os.path.join(git_dir(root) or root, name)) for name in _UNFINISHED)
    active = commits or any(kind in ("call", "result") for kind, _ in parts)
    total = (_ACTIVE if active else _IDLE) + _COMMITS[min(commits, 3)] + _PULL_REQUEST * opened
    return round(max(0.0, total + _BROKEN * (failing + unfinished)), 3)


def _commits_since_start(root: str, session: str) -> int | None:
    try:
        with open(_start_file(root, session), encoding="ascii") as file:
            start = int(file.read())
    except (OSError, ValueError):
        return None
    with suppress(OSError), open(_reflog(root), "rb") as reflog:
        reflog.seek(start)
        subjects = re.findall(rb"\tcommit(?: \(initial\))?: (.*)", reflog.read())
        return sum(subject != LOG_COMMIT.encode() for subject in subjects)
    return 0
