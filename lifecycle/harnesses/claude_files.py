"""Where Claude Code finds its instructions.

The hook imports this on every call: keep it light.
"""

import os
from contextlib import suppress

from lifecycle.errors import LifecycleError
from lifecycle.harnesses.claude_settings import home
from lifecycle.harnesses.hooked import IMPORT_DEPTH, files_in
from lifecycle.workspace.places import repository_of


def own_files(root: str) -> list[str]:
    """Memory files, rules, skills and commands that may load with no hook."""
    projects = {root, repository_of(root) or root, os.environ.get("CLAUDE_PROJECT_DIR") or root}
    folders = [home(), *(os.path.join(project, ".claude") for project in projects)]
    patterns = ("rules/**/*.md", "commands/**/*.md", "skills/*/*.md", "skills/*/*/*.md")
    memory_files = files_in(projects, "CLAUDE.md", "CLAUDE.local.md", "AGENTS.md")
    return memory_files + files_in(folders, "CLAUDE.md", *patterns)


def instructions(root: str) -> list[str]:
    from lifecycle.workspace import native

    return with_their_imports(root, [*native.memory_files(root), "CLAUDE.local.md"])


def with_their_imports(root: str, paths: list[str]) -> list[str]:
    """Those of the workspace's files that are there, and what they import."""
    from lifecycle.workspace import markdown, native
    from lifecycle.workspace.files import inside, read_text

    waiting = paths
    found = []
    for _ in range(1 + IMPORT_DEPTH):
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
    for path in files_in([home(), os.path.join(root, ".claude")], "agents/**/*.md"):
        with suppress(OSError), open(path, encoding="utf-8", errors="replace") as file:
            fields, _ = read_leniently(file.read())
            names.update(lowered_list(strings(fields.get("skills"))))
    return names
