"""Session text, indexed by distinct line so that any phrase can be replayed over it."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import chain, count

import numpy as np
from ahocorasick_rs import AhoCorasick, Implementation

from lifecycle.workspace.coins import Bools, Ints
from lifecycle.workspace.matcher import anchor, keyword_matches, normalize
from lifecycle.workspace.texts import Texts

NOTHING: Ints = np.zeros(0, np.intp)
_SLOW_LINES = 20_000  # the most lines that one wildcard keyword is tried on
_LINE_CHARACTERS = 2000


class Corpus:
    def __init__(self, texts: Texts, sessions: int) -> None:
        self.size = len(texts.by_session)
        self.has_text: Bools = np.zeros(sessions, bool)
        self.has_text[list(texts.by_session)] = True
        self.quotable = self.has_text.copy()
        self.quotable[list(texts.private)] = False
        numbers: dict[str, int] = defaultdict(count().__next__)
        split = [dict.fromkeys(text.lower().splitlines()) for text in texts.by_session.values()]
        line = np.fromiter(map(numbers.__getitem__, chain.from_iterable(split)), np.intp)
        session = np.repeat(np.array(list(texts.by_session), np.intp), [len(own) for own in split])
        self.lines = list(numbers)
        self.repeats: Ints = np.bincount(line, minlength=len(self.lines))  # in how many sessions each line stands
        self._sessions: Ints = session[np.argsort(line, kind="stable")]
        self._starts = np.cumsum(self.repeats) - self.repeats
        self._text = "\n".join(self.lines)
        self._ends = np.cumsum([len(text) + 1 for text in self.lines])
        self._found: dict[str, Ints] = {}

    def search(self, keywords: Iterable[str]) -> None:
        """Look up many keywords in one pass, ahead of `lines_with` and `sessions_with`."""
        wanted = [keyword for keyword in dict.fromkeys(keywords) if keyword not in self._found]
        anchors = list(dict.fromkeys(filter(None, map(anchor, wanted))))
        found: dict[str, Ints] = {}
        if anchors and self.lines:
            automaton = AhoCorasick(anchors, store_patterns=False, implementation=Implementation.ContiguousNFA)
            hits = automaton.find_matches_as_indexes(self._text, overlapping=True)
            which, start, _ = np.fromiter(chain.from_iterable(hits), np.intp).reshape(-1, 3).T
            pairs = _distinct(which * len(self.lines) + np.searchsorted(self._ends, start, side="right"))
            bounds = np.searchsorted(pairs, np.arange(len(anchors) + 1) * len(self.lines)).tolist()
            lines = pairs % len(self.lines)
            found = {text: lines[bounds[at] : bounds[at + 1]] for at, text in enumerate(anchors)}
        for keyword in wanted:
            lines = found.get(anchor(keyword), NOTHING)
            if "*" in normalize(keyword):
                lines = self._confirm(keyword, lines[:_SLOW_LINES])
            self._found[keyword] = lines

    def _confirm(self, keyword: str, lines: Ints) -> Ints:
        return lines[[keyword_matches(keyword, self.lines[line][:_LINE_CHARACTERS]) for line in lines.tolist()]]

    def lines_with(self, *keywords: str) -> Ints:
        self.search(keywords)
        return np.concatenate([NOTHING, *(self._found[keyword] for keyword in keywords)])

    def occurrences(self, lines: Ints) -> Ints:
        """The sessions of each line in turn, `repeats[line]` of them for each."""
        sizes = self.repeats[lines]
        offsets: Ints = np.repeat(self._starts[lines] - np.cumsum(sizes) + sizes, sizes)
        return self._sessions.take(offsets + np.arange(len(offsets)))

    def sessions_with(self, *keywords: str) -> Bools:
        return self.mark(self.occurrences(self.lines_with(*keywords)))

    def mark(self, sessions: Ints) -> Bools:
        marked = np.zeros(len(self.has_text), bool)
        marked[sessions] = True
        return marked


def _distinct(values: Ints) -> Ints:
    values = np.sort(values)
    return values[np.diff(values, prepend=-1) > 0]
