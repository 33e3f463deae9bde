"""Words and numbers for people.

Every message is plain text with Markdown code spans. Text that a user wrote enters one only through `quote`.
"""

import re
import unicodedata
from collections.abc import Iterable

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
CODE_SPAN = re.compile(r"(?<!`)(`+)(?!`)(.+?)(?<!`)\1(?!`)")
BREAK = "\u200b"  # invisible, but it splits a sequence that GitHub would act on


def printable(text: str) -> str:
    """Replace the characters that would steer a terminal or reorder a line."""
    return _CONTROL.sub("\ufffd", text)


def one_line(text: str, limit: int) -> str:
    text = printable(" ".join(text.split()))
    return text if len(text) <= limit else text[: limit - 1] + "…"


def fence(text: str, least: int = 1) -> str:
    """A run of backticks longer than any in the text."""
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", text))])


def quote(text: object, limit: int = 300) -> str:
    """A code span, inside which mentions, references and markup are inert."""
    inner = one_line(str(text), limit) or " "
    ticks, pad = fence(inner), " " * ("`" in inner)
    return f"{ticks}{pad}{inner}{pad}{ticks}"


def quotes(texts: Iterable[object], most: int = 8) -> str:
    items = list(texts)
    rest = f" and {len(items) - most} more" if len(items) > most else ""
    return ", ".join(map(quote, items[:most])) + rest


def inert(text: str, limit: int = 100) -> str:
    """User text for titles and commit messages, where code spans protect nothing."""
    text = one_line(text, limit).replace("`", "'")
    return re.sub(r"(?i)[@#<\[]|\bGH-|:(?=[/:])|--(?=>)", rf"\g<0>{BREAK}", text)


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def percent(share: float) -> str:
    return f"{share:.1%}" if 0 < share < 0.0995 else f"{share:.0%}"


def chance(probability: float) -> str:
    return "over 99%" if probability > 0.99 else "under 1%" if probability < 0.01 else f"{probability:.0%}"


def signed(value: float) -> str:
    return f"{value:+.3f}"


def folded(text: str) -> str:
    """For comparing words, whatever their case and however their accents and spaces are encoded."""
    return unicodedata.normalize("NFKC", text).lower()


def newline_of(text: str) -> str:
    return "\r\n" if "\r\n" in text else "\n"
