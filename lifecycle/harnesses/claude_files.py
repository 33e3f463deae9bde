"""Where Claude Code finds its instructions, and where it keeps its transcripts."""

import glob
import json
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

from lifecycle.errors import LifecycleError
from lifecycle.harnesses.claude_settings import home
from lifecycle.workspace.places import repository_of
from lifecycle.workspace.worktrees import Worktrees

_IMPORT_DEPTH = 5  # Claude Code's own limit
_SLUG_CHARACTERS = 200  # of a longer one, the rest gives way to a hash
_OPENING_ROWS = 100  # among which one says where the session started


def own_texts(root: str) -> Iterator[tuple[str, str]]:
    """Memory files, rules, skills and commands that may load with no hook, and their imports.

    Each comes as its real path and its text.
    """
    projects = {root, repository_of(root) or root, os.environ.get("CLAUDE_PROJECT_DIR") or root}
    paths = [
        os.path.join(folder, name)
        for folder in projects
        for name in ("CLAUDE.md", "CLAUDE.local.md", "AGENTS.md")
    ]
    for folder in [home(), *(os.path.join(project, ".claude") for project in projects)]:
        for pattern in (
            "CLAUDE.md",
            "rules/**/*.md",
            "commands/**/*.md",
            "skills/*/*.md",
            "skills/*/*/*.md",
        ):
            paths += glob.glob(os.path.join(glob.escape(folder), pattern), recursive=True)
    seen = set()
    for _ in range(1 + _IMPORT_DEPTH):
        imported = []
        for path in paths:
            if os.path.realpath(path) in seen or not os.path.isfile(path):
                continue
            seen.add(os.path.realpath(path))
            with suppress(OSError), open(path, encoding="utf-8", errors="replace") as file:
                text = file.read()
                yield os.path.realpath(path), text
                for target in re.findall(r"(?<!\S)@(\S*[\w/])", text):
                    imported.append(os.path.join(os.path.dirname(path), os.path.expanduser(target)))
        paths = imported


def instructions(root: str) -> list[str]:
    """The project's memory files, and what those import."""
    from lifecycle.workspace import markdown, native
    from lifecycle.workspace.files import inside, read_text

    waiting = [*native.memory_files(root), "CLAUDE.local.md"]
    found = []
    for _ in range(1 + _IMPORT_DEPTH):
        imported = []
        for path in waiting:
            if path in found or not (
                os.path.isfile(os.path.join(root, path)) and inside(root, path)
            ):
                continue
            found.append(path)
            with suppress(LifecycleError):  # whoever reads it next says why
                for span in markdown.imports(read_text(root, path) or ""):
                    imported.append(native.import_path(path, span.text))
        waiting = imported
    return found


def preloaded_skills(root: str) -> set[str]:
    """The names under `skills` in the definitions of subagents."""
    from lifecycle.workspace.frontmatter import read_leniently
    from lifecycle.workspace.lesson import lowered_list
    from lifecycle.workspace.yaml_nodes import strings

    names: set[str] = set()
    for folder in (home(), os.path.join(root, ".claude")):
        for path in glob.glob(os.path.join(glob.escape(folder), "agents/**/*.md"), recursive=True):
            with suppress(OSError), open(path, encoding="utf-8", errors="replace") as file:
                fields, _ = read_leniently(file.read())
                names.update(lowered_list(strings(fields.get("skills"))))
    return names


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
