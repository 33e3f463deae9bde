"""Other tools' rows, with no text, machine path, conversation name or ignored file left in."""

import os
import posixpath
from collections.abc import Sequence
from datetime import UTC, datetime
from functools import cache, cached_property
from typing import NamedTuple

import msgspec
from msgspec.structs import replace

from lifecycle.workspace import git
from lifecycle.workspace.config import Config
from lifecycle.workspace.events import Dropout, Entry, Injection
from lifecycle.workspace.history import read_history
from lifecycle.workspace.identity import UNKNOWN, Identities, identify
from lifecycle.workspace.library import Library, ignored_lessons, load_library
from lifecycle.workspace.matcher import OTHER_ROUTES
from lifecycle.workspace.metrics import MAIN
from lifecycle.workspace.places import suffixes, within
from lifecycle.workspace.records import LABELS, Record, split_journal_path
from lifecycle.workspace.session_ids import public_id, public_model

Row = dict[str, object]
NAMELESS = Entry("elsewhere")  # a private lesson still counts as withheld or injected


class _Journal(NamedTuple):
    path: str
    fragment: str


class Censor:
    def __init__(self, root: str, config: Config) -> None:
        self._root = root
        self._config = config
        self._public_paths: dict[str, str] = {}
        self._shared_entry = cache(self._entry)

    def line(self, line: Dropout | Injection) -> Row:
        line = replace(line, session_id=public_id(str(line.session_id)))
        if isinstance(line, Injection):
            line.lessons = self._entries(line.lessons)
        else:
            line.withheld = self._entries(line.withheld)
            line.matched = line.matched and self._entries(line.matched)
            line.trials = line.trials and self._entries(line.trials)
            line.model = line.model and public_model(line.model)
        return dict(msgspec.to_builtins(line))

    def grades(self, records: Sequence[tuple[str, Record]]) -> list[Row]:
        """Each record comes with the public id of its session."""
        journals = [self._journal(record) for _, record in records]
        paths = [journal.path for journal in journals if journal.path]
        ignored = git.ignored(self._root, paths) if paths else set()
        return [
            self._grade(session, record, "" if journal.path in ignored else "".join(journal))
            for (session, record), journal in zip(records, journals, strict=True)
        ]

    def _grade(self, session: str, record: Record, journal: str) -> Row:
        labels = dict(zip(LABELS, record.labels, strict=True))
        dimensions = {name: value for name, value in record.grades.items() if name != MAIN}
        row: Row = {
            "v": 1,
            "session_id": session,
            "start_time": record.time and datetime.fromtimestamp(record.time, UTC).isoformat(),
            **labels,
            "model": public_model(labels["model"]),
            self._config.grade: record.grades.get(MAIN),
            "grades": dimensions | record.off_scale,  # or the rest would pass for the whole
            "checks": self._checks(record),
            "usage": record.usage,
            "rubric": record.judge.rubric,
            "judge_model": public_model(record.judge.model),
            "journal_path": journal,
            "grader": record.grader,
        }
        return {name: value for name, value in row.items() if value not in (None, "", {})}

    def _checks(self, record: Record) -> Row:
        checks = {self.shared_path(path): check for path, check in record.checks.items()}
        checks.pop("", None)
        return dict(msgspec.to_builtins(checks))

    def _journal(self, record: Record) -> _Journal:
        for logged in record.text_paths:
            path, heading = split_journal_path(logged)
            for ending in suffixes(path) if path.endswith(".md") else ():
                is_a_file = os.path.isfile(os.path.join(self._root, ending))
                if is_a_file and not self._library.submodule_of(ending):
                    return _Journal(ending, f"#{heading}" if heading else "")
        return _Journal("", "")

    def _entries(self, entries: tuple[Entry, ...]) -> tuple[Entry, ...]:
        return tuple(map(self._shared_entry, entries))

    def _entry(self, entry: Entry) -> Entry:
        path = self.shared_path(entry.path)
        if not path:
            return NAMELESS
        return Entry(
            path,
            entry.effective_epsilon,
            entry.matched_by and tuple(map(_bare_route, entry.matched_by)),
        )

    def shared_path(self, logged: str) -> str:
        if logged not in self._public_paths:
            self._public_paths[logged] = self._public_path(logged)
        return self._public_paths[logged]

    def _public_path(self, logged: str) -> str:
        """Empty for a lesson that is not the repository's."""
        position = self._identities[logged]
        if position != UNKNOWN:
            path = self._library.lessons[position].path
            return "" if path in self._ignored else path
        # It may be on a branch that is not checked out just now.
        path = posixpath.normpath(logged.removeprefix(f"{self._root}/"))
        is_in_a_folder = any(within(path, folder) for folder in self._library.folders)
        return path if is_in_a_folder and not git.ignored(self._root, [path]) else ""

    @cached_property
    def _library(self) -> Library:
        return load_library(self._root, self._config)

    @cached_property
    def _identities(self) -> Identities:
        return identify(self._library, read_history(self._root, self._library, []))

    @cached_property
    def _ignored(self) -> set[str]:
        return ignored_lessons(self._root, self._library)


def _bare_route(route: str) -> str:
    """A keyword stays.

    Of another route only the kind does, since its details may be the session's words.
    """
    return next((prefix for prefix in OTHER_ROUTES if route.startswith(prefix)), route)
