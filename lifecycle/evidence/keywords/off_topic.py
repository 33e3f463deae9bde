"""Finds keywords that fire often, and mostly where nothing else points to their lesson's topic."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from lifecycle.evidence.keywords.contexts import Contexts
from lifecycle.evidence.keywords.keyword import (
    FREQUENT,
    NOTICEABLE,
    VERY_FREQUENT,
    Health,
    Keyword,
    Routes,
    Status,
    plain_routes,
)
from lifecycle.evidence.keywords.meaning import SYNONYM, Meaning
from lifecycle.evidence.keywords.mining import Miner
from lifecycle.evidence.keywords.replay import Replay
from lifecycle.evidence.keywords.senses import definite, terms
from lifecycle.evidence.keywords.words import is_exact, is_stock, quoted_signals, word_count
from lifecycle.text import quote
from lifecycle.workspace.coins import Bools
from lifecycle.workspace.lesson import Lesson
from lifecycle.workspace.matcher import normalize

# Tuned on the simulator's seeds 0 to 7, and on real sessions.
_RELATED_LIFT = 1.4  # how much likelier a related keyword is when the topic comes up
_SIBLING_LIFT = 0.5  # under it, the keyword is another form that the topic takes
_DOMINANT = 3  # times as frequent as the topic
_COMMONER = 1.25  # the same, for one that the lesson does not describe,
_COMMON = 0.15  # and that fires in this share of sessions
_SHORT = 2  # words
_DESCRIBED = 0.6  # the share of a keyword's terms that the lesson's prose has
_NEARLY_ALWAYS = 0.9  # the share of its sessions in which a tool complains in its words
_UNEXPLAINED = "most of its matches show no other sign of the lesson's topic"


class Firings(NamedTuple):
    """How a lesson has fired since its keywords last changed."""

    lesson: Lesson
    match_rate: float
    sessions: int
    matches: int
    logged: Counter[Routes]
    logs_name_keywords: bool
    matched: Bools  # the sessions with text in which it fired

    def share_of_matched(self, sessions: Bools) -> float:
        return int(np.count_nonzero(sessions & self.matched)) / max(int(self.matched.sum()), 1)


class _Topic(NamedTuple):
    rate: float  # how often it comes up
    lift: float  # how much likelier the keyword is when it does


class _Fault(NamedTuple):
    status: Status
    detail: str


@dataclass(frozen=True)
class TopicCheck:
    keywords: list[Keyword]
    firings: Firings
    replay: Replay
    miner: Miner

    def mark_off_topic(self) -> None:
        """From the most frequent down, each against the topic that the others mark out."""
        least_rate = NOTICEABLE if self.replay.has_lines_to_read else FREQUENT
        for keyword in sorted(self.keywords, key=lambda keyword: -(keyword.rate or 0)):
            is_settled = keyword.off_topic or keyword.is_judged_on_topic
            fault = None if is_settled or (keyword.rate or 0) < least_rate else self._fault(keyword)
            if fault:
                keyword.off_topic = True
                keyword.status, keyword.detail = fault

    def _fault(self, keyword: Keyword) -> _Fault | None:
        peers = self._peers(keyword)
        topic = self._topic(keyword, peers)
        is_frequent = (keyword.rate or 0) >= FREQUENT
        is_dominant = bool(topic.rate) and (keyword.rate or 0) >= _DOMINANT * topic.rate
        is_related = topic.lift >= _RELATED_LIFT
        if is_related and not is_dominant:
            return None
        boilerplate = self._boilerplate(keyword, topic)
        if boilerplate:
            return _Fault("confounded", boilerplate)
        by_its_lines = self._by_its_lines(keyword)
        if by_its_lines:
            return _Fault("over-broad", by_its_lines)
        if not is_frequent or self._is_the_sign(keyword.text):
            return None
        if not topic.rate:
            is_broad = self._is_one_of_several_strangers(keyword)
        else:
            is_broad = self._is_apart_from(topic, keyword, peers, is_dominant=is_dominant)
        return _Fault("over-broad", _UNEXPLAINED) if is_broad else None

    def _peers(self, keyword: Keyword) -> list[str]:
        """The other keywords that can vouch for it. Longer ones mark the topic better."""
        others = [other for other in self.keywords if other is not keyword and other.works]
        peers = [other.text for other in others if not (other.off_topic or self._is_suspect(other))]
        return [text for text in peers if word_count(text) > word_count(keyword.text)] or peers

    def _topic(self, keyword: Keyword, peers: list[str]) -> _Topic:
        topic = _replayed_topic(keyword, peers, self.firings, self.replay)
        return topic or _logged_topic(keyword, peers, self.firings)

    def _is_suspect(self, keyword: Keyword) -> bool:
        is_short = word_count(keyword.text) <= _SHORT
        is_frequent = (keyword.rate or 0) >= FREQUENT
        is_cleared = keyword.is_judged_on_topic or self._is_the_sign(keyword.text)
        return is_short and is_frequent and not is_cleared

    def _is_the_sign(self, text: str) -> bool:
        """An error by its name or number, or a message of the trouble that the lesson describes."""
        words = terms(text)
        if is_exact(text):
            return True
        troubles = [term for term in definite(words) if term.is_trouble]
        troubles = [term for term in troubles if self._prose.strength(term)]
        if not troubles:
            return False
        is_telling = len(words) > 1 and any(term.is_telling for term in troubles)
        if is_telling or self._prose.fit(words).both >= SYNONYM:
            return True
        can_tell = self.replay.has_lines_to_read
        return can_tell and self.miner.signs.standing(text).complained > _NEARLY_ALWAYS

    def _boilerplate(self, keyword: Keyword, topic: _Topic) -> str:
        """No runtime matches an always-loaded file, unless a prompt or a call brings it in."""
        contexts = Contexts(self.miner.signs, keyword.text)
        is_frequent = (keyword.rate or 0) >= FREQUENT
        loaded_in = self.replay.loaded_in(keyword.text) if is_frequent else ""
        if loaded_in and self._may_be_matched_in(loaded_in, keyword):
            return f"it is in {quote(loaded_in)}, which is always loaded"
        standing_text = contexts.standing_text() if self.replay.has_lines_to_read else ""
        is_apart = is_frequent and bool(topic.rate) and topic.lift < _RELATED_LIFT
        if is_apart and not (self.replay.is_counted or self._is_the_sign(keyword.text)):
            return standing_text or contexts.routine()
        return standing_text

    def _may_be_matched_in(self, path: str, keyword: Keyword) -> bool:
        """Transcripts show whether the file's own lines are what it matches."""
        if not self.replay.is_verbatim:
            return not self._is_the_sign(keyword.text)
        return self.replay.share_matched_in(path, keyword.text) > 1 / 2

    def _by_its_lines(self, keyword: Keyword) -> str:
        if not self.replay.has_lines_to_read:
            return ""
        contexts = Contexts(self.miner.signs, keyword.text)
        in_files = contexts.in_files()
        if in_files or self._is_the_sign(keyword.text):
            return in_files
        words = terms(keyword.text)
        is_the_title = len(words) > 1 and set(words) <= set(terms(self.firings.lesson.title))
        is_short = word_count(keyword.text) <= _SHORT or is_stock(keyword.text)
        where = self.miner.signs.standing(keyword.text)
        is_pointed = len(words) > 1 and max(where.run, where.complained) > 1 / 2
        if not is_short or is_the_title or is_pointed:
            return ""
        return contexts.unrelated_lines(self._prose)

    def _is_one_of_several_strangers(self, keyword: Keyword) -> bool:
        """Short and common keywords of one topic would come together, or shut each other out."""
        others = [other for other in self.keywords if other is not keyword]
        suspects = [other.text for other in others if other.works and self._is_suspect(other)]
        if not suspects or not self._is_suspect(keyword):
            return False
        return _SIBLING_LIFT <= self._topic(keyword, suspects).lift < _RELATED_LIFT

    def _is_apart_from(
        self, topic: _Topic, keyword: Keyword, peers: list[str], *, is_dominant: bool
    ) -> bool:
        words = word_count(keyword.text)
        if is_dominant and words <= _SHORT:
            return True
        if topic.lift >= _RELATED_LIFT:
            return False
        is_independent = topic.lift >= _SIBLING_LIFT
        is_described = self._prose.share(terms(keyword.text)) >= _DESCRIBED
        is_the_commoner = (keyword.rate or 0) >= max(_COMMON, _COMMONER * topic.rate)
        if is_independent and is_the_commoner and not is_described:
            return True
        is_shortest = words <= _SHORT and all(word_count(text) > words for text in peers)
        is_very_frequent = (keyword.rate or 0) >= VERY_FREQUENT
        if is_very_frequent:
            return is_dominant or is_shortest
        return is_shortest and is_independent

    @cached_property
    def _prose(self) -> Meaning:
        return self.miner.meaning(self.firings.lesson, ())


