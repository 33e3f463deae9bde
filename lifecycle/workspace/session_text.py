"""One session's distinct lines, by which runtimes match keywords against them."""

import sys
from enum import IntEnum

from lifecycle.workspace.transcripts import both_ends

_RESULT_CHARACTERS = 1600  # gptme-contrib's hook reads only 800 characters of a result
_SESSION_CHARACTERS = 512 * 1024
_ESCAPED_NEWLINE = "\\n"


class Layer(IntEnum):
    """The logs decide how many of these are replayed."""

    MATCHED = 0  # prompts, calls and the ends of Claude Code's results; all of a journal
    OUTPUT = 1  # the rest of what tools print
    REPLIES = 2  # Claude Code's, which none of its hooks sees


class SessionText:
    def __init__(self, journal: str = "") -> None:
        kept = journal[:_SESSION_CHARACTERS]
        lines = map(sys.intern, kept.splitlines())  # most stand in other sessions too
        self.lines: dict[str, int] = dict.fromkeys(lines, Layer.MATCHED)
        self.characters = len(kept)

    def add(self, text: str, layer: Layer = Layer.MATCHED) -> None:
        if self.characters > _SESSION_CHARACTERS:
            return
        if text.count(_ESCAPED_NEWLINE) > text.count("\n") + 1:  # output that is wrapped in JSON
            text = text.replace(_ESCAPED_NEWLINE, "\n")
        for line in text.splitlines():
            known = self.lines.get(line)
            if known is None:
                self.characters += len(line)
            if known is None or layer < known:
                self.lines[line] = layer

    def add_result(self, text: str) -> None:
        ends = both_ends(text, _RESULT_CHARACTERS)
        self.add(ends)
        if ends is not text:
            self.add(text[:_SESSION_CHARACTERS], Layer.OUTPUT)
