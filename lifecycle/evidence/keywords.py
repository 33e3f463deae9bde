"""The health of a lesson's keywords: over-broad, confounded with boilerplate, or dead."""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from lifecycle.evidence.corpus import Corpus
from lifecycle.evidence.findings import Finding
from lifecycle.evidence.replay import Reliability, route_kind
from lifecycle.evidence.stats import Estimate
from lifecycle.evidence.words import is_stock, quoted_signals
from lifecycle.text import count, folded, quote
from lifecycle.workspace.coins import Bools
from lifecycle.workspace.events import Form
from lifecycle.workspace.lesson import BOM
from lifecycle.workspace.load import Workspace
from lifecycle.workspace.matcher import anchor, keyword_matches, normalize

Status = Literal["ok", "over-broad", "confounded", "dead", "unknown"]
FREQUENT, VERY_FREQUENT = 0.1, 0.2  # shares of sessions
LEAST_SESSIONS, SILENT_SESSIONS = 50, 200


@dataclass
class Keyword:
    text: str
    rate: float | None = None
    works: bool = False  # it has been seen to match
    status: Status = "unknown"
    detail: str = ""
    off_topic: bool = False  # it fires often, and mostly where nothing else points to the lesson's topic


@dataclass
class Health:
    keywords: list[Keyword]
    routes: Counter[str] = field(default_factory=Counter)  # logged matches by kind of route
    rate_without: float = 0.0  # the lesson's match rate without its off-topic keywords
    from_logs: bool = False  # the rates come from logged keywords, not from a replay

    @property
    def off_topic(self) -> list[Keyword]:
        return [keyword for keyword in self.keywords if keyword.off_topic]


