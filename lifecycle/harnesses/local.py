"""What this machine's transcripts add to the logs: their text, and sessions from before them."""

import mmap
import os
from bisect import bisect_left
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from typing import NamedTuple

from lifecycle.harnesses.interface import Harness
from lifecycle.harnesses.registry import HARNESSES, read_visit
from lifecycle.recorder.judge.backlog import Transcript
from lifecycle.recorder.visit import Visit
from lifecycle.workspace.events import Dropout, Entry, Form, Log
from lifecycle.workspace.files import MIB
from lifecycle.workspace.session_ids import public_id, public_model
from lifecycle.workspace.transcripts import RESULT_CHARACTERS, both_ends

_MOST_BYTES_READ = 256 * MIB  # of each agent's past sessions, the newest first
_SESSION_CHARACTERS = 256 * 1024
_START_UP_SECONDS = 10  # by which another tool's line may come before a transcript's first row


class PastSession(NamedTuple):
    """One that our recorder did not see, in which an agent was being given lessons."""

    name: str
    transcript: Transcript
    visit: Visit
    is_logged: bool  # by another tool

    @property
    def line(self) -> Dropout:
        """Its paths are those of this machine."""
        return Dropout(
            ts=self.visit.started,
            session_id=self.name,
            epsilon=0,
            withheld=(),
            matched=tuple(map(Entry, sorted(self.visit.injected))),
            harness=self.transcript.harness,
            model=public_model(self.visit.model) or None,
            past=True,
        )


class LocalTranscripts:
    def __init__(self, root: str) -> None:
        self._paths = [(harness, harness.transcripts(root)) for harness in HARNESSES]

    @cached_property
    def by_session(self) -> dict[str, Transcript]:
        """By public id."""
        found: dict[str, Transcript] = {}
        for harness, paths in self._paths:
            found |= {
                public_id(name): Transcript(harness.NAME, path) for name, path in paths.items()
            }
        return found

    def text_of(self, session: str) -> tuple[str, int] | None:
        """The distinct lines that keywords were matched in, and the bytes read for them."""
        transcript = self.by_session.get(session)
        if transcript is None:
            return None
        lines: dict[str, None] = {}
        size = 0

        def add(text: str) -> None:
            nonlocal size
            for line in (
                both_ends(text, RESULT_CHARACTERS).split("\n") if size < _SESSION_CHARACTERS else ()
            ):
                if line not in lines:
                    lines[line] = None
                    size += len(line)

        with suppress(OSError):
            read_visit(transcript, add)
            return "\n".join(lines), os.path.getsize(transcript.path)
        return None

    def past_lines(self, log: Log) -> list[Dropout]:
        return [session.line for session in self.past_sessions(log, also_logged=False)]

    def past_sessions(self, log: Log, *, also_logged: bool) -> Iterator[PastSession]:
        """From before our recorder first saw that agent here. Later ones were kept from it."""
        if not self.by_session:
            return
        forms = dict(zip(reversed(log.session), reversed(log.form), strict=True))
        form_of = {session: forms[number] for session, number in log.sessions.items()}
        by_others = (Form.HOOK, Form.CORE)
        others_times = sorted(
            time for time, form in zip(log.time, log.form, strict=True) if form in by_others
        )
        wanted = (Form.NONE, *by_others) if also_logged else (Form.NONE,)
        for harness, paths in self._paths:
            form = {name: form_of.get(public_id(name), Form.NONE) for name in paths}
            recorded = [_changed(paths[name]) for name in paths if form[name] == Form.OURS]
            until = min(recorded, default=float("inf"))
            earlier = {
                name: path
                for name, path in paths.items()
                if form[name] in wanted and _changed(path) < until
            }
            for name, visit in _since_the_first_lesson(harness, earlier):
                is_logged = form[name] != Form.NONE
                # Another tool may have logged it under an id of its own.
                next_line = bisect_left(others_times, visit.started - _START_UP_SECONDS)
                overlaps = next_line < len(others_times) and others_times[next_line] <= visit.ended
                if visit.has_reply and (is_logged or not overlaps):
                    yield PastSession(name, Transcript(harness.NAME, paths[name]), visit, is_logged)


def _since_the_first_lesson(harness: Harness, paths: dict[str, str]) -> Iterator[tuple[str, Visit]]:
    """Before that, the agent may have had no injector, and a session says nothing of lessons."""
    newest = []
    size = 0
    for name in sorted(paths, key=lambda name: -_changed(paths[name])):
        with suppress(OSError):
            size += os.path.getsize(paths[name])
            if size > _MOST_BYTES_READ:
                break
            newest.append(name)
    has_begun = False
    for name in reversed(newest):
        with suppress(OSError):
            if has_begun or _holds(paths[name], harness.INJECTION_HEADING):
                visit = harness.read_visit(paths[name])
                has_begun = has_begun or bool(visit.injected)
                if has_begun:
                    yield name, visit


def _changed(path: str) -> float:
    with suppress(OSError):
        return os.path.getmtime(path)
    return 0.0


def _holds(path: str, text: str) -> bool:
    if not os.path.getsize(path):
        return False
    with open(path, "rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        return data.find(text.encode()) >= 0
