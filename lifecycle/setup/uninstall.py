"""What `lifecycle uninstall` changes: it takes out what `init` added, and nothing else."""

import os

from lifecycle.harnesses import copilot
from lifecycle.harnesses.interface import Removal
from lifecycle.harnesses.registry import HARNESSES
from lifecycle.setup import workflow
from lifecycle.setup.changes import Setup, as_it_was
from lifecycle.setup.config_file import without_settings
from lifecycle.text import quote
from lifecycle.workspace import git, log_branch, places
from lifecycle.workspace.config import read_toml
from lifecycle.workspace.edits import FileEdit, current_text
from lifecycle.workspace.policy import empty_manifest


def plan_removal(root: str) -> Setup:
    read_toml(root, places.CONFIG)  # which names the line of a mistake
    workflow_path = places.from_the_top(root, workflow.PATH)
    removals: dict[str, Removal] = {
        places.CONFIG: without_settings,
        places.MANIFEST: lambda text: None if text == empty_manifest(places.MANIFEST) else text,
        workflow_path: lambda text: None if workflow.is_as_written(text, root) else text,
    }
    for harness in HARNESSES:
        removals |= harness.removals(root)
    if _has_other_workspaces(root):
        del removals[places.from_the_top(root, copilot.SETTINGS)]  # it serves them all
    setup = Setup()
    left = {}
    for path, removal in removals.items():
        left[path] = text = current_text(root, path)
        if text is not None:
            left[path] = _without_us(root, path, text, removal)
        if left[path] != text:
            setup.edits.append(FileEdit(path, text, left[path]))

    found = workflow.find_workflow(root)
    if found and left.get(found[0], found[1]):
        setup.notes.append(f"{quote(found[0])} is not what `init` writes here, so it stays.")
    if "lifecycle" in (left[places.CONFIG] or ""):
        setup.notes.append(
            "Your own settings stay in `config.toml`. While it has `[lifecycle]`, gptme's plugin "
            "goes on, and so does a teammate's clone until they run `lifecycle uninstall`."
        )
    setup.notes.append(
        f"The logs stay, in `.git/lifecycle` and on the branch `{log_branch.NAME}`. Commit the "
        "changes, so that your teammates get them."
    )
    return setup


def _has_other_workspaces(root: str) -> bool:
    others = (f":(top,glob)**/{places.CONFIG}", f":(exclude){places.CONFIG}")
    return bool(git.ask(root, "grep", "--files-with-matches", "-F", "[lifecycle", "--", *others))


def _without_us(root: str, path: str, text: str, removal: Removal) -> str | None:
    """The original may have what an `init` in another clone added."""
    original = as_it_was(root, path, text)
    rest = original and removal(original)
    if rest is None and os.path.islink(os.path.join(root, path)):
        return "{}\n" if path.endswith(".json") else ""  # the link is the owner's
    return rest
