"""What an agent's matcher could have seen in a transcript. The hook imports this on every call: keep it light."""

import json
import re
from collections.abc import Iterable, Iterator
from typing import Any

CLAUDE_HEADING = "## Matched Lessons (auto-injected)"
GPTME_HEADING = "# Relevant Lessons"
RESULT_CHARACTERS = 800  # of a tool's result that are matched
_TOOL_FIELDS = ("file_path", "command", "pattern", "prompt", "query", "url", "description")


def tool_text(tool_input: object) -> str:
    values = [tool_input.get(name) for name in _TOOL_FIELDS] if isinstance(tool_input, dict) else []
    return " ".join(value for value in values if value and isinstance(value, str))


def without_reminders(text: str) -> str:
    """Drop the harness's own insertions, which is where injected lessons arrive."""
    return re.sub(r"(?s)<system-reminder>.*?(?:</system-reminder>|\Z)", "", text)


def pieces(lines: Iterable[bytes]) -> Iterator[tuple[str, str]]:
    """The kind (prompt, reply, call, result or error) and text of each part of a gptme or Claude Code transcript."""
    for line in lines:
        try:
            row = json.loads(line)
        except (ValueError, RecursionError):
            continue
        message = row.get("message", row) if isinstance(row, dict) else None
        if not isinstance(message, dict):
            continue
        kind = {"user": "prompt", "assistant": "reply", "system": "result"}.get(str(message.get("role")))
        content = message.get("content")
        for block in content if isinstance(content, list) else [{"type": "text", "text": content}]:
            if kind and isinstance(block, dict):
                yield _piece(kind, block)


def _piece(kind: str, block: dict[str, Any]) -> tuple[str, str]:
    if block.get("type") == "tool_use":
        return "call", tool_text(block.get("input"))
    text = block.get("text")
    if block.get("type") == "tool_result":
        kind, text = "error" if block.get("is_error") else "result", block.get("content")
        if isinstance(text, list):
            text = "\n".join(str(part.get("text", "")) for part in text if isinstance(part, dict))
    if not isinstance(text, str) or text.lstrip().startswith(GPTME_HEADING):
        return kind, ""
    return kind, without_reminders(text).partition(CLAUDE_HEADING)[0]
