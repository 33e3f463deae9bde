"""Which lesson a path or a name means, across machines, renames and overrides."""

from dataclasses import dataclass, field
from difflib import get_close_matches

from lifecycle.errors import LifecycleError
from lifecycle.text import folded, quote, quotes
from lifecycle.workspace.history import History
from lifecycle.workspace.lesson import Lesson
from lifecycle.workspace.library import Library
from lifecycle.workspace.places import suffixes

UNKNOWN = -1
_LEAST_LIKENESS = 0.5  # of a name that is suggested for a mistyped one


@dataclass(frozen=True)
class Identities:
    """Maps any spelling of a path to the lesson's position in the library, or to UNKNOWN."""

    by_path: dict[str, int]
    by_folded_path: dict[str, int]
    by_key: dict[str, int]  # folded
    absent: list[str]  # submodules, folded and between slashes
    imports: dict[str, int]  # by the whole path, as its end may be that of any lesson
    _resolved: dict[str, int] = field(default_factory=dict)

    def __getitem__(self, path: str) -> int:
        if path not in self._resolved:
            self._resolved[path] = self.imports.get(path, self._resolve(suffixes(path)))
        return self._resolved[path]

    def _resolve(self, endings: list[str]) -> int:
        for ending in endings:
            if ending in self.by_path:
                return self.by_path[ending]
            if folded(ending) in self.by_folded_path:
                return self.by_folded_path[folded(ending)]
        if not endings or any(submodule in f"/{folded(endings[0])}" for submodule in self.absent):
            return UNKNOWN
        for ending in endings[:-1] or endings:  # a bare file name counts only if that is all
            if folded(ending) in self.by_key:
                return self.by_key[folded(ending)]
        return UNKNOWN


def identify(library: Library, history: History) -> Identities:
    by_path = _positions_by_path(library.lessons, history)
    imports = {}
    by_key = {}
    for position, lesson in enumerate(library.lessons):
        if lesson.kind == "import":
            imports[lesson.path] = by_path.pop(lesson.path)
        else:
            by_key[folded(lesson.key)] = position
    for path, position in by_path.items():
        for folder in library.folders:
            if path.startswith(f"{folder}/"):
                by_key.setdefault(folded(path.removeprefix(f"{folder}/")), position)
    return Identities(
        by_path=by_path,
        by_folded_path={folded(path): position for path, position in by_path.items()},
        by_key=by_key,
        absent=[f"/{folded(submodule)}/" for submodule in library.absent],
        imports=imports,
    )


def _positions_by_path(lessons: list[Lesson], history: History) -> dict[str, int]:
    """A live copy outranks a hidden one, and that outranks a path that is gone."""
    positions = dict.fromkeys(history.deleted, UNKNOWN)
    for position, lesson in enumerate(lessons):
        if lesson.link:
            positions[lesson.link] = position
        for copy in lesson.shadows:
            positions[copy.path] = position
    for position, lesson in enumerate(lessons):
        positions[lesson.path] = position
    for former, path in history.former_paths.items():
        positions.setdefault(former, positions.get(path, UNKNOWN))
    return positions


def look_up(name: str, lessons: list[Lesson], identities: Identities) -> int:
    """The position of the lesson that a person means by a path, the end of one, or a title."""
    stem = name.replace("\\", "/").lower().removesuffix(".md").strip("/")
    endings = (f"/{stem}.md", f"/{stem}.mdc", f"/{stem}/skill.md")
    found = [
        position
        for position, lesson in enumerate(lessons)
        if f"/{lesson.path.lower()}".endswith(endings) or lesson.title.lower() == name.lower()
    ]
    if len(found) == 1:
        return found[0]
    if identities[name] != UNKNOWN:
        return identities[name]
    if found:
        paths = quotes(lessons[position].path for position in found)
        raise LifecycleError(f"{quote(name)} could be {paths}. Give more of the path.")
    close = get_close_matches(name, [lesson.key for lesson in lessons], cutoff=_LEAST_LIKENESS)
    hint = f"Did you mean {quotes(close)}?" if close else "`lifecycle report` lists them."
    raise LifecycleError(f"There is no lesson {quote(name)}. {hint}")
