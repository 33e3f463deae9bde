"""Lines of the dropout and trajectory logs. docs/log-formats.md is the contract."""

import math
from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from enum import IntEnum
from itertools import chain, count, islice
from typing import NamedTuple, TypeVar

import msgspec
from msgspec import Struct

from lifecycle.workspace.config import Config, Share
from lifecycle.workspace.files import LogFile, log_files, read_files, read_rows
from lifecycle.workspace.problems import Ledger
from lifecycle.workspace.session_ids import public_id
from lifecycle.workspace.stored import StoredLogs
from lifecycle.workspace.times import EARLIEST, LATEST, parse_time
from lifecycle.workspace.unsynced import Kind

_BATCH = 2000
_OUR_HARNESSES = ("claude-code", "gptme")  # our recorder writes `trials` only where there are any


class Form(IntEnum):
    """Who wrote a session's log."""

    NONE = 0  # nobody: only its record exists
    HOOK = 1  # gptme-contrib's hook
    CORE = 2  # gptme's library
    OURS = 3  # our recorder, or another that keeps its contract
    PAST = 4  # nobody at the time: it was read from its transcript
    OTHER = 5  # a recorder that logs both arms, and has not said that it obeys the manifest


class Entry(Struct, gc=False, omit_defaults=True):
    path: str
    effective_epsilon: Share | None = None
    matched_by: tuple[str, ...] | None = None


class BundleCoin(Struct, gc=False):
    name: str
    kept: bool
    epsilon: Share


class Line(Struct, gc=False, omit_defaults=True):
    ts: float | str
    session_id: str | int

    def __post_init__(self) -> None:
        if type(self.ts) is not float or not EARLIEST <= self.ts < LATEST:
            self.ts = parse_time(self.ts)


class Dropout(Line, gc=False):
    epsilon: Share
    withheld: tuple[Entry, ...]
    matched: tuple[Entry, ...] | None = (
        None  # kept; absent in the form that gptme-contrib's hook writes
    )
    trials: tuple[Entry, ...] | None = None  # absent if its recorder does not count them
    bundle: BundleCoin | None = None
    run: str | None = None  # sessions of one run share the coins of their native lessons
    past: bool = False
    category: str | None = None
    obeys_category: bool = True
    harness: str | None = None
    model: str | None = None


class Injection(Line, gc=False):
    lessons: tuple[Entry, ...]
    guarded: bool = (
        False  # our recorder showed the guard rails in this session, whatever the hook withheld
    )


class Context(NamedTuple):
    """What a recorder knew at a session's start."""

    recommended_category: str | None
    model: str | None
    harness: str | None


class PublicIds(dict[str | int, str]):
    """Each id as it was spelled in a log, with its public form."""

    def __missing__(self, spelling: str | int) -> str:
        self[spelling] = public_id(str(spelling))
        return self[spelling]


Key = TypeVar("Key")


def _numbering() -> dict[Key, int]:
    """It gives each new key the next number."""
    return defaultdict(count().__next__)


class Log:
    """Both logs as columns, in the order read. So memory holds numbers, and no line."""

    def __init__(self) -> None:
        self.sessions: dict[str, int] = _numbering()
        self.paths: dict[str, int] = _numbering()
        self.routes: dict[tuple[str, ...] | None, int] = _numbering()
        # For each line:
        self.session = array("q")
        self.time = array("d")
        self.form = array("q")
        self.rate = array("d")  # NaN for an injection
        self.entries = array("q")  # how many
        self.withheld = array("q")  # how many of those, which come before the kept ones
        # For each entry:
        self.path = array("q")
        self.route = array("q")
        self.own_rate = array("d")  # NaN where the line's applies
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

    def add_dropouts(self, lines: list[Dropout]) -> None:
        ids = self._add(lines, [line.withheld + (line.matched or ()) for line in lines])
        self.rate.extend([line.epsilon for line in lines])
        self.withheld.extend([len(line.withheld) for line in lines])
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
        self.form.extend(forms)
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
        self.rate.extend([math.nan] * len(lines))
        self.withheld.extend([0] * len(lines))
        self.form.extend([Form.HOOK] * len(lines))

    def _add(self, lines: Sequence[Line], entries_by_line: list[tuple[Entry, ...]]) -> list[str]:
        """Returns the session of each line."""
        sessions = [self.public_ids[line.session_id] for line in lines]
        self.session.extend(map(self.sessions.__getitem__, sessions))
        self.time.extend([float(line.ts) for line in lines])
        self.entries.extend(map(len, entries_by_line))
        entries = list(chain.from_iterable(entries_by_line))
        self.path.extend([self.paths[entry.path] for entry in entries])
        self.route.extend([self.routes[entry.matched_by] for entry in entries])
        rates = [entry.effective_epsilon for entry in entries]
        self.own_rate.extend([math.nan if rate is None else rate for rate in rates])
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


AnyLine = TypeVar("AnyLine", bound=Line)


def read_log(root: str, config: Config, stored: StoredLogs, ledger: Ledger) -> Log:
    log = Log()

    def batches(folder: str, kind: Kind, form: type[AnyLine]) -> Iterator[list[AnyLine]]:
        lines = read_lines(read_files(root, log_files(root, folder)), form, ledger)
        if stored.exist:
            lines = _union(lines, read_lines(stored.files(kind), form, ledger), log.public_ids)
        return iter(lambda: list(islice(lines, _BATCH)), [])

    for dropouts in batches(config.dropout_dir, "coins", Dropout):
        log.add_dropouts(dropouts)
    log.recognise_recorders()
    for injections in batches(config.trajectory_dir, "injections", Injection):
        log.add_injections(injections)
    return log


def read_lines(files: Iterable[LogFile], kind: type[AnyLine], ledger: Ledger) -> Iterator[AnyLine]:
    decoder = msgspec.json.Decoder(kind, strict=False)
    for file in files:
        for _, line in read_rows(file, decoder, ledger):
            yield line


def _union(
    in_tree: Iterator[AnyLine], outside: Iterator[AnyLine], ids: PublicIds
) -> Iterator[AnyLine]:
    """`sync` copies lines out of the tree, and `collect --commit` into it. Each counts once."""
    seen = set()
    for line in in_tree:
        seen.add((ids[line.session_id], line.ts))
        yield line
    for line in outside:
        if not seen or (ids[line.session_id], line.ts) not in seen:
            yield line
