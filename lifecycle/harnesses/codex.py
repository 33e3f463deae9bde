"""Codex CLI, which sends its events to `lifecycle hook --agent codex`."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from typing import TYPE_CHECKING

from lifecycle.harnesses import hooked
from lifecycle.harnesses.hook_settings import (
    ON_WINDOWS,
    HookSettings,
    Wanted,
    command_for,
    read_settings,
)
from lifecycle.harnesses.interface import Check, Event, Installation, Removal
from lifecycle.recorder import delivery
from lifecycle.recorder.index import load_index
from lifecycle.recorder.moments import Compacted, Continued, Inherited, Moment, Text, record
from lifecycle.recorder.session import MAIN_AGENT, Session, planned_category
from lifecycle.workspace.transcripts import CLAUDE_HEADING, lessons_in, skills_read_in, tool_text

if TYPE_CHECKING:
    from lifecycle.recorder.conduct import Conduct
    from lifecycle.recorder.judge.command import Command
    from lifecycle.recorder.reading import Reading, Row
    from lifecycle.recorder.visit import Visit
    from lifecycle.workspace.config import Config

NAME = "codex"
TITLE = "Codex CLI"
PROGRAM = "codex"
LOADS_NATIVES = False
INJECTION_HEADING = CLAUDE_HEADING
HIDDEN_PROVIDER = ""
ROOM = delivery.Room(10_000, "bytes")  # 2,500 tokens of four. Of more, it cuts the middle out.

SETTINGS = ".codex/hooks.json"
_HOOKS = (
    Wanted("SessionStart", seconds=10),
    Wanted("UserPromptSubmit", seconds=10),
    Wanted("PostToolUse", seconds=10),
    Wanted("SubagentStart", seconds=10),
    Wanted("PostCompact", seconds=10),
    Wanted("SessionEnd", seconds=3),  # the most that it allows
)
_HOW_TO_TRUST = (
    "Codex CLI runs each only once you have trusted it: start `codex`, and use `/hooks`."
)
_INSTRUCTIONS = ("AGENTS.override.md", "AGENTS.md")  # it loads the first that a folder has


def _home() -> str:
    return os.environ.get("CODEX_HOME") or os.path.expanduser("~/.codex")


# Events


def respond(event: Event, root: str) -> Event | None:
    name = event["hook_event_name"]
    context = str(event.get("agent_id") or MAIN_AGENT)
    transcript = str(event.get("transcript_path") or "")  # a subagent has its own
    session = Session(
        str(event["session_id"]),
        NAME,
        str(event.get("model") or ""),
        planned_category(),
        transcript=transcript if context == MAIN_AGENT else "",
    )
    index = load_index(root)
    if name == "SessionEnd":
        from lifecycle.recorder.ending import end_session_at_once

        end_session_at_once(index, session)
        return None
    if name == "SessionStart" and event.get("source") != "compact":
        from lifecycle.harnesses import codex_judge

        session = session._replace(provider=codex_judge.provider_of_this_session(_home()))
    folder = str(event.get("cwd") or root)
    around = hooked.surroundings(index, session, lambda root: _own_files(root, folder))
    moments = list(_moments(event, transcript))
    lessons = record(index, session, context, moments, around, takes_text=name != "PostCompact")
    return hooked.answer(event, index, lessons, ROOM)


def _moments(event: Event, transcript: str) -> Iterator[Moment]:
    match event["hook_event_name"], event.get("source"):
        case "SessionStart", "resume" | "fork":
            yield Continued(str(_heading(transcript).get("forked_from_id") or ""))
        case "SubagentStart", _:
            yield Inherited(_lessons_in_context(transcript))
        case "PostCompact", _:
            yield Compacted()
        case "UserPromptSubmit", _:
            yield Text(str(event.get("prompt") or ""), is_prompt=True)
        case "PostToolUse", _:
            result = _output_text(event.get("tool_response"))
            text = f"{tool_text(event.get('tool_input'))}\n{result}"
            yield Text(text, tools=[str(event.get("tool_name"))])


def _output_text(output: object) -> str:
    """Text, or the parts that a script or an MCP server gave."""
    if isinstance(output, dict):
        return _output_text(output.get("content") or output.get("text"))
    if isinstance(output, list):
        return "\n".join(map(_output_text, output))
    return output if isinstance(output, str) else ""


def _lessons_in_context(transcript: str) -> list[str]:
    """A subagent may start with all, some or none of its parent's turns."""
    paths: list[str] = []
    with suppress(OSError, ValueError, KeyError), open(transcript, "rb") as lines:
        for line in lines:
            if b'"type":"compacted"' in line:
                paths = []
            elif b'"role":"developer"' in line and CLAUDE_HEADING.encode() in line:
                paths += lessons_in(_output_text(json.loads(line)["payload"]))
    return paths


