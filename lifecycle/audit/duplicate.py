"""Guidance that repeats, nearly word for word, what the same agent gets elsewhere."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator

from lifecycle.audit.guidance import Piece
from lifecycle.audit.interface import Finding, Subject
from lifecycle.text import folded, percent, quote

# All by judgement.
_RUN = 4  # words
_FEW_RUNS = 5
_LEAST_SHARE = 0.6  # of a piece's runs of words
_LEAST_SHARE_OF_A_SKILL = 0.9  # two for kindred tasks have much in common
_MOST_HOLDERS = 20  # of one run. With more it is a template's, and this bounds the time.
_HEADING = re.compile(r"(?m)^#{1,6} .*")


def find(subject: Subject) -> Iterator[Finding]:
    runs = {piece: _runs(_rule_of(piece) or piece.body) for piece in subject.pieces}
    holders = defaultdict(list)
    for piece, own in runs.items():
        for run in own:
            holders[run].append(piece)
    named: set[Piece] = set()
    for piece in sorted(subject.own_pieces, key=_claim_to_stay):
        shared: Counter[Piece] = Counter()
        for run in sorted(runs[piece]):
            if len(holders[run]) <= _MOST_HOLDERS:
                shared.update(holders[run])
        for other, common in shared.most_common():
            is_another = other is not piece and other not in named
            if (
                is_another
                and _is_most_of(piece, common, len(runs[piece]))
                and _covers(other, piece)
            ):
                named.add(piece)
                yield _finding(piece, other, common / len(runs[piece]), subject)
                break


def _claim_to_stay(piece: Piece) -> tuple[bool, bool]:
    """Of two that repeat each other, the one that is loaded less is to go."""
    return piece.kind == "section", piece.is_always_loaded


def _is_most_of(piece: Piece, common: int, runs: int) -> bool:
    """A short one must be repeated whole."""
    if runs <= _FEW_RUNS:
        return 1 < common == runs
    return common / runs >= (_LEAST_SHARE_OF_A_SKILL if piece.is_called else _LEAST_SHARE)


def _runs(text: str) -> set[str]:
    words = re.findall(r"\w+", folded(_HEADING.sub("", text)))
    return {" ".join(words[start : start + _RUN]) for start in range(len(words) - _RUN + 1)}


def _rule_of(piece: Piece) -> str:
    """The rest of a lesson only explains its Rule. Empty for other guidance."""
    return piece.lesson.sections.get("rule", "") if piece.lesson and piece.kind == "lesson" else ""


def _covers(other: Piece, piece: Piece) -> bool:
    """Whether an agent that loses `piece` still gets the text when it did."""
    if other.is_always_loaded:
        return set(piece.readers) <= set(other.readers)
    is_alike = other.kind == piece.kind and other.triggers == piece.triggers
    return is_alike and not piece.is_always_loaded and other.readers == piece.readers


def _finding(piece: Piece, other: Piece, share: float, subject: Subject) -> Finding:
    where = quote(f"{other.path}:{other.line}" if other.kind == "section" else other.path)
    what = "Its Rule" if _rule_of(piece) else "Its text"
    detail = f"{what} is also in {where} ({percent(share)} of it, word for word)"
    if other.is_always_loaded:
        detail += ", which is always loaded"
    advice = "Keep it in one place."
    return Finding("duplicate", piece, f"{detail}.", advice, round(share * subject.cost(piece)))
