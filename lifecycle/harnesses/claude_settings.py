"""Claude Code's settings: reading them, adding our hooks, and checking those."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import suppress
from typing import TYPE_CHECKING

from lifecycle.errors import LifecycleError
from lifecycle.harnesses import contrib_hook
from lifecycle.harnesses.hook_settings import (
    COMMAND,
    Hook,
    HookSettings,
    Wanted,
    is_ours,
    read_settings,
)
from lifecycle.harnesses.hooked import NOT_ON_PATH
from lifecycle.harnesses.interface import Check, Installation

if TYPE_CHECKING:
    from lifecycle.workspace.config import Config

NAME = "claude-code"
SHARED = ".claude/settings.json"
LOCAL = ".claude/settings.local.json"  # the only one that is read in a subfolder or a worktree too
PERSONAL = "~/.claude/settings.json"

SUBAGENT_TOOLS = ("Agent", "Task")
HOOKS = (
    Wanted("SessionStart", seconds=10),
    Wanted("UserPromptSubmit", seconds=10),
    Wanted("PreToolUse", seconds=10, matcher="|".join(SUBAGENT_TOOLS)),
    Wanted("PostToolUse", seconds=10),
    Wanted("PostToolUseFailure", seconds=10),
    Wanted("PostToolBatch", seconds=10),
    Wanted("SubagentStart", seconds=10),
    Wanted("SessionEnd", seconds=60),
)


def home() -> str:
    return os.environ.get("CLAUDE_CONFIG_DIR") or os.path.expanduser("~/.claude")


def _read_settings(root: str, name: str) -> HookSettings:
    path = os.path.join(home(), "settings.json") if name == PERSONAL else os.path.join(root, name)
    return read_settings(name, path)


def readable_settings(root: str) -> Iterator[HookSettings]:
    """Claude Code passes over a broken file, and so does the hook."""
    for name in (SHARED, LOCAL, PERSONAL):
        with suppress(LifecycleError, OSError):
            yield _read_settings(root, name)


def hooks_in_force(root: str) -> list[Hook]:
    """A session that started in a subfolder does not read the shared file."""
    started_in = os.path.realpath(os.environ.get("CLAUDE_PROJECT_DIR") or root)
    files = [
        file
        for file in readable_settings(root)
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
    if has_injector and not replace:
        edits += contrib_hook.missing_manifest(root)
    return Installation(edits, notes, [LOCAL])


def _injectors(file: HookSettings) -> list[Hook]:
    return [hook for hook in file.hooks() if contrib_hook.is_injector(hook.command)]


def _add_our_hooks(file: HookSettings, command: str) -> None:
    for wanted in HOOKS:
        right = Hook(wanted.event, wanted.matcher, command)
        ours = [
            hook for hook in file.hooks() if hook.event == wanted.event and is_ours(hook.command)
        ]
        for hook in ours:
            if hook != right and hook.command in (command, "lifecycle hook"):
                file.rewrite(hook, "")
        if not any(hook.event == wanted.event and is_ours(hook.command) for hook in file.hooks()):
            file.add(wanted, command)


def is_set_up(root: str) -> bool:
    return any(os.path.exists(os.path.join(root, name)) for name in (SHARED, LOCAL))


def check(root: str, config: Config) -> Iterator[Check]:
    import shutil

    files = [_read_settings(root, name) for name in (SHARED, LOCAL, PERSONAL)]
    ours = [hook for file in files for hook in file.hooks() if is_ours(hook.command)]
    missing = [
        f"`{wanted.event}`" for wanted in HOOKS if wanted.event not in [hook.event for hook in ours]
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
        yield Check(NAME, "fail", NOT_ON_PATH)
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
