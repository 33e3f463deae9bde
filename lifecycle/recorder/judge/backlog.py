"""The sessions on this machine that are over, and what is still to be done for each."""

import os
import time
from collections.abc import Mapping
from contextlib import suppress
from typing import NamedTuple

from lifecycle.recorder import opt_outs
from lifecycle.recorder.judge.notes import Notes, read_notes
from lifecycle.recorder.session import Memory, is_running, recall, remembered_sessions
from lifecycle.workspace.times import DAY

# All by judgement.
_IDLE_SECONDS = 3600  # after which a session counts as over, though its agent may still run
_QUICK_RETRIES = 3  # after which a session that fails is tried once a day,
_MOST_RETRIES = 10  # and after these, only by `lifecycle judge`


class Transcript(NamedTuple):
    harness: str
    path: str


class Finished(NamedTuple):
    """A session that was recorded here, and still has its transcript."""

    id: str  # public
    transcript: Transcript
    size: int
    changed: float
    memory: Memory
    notes: Notes

    @property
    def needs_counting(self) -> bool:
        return self.notes.counted_size != self.size

    @property
    def needs_judging(self) -> bool:
        return self.notes.judged_size != self.size

    @property
    def is_resting(self) -> bool:
        """It has failed too often to be tried again unasked just now."""
        notes = self.notes
        failed_today = notes.failed_at > time.time() - DAY
        return notes.failures >= (_QUICK_RETRIES if failed_today else _MOST_RETRIES)


def finished_sessions(
    root: str, found: Mapping[str, Transcript], *, presume_over: bool
) -> list[Finished]:
    """But for private ones. Those that failed least come first, and then the newest.

    `found` has transcripts by public id, for sessions whose memory names none. `presume_over`
    says what to think of a session that never said that it ended, if its process is unknown.
    """
    sessions = []
    for session in sorted(set(remembered_sessions(root)) - opt_outs.marked(root, "private")):
        with suppress(OSError, ValueError):
            memory = recall(root, session) or Memory()
            transcript = Transcript(memory.harness, memory.transcript)
            if not transcript.path:
                transcript = found.get(session, transcript)
            status = os.stat(transcript.path)
            is_idle = status.st_mtime < time.time() - _IDLE_SECONDS
            is_gone = not is_running(memory.process) if memory.process else presume_over
            if memory.is_logged and status.st_size and (memory.has_ended or is_idle or is_gone):
                notes = read_notes(root, session)
                finished = Finished(
                    session, transcript, status.st_size, status.st_mtime, memory, notes
                )
                sessions.append(finished)
    return sorted(sessions, key=lambda session: (session.notes.failures, -session.changed))


def without_the_unjudged(root: str, sessions: list[Finished]) -> list[Finished]:
    """One that ran with no judge is sent to a later one only by name."""
    unjudged = opt_outs.marked(root, "unjudged")
    return [session for session in sessions if session.id not in unjudged]
