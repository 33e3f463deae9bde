"""Mistakes in a lesson's frontmatter that stop it from working as its author meant."""

import posixpath
from collections.abc import Iterator
from difflib import get_close_matches

from ruamel.yaml.nodes import MappingNode, Node

from lifecycle.text import BOM, quote
from lifecycle.workspace.frontmatter import FENCE, read_fields, split
from lifecycle.workspace.lesson import Lesson
from lifecycle.workspace.library import BLANK_FORM, TEMPLATE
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
_MISSPELT = 0.85  # by judgement: the likeness of a key to the one that was meant
# By judgement: words that stand in most sessions of a coding agent.
_EVERYDAY_WORDS = frozenset(
    """
    add branch build change check code command commit config create data edit error fail failed
    file files fix function git issue line log make output path project python read run script
    shell task test tests the tool update work write
    """.split()
)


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
    elif _is_taken_for_a_template(lesson):
        yield f"{top}: gptme skips a file with `template` in its name. Rename it."
    elif lesson.status != "active" and lesson.status.strip().lower() in ("active", ""):
        yield f"{top}: the status {quote(lesson.status)} switches the lesson off. Write `active`."
    elif not lesson.keywords and "keyword" in frontmatter.lower():
        yield from _key_faults(lesson)


def _is_taken_for_a_template(lesson: Lesson) -> bool:
    """By its name, as one that the logs show being injected has the status `active` again."""
    name = posixpath.basename(lesson.path).lower()
    is_meant_to_fire = bool(lesson.keywords) and lesson.status in (TEMPLATE, "active")
    return is_meant_to_fire and TEMPLATE in name and name != BLANK_FORM


def lint(lesson: Lesson) -> list[str]:
    faults = list(load_faults(lesson))
    if not lesson.fault:
        faults += _key_faults(lesson)
    if lesson.active and not lesson.has_a_trigger and not faults:
        faults.append(f"{quote(lesson.path)}: it has no keyword, so gptme never shows it.")
    for fault in [*_keyword_faults(lesson), *_pattern_faults(lesson)]:
        faults.append(f"{quote(lesson.path)}: {fault}")
    return list(dict.fromkeys(faults))


def _keyword_faults(lesson: Lesson) -> Iterator[str]:
    seen = set()
    for keyword in lesson.keywords:
        plain = normalize(keyword)
        if len(plain.replace("*", "")) < _SHORTEST_KEYWORD:
            yield f"the keyword {quote(keyword)} is too short to mean anything. Use a phrase."
        elif plain in _EVERYDAY_WORDS and lesson.active:
            yield f"the keyword {quote(keyword)} stands in most sessions. Use a phrase."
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
        elif key not in _KEYS and get_close_matches(key, _KEYS, cutoff=_MISSPELT):
            (meant,) = get_close_matches(key, _KEYS, n=1)
            where = line_of(node, lesson.path)
            yield f"{where}: gptme ignores the key {quote(key)}. Did you mean `{meant}`?"
        elif key == "match" and not isinstance(node, MappingNode) and not lesson.is_cursor_rule:
            where = line_of(node, lesson.path)
            yield f"{where}: gptme cannot load it unless `match` holds keys, such as `keywords`."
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
