"""Cuts whole phrases out of clauses: those that neither start nor stop in the middle of one."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from lifecycle.evidence.keywords.signs import Clause
from lifecycle.evidence.keywords.words import FUNCTION_WORDS, MOST_WORDS, spelling

# Tuned on the simulator's seeds 0 to 7, and on real sessions.
LEAST_SUPPORT = 3  # sessions
_STOPS = 0.7  # the share of its uses in which a whole phrase ends a clause
_ALWAYS = 0.9  # a word that is next to it this often is part of it

_AUXILIARIES = frozenset("is are was were has have had does did can could".split())
_CONNECTIVES = FUNCTION_WORDS - _AUXILIARIES - {"of"}
_NEGATIONS = ("no", "not", "cannot", "never")
_BOUNDARY = ""
_CODE = "…"  # follows a clause that runs on into code


@dataclass
class Span:
    """Each use is counted by its sessions."""

    text: str
    before: Counter[str] = field(default_factory=Counter)
    after: Counter[str] = field(default_factory=Counter)

    @property
    def uses(self) -> int:
        return self.before.total()

    @property
    def stands_alone(self) -> bool:
        """It is mostly a clause of its own."""
        opens = self.before[_BOUNDARY] + sum(
            self.before[word] for word in FUNCTION_WORDS.intersection(self.before)
        )
        return min(opens, self.after[_BOUNDARY]) >= _STOPS * self.uses

    @property
    def is_whole(self) -> bool:
        before_a_connective = sum(
            self.after[word] for word in _CONNECTIVES.intersection(self.after)
        )
        if self.after[_BOUNDARY] + before_a_connective < _STOPS * self.uses:
            return False
        neighbours = [*self.before.items(), *self.after.items()]
        for word, uses in neighbours:
            if word and word not in FUNCTION_WORDS and uses >= _ALWAYS * self.uses:
                return False
        return True


def whole_spans(clauses: Iterable[tuple[Clause, int]]) -> list[Span]:
    spans: dict[tuple[str, ...], Span] = {}
    for clause, sessions in clauses:
        written = clause.text.split()
        words = (
            _BOUNDARY,
            *clause.text.lower().split(),
            _CODE if clause.runs_into_code else _BOUNDARY,
        )
        for start, end in _bounds(words):
            span = spans.get(words[start:end])
            if span is None:
                span = spans[words[start:end]] = Span(
                    " ".join(map(spelling, written[start - 1 : end - 1]))
                )
            span.before[words[start - 1]] += sessions
            span.after[words[end]] += sessions
    return [span for span in spans.values() if span.uses >= LEAST_SUPPORT and span.is_whole]


def _bounds(words: tuple[str, ...]) -> Iterator[tuple[int, int]]:
    for start in range(1, len(words) - 2):
        if words[start] in FUNCTION_WORDS and words[start] not in _AUXILIARIES:
            continue
        if _splits_a_negation(words, start):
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
