"""Reads the lines that a keyword matches, for signs that it fires off its lesson's topic."""

import re
from collections import Counter
from dataclasses import dataclass

import numpy as np

from lifecycle.evidence.keywords.line_kinds import Kind
from lifecycle.evidence.keywords.meaning import SYNONYM, Meaning
from lifecycle.evidence.keywords.samples import unlike, unmasked_lines
from lifecycle.evidence.keywords.senses import stems, terms
from lifecycle.evidence.keywords.signs import Signs
from lifecycle.evidence.keywords.words import GENERIC_WORDS
from lifecycle.workspace.matcher import anchor

# Tuned on the simulator's seeds 0 to 7, and on real sessions.
_MOSTLY = 0.6  # of a keyword's hits, or of its sessions
_ROTE_SHARE = 0.25  # of its sessions that have one line, for that to be standing text
_LEAST_SESSIONS = 8
_ON_TOPIC = 0.3  # the share of its lines with another of the lesson's words, under which it is not

# These bound the time that one keyword takes.
_LINES_COUNTED = 2000
_LINES_READ = 24
_LINE_CHARACTERS = 500

_JSON_FIELD = "{}"  # the shape of any line that has the keyword in the name of a field
_PLAIN_ENGLISH = re.compile(r"[a-z' -]+")
_GENERIC_STEMS = frozenset(stems(" ".join(GENERIC_WORDS)))


@dataclass(frozen=True)
class Contexts:
    """Each method says why a keyword is off topic, or nothing."""

    signs: Signs
    keyword: str

    @property
    def _is_plain(self) -> bool:
        return bool(_PLAIN_ENGLISH.fullmatch(self.keyword.lower()))

    def routine(self) -> str:
        """Most of its hits are in one line that keeps coming back, give or take its numbers."""
        index = self.signs.index
        field_name = re.compile(rf'"[^"]*{re.escape(anchor(self.keyword))}[^"]*"\s*:')
        shapes: Counter[str] = Counter()
        lines = index.lines_with(self.keyword)[:_LINES_COUNTED]
        for line in lines.tolist():
            text = index.lines[line][:_LINE_CHARACTERS].lower()
            shape = _JSON_FIELD if field_name.search(text) else re.sub(r"\d+", "0", text)
            shapes[shape] += int(index.repeats[line])
        shape, hits = max(shapes.items(), key=lambda item: item[1], default=("", 0))
        if hits <= _MOSTLY * shapes.total():
            return ""
        if shape == _JSON_FIELD:
            return "it is in a routine JSON field"
        return "it is in a line that sessions repeat by rote"

    def standing_text(self) -> str:
        """Most of its sessions have it only in a preamble or a document that they all share."""
        index = self.signs.index
        lines = index.lines_with(self.keyword)
        sessions = int(index.sessions_with(self.keyword).sum())
        is_rote = index.repeats[lines] >= max(_ROTE_SHARE * sessions, _LEAST_SESSIONS)
        is_rote[is_rote] = self.signs.kinds(lines[is_rote]) <= Kind.PROSE
        elsewhere = np.count_nonzero(index.mark(index.occurrences(lines[~is_rote])))
        if not is_rote.any() or elsewhere > (1 - _MOSTLY) * sessions:
            return ""
        return "it is in text that sessions have whatever their task"

    def in_files(self) -> str:
        """A keyword that is itself code belongs there. A message or a plain phrase does not."""
        sessions = int(self.signs.index.sessions_with(self.keyword).sum())
        if not self._is_plain or sessions < _LEAST_SESSIONS:
            return ""
        if self.signs.standing(self.keyword).spoken > 1 - _MOSTLY:
            return ""
        return "it mostly matches the contents of files that the agent reads or writes"

    def unrelated_lines(self, meaning: Meaning) -> str:
        """Lines that differ a good deal, and have nothing else of the lesson's."""
        lines = unmasked_lines(self.signs, self.keyword, self.signs.index.has_text, _LINES_READ)
        if not self._is_plain or len(unlike(lines)) < _LEAST_SESSIONS:
            return ""
        passed_over = _GENERIC_STEMS.union(stems(self.keyword))
        related = 0
        for line in lines:
            others = [term for term in terms(line) if term.stem not in passed_over]
            telling = [term for term in others if not term.is_vague]
            related += any(meaning.strengths.get(term.stem, 0) >= SYNONYM for term in telling)
        if related >= _ON_TOPIC * len(lines):
            return ""
        return "most of the lines that it matches have nothing else to do with the lesson"
