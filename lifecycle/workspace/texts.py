"""Session text, from journals and transcripts, with injected lessons taken out."""

import glob
import io
import os
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from typing import NamedTuple

from lifecycle.errors import LifecycleError
from lifecycle.workspace import headings
from lifecycle.workspace.config import Config
from lifecycle.workspace.files import MIB, inside, read_bytes
from lifecycle.workspace.library import Library
from lifecycle.workspace.problems import Ledger, Severity
from lifecycle.workspace.records import COUNTED_DAYS, Record, split_journal_path
from lifecycle.workspace.sessions import Sessions
from lifecycle.workspace.text_files import TextFiles, list_text_files
from lifecycle.workspace.times import DAY
from lifecycle.workspace.transcripts import (
    CLAUDE_HEADING,
    GPTME_HEADING,
    RESULT_CHARACTERS,
    both_ends,
    pieces,
    without_harness_text,
)

# Keywords are judged on the newest sessions, up to whichever of these limits comes first.
_MOST_SESSIONS = 5000
_MOST_CHARACTERS = 16 * MIB
_MOST_BYTES_READ = 256 * MIB
_SESSION_CHARACTERS = 64 * 1024
_FILE_LIMIT = 64 * MIB
_TELLING_SESSIONS = 50  # by judgement: with fewer texts, more sessions' counts are better
COUNTED = "\0"  # opens a line that is a counted phrase, and no line of any session

_INJECTION = re.compile(f"{re.escape(CLAUDE_HEADING)}|{re.escape(GPTME_HEADING)}")
_INJECTED_FRAME = ("*Path:", "*Source:", "*Category:", "*Matched", "#")
_SESSION_LEVEL = range(1, 2)  # `#`, in a journal for several sessions


@dataclass
class Texts:
    by_session: dict[int, str] = field(default_factory=dict)
    private: set[int] = field(default_factory=set)  # not committed here, so never quoted
    local: int = 0  # how many are from this machine's transcripts


class _Source(NamedTuple):
    path: str
    heading: str = ""  # of the session's section, if the file is for several


def read_always_loaded(root: str, config: Config, ledger: Ledger) -> dict[str, str]:
    """The files that are in every session's context."""
    texts = {}
    for pattern in config.always_loaded:
        for path in sorted(glob.glob(pattern, root_dir=root)):
            is_a_file = inside(root, path) and os.path.isfile(os.path.join(root, path))
            if is_a_file and ledger.may_quote(path):
                texts[path] = read_bytes(root, path, _FILE_LIMIT).decode(errors="replace")
    return texts


def read_texts(
    root: str,
    config: Config,
    sessions: Sessions,
    library: Library,
    tracked: set[str],
    ledger: Ledger,
    local_text: Callable[[str], tuple[str, int] | None] | None,
) -> Texts:
    """`local_text` gives a session's text from this machine's transcripts, and the bytes read."""
    files = list_text_files(root, config, tracked)
    reader = _Reader(root, library, ledger)
    texts = Texts()
    characters = 0
    bytes_read = 0
    for row in reversed(range(len(sessions))):
        source = _source(files, sessions.ids[row], sessions.records[row])
        is_committed = source is not None and source.path in tracked
        found = local_text(sessions.ids[row]) if local_text and not is_committed else None
        if found:
            texts.local += 1
        elif source:
            found = reader.read(source)
            if found and not is_committed:
                texts.private.add(row)
        if found is None:
            continue
        texts.by_session[row], size = found
        characters += len(texts.by_session[row])
        bytes_read += size
        is_enough = len(texts.by_session) >= _MOST_SESSIONS or characters > _MOST_CHARACTERS
        if is_enough or bytes_read > _MOST_BYTES_READ:
            return texts
    counted = _counted_phrases(sessions)
    is_better = len(texts.by_session) < min(len(counted), _TELLING_SESSIONS)
    return Texts(counted, set(counted)) if is_better else texts


def _counted_phrases(sessions: Sessions) -> dict[int, str]:
    """They stand in for text, and are never mixed with it: no other phrase can be found in them."""
    texts = {}
    recent = int(sessions.time.searchsorted(sessions.newest - COUNTED_DAYS * DAY))
    for row, record in enumerate(sessions.records[recent:], recent):
        if record and record.phrases is not None:
            lines = [COUNTED + phrase.replace("*", "") for phrase in record.phrases]
            texts[row] = "\n".join(lines)
    return texts


class _Reader:
    def __init__(self, root: str, library: Library, ledger: Ledger) -> None:
        self._root = root
        self._ledger = ledger
        self._lesson_lines = cache(lambda: _lines_of_lessons(library))
        self._journals: dict[str, dict[str, str]] = {}
        self._seen: set[_Source] = set()

    def read(self, source: _Source) -> tuple[str, int] | None:
        """A session's text, and the bytes read for it. None if it may not or cannot be used."""
        if source in self._seen or not self._ledger.may_quote(source.path):
            return None
        self._seen.add(source)
        try:
            if source.heading:
                text, size = _read_section(self._root, source, self._journals)
            else:
                text, size = _read(self._root, source.path)
        except LifecycleError as error:
            is_outside = os.path.isabs(source.path)
            message = "A session's text was skipped." if is_outside else str(error)
            self._ledger.add(Severity.NOTE, message)
            return None
        return _without_injections(text, self._lesson_lines)[:_SESSION_CHARACTERS], size


def _source(files: TextFiles, session: str, record: Record | None) -> _Source | None:
    for logged in record.text_paths if record else ():
        logged_file, heading = split_journal_path(logged)
        path = files.find(logged_file)
        if path:
            return _Source(path, heading)
    path = files.by_session.get(session)
    return _Source(path) if path else None


def _read(root: str, path: str) -> tuple[str, int]:
    """A file's text, and its size."""
    data = read_bytes(root, path, _FILE_LIMIT)
    if ".jsonl" not in path:
        return io.TextIOWrapper(io.BytesIO(data), "utf-8-sig", errors="replace").read(), len(data)
    parts = []
    size = 0
    for kind, text in pieces(io.BytesIO(data)):
        parts.append(both_ends(text, RESULT_CHARACTERS) if kind in ("result", "error") else text)
        size += len(parts[-1])
        if size > _SESSION_CHARACTERS:
            break
    return "\n".join(parts), len(data)


def _read_section(
    root: str, source: _Source, journals: dict[str, dict[str, str]]
) -> tuple[str, int]:
    """A session's text, and the bytes read for it. `journals` keeps each file's sections."""
    size = 0
    if source.path not in journals:
        journal, size = _read(root, source.path)
        journals[source.path] = dict(headings.sections(journal, _SESSION_LEVEL))
    return journals[source.path].get(source.heading, ""), size


def _without_injections(text: str, lesson_lines: Callable[[], set[str]]) -> str:
    """Nothing marks the end of an injection. So after one, every line of any lesson goes."""
    if "<system-reminder>" in text:
        text = without_harness_text(text)
    injection = _INJECTION.search(text) if " Lessons" in text else None
    if injection is None:
        return text
    own_lines = [
        line
        for line in text[injection.end() :].splitlines()
        if line.strip() not in lesson_lines() and not line.startswith(_INJECTED_FRAME)
    ]
    return text[: injection.start()] + "\n".join(own_lines)


def _lines_of_lessons(library: Library) -> set[str]:
    lines: set[str] = set()
    for lesson in library.lessons:
        lines.update(map(str.strip, lesson.text.splitlines()))
    return lines
