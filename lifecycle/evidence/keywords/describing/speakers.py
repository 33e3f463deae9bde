"""Which kind of tool a lesson speaks of, and which kind printed a line."""

import re
from typing import NamedTuple


class _Speaker(NamedTuple):
    """Each is a regular expression."""

    names: str  # with which a lesson rules out the other kinds
    hints: str  # with which it only allows for this one
    signature: str  # of its lines


# By judgement. A compiler and a linter are one kind, as they find the same faults.
_SPEAKERS = (
    _Speaker(
        names="compiler|linter|type.?check|tsc|eslint|mypy|ruff|clippy",
        hints="compil|lint|build|typescript",
        signature=r"\bTS\d{4}\b|\berror\[E\d|\.\w{1,4}:\d+:\d+: |^\s*\d+:\d+  ",
    ),
    _Speaker(
        names=r"database|\w*sql|postgres",
        hints="quer(?:y|ies)",
        signature=r"(?i)sql|OperationalError|psycopg|executing query",
    ),
    _Speaker(
        names=r"git\b",
        hints="merg|rebas|push|commit|branch",
        signature=r"^fatal: |^hint: |^CONFLICT ",
    ),
    _Speaker(
        names=r"package manager|p?npm|yarn|pip\b|apt\b",
        hints="install|package|script",
        signature=r"\bnpm (?:ERR|error)|ERR_PNPM|^E: ",
    ),
    _Speaker(
        names="python|traceback|interpreter",
        hints=r"exception|test|script|crash|run.?time|node|throw|raise|import",
        signature=r"\b(?:ModuleNotFound|Import|Attribute|Name|Key|Value|Index|Type)Error: ",
    ),
    _Speaker(
        names="shell|bash|zsh",
        hints="command|utilit|program|tool",
        signature=r"^(?:/\w+/)*(?:bash|sh|zsh|ls|cat|find|grep|cd|rm|cp|mv|sed): |^\(eval\)",
    ),
)
_MOST_LINES = 0.8


def is_said_by_another(lines: list[str], description: str) -> bool:
    """Whether nearly all these lines are from kinds of tool other than those that it names."""

    def has(words: str) -> bool:
        return bool(re.search(rf"(?i)\b(?:{words})", description))

    if not lines or not any(has(speaker.names) for speaker in _SPEAKERS):
        return False
    allowed = {speaker for speaker in _SPEAKERS if has(speaker.names) or has(speaker.hints)}
    others = 0
    for line in lines:
        signed = {speaker for speaker in _SPEAKERS if re.search(speaker.signature, line)}
        others += bool(signed) and signed.isdisjoint(allowed)
    return others >= _MOST_LINES * len(lines)
