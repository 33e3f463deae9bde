"""Every agent that the recorder knows."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from lifecycle.harnesses import claude_code, gptme
from lifecycle.harnesses.interface import Harness
from lifecycle.workspace.session_ids import public_id

if TYPE_CHECKING:
    from lifecycle.recorder.conduct import Conduct
    from lifecycle.recorder.judge.backlog import Transcript
    from lifecycle.recorder.visit import Visit

HARNESSES: tuple[Harness, ...] = (claude_code, gptme)
_BY_NAME = {harness.NAME: harness for harness in HARNESSES}


def transcripts_of(root: str) -> dict[str, Transcript]:
    """Those of every agent on this machine, by the session's public id."""
    from lifecycle.recorder.judge.backlog import Transcript

    found = {}
    for harness in HARNESSES:
        for session, path in harness.transcripts(root).items():
            found[public_id(session)] = Transcript(harness.NAME, path)
    return found


def read_conduct(transcript: Transcript) -> Conduct:
    return _BY_NAME[transcript.harness].read_conduct(transcript.path)


def read_visit(transcript: Transcript, on_text: Callable[[str], None] | None = None) -> Visit:
    return _BY_NAME[transcript.harness].read_visit(transcript.path, on_text)
