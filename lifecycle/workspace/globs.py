"""The `paths` of a rule: globs as in .gitignore, with braces as in a shell."""

import re
from collections.abc import Sequence
from contextlib import suppress

_BRACES = re.compile(r"\{([^{}]*)\}")
_NOTHING = "(?!)"
_MOST_EXPANSIONS = 1000  # of one glob; this bounds the time


def path_expressions(globs: Sequence[str]) -> list[str]:
    """Regular expressions, so that the hook can do without the library. Empty only if they are."""
    if not globs:
        return []
    from pathspec import GitIgnoreSpec

    expressions = []
    for glob in globs:
        with suppress(ValueError):
            for pattern in GitIgnoreSpec.from_lines(_expanded(glob)).patterns:
                if pattern.include and pattern.regex:
                    expressions.append(pattern.regex.pattern)
    return expressions or [_NOTHING]


def _expanded(glob: str) -> list[str]:
    done: list[str] = []
    waiting = [glob]
    while waiting and len(done) < _MOST_EXPANSIONS:
        text = waiting.pop()
        braces = _BRACES.search(text)
        if braces is None:
            done.append(text)
            continue
        for choice in braces[1].split(","):
            waiting.append(text[: braces.start()] + choice.strip() + text[braces.end() :])
    return done
