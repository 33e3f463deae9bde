"""How much each piece was used, by this machine's transcripts, each of which is read once."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import NamedTuple

from lifecycle.audit.guidance import Piece
from lifecycle.harnesses.registry import read_visit
from lifecycle.recorder.judge.backlog import Transcript
from lifecycle.recorder.visit import Visit
from lifecycle.text import one_line
from lifecycle.workspace.identity import UNKNOWN, Identities
from lifecycle.workspace.lesson import Lesson
from lifecycle.workspace.masking import masked
from lifecycle.workspace.matcher import anchor, is_triggered, name_spellings
from lifecycle.workspace.phrase_search import PhraseSearch
from lifecycle.workspace.times import DAY
from lifecycle.workspace.worktrees import Worktrees

MONTH_DAYS = 30
_LINES_KEPT = 3  # for each keyword
_CONTEXT_CHARACTERS = 40  # on each side of it
_SEARCHED_CHARACTERS = 1000  # of that line, likewise, so that a key is seen whole


@dataclass
class Use:
    chances: int = 0  # sessions since the piece came, of an agent that could have used it
    sessions: int = 0  # in which it was loaded, called or injected
    last: float | None = None
    tokens_by_day: Counter[int] = field(default_factory=Counter)

    def add(self, day: int, tokens: int, sessions: int = 1) -> None:
        self.sessions += sessions
        self.last = max(self.last or 0, day * DAY)
        self.tokens_by_day[day] += tokens * sessions


@dataclass
class KeywordUse:
    sessions: int = 0
    lines: list[str] = field(default_factory=list)  # each from another session


@dataclass
class Uses:
    sessions: Counter[str] = field(default_factory=Counter)  # by agent
    oldest: float | None = None
    newest: float | None = None
    by_piece: dict[Piece, Use] = field(default_factory=lambda: defaultdict(Use))
    by_keyword: dict[str, KeywordUse] = field(default_factory=lambda: defaultdict(KeywordUse))
    matched: dict[Piece, Use] = field(default_factory=lambda: defaultdict(Use))  # by replay
    is_replayed: bool = False  # no transcript has an injection, so lessons count where they matched

    def tokens_in_a_month(self, piece: Piece) -> int:
        """In the days up to the newest session."""
        first_day = (self.newest or 0) // DAY - MONTH_DAYS + 1
        by_day = self.by_piece[piece].tokens_by_day
        return sum(tokens for day, tokens in by_day.items() if day >= first_day)


class _Start(NamedTuple):
    """Sessions that have all this in common loaded the same at their start."""

    day: int
    agent: str
    loaded: frozenset[str]
    listed: frozenset[str]


@dataclass
class Counting:
    pieces: list[Piece]
    lessons: list[Lesson]  # the library's
    identities: Identities
    worktrees: Worktrees
    births: Mapping[str, float]  # of files, where that is known

    def __post_init__(self) -> None:
        self._uses = Uses()
        self._starts: Counter[_Start] = Counter()
        self._has_injections = False
        self._triggered = [piece for piece in self.pieces if piece.triggers]
        self._by_path = {piece.path: piece for piece in self.pieces}
        self._by_name = defaultdict(list)
        self._by_keyword = defaultdict(list)
        for piece in self.pieces:
            if piece.lesson and piece.is_called:
                for name in piece.lesson.call_names:
                    self._by_name[name].append(piece)
            if piece.lesson and not piece.lesson.is_native:
                for keyword in [*piece.lesson.keywords, *name_spellings(piece.lesson.name)]:
                    self._by_keyword[keyword].append(piece)
        self._search = PhraseSearch(self._by_keyword)

    def count(self, transcripts: Iterable[Transcript]) -> Uses:
        for transcript in transcripts:
            with suppress(OSError):
                self._read(transcript)
        for piece in self.pieces:
            self._count_starts(piece)
        uses = self._uses
        if uses.matched and not self._has_injections:
            for piece, matched in uses.matched.items():
                if piece.kind == "lesson":
                    matched.chances = uses.by_piece[piece].chances
                    uses.by_piece[piece] = matched
                    uses.is_replayed = True
        return uses

    def _read(self, transcript: Transcript) -> None:
        uses = self._uses
        lines: dict[str, str] = {}

        def match(text: str) -> None:
            for keyword in self._search.found_in(text):
                if keyword not in lines:
                    has_enough = len(uses.by_keyword[keyword].lines) == _LINES_KEPT
                    lines[keyword] = "" if has_enough else _line_with(keyword, text)

        visit = read_visit(transcript, match if self._by_keyword else None)
        if not visit.reached_the_model:
            return
        day = int(visit.started // DAY)
        uses.sessions[transcript.harness] += 1
        uses.oldest = min(uses.oldest or visit.started, visit.started)
        uses.newest = max(uses.newest or 0, visit.started)
        loaded = frozenset(map(self.worktrees.relative, visit.loaded))
        self._starts[_Start(day, transcript.harness, loaded, frozenset(visit.listed))] += 1
        self._has_injections |= bool(visit.injected)
        for piece in self._used_in(visit, transcript.harness, loaded):
            uses.by_piece[piece].add(day, piece.tokens)
        for piece in {piece for keyword in lines for piece in self._by_keyword[keyword]}:
            uses.matched[piece].add(day, piece.tokens)
        for keyword, line in lines.items():
            uses.by_keyword[keyword].sessions += 1
            if line and line not in uses.by_keyword[keyword].lines:
                uses.by_keyword[keyword].lines.append(line)

    def _used_in(self, visit: Visit, agent: str, loaded: frozenset[str]) -> set[Piece]:
        """After its start."""
        used = set()
        for position in {self.identities[path] for path in visit.injected} - {UNKNOWN}:
            used.add(self._by_path.get(self.lessons[position].path))
        for name in visit.invoked:  # that of a plugin's skill has the plugin's before it
            offered = self._by_name.get(name.rpartition(":")[2], [])
            used.update(self._by_name.get(name) or [item for item in offered if not item.readers])
        opened = list(map(self.worktrees.relative, visit.opened))
        used.update(self._by_path.get(path) for path in opened if path.endswith("/SKILL.md"))
        for piece in self._triggered:
            may_have = agent in piece.readers and visit.started >= self.births.get(piece.file, 0)
            is_inferred = may_have and not loaded and is_triggered(piece.triggers, opened)
            if piece.file in loaded or is_inferred:
                used.add(piece)
        return {piece for piece in used if piece}

    def _count_starts(self, piece: Piece) -> None:
        """Older transcripts do not say what was loaded. It is then all that existed."""
        use = self._uses.by_piece[piece]
        born = self.births.get(piece.file, 0) // DAY
        name = piece.lesson.name if piece.lesson else ""
        for (day, agent, loaded, listed), sessions in self._starts.items():
            if piece.readers and agent not in piece.readers:
                continue
            was_there = day >= born
            tokens = 0 if piece.is_always_loaded else piece.tokens_at_start
            if piece.is_always_loaded and loaded:
                was_there = piece.file in loaded
            elif piece.listing_tokens and listed:
                was_there = name in listed
                tokens = piece.listing_tokens
            if was_there:
                use.chances += sessions
                use.tokens_by_day[day] += tokens * sessions
                if piece.is_always_loaded:
                    use.add(day, piece.tokens, sessions)


def _line_with(keyword: str, text: str) -> str:
    sign = anchor(keyword)
    position = max(text.lower().find(sign), 0)
    before = text[max(position - _SEARCHED_CHARACTERS, 0) : position].rpartition("\n")[2]
    after = text[position : position + _SEARCHED_CHARACTERS].partition("\n")[0]
    line = masked(before + after)
    position = max(line.lower().find(sign), 0)
    start = max(position - _CONTEXT_CHARACTERS, 0)
    return one_line(line[start:], position - start + len(sign) + _CONTEXT_CHARACTERS)
