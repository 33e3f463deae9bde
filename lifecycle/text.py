"""Words and numbers for people.

Every message is plain text with Markdown code spans. Text that a user wrote enters one only
through `quote`.
"""

import re
import unicodedata
from collections.abc import Iterable

BOM = "\ufeff"
BREAK = "\u200b"  # invisible, but it splits a sequence that GitHub would act on
CODE_SPAN = re.compile(r"(?<!`)(`+)(?!`)(.+?)(?<!`)\1(?!`)")
PLAIN_URL = re.compile(r"https?://[\w.:/-]+")  # one that is safe to make a link of
_CONTROL = re.compile(
    r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]"
)
_LIVE_ON_GITHUB = re.compile(r"(?i)[@#<\[]|\bGH-|:(?=[/:])|--(?=>)")
_SMALL_SHARE = 0.0995  # what is under 10% once it is rounded gets a decimal
_LEAST_DOUBT = 0.01  # no model is surer than this


def printable(text: str) -> str:
    """Replace the characters that would steer a terminal or reorder a line."""
    return _CONTROL.sub("\ufffd", text)


def one_line(text: str, limit: int) -> str:
    text = printable(" ".join(text.split()))
    return text if len(text) <= limit else text[: limit - 1] + "…"


def fence(text: str, least: int = 1) -> str:
    """A run of backticks longer than any in the text."""
    longest = max(map(len, re.findall("`+", text)), default=0)
    return "`" * max(least, longest + 1)


def quote(text: object, limit: int = 300) -> str:
    """A code span, inside which mentions, references and markup are inert."""
    inner = one_line(str(text), limit) or " "
    if "`" in inner:
        inner = f" {inner} "
    return f"{fence(inner)}{inner}{fence(inner)}"


def quotes(texts: Iterable[object], most: int = 8) -> str:
    items = list(texts)
    listed = ", ".join(map(quote, items[:most]))
    return f"{listed} and {len(items) - most} more" if len(items) > most else listed


def inert(text: str, limit: int = 100) -> str:
    """User text for titles and commit messages, where code spans protect nothing."""
    text = one_line(text, limit).replace("`", "'")
    return _LIVE_ON_GITHUB.sub(rf"\g<0>{BREAK}", text)


def without_passwords(text: str) -> str:
    """With no name or password in any URL."""
    return re.sub(r"//[^/\s]+@", "//***@", text)


def count(number: int, noun: str) -> str:
    return f"1 {noun}" if number == 1 else f"{number:,} {noun}s"


def percent(share: float) -> str:
    return f"{share:.1%}" if 0 < share < _SMALL_SHARE else f"{share:.0%}"


def chance(probability: float) -> str:
    if probability > 1 - _LEAST_DOUBT:
        return f"over {1 - _LEAST_DOUBT:.0%}"
    if probability < _LEAST_DOUBT:
        return f"under {_LEAST_DOUBT:.0%}"
    return f"{probability:.0%}"


def signed(value: float) -> str:
    return f"{value:+.3f}"


def folded(text: str) -> str:
    """For comparing words, whatever their case and however their accents are encoded."""
    return unicodedata.normalize("NFKC", text).lower()


def newline_of(text: str) -> str:
    return "\r\n" if "\r\n" in text else "\n"


def split_bom(text: str) -> tuple[str, str]:
    """The BOM, if there is one, and the rest."""
    return (BOM, text[1:]) if text.startswith(BOM) else ("", text)
