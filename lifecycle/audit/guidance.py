"""Every piece of guidance in a repository: lessons, skills, rules, imports and sections."""

import glob
import os
import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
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
from lifecycle.workspace.places import within

Kind = Literal["lesson", "skill", "command", "rule", "import", "section"]

_NATIVE_READERS = tuple(harness.NAME for harness in HARNESSES if harness.LOADS_NATIVES)
_COMMANDS = ".claude/commands"
_MEMORY_NAMES = ("CLAUDE.md", "CLAUDE.local.md", "AGENTS.md")
_SECTION_LEVEL = 2
# For all skills and commands, with a context of 200,000 tokens. Past it, descriptions are dropped.
LIST_CHARACTERS = 8000
# Skills that the repository offers, and that an agent has only where they are installed.
_OFFERED_SKILL = re.compile(r"(?P<plugin>(?:.*/)?)skills/[^/]+/SKILL\.md")
_SKILL_HOMES = (".agents/", ".codex/", ".github/")  # of other agents than Claude Code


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


@dataclass
class Guidance:
    root: str
    pieces: list[Piece] = field(default_factory=list)
    faults: list[str] = field(default_factory=list)  # of files that could not be read

    def add_lessons(self, library: Library) -> None:
        self.faults += [lesson.fault for lesson in library.lessons if lesson.fault]
        for lesson in _live(library):
            piece = Piece(lesson.path, lesson.kind, lesson.text, lesson.title, lesson=lesson)
            if lesson.is_native:
                piece.readers = _NATIVE_READERS
                piece.triggers = path_expressions(lesson.paths) if lesson.kind == "rule" else ()
            elif lesson.is_skill:
                piece.kind = "skill"
            self.pieces.append(piece)

    def add_called(self, path: str, kind: Kind, name: str, readers: Sequence[str]) -> None:
        lesson = parse_native("skill", path, self._text_of(path))
        lesson.name = name
        if lesson.text:
            self.pieces.append(Piece(path, kind, lesson.text, lesson.title, 1, lesson, readers))

    def add_file(self, path: str, readers: Sequence[str], triggers: Sequence[str] = ()) -> None:
        text = self._text_of(path)
        if posixpath.basename(path) not in _MEMORY_NAMES:
            self.pieces += [Piece(path, "import", text, readers=readers)] if text.strip() else []
            return
        _, body = read_leniently(text)
        lines_above = text.removesuffix(body).count("\n")
        for part in markdown.sections(body, _SECTION_LEVEL):
            if part.has_body:
                line = lines_above + part.line
                piece = Piece(path, "section", part.text, part.title, line, None, readers, triggers)
                self.pieces.append(piece)

    def _text_of(self, path: str) -> str:
        try:
            return (read_text(self.root, path) or "").removeprefix(BOM)
        except LifecycleError as error:
            self.faults.append(str(error))
            return ""


def find_guidance(root: str, config: Config, library: Library, tracked: set[str]) -> Guidance:
    guidance = Guidance(root)
    guidance.add_lessons(library)
    for path in sorted(glob.glob(f"{_COMMANDS}/**/*.md", root_dir=root, recursive=True)):
        name = path.removeprefix(f"{_COMMANDS}/").removesuffix(".md").replace("/", ":")
        guidance.add_called(path, "command", name, _NATIVE_READERS)
    listed = sum(len(piece.listing) for piece in guidance.pieces)
    for piece in guidance.pieces:
        piece.room = min(1.0, LIST_CHARACTERS / max(listed, 1))

    known = {lesson.file for lesson in library.lessons if lesson.active or lesson.fault}
    readers = _readers_of_instructions(root, config)
    for path in readers:
        if path not in known:
            guidance.add_file(path, readers[path])
    for path in sorted(tracked - known - readers.keys()):
        folder, name = posixpath.split(path)
        if name == "SKILL.md" and _is_offered(root, path):
            guidance.add_called(path, "skill", posixpath.basename(folder), ())
        elif name == "CLAUDE.md" and folder and not folder.startswith(".claude"):
            guidance.add_file(path, _NATIVE_READERS, triggers=[f"^{re.escape(folder)}/"])
    return guidance


def _readers_of_instructions(root: str, config: Config) -> dict[str, list[str]]:
    """The agents that load each file at every start."""
    readers = defaultdict(list)
    for harness in HARNESSES:
        paths = [real_path(root, path) for path in harness.instructions(root, config)]
        for path in dict.fromkeys(paths):
            if not within(path, ".."):
                readers[path].append(harness.NAME)
    return readers


def _is_offered(root: str, path: str) -> bool:
    offered = _OFFERED_SKILL.fullmatch(path)
    plugin = offered["plugin"] if offered else ""
    is_a_plugins = bool(plugin) and os.path.isdir(f"{root}/{plugin}.claude-plugin")
    return is_a_plugins or plugin in _SKILL_HOMES


def _live(library: Library) -> Iterator[Lesson]:
    """A skill's references are no lessons, and nor is a file such as CONTRIBUTING.md."""
    skills = tuple(posixpath.dirname(item.path) + "/" for item in library.lessons if item.is_skill)
    for lesson in library.lessons:
        can_load = lesson.is_native or lesson.is_skill or lesson.keywords
        is_for_people = posixpath.basename(lesson.path).removesuffix(".md").isupper()
        if lesson.active and (can_load or not (is_for_people or lesson.path.startswith(skills))):
            yield lesson
