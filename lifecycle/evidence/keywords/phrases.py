"""Chooses new keywords for a lesson by replaying them over session text."""

from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from lifecycle.evidence.keywords.describing.description import is_described
from lifecycle.evidence.keywords.keyword import MOST_PHRASES, Grounds, Phrase
from lifecycle.evidence.keywords.meaning import Fit, Meaning
from lifecycle.evidence.keywords.mining import Candidate, Form, Miner
from lifecycle.evidence.keywords.replay import Replay
from lifecycle.evidence.keywords.senses import terms
from lifecycle.evidence.keywords.spans import LEAST_SUPPORT
from lifecycle.evidence.keywords.topic import (
    BAR_FOR_MINED,
    BAR_FOR_OWN_WORDS,
    Topic,
    highest_rate,
    is_rare,
    topic_of,
)
from lifecycle.evidence.keywords.words import (
    FUNCTION_WORDS,
    NAME,
    is_specific,
    plain_signals,
    quoted_signals,
    word_count,
)
from lifecycle.evidence.lessons.behaviour import Tally
from lifecycle.evidence.lessons.finding import Finding
from lifecycle.evidence.lessons.traffic import Traffic
from lifecycle.workspace.coins import Bools
from lifecycle.workspace.matcher import normalize
from lifecycle.workspace.reviews import Review

# Tuned on the simulator's seeds 0 to 7, and on real sessions.
_LEAST_GROWTH = 0.04  # of the lesson's sessions, which a phrase must add
_LEAST_GROWTH_BY_MEANING = 0.12  # of those that it has by then. Rare phrases are oftenest wrong.
_NEARLY_AS_MANY = 0.9
_LEAST_SPOKEN = 0.5  # of a phrase's sessions, that have it outside the contents of a file
_LONG_ENOUGH = 3  # words, for a phrase that is cut out of a longer clause
# Beside the company that it keeps, a phrase needs so many terms of the title,
_TELLING_TERMS = 2
_SOME_LIKENESS = 0.5  # or a subject and a trouble that weigh this much.
# By judgement. The share of sampled lines that the judge must find on topic,
_JUDGED_ON_TOPIC = 0.75
_JUDGED_OFF_TOPIC = 0.5  # and that at which it overrules all else.


@dataclass
class _Reach:
    """What a lesson catches with the phrases that are chosen so far."""

    rate: float
    sessions: Bools
    lines: Bools


class _Choice(NamedTuple):
    phrase: Phrase
    candidate: Candidate


@dataclass(frozen=True)
class PhraseFinder:
    replay: Replay
    miner: Miner
    traffic: Traffic
    reviews: Mapping[str, Review]  # by the lesson's path
    max_match_rate: float

    def replayed(
        self, finding: Finding, keywords: Sequence[str], rate: float, refused: Set[str]
    ) -> list[Phrase]:
        """The few phrases that add most on top of `keywords`, which match `rate` of sessions."""
        index = self.replay.index
        reach = self._reach(finding, keywords, rate)
        search = _Search(
            finder=self,
            meaning=self.miner.meaning(finding.lesson, tuple(keywords)),
            topic=topic_of(reach.sessions, index.has_text, self.traffic.sessions),
            review=self.reviews.get(finding.lesson.path, Review()),
            first_rate=rate,
        )
        candidates = search.candidates(refused)
        chosen: list[Phrase] = []
        while len(chosen) < MOST_PHRASES:
            weighed = (search.weigh(candidate, reach) for candidate in candidates)
            choices = [choice for choice in weighed if choice]
            if not choices:
                break
            best = _best(choices)
            if not self.miner.signs.secrets.free_of_them([best.text]):
                candidates = [item.candidate for item in choices if item.phrase.text != best.text]
                continue
            chosen.append(best)
            reach.rate += best.gain
            reach.sessions = reach.sessions | index.sessions_with(best.text)
            reach.lines[index.lines_with(best.text)] = True
            candidates = [choice.candidate for choice in choices]
        return chosen

    def _reach(self, finding: Finding, keywords: Sequence[str], rate: float) -> _Reach:
        index = self.replay.index
        sessions = index.sessions_with(*keywords)
        if len(keywords) == len(finding.lesson.keywords):  # then all its logged matches stand
            sessions |= index.mark(self.traffic.sessions_of(finding.position)) & index.has_text
        lines = np.zeros(len(index.lines), bool)
        lines[index.lines_with(*keywords)] = True
        return _Reach(rate, sessions, lines)


