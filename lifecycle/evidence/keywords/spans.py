"""Cuts whole phrases out of clauses: those that neither start nor stop in the middle of one."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from lifecycle.evidence.keywords.signs import Clause
from lifecycle.evidence.keywords.words import FUNCTION_WORDS, MOST_WORDS, spelling

# Tuned on the simulator's seeds 0 to 7, and on real sessions.
LEAST_SUPPORT = 3  # sessions
_MOSTLY = 0.7  # the share of its uses in which a whole phrase ends a clause
_ALWAYS = 0.9  # a word that is next to it this often is part of it

_AUXILIARIES = frozenset("is are was were has have had does did can could".split())
_NEGATIONS = ("no", "not", "cannot", "never")
_BOUNDARY = ""
_CODE = "…"  # follows a clause that runs on into code
_OPENERS = FUNCTION_WORDS | {_BOUNDARY}
_CLOSERS = _OPENERS - _AUXILIARIES - {"of"}


class Span(NamedTuple):
    text: str
    sessions: int
    stands_alone: bool  # it is mostly a clause of its own


@dataclass(slots=True)
class _Uses:
    """Of one run of words, in sessions."""

    written: list[str]  # where it first stood
    sessions: int = 0
    closed: int = 0  # before a word that may follow a phrase
    ended: int = 0  # at the end of a clause
    opened: int = 0
    neighbours: dict[str, int] = field(default_factory=dict)

    def add(self, before: str, after: str, sessions: int) -> None:
        self.sessions += sessions
        if after in _CLOSERS:
            self.closed += sessions
        if after == _BOUNDARY:
            self.ended += sessions
        if before in _OPENERS:
            self.opened += sessions
        else:
            self.neighbours[before] = self.neighbours.get(before, 0) + sessions
        if after not in _OPENERS and after != before:
            self.neighbours[after] = self.neighbours.get(after, 0) + sessions

    @property
    def is_whole(self) -> bool:
        if self.sessions < LEAST_SUPPORT or self.closed < _MOSTLY * self.sessions:
            return False
        return max(self.neighbours.values(), default=0) < _ALWAYS * self.sessions

    def span(self) -> Span:
        stands_alone = min(self.opened, self.ended) >= _MOSTLY * self.sessions
        return Span(" ".join(map(spelling, self.written)), self.sessions, stands_alone)


def whole_spans(clauses: Iterable[tuple[Clause, int]]) -> list[Span]:
    """Each clause comes with the number of its sessions."""
    by_words: dict[tuple[str, ...], _Uses] = {}
    for clause, sessions in clauses:
        written = clause.text.split()
        closing = _CODE if clause.runs_into_code else _BOUNDARY
        words = (_BOUNDARY, *clause.text.lower().split(), closing)
        last = max(place for place, word in enumerate(words[:-1]) if word not in FUNCTION_WORDS)
        for start, end in _bounds(words):
            run = words[start:end]
            uses = by_words.get(run)
            if uses is None:
                uses = by_words[run] = _Uses(written[start - 1 : end - 1])
            # In `exceeded timeout of 5 s`, nothing but a value is still to come.
            uses.add(words[start - 1], words[end] if end <= last else closing, sessions)
    return [uses.span() for uses in by_words.values() if uses.is_whole]


def _bounds(words: tuple[str, ...]) -> Iterator[tuple[int, int]]:
    for start in range(1, len(words) - 2):
        can_open = words[start] not in FUNCTION_WORDS or words[start] in _AUXILIARIES
        if not can_open or _splits_a_negation(words, start):
            continue
        for end in range(start + 2, min(start + MOST_WORDS, len(words) - 1) + 1):
            if words[end - 1] not in FUNCTION_WORDS:
                yield start, end


def _splits_a_negation(words: tuple[str, ...], start: int) -> bool:
    """As `read yet` and `not been read` do, of `has not been read yet`."""
    if words[start] in _NEGATIONS:
        return words[start - 1] in _AUXILIARIES
    before = start - 1
    while words[before] in FUNCTION_WORDS:
        before -= 1
    return words[before] in _NEGATIONS or words[before].endswith("n't")
