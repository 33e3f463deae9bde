"""Where things live, as paths from the workspace's root. The hook imports this on every call: keep it light."""

import os

CONFIG = "config.toml"
GPTME_CONFIG = "gptme.toml"
DROPOUT = "state/lesson-dropout"
TRAJECTORIES = "state/lesson-trajectories"
GRADES = "state/lesson-grades"
RECORDS = "state/sessions/session-records*.jsonl*"
MANIFEST = "state/lesson-policy/manifest.yaml"
BUNDLES = "state/lesson-policy/bundles.yaml"
WEIGHTS = "state/lesson-policy/weights.yaml"
FALLBACK = "fallback"  # the bundle for a session whose category has none


def find_root(start: str) -> str:
    """The nearest folder at or above `start` that is a gptme workspace or a repository, else `start` itself."""
    start = folder = os.path.realpath(start)
    while not any(os.path.exists(os.path.join(folder, name)) for name in (GPTME_CONFIG, ".git")):
        if folder == (folder := os.path.dirname(folder)):
            return start
    return folder


def within(path: str, folder: str) -> bool:
    return path == folder or path.startswith(folder.rstrip("/") + "/")


def suffixes(path: str) -> list[str]:
    """Every way to read a path from another machine as a relative one, longest first."""
    parts = [part for part in path.replace("\\", "/").split("/") if part not in ("", ".")]
    return ["/".join(parts[start:]) for start in range(len(parts)) if ".." not in parts[start:]]
