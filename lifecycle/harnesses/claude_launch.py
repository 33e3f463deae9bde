"""Starts Claude Code with some rules, imports and skills switched off, by `--settings`."""

import json
import os
import re
import shlex
import sys
from fnmatch import fnmatchcase
from functools import cache

from lifecycle.errors import LifecycleError
from lifecycle.harnesses import claude_files, claude_sessions, contrib_hook, hooked
from lifecycle.harnesses.claude_settings import (
    HOOKS,
    home,
    hooks_in_force,
    managed_settings,
    readable_settings,
)
from lifecycle.harnesses.hook_settings import HookSettings, Wanted, is_ours
from lifecycle.recorder import opt_outs
from lifecycle.recorder.index import Index, Native, load_index
from lifecycle.recorder.run import flip, resumed
from lifecycle.recorder.session import Run, is_running, recall
from lifecycle.workspace.disk import replace_file
from lifecycle.workspace.places import private_path
from lifecycle.workspace.session_ids import public_id
from lifecycle.workspace.worktrees import Worktrees

_SETTINGS = "--settings"
# With these it does not load the project's guidance, or does not run our hooks on this machine.
_UNMEASURABLE = (
    "--bare",
    "--safe-mode",
    "--restricted",
    "--setting-sources",
    "--cloud",
    "--teleport",
    "--desktop",
)
_HIDDEN_FROM_THE_MODEL = "user-invocable-only"  # unlike "off", it leaves the user their `/name`
_ANCHORED_RULE = re.compile(r"\(/(?!/)")  # a permission whose path starts at its file's folder
_GLOB_CHARACTER = re.compile(r"[][(){}*?!+@|\\]")  # Claude Code takes no escape for them
_OWNER_ONLY = 0o700


def launch(root: str, arguments: list[str]) -> list[str]:
    options = arguments[: arguments.index("--")] if "--" in arguments else arguments
    given = _value_of(options, _SETTINGS)
    settings = _users_settings(given)
    in_force = [*readable_settings(root), settings]
    if any(opt_outs.is_switched_off(file.env) for file in [*in_force, *managed_settings()]):
        return arguments  # its hooks would log no coin
    _require_our_hooks_to_work(root, options, in_force)
    index = load_index(root)
    if index.is_a_fallback:
        raise LifecycleError("our settings are broken. `lifecycle doctor` says how")
    run = _coins(index, options, in_force)
    if run is None:
        return arguments

    withheld = [lesson for lesson in index.natives if lesson.path in run["withheld"]]
    _switch_off(withheld, root, settings)
    ours = shlex.join([sys.executable, "-P", "-m", "lifecycle", "hook"])
    if not any(is_ours(hook.command) for hook in [*hooks_in_force(root), *settings.hooks()]):
        for wanted in HOOKS:
            settings.add(wanted, ours)
    # Only a process that has these settings runs this hook, so a coin is logged only where it acts.
    settings.add(Wanted("SessionStart", seconds=10), f"{ours} --run {shlex.quote(json.dumps(run))}")
    written = json.dumps(settings.data)
    if given and not _is_inline(given):  # the file may hold a key, which `ps` must not show
        written = _private_copy(root, written)
    return _with_settings(options, written) + arguments[len(options) :]


def _value_of(options: list[str], *names: str) -> str | None:
    """That of the last of these options. Empty if it has none, and None if it is not there."""
    value = None
    for option, following in zip(options, [*options[1:], ""], strict=False):
        name, equals, attached = option.partition("=")
        if name in names:
            value = attached if equals or following.startswith("-") else following
    return value


def _with_settings(options: list[str], settings: str) -> list[str]:
    """In the place of the user's own, since Claude Code reads only the last."""
    result = list(options)
    for position, option in enumerate(options):
        if option == _SETTINGS:
            result[position + 1] = settings
        elif option.startswith(f"{_SETTINGS}="):
            result[position] = f"{_SETTINGS}={settings}"
    return result if result != options else [_SETTINGS, settings, *options]


def _is_inline(settings: str) -> bool:
    return settings.lstrip().startswith("{")


def _users_settings(given: str | None) -> HookSettings:
    if given is None or _is_inline(given):
        return HookSettings(_SETTINGS, given)
    with open(given, encoding="utf-8") as file:
        settings = HookSettings(given, file.read())
    if "sandbox" in settings.data or _ANCHORED_RULE.search(str(settings.data.get("permissions"))):
        raise LifecycleError(
            "your `--settings` file has paths from its own folder, which a copy would change"
        )
    return settings


