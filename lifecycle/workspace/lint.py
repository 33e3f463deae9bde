"""Mistakes in a lesson's frontmatter that stop it from working as its author meant."""

from collections.abc import Iterator

from ruamel.yaml.nodes import Node

from lifecycle.text import BOM, quote
from lifecycle.workspace.frontmatter import FENCE, read_fields, split
from lifecycle.workspace.lesson import Lesson
from lifecycle.workspace.matcher import normalize, pattern_fault
from lifecycle.workspace.yaml_nodes import fields, items, line_of, scalar, strings

_KEYS = (
    "match",
    "status",
    "keywords",
    "patterns",
    "session_categories",
    "target_grade",
    "confound_note",
)
_SHORTEST_KEYWORD = 3  # characters


def load_faults(lesson: Lesson) -> Iterator[str]:
    """What keeps gptme from loading the lesson as written. Every run reports these."""
    top = quote(f"{lesson.path}:1")
    opening, frontmatter, _ = split(lesson.text)
    if lesson.fault:
        yield lesson.fault
    elif lesson.is_native:
        return
    elif lesson.text.startswith(BOM):
        yield (
            f"{top} starts with a BOM, which hides its frontmatter from gptme: the lesson is dead. "
            "Remove the BOM."
        )
    elif not opening and lesson.text.lstrip().startswith(FENCE):
        yield (
            f"{top}: gptme sees no frontmatter unless `---` opens the first line and another `---` "
            "closes it."
        )
    elif opening and not frontmatter.endswith(("\n", "\r")):
        line = frontmatter.count("\n") + 1
        where = quote(f"{lesson.path}:{line}")
        yield f"{where} has `---` inside the frontmatter, and gptme stops reading there."
    elif lesson.status != "active" and lesson.status.strip().lower() in ("active", ""):
        yield f"{top}: the status {quote(lesson.status)} switches the lesson off. Write `active`."
    elif not lesson.keywords and "keywords" in frontmatter.lower():
        yield from _key_faults(lesson)


def lint(lesson: Lesson) -> list[str]:
    faults = list(load_faults(lesson))
    if not lesson.fault:
        faults += _key_faults(lesson)
    for fault in [*_keyword_faults(lesson), *_pattern_faults(lesson)]:
        faults.append(f"{quote(lesson.path)}: {fault}")
    return list(dict.fromkeys(faults))


def _keyword_faults(lesson: Lesson) -> Iterator[str]:
    seen = set()
    for keyword in lesson.keywords:
        plain = normalize(keyword)
        if len(plain.replace("*", "")) < _SHORTEST_KEYWORD:
            yield f"the keyword {quote(keyword)} is too short to mean anything. Use a phrase."
        elif plain in seen:
            yield f"the keyword {quote(keyword)} is listed twice; case does not matter."
        seen.add(plain)


def _pattern_faults(lesson: Lesson) -> Iterator[str]:
    for pattern in lesson.patterns:
        fault = pattern_fault(pattern)
        if fault:
            yield f"the pattern {quote(pattern)} is not a regular expression: {quote(fault)}."


def _key_faults(lesson: Lesson) -> Iterator[str]:
    top = read_fields(split(lesson.text), lesson.path)
    for key, node in [*top.items(), *fields(top.get("match")).items()]:
        if key not in _KEYS and key.lower() in _KEYS:
            where = line_of(node, lesson.path)
            yield f"{where}: gptme ignores the key {quote(key)}. Write it in lower case."
        elif key == "keywords":
            yield from _list_faults(node, lesson.path)


def _list_faults(keywords: Node, path: str) -> Iterator[str]:
    if keywords.value == "":
        yield (
            f"{line_of(keywords, path)}: an empty `keywords` crashes gptme-contrib's hook for "
            "every lesson. Write `[]`."
        )
    for item in items(keywords):
        if not strings(item):
            keyword = quote(scalar(item) or "…")
            yield f"{line_of(item, path)}: gptme ignores the keyword {keyword}, which is not text."
