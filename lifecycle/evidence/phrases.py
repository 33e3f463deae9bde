"""Finds phrases that mark a lesson's situation, in its own text and in session text, and replays them."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from lifecycle.evidence.findings import Finding
from lifecycle.evidence.keywords import KeywordCheck
from lifecycle.evidence.stats import count_z, group_mean, total
from lifecycle.evidence.words import (
    CLAUSE,
    FUNCTION_WORDS,
    GENERIC_WORDS,
    MOST_WORDS,
    content_words,
    echoes,
    is_specific,
    plain_signals,
    quoted_signals,
    signal_text,
)
from lifecycle.workspace.coins import Bools
from lifecycle.workspace.lesson import Lesson
from lifecycle.workspace.matcher import keyword_matches

MOST_PHRASES = 4
LEAST_SUPPORT = 3  # sessions
_SEED_LINES, _MINED = 120, 25
_RARE = 0.05  # a share of sessions below which the lesson's own word is enough
_MOST_GROWTH = 6
_CONNECTIVES = FUNCTION_WORDS - {"is", "are", "was", "were", "has", "have", "had", "does", "did", "can", "could", "of"}


@dataclass
class Phrase:
    text: str
    source: Literal["lesson", "sessions", "trial"]
    rate: float | None = None  # None: not replayed
    gain: float = 0.0  # the share of sessions that it adds to the lesson's
    missed: int = 0  # past sessions that had it, and not the lesson


def rate_ceiling(rate: float, cap: float) -> float:
    """How far an expansion may take a match rate."""
    return min(cap, max(_MOST_GROWTH * rate, rate + 2 * _RARE))


class Miner:
    def __init__(self, check: KeywordCheck) -> None:
        self.check, self.corpus, self.workspace = check, check.corpus, check.workspace

    def is_fit(self, phrase: str, keywords: list[str]) -> bool:
        return not self.check.loaded_in(phrase) and not any(keyword_matches(known, phrase) for known in keywords)

    def prepare(self, lessons: list[Lesson]) -> None:
        """Search for what these lessons will ask about, in one pass."""
        if self.check.replay.usable:
            topics = (word for lesson in lessons for word in self._topic(lesson))
            self.corpus.search([*topics, *(s for item in lessons for s in quoted_signals(item) + plain_signals(item))])

    def unreplayed(self, lesson: Lesson, keywords: list[str], refused: set[str]) -> list[Phrase]:
        """What the Detection section quotes, unless such text as there is shows it to be common."""
        signals = [text for text in quoted_signals(lesson) if text not in refused and self.is_fit(text, keywords)]
        common = max(LEAST_SUPPORT, 2 * _RARE * self.corpus.size)
        return [Phrase(text, "lesson") for text in signals if self.corpus.sessions_with(text).sum() <= common]

    def replayed(self, finding: Finding, keywords: list[str], rate: float, refused: set[str]) -> list[Phrase]:
        """The few phrases that add most on top of `keywords`, which match `rate` of sessions."""
        corpus, lesson, replay = self.corpus, finding.lesson, self.check.replay
        covered = corpus.sessions_with(*keywords)
        if len(keywords) == len(lesson.keywords):
            covered |= corpus.mark(self.workspace.matches.session[finding.rows]) & corpus.has_text
        category = self.workspace.sessions.any_category.codes
        chance = group_mean(category[corpus.has_text], covered[corpus.has_text], int(category.max()) + 1)[category]
        own = quoted_signals(lesson) + plain_signals(lesson)
        known = np.zeros(len(corpus.lines), bool)
        known[corpus.lines_with(*keywords)] = True
        texts = [*own, *self._mine(lesson, covered, known)]
        texts = [text for text in dict.fromkeys(texts) if text not in refused and self.is_fit(text, keywords)]
        corpus.search(texts)
        scale = replay.precision / replay.recall / corpus.size

        title, situation = content_words(lesson.title), covered

        def weigh(text: str, rate: float) -> Phrase | None:
            """By the lines that it adds. One that shares a line with a keyword goes with the lesson by construction."""
            hit = corpus.sessions_with(text)
            if (missed := int(np.count_nonzero(hit & ~covered))) < max(LEAST_SUPPORT, 0.04 * covered.sum()):
                return None
            lines = corpus.lines_with(text)
            apart = corpus.mark(corpus.occurrences(lines[~known[lines]]))
            together, expected, size = int((apart & situation).sum()), float(chance[apart].sum()), int(apart.sum())
            lift, surprise = (1.5, 2.5) if text in own or title <= content_words(text) else (2.5, 4)
            related = (
                together >= max(LEAST_SUPPORT, lift * expected, size / 10) and count_z(together, expected) > surprise
            )
            vouched = (text in own or echoes(text, lesson)) and size * scale <= max(_RARE, min(3 * rate, 3 * _RARE))
            if not (related or vouched) or rate + missed * scale > ceiling:
                return None
            return Phrase(
                text, "lesson" if text in own else "sessions", float(hit.sum()) * scale, missed * scale, missed
            )

        chosen: list[Phrase] = []
        ceiling = rate_ceiling(rate, self.workspace.config.max_match_rate)
        while len(chosen) < MOST_PHRASES and (phrases := [phrase for text in texts if (phrase := weigh(text, rate))]):
            # Of two that catch nearly the same sessions, the lesson's own wording wins, and then the fuller one.
            most = max(phrase.missed for phrase in phrases)
            near = [phrase for phrase in phrases if phrase.missed >= 0.9 * most]
            chosen.append(best := max(near, key=lambda item: (item.source == "lesson", item.missed, len(item.text))))
            known[corpus.lines_with(best.text)] = True
            covered, rate = covered | corpus.sessions_with(best.text), rate + best.gain
            texts = [phrase.text for phrase in phrases]
        return chosen

    def _mine(self, lesson: Lesson, covered: Bools, known: Bools) -> list[str]:
        """Whole phrases about the lesson's topic, from the lines that go most with its sessions."""
        corpus, topic = self.corpus, self._topic(lesson)
        corpus.search(topic)
        link = np.zeros(len(corpus.lines))
        for word, weight in topic.items():
            link[corpus.lines_with(word)] += weight
        link[known] = 0
        lines = np.flatnonzero(link >= 3)
        sessions, line_of = corpus.occurrences(lines), np.repeat(np.arange(len(lines)), corpus.repeats[lines])
        support = total(line_of, corpus.quotable[sessions], len(lines))
        score = link[lines] ** 2 * np.log(1.2 + total(line_of, covered[sessions], len(lines))) * (support > 0)
        best = np.argsort(-score, kind="stable")[: min(_SEED_LINES, np.count_nonzero(score))]

        seen: Counter[tuple[str, ...]] = Counter()
        before: dict[tuple[str, ...], Counter[str]] = defaultdict(Counter)
        after: dict[tuple[str, ...], Counter[str]] = defaultdict(Counter)
        for line, weight in zip(lines[best].tolist(), support[best].astype(int).tolist(), strict=True):
            for left, words, right in _spans(corpus.lines[line][:1000], topic):
                seen[words] += weight
                before[words][left] += weight
                after[words][right] += weight
        whole = (
            " ".join(words)
            for words, times in seen.most_common()
            if times >= LEAST_SUPPORT and _is_whole(words, before[words], after[words])
        )
        return [text for text in whole if is_specific(text) and self._belongs(text, lesson)][:_MINED]

    def _topic(self, lesson: Lesson) -> dict[str, int]:
        """The words that set this lesson apart. Those of its title count double."""
        usual = self._usual_words
        words = content_words(" ".join([*lesson.keywords, lesson.rule, signal_text(lesson)])) - usual
        return dict.fromkeys(sorted(words), 1) | dict.fromkeys(sorted(content_words(lesson.title) - usual), 2)

    @cached_property
    def _usual_words(self) -> set[str]:
        """Words of the template that the lessons were written from."""
        sample = self.workspace.lessons[:: math.ceil(len(self.workspace.lessons) / 100)]
        used = Counter(word for lesson in sample for word in content_words(lesson.body))
        return {word for word, lessons in used.items() if lessons > max(0.6 * len(sample), 3)}

    @cached_property
    def _titles(self) -> dict[str, list[str]]:
        titles = defaultdict(list)
        for lesson in self.workspace.lessons:
            for word in content_words(lesson.title) - GENERIC_WORDS:
                titles[word].append(lesson.path)
        return titles

    def _belongs(self, text: str, lesson: Lesson) -> bool:
        """Whether no other lesson's title fits the phrase better."""
        fits = Counter(path for word in content_words(text) for path in self._titles.get(word, ()))
        return fits[lesson.path] >= max(fits.values(), default=0)


