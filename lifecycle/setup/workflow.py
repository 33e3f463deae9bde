"""The weekly workflow that `init` writes."""

import glob
import json
import re
from importlib.metadata import distribution

from lifecycle.workspace.files import read_text
from lifecycle.workspace.places import from_the_top, prefix_of, repository_of

PATH = ".github/workflows/lesson-lifecycle.yml"
PLACEHOLDER = "OWNER/lesson-lifecycle@COMMIT"
_TEXT = """\
name: Lesson lifecycle
on:
  schedule:
    - cron: "23 5 * * 1"
  workflow_dispatch:
permissions: {{}}
concurrency: lesson-lifecycle
jobs:
  propose:
    runs-on: ubuntu-latest
    permissions:
      contents: write # to push its branches
      pull-requests: write
      issues: write # to create its labels
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          fetch-depth: 0
          submodules: true
          persist-credentials: false
      - uses: {action}
"""


def workflow_text(action: str, folder: str = "") -> str:
    """`folder` is the workspace's, if that is not the top of its repository."""
    text = _TEXT.format(action=action)
    return f"{text}        with:\n          path: {json.dumps(folder)}\n" if folder else text


def is_as_written(text: str, root: str) -> bool:
    """By `init`, with whichever commits of the two actions."""

    def unpinned(workflow: str) -> list[str]:
        return re.sub(r"(?<=uses:) .*", "", workflow).split()

    return unpinned(text) == unpinned(workflow_text(PLACEHOLDER, folder_of(root)))


def folder_of(root: str) -> str:
    return prefix_of(root).removesuffix("/")


def with_action(text: str, action: str) -> str:
    """The workflow with its action at another commit.

    The placeholder gives way to any repository.
    """
    repository = re.escape(action.partition("@")[0])
    return re.sub(rf"(?i){re.escape(PLACEHOLDER)}|(?<![\w./-]){repository}@[\w./-]+", action, text)


def installed_from() -> str:
    """The action at the commit that this copy was installed from, if that was on GitHub."""
    origin = json.loads(distribution("lesson-lifecycle").read_text("direct_url.json") or "{}")
    found = re.search(r"github\.com[/:]([\w.-]+/[\w.-]+?)(?:\.git)?/?$", origin.get("url", ""))
    return (
        f"{found[1]}@{origin['vcs_info']['commit_id']}"
        if found and "vcs_info" in origin
        else PLACEHOLDER
    )


def find_workflow(root: str) -> tuple[str, str] | None:
    """The path and text of the workflow that runs the bot."""
    top = repository_of(root) or root
    for path in sorted(glob.glob(".github/workflows/*.y*ml", root_dir=top)):
        text = read_text(top, path) or ""
        if path == PATH or re.search(r"lesson-lifecycle@|lifecycle propose", text):
            return from_the_top(root, path), text
    return None
