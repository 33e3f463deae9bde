"""The one reader of a lesson's frontmatter."""

import json
import re
from contextlib import suppress
from typing import NamedTuple

from ruamel.yaml.nodes import Node

from lifecycle.errors import LifecycleError
from lifecycle.text import split_bom
from lifecycle.workspace.yaml_nodes import compose, fields

FENCE = "---"
_FENCED = re.compile(r"(?s)---[ \t]*\r?\n(?P<yaml>.*?\n)??---[ \t]*(?:\r?\n|\Z)")
_PLAIN_VALUE = re.compile(r"(?m)^([\w-]+: +| *- +)([^\s\"'|>].*?)\r?$")
_UNQUOTED_GLOB = re.compile(r"(?m)^(globs:\s*)\*")


class Parts(NamedTuple):
    """Joined, they are the whole text."""

    opening: str  # the first fence, after any BOM; empty if there is no frontmatter
    frontmatter: str
    rest: str  # from the second fence on

    @property
    def body(self) -> str:
        return self.rest.removeprefix(FENCE) if self.opening else split_bom(self.rest)[1]


def split(text: str) -> Parts:
    """Like gptme, cut at the next `---` even in mid-line."""
    bom, plain = split_bom(text)
    if not plain.startswith(FENCE):
        return Parts("", "", text)
    frontmatter, fence, rest = plain.removeprefix(FENCE).partition(FENCE)
    return Parts(bom + FENCE, frontmatter, fence + rest) if fence else Parts("", "", text)


def read_fields(parts: Parts, path: str) -> dict[str, Node]:
    """Raises LifecycleError, with the line, if the frontmatter is not YAML."""
    # gptme accepts Cursor's unquoted globs, which YAML would take for an alias.
    return fields(compose(_UNQUOTED_GLOB.sub(r"\1_", parts.frontmatter), path))


def read_leniently(text: str) -> tuple[dict[str, Node], str]:
    """The fields and the body, as Claude Code reads them: what YAML refuses, it takes for text."""
    _, text = split_bom(text)
    fenced = _FENCED.match(text)
    if fenced is None:
        return {}, text
    written = fenced["yaml"] or ""
    quoted = _PLAIN_VALUE.sub(
        lambda value: value[1] + json.dumps(value[2], ensure_ascii=False), written
    )
    for yaml in (written, quoted):
        with suppress(LifecycleError):
            return fields(compose(yaml, "")), text[fenced.end() :]
    return {}, text[fenced.end() :]
