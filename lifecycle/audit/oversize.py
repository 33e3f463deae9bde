"""Guidance that is longer than its agent's makers advise, or than the agent takes."""

from collections import defaultdict
from collections.abc import Iterator

from lifecycle.audit.guidance import LIST_CHARACTERS, Piece
from lifecycle.audit.interface import Finding, Subject
from lifecycle.harnesses.claude_code import ROOM
from lifecycle.text import quote
from lifecycle.workspace.lesson import LISTED_CHARACTERS
from lifecycle.workspace.native import SKILLS

# The lines are those of Claude Code's docs. A file must pass the tokens too, as lines may be short.
_ALWAYS_LINES, _ALWAYS_TOKENS = 200, 3000
_SKILL_LINES, _SKILL_TOKENS = 500, 5000
_LONG_LINES = 2  # times those tokens, which are too many in any number of lines


def find(subject: Subject) -> Iterator[Finding]:
    by_file = defaultdict(list)
    for piece in subject.own_pieces:
        if piece.is_always_loaded and piece.path.endswith(".md"):
            by_file[piece.path].append(piece)
        elif piece.lesson and piece.is_called:
            yield from _of_skill(piece, piece.lesson.description, subject)
        elif piece.kind == "lesson" and len(piece.body) > ROOM.size:
            detail = f"It has {len(piece.body):,} characters, and a hook may add {ROOM.size:,}."
            advice = "Cut it down to its Rule and an example, and link to the rest."
            yield Finding("oversize", piece, detail, advice, subject.cost(piece))
    for pieces in by_file.values():
        yield from _of_file(pieces, subject)
    yield from _of_the_list([piece for piece in subject.pieces if piece.listing], subject)


def _of_the_list(listed: list[Piece], subject: Subject) -> Iterator[Finding]:
    characters = sum(len(piece.listing) for piece in listed)
    if characters > LIST_CHARACTERS:
        detail = (
            f"The descriptions of {len(listed):,} skills and commands come to {characters:,} "
            f"characters. With a context of 200,000 tokens there is room for {LIST_CHARACTERS:,}, "
            "and of the least used the model sees only the name."
        )
        advice = "Shorten them, delete some, or set `disable-model-invocation: true` on some."
        folder = Piece(SKILLS, "skill", "")
        yield Finding("oversize", folder, detail, advice, sum(map(subject.cost, listed)))


def _is_over(lines: int, tokens: int, most_lines: int, most_tokens: int) -> bool:
    return tokens > (most_tokens if lines > most_lines else _LONG_LINES * most_tokens)


def _of_file(pieces: list[Piece], subject: Subject) -> Iterator[Finding]:
    lines = sum(len(piece.text.splitlines()) for piece in pieces)
    tokens = sum(piece.tokens for piece in pieces)
    if not _is_over(lines, tokens, _ALWAYS_LINES, _ALWAYS_TOKENS):
        return
    largest = max(pieces, key=lambda piece: piece.tokens)
    detail = f"The file has {lines:,} lines, and takes {tokens:,} tokens in every session."
    if len(pieces) > 1:
        detail += f" {quote(largest.title)} is {largest.tokens:,} of them."
    advice = "Move what only some work needs into a skill, or a rule with `paths:`."
    excess = sum(map(subject.cost, pieces)) * (1 - _ALWAYS_TOKENS / tokens)
    yield Finding("oversize", largest, detail, advice, round(excess))


def _of_skill(piece: Piece, description: str, subject: Subject) -> Iterator[Finding]:
    lines = len(piece.body.splitlines())
    if len(description) > LISTED_CHARACTERS:
        detail = (
            f"Its description has {len(description):,} characters, and the model sees only the "
            f"first {LISTED_CHARACTERS:,}."
        )
        yield Finding("oversize", piece, detail, "Shorten it.", subject.cost(piece))
    elif _is_over(lines, piece.tokens, _SKILL_LINES, _SKILL_TOKENS):
        detail = f"It has {lines:,} lines, and takes {piece.tokens:,} tokens at each use."
        advice = "Move its reference material into files beside it, which are read when needed."
        yield Finding("oversize", piece, detail, advice, subject.cost(piece))
