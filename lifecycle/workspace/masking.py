"""Masks the secrets in whatever goes to a model or a remote.

Mask a text before cutting it, since half a secret is not recognised.
"""

from collections.abc import Iterable, Iterator
from functools import cached_property

from ahocorasick_rs import BytesAhoCorasick, Implementation, MatchKind

MASK = "[a secret]"

# By judgement. Shorter values turn up by chance, and longer ones are known by their shape.
_REMEMBERED_LENGTHS = range(6, 257)
_LEAST_PIECE = 4  # characters, of a secret that was cut
_NEARBY = 60  # characters
_CUT = "…"

_Span = tuple[int, int]


def masked(text: str) -> str:
    """The text with MASK for each secret, also where one comes up again without its name."""
    return Secrets([text]).mask(text)


class Secrets:
    """Those of some texts that belong together, such as the steps of one session."""

    def __init__(self, texts: Iterable[str]) -> None:
        self._spans = {text: _search(text) for text in set(texts)}
        self._values = {
            text[start:end]
            for text, spans in self._spans.items()
            for start, end in spans
            if _is_telling(text, start, end)
        }

    def mask(self, text: str) -> str:
        """It need not be one of those texts."""
        own = self._spans[text] if text in self._spans else _search(text)
        return _replaced(text, [*own, *self._repeats(text)])

    def mask_excerpt(self, text: str) -> str:
        """For what was cut out of those texts already, at its ends or at an ellipsis."""
        pieces = []
        start = 0
        for part in text.split(_CUT):
            end = start + len(part)
            for value in self._values:
                pieces.append((start, start + _overlap(value, part)))
                pieces.append((end - _overlap(part, value), end))
            start = end + len(_CUT)
        return _replaced(text, [*_search(text), *self._repeats(text), *pieces])

    def _repeats(self, text: str) -> Iterator[_Span]:
        if self._values:
            for _, start, end in self._automaton.find_matches_as_indexes(_bytes(text)):
                yield start, end

    @cached_property
    def _automaton(self) -> BytesAhoCorasick:
        return BytesAhoCorasick(
            list(map(_bytes, self._values)),
            matchkind=MatchKind.LeftmostLongest,
            implementation=Implementation.ContiguousNFA,
        )


def _search(text: str) -> list[_Span]:
    """The library is imported late, since it is slow to load and the hook never needs it."""
    from lifecycle.workspace.secret_search import find

    return list(find(text))


def _is_telling(text: str, start: int, end: int) -> bool:
    """Whether to look for it elsewhere. POSTGRES_PASSWORD=postgres makes no secret of the word."""
    if end - start not in _REMEMBERED_LENGTHS:
        return False
    value = text[start:end]
    around = f"{text[max(start - _NEARBY, 0) : start]} {text[end : end + _NEARBY]}"
    return not (value.isalpha() and value.islower() and value in around.lower())


def _bytes(text: str) -> bytes:
    """One for each character."""
    return text.encode("ascii", "replace")


def _overlap(first: str, second: str) -> int:
    """How many characters end the first text and also start the second."""
    opening = second[:_LEAST_PIECE]
    position = first.find(opening, max(len(first) - len(second), 0))
    while position >= 0 and not second.startswith(first[position:]):
        position = first.find(opening, position + 1)
    return len(first) - position if position >= 0 and len(opening) == _LEAST_PIECE else 0


def _replaced(text: str, spans: list[_Span]) -> str:
    """Spans that overlap get one mask."""
    parts: list[str] = []
    position = 0
    for start, end in sorted(span for span in spans if span[0] < span[1]):
        if start > position or not parts:
            parts += [text[position:start], MASK]
        position = max(position, end)
    return "".join([*parts, text[position:]])
