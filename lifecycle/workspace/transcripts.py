"""What an agent's matcher could have seen in a transcript.

The hook imports this on every call: keep it light.
"""

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any

CLAUDE_HEADING = "## Matched Lessons (auto-injected)"
GPTME_HEADING = "# Relevant Lessons"

# By role. In gptme a reply holds the calls, and their output comes in system messages.
_CLAUDE_KINDS = {"user": "prompt", "assistant": "reply"}
_GPTME_KINDS = {"user": "prompt", "assistant": "call", "system": "system"}
_ASKING_FIELDS = ("file_path", "command", "pattern", "prompt", "query", "url", "description")
_WRITING_FIELDS = ("content", "new_string", "new_source")
_PATCH_OPENING = "*** Begin Patch"
_PLAIN_READING = r"(?:cat|head|tail|sed -n|grep) [^|&;<>$`\n]+"

# Agents put words of their own into prompts and results: between these tags, or as a whole message.
_HARNESS_TAGS = (
    "system-reminder|task-notification|command-(?:name|message)|local-command-\\w+"
    "|ide_\\w+|user-prompt-submit-hook|system_notification"
)
_HARNESS_OPENINGS = (
    "[Request interrupted by user",
    "This session is being continued from a previous conversation",
    "Caveat: The messages below were generated",
    "Stop hook feedback:",
)
_REFUSAL_OPENINGS = (
    "The user doesn't want to",
    "Claude requested permissions",
    "Permission to use",
    "Permission for this",
    "This command requires approval",
    "PreToolUse:",
)


def tool_text(tool_input: object) -> str:
    """What a call asks for, and what it writes. What an edit takes out is left out."""
    if not isinstance(tool_input, dict):
        return ""
    values = [tool_input.get(name) for name in (*_ASKING_FIELDS, *_WRITING_FIELDS)]
    edits = tool_input.get("edits")
    if isinstance(edits, list):
        values += map(tool_text, edits)
    text = " ".join(value for value in values if value and isinstance(value, str))
    return _what_a_patch_adds(text) if text.startswith(_PATCH_OPENING) else text


def _what_a_patch_adds(patch: str) -> str:
    """And the files that it names."""
    return "\n".join(re.findall(r"(?m)^(?:\+|\*\*\* \w+ File: )(.*)", patch))


def skills_read_in(call: str) -> list[str]:
    """gptme and Codex list skills for the model to read, and have no tool that calls one."""
    return re.findall(r"([\w.-]+)/SKILL\.md", call) if "/SKILL.md" in call else []


def lessons_in(context: str) -> list[str]:
    """The paths of those that a hook injected."""
    return re.findall(r"(?m)^\*Source: ([^*\n]+)\*", context.partition(CLAUDE_HEADING)[2])


def files_named(tool: str, tool_input: object) -> list[str]:
    """What may be the files that a call opens, which makes Claude Code load their rules."""
    if not isinstance(tool_input, dict):
        return []
    if tool in ("Read", "Write", "Edit"):
        return [str(tool_input.get("file_path"))]
    command = str(tool_input.get("command"))
    if tool != "Bash" or not re.fullmatch(_PLAIN_READING, command):
        return []
    return [word.strip("'\"") for word in command.split()[1:]]


def is_refusal(result: str) -> bool:
    """Whether the user, or a rule of theirs, stopped the call."""
    return result.startswith(_REFUSAL_OPENINGS)


def without_harness_text(text: str) -> str:
    """Drop what the agent's own program wrote, which is also where injected lessons arrive."""
    if text.lstrip().startswith(_HARNESS_OPENINGS):
        return ""
    if "<" not in text:
        return text
    return re.sub(rf"(?s)<({_HARNESS_TAGS})>.*?(?:</\1>|\Z)", "", text)


def both_ends(text: str, most: int) -> str:
    """A command's output starts with what it is doing, and ends with what went wrong."""
    if len(text) <= most:
        return text
    half = most // 2
    return f"{text[:half]}\n{text[-half:]}"


def first_model(lines: Iterable[bytes]) -> str:
    """The model that gave the first reply in a Claude Code transcript."""
    for line in lines:
        with suppress(ValueError, RecursionError, KeyError, TypeError):
            row = json.loads(line) if b'"assistant"' in line else {}
            if row["type"] == "assistant" and row["message"]["model"] != "<synthetic>":
                return str(row["message"]["model"])
    return ""


def pieces(lines: Iterable[bytes]) -> Iterator[tuple[str, str]]:
    """The kind and text of each part of a gptme or Claude Code transcript.

    The kinds are prompt, reply, call, result, error and system.
    """
    for row in map(_row, lines):
        message = row.get("message", row)
        if not isinstance(message, dict):
            continue
        kind = (_GPTME_KINDS if message is row else _CLAUDE_KINDS).get(str(message.get("role")))
        content = message.get("content")
        blocks = content if isinstance(content, list) else [{"text": content}]
        for block in blocks:
            if kind and isinstance(block, dict):
                yield piece(kind, block)


def _row(line: bytes) -> dict[str, Any]:
    """Empty for a line that holds none."""
    try:
        row = json.loads(line)
    except (ValueError, RecursionError):
        return {}
    return row if isinstance(row, dict) else {}


def piece(kind: str, block: dict[str, Any]) -> tuple[str, str]:
    if block.get("type") == "tool_use":
        return "call", tool_text(block.get("input"))
    if block.get("type") != "tool_result":
        return kind, own_text(block.get("text"))
    result = own_text(block.get("content"))
    if block.get("is_error"):
        return "error", "" if is_refusal(result) else result
    return "result", result


def own_text(content: object) -> str:
    if isinstance(content, list):
        parts = [part for part in content if isinstance(part, dict)]
        content = "\n".join(str(part.get("text", "")) for part in parts)
    if not isinstance(content, str) or content.lstrip().startswith(GPTME_HEADING):
        return ""
    return without_harness_text(content).partition(CLAUDE_HEADING)[0]
