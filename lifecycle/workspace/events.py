"""Lines of the dropout and trajectory logs. docs/log-formats.md is the contract."""

import math
from array import array
from collections import defaultdict
from collections.abc import Iterator
from enum import IntEnum
from itertools import chain, count, islice
from typing import NamedTuple

import msgspec
from msgspec import Struct

from lifecycle.workspace.config import Config, Share
from lifecycle.workspace.files import Row, log_files, read_rows
from lifecycle.workspace.problems import Ledger
from lifecycle.workspace.times import parse_time

_BATCH = 2000


class Form(IntEnum):
    """Who wrote a session's log."""

    NONE = 0  # nobody: only its record exists
    HOOK = 1  # gptme-contrib's hook
    CORE = 2  # gptme's library
    OURS = 3  # our recorder, or another that keeps its contract


class Entry(Struct, gc=False):
    path: str
    effective_epsilon: Share | None = None
    matched_by: tuple[str, ...] | None = None


class BundleCoin(Struct, gc=False):
    name: str
    kept: bool
    epsilon: Share


class _Line(Struct, gc=False):
    ts: float | str
    session_id: str | int

    def __post_init__(self) -> None:
        if type(self.ts) is not float or not 0 <= self.ts < 1e11:
            self.ts = parse_time(self.ts)


class Dropout(_Line, gc=False):
    epsilon: Share
    withheld: tuple[Entry, ...]
    matched: tuple[Entry, ...] | None = None  # kept; absent in the form that gptme-contrib's hook writes
    trials: tuple[Entry, ...] = ()
    bundle: BundleCoin | None = None
    category: str | None = None
    harness: str | None = None
    model: str | None = None


class Injection(_Line, gc=False):
    lessons: tuple[Entry, ...]


class Context(NamedTuple):
    """What a recorder knew at a session's start."""

    recommended_category: str | None
    model: str | None
    harness: str | None


class Log:
    """Both logs as columns, in the order read. Lines are dropped once decoded, so memory holds only numbers."""

    def __init__(self) -> None:
        self.sessions: dict[str, int] = defaultdict(count().__next__)
        self.paths: dict[str, int] = defaultdict(count().__next__)
        self.routes: dict[tuple[str, ...] | None, int] = defaultdict(count().__next__)
        # For each line. An injection has no rate, and a line's withheld entries come before its kept ones.
        self.session, self.form, self.entries, self.withheld = array("q"), array("q"), array("q"), array("q")
        self.time, self.rate = array("d"), array("d")
        # For each entry.
        self.path, self.route, self.own_rate = array("q"), array("q"), array("d")
        # By session id.
        self.contexts: dict[str, Context] = {}
        self.bundles: dict[str, BundleCoin] = {}
        self.trials: dict[str, list[Entry]] = defaultdict(list)

    def add_dropouts(self, lines: list[Dropout]) -> None:
        ids = self._add(lines, [line.withheld + (line.matched or ()) for line in lines])
        self.rate.extend([line.epsilon for line in lines])
        self.withheld.extend([len(line.withheld) for line in lines])
        self.form.extend([Form.HOOK if line.matched is None else _form(line) for line in lines])
        for session, line in zip(ids, lines, strict=True):
            if line.category or line.model or line.harness:
                self.contexts.setdefault(session, Context(line.category, line.model, line.harness))
            if line.bundle:
                self.bundles.setdefault(session, line.bundle)
            if line.trials:
                self.trials[session] += line.trials

    def add_injections(self, lines: list[Injection]) -> None:
        self._add(lines, [line.lessons for line in lines])
        self.rate.extend([math.nan] * len(lines))
        self.withheld.extend([0] * len(lines))
        self.form.extend([Form.HOOK] * len(lines))

    def _add(self, lines: list[Dropout] | list[Injection], by_line: list[tuple[Entry, ...]]) -> list[str]:
        ids, entries = [str(line.session_id).strip().lower() for line in lines], list(chain.from_iterable(by_line))
        paths, routes = self.paths, self.routes
        self.session.extend(map(self.sessions.__getitem__, ids))
        self.time.extend([float(line.ts) for line in lines])
        self.entries.extend(map(len, by_line))
        self.path.extend([paths[entry.path] for entry in entries])
        self.route.extend([routes[entry.matched_by] for entry in entries])
        self.own_rate.extend([math.nan if e.effective_epsilon is None else e.effective_epsilon for e in entries])
        return ids


def _form(line: Dropout) -> Form:
    first = (line.withheld or line.matched or (None,))[0]
    return Form.OURS if line.harness or (first and first.matched_by is not None) else Form.CORE


def read_log(root: str, config: Config, ledger: Ledger) -> Log:
    log = Log()
    for dropouts in _batches(root, config.dropout_dir, Dropout, ledger):
        log.add_dropouts(dropouts)
    for injections in _batches(root, config.trajectory_dir, Injection, ledger):
        log.add_injections(injections)
    return log


def _batches(root: str, folder: str, kind: type[Row], ledger: Ledger) -> Iterator[list[Row]]:
    decoder = msgspec.json.Decoder(kind, strict=False)
    rows = (row for path in log_files(root, folder) for _, row in read_rows(root, path, decoder, ledger))
    while batch := list(islice(rows, _BATCH)):
        yield batch
