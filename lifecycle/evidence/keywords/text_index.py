"""Session text, indexed by distinct line so that any phrase can be replayed over it."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, count

import numpy as np
from numpy.typing import NDArray

from lifecycle.evidence.keywords.line_search import LineSearch
from lifecycle.workspace.coins import Bools, Ints, ranges
from lifecycle.workspace.session_text import SessionText
from lifecycle.workspace.texts import Texts


@dataclass(frozen=True)
class TextIndex:
    """A line is given by its position in `lines`, and a set of sessions by a mark for each."""

    search_in: LineSearch
    repeats: Ints  # in how many sessions each line stands
    sessions_by_line: Ints  # those of the first line, then those of the second, and so on
    layers: NDArray[np.int8]  # of each of those
    has_text: Bools
    quotable: Bools  # a phrase may be taken from it
    committed: Bools  # a whole line may
    by_session: Mapping[int, SessionText]  # with all layers

    @property
    def lines(self) -> list[str]:
        return self.search_in.lines

    def up_to(self, layer: int) -> "TextIndex":
        """Without the text of later layers."""
        stays = self.layers <= layer
        if stays.all():
            return self
        line = np.repeat(np.arange(len(self.lines)), self.repeats)
        return replace(
            self,
            repeats=np.bincount(line[stays], minlength=len(self.lines)),
            sessions_by_line=self.sessions_by_line[stays],
            layers=self.layers[stays],
        )

    @cached_property
    def size(self) -> int:
        """How many sessions have text."""
        return int(self.has_text.sum())

    def search(self, keywords: Iterable[str]) -> None:
        """Look up many keywords in one pass, ahead of `lines_with` and `sessions_with`."""
        self.search_in.search(keywords)

    def lines_with(self, *keywords: str) -> Ints:
        lines = self.search_in.lines_with(*keywords)
        return lines[self.repeats[lines] > 0]

    def sessions_with(self, *keywords: str) -> Bools:
        return self.mark(self.occurrences(self.lines_with(*keywords)))

    def occurrences(self, lines: Ints) -> Ints:
        """The sessions of each line in turn, `repeats[line]` of them for each."""
        return self.sessions_by_line.take(ranges(self._starts[lines], self.repeats[lines]))

    def mark(self, sessions: Ints) -> Bools:
        marked = np.zeros(len(self.has_text), bool)
        marked[sessions] = True
        return marked

    def among(self, lines: Ints, sessions: Bools) -> Ints:
        """For each line, in how many of those sessions it stands."""
        line = np.repeat(np.arange(len(lines)), self.repeats[lines])
        return np.bincount(line[sessions[self.occurrences(lines)]], minlength=len(lines))

    @cached_property
    def _starts(self) -> Ints:
        return np.cumsum(self.repeats) - self.repeats


def index_texts(texts: Texts, sessions: int) -> TextIndex:
    with_text = np.array(list(texts.by_session), np.intp)
    has_text = np.zeros(sessions, bool)
    has_text[with_text] = True
    quotable = has_text.copy()
    quotable[list(texts.private)] = False
    committed = quotable.copy()
    committed[list(texts.local)] = False

    numbers: dict[str, int] = defaultdict(count().__next__)
    own_lines = [text.lines for text in texts.by_session.values()]
    line = np.fromiter(map(numbers.__getitem__, chain.from_iterable(own_lines)), np.intp)
    layers = np.fromiter(chain.from_iterable(lines.values() for lines in own_lines), np.int8)
    session = np.repeat(with_text, list(map(len, own_lines)))
    order = np.argsort(line, kind="stable")
    return TextIndex(
        search_in=LineSearch(list(numbers)),
        repeats=np.bincount(line, minlength=len(numbers)),
        sessions_by_line=session[order],
        layers=layers[order],
        has_text=has_text,
        quotable=quotable,
        committed=committed,
        by_session=texts.by_session,
    )