def _own_files(root: str, folder: str) -> list[str]:
    """The instructions and skills that may load with no hook."""
    folders = [*hooked.folders_down_to(folder, root), os.path.expanduser("~")]
    skills = (".agents/skills/**/*.md", ".codex/skills/**/*.md")
    personal = hooked.files_in([_home()], *_INSTRUCTIONS, "skills/**/*.md")
    return hooked.files_in(folders, *_INSTRUCTIONS, *skills) + personal


# Set-up


def is_set_up(root: str) -> bool:
    return os.path.isdir(os.path.join(root, os.path.dirname(SETTINGS)))


def install(root: str, config: Config, *, replace: bool) -> Installation:
    import shutil

    from lifecycle.workspace.edits import FileEdit

    if not (is_set_up(root) or shutil.which(PROGRAM) or transcripts(root)):
        return Installation([], [], [])
    file = read_settings(SETTINGS, os.path.join(root, SETTINGS))
    # Ours come last, since trust in the owner's hooks goes by their positions.
    for wanted in file.lacking(_HOOKS, NAME):
        file.add(wanted, command_for(NAME), commandWindows=ON_WINDOWS)
    if file.rendered() == file.text:
        return Installation([], [], [])
    note = f"`{SETTINGS}` has {len(_HOOKS)} hooks of ours. {_HOW_TO_TRUST}"
    return Installation([FileEdit(SETTINGS, file.text, file.rendered())], [note], [])


def removals(root: str) -> Mapping[str, Removal]:
    return {SETTINGS: lambda text: HookSettings(SETTINGS, text).without_ours()}


def check(root: str, config: Config) -> Iterator[Check]:
    lacking = read_settings(SETTINGS, os.path.join(root, SETTINGS)).lacking(_HOOKS, NAME)
    if lacking:
        events = ", ".join(f"`{wanted.event}`" for wanted in lacking)
        yield Check(
            NAME, "fail", f"It does not call the recorder on {events}. Run `lifecycle init`."
        )
        return
    yield hooked.check_last_session(
        NAME, root, transcripts(root), settings=SETTINGS, remedy=_HOW_TO_TRUST
    )


def instructions(root: str, config: Config) -> list[str]:
    return [name for name in _INSTRUCTIONS if os.path.isfile(os.path.join(root, name))][:1]


def launch(root: str, arguments: list[str]) -> list[str]:
    """It loads no rules, and its lessons are the hook's business."""
    return arguments


def judge_of(root: str, transcript: str, provider: str) -> Command:
    from lifecycle.harnesses import codex_judge

    name = str(_heading(transcript).get("model_provider") or "")
    return codex_judge.judge_of(_home(), provider, name=name, model=read_visit(transcript).model)


# Transcripts, which it calls rollouts


def transcripts(root: str) -> dict[str, str]:
    from lifecycle.workspace.worktrees import Worktrees

    paths = _rollouts("*")
    if not paths:
        return {}
    worktrees = Worktrees(root)
    found = {}
    for path in paths:
        heading = _heading(path)
        is_a_subagents = isinstance(heading.get("source"), dict)
        if not is_a_subagents and worktrees.hold(str(heading.get("cwd") or "")):
            found[str(heading.get("id"))] = path
    return found


def _rollouts(thread: str) -> list[str]:
    name = f"rollout-*-{thread}.jsonl"
    return hooked.files_in([_home()], f"sessions/*/*/*/{name}", f"archived_sessions/{name}")


def _heading(transcript: str) -> Event:
    heading = hooked.first_row(transcript).get("payload")
    return heading if isinstance(heading, dict) else {}


def read_conduct(transcript: str) -> Conduct:
    from lifecycle.recorder.reading import conduct_in

    return conduct_in(transcript, _read)


def read_visit(transcript: str, on_text: Callable[[str], None] | None = None) -> Visit:
    from lifecycle.recorder.reading import visit_in

    return visit_in(transcript, _read, on_text)


def _read(transcript: str, reading: Reading) -> None:
    _Thread(transcript, reading, seen=set()).read()


