"""Copilot CLI, which sends its events to `lifecycle hook --agent copilot`."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from typing import TYPE_CHECKING

from lifecycle.errors import LifecycleError
from lifecycle.harnesses import claude_files, claude_settings, hooked
from lifecycle.harnesses.hook_settings import (
    ON_WINDOWS,
    Hook,
    HookSettings,
    command_for,
    is_ours,
    read_settings,
    runs_only_us,
)
from lifecycle.harnesses.interface import Check, Event, Installation, Removal
from lifecycle.recorder import consent, delivery
from lifecycle.recorder.index import Index, load_index
from lifecycle.recorder.moments import Compacted, Continued, Moment, Text, record
from lifecycle.recorder.session import MAIN_AGENT, Session, planned_category, recall, session_above
from lifecycle.workspace.places import from_the_top, repository_of
from lifecycle.workspace.transcripts import CLAUDE_HEADING, tool_text, without_harness_text

if TYPE_CHECKING:
    from lifecycle.recorder.conduct import Conduct
    from lifecycle.recorder.judge.command import Command
    from lifecycle.recorder.reading import Reading, Row
    from lifecycle.recorder.visit import Visit
    from lifecycle.workspace.config import Config

NAME = "copilot"
TITLE = "Copilot CLI"
PROGRAM = "copilot"
LOADS_NATIVES = True
INJECTION_HEADING = CLAUDE_HEADING
HIDDEN_PROVIDER = '"isByok":true'  # the user's own. Without it, a judge would go to GitHub.
ROOM = delivery.Room(10_000, "bytes")  # after a tool, it cuts the hooks' text at 10,240

SETTINGS = ".github/hooks/lesson-lifecycle.json"
# Under Claude Code's names, events come in its form too. The one that it lacks has no name in it.
_SUBMITTED = "UserPromptSubmit"
_TRANSFORMED = "userPromptTransformed"
_EVENTS = (
    _SUBMITTED,
    _TRANSFORMED,
    "PostToolUse",
    "PostToolUseFailure",
    "PreCompact",
    "SessionEnd",
)
_HOOK_SECONDS = 10
_PERSONAL_HOOKS = (
    "hooks/*.json",
    "settings.json",
    "config.json",
    "installed-plugins/*/*/hooks.json",
    "installed-plugins/*/*/hooks/*.json",
)
_HOW_TO_TRUST = (
    "Copilot CLI runs them only in a folder that you have trusted: start `copilot` here."
)
_INSTRUCTIONS = ("AGENTS.md", "CLAUDE.md", "GEMINI.md", ".github/copilot-instructions.md")
_CLAUDE_CODES_ARGUMENTS = {"path": "file_path", "file_text": "content", "new_str": "new_string"}
_SAVED_OUTPUT = (
    r"Output too large to read at once .* Saved to: (.*copilot-tool-output[\w-]*\.txt)\n"
)


def _home() -> str:
    return os.environ.get("COPILOT_HOME") or os.path.expanduser("~/.copilot")


def _transcript_of(session: str) -> str:
    return os.path.join(_home(), "session-state", session, "events.jsonl")


# Events


def respond(event: Event, root: str) -> Event | None:
    if not os.environ.get("COPILOT_CLI"):  # editors run these hooks too, and want other answers
        return None
    name = str(event.get("hook_event_name", _TRANSFORMED))
    takes_text = name != "PreCompact"
    if name in (_SUBMITTED, _TRANSFORMED):
        free = _free_prompt_event(root)
        if name != (free or _SUBMITTED):
            return None
        takes_text = free is not None
    context = str(event.get("agent_id") or event.get("agentId") or MAIN_AGENT)
    parent = str(event.get("parent_agent_id") or event.get("parentAgentId") or "")
    own_id = str(event.get("session_id") or event["sessionId"])  # a subagent has its own
    session_id = session_above(root, context, parent) if parent else own_id
    transcript = _transcript_of(session_id)
    session = Session(
        session_id, NAME, "", planned_category(), transcript=transcript, provider=_github_host()
    )
    index = load_index(root)
    if name == "SessionEnd":
        from lifecycle.recorder.ending import end_session_at_once

        end_session_at_once(index, session._replace(model=_first_model(transcript) or ""))
        return None
    if name in (_SUBMITTED, _TRANSFORMED):
        _show_any_notice(index, session)
    folder = str(event.get("cwd") or root)
    around = hooked.surroundings(
        index, session, lambda root: _own_files(root, folder), _claude_codes_hooks(root)
    )
    moments = list(_moments(name, event, session, is_late=not takes_text))
    lessons = record(index, session, context, moments, around, takes_text=takes_text)
    if not lessons:
        return None
    text = delivery.as_context(index, lessons, ROOM)
    if name == _TRANSFORMED:
        return {"modifiedTransformedPrompt": f"{event['transformedPrompt']}\n\n{text}"}
    return {"additionalContext": text}


def _show_any_notice(index: Index, session: Session) -> None:
    """At the first prompt since a start. Copilot shows such a line, and keeps it from the model."""
    with suppress(ValueError):
        memory = recall(index.root, session.id)
        notice = consent.notice(index) if memory is None or memory.has_ended else ""
        if notice:
            print(json.dumps({"type": "progress", "message": notice}))


def _moments(name: str, event: Event, session: Session, *, is_late: bool) -> Iterator[Moment]:
    if name == "PreCompact":
        yield Compacted()
    elif name in (_SUBMITTED, _TRANSFORMED):
        if _first_model(session.transcript) is not None:
            yield Continued()
        prompt = without_harness_text(str(event.get("prompt") or ""))
        yield Text(prompt, is_prompt=True, is_late=is_late)
    else:
        asked = tool_text(_in_claude_codes_terms(event.get("tool_input")))
        result = str(event.get("error") or event["tool_result"]["text_result_for_llm"])
        saved = re.match(_SAVED_OUTPUT, result)
        ending = hooked.tail(saved[1]).decode(errors="replace") if saved else ""
        yield Text(f"{asked}\n{result}\n{ending}", tools=[str(event.get("tool_name"))])


def _in_claude_codes_terms(arguments: object) -> object:
    if not isinstance(arguments, dict):
        return {"command": arguments}  # a patch
    return {_CLAUDE_CODES_ARGUMENTS.get(name, name): value for name, value in arguments.items()}


def _free_prompt_event(root: str) -> str | None:
    """Of several answers to a prompt's event it takes one, so ours goes where no other does.

    Another's may be there to mask keys, and must never be overruled.
    """
    github = os.path.join(repository_of(root) or root, ".github")
    paths = hooked.files_in([github], "hooks/*.json", "copilot/settings*.json")
    paths += hooked.files_in([_home()], *_PERSONAL_HOOKS)
    settings = b""
    for path in paths:
        with suppress(OSError), open(path, "rb") as file:
            settings += b"" if path.endswith(SETTINGS) else file.read().lower()
    taken = [hook.event for hook in _claude_codes_hooks(root) if not is_ours(hook.command)]
    if _SUBMITTED not in taken and b'"userpromptsubmit' not in settings:
        return _SUBMITTED
    return None if b'"userprompttransformed"' in settings else _TRANSFORMED


def _claude_codes_hooks(root: str) -> list[Hook]:
    """It runs those of the repository too."""
    files = claude_settings.readable_settings(repository_of(root) or root)
    return [
        hook for file in files if file.name != claude_settings.PERSONAL for hook in file.hooks()
    ]


def _first_model(transcript: str) -> str | None:
    """None if no model has answered yet."""
    with suppress(OSError, ValueError, KeyError), open(transcript, "rb") as lines:
        for line in lines:
            if b'"type":"assistant.message"' in line:
                return str(json.loads(line)["data"].get("model") or "")
    return None


def _own_files(root: str, folder: str) -> list[str]:
    """The instructions and skills that may load with no hook."""
    folders = hooked.folders_down_to(folder, root)
    in_folders = (
        ".github/instructions/**/*.md",
        ".github/skills/**/*.md",
        ".agents/skills/**/*.md",
    )
    personal = ("copilot-instructions.md", "instructions/**/*.md", "skills/**/*.md")
    return [
        *claude_files.own_files(root),
        *hooked.files_in([*folders, os.path.expanduser("~")], *_INSTRUCTIONS, *in_folders),
        *hooked.files_in([_home()], *personal),
    ]


# Set-up


def is_set_up(root: str) -> bool:
    return os.path.exists(os.path.join(root, from_the_top(root, SETTINGS)))


def install(root: str, config: Config, *, replace: bool) -> Installation:
    """The file is ours alone. One that is there may have the owner's spelling of our command."""
    import shutil

    from lifecycle.workspace.edits import FileEdit

    if is_set_up(root) or not (shutil.which(PROGRAM) or transcripts(root)):
        return Installation([], [], [])
    commands = {"bash": command_for(NAME), "powershell": ON_WINDOWS}
    hook = {"type": "command", **commands, "timeoutSec": _HOOK_SECONDS}
    text = json.dumps({"version": 1, "hooks": {event: [hook] for event in _EVENTS}}, indent=2)
    note = f"`{SETTINGS}` has our hooks. {_HOW_TO_TRUST}"
    return Installation([FileEdit(from_the_top(root, SETTINGS), None, f"{text}\n")], [note], [])


