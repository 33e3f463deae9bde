"""An agent's file of instructions, read as CommonMark: its sections, imports and references."""

import re
from collections.abc import Iterator
from functools import cache
from typing import TYPE_CHECKING, Literal, NamedTuple

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

_LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")
_IMPORT = re.compile(r"(?<!\S)@((?:\\ |[^\s#])+)")
_CLOSING_PUNCTUATION = ".,;:!?)"


class Section(NamedTuple):
    title: str  # empty for what comes before the first heading
    level: int
    line: int  # from 1
    text: str  # exactly as in the file, with its heading
    has_body: bool


class Span(NamedTuple):
    kind: Literal["text", "code", "link", "block"]  # a block is one line of a block of code
    text: str
    line: int


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    return MarkdownIt("commonmark")


def lines_of(text: str) -> list[str]:
    """With their endings. Unlike `str.splitlines`, it cuts only where Markdown does."""
    return _LINE.findall(text)


def sections(text: str, deepest: int) -> list[Section]:
    """Joined, they are the whole text. A heading in code, a comment or a list starts none."""
    lines = lines_of(text)
    tokens = _parser().parse(text)
    headings = [("", 0, 0, 0)]
    for position, token in enumerate(tokens):
        if token.type == "heading_open" and token.level == 0 and token.map:
            level = int(token.tag.removeprefix("h"))
            if level <= deepest:
                headings.append((tokens[position + 1].content, level, token.map[0], token.map[1]))
    ends = [start for _, _, start, _ in headings[1:]] + [len(lines)]
    found = []
    for (title, level, start, body_start), end in zip(headings, ends, strict=True):
        has_body = any(map(str.strip, lines[body_start:end]))
        if end > start:
            found.append(Section(title, level, start + 1, "".join(lines[start:end]), has_body))
    return found


def spans(text: str) -> Iterator[Span]:
    """All but comments and other HTML."""
    for token in _parser().parse(text):
        line = token.map[0] + 1 if token.map else 0
        if token.type == "fence":
            for offset, code in enumerate(token.content.splitlines(), 1):
                yield Span("block", code, line + offset)
        for child in token.children or ():
            if child.type in ("softbreak", "hardbreak"):
                line += 1
            elif child.type == "link_open":
                yield Span("link", str(child.attrs["href"]), line)
            elif child.type in ("text", "code_inline"):
                yield Span("text" if child.type == "text" else "code", child.content, line)


def imports(text: str) -> list[Span]:
    """What follows each `@` that Claude Code takes for a file to load."""
    if not _IMPORT.search(text):
        return []
    found = []
    for span in spans(text):
        for target in _IMPORT.findall(span.text) if span.kind == "text" else ():
            found.append(span._replace(text=target.rstrip(_CLOSING_PUNCTUATION)))
    return found