class _Thread:
    """The rollout of the main agent, or of one subagent.

    Newer models write scripts that call the tools. The calls are then rows of their own.
    """

    # What it puts before a tool's output. Some of that is random.
    PREAMBLE = r"(?:(?:Chunk ID|Wall time|Process|Original token|Exit code|Script)\b.*\n)+Output:\n"
    FAILURE = r"(?m)^(?:Script failed|(?:Process exited with code|Exit code:) -?[1-9]\d*)$"
    FAILED_PATCH = r"(?:\A|Script error:\n)apply_patch verification failed"
    SCRIPT_TOOL = "exec"
    TOOLS_WITH_ROWS = frozenset(["exec_command", "write_stdin", "apply_patch"])

    def __init__(self, path: str, reading: Reading, seen: set[str]) -> None:
        heading = _heading(path)
        self._path = path
        self._reading = reading
        self._seen = seen  # the threads that have been read
        self._seen.add(str(heading.get("id")))
        self._own_from = heading.get("subagent_history_start_ordinal")  # the rest is its parent's
        self._model = ""
        self._scripts: dict[str, str] = {}  # those that are running, by their calls' ids
        self._script_has_rows = False
        self._tokens: int | None = None  # a running total, which a fork takes over

    def read(self) -> None:
        self._reading.read(self._path, self._on_row)

    def _on_row(self, row: Row) -> None:
        if self._own_from and row["ordinal"] < self._own_from:
            return
        payload = row["payload"]
        match row["type"], payload.get("type"):
            case "turn_context", _:
                self._model = str(payload["model"])
            case "event_msg", "token_count":
                self._count(payload["info"])
            case "event_msg", "user_message":
                self._reading.prompt(payload["message"])
            case "event_msg", "item_completed":
                self._on_item(payload["item"])
            case "response_item", "message":
                self._on_message(payload["role"], _output_text(payload))
            case "response_item", "function_call" | "custom_tool_call":
                self._on_call(payload)
            case "response_item", "function_call_output" | "custom_tool_call_output":
                self._on_output(payload["call_id"], _output_text(payload["output"]))

    def _count(self, counts: Row) -> None:
        total = int(counts["total_token_usage"]["total_tokens"])
        last = int(counts["last_token_usage"]["total_tokens"])
        is_first = self._tokens is None or total < self._tokens
        self._reading.used(last if is_first else total - (self._tokens or 0))
        self._tokens = total

    def _on_message(self, role: str, text: str) -> None:
        """It also speaks as the user, so what a person said is taken from events."""
        if role == "assistant":
            self._reading.answered(self._model)
            self._reading.reply(text)
        elif role == "developer":
            self._reading.context(text)
        else:
            self._reading.visit.invoked.update(re.findall(r"\A<skill>\n<name>([^<]+)", text))

    def _on_item(self, item: Row) -> None:
        match item["type"]:
            case "UserMessage":
                self._reading.prompt(_output_text(item))
            case "CommandExecution" if item["id"].startswith("exec-"):
                self._call(item["id"], "exec_command", {"command": item["command"][-1]})
                self._finish(item, item.get("aggregated_output") or "")
            case "FileChange" if item["id"].startswith("exec-"):
                self._call(item["id"], "apply_patch", {"command": _as_patch(item["changes"])})
                self._finish(item, item.get("stdout") or item.get("stderr") or "")
            case "SubAgentActivity":
                self._read_subagent(item["agent_thread_id"])
            case "CollabAgentToolCall":
                for thread in item["receiver_thread_ids"]:
                    self._read_subagent(thread)

    def _finish(self, item: Row, output: str) -> None:
        self._script_has_rows = True
        self._reading.result(item["id"], output, failed=item["status"] != "completed")

    def _on_call(self, call: Row) -> None:
        self._reading.answered(self._model)
        if call["name"] == self.SCRIPT_TOOL:
            self._scripts[call["call_id"]] = call["input"]
            self._script_has_rows = False
            return
        arguments = json.loads(call["arguments"]) if "arguments" in call else {"cmd": call["input"]}
        if "cmd" in arguments:
            arguments = {"command": arguments["cmd"]}
        elif isinstance(arguments.get("command"), list):  # a shell and its options come first
            arguments = {"command": arguments["command"][-1]}
        elif call.get("namespace") == "collaboration":
            arguments.pop("message", None)  # it is encrypted
        self._call(call["call_id"], call["name"], arguments)

    def _call(self, name: str, tool: str, arguments: Row) -> None:
        self._reading.call(name, tool, arguments)
        if tool != "apply_patch":
            self._reading.visit.invoked.update(skills_read_in(str(arguments.get("command"))))

    def _on_output(self, name: str, output: str) -> None:
        preamble = re.match(self.PREAMBLE, output)
        text = output[preamble.end() :] if preamble else output
        failed = bool(preamble and re.search(self.FAILURE, preamble[0]))
        # After a preamble that tells of no failure, those words are something that was printed.
        is_failed_patch = (failed or not preamble) and bool(re.search(self.FAILED_PATCH, text))
        failed |= is_failed_patch
        if name in self._scripts:
            script = self._scripts.pop(name)
            tools = set(re.findall(r"\btools\.(\w+)", script))
            if self._script_has_rows and tools <= self.TOOLS_WITH_ROWS and not failed:
                return
            self._reading.call(name, self.SCRIPT_TOOL, script)
        self._reading.result(name, text, failed=failed, reaches_hooks=not is_failed_patch)

    def _read_subagent(self, thread: str) -> None:
        import glob

        if thread in self._seen:
            return
        whose = self._reading.by_subagent
        self._reading.by_subagent = True
        for path in _rollouts(glob.escape(thread)):
            with suppress(OSError):
                _Thread(path, self._reading, self._seen).read()
        self._reading.by_subagent = whose


def _as_patch(changes: Row) -> str:
    lines = ["*** Begin Patch"]
    for path, change in changes.items():
        lines.append(f"*** {change['type'].title()} File: {path}")
        if change["type"] == "add":
            lines += [f"+{line}" for line in change["content"].splitlines()]
        lines += change.get("unified_diff", "").splitlines()
    return "\n".join(lines)
