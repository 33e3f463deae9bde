"""A few of the lines that a phrase matches, for a reviewer or the judge to read."""

import re

import numpy as np

from lifecycle.evidence.keywords.line_kinds import Kind, plain
from lifecycle.evidence.keywords.signs import Signs
from lifecycle.workspace.coins import Bools
from lifecycle.workspace.matcher import anchor

_CHARACTERS_AROUND = 90
_DIGITS = re.compile(r"\d+")


def sample_lines(signs: Signs, phrase: str, sessions: Bools, most: int) -> list[str]:
    """For people or a model to read, so with their sessions' secrets masked."""
    lines = _chosen(signs, phrase, sessions, most)
    return [_excerpt(signs.secrets.mask(line, session), phrase) for session, line in lines]


def unmasked_lines(signs: Signs, phrase: str, sessions: Bools, most: int) -> list[str]:
    """Only to be measured."""
    return [_excerpt(line, phrase) for _, line in _chosen(signs, phrase, sessions, most)]


def _chosen(signs: Signs, phrase: str, sessions: Bools, most: int) -> list[tuple[int, str]]:
    """One from each of a few of those sessions, spread over time. None is picked for its looks.

    Of a session's lines, it takes a complaint or a command before a line of some file, since a
    keyword is on topic in a session if one of its lines is.
    """
    index = signs.index
    lines = index.lines_with(phrase)
    session = index.occurrences(lines)
    line = np.repeat(lines, index.repeats[lines])
    having = np.unique(session[sessions[session]])
    spread = np.linspace(0, len(having) - 1, min(most, len(having))).round().astype(np.intp)
    samples = []
    for chosen in having[spread].tolist():
        own = line[session == chosen]
        kinds = signs.kinds(own)
        best = own[np.argmax(np.where(kinds == Kind.COMPLAINT, len(Kind), kinds))]
        samples.append((chosen, plain(index.lines[best])))
    return samples


def unlike(lines: list[str]) -> list[str]:
    """Without those that differ from an earlier one only in their numbers."""
    by_shape: dict[str, str] = {}
    for line in lines:
        by_shape.setdefault(_DIGITS.sub("0", line), line)
    return list(by_shape.values())


def _excerpt(line: str, phrase: str) -> str:
    position = max(line.lower().find(anchor(phrase)), 0)
    start = max(position - _CHARACTERS_AROUND, 0)
    end = position + len(phrase) + _CHARACTERS_AROUND
    before = "…" if start else ""
    after = "…" if end < len(line) else ""
    return f"{before}{line[start:end].strip()}{after}"