def removals(root: str) -> Mapping[str, Removal]:
    return {from_the_top(root, SETTINGS): _without_us}


def _without_us(text: str) -> str | None:
    file = HookSettings(SETTINGS, text)
    for event, hooks in list(file.data.get("hooks", {}).items()):
        hooks[:] = [hook for hook in hooks if not runs_only_us(str(hook.get("bash")))]
        if not hooks:
            del file.data["hooks"][event]
    return file.rendered() if file.data.get("hooks") else None


def check(root: str, config: Config) -> Iterator[Check]:
    path = from_the_top(root, SETTINGS)
    file = read_settings(SETTINGS, os.path.join(root, path))
    if file.text is None:
        yield Check(NAME, "fail", "It does not call the recorder. Run `lifecycle init`.")
    elif not all(is_ours(str(file.data.get("hooks", {}).get(event))) for event in _EVENTS):
        remedy = "Delete the file, and run `lifecycle init`."
        yield Check(NAME, "fail", f"`{SETTINGS}` lacks some of our hooks. {remedy}")
    else:
        yield hooked.check_last_session(
            NAME, root, transcripts(root), settings=path, remedy=_HOW_TO_TRUST
        )


def instructions(root: str, config: Config) -> list[str]:
    import glob

    from lifecycle.workspace.files import read_text
    from lifecycle.workspace.frontmatter import read_leniently

    paths = list(_INSTRUCTIONS)
    for path in sorted(
        glob.glob(".github/instructions/**/*.instructions.md", root_dir=root, recursive=True)
    ):
        with suppress(LifecycleError):
            fields, _ = read_leniently(read_text(root, path) or "")
            if "applyTo" not in fields:  # with that, the model is only told where it lies
                paths.append(path)
    return claude_files.with_their_imports(root, paths)


