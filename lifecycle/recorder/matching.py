"""Which lessons a moment of a session calls for, and in what order."""

import os
import time
from typing import NamedTuple

from lifecycle.recorder.storage import Row
from lifecycle.workspace.matcher import keyword_matches, name_matches, pattern_matches

_CATEGORY_VARIABLES = (
    "LIFECYCLE_CATEGORY",
    "CASCADE_CATEGORY",
    "CASCADE_EXECUTION_CATEGORY",
    "GRADE_CATEGORY",
    "WORKER_CATEGORY",
)
_SCORES = {"skill": 1.5, "tool": 2.0}  # gptme's; a keyword or a pattern scores 1
_PATTERN_SECONDS = 2.0  # for all lessons together
TEXT_CHARACTERS = 200_000


class Moment(NamedTuple):
    session: str
    harness: str
    text: str
    is_prompt: bool
    tools: tuple[str, ...] = ()
    model: str = ""
    room: float = float("inf")  # characters that the harness will pass on


def session_category() -> str:
    return next((value for name in _CATEGORY_VARIABLES if (value := os.environ.get(name, "").strip().lower())), "")


def is_allowed(lesson: Row, harness: str, category: str) -> bool:
    """With no category set, a gated lesson is off."""
    if category not in lesson.get("categories", [category]) or harness not in lesson.get("harnesses", [harness]):
        return False
    return not (harness == "gptme" and lesson.get("not_in_gptme"))


def match(lessons: list[Row], moment: Moment) -> list[tuple[Row, list[str]]]:
    """Each lesson that matches, with what it matched by. The best weight comes first, then gptme's score."""
    text, tools = moment.text[:TEXT_CHARACTERS].lower(), {tool.lower() for tool in moment.tools}
    deadline, found = time.monotonic() + _PATTERN_SECONDS, []
    for lesson in lessons:
        ignored = lesson.get("loose", ()) if moment.harness == "gptme" else ()
        routes = [word for word in lesson["keywords"] if keyword_matches(word, text) and word not in ignored]
        for pattern in lesson.get("patterns", ()):
            if time.monotonic() < deadline and pattern_matches(pattern, text):
                routes.append(f"pattern:{pattern[:30]}")
        score: float = len(routes)
        if "name" in lesson and name_matches(lesson["name"], text):
            routes, score = [*routes, f"skill:{lesson['name']}"], score + _SCORES["skill"]
        for tool in lesson.get("tools", ()):
            if tool in tools:
                routes, score = [*routes, f"tool:{tool}"], score + _SCORES["tool"]
        if routes:
            # Lessons that are never withheld are not measured either, and must not be crowded out for that.
            found.append(((lesson["rate"] > 0, -round(lesson.get("weight", 0), 2), -score), lesson, routes))
    return [(lesson, routes) for _, lesson, routes in sorted(found, key=lambda item: item[0])]
