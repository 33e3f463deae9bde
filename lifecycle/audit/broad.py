"""Keywords that fire a lesson in far more sessions than it can be about."""

from collections.abc import Iterator

from lifecycle.audit.guidance import Piece
from lifecycle.audit.interface import Finding, Subject
from lifecycle.evidence.keywords.words import is_stock_word, word_count
from lifecycle.text import percent, quote, quotes

# All by judgement.
_TELLING_SESSIONS = 10
_FREQUENT = 0.25  # of sessions
_MOSTLY = 0.5
_DOMINANT = 3  # times as frequent as the lesson's phrases
_SHORT = 2  # words
_COMMANDS = ("git ", "gh ", "npm ", "uv ", "go ", "cargo ", "docker ", "make ")


def find(subject: Subject) -> Iterator[Finding]:
    """A shared lesson counts too, as a local copy can override it."""
    sessions = subject.uses.sessions.total()
    for piece in subject.pieces:
        if piece.lesson is None or piece.lesson.is_native or subject.is_guard_rail(piece):
            continue
        keywords = piece.lesson.keywords
        if sessions >= _TELLING_SESSIONS:
            yield from _by_transcripts(piece, keywords, subject)
            continue
        stock = list(filter(is_stock_word, keywords))
        if stock:
            detail = f"It fires on {quotes(stock)}, which any kind of work may say."
            yield Finding("broad", piece, detail, "Use a phrase that only its situation shows.", 0)


def _by_transcripts(piece: Piece, keywords: tuple[str, ...], subject: Subject) -> Iterator[Finding]:
    uses = subject.uses
    sessions = uses.sessions.total()
    hits = {keyword: uses.by_keyword[keyword].sessions for keyword in keywords}
    frequent = [word for word in keywords if hits[word] >= _FREQUENT * sessions]
    broad = [word for word in frequent if _is_vague(word, hits, sessions)]
    if not broad:
        return
    worst, *others = sorted(broad, key=lambda word: -hits[word])
    counts = f"{hits[worst]:,} of {sessions:,} sessions ({percent(hits[worst] / sessions)})"
    detail = f"{quote(worst)} matched in {counts}."
    if others:
        detail += f" Also broad: {quotes(others)}."
    advice = "Unless these lines are its situation, use a phrase that only that shows."
    yield Finding(
        "broad", piece, detail, advice, subject.cost(piece), lines=uses.by_keyword[worst].lines
    )


def _is_vague(keyword: str, hits: dict[str, int], sessions: int) -> bool:
    """A command such as `git commit` is frequent because its situation is."""
    words = word_count(keyword)
    if words > _SHORT or keyword.lower().startswith(_COMMANDS):
        return False
    if is_stock_word(keyword) or (words == 1 and hits[keyword] >= _MOSTLY * sessions):
        return True
    peers = [hits[other] for other in hits if other != keyword and word_count(other) >= _SHORT]
    return bool(peers) and hits[keyword] >= _DOMINANT * max(peers)
