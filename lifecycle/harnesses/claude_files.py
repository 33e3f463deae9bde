"""Where Claude Code finds its instructions.

The hook imports this when a lesson matches: keep it light.
"""

import glob
import os
import re
from collections.abc import Iterator
from contextlib import suppress

from lifecycle.errors import LifecycleError
from lifecycle.harnesses.claude_settings import home
from lifecycle.workspace.places import repository_of

_IMPORT_DEPTH = 5  # Claude Code's own limit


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
            is_here = os.path.isfile(os.path.join(root, path)) and inside(root, path)
            if path in found or not is_here:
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