class KeywordCheck:
    def __init__(self, workspace: Workspace, corpus: Corpus, replay: Reliability) -> None:
        self.workspace, self.corpus, self.replay = workspace, corpus, replay
        self.always_loaded = {path: folded(text) for path, text in workspace.always_loaded.items()}

    def loaded_in(self, keyword: str) -> str:
        return next((path for path, text in self.always_loaded.items() if keyword_matches(folded(keyword), text)), "")

    def health(self, finding: Finding) -> Health:
        lesson, sessions, matches = finding.lesson, self.workspace.sessions, self.workspace.matches
        current = sessions.observed & (sessions.time >= self.workspace.past(lesson).changed)
        exposure = int(np.count_nonzero(current))
        rows = finding.rows[current[matches.session[finding.rows]]]
        logged = Counter(filter(None, matches.routes[rows].tolist()))
        ever = {_plain(route) for routes in set(matches.routes[finding.rows].tolist()) for route in routes or ()}
        health = Health([Keyword(text) for text in lesson.keywords], from_logs=logged.total() >= max(len(rows) / 3, 1))
        fired: Counter[str] = Counter()
        for routes, times in logged.items():
            for route in routes:
                fired[_plain(route)] += times
            kinds = [("keyword" if route in lesson.keywords else route_kind(route)) for route in routes]
            health.routes["keyword" if "keyword" in kinds else kinds[0]] += times

        matched = self.corpus.mark(matches.session[rows]) & self.corpus.has_text
        for keyword in health.keywords:
            in_text = len(self.corpus.lines_with(keyword.text)) > 0
            keyword.works = normalize(keyword.text) in ever or (in_text and bool(len(finding.rows)))
            if health.from_logs:
                keyword.rate = finding.match_rate * fired[normalize(keyword.text)] / logged.total()
            elif self.replay.usable:
                share = np.count_nonzero(self.corpus.sessions_with(keyword.text) & matched) / max(matched.sum(), 1)
                keyword.rate = finding.match_rate * min(1.0, float(share) / self.replay.recall)
            silence_tells = health.from_logs or not len(rows) or self.replay.thorough
            if keyword.works:
                keyword.status = "ok"
            elif lesson.text.startswith(BOM):
                keyword.status, keyword.detail = "dead", "a BOM hides the lesson's frontmatter"
            elif exposure >= SILENT_SESSIONS and silence_tells and not in_text:
                keyword.status, keyword.detail = "dead", f"no match in {count(exposure, 'session')}"
            if path := self.loaded_in(keyword.text):
                keyword.status, keyword.detail = "confounded", f"it is in {quote(path)}, which is always loaded"
            elif not exposure and is_stock(keyword.text):
                keyword.status, keyword.detail = "over-broad", "it is made of words that any task uses"
        if exposure >= LEAST_SESSIONS and finding.match_rate >= FREQUENT:
            self._find_off_topic(finding, health, logged, matched)
        return health

    def _find_off_topic(
        self, finding: Finding, health: Health, logged: Counter[tuple[str, ...]], matched: Bools
    ) -> None:
        """Take the keywords from the most frequent down, each against the topic that the rarer ones mark out."""
        ranked = sorted(health.keywords, key=lambda keyword: -(keyword.rate or 0))
        for keyword in ranked:
            rate = keyword.rate or 0
            if rate < FREQUENT:
                break
            peers = [other.text for other in ranked if other is not keyword and other.works and not other.off_topic]
            peers = [text for text in peers if _words(text) > _words(keyword.text)] or peers
            topic_rate, lift = self._topic(finding, keyword, peers, logged)
            boilerplate = keyword.detail if keyword.status == "confounded" else ""
            if not topic_rate:
                keyword.off_topic = bool(boilerplate)
                continue
            unrelated, words = lift < 1.4, _words(keyword.text)
            if unrelated and not boilerplate:
                boilerplate = self._routine(keyword.text)
            dominant = rate >= 3 * topic_rate
            terse = words <= 2 and all(_words(text) > words for text in peers)
            if boilerplate:
                keyword.off_topic = dominant or unrelated
            elif rate >= VERY_FREQUENT:
                keyword.off_topic = (dominant and (words <= 2 or unrelated)) or (unrelated and terse)
            else:
                keyword.off_topic = dominant and words <= 2
            if keyword.off_topic:
                keyword.status = "confounded" if boilerplate else "over-broad"
                keyword.detail = boilerplate or "most of its matches show no other sign of the lesson's topic"
        gone = {normalize(keyword.text) for keyword in health.off_topic}
        if health.from_logs:
            share = sum(n for routes, n in logged.items() if set(map(_plain, routes)) - gone) / logged.total()
            health.rate_without = finding.match_rate * share
        if gone and self.replay.usable:  # a broad keyword that fires first hides the others from the log
            rest = self.corpus.sessions_with(*(k.text for k in health.keywords if not k.off_topic)) & matched
            replayed = finding.match_rate * float(rest.sum() / max(matched.sum(), 1)) / self.replay.recall
            health.rate_without = min(finding.match_rate, max(health.rate_without, replayed))

    def _topic(
        self, finding: Finding, keyword: Keyword, peers: list[str], logged: Counter[tuple[str, ...]]
    ) -> tuple[float, float]:
        """How often the lesson's topic comes up, and how much likelier the keyword is when it does."""
        if self.replay.usable and (hit := self.corpus.sessions_with(keyword.text)).any():
            signals = [signal for signal in quoted_signals(finding.lesson) if signal != normalize(keyword.text)]
            self.corpus.search(signals)
            rarer = [signal for signal in signals if self.corpus.sessions_with(signal).sum() < hit.sum() / 2]
            if (topic := self.corpus.sessions_with(*peers, *rarer)).any():
                lift = (hit & topic).sum() / topic.sum() / (hit.sum() / self.corpus.size)
                return (keyword.rate or 0) * float(topic.sum() / hit.sum()), float(lift)
        others, own = set(map(normalize, peers)), normalize(keyword.text)
        topical = [(set(map(_plain, routes)), n) for routes, n in logged.items() if others & set(map(_plain, routes))]
        if not (number := sum(n for _, n in topical)):
            return 0.0, 0.0
        together = sum(n for routes, n in topical if own in routes)
        return finding.match_rate * number / logged.total(), together / number / (keyword.rate or 1)

    def _routine(self, keyword: str) -> str:
        """Whether most of a keyword's hits are in one line that keeps coming back, or in the name of a JSON field."""
        lines = self.corpus.lines_with(keyword)[:2000]
        shapes: dict[str, int] = defaultdict(int)
        field_name = re.compile(rf'"[^"]*{re.escape(anchor(keyword))}[^"]*"\s*:')
        for line in lines.tolist():
            text = self.corpus.lines[line][:500]
            shapes["{}" if field_name.search(text) else re.sub(r"\d+", "0", text)] += self.corpus.repeats[line]
        shape = max(shapes, key=shapes.__getitem__, default="")
        if shapes and shapes[shape] > 0.6 * self.corpus.repeats[lines].sum():
            return "it is in a routine JSON field" if shape == "{}" else "it is in a line that sessions repeat by rote"
        return ""

    def effect_through(self, finding: Finding, keywords: list[str], *, alone: bool) -> Estimate | None:
        """The effect where these keywords set off the first coin. It needs logs that name keywords in both arms."""
        model, rows, wanted = finding.effects.model, finding.effects.rows(finding.index), set(map(normalize, keywords))
        rows = rows[self.workspace.sessions.form[model.coins.session[rows]] == Form.OURS]
        routes = model.coins.routes[rows].tolist()
        plain = {by: set(map(_plain, by or ())) for by in set(routes)}
        chosen = {by for by, own in plain.items() if own & wanted and (not alone or own <= wanted)}
        return model.effect(rows[[by in chosen for by in routes]])


def _plain(route: str) -> str:
    return normalize(route.removeprefix("keyword:"))


def _words(keyword: str) -> int:
    return len(keyword.split())
