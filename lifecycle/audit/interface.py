"""What each kind of finding is looked for in, and what it gives."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from lifecycle.audit.guidance import Piece
from lifecycle.audit.use import Uses

FindingKind = Literal["unused", "broad", "duplicate", "stale", "oversize"]


@dataclass
class Subject:
    root: str
    tracked: set[str]
    pieces: list[Piece]
    uses: Uses
    is_guard_rail: Callable[[Piece], bool]

    @property
    def own_pieces(self) -> Iterable[Piece]:
        """One in a submodule is for its own repository to mend."""
        return (piece for piece in self.pieces if not (piece.lesson and piece.lesson.submodule))

    def cost(self, piece: Piece) -> int:
        """Tokens in a month, or with no transcripts, at the start of each session."""
        return self.uses.tokens_in_a_month(piece) if self.uses.sessions else piece.tokens_at_start


class Finding(NamedTuple):
    kind: FindingKind
    piece: Piece
    detail: str  # the evidence
    advice: str
    tokens: int  # at stake, in the terms of `Subject.cost`
    line: int = 0  # if it is not the piece's own
    lines: Sequence[str] = ()  # from transcripts
