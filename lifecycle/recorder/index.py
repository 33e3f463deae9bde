"""Lessons and settings in the form that matching needs, cached until one of their files changes."""

import json
import os
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from typing import NamedTuple

from lifecycle.recorder.faults import noting_faults
from lifecycle.workspace.disk import replace_file
from lifecycle.workspace.places import private_path

LAYOUT = 5  # of the cache; raise it with any change to what is stored

Stamp = list[int] | None


class Entry(NamedTuple):
    """An active lesson."""

    path: str
    key: str
    file: str  # where the path leads, if it is a link
    title: str
    keywords: Sequence[str]
    patterns: Sequence[str]
    tools: Sequence[str]
    name: str
    categories: Sequence[str]
    harnesses: Sequence[str]
    trials: Sequence[str]
    rate: float  # the chance of being withheld
    weight: float
    tokens: int
    is_guard_rail: bool
    is_private: bool  # git ignores it, so not even its name is logged


class Native(NamedTuple):
    """An active rule, import or skill that the model is told of."""

    path: str
    file: str
    kind: str
    name: str  # of a skill
    triggers: Sequence[str]  # expressions for the files that bring a rule on; empty: always loaded
    rate: float


class Wording(NamedTuple):
    body: str
    rule: str


class Settings(NamedTuple):
    is_configured: bool  # config.toml has a `[lifecycle]` table
    default_rate: float
    max_per_prompt: int
    max_per_tool: int
    max_per_session: int
    token_budget: int
    max_withheld_rules: int
    grader: str
    sync: bool
    gptme_plugin: bool
    gptme_results: bool


class Contents(NamedTuple):
    stamps: dict[str, Stamp]
    settings: Settings
    lessons: list[Entry]
    bundles: dict[str, list[str]]
    natives: list[Native]


class Index:
    """Made from two lines of JSON.

    The second, which is the long one, is decoded only when a lesson is shown.
    """

    def __init__(self, root: str, contents: str, wordings: str) -> None:
        stamps, settings, lessons, bundles, natives = json.loads(contents)
        self.root = root
        self.is_a_fallback = False  # for settings that could not be read
        self.stamps: dict[str, Stamp] = stamps
        self.settings = Settings(*settings)
        self.lessons = [Entry(*fields) for fields in lessons]
        self.bundles: dict[str, list[str]] = bundles
        self.natives = [Native(*fields) for fields in natives]
        self._encoded_wordings = wordings

    def wording(self, lesson: Entry | Native) -> Wording:
        return Wording(*self._wordings[lesson.path])

    def with_paths(self, paths: Sequence[str]) -> list[Entry]:
        """Those that are still active, in the order given."""
        by_path = {lesson.path: lesson for lesson in self.lessons}
        return [by_path[path] for path in paths if path in by_path]

    @cached_property
    def _wordings(self) -> dict[str, list[str]]:
        return dict(json.loads(self._encoded_wordings))


def stamp(root: str, path: str) -> Stamp:
    try:
        status = os.stat(f"{root}/{path}")
    except OSError:
        return None
    return [status.st_mtime_ns, status.st_ctime_ns, status.st_size]


def load_index(root: str) -> Index:
    """Broken settings are noted as a fault.

    The last good index then stays in use, or else nothing is withheld.
    """
    path = private_path(root, f"index-{LAYOUT}.jsonl", per_worktree=True)
    cached = None
    with suppress(OSError, ValueError, TypeError), open(path, encoding="ascii") as file:
        cached = Index(root, file.readline(), file.read())
    if cached and all(stamp(root, watched) == seen for watched, seen in cached.stamps.items()):
        return cached

    from lifecycle.recorder import indexer

    with noting_faults(root):
        contents, wordings = indexer.build(root)
        with noting_faults(root):
            replace_file(path, f"{contents}\n{wordings}".encode())
        return Index(root, contents, wordings)
    fallback = cached or Index(root, *indexer.build_without_settings(root))
    fallback.is_a_fallback = True
    return fallback
