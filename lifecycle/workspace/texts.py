"""Session text, from journals and transcripts, with injected lessons taken out."""

import codecs
import glob
import io
import os
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache, cached_property
from typing import NamedTuple

from lifecycle.errors import LifecycleError
from lifecycle.text import BOM, count, quote
from lifecycle.workspace import git, headings
from lifecycle.workspace.config import Config
from lifecycle.workspace.files import MIB, inside, read_bytes
from lifecycle.workspace.journals import FOLDER, join_journals
from lifecycle.workspace.library import Library
from lifecycle.workspace.problems import Ledger, Severity
from lifecycle.workspace.records import COUNTED_DAYS, split_journal_path
from lifecycle.workspace.session_text import Layer, SessionText
from lifecycle.workspace.sessions import Sessions
from lifecycle.workspace.text_files import TextFiles, list_text_files
from lifecycle.workspace.times import DAY
from lifecycle.workspace.transcript_files import is_transcript, parse_transcript
from lifecycle.workspace.transcripts import CLAUDE_HEADING, GPTME_HEADING, without_harness_text

# Keywords are judged on the newest sessions, up to whichever of these limits comes first.
_MOST_SESSIONS = 5000
_MOST_CHARACTERS = 64 * MIB
_MOST_BYTES_READ = 512 * MIB
_SKIPPED_NAMED = 20
_FILE_LIMIT = 64 * MIB
_TELLING_SESSIONS = 50  # by judgement: with fewer texts, more sessions' counts are better

_INJECTION = re.compile(f"{re.escape(CLAUDE_HEADING)}|{re.escape(GPTME_HEADING)}")
_INJECTED_FRAME = ("*Path:", "*Source:", "*Category:", "*Matched", "#")
_LAYERS = {"system": Layer.OUTPUT, "reply": Layer.REPLIES}  # by the kind of a transcript's piece
_SESSION_LEVEL = range(1, 2)  # `#`, in a journal for several sessions


@dataclass
class Texts:
    by_session: dict[int, SessionText] = field(default_factory=dict)
    private: set[int] = field(default_factory=set)  # not committed here, so never quoted
    local: set[int] = field(default_factory=set)  # from this machine's transcripts
    committed_transcripts: int = 0
    is_counted: bool = False  # each line is a phrase that was counted, and no line of the session

    @property
    def is_verbatim(self) -> bool:
        """Mostly transcripts, which have all that a matcher saw. A journal only tells of it."""
        return len(self.local) + self.committed_transcripts > len(self.by_session) / 2


Read = tuple[SessionText, int]  # a session's text, and the bytes that were read for it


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
    ledger: Ledger,
    local_text: Callable[[str], Read | None] | None,
) -> Texts:
    """`local_text` gives a session's text from this machine's transcripts."""
    tracked = git.tracked_files(root)
    sources = _Sources(list_text_files(root, config, tracked), sessions)
    reader = _Reader(root, library, ledger)
    texts = Texts()
    characters = 0
    bytes_read = 0
    for row in reversed(range(len(sessions))):
        own = sources.of(row)
        is_committed = bool(own) and own[0].path in tracked
        found = local_text(sessions.ids[row]) if local_text and not is_committed else None
        if found:
            texts.local.add(row)
        elif own:
            found = reader.read(own)
            if found and not is_committed:
                texts.private.add(row)
            texts.committed_transcripts += bool(found) and is_transcript(own[0].path)
        if found is None:
            continue
        texts.by_session[row], size = found
        characters += texts.by_session[row].characters
        bytes_read += size
        is_enough = len(texts.by_session) >= _MOST_SESSIONS or characters > _MOST_CHARACTERS
        if is_enough or bytes_read > _MOST_BYTES_READ:
            return texts
    counted = _counted_phrases(sessions)
    is_better = len(texts.by_session) < min(len(counted), _TELLING_SESSIONS)
    return Texts(counted, set(counted), is_counted=True) if is_better else texts


def _counted_phrases(sessions: Sessions) -> dict[int, SessionText]:
    """They stand in for text, and are never mixed with it: no other phrase can be found in them."""
    texts = {}
    recent = int(sessions.time.searchsorted(sessions.newest - COUNTED_DAYS * DAY))
    for row, record in enumerate(sessions.records[recent:], recent):
        if record and record.phrases is not None:
            lines = [phrase.replace("*", "") for phrase in record.phrases]
            texts[row] = SessionText("\n".join(lines))
    return texts


