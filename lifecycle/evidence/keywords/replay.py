"""How well replaying keywords over session text agrees with what the matcher logged."""

from collections.abc import Sequence, Set
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from lifecycle.evidence.keywords.text_index import TextIndex, index_texts
from lifecycle.evidence.lessons.traffic import Traffic
from lifecycle.text import folded
from lifecycle.workspace.load import Workspace
from lifecycle.workspace.matcher import OTHER_ROUTES, keyword_matches, normalize

# By judgement.
_LEAST_AGREED = 10
_USABLE_RECALL = 0.4
_USABLE_PRECISION = 0.3
_THOROUGH_RECALL = 0.8
_OWN_LINES = 3  # that a session adds to those of the others, on average


class Reliability(NamedTuple):
    sessions: int = 0  # with text
    logged: int = 0  # matches by keyword in those sessions
    replayed: int = 0
    agreed: int = 0

    @property
    def recall(self) -> float:
        return self.agreed / max(self.logged, 1)

    @property
    def precision(self) -> float:
        return self.agreed / max(self.replayed, 1)

    @property
    def agreement(self) -> float:
        """The harmonic mean of recall and precision."""
        return 2 * self.agreed / max(self.logged + self.replayed, 1)

    @property
    def usable(self) -> bool:
        """Good enough to estimate a match rate with."""
        is_accurate = self.recall >= _USABLE_RECALL and self.precision >= _USABLE_PRECISION
        return is_accurate and self.agreed >= _LEAST_AGREED

    @property
    def thorough(self) -> bool:
        """Good enough for silence in the text to mean something."""
        return self.usable and self.recall >= _THOROUGH_RECALL


@dataclass(frozen=True)
class Replay:
    """The texts that a keyword can be tried on."""

    index: TextIndex
    reliability: Reliability
    always_loaded: dict[str, str]  # folded, by path
    is_verbatim: bool  # so it shows how often an always-loaded file is matched, if ever
    is_counted: bool = False  # its lines are counted phrases, and no session's

    @property
    def has_lines_to_read(self) -> bool:
        """The text is real enough for what stands around a keyword to mean something."""
        is_real = self.reliability.usable and not self.is_counted
        return is_real and len(self.index.lines) >= _OWN_LINES * self.index.size

    @property
    def rate_of_a_session(self) -> float:
        """What one session with a phrase in its text adds to the rate at which that would match."""
        return self.reliability.precision / self.reliability.recall / self.index.size

    def eligible(self, phrases: list[str], keywords: Sequence[str], refused: Set[str]) -> list[str]:
        """Those that could be added to these keywords."""
        eligible = []
        for phrase in dict.fromkeys(phrases):
            is_caught = any(keyword_matches(keyword, phrase.lower()) for keyword in keywords)
            may_flood = not self.is_verbatim and self.loaded_in(phrase)
            if not (is_caught or may_flood or normalize(phrase) in refused):
                eligible.append(phrase)
        return eligible

    def share_matched_in(self, path: str, keyword: str) -> float:
        """Of a keyword's sessions, those in which it is in a line of that always-loaded file."""
        index = self.index
        own = [line.strip() for line in self.always_loaded[path].splitlines()]
        own = [line for line in own if keyword_matches(folded(keyword), line)]
        lines = index.lines_with(keyword)
        lowered = [index.lines[line].lower() for line in lines.tolist()]
        is_its = np.array([any(line in text for line in own) for text in lowered], bool)
        sessions = index.mark(index.occurrences(lines[is_its]))
        return int(sessions.sum()) / max(int(index.sessions_with(keyword).sum()), 1)

    def loaded_in(self, keyword: str) -> str:
        """The always-loaded file that a keyword matches, if any."""
        for path, text in self.always_loaded.items():
            if keyword_matches(folded(keyword), text):
                return path
        return ""


def prepare_replay(workspace: Workspace, traffic: Traffic) -> Replay:
    """Runtimes match different parts of a session. It takes those that explain the logs best."""
    whole = index_texts(workspace.texts, len(workspace.sessions))
    views = [whole.up_to(layer) for layer in range(int(whole.layers.max(initial=0)) + 1)]
    tried = [(view, _reliability(workspace, traffic, view)) for view in views]
    index, reliability = max(tried, key=lambda pair: pair[1].agreement)

    always_loaded = dict(workspace.always_loaded)
    for lesson in workspace.lessons:
        is_always_there = lesson.kind in ("import", "rule") and lesson.active and not lesson.paths
        if is_always_there and workspace.ledger.may_quote(lesson.path):
            always_loaded[lesson.path] = lesson.body
    folded_texts = {path: folded(text) for path, text in always_loaded.items()}
    return Replay(
        index, reliability, folded_texts, workspace.texts.is_verbatim, workspace.texts.is_counted
    )


def _reliability(workspace: Workspace, traffic: Traffic, index: TextIndex) -> Reliability:
    """Counts each lesson only since its keywords last changed."""
    if not index.size:
        return Reliability()
    index.search(keyword for lesson in workspace.lessons for keyword in lesson.keywords)
    matches = workspace.matches
    readable = index.has_text & workspace.sessions.observed
    missed = 0
    replayed = 0
    agreed = 0
    for lesson, rows in zip(workspace.lessons, traffic.rows, strict=True):
        if not (lesson.active and lesson.keywords):
            continue
        start = int(np.searchsorted(workspace.sessions.time, workspace.past(lesson).changed))
        found = index.sessions_with(*lesson.keywords) & readable
        replayed += int(np.count_nonzero(found[start:]))
        rows = rows[readable[matches.session[rows]] & (matches.session[rows] >= start)]
        was_found = found[matches.session[rows]]
        agreed += int(was_found.sum())
        missed += sum(map(_may_be_by_keyword, matches.routes[rows[~was_found]].tolist()))
    return Reliability(index.size, agreed + missed, replayed, agreed)


def _may_be_by_keyword(routes: tuple[str, ...] | None) -> bool:
    return not routes or not routes[0].startswith(OTHER_ROUTES)
