"""Whether a keyword, pattern or name matches a text, as gptme decides it.

The hook imports this on every call: keep it light.
"""

import re
from collections.abc import Iterable

REGEX_SECONDS = 0.1  # an expression that needs longer counts as no match
NATIVE_ROUTE = "native:"  # the agent loads it by itself
# How a log's `matched_by` opens, for each way of matching but a keyword.
OTHER_ROUTES = (
    "pattern:",
    "skill:",
    "name:",
    "description:",
    "tags:",
    "bm25:",
    "tool:",
    "bundle:",
    "predicted (",
    NATIVE_ROUTE,
)


def normalize(text: str) -> str:
    return text.strip().lower()


def anchor(keyword: str) -> str:
    """The longest literal part of a keyword, which every match contains.

    Empty if it can match nothing.
    """
    return max(normalize(keyword).split("*"), key=len)


def keyword_matches(keyword: str, lowered: str) -> bool:
    """A substring in any case, with no word boundary. `*` stands for any run of word characters."""
    keyword = normalize(keyword)
    if "*" not in keyword:
        return bool(keyword) and keyword in lowered
    parts = keyword.split("*")
    if keyword == "*" or not all(part in lowered for part in parts):
        return False
    literals = [part for part in parts if part]
    return not literals or _follow_each_other(literals, lowered)


def _follow_each_other(literals: list[str], text: str) -> bool:
    """With only word characters between them. An expression could take minutes to say no.

    It carries along every place at which the literals so far can end, and so takes linear time.
    """
    word_end = re.compile(r"\W")
    ends = _ends_of(literals[0], text, 0, len(text))
    for literal in literals[1:]:
        next_ends = []
        run_end = -1
        for end in ends:
            if end > run_end:  # else an earlier place in this word reaches all that this one does
                stop = word_end.search(text, end)
                run_end = stop.start() if stop else len(text)
                next_ends += _ends_of(literal, text, end, run_end)
        ends = next_ends
    return bool(ends)


def _ends_of(literal: str, text: str, first_start: int, last_start: int) -> list[int]:
    ends = []
    start = text.find(literal, first_start, last_start + len(literal))
    while start >= 0:
        ends.append(start + len(literal))
        start = text.find(literal, start + 1, last_start + len(literal))
    return ends


def pattern_matches(pattern: str, lowered: str) -> bool:
    import regex

    try:
        return (
            regex.search(pattern.strip(), lowered, regex.IGNORECASE, timeout=REGEX_SECONDS)
            is not None
        )
    except (regex.error, TimeoutError, RecursionError):
        return False


def pattern_fault(pattern: str) -> str:
    try:
        re.compile(pattern.strip())
    except (re.error, RecursionError, OverflowError) as error:
        return str(error)
    return ""


def name_spellings(name: str) -> list[str]:
    return [name.lower().replace("-", joint) for joint in ("-", " ", "")] if name else []


def name_matches(name: str, lowered: str) -> bool:
    return any(spelling in lowered for spelling in name_spellings(name))


def is_triggered(expressions: Iterable[str], files: Iterable[str]) -> bool:
    """`expressions` come from `globs.path_expressions`."""
    return any(re.search(expression, file) for expression in expressions for file in files)
