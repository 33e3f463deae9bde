"""Reads which guidance a session met from Claude Code's transcripts."""

import re
from collections.abc import Callable
from typing import Any

import msgspec

from lifecycle.harnesses.claude_transcript import subagent_files
from lifecycle.recorder.visit import Visit, decoded_rows
from lifecycle.workspace.transcripts import files_named, lessons_in, own_text, piece

_LISTED = re.compile(r"(?m)^- (\S+?)(?: \([^)\n]*\))?: ")  # in a full list, some have only a name
_COMMAND = re.compile(r"<command-name>/?([^<\s]+)")


class _File(msgspec.Struct):
    path: str = ""


class _Attachment(msgspec.Struct):
    type: str = ""
    path: Any = None
    content: Any = None
    files: list[_File] = []


class _Message(msgspec.Struct):
    content: Any = None
    model: Any = None


class _Row(msgspec.Struct, rename="camel"):
    """Most of a transcript's bytes are in other fields, which are then never decoded."""

    type: str = ""
    timestamp: Any = None
    cwd: str = ""
    is_meta: bool = False
    is_compact_summary: bool = False
    message: _Message | None = None
    attachment: _Attachment | None = None


_DECODER = msgspec.json.Decoder(_Row)


def read_visit(transcript: str, on_text: Callable[[str], None] | None) -> Visit:
    visit = Visit()
    first = last = None
    for path in [transcript, *subagent_files(transcript)]:
        for row in decoded_rows(path, _DECODER):
            if row.attachment:
                _note_attachment(visit, row.attachment)
            elif row.message and row.type in ("user", "assistant"):
                _note_message(visit, row, row.message, on_text)
                if path == transcript:
                    first = first or row.timestamp
                    last = row.timestamp or last
    visit.set_times(first, last, transcript)
    return visit


def _note_attachment(visit: Visit, attachment: _Attachment) -> None:
    if attachment.type == "instructions":
        visit.loaded.update(file.path for file in attachment.files)
    elif attachment.type == "nested_memory":
        visit.loaded.add(str(attachment.path))
    elif attachment.type == "skill_listing":
        visit.listed.update(_LISTED.findall(str(attachment.content)))
    elif attachment.type == "hook_additional_context":
        texts = attachment.content if isinstance(attachment.content, list) else [attachment.content]
        for text in map(str, texts):
            visit.injected.update(lessons_in(text))


def _note_message(
    visit: Visit, row: _Row, message: _Message, on_text: Callable[[str], None] | None
) -> None:
    if row.type == "assistant" and message.model != "<synthetic>":
        visit.reached_the_model = True
        visit.model = visit.model or str(message.model or "")
    if row.is_meta or row.is_compact_summary:
        return
    blocks = message.content if isinstance(message.content, list) else [{"text": message.content}]
    for block in blocks:
        if not isinstance(block, dict):
            continue
        if block.get("type") == "tool_use":
            _note_call(visit, str(block.get("name")), block.get("input"), row.cwd)
        elif row.type == "assistant":  # no hook sees a reply
            continue
        elif isinstance(block.get("text"), str):
            commands = _COMMAND.findall(block["text"])
            visit.invoked.update(commands)
            visit.reached_the_model |= not commands and bool(own_text(block["text"]).strip())
        if on_text:
            on_text(piece("prompt", block)[1])


def _note_call(visit: Visit, tool: str, arguments: object, folder: str) -> None:
    if tool in ("Skill", "SlashCommand") and isinstance(arguments, dict):
        called = str(arguments.get("skill") or arguments.get("command"))
        visit.invoked.add(called.removeprefix("/").partition(" ")[0])
    for name in files_named(tool, arguments):
        visit.opened.add(name if name.startswith("/") else f"{folder}/{name.removeprefix('./')}")
