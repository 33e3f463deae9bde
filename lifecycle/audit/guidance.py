"""Every piece of guidance in a repository: lessons, skills, rules, imports and sections."""

import glob
import os
import posixpath
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from lifecycle.errors import LifecycleError
from lifecycle.harnesses.registry import HARNESSES
from lifecycle.text import BOM
from lifecycle.workspace import markdown
from lifecycle.workspace.config import Config
from lifecycle.workspace.files import read_text
from lifecycle.workspace.frontmatter import read_leniently
from lifecycle.workspace.globs import path_expressions
from lifecycle.workspace.lesson import Lesson, tokens_in
from lifecycle.workspace.library import Library
from lifecycle.workspace.native import parse_native, real_path

Kind = Literal["lesson", "skill", "command", "rule", "import", "section"]

_COMMANDS = ".claude/commands"
_MEMORY_NAMES = ("CLAUDE.md", "CLAUDE.local.md", "AGENTS.md")
_SECTION_LEVEL = 2
# For all skills and commands, with a context of 200,000 tokens. Past it, descriptions are dropped.
LIST_CHARACTERS = 8000
# Skills that the repository offers, and that an agent has only where they are installed.
_OFFERED_SKILL = re.compile(r"(?P<plugin>(?:.*/)?)skills/[^/]+/SKILL\.md")


@dataclass(eq=False)
class Piece:
    path: str
    kind: Kind
    text: str  # the whole file, or the section
    title: str = ""
    line: int = 1
    lesson: Lesson | None = None  # for all but sections and files that are always loaded
    readers: Sequence[str] = ()  # the agents that load it by themselves
    triggers: Sequence[str] = ()  # expressions for the files that bring it on; empty: at the start
    room: float = 1.0  # the share of the list of skills that the agent has room for

    @cached_property
    def body(self) -> str:
        return self.lesson.body if self.lesson else self.text.strip()

    @property
    def file(self) -> str:
        return self.lesson.file if self.lesson else self.path

    @property
    def is_called(self) -> bool:
        """The model is told of it in a line, and gets its body on request."""
        return self.kind in ("skill", "command")

    @property
    def is_always_loaded(self) -> bool:
        return bool(self.readers) and not self.triggers and not self.is_called

    @cached_property
    def tokens(self) -> int:
        return tokens_in(self.body)

    @cached_property
    def listing(self) -> str:
        """Its entry in the agent's list of skills, if it has one."""
        lesson = self.lesson
        is_listed = self.is_called and self.readers and lesson and not lesson.is_for_users_only
        return lesson.listing if lesson and is_listed else ""

    @cached_property
    def listing_tokens(self) -> int:
        return tokens_in(self.listing) if self.listing else 0

    @property
    def tokens_at_start(self) -> int:
        return self.tokens if self.is_always_loaded else round(self.listing_tokens * self.room)


def find_guidance(root: str, config: Config, library: Library, tracked: set[str]) -> list[Piece]:
    native_readers = [harness.NAME for harness in HARNESSES if harness.LOADS_NATIVES]
    pieces = [_of_lesson(lesson, native_readers) for lesson in _live(library)]
    pieces += _commands(root, native_readers)
    listed = sum(len(piece.listing) for piece in pieces)
    for piece in pieces:
        piece.room = min(1.0, LIST_CHARACTERS / max(listed, 1))
    known = {piece.file for piece in pieces}
    pieces += _offered_skills(root, tracked - known)

    readers: dict[str, list[str]] = {}
    for harness in HARNESSES:
        for path in dict.fromkeys(
            real_path(root, path) for path in harness.instructions(root, config)
        ):
            readers.setdefault(path, []).append(harness.NAME)
    for path, names in readers.items():
        if path not in known:
            pieces += _of_file(root, path, names)
    for path in sorted(tracked - readers.keys() - known):
        folder, name = posixpath.split(path)
        if folder and name == "CLAUDE.md" and not folder.startswith(".claude"):
            pieces += _of_file(root, path, native_readers, triggers=[f"^{re.escape(folder)}/"])
    return pieces


def _live(library: Library) -> Iterator[Lesson]:
    """A skill's references are no lessons, and nor is a file such as CONTRIBUTING.md."""
    skills = tuple(posixpath.dirname(item.path) + "/" for item in library.lessons if item.is_skill)
    for lesson in library.lessons:
        can_load = lesson.is_native or lesson.is_skill or lesson.keywords
        is_for_people = posixpath.basename(lesson.path).removesuffix(".md").isupper()
        if lesson.active and (can_load or not (is_for_people or lesson.path.startswith(skills))):
            yield lesson


def _of_lesson(lesson: Lesson, native_readers: list[str]) -> Piece:
    piece = Piece(lesson.path, lesson.kind, lesson.text, lesson.title, lesson=lesson)
    if lesson.is_native:
        piece.readers = native_readers
        piece.triggers = path_expressions(lesson.paths) if lesson.kind == "rule" else ()
    elif lesson.is_skill:
        piece.kind = "skill"
    return piece


def _commands(root: str, readers: list[str]) -> Iterator[Piece]:
    for path in sorted(glob.glob(f"{_COMMANDS}/**/*.md", root_dir=root, recursive=True)):
        lesson = parse_native("skill", path, _text_of(root, path))
        lesson.name = path.removeprefix(f"{_COMMANDS}/").removesuffix(".md").replace("/", ":")
        if lesson.text:
            yield Piece(path, "command", lesson.text, lesson.title, lesson=lesson, readers=readers)


def _offered_skills(root: str, paths: set[str]) -> Iterator[Piece]:
    for path in sorted(path for path in paths if path.endswith("/SKILL.md")):
        offered = _OFFERED_SKILL.fullmatch(path)
        plugin = offered["plugin"] if offered else None
        if plugin == ".agents/" or (plugin and os.path.isdir(f"{root}/{plugin}.claude-plugin")):
            lesson = parse_native("skill", path, _text_of(root, path))
            yield Piece(path, "skill", lesson.text, lesson.title, lesson=lesson)


def _of_file(root: str, path: str, readers: list[str], triggers: Sequence[str] = ()) -> list[Piece]:
    text = _text_of(root, path)
    if posixpath.basename(path) not in _MEMORY_NAMES:
        return [Piece(path, "import", text, readers=readers)] if text.strip() else []
    _, body = read_leniently(text)
    lines_above = text.removesuffix(body).count("\n")
    return [
        Piece(
            path, "section", part.text, part.title, part.line + lines_above, None, readers, triggers
        )
        for part in markdown.sections(body, _SECTION_LEVEL)
        if part.has_body
    ]


def _text_of(root: str, path: str) -> str:
    with suppress(LifecycleError):
        return (read_text(root, path) or "").removeprefix(BOM)
    return ""
