"""One lesson file, read as gptme reads it."""

import posixpath
import re
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, NamedTuple

from lifecycle.workspace import headings
from lifecycle.workspace.frontmatter import read_fields, split
from lifecycle.workspace.yaml_nodes import fields, scalar, strings

_TITLE = re.compile(rf"^#{headings.SPACE}+(.+)$", re.MULTILINE)
_FIRST_HEADING = re.compile(rf"#+{headings.SPACE}+(.+)")
_SECTION_LEVELS = range(2, 4)  # `##` and `###`
_CHARACTERS_IN_A_TOKEN = 3  # gptme's own estimate
LISTED_CHARACTERS = 1536  # of a skill's description. Claude Code cuts the rest.

# A lesson is injected when it matches. The others are native: the agent loads them by itself.
Kind = Literal["lesson", "rule", "import", "skill"]


class Importer(NamedTuple):
    path: str
    text: str
    target: str  # as it is written after the `@`


def tokens_in(text: str) -> int:
    return max(1, len(text) // _CHARACTERS_IN_A_TOKEN)


@dataclass
class Lesson:
    path: str  # from the workspace's root
    text: str
    body: str = ""
    status: str = "active"
    keywords: tuple[str, ...] = ()  # under `match`, and at the top level
    core_keywords: tuple[str, ...] = ()  # under `match` alone
    patterns: tuple[str, ...] = ()
    tools: tuple[str, ...] = ()
    categories: tuple[str, ...] = ()
    harnesses: tuple[str, ...] = ()
    name: str = ""
    description: str = ""
    tags: tuple[str, ...] = ()
    targets: tuple[str, ...] = ()
    confound_note: str = ""
    archived_reason: str = ""
    is_cursor_rule: bool = False  # gptme then matches by its globs, and ignores its `status`

    kind: Kind = "lesson"
    paths: tuple[str, ...] = ()  # globs; a rule that has some loads once such a file is read
    is_for_users_only: bool = False  # a skill of which the model is not told
    importers: list[Importer] = field(default_factory=list)
    archive_note: str = ""  # the text of the file that says why an import is archived

    # Its place in the library.
    folder: str = ""
    submodule: str = ""  # the submodule that holds it, if one does
    link: str = ""  # the file that it points to, if it is a symlink
    fault: str = ""  # why it could not be read
    shadows: list["Lesson"] = field(default_factory=list)  # copies in later folders, which it hides

    @property
    def key(self) -> str:
        """Its path within its lesson folder, which an override shares."""
        return self.path.removeprefix(f"{self.folder}/")

    @property
    def file(self) -> str:
        """The path that holds its text."""
        return self.link or self.path

    @property
    def copies(self) -> list["Lesson"]:
        return [self, *self.shadows]

    @property
    def active(self) -> bool:
        return self.status == "active" and not self.fault

    @property
    def has_a_trigger(self) -> bool:
        """Whether gptme could ever match it."""
        by_words = self.keywords or self.patterns or self.tools or self.name
        return bool(by_words) or self.is_skill or self.is_cursor_rule

    @property
    def is_native(self) -> bool:
        return self.kind != "lesson"

    @property
    def is_skill(self) -> bool:
        return posixpath.basename(self.path).upper() == "SKILL.MD"

    @property
    def tokens(self) -> int:
        """Each time that it is shown. Of a native skill, that is its entry in the agent's list."""
        return tokens_in(self.listing if self.kind == "skill" else self.body)

    @property
    def call_names(self) -> set[str]:
        """Of a skill."""
        folder = posixpath.basename(posixpath.dirname(self.path))
        return {self.name, folder} if self.is_skill else {self.name}

    @property
    def listing(self) -> str:
        return f"- {self.name}: {(self.description or self.rule)[:LISTED_CHARACTERS]}"

    @cached_property
    def title(self) -> str:
        found = _FIRST_HEADING.match(self.body) if self.is_native else _TITLE.search(self.body)
        if found:
            return found[1].strip()
        return self.name or posixpath.basename(self.path).rpartition(".")[0]

    @property
    def summary(self) -> str:
        """Of a native lesson, which has no Rule."""
        heading = _FIRST_HEADING.match(self.body)
        return self.description or self.body[heading.end() if heading else 0 :].strip()

    @cached_property
    def sections(self) -> dict[str, str]:
        """The text under each heading, by its lowered name."""
        found = headings.sections(self.body, _SECTION_LEVELS)
        return {name.lower(): text.strip() for name, text in found}

    @property
    def rule(self) -> str:
        return self.sections.get("rule") or self.description or self._first_paragraph()

    def _first_paragraph(self) -> str:
        for paragraph in self.body.split("\n\n"):
            if not paragraph.lstrip().startswith("#"):
                return paragraph.strip()
        return ""


def parse_lesson(path: str, text: str) -> Lesson:
    """Raises LifecycleError, with the line, if the frontmatter is not YAML."""
    parts = split(text)
    top = read_fields(parts, path)
    match = fields(top.get("match"))
    metadata = fields(top.get("metadata"))
    is_cursor_rule = "globs" in top or path.endswith(".mdc")
    has_status = "status" in top and not is_cursor_rule
    core_keywords = strings(match.get("keywords"))
    tags = strings(top.get("tags")) + strings(metadata.get("tags"))
    return Lesson(
        path=path,
        text=text,
        body=parts.body.replace("\r\n", "\n").replace("\r", "\n").strip(),
        status=scalar(top["status"]) if has_status else "active",
        keywords=tuple(dict.fromkeys(core_keywords + strings(top.get("keywords")))),
        core_keywords=core_keywords,
        patterns=strings(match.get("patterns")) + strings(top.get("patterns")),
        tools=strings(match.get("tools")),
        categories=lowered_list(strings(match.get("session_categories"))),
        harnesses=lowered_list(strings(metadata.get("harness"))),
        name=scalar(top.get("name")),
        description=scalar(top.get("description")),
        tags=lowered_list(tags),
        targets=lowered_list(strings(top.get("target_grade"))),
        confound_note=scalar(top.get("confound_note")).strip(),
        archived_reason=scalar(top.get("archived_reason")),
        is_cursor_rule=is_cursor_rule,
    )


def lowered_list(values: tuple[str, ...]) -> tuple[str, ...]:
    """Each value may be a list with commas."""
    parts = [part.strip().lower() for part in ",".join(values).split(",")]
    return tuple(dict.fromkeys(filter(None, parts)))