@dataclass(frozen=True)
class _Search:
    """For one lesson."""

    finder: PhraseFinder
    meaning: Meaning
    topic: Topic
    review: Review
    first_rate: float

    @cached_property
    def _own(self) -> list[str]:
        return quoted_signals(self.meaning.lesson) + plain_signals(self.meaning.lesson)

    def candidates(self, refused: Set[str]) -> list[Candidate]:
        """A phrase that is mined too comes in the form in which it was found."""
        by_text = {}
        for text in [*self._own, *self.review.suggested]:
            words = terms(text)
            form: Form = "name" if NAME.fullmatch(text) else "message"
            by_text[normalize(text)] = [Candidate(text, form, words, self.meaning.fit(words))]
        for candidate in self.finder.miner.candidates(self.meaning):
            by_text.setdefault(normalize(candidate.text), []).append(candidate)
        replay = self.finder.replay
        eligible = replay.eligible(list(by_text), self.meaning.keywords, refused)
        candidates = [candidate for text in eligible for candidate in by_text[text]]
        replay.index.search(candidate.text for candidate in candidates)
        return candidates

    def weigh(self, candidate: Candidate, reach: _Reach) -> _Choice | None:
        replay = self.finder.replay
        sessions = replay.index.sessions_with(candidate.text)
        missed = int(np.count_nonzero(sessions & ~reach.sessions))
        gain = missed * replay.rate_of_a_session
        if missed < max(LEAST_SUPPORT, _LEAST_GROWTH * reach.sessions.sum()):
            return None
        if reach.rate + gain > self.finder.max_match_rate:
            return None
        counts = self.review.relevant.get(normalize(candidate.text))
        relevant = Tally(*counts) if counts else None
        grounds = self._grounds(candidate, reach, relevant, missed)
        if grounds is None:
            return None

        phrase = Phrase(
            text=candidate.text,
            source="lesson" if candidate.text in self._own else "sessions",
            rate=float(sessions.sum()) * replay.rate_of_a_session,
            gain=gain,
            missed=missed,
            grounds=grounds,
            relevant=relevant,
        )
        return _Choice(phrase, candidate)

    def _grounds(
        self, candidate: Candidate, reach: _Reach, relevant: Tally | None, missed: int
    ) -> Grounds | None:
        """Why the phrase is on the lesson's topic, if there is a reason to think so."""
        is_worth_it = missed >= _LEAST_GROWTH_BY_MEANING * reach.sessions.sum()
        if relevant and relevant.share >= _JUDGED_ON_TOPIC:
            return "judged" if is_worth_it else None
        if relevant and relevant.share <= _JUDGED_OFF_TOPIC:
            return None
        if self.review.wording and not relevant and candidate.text not in self._own:
            return None  # the judge was asked, and passed it over
        rate = reach.rate + missed * self.finder.replay.rate_of_a_session
        if rate <= highest_rate(self.first_rate):
            grounds = self._by_its_sessions(candidate, reach)
            if grounds:
                return grounds
        is_the_sign = is_worth_it and is_described(candidate, self.meaning, self.finder.miner)
        return "described" if is_the_sign else None

    def _by_its_sessions(self, candidate: Candidate, reach: _Reach) -> Grounds | None:
        is_own = candidate.text in self._own
        title = set(terms(self.meaning.lesson.title))
        of_the_title = title.intersection(candidate.terms)
        if not is_own and not _could_go_with(candidate, len(of_the_title)):
            return None
        # In a line that it shares with a keyword, a phrase goes with the lesson by construction.
        replay = self.finder.replay
        lines = replay.index.lines_with(candidate.text)
        apart = replay.index.mark(replay.index.occurrences(lines[~reach.lines[lines]]))
        bar = BAR_FOR_OWN_WORDS if is_own or of_the_title == title else BAR_FOR_MINED
        grounds: Grounds
        if self.topic.goes_with(apart, bar):
            grounds = "together"
        elif is_own and is_rare(int(apart.sum()) * replay.rate_of_a_session, reach.rate):
            grounds = "named"
        else:
            return None
        miner = self.finder.miner
        where = miner.signs.standing(candidate.text)
        # A journal retells what a tool printed. In a transcript, prose is somebody's instructions.
        as_a_sign = where.printed if replay.is_verbatim and not is_own else where.spoken
        if as_a_sign < _LEAST_SPOKEN:
            return None
        if is_own or of_the_title == title:
            return grounds
        return None if miner.fits_another_better(candidate, self.meaning) else grounds


def _could_go_with(candidate: Candidate, terms_of_the_title: int) -> bool:
    is_long_enough = candidate.stands_alone or word_count(candidate.text) >= _LONG_ENOUGH
    is_a_message = candidate.form == "message" and is_long_enough and is_specific(candidate.text)
    is_of_the_trouble = candidate.stands_alone and candidate.fit.both > _SOME_LIKENESS
    return is_a_message and (terms_of_the_title >= _TELLING_TERMS or is_of_the_trouble)


def _best(choices: list[_Choice]) -> Phrase:
    """Of those that catch nearly the most, the one that a maintainer would likeliest write."""

    def merit(choice: _Choice) -> tuple[object, ...]:
        phrase, candidate = choice
        fit: Fit = candidate.fit
        return (
            phrase.source == "lesson",
            phrase.grounds == "judged",
            fit.trouble > 0,
            candidate.stands_alone,
            phrase.missed,
            phrase.text.split()[0] not in FUNCTION_WORDS,
            not phrase.text.startswith("-"),
            0 if candidate.form == "command" else round(fit.share * fit.weight, 1),
            -len(phrase.text),
        )

    most = max(choice.phrase.missed for choice in choices)
    leaders = [choice for choice in choices if choice.phrase.missed >= _NEARLY_AS_MANY * most]
    return max(leaders, key=merit).phrase
