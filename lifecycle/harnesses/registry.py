"""Every agent that the recorder knows."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from lifecycle.harnesses import claude_code, codex, copilot, gptme
from lifecycle.harnesses.interface import Harness

if TYPE_CHECKING:
    from lifecycle.recorder.conduct import Conduct
    from lifecycle.recorder.judge.backlog import Transcript
    from lifecycle.recorder.visit import Visit

HARNESSES: tuple[Harness, ...] = (claude_code, gptme, codex, copilot)
BY_NAME = {harness.NAME: harness for harness in HARNESSES}


def read_conduct(transcript: Transcript) -> Conduct:
    return BY_NAME[transcript.harness].read_conduct(transcript.path)


def read_visit(transcript: Transcript, on_text: Callable[[str], None] | None = None) -> Visit:
    return BY_NAME[transcript.harness].read_visit(transcript.path, on_text)
