"""Has the judge suggest keywords for a lesson, and read what they and the present ones match."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np

from lifecycle.evidence.keywords.describing.description import is_described
from lifecycle.evidence.keywords.keyword import NOTICEABLE
from lifecycle.evidence.keywords.mining import Miner
from lifecycle.evidence.keywords.replay import Replay
from lifecycle.evidence.keywords.samples import sample_lines
from lifecycle.evidence.keywords.spans import LEAST_SUPPORT
from lifecycle.evidence.keywords.words import MOST_WORDS, is_usable, word_count
from lifecycle.recorder.judge import keyword_prompts
from lifecycle.workspace.coins import Bools
from lifecycle.workspace.lesson import Lesson
from lifecycle.workspace.matcher import normalize
from lifecycle.workspace.reviews import Review, wording_of

Ask = Callable[[str], str]  # gives the judge a prompt, and returns its answer

# All by judgement, and together they bound what one lesson costs. The judge is shown so many
# phrases that are like the lesson, and so many of the commonest complaints and of commands.
_LIKELY_SHOWN = 60
_COMMON_SHOWN = 120
_KEYWORDS_READ = 6  # of the present ones, the commonest
_MINED_READ = 6
_LINES_OF_A_KEYWORD = 12  # enough to show it off topic beyond chance
_LINES_OF_A_PHRASE = 8
_PHRASES_READ = keyword_prompts.MOST_SUGGESTIONS + _MINED_READ
MOST_LINES_SENT = _KEYWORDS_READ * _LINES_OF_A_KEYWORD + _PHRASES_READ * _LINES_OF_A_PHRASE


@dataclass(frozen=True)
class Reviewer:
    replay: Replay
    miner: Miner
    max_match_rate: float

    def review(self, lesson: Lesson, ask: Ask) -> Review:
        """Raises LifecycleError if the judge fails."""
        index = self.replay.index
        # What only a broad keyword catches is as good as missed.
        most = self.max_match_rate * index.size
        precise = [text for text in lesson.keywords if self._sessions(text) <= most]
        missed = index.quotable & ~index.sessions_with(*precise)
        meaning = self.miner.meaning(lesson, tuple(precise))
        likely = self.miner.candidates(meaning)
        useful = self._useful([candidate.text for candidate in likely], missed)
        likely = [candidate for candidate in likely if candidate.text in useful]

        shown = useful[:_LIKELY_SHOWN] + self._commonest(missed)
        seen = {text: self._sessions(text) for text in shown}
        answer = ask(keyword_prompts.suggestion_prompt(lesson, seen))
        suggested = self._useful(keyword_prompts.read_suggestions(answer), missed)
        mined = [item.text for item in likely if is_described(item, meaning, self.miner)]

        samples = {}
        for text in [*suggested, *mined[:_MINED_READ]]:
            lines = sample_lines(self.miner.signs, text, missed, _LINES_OF_A_PHRASE)
            samples[normalize(text)] = lines
        samples |= self._lines_of_keywords(lesson)
        relevant = {}
        if samples:
            answer = ask(keyword_prompts.relevance_prompt(lesson, samples))
            for text, on_topic in keyword_prompts.read_relevance(answer, samples).items():
                relevant[text] = (on_topic, len(samples[text]))
        return Review(wording_of(lesson), index.size, suggested, relevant)

    def _useful(self, phrases: Iterable[str], missed: Bools) -> list[str]:
        """Those that replay shows to add some sessions, and not too many. None holds a secret."""
        index = self.replay.index
        usable = [text for text in dict.fromkeys(phrases) if is_usable(text)]
        index.search(usable)
        useful = []
        for text in usable:
            sessions = index.sessions_with(text)
            adds_enough = np.count_nonzero(sessions & missed) >= LEAST_SUPPORT
            if adds_enough and sessions.sum() <= self.max_match_rate * index.size:
                useful.append(text)
        return self.miner.signs.secrets.free_of_them(useful)

    def _commonest(self, missed: Bools) -> list[str]:
        catalogue = self.miner.signs.catalogue
        phrases = []
        for counts in (catalogue.complaints + catalogue.names, catalogue.commands):
            common = [text for text, _ in counts.most_common(2 * _COMMON_SHOWN)]
            short = [text for text in common if word_count(text) <= 2 * MOST_WORDS]
            phrases += self._useful(short, missed)[:_COMMON_SHOWN]
        return phrases

    def _lines_of_keywords(self, lesson: Lesson) -> dict[str, list[str]]:
        index = self.replay.index
        samples = {}
        keywords = self.miner.signs.secrets.free_of_them(lesson.keywords)
        for text in sorted(keywords, key=self._sessions, reverse=True)[:_KEYWORDS_READ]:
            if self._sessions(text) >= max(NOTICEABLE * index.size, _LINES_OF_A_KEYWORD):
                lines = sample_lines(self.miner.signs, text, index.quotable, _LINES_OF_A_KEYWORD)
                samples[normalize(text)] = lines
        return {text: lines for text, lines in samples.items() if lines}

    def _sessions(self, phrase: str) -> int:
        return int(self.replay.index.sessions_with(phrase).sum())
