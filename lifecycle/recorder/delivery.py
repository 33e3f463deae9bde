"""Lessons as text for the model, within the room that an agent gives a hook."""

from typing import Literal, NamedTuple

from lifecycle.recorder.index import Entry, Index
from lifecycle.workspace.transcripts import CLAUDE_HEADING

_SEPARATOR = "\n\n"
# The encoding of each unit, and its bytes. Characters are JavaScript's: an emoji takes two.
_UNITS = {"characters": ("utf-16-le", 2), "bytes": ("utf-8", 1)}


class Room(NamedTuple):
    size: int
    unit: Literal["characters", "bytes"]

    def length(self, text: str) -> int:
        encoding, width = _UNITS[self.unit]
        return len(text.encode(encoding, errors="replace")) // width

    def holds(self, text: str) -> bool:
        return self.length(text) <= self.size

    def cut(self, text: str, length: int) -> str:
        encoding, width = _UNITS[self.unit]
        data = text.encode(encoding, errors="replace")
        return data[: length * width].decode(encoding, errors="ignore")


def whole(title: str, path: str, body: str) -> str:
    return f"### {title}\n*Source: {path}*\n\n{body}"


def joined(parts: list[str]) -> str:
    return _SEPARATOR.join([CLAUDE_HEADING, *parts])


def as_context(index: Index, lessons: list[Entry], room: Room) -> str:
    """Every lesson arrives.

    While they do not fit, the longest gives way to its Rule; last, the Rules are cut.
    """
    if not lessons:
        return ""
    parts = {
        lesson.path: whole(lesson.title, lesson.path, index.wording(lesson).body)
        for lesson in lessons
    }
    for lesson in sorted(lessons, key=lambda lesson: room.length(parts[lesson.path]), reverse=True):
        if not room.holds(joined(list(parts.values()))):
            parts[lesson.path] = _brief(lesson, index.wording(lesson).rule)
    if room.holds(joined(list(parts.values()))):
        return joined(list(parts.values()))
    frames = room.length(joined([_brief(lesson, "") for lesson in lessons]))
    share = max(0, room.size - frames) // len(lessons)
    return joined(
        [_brief(lesson, room.cut(index.wording(lesson).rule, share)) for lesson in lessons]
    )


def _brief(lesson: Entry, rule: str) -> str:
    return whole(lesson.title, lesson.path, f"{rule}\n\n(Read that file for the rest.)")
