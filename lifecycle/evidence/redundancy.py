"""Lessons that say what another lesson, or an always-loaded file, already says."""

import math
import re
from collections import Counter, defaultdict
from typing import NamedTuple

from lifecycle.evidence.words import content_words
from lifecycle.workspace.lesson import Lesson

_LEAST_OVERLAP, _LEAST_WORDS, _MOST_HOLDERS = 0.75, 4, 50


class Repeat(NamedTuple):
    path: str
    overlap: float  # the share of the lesson's rule that stands there too, counting rare words for more


class Redundancy:
    def __init__(self, lessons: list[Lesson], always_loaded: dict[str, str]) -> None:
        self._passages = [(lesson.path, content_words(lesson.rule)) for lesson in lessons]
        used = Counter(word for _, words in self._passages for word in words)
        self._weight = {word: math.log((len(lessons) + 2) / times) for word, times in used.items()}
        for path, text in always_loaded.items():
            self._passages += [(path, content_words(part)) for part in re.split(r"\n\s*\n|\n\s*[-*] ", text)]
        self._holders: dict[str, list[int]] = defaultdict(list)
        for number, (_, words) in enumerate(self._passages):
            for word in words:
                self._holders[word].append(number)

    def repeats(self, lesson: Lesson) -> list[Repeat]:
        words = content_words(lesson.rule)
        if len(words) < _LEAST_WORDS:
            return []
        weights = {word: self._weight.get(word, 1.0) for word in sorted(words)}
        rarest = sorted(weights, key=lambda word: -weights[word])[:3]  # a close match has at least one of them
        found: dict[str, float] = {}
        for number in {number for word in rarest for number in self._holders[word][:_MOST_HOLDERS]}:
            path, theirs = self._passages[number]
            overlap = sum(weight for word, weight in weights.items() if word in theirs) / sum(weights.values())
            if path != lesson.path and overlap >= _LEAST_OVERLAP and len(theirs) <= 8 * len(words):
                found[path] = max(overlap, found.get(path, 0))
        return sorted(map(Repeat._make, found.items()), key=lambda repeat: (-repeat.overlap, repeat.path))[:3]
