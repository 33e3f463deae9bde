"""Both logs as columns of numbers, so that memory holds no line."""

import math
import sys
from array import array
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import chain
from operator import attrgetter
from typing import NamedTuple, TypeVar

from lifecycle.workspace.events import BundleCoin, Dropout, Entry, Form, Injection, Line
from lifecycle.workspace.session_ids import public_id

_OUR_HARNESSES = ("claude-code", "gptme")  # up to version 0.4 they wrote no empty `trials`

Key = TypeVar("Key")


class Context(NamedTuple):
    """What a recorder knew at a session's start."""

    recommended_category: str | None
    model: str | None
    harness: str | None


class PublicIds(dict[str | int, str]):
    """Each id as it was spelled in a log, with its public form."""

    def __missing__(self, spelling: str | int) -> str:
        public = public_id(str(spelling))
        self[spelling] = str(spelling) if public == spelling else public  # one string for both
        return self[spelling]


class Numbering(dict[Key, int]):
    """It gives each new key the next number."""

    def __missing__(self, key: Key) -> int:
        return self.setdefault(key, len(self))

    def numbers(self, keys: Iterable[Key]) -> Iterable[int]:
        return map(self.__getitem__, keys)


class DistinctEntries(Numbering[Entry]):
    """There are many, from few paths and keywords, so each of those is held once."""

    def __missing__(self, entry: Entry) -> int:
        routes = entry.matched_by and tuple(map(sys.intern, entry.matched_by))
        return super().__missing__(Entry(sys.intern(entry.path), entry.effective_epsilon, routes))


class Log:
    """Lines are in the order in which they were added."""

    def __init__(self) -> None:
        self.sessions: Numbering[str] = Numbering()
        self.distinct_entries = DistinctEntries()
        # For each line:
        self.session = array("i")
        self.time = array("d")
        self.form = array("b")
        self.rate = array("d")  # NaN for an injection
        self.entries = array("i")  # how many
        self.withheld = array("i")  # how many of those, which come before the kept ones
        # For each entry of each line:
        self.entry = array("i")
        # By session id:
        self.public_ids = PublicIds()
        self.gated: set[str] = set()  # where the recorder obeyed `session_categories`
        self.guarded: set[str] = set()
        self.counting_trials: set[str] = set()
        self.contexts: dict[str, Context] = {}
        self.bundles: dict[str, BundleCoin] = {}
        self.runs: dict[str, str] = {}
        self.trials: dict[str, list[Entry]] = defaultdict(list)
        # By `harness`:
        self._lines_of_others: dict[str | None, list[int]] = defaultdict(list)
        self._naming_withheld_keywords: set[str | None] = set()

    @property
    def paths(self) -> list[str]:
        """That of each distinct entry."""
        return [entry.path for entry in self.distinct_entries]

    def add_dropouts(self, lines: list[Dropout]) -> None:
        ids = self._add(lines, [line.withheld + (line.matched or ()) for line in lines])
        self.rate.fromlist([line.epsilon for line in lines])
        self.withheld.fromlist([len(line.withheld) for line in lines])
        self._add_forms(lines)
        for session, line in zip(ids, lines, strict=True):
            if line.category or line.model or line.harness:
                self._add_context(session, line)
            if line.bundle:
                self.bundles.setdefault(session, line.bundle)
            if line.run:
                self.runs.setdefault(session, line.run)
            if line.trials is not None or line.harness in _OUR_HARNESSES:
                self.counting_trials.add(session)
            if line.trials:
                self.trials[session] += line.trials

    def _add_forms(self, lines: list[Dropout]) -> None:
        first = len(self.form)
        forms = list(map(_form, lines))
        self.form.frombytes(bytes(forms))
        if Form.OTHER not in forms:
            return
        for position, (line, form) in enumerate(zip(lines, forms, strict=True), first):
            if form == Form.OTHER:
                self._lines_of_others[line.harness].append(position)
                if line.withheld and line.withheld[0].matched_by is not None:
                    self._naming_withheld_keywords.add(line.harness)

    def recognise_recorders(self) -> None:
        """One that names keywords in both arms keeps our contract, which few of its lines show."""
        for harness in self._naming_withheld_keywords:
            for position in self._lines_of_others[harness]:
                self.form[position] = Form.OURS

    def _add_context(self, session: str, line: Dropout) -> None:
        """What was said first stands. An agent may name its model only on a later line."""
        category, model, harness = self.contexts.get(session, (None, None, None))
        self.contexts[session] = Context(
            category or line.category, model or line.model, harness or line.harness
        )
        if line.category and line.obeys_category:
            self.gated.add(session)

    def add_injections(self, lines: list[Injection]) -> None:
        self.guarded.update(self.public_ids[line.session_id] for line in lines if line.guarded)
        lines = [line for line in lines if line.lessons or not line.guarded]
        self._add(lines, [line.lessons for line in lines])
        self.rate += array("d", [math.nan]) * len(lines)
        self.withheld += array("i", [0]) * len(lines)
        self.form += array("b", [Form.HOOK]) * len(lines)

    def take_injections_from(self, other: "Log") -> None:
        """`other` has only those, and was read apart from this one."""
        self.public_ids.update(other.public_ids)
        self.guarded |= other.guarded
        sessions = list(self.sessions.numbers(other.sessions))
        entries = list(self.distinct_entries.numbers(other.distinct_entries))
        self.session.extend(map(sessions.__getitem__, other.session))
        self.entry.extend(map(entries.__getitem__, other.entry))
        self.time += other.time
        self.form += other.form
        self.rate += other.rate
        self.entries += other.entries
        self.withheld += other.withheld

    def _add(self, lines: Sequence[Line], entries_by_line: list[tuple[Entry, ...]]) -> list[str]:
        """Returns the session of each line."""
        sessions = list(map(self.public_ids.__getitem__, map(attrgetter("session_id"), lines)))
        self.session.fromlist(list(self.sessions.numbers(sessions)))
        self.time.fromlist(list(map(attrgetter("ts"), lines)))
        self.entries.fromlist(list(map(len, entries_by_line)))
        self.entry.fromlist(
            list(self.distinct_entries.numbers(chain.from_iterable(entries_by_line)))
        )
        return sessions


def _form(line: Dropout) -> Form:
    if line.past:
        return Form.PAST
    if line.matched is None:
        return Form.HOOK
    if line.trials is not None or line.harness in _OUR_HARNESSES:
        return Form.OURS
    entries = line.withheld or line.matched
    names_keywords = entries and entries[0].matched_by is not None
    return Form.OTHER if line.harness or names_keywords else Form.CORE
