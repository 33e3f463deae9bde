"""`lifecycle hook`: Claude Code's events in, lessons out."""

import json
import os
import sys
from contextlib import suppress

from lifecycle.recorder.experiment import record
from lifecycle.recorder.index import load_index
from lifecycle.recorder.matching import Moment
from lifecycle.recorder.storage import OFF_SWITCH, Row, shielded
from lifecycle.workspace.places import find_root
from lifecycle.workspace.transcripts import CLAUDE_HEADING, RESULT_CHARACTERS, pieces, tool_text

EVENTS = ("UserPromptSubmit", "PreToolUse", "SessionEnd")
_CONTEXT_LIMIT = 10_000  # past this many characters, Claude Code shows the model only a preview
_TAIL = 1 << 18  # bytes at a transcript's end in which to look for the last tool result


def run_hook(root: str | None = None) -> None:
    """Always returns, since exit code 2 would block the agent."""
    if os.environ.get(OFF_SWITCH) == "off":
        return
    root = root or os.environ.get("CLAUDE_PROJECT_DIR")
    with shielded(find_root(root or ".")):
        event = json.loads(sys.stdin.buffer.read())
        root = find_root(root or event.get("cwd") or ".")
        with shielded(root):
            if context := respond(root, event):
                output = {"hookEventName": event["hook_event_name"], "additionalContext": context}
                print(json.dumps({"hookSpecificOutput": output}))


def respond(root: str, event: Row) -> str:
    """The text to add to the model's context, if any."""
    name, session = event["hook_event_name"], str(event["session_id"])
    transcript = str(event.get("transcript_path") or "")
    if name not in EVENTS or (index := load_index(root)) is None:
        return ""
    if name == "SessionEnd":
        from lifecycle.recorder.grading import grade_session

        grade_session(root, index.settings, session, transcript)
        return ""
    is_prompt = name == "UserPromptSubmit"
    text = (
        str(event.get("prompt") or "")
        if is_prompt
        else f"{tool_text(event.get('tool_input'))}\n{_last_result(transcript)}"
    )
    tools = () if is_prompt else (str(event.get("tool_name")),)
    moment = Moment(session, "claude-code", text, is_prompt, tools, room=_CONTEXT_LIMIT - len(CLAUDE_HEADING))
    lessons = [
        f"### {lesson['title']}\n*Source: {lesson['path']}*\n\n{index.bodies[lesson['path']]}"
        for lesson in record(root, index, moment)
    ]
    return "\n\n".join([CLAUDE_HEADING, *lessons]) if lessons else ""


def _last_result(transcript: str) -> str:
    with suppress(OSError), open(transcript, "rb") as file:
        file.seek(max(0, os.fstat(file.fileno()).st_size - _TAIL))
        for line in reversed(file.read().splitlines()):
            if b"tool_result" in line and (found := [t for kind, t in pieces([line]) if kind in ("result", "error")]):
                return found[-1][:RESULT_CHARACTERS]
    return ""
