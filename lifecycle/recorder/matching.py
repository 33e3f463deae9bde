"""Which lessons a text calls for, and in what order."""

import time
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from lifecycle.recorder.index import Entry
from lifecycle.workspace.matcher import keyword_matches, name_matches, pattern_matches
from lifecycle.workspace.transcripts import both_ends

TEXT_CHARACTERS = 200_000  # of a longer text, the start and the end are matched
_LONG_TEXT = 10_000  # characters, from which one pass for all keywords is quicker than one for each
_PATTERN_SECONDS = 2.0  # for all lessons together
_PATTERN_SHOWN = 30  # characters of a pattern that name it in the log
_WEIGHT_DIGITS = 2  # weights that differ by less are equal

# gptme's own scores. A keyword or a pattern scores 1.
_NAME_SCORE = 1.5
_TOOL_SCORE = 2.0


class Match(NamedTuple):
    lesson: Entry
    routes: list[str]  # the keywords, and the other ways in which it matched
    score: float = 0.0


def is_allowed(lesson: Entry, harness: str, category: str) -> bool:
    """With no category set, a gated lesson is off, as it is in gptme-contrib's hook."""
    if lesson.categories and category not in lesson.categories:
        return False
    return not lesson.harnesses or harness in lesson.harnesses


def match(lessons: Sequence[Entry], text: str, tools: Sequence[str] = ()) -> list[Match]:
    """Guard rails come first, then the best weight, then the best score."""
    lowered = both_ends(text, TEXT_CHARACTERS).lower()
    used = [tool.lower() for tool in tools]
    deadline = time.monotonic() + _PATTERN_SECONDS
    present = _present([keyword for lesson in lessons for keyword in lesson.keywords], lowered)
    matches = []
    for lesson in lessons:
        found = _match_one(lesson, present, lowered, used, deadline)
        if found:
            matches.append(found)
    return sorted(matches, key=_rank, reverse=True)


def _present(keywords: list[str], lowered: str) -> set[str]:
    if len(lowered) < _LONG_TEXT:
        return {keyword for keyword in keywords if keyword_matches(keyword, lowered)}
    from lifecycle.workspace.phrase_search import PhraseSearch

    return set(PhraseSearch(keywords, is_for_one_text=True).found_in(lowered))


def _match_one(
    lesson: Entry, present: set[str], lowered: str, used: list[str], deadline: float
) -> Match | None:
    routes = [keyword for keyword in lesson.keywords if keyword in present]
    for pattern in lesson.patterns:
        has_time = lesson.is_guard_rail or time.monotonic() < deadline
        if has_time and pattern_matches(pattern, lowered):
            routes.append(f"pattern:{pattern[:_PATTERN_SHOWN]}")
    score: float = len(routes)
    if lesson.name and name_matches(lesson.name, lowered):
        routes.append(f"skill:{lesson.name}")
        score += _NAME_SCORE
    for tool in lesson.tools:
        if tool in used:
            routes.append(f"tool:{tool}")
            score += _TOOL_SCORE
    return Match(lesson, routes, score) if routes else None


def _rank(found: Match) -> tuple[bool, float, float]:
    return found.lesson.is_guard_rail, round(found.lesson.weight, _WEIGHT_DIGITS), found.score


def matching_trials(lessons: Iterable[Entry], text: str) -> list[Match]:
    """The trial keywords that would have matched."""
    on_trial = [lesson for lesson in lessons if lesson.trials]
    lowered = both_ends(text, TEXT_CHARACTERS).lower() if on_trial else ""
    matches = []
    for lesson in on_trial:
        phrases = [phrase for phrase in lesson.trials if keyword_matches(phrase, lowered)]
        if phrases:
            matches.append(Match(lesson, phrases))
    return matches
