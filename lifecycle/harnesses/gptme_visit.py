"""Reads which guidance a session met from gptme's conversations."""

import re
from collections.abc import Callable
from typing import Any

import msgspec

from lifecycle.recorder.visit import Visit, decoded_rows
from lifecycle.workspace.transcripts import GPTME_HEADING, own_text, skills_read_in

_PATH = re.compile(r"(?m)^\*Path: (.+)\*$")


class _Metadata(msgspec.Struct):
    model: Any = None


class _Message(msgspec.Struct):
    role: str = ""
    content: Any = None
    timestamp: Any = None
    metadata: _Metadata | None = None


_DECODER = msgspec.json.Decoder(_Message)


def read_visit(transcript: str, on_text: Callable[[str], None] | None) -> Visit:
    visit = Visit()
    first = last = None
    for message in decoded_rows(transcript, _DECODER):
        first = first or message.timestamp
        last = message.timestamp or last
        if message.role == "system":  # which gptme never matches
            if isinstance(message.content, str) and message.content.startswith(GPTME_HEADING):
                visit.injected.update(_PATH.findall(message.content))
            continue
        text = own_text(message.content)
        visit.reached_the_model |= bool(text) and not text.startswith("/")
        if message.role == "assistant":
            if message.metadata and not visit.model:
                visit.model = str(message.metadata.model or "")
            visit.invoked.update(skills_read_in(text))
        if on_text:
            on_text(text)
    visit.set_times(first, last, transcript)
    return visit
