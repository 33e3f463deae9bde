"""Mistakes in a lesson's frontmatter that stop it from working as its author meant."""

from collections.abc import Iterator

from lifecycle.text import quote
from lifecycle.workspace.lesson import BOM, Lesson, split
from lifecycle.workspace.matcher import normalize, pattern_fault
from lifecycle.workspace.yaml_nodes import compose, fields, items, scalar, strings

_KEYS = ("match", "status", "keywords", "patterns", "session_categories", "target_grade", "confound_note")


def load_faults(lesson: Lesson) -> Iterator[str]:
    """What keeps gptme from loading the lesson as written. These are cheap to find, so every run reports them."""
    where = quote(f"{lesson.path}:1")
    opening, frontmatter, _ = split(lesson.text)
    if lesson.fault:
        yield lesson.fault
    elif lesson.text.startswith(BOM):
        yield f"{where} starts with a BOM, which hides its frontmatter from gptme: the lesson is dead. Remove the BOM."
    elif not opening and lesson.text.lstrip().startswith("---"):
        yield f"{where}: gptme sees no frontmatter unless `---` opens the first line and another `---` closes it."
    elif opening and not frontmatter.endswith(("\n", "\r")):
        line = quote(f"{lesson.path}:{frontmatter.count(chr(10)) + 1}")
        yield f"{line} has `---` inside the frontmatter, and gptme stops reading there."
    elif lesson.status != "active" and lesson.status.strip().lower() in ("active", ""):
        yield f"{where}: the status {quote(lesson.status)} switches the lesson off. Write `active`."
    elif not lesson.keywords and "keywords" in frontmatter.lower():
        yield from _key_faults(lesson)


def lint(lesson: Lesson) -> list[str]:
    faults = list(load_faults(lesson))
    if not lesson.fault:
        faults += _key_faults(lesson)
    where, seen = quote(lesson.path), set()
    for keyword in lesson.keywords:
        plain = normalize(keyword)
        if len(plain.replace("*", "")) < 3:
            faults.append(f"{where}: the keyword {quote(keyword)} is too short to mean anything. Use a phrase.")
        elif plain in seen:
            faults.append(f"{where}: the keyword {quote(keyword)} is listed twice; case does not matter.")
        seen.add(plain)
    for pattern in lesson.patterns:
        if fault := pattern_fault(pattern):
            faults.append(f"{where}: the pattern {quote(pattern)} is not a regular expression: {quote(fault)}.")
    return list(dict.fromkeys(faults))


def _key_faults(lesson: Lesson) -> Iterator[str]:
    top = fields(compose(split(lesson.text)[1].replace("globs: *", "globs: _"), lesson.path))
    for key, node in [*top.items(), *fields(top.get("match")).items()]:
        where = quote(f"{lesson.path}:{node.start_mark.line + 1}")
        if key not in _KEYS and key.lower() in _KEYS:
            yield f"{where}: gptme ignores the key {quote(key)}. Write it in lower case."
        elif key == "keywords" and not node.value and not isinstance(node.value, list):
            yield f"{where}: an empty `keywords` crashes gptme-contrib's hook for every lesson. Write `[]`."
        elif key == "keywords":
            for item in items(node):
                if not strings(item):
                    line = quote(f"{lesson.path}:{item.start_mark.line + 1}")
                    yield f"{line}: gptme ignores the keyword {quote(scalar(item) or '…')}, which is not text."