def _replayed_topic(
    keyword: Keyword, peers: list[str], firings: Firings, replay: Replay
) -> _Topic | None:
    index = replay.index
    if not replay.reliability.usable:
        return None
    with_keyword = index.sessions_with(keyword.text)
    hits = int(with_keyword.sum())
    if not hits:
        return None
    signals = [text for text in quoted_signals(firings.lesson) if text != normalize(keyword.text)]
    index.search(signals)
    rarer = [text for text in signals if index.sessions_with(text).sum() < hits / 2]
    on_topic = index.sessions_with(*peers, *rarer)
    topical = int(on_topic.sum())
    if not topical:
        return None
    share_on_topic = int((with_keyword & on_topic).sum()) / topical
    return _Topic((keyword.rate or 0) * (topical / hits), share_on_topic / (hits / index.size))


def _logged_topic(keyword: Keyword, peers: list[str], firings: Firings) -> _Topic:
    topic = set(map(normalize, peers))
    topical = 0
    together = 0
    for routes, times in firings.logged.items():
        fired = plain_routes(routes)
        if fired & topic:
            topical += times
            if normalize(keyword.text) in fired:
                together += times
    if not topical:
        return _Topic(0.0, 0.0)
    rate = firings.match_rate * topical / firings.logged.total()
    return _Topic(rate, together / topical / (keyword.rate or 1))


def rate_without_off_topic(health: Health, firings: Firings, replay: Replay) -> float:
    gone = {normalize(keyword.text) for keyword in health.off_topic}
    rate = 0.0
    if firings.logs_name_keywords:
        logged = firings.logged
        remaining = sum(times for routes, times in logged.items() if plain_routes(routes) - gone)
        rate = firings.match_rate * (remaining / logged.total())
    if gone and replay.reliability.usable:
        # A broad keyword that fires first hides the others from the log.
        with_others = replay.index.sessions_with(*(keyword.text for keyword in health.on_topic))
        share = firings.share_of_matched(with_others)
        replayed = firings.match_rate * share / replay.reliability.recall
        rate = min(firings.match_rate, max(rate, replayed))
    return rate
