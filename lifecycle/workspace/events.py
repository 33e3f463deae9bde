"""Lines of the dropout and trajectory logs. docs/log-formats.md is the contract."""

from collections.abc import Iterable, Iterator
from enum import IntEnum
from itertools import chain
from typing import TypeVar

import msgspec
from msgspec import Struct

from lifecycle.workspace.config import Share
from lifecycle.workspace.files import LogFile, read_runs
from lifecycle.workspace.problems import Ledger
from lifecycle.workspace.times import EARLIEST, LATEST, parse_time


class Form(IntEnum):
    """Who wrote a session's log."""

    NONE = 0  # nobody: only its record exists
    HOOK = 1  # gptme-contrib's hook
    CORE = 2  # gptme's library
    OURS = 3  # our recorder, or another that keeps its contract
    PAST = 4  # nobody at the time: it was read from its transcript
    OTHER = 5  # a recorder that logs both arms, and has not said that it obeys the manifest


class Entry(Struct, frozen=True, gc=False, omit_defaults=True):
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


AnyLine = TypeVar("AnyLine", bound=Line)


def read_lines(files: Iterable[LogFile], kind: type[AnyLine], ledger: Ledger) -> Iterator[AnyLine]:
    decoder = msgspec.json.Decoder(kind, strict=False)
    runs = (rows for file in files for _, rows in read_runs(file, decoder, ledger))
    return chain.from_iterable(runs)
