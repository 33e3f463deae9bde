"""What could be the sign of some situation: error names, commands, and messages without values."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import takewhile
from typing import NamedTuple

import numpy as np

from lifecycle.evidence.keywords.line_kinds import PROGRAMS, Kind, kind_of, plain
from lifecycle.evidence.keywords.secrets import SessionSecrets
from lifecycle.evidence.keywords.senses import stems
from lifecycle.evidence.keywords.text_index import TextIndex
from lifecycle.evidence.keywords.words import CLAUSE, FUNCTION_WORDS, NAME
from lifecycle.workspace.coins import Bools, Ints
from lifecycle.workspace.parallel import meanwhile

# These bound the time that one line, and one phrase, take.
_LINE_CHARACTERS = 1000
_LINES_READ = 30
_MANY_LINES = 2000  # which take longer to read than a process does to start and answer

_COMMAND_WORDS = 4  # by judgement: more are particular to one task
_SHORT = 3  # stems in a clause; by judgement
_VALUE = re.compile(
    r"""
    (?<!\w) (?: ['"`\u2018] [\w./-]+ (?:\ [\w./-]+)? ['"`\u2019]    # a word or two in quotes
              | [A-Za-z][a-z]+[A-Z][A-Za-z]+ )                    # an identifier
    (?!\w)
    """,
    re.VERBOSE,
)
_COMMAND = re.compile(
    r"(?<![\w/.-])[a-z][a-z0-9-]*(?: (?:--?[A-Za-z][\w-]*|[a-z][a-z-]*|\.)(?![\w/.:-]))*"
)
_FAMILY = re.compile(r"\berror [A-Z]{2,4}(?=\d{3})")  # of numbered errors
_FLAG = re.compile(r"(?<= )--?[a-z][a-z-]{4,}(?![\w/.-])")
_STATEMENT = re.compile(r"\b(?:DROP|DELETE|ALTER|TRUNCATE) [A-Z]{4,}\b")


class Clause(NamedTuple):
    """A run of plain words, between values or marks."""

    text: str
    runs_into_code: bool  # as in `call f(x)`


class Standing(NamedTuple):
    """Of a phrase's sessions, the share that have it in each kind of line."""

    spoken: float  # in anything but a file's contents
    printed: float
    complained: float
    run: float


@dataclass(frozen=True)
class Catalogue:
    """Each is counted by the quotable sessions of its lines."""

    names: Counter[str] = field(default_factory=Counter)
    commands: Counter[str] = field(default_factory=Counter)
    clauses: Counter[Clause] = field(default_factory=Counter)
    complaints: Counter[str] = field(default_factory=Counter)  # those clauses that stand in one
    stems_of: dict[Clause, set[str]] = field(default_factory=dict)

    def clauses_with(self, wanted: Iterable[str], *, short: bool = False) -> set[Clause]:
        """Those that have any of these stems."""
        by_stem = self._short_by_stem if short else self._by_stem
        return set().union(*(by_stem.get(stem, ()) for stem in wanted))

    def add(self, line: str, kind: Kind, sessions: int) -> None:
        if kind == Kind.COMMAND:
            self.commands.update(dict.fromkeys(_commands(line), sessions))
            return
        for name in [*NAME.findall(line), *_FAMILY.findall(line)]:
            self.names[name] += sessions
        line = _VALUE.sub("0", line)
        for found in CLAUSE.finditer(line):
            following = line[found.end() : found.end() + 2]
            if " " in found[0]:
                runs_into_code = kind == Kind.PROSE and following.removeprefix(" ")[:1].isalpha()
                self.clauses[Clause(found[0], runs_into_code)] += sessions
                if kind == Kind.COMPLAINT:
                    self.complaints[found[0]] += sessions
            elif following == ": " and kind == Kind.COMPLAINT and found[0].islower():
                self.names[f"{found[0]}:"] += sessions  # as in `undefined: x`

    def take(self, other: "Catalogue") -> None:
        self.names.update(other.names)
        self.commands.update(other.commands)
        self.clauses.update(other.clauses)
        self.complaints.update(other.complaints)
        self.stems_of.update(other.stems_of)

    @cached_property
    def _by_stem(self) -> dict[str, list[Clause]]:
        return self._index(self.clauses)

    @cached_property
    def _short_by_stem(self) -> dict[str, list[Clause]]:
        return self._index(item for item in self.clauses if len(self.stems_of[item]) <= _SHORT)

    def _index(self, clauses: Iterable[Clause]) -> dict[str, list[Clause]]:
        by_stem = defaultdict(list)
        for clause in clauses:
            for stem in self.stems_of[clause]:
                by_stem[stem].append(clause)
        return by_stem


@dataclass(frozen=True)
class Signs:
    index: TextIndex
    _kinds: dict[int, int] = field(default_factory=dict)  # by line

    @cached_property
    def secrets(self) -> SessionSecrets:
        return SessionSecrets(self.index)

    @cached_property
    def catalogue(self) -> Catalogue:
        index = self.index
        quotable = index.among(np.arange(len(index.lines)), index.quotable)
        first, second = np.array_split(np.flatnonzero(quotable), 2)
        is_long = len(second) > _MANY_LINES
        with meanwhile(lambda: self._catalogue_of(second, quotable), is_long=is_long) as rest:
            catalogue, _ = self._catalogue_of(first, quotable)
            other, kinds = rest()
        catalogue.take(other)
        self._kinds.update(zip(second.tolist(), kinds, strict=True))
        return catalogue

    def _catalogue_of(self, lines: Ints, sessions_of_line: Ints) -> tuple[Catalogue, list[int]]:
        """With the kind of each line."""
        catalogue = Catalogue()
        kinds = self.kinds(lines).tolist()
        counts = sessions_of_line[lines].tolist()
        for line, kind, sessions in zip(lines.tolist(), kinds, counts, strict=True):
            if kind != Kind.LISTING:
                catalogue.add(plain(self.index.lines[line][:_LINE_CHARACTERS]), kind, sessions)
        catalogue.stems_of.update({item: set(stems(item.text)) for item in catalogue.clauses})
        return catalogue, kinds

    def kinds(self, lines: Ints) -> Ints:
        numbers = lines.tolist()
        for line in numbers:
            if line not in self._kinds:
                self._kinds[line] = kind_of(self.index.lines[line])
        return np.fromiter(map(self._kinds.__getitem__, numbers), np.intp, len(numbers))

    def some_lines(self, phrase: str, kind: Kind) -> list[str]:
        lines = self.index.lines_with(phrase)
        lines = lines[self.kinds(lines) == kind][:_LINES_READ]
        return [self.index.lines[line] for line in lines.tolist()]

    def standing(self, phrase: str) -> Standing:
        index = self.index
        lines = index.lines_with(phrase)
        kinds = self.kinds(lines)
        everywhere = max(int(index.sessions_with(phrase).sum()), 1)

        def share(is_wanted: Bools) -> float:
            return np.count_nonzero(index.mark(index.occurrences(lines[is_wanted]))) / everywhere

        return Standing(
            spoken=share(kinds != Kind.LISTING),
            printed=share((kinds == Kind.OUTPUT) | (kinds == Kind.COMPLAINT)),
            complained=share(kinds == Kind.COMPLAINT),
            run=share(kinds == Kind.COMMAND),
        )


def _commands(line: str) -> Iterator[str]:
    """Each program with its first few plain words and flags, and each long flag alone."""
    yield from _FLAG.findall(line)
    yield from _STATEMENT.findall(line)
    for found in _COMMAND.finditer(line):
        words = found[0].split()
        for start, word in enumerate(words):
            if word in PROGRAMS:
                yield from _openings(words[start : start + _COMMAND_WORDS])


def _openings(words: list[str]) -> Iterator[str]:
    words = list(takewhile(lambda word: word not in FUNCTION_WORDS, words))
    return (" ".join(words[:end]) for end in range(1, len(words) + 1))
