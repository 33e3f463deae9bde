"""Finds keywords that fire often, and mostly where nothing else points to their lesson's topic."""

import re
from collections import Counter
from typing import NamedTuple

import numpy as np

from lifecycle.evidence.keywords.keyword import (
    FREQUENT,
    VERY_FREQUENT,
    Health,
    Keyword,
    Routes,
    plain_routes,
)
from lifecycle.evidence.keywords.replay import Replay
from lifecycle.evidence.keywords.text_index import TextIndex
from lifecycle.evidence.keywords.words import quoted_signals, word_count
from lifecycle.workspace.coins import Bools
from lifecycle.workspace.lesson import Lesson
from lifecycle.workspace.matcher import anchor, normalize
from lifecycle.workspace.texts import COUNTED

# Tuned on the simulator's seeds 0 to 7.
_RELATED_LIFT = 1.4  # how much likelier a related keyword is when the topic comes up
_DOMINANT = 3  # times as frequent as the topic
_SHORT = 2  # words
_ROUTINE_SHARE = 0.6  # of a keyword's hits that are in one shape of line

# These bound the time that one keyword takes.
_LINES_SAMPLED = 2000
_LINE_CHARACTERS = 500
_JSON_FIELD = "{}"  # the shape of any line that has the keyword in the name of a field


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


def mark_off_topic(keywords: list[Keyword], firings: Firings, replay: Replay) -> None:
    """From the most frequent down, each against the topic that the others mark out."""
    for keyword in sorted(keywords, key=lambda keyword: -(keyword.rate or 0)):
        if (keyword.rate or 0) < FREQUENT:
            break
        if keyword.is_judged_off_topic or keyword.is_judged_on_topic:  # the judge has read them
            continue
        peers = _peers(keyword, keywords)
        topic = _replayed_topic(keyword, peers, firings, replay)
        topic = topic or _logged_topic(keyword, peers, firings)
        boilerplate = keyword.detail if keyword.status == "confounded" else ""
        if not topic.rate:
            keyword.off_topic = bool(boilerplate)
            continue
        if topic.lift < _RELATED_LIFT and not boilerplate:
            boilerplate = _routine(keyword.text, replay.index)
        if _is_off_topic(keyword, peers, topic, in_boilerplate=bool(boilerplate)):
            keyword.off_topic = True
            keyword.status = "confounded" if boilerplate else "over-broad"
            unexplained = "most of its matches show no other sign of the lesson's topic"
            keyword.detail = boilerplate or unexplained


def _peers(keyword: Keyword, keywords: list[Keyword]) -> list[str]:
    """The other keywords that work. Longer ones, if there are any, mark the topic better."""
    others = [other for other in keywords if other is not keyword]
    peers = [other.text for other in others if other.works and not other.off_topic]
    return [text for text in peers if word_count(text) > word_count(keyword.text)] or peers


def _is_off_topic(
    keyword: Keyword, peers: list[str], topic: _Topic, *, in_boilerplate: bool
) -> bool:
    rate = keyword.rate or 0
    words = word_count(keyword.text)
    is_unrelated = topic.lift < _RELATED_LIFT
    is_dominant = rate >= _DOMINANT * topic.rate
    if in_boilerplate:
        return is_dominant or is_unrelated
    if is_dominant and words <= _SHORT:
        return True
    is_shortest = words <= _SHORT and all(word_count(text) > words for text in peers)
    return rate >= VERY_FREQUENT and is_unrelated and (is_dominant or is_shortest)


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


def _routine(keyword: str, index: TextIndex) -> str:
    """Says so if most of a keyword's hits are in one line that keeps coming back."""
    field_name = re.compile(rf'"[^"]*{re.escape(anchor(keyword))}[^"]*"\s*:')
    shapes: Counter[str] = Counter()
    for line in index.lines_with(keyword)[:_LINES_SAMPLED].tolist():
        text = index.lines[line][:_LINE_CHARACTERS]
        if text.startswith(COUNTED):
            return ""
        shape = _JSON_FIELD if field_name.search(text) else re.sub(r"\d+", "0", text)
        shapes[shape] += int(index.repeats[line])
    if not shapes:
        return ""
    shape, hits = shapes.most_common(1)[0]
    if hits <= _ROUTINE_SHARE * shapes.total():
        return ""
    if shape == _JSON_FIELD:
        return "it is in a routine JSON field"
    return "it is in a line that sessions repeat by rote"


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