def launch(root: str, arguments: list[str]) -> list[str]:
    raise LifecycleError("Copilot CLI has no way to leave one out")


def judge_of(root: str, transcript: str, provider: str) -> Command:
    from lifecycle.harnesses import copilot_judge

    return copilot_judge.judge_of(
        _home(),
        model=_first_model(transcript) or "",
        had_own_provider=hooked.holds(transcript, HIDDEN_PROVIDER),
        is_same_host=provider in ("", _github_host()),
    )


def _github_host() -> str:
    return os.environ.get("COPILOT_GH_HOST") or os.environ.get("GH_HOST") or "github.com"


# Transcripts


def transcripts(root: str) -> dict[str, str]:
    from lifecycle.workspace.worktrees import Worktrees

    paths = hooked.files_in([_home()], "session-state/*/events.jsonl")
    if not paths:
        return {}
    worktrees = Worktrees(root)
    found = {}
    for path in paths:
        if worktrees.hold(_started_in(path)):
            found[os.path.basename(os.path.dirname(path))] = path
    return found


def _started_in(transcript: str) -> str:
    with suppress(KeyError, TypeError):
        return str(hooked.first_row(transcript)["data"]["context"]["cwd"])
    return ""


def read_conduct(transcript: str) -> Conduct:
    from lifecycle.recorder.reading import conduct_in

    return conduct_in(transcript, _read)


def read_visit(transcript: str, on_text: Callable[[str], None] | None = None) -> Visit:
    from lifecycle.recorder.reading import visit_in

    return visit_in(transcript, _read, on_text)


def _read(transcript: str, reading: Reading) -> None:
    folder = _started_in(transcript)
    reading.read(transcript, lambda row: _on_row(row, reading, folder))


def _on_row(row: Row, reading: Reading, folder: str) -> None:
    """Subagents' rows stand among the main agent's."""
    data = row["data"]
    reading.by_subagent = "agentId" in row
    match row["type"]:
        case "user.message" if reading.by_subagent or data.get("source", "user") == "user":
            reading.prompt(data["content"])
        case "assistant.message":
            reading.answered(str(data.get("model") or ""))
            reading.reply(data["content"])
        case "session.usage_record":  # what came from a cache is part of the input
            reading.used(int(data["usage"]["inputTokens"]) + int(data["usage"]["outputTokens"]))
        case "tool.execution_start":
            arguments = _in_claude_codes_terms(data["arguments"])
            reading.call(data["toolCallId"], data["toolName"], arguments)
            if data["toolName"] in ("view", "edit", "create"):
                reading.opened(data["arguments"]["path"], folder)
        case "tool.execution_complete":
            _on_result(data, reading)
        case "hook.end":
            output = data["output"]
            reading.context(output.get("additionalContext") or output["modifiedTransformedPrompt"])
        case "skill.invoked":
            reading.visit.invoked.add(str(data["name"]))


def _on_result(data: Row, reading: Reading) -> None:
    """Hooks' text is added to a result, and the judge must not learn even that there was any."""
    call = data["toolCallId"]
    if data["success"]:
        added = r'\n\nTool "[^"\n]*" succeeded\. Additional guidance from postToolUse hooks:\n'
        text = re.split(added, data["result"]["content"], maxsplit=1)[0]
        failed = bool(data.get("shellExecution", {}).get("exitCode"))
        reading.result(call, text, failed=failed)
    elif data["error"].get("code") in ("denied", "rejected"):
        reading.result(call, "[not allowed to run]", failed=True, reaches_hooks=False)
    else:
        reading.result(call, data["error"]["message"], failed=True)
