"""The lessons and settings in the form that matching needs, cached until any of their files changes."""

import json
import os
from contextlib import suppress
from functools import cached_property

from lifecycle.recorder.storage import Row, private_path, replace_file, shielded

LAYOUT = 1  # of the cache; raise it with any change to what is stored


class Index:
    def __init__(self, head: str, bodies: str) -> None:
        stored = json.loads(head)
        self.layout: int = stored["layout"]
        self.stamps: dict[str, list[int] | None] = stored["stamps"]
        self.settings: Row = stored["settings"]
        self.lessons: list[Row] = stored["lessons"]
        self.bundles: dict[str, list[str]] = stored["bundles"]
        self._bodies = bodies

    @cached_property
    def bodies(self) -> dict[str, str]:
        """Decoded only when there is something to inject."""
        return dict(json.loads(self._bodies))


def stamp(root: str, path: str) -> list[int] | None:
    try:
        status = os.stat(f"{root}/{path}")
    except OSError:
        return None
    return [status.st_mtime_ns, status.st_ctime_ns, status.st_size]


def load_index(root: str) -> Index | None:
    """If the settings are broken, the last good index stays in use; None if there never was one."""
    path, index = private_path(root, "index.jsonl"), None
    with suppress(OSError, ValueError, KeyError, TypeError), open(path, encoding="ascii") as file:
        cached = Index(file.readline(), file.read())
        index = cached if cached.layout == LAYOUT else None
    if index and all(stamp(root, watched) == seen for watched, seen in index.stamps.items()):
        return index
    with shielded(root):
        from lifecycle.recorder.indexer import build_index

        head, bodies = map(json.dumps, build_index(root))
        index = Index(head, bodies)
        replace_file(path, f"{head}\n{bodies}")
    return index
