"""Where Claude Code keeps the transcripts of a workspace's sessions."""

import glob
import json
import os
import re
from contextlib import suppress
from itertools import islice

from lifecycle.harnesses.claude_settings import home
from lifecycle.workspace.worktrees import Worktrees

_SLUG_CHARACTERS = 200  # Claude Code's own limit. The rest of a longer one gives way to a hash.
_OPENING_ROWS = 100  # by judgement: among these, one says where the session started


def transcripts(root: str) -> dict[str, str]:
    """Of the sessions that started in the workspace, in a subfolder, or in another worktree."""
    worktrees = Worktrees(root)
    slugs = tuple(map(_slug, worktrees.folders))
    found = {}
    for folder in glob.glob(os.path.join(glob.escape(home()), "projects", "*")):
        name = os.path.basename(folder)[:_SLUG_CHARACTERS]
        for path in _sessions_in(folder) if name.startswith(slugs) else ():
            # Many paths have one slug, so the transcript's own word counts, unless it was moved.
            started_in = _started_in(path)
            is_at_home = _slug(started_in) == name
            if worktrees.hold(started_in) or (name in slugs and not is_at_home):
                found[_session_of(path)] = path
    return found


def latest_session(folder: str) -> str:
    """The one that `--continue` goes on with there. Empty if there is none."""
    paths = _sessions_in(os.path.join(home(), "projects", _slug(folder)))
    return _session_of(max(paths, key=os.path.getmtime, default=""))


def _sessions_in(folder: str) -> list[str]:
    """Older versions kept subagents' files beside them."""
    paths = glob.glob(os.path.join(glob.escape(folder), "*.jsonl"))
    return [path for path in paths if not os.path.basename(path).startswith("agent-")]


def _session_of(path: str) -> str:
    return os.path.basename(path).removesuffix(".jsonl")


def _slug(folder: str) -> str:
    return re.sub(r"[^A-Za-z0-9]", "-", folder)[:_SLUG_CHARACTERS]


def _started_in(transcript: str) -> str:
    with suppress(OSError), open(transcript, "rb") as file:
        for line in islice(file, _OPENING_ROWS):
            with suppress(ValueError, RecursionError, KeyError, TypeError):
                return str((json.loads(line) if b'"cwd"' in line else {})["cwd"])
    return ""
