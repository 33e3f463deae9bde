"""Where things live, as paths from the workspace's root.

The hook imports this on every call: keep it light.
"""

import os

CONFIG = "config.toml"
GPTME_CONFIG = "gptme.toml"
GPTME_CONFIGS = (GPTME_CONFIG, f".github/{GPTME_CONFIG}")  # gptme reads the first that exists
DROPOUT = "state/lesson-dropout"
TRAJECTORIES = "state/lesson-trajectories"
GRADES = "state/lesson-grades"
RECORDS = "state/sessions/session-records*.jsonl*"
MANIFEST = "state/lesson-policy/manifest.yaml"
BUNDLES = "state/lesson-policy/bundles.yaml"
WEIGHTS = "state/lesson-policy/weights.yaml"
FALLBACK = "fallback"  # the bundle for a session whose category has none


def find_root(start: str) -> str:
    """The nearest gptme workspace or repository at or above `start`, else `start` itself."""
    start = os.path.realpath(start)
    return _nearest_with(start, GPTME_CONFIG, ".git") or start


def gptme_config(root: str) -> str | None:
    """The path of the one that gptme reads."""
    for path in GPTME_CONFIGS:
        if os.path.lexists(os.path.join(root, path)):
            return path
    return None


def repository_of(root: str) -> str | None:
    """The top of the working tree that holds a workspace."""
    return _nearest_with(root, ".git")


def _nearest_with(folder: str, *names: str) -> str | None:
    while not any(os.path.exists(os.path.join(folder, name)) for name in names):
        parent = os.path.dirname(folder)
        if parent == folder:
            return None
        folder = parent
    return folder


def prefix_of(root: str) -> str:
    """The workspace's path in its repository, with a closing slash. Empty at the top."""
    top = repository_of(root) or root
    return "" if top == root else os.path.relpath(root, top) + "/"


def from_the_top(root: str, path: str) -> str:
    """A path from the top of the repository, where GitHub and Copilot look, as the workspace's."""
    return os.path.relpath(os.path.join(repository_of(root) or root, path), root)


def git_folders(root: str) -> tuple[str, str] | None:
    """git's folder for this worktree, and the one that all worktrees share.

    Asking git would slow the hook.
    """
    top = repository_of(root)
    if top is None:
        return None
    own = os.path.join(top, ".git")
    if os.path.isfile(own):
        own = _pointed_to(own)
    pointer = os.path.join(own, "commondir")
    return own, _pointed_to(pointer) if os.path.isfile(pointer) else own


def _pointed_to(pointer: str) -> str:
    with open(pointer, "rb") as file:
        target = os.fsdecode(file.read()).removeprefix("gitdir:").strip()
    return os.path.realpath(os.path.join(os.path.dirname(pointer), target))


def private_path(root: str, name: str, *, per_worktree: bool = False) -> str:
    """A file of ours, out of reach of `git clean` and `git add`, that no clone brings along."""
    folders = git_folders(root)
    if folders is None:
        state = os.environ.get("XDG_STATE_HOME") or os.path.expanduser("~/.local/state")
        return os.path.join(state, "lesson-lifecycle", root.lstrip("/"), name)
    own, common = folders
    return os.path.join(own if per_worktree else common, "lifecycle", prefix_of(root), name)


def within(path: str, folder: str) -> bool:
    return path == folder or path.startswith(folder.rstrip("/") + "/")


def suffixes(path: str) -> list[str]:
    """Every way to read a path from another machine as a relative one, longest first."""
    parts = [part for part in path.replace("\\", "/").split("/") if part not in ("", ".")]
    return ["/".join(parts[start:]) for start in range(len(parts)) if ".." not in parts[start:]]
