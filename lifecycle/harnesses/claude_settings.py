"""Claude Code's settings: reading them, adding our hooks, and checking those."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING

from lifecycle.errors import LifecycleError
from lifecycle.harnesses import contrib_hook
from lifecycle.harnesses.hook_settings import (
    COMMAND,
    FORMER_COMMANDS,
    Hook,
    HookSettings,
    Wanted,
    is_ours,
    read_settings,
    runs_only_us,
)
from lifecycle.harnesses.hooked import NOT_ON_PATH, files_in
from lifecycle.harnesses.interface import Check, Installation, Removal
from lifecycle.text import without_passwords

if TYPE_CHECKING:
    from lifecycle.workspace.config import Config

NAME = "claude-code"
SHARED = ".claude/settings.json"
LOCAL = ".claude/settings.local.json"  # the only one that is read in a subfolder or a worktree too
PERSONAL = "~/.claude/settings.json"
_MANAGED_FOLDERS = ("/etc/claude-code", "/Library/Application Support/ClaudeCode")

OWN_API = "anthropic"
_PROVIDER = re.compile(
    r"ANTHROPIC_\w*(BASE_URL|PROJECT_ID|RESOURCE)"
    r"|CLAUDE_CODE_USE_(BEDROCK|VERTEX|FOUNDRY|MANTLE|GATEWAY|ANTHROPIC_\w+)"
)
_DEFAULTS = ("", "0", "false", "https://api.anthropic.com")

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


def provider_in(environment: Mapping[str, str]) -> str:
    """Where Claude Code sends its requests. Hooks get these variables, from its settings too."""
    chosen = {name: value for name, value in environment.items() if _PROVIDER.fullmatch(name)}
    chosen = {name: value for name, value in chosen.items() if value.lower() not in _DEFAULTS}
    if "CLAUDE_CODE_USE_BEDROCK" in chosen:
        chosen["AWS_PROFILE"] = environment.get("AWS_PROFILE", "")
    pairs = [f"{name}={value}" for name, value in sorted(chosen.items())]
    return without_passwords(" ".join(pairs)) or OWN_API


def personal_env() -> dict[str, str]:
    with suppress(LifecycleError, OSError):
        return {name: str(value) for name, value in _read_settings("", PERSONAL).env.items()}
    return {}


def _read_settings(root: str, name: str) -> HookSettings:
    path = os.path.join(home(), "settings.json") if name == PERSONAL else os.path.join(root, name)
    return read_settings(name, path)


def readable_settings(root: str) -> Iterator[HookSettings]:
    """Claude Code passes over a broken file, and so does the hook."""
    for name in (SHARED, LOCAL, PERSONAL):
        with suppress(LifecycleError, OSError):
            yield _read_settings(root, name)


def managed_settings() -> Iterator[HookSettings]:
    for path in files_in(_MANAGED_FOLDERS, "managed-settings.json", "managed-settings.d/*.json"):
        with suppress(LifecycleError, OSError):
            yield read_settings(path, path)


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
    spellings = [text for text in commands if text not in FORMER_COMMANDS and runs_only_us(text)]
    command = next(iter(spellings), COMMAND)
    for file in (shared, local):
        for hook in _injectors(file):
            if replace:
                file.rewrite(hook, contrib_hook.without_injector(hook.command))
            elif not has_rate:
                file.rewrite(hook, contrib_hook.with_dropout(hook.command, config.recorder.epsilon))
        _add_our_hooks(file, command)
    edits = [
        FileEdit(file.name, file.text, file.rendered())
        for file in (shared, local)
        if file.rendered() != file.text
    ]
    notes = [
        f"In Claude Code, `{LOCAL}` makes the recorder work in subfolders and worktrees too. "
        "It is not committed, and a teammate's `lifecycle on` writes theirs."
    ]
    if has_injector:
        notes.append(contrib_hook.REPLACED if replace else contrib_hook.STAYS)
    if has_injector and not replace:
        edits += contrib_hook.missing_manifest(root)
    return Installation(edits, notes, [LOCAL])


def install_locally(root: str) -> Installation:
    """For a teammate: the hooks that the repository has, in their own file too."""
    from lifecycle.workspace.edits import FileEdit

    shared, local = (_read_settings(root, name) for name in (SHARED, LOCAL))
    commands = [hook.command for hook in shared.hooks() if is_ours(hook.command)]
    if commands and commands[0] in (COMMAND, *FORMER_COMMANDS):  # no command of the repository's
        _add_our_hooks(local, commands[0])
    if local.rendered() == local.text:
        return Installation([], [], [])
    note = f"`{LOCAL}` now makes the recorder work in subfolders and worktrees too."
    return Installation([FileEdit(LOCAL, local.text, local.rendered())], [note], [LOCAL])


def removals(root: str) -> Mapping[str, Removal]:
    return {name: partial(_without_us, name) for name in (SHARED, LOCAL)}


def _without_us(name: str, text: str) -> str | None:
    file = HookSettings(name, text)
    for hook in _injectors(file):
        file.rewrite(hook, contrib_hook.without_dropout(hook.command))
    return file.without_ours()


def _injectors(file: HookSettings) -> list[Hook]:
    return [hook for hook in file.hooks() if contrib_hook.is_injector(hook.command)]


def _add_our_hooks(file: HookSettings, command: str) -> None:
    for wanted in HOOKS:
        right = Hook(wanted.event, wanted.matcher, command)
        ours = [
            hook for hook in file.hooks() if hook.event == wanted.event and is_ours(hook.command)
        ]
        for hook in ours:
            if hook != right and hook.command in (command, *FORMER_COMMANDS):
                file.rewrite(hook, "")
        if not any(hook.event == wanted.event and is_ours(hook.command) for hook in file.hooks()):
            file.add(wanted, command)


def is_set_up(root: str) -> bool:
    return any(os.path.exists(os.path.join(root, name)) for name in (SHARED, LOCAL))


def check(root: str, config: Config) -> Iterator[Check]:
    import shutil

    files = [_read_settings(root, name) for name in (SHARED, LOCAL, PERSONAL)]
    ours = [hook for file in files for hook in file.hooks() if is_ours(hook.command)]
    commands = {hook.command for hook in ours}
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
    elif commands.intersection([COMMAND, *FORMER_COMMANDS]) and not shutil.which("lifecycle"):
        yield Check(NAME, "fail", NOT_ON_PATH)
    elif commands.intersection(FORMER_COMMANDS):
        cause = "Its settings have a former command of ours, which fails in PowerShell."
        yield Check(NAME, "warn", f"{cause} Run `lifecycle init`.")
    elif not any(
        is_ours(hook.command) for file in files if file.name != SHARED for hook in file.hooks()
    ):
        yield Check(
            NAME,
            "warn",
            "A session that starts in a subfolder is not recorded. Run `lifecycle on`.",
        )
    else:
        yield Check(NAME, "ok", "Claude Code calls the recorder.")

    injectors = [hook.command for file in files for hook in _injectors(file)]
    if injectors:
        environment = {name: value for file in reversed(files) for name, value in file.env.items()}
        yield contrib_hook.check(injectors, {**os.environ, **environment})