@dataclass(frozen=True)
class _Sources:
    files: TextFiles
    sessions: Sessions

    def of(self, row: int) -> list[_Source]:
        """One, unless a session wrote several journals."""
        record = self.sessions.records[row]
        for logged in record.text_paths if record else ():
            logged_file, heading = split_journal_path(logged)
            path = self.files.find(logged_file)
            if path:
                return [_Source(path, heading)]
        path = self.files.by_session.get(self.sessions.ids[row])
        if path:
            return [_Source(path)]
        return [_Source(path) for path in self._journals.get(row, ()) if self.files.find(path)]

    @cached_property
    def _journals(self) -> dict[int, list[str]]:
        """The committed ones that no record names."""
        unnamed = {path for path in self.files.tracked if path.startswith(FOLDER)}
        for record in filter(None, self.sessions.records if unnamed else ()):
            for logged in record.text_paths:
                unnamed.discard(FOLDER + split_journal_path(logged)[0].rpartition(FOLDER)[2])
        paths = sorted(path for path in unnamed if path.endswith(".md"))
        return join_journals(paths, self.sessions) if paths else {}


class _Reader:
    def __init__(self, root: str, library: Library, ledger: Ledger) -> None:
        self._root = root
        self._ledger = ledger
        self._lesson_lines = cache(lambda: _lines_of_lessons(library))
        self._sections: dict[str, dict[str, str]] = {}  # of each journal for several sessions
        self._seen: set[_Source] = set()
        self._skipped = 0

    def read(self, sources: list[_Source]) -> Read | None:
        """None if they may not or cannot be used."""
        sources = [item for item in sources if self._ledger.may_quote(item.path)]
        if not sources or sources[0] in self._seen:
            return None
        self._seen.add(sources[0])
        try:
            if is_transcript(sources[0].path):
                return self._transcript(sources[0].path)
            texts, sizes = zip(*map(self._journal, sources), strict=True)
        except LifecycleError as error:
            self._note_skipped(sources[0].path, str(error))
            return None
        return SessionText(_without_injections("\n".join(texts), self._lesson_lines)), sum(sizes)

    def _note_skipped(self, path: str, message: str) -> None:
        is_outside = os.path.isabs(path)
        self._skipped += 1
        if self._skipped <= _SKIPPED_NAMED:
            discreet = "Text of a session outside the repository was skipped."
            self._ledger.add(Severity.NOTE, discreet if is_outside else message)

    def _bytes(self, path: str) -> bytes:
        data = read_bytes(self._root, path, _FILE_LIMIT)
        if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
            raise LifecycleError(f"{quote(f'{path}:1')} is not UTF-8. Save the file as UTF-8.")
        return data

    def _transcript(self, path: str) -> Read | None:
        """None if it has no message. An empty text would pass for one in which nothing came up."""
        data = self._bytes(path)
        pieces, broken_lines = parse_transcript(data)
        if broken_lines:
            self._note_skipped(path, _broken_rows(path, broken_lines))
        elif not pieces:
            self._note_skipped(path, f"{quote(path)} was skipped: it has no message that we know.")
        if not pieces:
            return None
        session = SessionText()
        has_begun = False  # what comes before is the system prompt, which is never matched
        for kind, whole in pieces:
            text = _without_injections(whole, self._lesson_lines)
            has_begun = has_begun or kind != "system"
            if kind in ("result", "error"):
                session.add_result(text)
            elif has_begun:
                session.add(text, _LAYERS.get(kind, Layer.MATCHED))
        return session, len(data)

    def _journal(self, source: _Source) -> tuple[str, int]:
        """Its text, and the bytes read for it."""
        if source.heading and source.path in self._sections:
            return self._sections[source.path].get(source.heading, ""), 0
        data = self._bytes(source.path)
        text = data.decode(errors="replace").removeprefix(BOM)
        if source.heading:
            text = io.StringIO(text, newline=None).read()  # with any line ending as a newline
            self._sections[source.path] = dict(headings.sections(text, _SESSION_LEVEL))
            text = self._sections[source.path].get(source.heading, "")
        return text, len(data)


def _broken_rows(path: str, lines: list[int]) -> str:
    message = f"{quote(f'{path}:{lines[0]}')} was skipped: it is not a JSON object"
    if len(lines) > 1:
        message += f", like {count(len(lines) - 1, 'later line')} of that transcript"
    return f"{message}."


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
