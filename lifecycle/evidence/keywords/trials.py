"""Chooses new keywords where there is no session text: by the recorder's counts, or untried."""

from collections.abc import Set
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from lifecycle.evidence.keywords.keyword import MOST_PHRASES, Grounds, Phrase
from lifecycle.evidence.keywords.replay import Replay
from lifecycle.evidence.keywords.senses import terms
from lifecycle.evidence.keywords.spans import LEAST_SUPPORT
from lifecycle.evidence.keywords.topic import (
    BAR_FOR_OWN_WORDS,
    COMMON,
    Topic,
    highest_rate,
    is_rare,
    topic_of,
)
from lifecycle.evidence.keywords.words import NAME, quoted_signals
from lifecycle.evidence.lessons.behaviour import Tally
from lifecycle.evidence.lessons.finding import Finding
from lifecycle.evidence.lessons.traffic import Traffic
from lifecycle.workspace.check_table import NO_MATCH, Checks
from lifecycle.workspace.coins import Bools
from lifecycle.workspace.lesson import Lesson

# By judgement.
_LEAST_CHECKS = 5  # of a phrase's sessions, from which the judge decides
_ON_TOPIC = 0.6  # the share of those that must be relevant


class Trials(NamedTuple):
    sessions: int  # since the first that was logged
    phrases: list[Phrase]
    doubted: list[str]  # they came up, but nothing shows that it was on the lesson's topic


def untried(lesson: Lesson, replay: Replay, refused: Set[str]) -> list[Phrase]:
    """What the Detection section quotes, unless such text as there is shows it to be common."""
    most_sessions = max(LEAST_SUPPORT, COMMON * replay.index.size)
    phrases = []
    for text in replay.eligible(quoted_signals(lesson), lesson.keywords, refused):
        if replay.index.sessions_with(text).sum() <= most_sessions:
            phrases.append(Phrase(text, "lesson"))
    return phrases


@dataclass(frozen=True)
class TrialReader:
    replay: Replay
    traffic: Traffic
    checks: Checks
    max_match_rate: float

    def tried(self, finding: Finding, trials: dict[str, list[int]], refused: Set[str]) -> Trials:
        """`trials` has the sessions in which each trial keyword would have matched."""
        sessions = self.traffic.sessions
        mark = self.replay.index.mark
        began = sessions.time[min(rows[0] for rows in trials.values())]
        exposure = self.traffic.sessions_between(began)
        covered = mark(self.traffic.sessions_of(finding.position))
        topic = topic_of(covered, sessions.observed & (sessions.time >= began), sessions)
        rate = finding.match_rate
        most = min(self.max_match_rate, highest_rate(rate))
        commonest_first = sorted(trials, key=lambda text: -len(trials[text]))
        result = Trials(exposure, [], [])
        for text in self.replay.eligible(commonest_first, finding.lesson.keywords, refused):
            own = mark(np.array(trials[text], np.intp))
            missed = int(np.count_nonzero(own & ~covered))
            if missed < LEAST_SUPPORT or rate + missed / exposure > most:
                continue
            phrase = Phrase(text, "trial", int(own.sum()) / exposure, missed / exposure, missed)
            relevant = self._relevance(finding.position, own)
            grounds = _grounds(phrase, relevant, own, topic, finding)
            if grounds is None:
                result.doubted.append(text)
            elif len(result.phrases) < MOST_PHRASES:
                result.phrases.append(phrase._replace(grounds=grounds, relevant=relevant))
                covered = covered | own
                rate += phrase.gain
        return result

    def _relevance(self, lesson: int, sessions: Bools) -> Tally | None:
        """By the judge, where the lesson did not match. None if it checked too few."""
        checks = self.checks
        rows = (checks.lesson == lesson) & (checks.match == NO_MATCH) & sessions[checks.session]
        tally = Tally(int(checks.relevant[rows].sum()), int(rows.sum()))
        return tally if tally.sessions >= _LEAST_CHECKS else None


def _grounds(
    phrase: Phrase, relevant: Tally | None, sessions: Bools, topic: Topic, finding: Finding
) -> Grounds | None:
    """That a phrase came up does not show that the lesson's situation did."""
    if relevant:
        return "judged" if relevant.share >= _ON_TOPIC else None
    if topic.goes_with(sessions, BAR_FOR_OWN_WORDS):
        return "together"
    words = terms(phrase.text)
    tells_of_trouble = NAME.fullmatch(phrase.text) or any(term.is_trouble for term in words)
    has_the_title = set(terms(finding.lesson.title)) <= set(words)
    is_a_sign = tells_of_trouble or has_the_title
    return "named" if is_a_sign and is_rare(phrase.rate or 0, finding.match_rate) else None