def _require_our_hooks_to_work(root: str, options: list[str], in_force: list[HookSettings]) -> None:
    for option in _UNMEASURABLE:
        if _value_of(options, option) is not None:
            raise LifecycleError(f"`{option}` is given")
    if any(settings.data.get("disableAllHooks") for settings in in_force):
        raise LifecycleError("`disableAllHooks` is set")
    if any(contrib_hook.is_injector(hook.command) for hook in hooks_in_force(root)):
        raise LifecycleError("gptme-contrib's hook keeps the log. See `lifecycle init --replace`")


def _coins(index: Index, options: list[str], in_force: list[HookSettings]) -> Run | None:
    """None for a conversation that has had every lesson."""
    earlier = _value_of(options, "--resume", "-r")
    is_unknown = earlier is not None and public_id(earlier) != earlier.lower()
    if is_unknown or _value_of(options, "--from-pr") is not None:
        raise LifecycleError("the session is not named by its id, and its coins are unknown")
    if earlier is None and _value_of(options, "--continue", "-c") is not None:
        earlier = claude_sessions.latest_session(os.getcwd()) or None
    if earlier is not None:
        is_private = opt_outs.is_marked(index.root, earlier, "private")
        memory = None if is_private else recall(index.root, earlier)
        return resumed(index, memory.run) if memory and memory.run else None

    absent = [
        lesson.path
        for lesson in index.natives
        if not _is_loaded(lesson, index.root, options, in_force)
    ]
    texts = cache(lambda: list(hooked.with_imports(claude_files.own_files(index.root))))

    def can_withhold(lesson: Native) -> bool:
        file = os.path.join(index.root, lesson.file)
        body = index.wording(lesson).body
        is_repeated = any(body in text for path, text in texts() if path != file)
        return not is_repeated and not _is_preloaded(lesson, index.root)

    return flip(index, absent, can_withhold, seed=_value_of(options, "--session-id") or "")


def _is_loaded(lesson: Native, root: str, options: list[str], in_force: list[HookSettings]) -> bool:
    if lesson.kind == "skill":
        overrides = [settings.data.get("skillOverrides", {}) for settings in in_force]
        is_overridden = any(override.get(lesson.name, "on") != "on" for override in overrides)
        has_a_personal_one = os.path.exists(f"{home()}/skills/{lesson.name}/SKILL.md")
        return not (is_overridden or has_a_personal_one or "--disable-slash-commands" in options)
    # From a subfolder, it follows no import or link, and opens no file, that lies above.
    is_plain = lesson.kind == "rule" and not lesson.triggers and lesson.file == lesson.path
    if os.path.realpath(os.getcwd()) != root and not is_plain:
        return False
    excludes = [glob for settings in in_force for glob in settings.data.get("claudeMdExcludes", ())]
    spellings = [*excludes, *(glob.replace("/**/", "/") for glob in excludes)]
    return not any(fnmatchcase(os.path.join(root, lesson.file), glob) for glob in spellings)


def _is_preloaded(lesson: Native, root: str) -> bool:
    """A subagent's definition may list skills, which it then gets whole."""
    return lesson.kind == "skill" and lesson.name in claude_files.preloaded_skills(root)


def _switch_off(lessons: list[Native], root: str, settings: HookSettings) -> None:
    """In the agent's own worktrees too, as it may make one and move there."""
    worktrees = Worktrees(root)
    folders = [_GLOB_CHARACTER.sub("?", folder) for folder in {root, worktrees.main}]
    folders += [f"{folder}/.claude/worktrees/*" for folder in folders]
    for lesson in lessons:
        if lesson.kind == "skill":
            settings.data.setdefault("skillOverrides", {})[lesson.name] = _HIDDEN_FROM_THE_MODEL
            continue
        excludes = settings.data.setdefault("claudeMdExcludes", [])
        for path in dict.fromkeys([lesson.path, lesson.file]):
            excludes += [f"{folder}/{_GLOB_CHARACTER.sub('?', path)}" for folder in folders]


def _private_copy(root: str, settings: str) -> str:
    """It is named after the process, which becomes the agent's. Those of dead ones go."""
    folder = private_path(root, "runs")
    os.makedirs(folder, mode=_OWNER_ONLY, exist_ok=True)
    for name in os.listdir(folder):
        process = name.removesuffix(".json")
        if process.isdigit() and not is_running(int(process)):
            os.unlink(os.path.join(folder, name))
    path = os.path.join(folder, f"{os.getpid()}.json")
    replace_file(path, settings.encode())
    return path
