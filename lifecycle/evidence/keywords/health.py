"""The health of a lesson's keywords: over-broad, confounded with boilerplate, or dead."""

import math
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from lifecycle.evidence.keywords.keyword import (
    FREQUENT,
    NOTICEABLE,
    Health,
    Keyword,
    Routes,
    plain_route,
    plain_routes,
)
from lifecycle.evidence.keywords.mining import Miner
from lifecycle.evidence.keywords.off_topic import Firings, TopicCheck, rate_without_off_topic
from lifecycle.evidence.keywords.replay import Replay
from lifecycle.evidence.keywords.words import is_vague
from lifecycle.evidence.lessons.behaviour import Behaviour, Tally
from lifecycle.evidence.lessons.finding import Finding
from lifecycle.evidence.lessons.traffic import SETTLING_SESSIONS, Traffic
from lifecycle.evidence.statistics.effects import Effects
from lifecycle.evidence.statistics.estimate import Estimate
from lifecycle.evidence.statistics.significance import Z_95_ONE_SIDED, Z_99_ONE_SIDED
from lifecycle.text import BOM, count
from lifecycle.workspace.events import Form
from lifecycle.workspace.matcher import OTHER_ROUTES, normalize
from lifecycle.workspace.reviews import Review

# By judgement.
_SILENT_SESSIONS = 200  # without a match, after which a keyword is dead
_LEAST_NAMED_SHARE = 1 / 3  # of matches whose keywords are logged, for the logs to give the rates


@dataclass(frozen=True)
class HealthCheck:
    traffic: Traffic
    replay: Replay
    miner: Miner
    reviews: Mapping[str, Review]  # by the lesson's path

    def may_fire_off_topic(self, finding: Finding) -> bool:
        """Only a frequent lesson, or one of which the judge says so, is worth the search."""
        is_judged = finding.behaviour and finding.behaviour.off_topic
        if finding.match_rate >= FREQUENT or is_judged or finding.lesson.path in self.reviews:
            return True
        return finding.match_rate >= NOTICEABLE and self.replay.has_lines_to_read

    def health(self, finding: Finding, changed: float, effects: Effects) -> Health:
        """`changed` is when the lesson's keywords last did. Only the sessions since count."""
        lesson = finding.lesson
        replay = self.replay
        firings = _firings(finding, changed, self.traffic, replay)
        all_routes = self.traffic.matches.routes[self.traffic.rows[finding.position]]
        ever_fired = set().union(*map(plain_routes, set(all_routes.tolist())))
        keywords = []
        for text in lesson.keywords:
            in_text = len(replay.index.lines_with(text)) > 0
            works = normalize(text) in ever_fired or (in_text and finding.matches > 0)
            keyword = Keyword(text, _rate(text, firings, replay), works)
            _diagnose(keyword, firings, replay, in_text=in_text)
            _add_relevance(keyword, finding.behaviour, self.reviews.get(lesson.path))
            keywords.append(keyword)

        health = Health(keywords, _kinds_of_route(firings.logged, lesson.keywords))
        is_searched = firings.sessions >= SETTLING_SESSIONS and self.may_fire_off_topic(finding)
        if is_searched:
            _mark_harmful_alone(health, effects, finding.position)
            TopicCheck(keywords, firings, replay, self.miner).mark_off_topic()
        if is_searched or health.off_topic:
            health.rate_without = rate_without_off_topic(health, firings, replay)
        return health


def _add_relevance(keyword: Keyword, behaviour: Behaviour | None, review: Review | None) -> None:
    """Checks of whole sessions say more than sampled lines, once there are enough of them."""
    name = normalize(keyword.text)
    keyword.relevant = behaviour.by_keyword.get(name) if behaviour else None
    is_settled = keyword.is_judged_off_topic or keyword.is_judged_on_topic
    if review and name in review.relevant and not is_settled:
        keyword.relevant = Tally(*review.relevant[name])
    if keyword.is_judged_off_topic:
        keyword.off_topic = True
        keyword.status = "over-broad"
        keyword.detail = f"the judge found the lesson relevant in {keyword.relevant} of its matches"