def _spans(line: str, topic: dict[str, int]) -> Iterator[tuple[str, tuple[str, ...], str]]:
    """Runs of words that are mostly about the topic, each with its two neighbours; an empty one is a boundary."""
    for clause in CLAUSE.finditer(line):
        runs_on = line[clause.end() : clause.end() + 2].removeprefix(" ")[:1].isalnum()  # into code, as in `f(x)`
        words = ("", *clause[0].split(), "…" * runs_on)
        for start in range(1, len(words) - 2):
            if words[start] in FUNCTION_WORDS:
                continue
            link = related = unrelated = 0
            wandered = False  # into a part of the sentence that has not come back to the topic
            for end in range(start, min(start + MOST_WORDS, len(words) - 1)):
                if words[end] in FUNCTION_WORDS:
                    wandered |= words[end] in _CONNECTIVES
                    continue
                weight = topic.get(words[end], 0)
                link, related, unrelated = link + weight, related + (weight > 0), unrelated + (weight == 0)
                wandered &= not weight
                if link >= 3 and related >= unrelated and not wandered:
                    yield words[start - 1], words[start : end + 1], words[end + 1]


def _is_whole(words: tuple[str, ...], before: Counter[str], after: Counter[str]) -> bool:
    """A phrase is whole if it stops where its clause does, and no one word nearly always comes before it."""
    times = before.total()
    stops = sum(n for word, n in after.items() if not word or word in _CONNECTIVES)
    continues = max((n for word, n in after.items() if word), default=0)
    preceded = max((n for word, n in before.items() if word and word not in FUNCTION_WORDS), default=0)
    short_but_alone = min(before[""], after[""]) >= 0.8 * times
    return stops >= 0.7 * times and max(preceded, continues) < 0.9 * times and (len(words) >= 3 or short_but_alone)
