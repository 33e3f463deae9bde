"""Cuts whole phrases out of clauses: those that neither start nor stop in the middle of one."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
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


class _Use(NamedTuple):
    before: str
    after: str
    sessions: int
    written: list[str]


def whole_spans(clauses: Iterable[tuple[Clause, int]]) -> list[Span]:
    """Each clause comes with the number of its sessions."""
    uses: dict[tuple[str, ...], list[_Use]] = defaultdict(list)
    for clause, sessions in clauses:
        written = clause.text.split()
        closing = _CODE if clause.runs_into_code else _BOUNDARY
        words = (_BOUNDARY, *clause.text.lower().split(), closing)
        last = max(place for place, word in enumerate(words[:-1]) if word not in FUNCTION_WORDS)
        for start, end in _bounds(words):
            # In `exceeded timeout of 5 s`, nothing but a value is still to come.
            after = words[end] if end <= last else closing
            use = _Use(words[start - 1], after, sessions, written[start - 1 : end - 1])
            uses[words[start:end]].append(use)
    return list(filter(None, map(_span_if_whole, uses.values())))


def _span_if_whole(uses: list[_Use]) -> Span | None:
    sessions = closed = ended = opened = 0
    neighbours: dict[str, int] = defaultdict(int)
    for use in uses:
        sessions += use.sessions
        closed += use.sessions if use.after in _CLOSERS else 0
        ended += use.sessions if use.after == _BOUNDARY else 0
        opened += use.sessions if use.before in _OPENERS else 0
        for word in {use.before, use.after} - _OPENERS:
            neighbours[word] += use.sessions
    if sessions < LEAST_SUPPORT or closed < _MOSTLY * sessions:
        return None
    if max(neighbours.values(), default=0) >= _ALWAYS * sessions:
        return None
    text = " ".join(map(spelling, uses[0].written))
    return Span(text, sessions, stands_alone=min(opened, ended) >= _MOSTLY * sessions)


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