def _mark_harmful_alone(health: Health, effects: Effects, lesson: int) -> None:
    """A keyword may read like the lesson's sign, and the coins still show that it is not."""
    for keyword in health.on_topic:
        others = [other.text for other in health.on_topic if other is not keyword and other.works]
        if not others or (keyword.rate or 0) < FREQUENT:
            continue
        alone = effect_through(effects, lesson, [keyword.text], alone=True)
        if alone is None or alone.z > -Z_99_ONE_SIDED:
            continue
        rest = effect_through(effects, lesson, others, alone=False)
        if rest is None or rest.delta < -effects.metric.smallest_effect:
            continue
        if rest.delta - alone.delta > Z_95_ONE_SIDED * math.hypot(rest.error, alone.error):
            keyword.off_topic = True
            keyword.status = "over-broad"
            keyword.detail = "the lesson does harm where only this keyword sets it off"


def _firings(finding: Finding, changed: float, traffic: Traffic, replay: Replay) -> Firings:
    matches = traffic.matches
    rows = traffic.rows[finding.position]
    rows = rows[traffic.sessions.time[matches.session[rows]] >= changed]
    logged: Counter[Routes] = Counter(filter(None, matches.routes[rows].tolist()))
    return Firings(
        lesson=finding.lesson,
        match_rate=finding.match_rate,
        sessions=traffic.sessions_between(changed),
        matches=len(rows),
        logged=logged,
        logs_name_keywords=logged.total() >= max(_LEAST_NAMED_SHARE * len(rows), 1),
        matched=replay.index.mark(matches.session[rows]) & replay.index.has_text,
    )


def _rate(keyword: str, firings: Firings, replay: Replay) -> float | None:
    if firings.logs_name_keywords:
        fired = 0
        for routes, times in firings.logged.items():
            fired += times * list(map(plain_route, routes)).count(normalize(keyword))
        return firings.match_rate * fired / firings.logged.total()
    if replay.reliability.usable:
        share = firings.share_of_matched(replay.index.sessions_with(keyword))
        return firings.match_rate * min(1.0, share / replay.reliability.recall)
    return None


def _diagnose(keyword: Keyword, firings: Firings, replay: Replay, *, in_text: bool) -> None:
    silence_tells = firings.logs_name_keywords or not firings.matches or replay.reliability.thorough
    if not firings.sessions and is_vague(keyword.text):
        keyword.status = "over-broad"
        keyword.detail = "it is made of words that any task uses"
    elif keyword.works:
        keyword.status = "ok"
    elif firings.lesson.text.startswith(BOM):
        keyword.status = "dead"
        keyword.detail = "a BOM hides the lesson's frontmatter"
    elif firings.sessions >= _SILENT_SESSIONS and silence_tells and not in_text:
        keyword.status = "dead"
        keyword.detail = f"no match in {count(firings.sessions, 'session')}"


def _kinds_of_route(logged: Counter[Routes], keywords: tuple[str, ...]) -> Counter[str]:
    """A match counts as by keyword if any of its routes is one. A keyword may hold a colon too."""
    counts: Counter[str] = Counter()
    for routes, times in logged.items():
        if any(route in keywords or not route.startswith(OTHER_ROUTES) for route in routes):
            counts["keyword"] += times
        else:
            prefix = next(prefix for prefix in OTHER_ROUTES if routes[0].startswith(prefix))
            counts[prefix.rstrip(": (")] += times
    return counts


def effect_through(
    effects: Effects, lesson: int, keywords: list[str], *, alone: bool
) -> Estimate | None:
    """The effect where these keywords set off the first coin.

    It needs logs that name keywords in both arms.
    """
    coins = effects.model.coins
    rows = effects.rows[lesson]
    rows = rows[effects.sessions.form[coins.session[rows]] == Form.OURS]
    logged = coins.routes[rows].tolist()
    wanted = set(map(normalize, keywords))
    chosen = set()
    for routes in set(logged):
        fired = plain_routes(routes)
        if fired & wanted and (fired <= wanted or not alone):
            chosen.add(routes)
    is_chosen = np.array([routes in chosen for routes in logged], bool)
    return effects.model.effect(rows[is_chosen])
