"""Copies other tools' logs and records to where the recorder's own logs wait."""

import glob
import os
import time
from collections.abc import Iterator, Sequence
from functools import cached_property

from lifecycle.recorder import opt_outs
from lifecycle.recorder.session import remembered_sessions
from lifecycle.sharing.bookmarks import Bookmarks
from lifecycle.sharing.privacy import Censor, Row
from lifecycle.sharing.published import published_files
from lifecycle.workspace import places, unsynced
from lifecycle.workspace.config import Config
from lifecycle.workspace.events import Dropout, Injection, read_lines
from lifecycle.workspace.files import LOG_LIMIT, LogFile, log_files, read_bytes
from lifecycle.workspace.joining import join
from lifecycle.workspace.problems import Ledger
from lifecycle.workspace.records import COLLECTED, Record, by_authority, read_records
from lifecycle.workspace.session_ids import public_id
from lifecycle.workspace.unsynced import Kind

EXPORTS = (
    "recorded"  # the folder, within each of the tree's log folders, that `collect --commit` writes
)
_ROWS_AT_ONCE = 20_000  # so that a long backlog is never in memory as a whole


def gather(root: str, config: Config, ledger: Ledger, sources: Sequence[str] = ()) -> int:
    """Returns how many records were new or changed. The caller holds the lock of `sync`."""
    copier = _Copier(root, config, ledger)
    copier.copy_log("coins", config.dropout_dir, Dropout)
    copier.copy_log("injections", config.trajectory_dir, Injection)
    copier.copy_grades()
    return copier.collect_records(_record_files(sources or _usual_sources(root)))


class _Copier:
    def __init__(self, root: str, config: Config, ledger: Ledger) -> None:
        self.root = root
        self.config = config
        self.ledger = ledger
        self.bookmarks = Bookmarks(root)
        self.censor = Censor(root, config)
        self._off_periods = opt_outs.past_periods(root)

    def copy_log(self, kind: Kind, folder: str, form: type[Dropout] | type[Injection]) -> None:
        rows = []
        for file in self._added_parts(folder):
            lines: Iterator[Dropout | Injection] = read_lines([file], form, self.ledger)
            for line in lines:
                self.bookmarks.sessions.add(str(line.session_id))
                if file.name not in self._already_shared:
                    self._heed_off(str(line.session_id), float(line.ts))
                    rows.append(self.censor.line(line))
            if len(rows) > _ROWS_AT_ONCE:
                unsynced.append(self.root, kind, rows)
                rows = []
        self._store(kind, rows)

    def copy_grades(self) -> None:
        files = [
            file
            for file in self._added_parts(self.config.grades_dir)
            if file.name not in self._already_shared
        ]
        records = list(read_records(files, self.config, self.ledger))
        # A copy has neither to join by.
        if any(record.transcript or record.name for record in records):
            by_session = list(join(records, self._logged, Ledger()).items())
        else:
            by_session = [(public_id(record.id), record) for record in records]
        self._store("grades", self._grades(by_session))

    def collect_records(self, paths: list[str]) -> int:
        files = []
        for path in paths:
            if self.bookmarks.has_changed(path):
                lines = self.bookmarks.changed_lines(path, read_bytes(self.root, path, LOG_LIMIT))
                files.append(LogFile(path.removeprefix(f"{self.root}/"), lines))
        if not files:
            return 0
        logged = set(self._logged.values())
        ours = []
        for session, record in join(
            read_records(files, self.config, self.ledger), self._logged, self.ledger
        ).items():
            if session in logged or self._is_from_here(record):
                record.grader = COLLECTED
                ours.append((session, record))
        self._store("grades", [row | {"stored_at": time.time()} for row in self._grades(ours)])
        return len(ours)

    def _grades(self, records: list[tuple[str, Record]]) -> list[Row]:
        for session, record in records:
            self._heed_off(session, record.time or 0)
        return self.censor.grades(records)

    def _heed_off(self, session: str, moment: float) -> None:
        """Another tool logs a session whether or not we are off. Its times may be whole seconds."""
        if any(int(since) <= moment <= until for since, until in self._off_periods):
            opt_outs.mark(self.root, session, "private")

    def _store(self, kind: Kind, rows: list[Row]) -> None:
        """In this order, a crash repeats rows, which `sync` drops, and loses none."""
        private = opt_outs.marked(self.root, "private")
        unsynced.append(self.root, kind, [row for row in rows if row["session_id"] not in private])
        self.bookmarks.save()

    def _is_from_here(self, record: Record) -> bool:
        """A store outside the workspace has other projects' sessions, which we may not publish."""
        if not os.path.isabs(record.file):
            return True
        return os.path.isabs(record.project) and places.within(
            os.path.realpath(record.project), self.root
        )

    def _added_parts(self, folder: str) -> Iterator[LogFile]:
        for path in log_files(self.root, folder):
            full_path = os.path.join(self.root, path)
            if not places.within(path, f"{folder}/{EXPORTS}") and self.bookmarks.has_changed(
                full_path
            ):
                yield LogFile(
                    path,
                    self.bookmarks.added_part(full_path, read_bytes(self.root, path, LOG_LIMIT)),
                )

    @cached_property
    def _logged(self) -> dict[str | int, str]:
        """The public id of each session that was logged here, by its spelling."""
        spellings = [*self.bookmarks.sessions, *remembered_sessions(self.root)]
        return {spelling: public_id(spelling) for spelling in spellings}

    @cached_property
    def _already_shared(self) -> set[str]:
        return published_files(self.root, self.config)


def _usual_sources(root: str) -> list[str]:
    data = os.environ.get("XDG_DATA_HOME") or os.path.expanduser("~/.local/share")
    return [
        os.environ.get("GPTME_SESSIONS_DIR") or f"{data}/gptme-sessions",
        f"{root}/state/sessions",
    ]


def _record_files(sources: Sequence[str]) -> list[str]:
    files = []
    for source in map(os.path.realpath, sources):
        pattern = os.path.join(glob.escape(source), "session-records*.jsonl*")
        files += [source] if os.path.isfile(source) else by_authority(glob.glob(pattern))
    return files
