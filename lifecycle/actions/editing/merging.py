"""A three-way merge of texts, line by line."""

import difflib
import re
from typing import NamedTuple

from lifecycle.workspace.headings import SPACE


class _Hunk(NamedTuple):
    """Lines that take the place of those from `start` to `end` in the common version."""

    start: int
    end: int
    lines: tuple[str, ...]


def merged(common: str, ours: str, theirs: str) -> str | None:
    """None if both changed the same lines, or added lines at one place, and not alike."""
    lines = common.splitlines(keepends=True)
    result: list[str] = []
    previous = _Hunk(-1, 0, ())
    for hunk in sorted(_hunks(lines, ours) | _hunks(lines, theirs)):
        if hunk.start < previous.end or hunk.start == previous.start:
            return None
        result += [*lines[previous.end : hunk.start], *hunk.lines]
        previous = hunk
    return "".join(result + lines[previous.end :])


def spaced_like(model: str, text: str) -> str:
    """Where a line of the model only has other kinds of space, the text takes that line."""
    own_lines = model.splitlines(keepends=True)
    spellings = {_with_plain_spaces(line): line for line in own_lines}
    spellings.update((line, line) for line in own_lines)
    return "".join(spellings.get(line, line) for line in text.splitlines(keepends=True))


def _with_plain_spaces(line: str) -> str:
    return re.sub(SPACE, " ", line)


def _hunks(common: list[str], changed: str) -> set[_Hunk]:
    lines = changed.splitlines(keepends=True)
    matcher = difflib.SequenceMatcher(None, common, lines, autojunk=False)
    hunks = set()
    for kind, start, end, new_start, new_end in matcher.get_opcodes():
        if kind != "equal":
            hunks.add(_Hunk(start, end, tuple(lines[new_start:new_end])))
    return hunks
