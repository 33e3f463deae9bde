"""Guidance that never reaches the model, or that it is told of and never calls for."""

from collections.abc import Iterator

from lifecycle.audit.guidance import Piece
from lifecycle.audit.interface import Finding, Subject
from lifecycle.text import count
from lifecycle.workspace.lesson import Lesson

# Sessions, by judgement. A silent lesson costs nothing, and so has more time.
_TELLING_FOR_SKILLS = 20
_TELLING_FOR_LESSONS = 100
_NOTABLE_TOKENS = 20  # of a command's line in the list. A person may want it once a year.


def find(subject: Subject) -> Iterator[Finding]:
    for piece in subject.own_pieces:
        lesson = piece.lesson
        use = subject.uses.by_piece[piece]
        if lesson is None or use.sessions:
            continue
        if piece.kind == "lesson":
            yield from _of_lesson(piece, lesson, subject)
        elif _is_paid_for(piece) and use.chances >= _TELLING_FOR_SKILLS:
            yield Finding(
                "unused",
                piece,
                f"It was never called in {count(use.chances, 'session')}, and its description "
                f"takes {piece.listing_tokens:,} tokens in each.",
                "If people call it, set `disable-model-invocation: true`. If the model should, say "
                "when in its description. Else delete it.",
                subject.cost(piece),
            )


def _is_paid_for(piece: Piece) -> bool:
    return piece.listing_tokens >= (_NOTABLE_TOKENS if piece.kind == "command" else 1)


def _of_lesson(piece: Piece, lesson: Lesson, subject: Subject) -> Iterator[Finding]:
    """Patterns and tools are not replayed, and gptme-contrib's hook also matches descriptions.

    Silence is no argument against a guard rail, unless it cannot fire at all.
    """
    if lesson.patterns or lesson.tools or lesson.is_cursor_rule or piece in subject.uses.matched:
        return
    chances = subject.uses.by_piece[piece].chances
    if not (lesson.keywords or lesson.name or lesson.description):
        detail = "It has no keyword, so it can never fire."
        yield Finding("unused", piece, detail, "Add `match.keywords`, or delete it.", 0)
    elif chances >= _TELLING_FOR_LESSONS and not subject.is_guard_rail(piece):
        detail = f"None of its keywords came up in {count(chances, 'session')}."
        yield Finding("unused", piece, detail, "Give it words that sessions show, or delete it.", 0)
