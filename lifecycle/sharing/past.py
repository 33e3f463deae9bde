"""Brings sessions from before the recorder into the logs, so that the judge can grade them."""

import os
from typing import NamedTuple

from lifecycle.harnesses.local import LocalTranscripts, PastSession
from lifecycle.recorder.judge.backlog import Finished
from lifecycle.recorder.judge.notes import Notes
from lifecycle.recorder.session import Memory, remember, remembered_sessions
from lifecycle.sharing.privacy import Censor, Row
from lifecycle.workspace import unsynced
from lifecycle.workspace.config import Config
from lifecycle.workspace.log_reading import read_log
from lifecycle.workspace.problems import Ledger
from lifecycle.workspace.records import read_all_records
from lifecycle.workspace.session_ids import public_id
from lifecycle.workspace.stored import find_stored


class Newcomer(NamedTuple):
    session: Finished
    line: Row | None  # None if another tool has logged it


def newcomers(root: str, config: Config, local: LocalTranscripts) -> list[Newcomer]:
    """The newest first. Nothing is stored."""
    known = set(remembered_sessions(root))
    if known.issuperset(local.by_session):
        return []
    stored = find_stored(root)
    log = read_log(root, config, stored, Ledger())
    records = read_all_records(root, config, stored, Ledger())
    known.update(public_id(record.id) for record in records if any(record.judge))
    censor = Censor(root, config)
    found = []
    for past in local.past_sessions(log, also_logged=True):
        if public_id(past.name) not in known:
            line = None if past.is_logged else censor.line(past.line)
            found.append(Newcomer(_as_finished(past, censor), line))
    return sorted(found, key=lambda newcomer: -newcomer.session.changed)


def adopt(root: str, chosen: list[Newcomer]) -> None:
    """The memory comes first: with a line and no memory, a session would never be judged."""
    for session, line in chosen:
        remember(root, session.id, session.memory)
        unsynced.append(root, "coins", [line] if line else [])


def _as_finished(past: PastSession, censor: Censor) -> Finished:
    memory = Memory()
    memory.name = past.name
    memory.harness, memory.transcript = past.transcript
    memory.is_logged = memory.has_ended = True
    memory.flips_coins = False
    memory.has_other_injector = past.is_logged
    paths = map(censor.shared_path, sorted(past.visit.injected))
    memory.kept = {path: True for path in paths if path}
    status = os.stat(past.transcript.path)
    return Finished(
        public_id(past.name), past.transcript, status.st_size, status.st_mtime, memory, Notes()
    )
