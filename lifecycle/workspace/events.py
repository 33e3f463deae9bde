"""Lines of the dropout and trajectory logs. docs/log-formats.md is the contract."""

from collections import defaultdict

import msgspec
from msgspec import Struct

from lifecycle.workspace.config import Config, Share
from lifecycle.workspace.files import log_files, read_rows
from lifecycle.workspace.problems import Ledger
from lifecycle.workspace.times import parse_time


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
    time: float = msgspec.field(default=0, name="(seconds)")  # `ts` in seconds; no log has this key

    def __post_init__(self) -> None:
        ts = self.ts
        self.time = ts if type(ts) is float and 0 <= ts < 1e11 else parse_time(ts)


class Dropout(_Line, kw_only=True, gc=False):
    epsilon: Share
    withheld: tuple[Entry, ...]
    matched: tuple[Entry, ...] | None = None  # kept; absent in the form that gptme-contrib's hook writes
    trials: tuple[Entry, ...] = ()
    bundle: BundleCoin | None = None
    category: str | None = None
    harness: str | None = None
    model: str | None = None


class Injection(_Line, kw_only=True, gc=False):
    lessons: tuple[Entry, ...]


Event = Dropout | Injection


def read_events(root: str, config: Config, ledger: Ledger) -> dict[str, list[Event]]:
    """Each session's lines in order of time, dropout first on a tie."""
    sessions: dict[str, list[Event]] = defaultdict(list)
    for folder, kind in ((config.dropout_dir, Dropout), (config.trajectory_dir, Injection)):
        decoder: msgspec.json.Decoder[Event] = msgspec.json.Decoder(kind, strict=False)
        for path in log_files(root, folder):
            for _, event in read_rows(root, path, decoder, ledger):
                sessions[str(event.session_id).strip().lower()].append(event)
    for events in sessions.values():
        events.sort(key=_time)
    return sessions


def _time(event: Event) -> float:
    return event.time
