"""Finds the lines that keywords match, among hundreds of thousands."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain

import numpy as np
from ahocorasick_rs import BytesAhoCorasick, Implementation

from lifecycle.workspace.coins import Ints
from lifecycle.workspace.matcher import anchor, keyword_matches

_NOTHING: Ints = np.zeros(0, np.intp)
_NEWLINE = ord("\n")
# These bound the time that one wildcard keyword takes.
_WILDCARD_LINES = 20_000
_WILDCARD_CHARACTERS = 2000


@dataclass(frozen=True)
class LineSearch:
    lines: list[str]
    _found: dict[str, Ints] = field(default_factory=dict)

    def search(self, keywords: Iterable[str]) -> None:
        """One pass serves any number of keywords, and none is looked for twice."""
        wanted = [keyword for keyword in dict.fromkeys(keywords) if keyword not in self._found]
        found = self._lines_by_literal({anchor(keyword) for keyword in wanted} - {""})
        for keyword in wanted:
            lines = found.get(anchor(keyword), _NOTHING)
            self._found[keyword] = self._confirmed(keyword, lines) if "*" in keyword else lines

    def lines_with(self, *keywords: str) -> Ints:
        """Their positions."""
        self.search(keywords)
        return np.concatenate([_NOTHING, *(self._found[keyword] for keyword in keywords)])

    def _lines_by_literal(self, wanted: set[str]) -> dict[str, Ints]:
        if not wanted or not self.lines:
            return {}
        literals = list(wanted)
        automaton = BytesAhoCorasick(
            list(map(_encoded, literals)), implementation=Implementation.ContiguousNFA
        )
        hits = automaton.find_matches_as_indexes(self._text, overlapping=True)
        literal, start, _ = np.fromiter(chain.from_iterable(hits), np.intp).reshape(-1, 3).T
        line = np.searchsorted(self._line_ends, start, side="right")
        # One number for each pair of a literal and a line, which sorts by literal first.
        pairs = np.sort(literal * len(self.lines) + line)
        pairs = pairs[np.diff(pairs, prepend=-1) > 0]
        bounds = np.searchsorted(pairs, np.arange(1, len(literals)) * len(self.lines))
        return dict(zip(literals, np.split(pairs % len(self.lines), bounds), strict=True))

    def _confirmed(self, keyword: str, lines: Ints) -> Ints:
        lines = lines[:_WILDCARD_LINES]
        texts = [self.lines[line][:_WILDCARD_CHARACTERS].lower() for line in lines.tolist()]
        return lines[[keyword_matches(keyword, text) for text in texts]]

    @cached_property
    def _text(self) -> bytes:
        return b"\n".join(_encoded(line.lower()) for line in self.lines)

    @cached_property
    def _line_ends(self) -> Ints:
        return np.flatnonzero(np.frombuffer(self._text, np.uint8) == _NEWLINE) + 1


def _encoded(text: str) -> bytes:
    return text.encode(errors="replace")
