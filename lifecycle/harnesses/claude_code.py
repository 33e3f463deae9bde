"""Claude Code, which sends its events to `lifecycle hook`."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import TYPE_CHECKING

from lifecycle.harnesses import claude_files, claude_settings, hooked
from lifecycle.harnesses.claude_settings import (
    SUBAGENT_TOOLS,
    home,
    hooks_in_force,
    provider_in,
)
from lifecycle.harnesses.hook_settings import is_ours
from lifecycle.harnesses.interface import Event
from lifecycle.recorder import delivery
from lifecycle.recorder.experiment import joining
from lifecycle.recorder.index import Index, load_index
from lifecycle.recorder.moments import (
    Compacted,
    Continued,
    Moment,
    SubagentStarted,
    Surroundings,
    Text,
    record,
)
from lifecycle.recorder.session import MAIN_AGENT, Session, planned_category
from lifecycle.workspace.places import within
from lifecycle.workspace.transcripts import (
    CLAUDE_HEADING,
    files_named,
    first_model,
    is_refusal,
    pieces,
    tool_text,
    without_harness_text,
)

if TYPE_CHECKING:
    from lifecycle.recorder.conduct import Conduct
    from lifecycle.recorder.judge.command import Command
    from lifecycle.recorder.visit import Visit
    from lifecycle.workspace.config import Config

NAME = claude_settings.NAME
TITLE = "Claude Code"
PROGRAM = "claude"
LOADS_NATIVES = True
INJECTION_HEADING = CLAUDE_HEADING
HIDDEN_PROVIDER = ""

install = claude_settings.install
removals = claude_settings.removals
is_set_up = claude_settings.is_set_up
check = claude_settings.check

ROOM = delivery.Room(10_000, "characters")  # of more, the model gets only a preview

# The parts of a tool's response that the model reads. An edit's response also holds the whole
# former file.
_RESULT_FIELDS = (
    "stdout",
    "stderr",
    "content",
    "text",
    "result",
    "results",
    "output",
    "file",
    "filenames",
    "task",
)
_REJECTED = "<tool_use_error>"
_TRANSCRIPT_TAIL_BYTES = 1 << 20  # enough to pass a row that repeats a whole request


# Events


def _is_from_another_agent(event: Event) -> bool:
    """Copilot CLI runs these hooks too, and Codex CLI can import them."""
    if os.environ.get("CLAUDE_CODE_SESSION_ID", "") == event.get("session_id"):
        return False
    transcript = os.path.basename(str(event.get("transcript_path")))
    return "timestamp" in event or "turn_id" in event or transcript.startswith("rollout-")


def respond(event: Event, root: str) -> Event | None:
    if _is_from_another_agent(event):
        return None
    name = event["hook_event_name"]
    model = str(event.get("model") or "")
    process = os.environ.get("CLAUDE_PID", "")
    session = Session(
        str(event["session_id"]),
        NAME,
        model,
        planned_category(),
        transcript=str(event.get("transcript_path") or ""),
        process=int(process) if process.isdigit() else 0,
        provider=provider_in(os.environ) if name == "UserPromptSubmit" else "",
    )
    if "run" in event:
        _join_run(event, root, session)
        return None
    if name == "SessionEnd":
        _end(root, session)
        return None
    moments = list(_moments(event, root))
    if not moments and name != "SessionStart":
        return None
    index = load_index(root)
    context = str(event.get("agent_id") or MAIN_AGENT)
    lessons = record(index, session, context, moments, _surroundings(index, session))
    return hooked.answer(event, index, lessons, ROOM)


def _join_run(event: Event, root: str, session: Session) -> None:
    """A session that is resumed has had its coins, or has had every rule."""
    if event.get("source") in ("startup", "clear", "fork"):
        with joining(load_index(root), session) as experiment:
            experiment.memory.run = event["run"]


def _moments(event: Event, root: str) -> Iterator[Moment]:
    match event["hook_event_name"], event.get("source"):
        case "SessionStart", "compact":
            yield Compacted()
        case "SessionStart", "resume":
            yield Continued()
        case "SessionStart", "fork":
            yield Continued(_forked_from())
        case "SubagentStart", _:
            yield SubagentStarted()
        case "UserPromptSubmit", _:
            yield Text(without_harness_text(str(event.get("prompt") or "")), is_prompt=True)
        case "PreToolUse", _:
            yield from _before_call(event, root)
        case "PostToolUse", _:
            result = _result_text(event.get("tool_response")) + _saved_output(event)
            yield _call(event, result)._replace(files=_files_opened(event, root))
        case "PostToolUseFailure", _:
            yield _call(event, "" if event.get("is_interrupt") else str(event.get("error") or ""))
        case "PostToolBatch", _:
            yield from _calls_that_never_ran(event)


def _call(call: Event, result: str) -> Text:
    result = "" if is_refusal(result) else without_harness_text(result)
    return Text(
        f"{tool_text(call.get('tool_input'))}\n{result}", tools=[str(call.get("tool_name"))]
    )


def _files_opened(event: Event, root: str) -> list[str]:
    folder = str(event.get("cwd") or root)
    named = files_named(str(event.get("tool_name")), event.get("tool_input"))
    paths = [os.path.normpath(os.path.join(folder, name)) for name in named]
    return [
        os.path.relpath(path, root) for path in paths if within(path, root) and os.path.isfile(path)
    ]


def _before_call(event: Event, root: str) -> Iterator[Text]:
    if event.get("tool_name") in SUBAGENT_TOOLS:
        yield _call(event, "")._replace(is_for_subagent=True)
        return
    yield _call(event, "")
    # Settings that send every call here may send no results. The transcript has the last one, a
    # step too late.
    if not any(
        hook.event == "PostToolUse" and is_ours(hook.command) for hook in hooks_in_force(root)
    ):
        transcript = str(event.get("transcript_path") or "")
        lines = hooked.tail(transcript, _TRANSCRIPT_TAIL_BYTES).splitlines()
        with_results = [line for line in lines if b"tool_result" in line]
        results = [text for kind, text in pieces(with_results) if kind in ("result", "error")]
        if results:
            yield Text(results[-1], is_late=True)


def _calls_that_never_ran(event: Event) -> Iterator[Text]:
    """A call that was malformed or refused has no event of its own."""
    for call in event.get("tool_calls") or ():
        response = call.get("tool_response")
        if isinstance(response, str) and (response.startswith(_REJECTED) or is_refusal(response)):
            yield _call(call, response)


def _result_text(response: object) -> str:
    if isinstance(response, list):
        return "\n".join(map(_result_text, response))
    if isinstance(response, dict):
        return _result_text([response[field] for field in _RESULT_FIELDS if field in response])
    return response if isinstance(response, str) else ""


def _saved_output(event: Event) -> str:
    """The end of an output that was too long for the event."""
    response = event.get("tool_response")
    path = response.get("persistedOutputPath") if isinstance(response, dict) else None
    if not isinstance(path, str) or not within(os.path.realpath(path), os.path.realpath(home())):
        return ""
    return "\n" + hooked.tail(path).decode(errors="replace")


def _forked_from() -> str:
    """No event names the parent of a fork, but the command line may."""
    import subprocess

    with suppress(OSError, KeyError):
        command = ["ps", "-ww", "-o", "args=", "-p", os.environ["CLAUDE_PID"]]
        arguments = subprocess.run(
            command, capture_output=True, text=True, errors="replace", check=False
        ).stdout
        parent = re.search(r" (?:--resume|-r)[ =]([0-9a-f-]{36})\b", arguments)
        if parent and " --fork-session" in arguments:
            return parent[1]
    return ""


def _end(root: str, session: Session) -> None:
    from lifecycle.recorder.ending import end_session

    index = load_index(root)
    # Only tool events name the model. To know it for those sessions alone would tell what the agent
    # went on to do.
    with suppress(OSError), open(session.transcript, "rb") as lines:
        session = session._replace(model=first_model(lines))
    end_session(index, session)


# Transcripts, and the judge


def transcripts(root: str) -> dict[str, str]:
    from lifecycle.harnesses import claude_sessions

    return claude_sessions.transcripts(root)


def read_visit(transcript: str, on_text: Callable[[str], None] | None = None) -> Visit:
    from lifecycle.harnesses import claude_visit

    return claude_visit.read_visit(transcript, on_text)


def read_conduct(transcript: str) -> Conduct:
    from lifecycle.harnesses import claude_transcript

    return claude_transcript.read_conduct(transcript)


def judge_of(root: str, transcript: str, provider: str) -> Command:
    from lifecycle.harnesses import claude_judge

    return claude_judge.judge_of(transcript, provider)


# What else it shows the model


def _surroundings(index: Index, session: Session) -> Surroundings:
    return hooked.surroundings(index, session, claude_files.own_files, hooks_in_force(index.root))


def instructions(root: str, config: Config) -> list[str]:
    return claude_files.instructions(root)


def launch(root: str, arguments: list[str]) -> list[str]:
    from lifecycle.harnesses import claude_launch

    return claude_launch.launch(root, arguments)
