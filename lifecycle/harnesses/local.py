"""What this machine's transcripts add to the logs: their text, and sessions from before them."""

import math
import os
from bisect import bisect_left
from collections.abc import Iterator, Set
from contextlib import suppress
from functools import cached_property
from typing import NamedTuple

from lifecycle.harnesses.hooked import holds
from lifecycle.harnesses.interface import Harness
from lifecycle.harnesses.registry import HARNESSES, read_visit
from lifecycle.recorder import opt_outs
from lifecycle.recorder.judge.backlog import Transcript
from lifecycle.recorder.visit import Visit
from lifecycle.workspace.events import Dropout, Entry, Form
from lifecycle.workspace.files import MIB
from lifecycle.workspace.log_table import Log
from lifecycle.workspace.session_ids import public_id, public_model
from lifecycle.workspace.session_text import SessionText

_MOST_BYTES_READ = 256 * MIB  # of each agent's past sessions, the newest first
_OTHER_TOOLS = (Form.HOOK, Form.CORE)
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
    def __init__(self, root: str, *, without: Set[str] = frozenset()) -> None:
        """Private sessions are left out, and so are those whose public ids are in `without`."""
        left_out = opt_outs.marked(root, "private") | without
        off_since = opt_outs.off_since(root) or math.inf
        self._paths: list[tuple[Harness, dict[str, str]]] = []
        for harness in HARNESSES:
            paths = {}
            for name, path in harness.transcripts(root).items():
                if public_id(name) not in left_out and _changed(path) < off_since:
                    paths[name] = path
            self._paths.append((harness, paths))

    @cached_property
    def by_session(self) -> dict[str, Transcript]:
        """By public id."""
        found = {}
        for harness, paths in self._paths:
            for name, path in paths.items():
                found[public_id(name)] = Transcript(harness.NAME, path)
        return found

    def text_of(self, session: str) -> tuple[SessionText, int] | None:
        """The distinct lines that keywords were matched in, and the bytes read for them."""
        transcript = self.by_session.get(session)
        if transcript is None:
            return None
        text = SessionText()
        with suppress(OSError):
            read_visit(transcript, text.add_result)
            return text, os.path.getsize(transcript.path)
        return None

    def past_lines(self, log: Log) -> list[Dropout]:
        return [session.line for session in self.past_sessions(log, also_logged=False)]

    def past_sessions(self, log: Log, *, also_logged: bool) -> Iterator[PastSession]:
        """From before our recorder first saw that agent here. Later ones were kept from it."""
        if not self.by_session:
            return
        logged = _Logged(log)
        wanted = (Form.NONE, *_OTHER_TOOLS) if also_logged else (Form.NONE,)
        for harness, paths in self._paths:
            forms = {name: logged.form_of(name) for name in paths}
            recorded = [_changed(paths[name]) for name in paths if forms[name] == Form.OURS]
            until = min(recorded, default=math.inf)
            earlier = {}
            for name, path in paths.items():
                if forms[name] in wanted and _changed(path) < until:
                    earlier[name] = path
            for name, visit in _since_the_first_lesson(harness, earlier):
                is_logged = forms[name] != Form.NONE
                if visit.reached_the_model and (is_logged or not logged.may_have(visit)):
                    yield PastSession(name, Transcript(harness.NAME, paths[name]), visit, is_logged)


def changed_since(root: str, moment: float) -> Iterator[str]:
    """The names of the sessions whose transcripts have been written to since then."""
    for harness in HARNESSES:
        for name, path in harness.transcripts(root).items():
            if _changed(path) >= moment:
                yield name


class _Logged:
    def __init__(self, log: Log) -> None:
        self._sessions = log.sessions
        self._forms: dict[int, int] = {}
        self._others_times = []
        for session, time, form in zip(log.session, log.time, log.form, strict=True):
            self._forms.setdefault(session, form)
            if form in _OTHER_TOOLS:
                self._others_times.append(time)
        self._others_times.sort()

    def form_of(self, name: str) -> int:
        return self._forms.get(self._sessions.get(public_id(name), -1), Form.NONE)

    def may_have(self, visit: Visit) -> bool:
        """Whether another tool wrote a line in its time, perhaps under an id of its own."""
        times = self._others_times
        position = bisect_left(times, visit.started - _START_UP_SECONDS)
        return position < len(times) and times[position] <= visit.ended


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
            if has_begun or holds(paths[name], harness.INJECTION_HEADING):
                visit = harness.read_visit(paths[name])
                has_begun = has_begun or bool(visit.injected)
                if has_begun:
                    yield name, visit


def _changed(path: str) -> float:
    with suppress(OSError):
        return os.path.getmtime(path)
    return 0.0
