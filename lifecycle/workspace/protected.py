"""Keeps a lesson protected when its file moves away from the entry that names it."""

import posixpath
from collections.abc import Callable, Mapping
from dataclasses import replace
from glob import escape
from typing import NamedTuple

from msgspec import structs

from lifecycle.text import quote, quotes
from lifecycle.workspace.config import Config
from lifecycle.workspace.lesson import Lesson
from lifecycle.workspace.library import Library
from lifecycle.workspace.places import CONFIG
from lifecycle.workspace.policy import EXEMPT, Manifest, is_among

# Today's path by each former one. It is asked for only if needed, as it takes git's history.
Moves = Callable[[], Mapping[str, str]]


class LostEntry(NamedTuple):
    """One that names no lesson."""

    file: str
    warning: str


class Protection(NamedTuple):
    config: Config
    manifest: Manifest
    lost_entries: list[LostEntry]


def follow_protected(
    config: Config, manifest: Manifest, library: Library, moves: Moves
) -> Protection:
    """An entry that names no lesson covers those that it once named, or that have its file name."""
    lost = []
    protected = list(config.protected)
    for entry in config.protected:
        if not any(is_among(lesson, (entry,)) for lesson in library.lessons):
            heirs = _heirs(entry, library, moves())
            protected += [escape(lesson.path) for lesson in heirs]
            lost.append(LostEntry(CONFIG, _warning(entry, "`protected` in `config.toml`", heirs)))

    exempt = manifest.lists.get(EXEMPT, ())
    found = {entry for lesson in library.lessons for entry in manifest.entries(lesson, exempt)}
    for entry in [entry for entry in exempt if entry not in found]:
        heirs = _heirs(escape(posixpath.join(manifest.root, entry)), library, moves())
        exempt += tuple(manifest.name(lesson.path) for lesson in heirs)
        lost.append(LostEntry(manifest.path, _warning(entry, "`exempt` in the manifest", heirs)))

    if not lost:
        return Protection(config, manifest, [])
    return Protection(
        structs.replace(config, protected=tuple(protected)),
        replace(manifest, lists=manifest.lists | {EXEMPT: exempt}),
        lost,
    )


def _heirs(pattern: str, library: Library, moves: Mapping[str, str]) -> list[Lesson]:
    moved_to = set()
    for former, path in moves.items():
        if any(is_among(Lesson(former, "", folder=home), (pattern,)) for home in library.folders):
            moved_to.add(path)
    heirs = [lesson for lesson in library.lessons if lesson.path in moved_to]
    name = posixpath.basename(pattern.replace("\\", "/")).lower().removesuffix(".md")
    if heirs or name == "skill":
        return heirs
    # A move that is not committed yet is in no history.
    return [lesson for lesson in library.lessons if lesson.path.lower().endswith(f"/{name}.md")]


def _warning(entry: str, place: str, heirs: list[Lesson]) -> str:
    warning = f"{quote(entry)}, under {place}, names no lesson."
    if not heirs:
        return f"{warning} It protects nothing."
    paths = quotes(lesson.path for lesson in heirs)
    return f"{warning} It is taken to mean {paths}: write that there."
