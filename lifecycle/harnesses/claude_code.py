"""Claude Code, which sends its events to `lifecycle hook`."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from typing import TYPE_CHECKING

from lifecycle.errors import LifecycleError
from lifecycle.harnesses import contrib_hook
from lifecycle.harnesses.hook_settings import COMMAND, Hook, HookSettings, Wanted, is_ours
from lifecycle.harnesses.interface import Check, Event, Installation
from lifecycle.recorder import delivery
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
from lifecycle.workspace.places import repository_of, within
from lifecycle.workspace.transcripts import (
    first_model,
    is_refusal,
    pieces,
    tool_text,
    without_harness_text,
)

if TYPE_CHECKING:
    from lifecycle.recorder.conduct import Conduct
    from lifecycle.workspace.config import Config
    from lifecycle.workspace.lesson import Lesson

NAME = "claude-code"
PROGRAM = "claude"

ROOM = 10_000  # characters of a hook's context. Of more, the model gets only a preview.
SHARED = ".claude/settings.json"
LOCAL = ".claude/settings.local.json"  # the only one that is read in a subfolder or a worktree too
PERSONAL = "~/.claude/settings.json"

# `--bare` would do as well as `--safe-mode`, but takes no sign-in other than an API key.
_JUDGE = (
    "claude --print --model haiku --safe-mode --tools '' --no-session-persistence "
    "--output-format json --system-prompt 'You assess records, and answer in JSON.'"
)
_SUBAGENT_TOOLS = ("Agent", "Task")
_HOOKS = (
    Wanted("SessionStart", seconds=10),
    Wanted("UserPromptSubmit", seconds=10),
    Wanted("PreToolUse", seconds=10, matcher="|".join(_SUBAGENT_TOOLS)),
    Wanted("PostToolUse", seconds=10),
    Wanted("PostToolUseFailure", seconds=10),
    Wanted("PostToolBatch", seconds=10),
    Wanted("SubagentStart", seconds=10),
    Wanted("SessionEnd", seconds=60),
)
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
_TAIL_BYTES = 1 << 16  # of an output that was saved to a file
_TRANSCRIPT_TAIL_BYTES = 1 << 20  # enough to pass a row that repeats a whole request
_IMPORT_DEPTH = 5  # Claude Code's own limit


# Events


def recognises(event: Event) -> bool:
    """Copilot CLI runs these hooks too. Its events look the same, but for a timestamp."""
    return "timestamp" not in event or os.environ.get("CLAUDE_CODE_SESSION_ID") == event.get(
        "session_id"
    )


def respond(event: Event, root: str) -> Event | None:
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
    )
    if name == "SessionEnd":
        _end(root, session)
        return None
    moments = list(_moments(event, root))
    if not moments:
        return None
    index = load_index(root)
    context = str(event.get("agent_id") or MAIN_AGENT)
    lessons = record(index, session, context, moments, _surroundings(index, session))
    if not lessons:
        return None
    text = delivery.as_context(index, lessons, ROOM)
    return {"hookSpecificOutput": {"hookEventName": name, "additionalContext": text}}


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
            yield _call(event, _result_text(event.get("tool_response")) + _saved_output(event))
        case "PostToolUseFailure", _:
            yield _call(event, "" if event.get("is_interrupt") else str(event.get("error") or ""))
        case "PostToolBatch", _:
            yield from _calls_that_never_ran(event)


def _call(call: Event, result: str) -> Text:
    result = "" if is_refusal(result) else without_harness_text(result)
    return Text(
        f"{tool_text(call.get('tool_input'))}\n{result}", tools=[str(call.get("tool_name"))]
    )


def _before_call(event: Event, root: str) -> Iterator[Text]:
    if event.get("tool_name") in _SUBAGENT_TOOLS:
        yield _call(event, "")._replace(is_for_subagent=True)
        return
    yield _call(event, "")
    # Settings that send every call here may send no results. The transcript has the last one, a
    # step too late.
    if not any(
        hook.event == "PostToolUse" and is_ours(hook.command) for hook in _hooks_in_force(root)
    ):
        lines = _tail(str(event.get("transcript_path") or ""), _TRANSCRIPT_TAIL_BYTES).splitlines()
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
    if not isinstance(path, str) or not within(os.path.realpath(path), os.path.realpath(_home())):
        return ""
    return "\n" + _tail(path, _TAIL_BYTES).decode(errors="replace")


def _tail(path: str, size: int) -> bytes:
    with suppress(OSError), open(path, "rb") as file:
        file.seek(max(0, os.path.getsize(path) - size))
        return file.read()
    return b""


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
    record(index, session, MAIN_AGENT, [], _surroundings(index, session))
    project_hooks = [
        hook for file in _readable_settings(root) if file.name != PERSONAL for hook in file.hooks()
    ]
    runs_project_hooks = any(is_ours(hook.command) for hook in project_hooks)
    end_session(index, session, agent_trusts=runs_project_hooks)


# Transcripts, and the judge


def transcripts(root: str) -> dict[str, str]:
    folder = os.path.join(_home(), "projects", re.sub(r"[^A-Za-z0-9]", "-", root))
    names = os.listdir(folder) if os.path.isdir(folder) else []
    files = [name for name in names if name.endswith(".jsonl")]
    return {name.removesuffix(".jsonl"): os.path.join(folder, name) for name in files}


def read_conduct(transcript: str) -> Conduct:
    from lifecycle.harnesses import claude_transcript

    return claude_transcript.read_conduct(transcript)


def judge_command(root: str) -> str:
    return _JUDGE


# What else it shows the model


def _surroundings(index: Index, session: Session) -> Surroundings:
    root = index.root
    held_out = os.environ.get(contrib_hook.HOLDOUT_VARIABLE, "")
    own_texts = cache(lambda: list(_own_texts(root)))
    surroundings = Surroundings(
        loads_by_itself=lambda lesson: any(
            index.wording(lesson).body in text for text in own_texts()
        ),
        is_held_out=lambda lesson: (
            bool(held_out) and contrib_hook.is_held_out(lesson.path, held_out)
        ),
    )
    if any(contrib_hook.is_injector(hook.command) for hook in _hooks_in_force(root)):
        return surroundings._replace(
            withheld_by_other=lambda lessons: contrib_hook.withheld_among(lessons, root, session.id)
        )
    return surroundings


def _own_texts(root: str) -> Iterator[str]:
    """Memory files, rules, skills and commands that may load with no hook, and their imports."""
    import glob

    projects = {root, repository_of(root) or root, os.environ.get("CLAUDE_PROJECT_DIR") or root}
    paths = [
        os.path.join(folder, name)
        for folder in projects
        for name in ("CLAUDE.md", "CLAUDE.local.md", "AGENTS.md")
    ]
    for folder in [_home(), *(os.path.join(project, ".claude") for project in projects)]:
        for pattern in (
            "CLAUDE.md",
            "rules/**/*.md",
            "commands/**/*.md",
            "skills/*/*.md",
            "skills/*/*/*.md",
        ):
            paths += glob.glob(os.path.join(glob.escape(folder), pattern), recursive=True)
    seen = set()
    for _ in range(1 + _IMPORT_DEPTH):
        imported = []
        for path in paths:
            if os.path.realpath(path) in seen or not os.path.isfile(path):
                continue
            seen.add(os.path.realpath(path))
            with suppress(OSError), open(path, encoding="utf-8", errors="replace") as file:
                text = file.read()
                yield text
                for target in re.findall(r"(?<!\S)@(\S*[\w/])", text):
                    imported.append(os.path.join(os.path.dirname(path), os.path.expanduser(target)))
        paths = imported


# Settings


def _home() -> str:
    return os.environ.get("CLAUDE_CONFIG_DIR") or os.path.expanduser("~/.claude")


def _read_settings(root: str, name: str) -> HookSettings:
    path = os.path.join(_home(), "settings.json") if name == PERSONAL else os.path.join(root, name)
    try:
        with open(path, encoding="utf-8", newline="") as file:
            return HookSettings(name, file.read())
    except FileNotFoundError:
        return HookSettings(name, None)
    except UnicodeDecodeError as error:
        raise LifecycleError(f"`{name}` is not UTF-8. Save the file as UTF-8.") from error


def _readable_settings(root: str) -> Iterator[HookSettings]:
    """Claude Code passes over a broken file, and so does the hook."""
    for name in (SHARED, LOCAL, PERSONAL):
        with suppress(LifecycleError, OSError):
            yield _read_settings(root, name)


def _hooks_in_force(root: str) -> list[Hook]:
    """A session that started in a subfolder does not read the shared file."""
    started_in = os.path.realpath(os.environ.get("CLAUDE_PROJECT_DIR") or root)
    files = [
        file
        for file in _readable_settings(root)
        if file.name != SHARED or started_in == os.path.realpath(root)
    ]
    return [hook for file in files for hook in file.hooks()]


def install(root: str, config: Config, *, replace: bool) -> Installation:
    from lifecycle.workspace.edits import FileEdit

    shared, local, personal = (_read_settings(root, name) for name in (SHARED, LOCAL, PERSONAL))
    files = (shared, local, personal)
    if replace and _injectors(personal):
        raise LifecycleError(
            f"gptme-contrib's hook is in `{PERSONAL}`, outside this repository. Remove it there."
        )
    has_injector = any(_injectors(file) for file in files)
    has_rate = any(contrib_hook.RATE_VARIABLE in file.env for file in files)
    # Claude Code runs a command once, however many files have it. So the owner's spelling of ours
    # is used in all.
    commands = [hook.command for file in files for hook in file.hooks() if is_ours(hook.command)]
    command = next(
        (command for command in commands if not command.startswith("lifecycle hook")), COMMAND
    )
    for file in (shared, local):
        for hook in _injectors(file):
            if replace:
                file.rewrite(hook, contrib_hook.without_injector(hook.command))
            elif not has_rate and contrib_hook.RATE_VARIABLE not in hook.command:
                file.rewrite(hook, contrib_hook.with_dropout(hook.command, config.recorder.epsilon))
        _add_our_hooks(file, command)
    edits = [
        FileEdit(file.name, file.text, file.rendered())
        for file in (shared, local)
        if file.rendered() != file.text
    ]
    notes = [
        f"In Claude Code, `{LOCAL}` makes the recorder work in subfolders and worktrees too. "
        "It is not committed, so "
        "a teammate runs `lifecycle init` once for that."
    ]
    if has_injector:
        notes.append(contrib_hook.REPLACED if replace else contrib_hook.STAYS)
    return Installation(edits, notes, [LOCAL])


def _injectors(file: HookSettings) -> list[Hook]:
    return [hook for hook in file.hooks() if contrib_hook.is_injector(hook.command)]


def _add_our_hooks(file: HookSettings, command: str) -> None:
    for wanted in _HOOKS:
        right = Hook(wanted.event, wanted.matcher, command)
        ours = [
            hook for hook in file.hooks() if hook.event == wanted.event and is_ours(hook.command)
        ]
        for hook in ours:
            if hook != right and hook.command in (command, "lifecycle hook"):
                file.rewrite(hook, "")
        if not any(hook.event == wanted.event and is_ours(hook.command) for hook in file.hooks()):
            file.add(wanted, command)


# Checks


def is_set_up(root: str) -> bool:
    return any(os.path.exists(os.path.join(root, name)) for name in (SHARED, LOCAL))


def check(root: str, config: Config) -> Iterator[Check]:
    import shutil

    files = [_read_settings(root, name) for name in (SHARED, LOCAL, PERSONAL)]
    ours = [hook for file in files for hook in file.hooks() if is_ours(hook.command)]
    missing = [
        f"`{wanted.event}`"
        for wanted in _HOOKS
        if wanted.event not in [hook.event for hook in ours]
    ]
    if missing:
        yield Check(
            NAME,
            "fail",
            f"It does not call the recorder on {', '.join(missing)}. Run `lifecycle init`.",
        )
    elif any(file.data.get("disableAllHooks") for file in files):
        yield Check(NAME, "fail", "`disableAllHooks` is set in its settings. Remove it.")
    elif any(hook.command == COMMAND for hook in ours) and not shutil.which("lifecycle"):
        yield Check(
            NAME,
            "fail",
            "`lifecycle` is not on PATH. Install it with `uv tool install` or `pipx install`.",
        )
    elif not any(
        is_ours(hook.command) for file in files if file.name != SHARED for hook in file.hooks()
    ):
        yield Check(
            NAME,
            "warn",
            "A session that starts in a subfolder is not recorded. Run `lifecycle init`.",
        )
    else:
        yield Check(NAME, "ok", "Claude Code calls the recorder.")

    injectors = [hook.command for file in files for hook in _injectors(file)]
    if injectors:
        environment = {name: value for file in reversed(files) for name, value in file.env.items()}
        yield contrib_hook.check(injectors, {**os.environ, **environment})


def remarks(lesson: Lesson) -> Iterator[str]:
    size = delivery.length(
        delivery.joined([delivery.whole(lesson.title, lesson.path, lesson.body)])
    )
    if size > ROOM:
        yield (
            f"is too long for Claude Code, at {size:,} of {ROOM:,} characters. "
            "There it arrives with only its Rule "
            "and its path."
        )
