"""gptme, in whose chat loop the recorder runs as a plugin.

That part needs gptme itself: see gptme_plugin.py.
"""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from lifecycle.harnesses.interface import Check, Event, Installation, Removal
from lifecycle.workspace import places
from lifecycle.workspace.transcripts import GPTME_HEADING

if TYPE_CHECKING:
    from lifecycle.recorder.conduct import Conduct
    from lifecycle.recorder.judge.command import Command
    from lifecycle.recorder.visit import Visit
    from lifecycle.workspace.config import Config

NAME = "gptme"
TITLE = "gptme"
PROGRAM = "gptme"
LOADS_NATIVES = False
INJECTION_HEADING = GPTME_HEADING
HIDDEN_PROVIDER = ""
ROOM = None

_HOW_TO_INSTALL = "`pipx inject gptme SOURCE`, or `uv tool install gptme --with SOURCE`"
_IMPORT_SECONDS = 20


def respond(event: Event, root: str) -> Event | None:
    return None


def install(root: str, config: Config, *, replace: bool) -> Installation:
    notes = []
    if is_set_up(root) or transcripts(root):
        notes.append(
            f"To record gptme's sessions, install this package where gptme is: {_HOW_TO_INSTALL}."
        )
    return Installation([], notes, [])


def removals(root: str) -> Mapping[str, Removal]:
    return {}


def instructions(root: str, config: Config) -> list[str]:
    import glob

    patterns = config.always_loaded if is_set_up(root) or transcripts(root) else ["AGENTS.md"]
    return [path for pattern in patterns for path in sorted(glob.glob(pattern, root_dir=root))]


def is_set_up(root: str) -> bool:
    return places.gptme_config(root) is not None


def _settings(root: str) -> dict[str, Any]:
    from lifecycle.workspace.config import read_toml

    return read_toml(root, places.gptme_config(root) or places.GPTME_CONFIG)


def transcripts(root: str) -> dict[str, str]:
    """The oldest first. A conversation's settings name its workspace."""
    import tomllib
    from pathlib import Path

    from lifecycle.workspace.worktrees import Worktrees

    worktrees = Worktrees(root)
    data = os.environ.get("XDG_DATA_HOME") or os.path.expanduser("~/.local/share")
    logs = Path(os.environ.get("GPTME_LOGS_HOME") or f"{data}/gptme/logs")
    found = {}
    for settings in sorted(logs.glob("*/config.toml"), key=os.path.getmtime):
        with suppress(OSError, ValueError, KeyError, TypeError):
            chat = tomllib.loads(settings.read_text("utf-8"))["chat"]
            is_here = worktrees.hold(chat["workspace"])
            if is_here and not settings.with_name("subagent-meta.json").exists():
                found[settings.parent.name] = str(settings.with_name("conversation.jsonl"))
    return found


def read_conduct(transcript: str) -> Conduct:
    from lifecycle.harnesses import gptme_transcript

    return gptme_transcript.read_conduct(transcript)


def read_visit(transcript: str, on_text: Callable[[str], None] | None = None) -> Visit:
    from lifecycle.harnesses import gptme_visit

    return gptme_visit.read_visit(transcript, on_text)


def launch(root: str, arguments: list[str]) -> list[str]:
    """It loads no rules, and its lessons are the plugin's business."""
    return arguments


def judge_of(root: str, transcript: str, provider: str) -> Command:
    from lifecycle.harnesses import gptme_judge

    env = _settings(root).get("env")
    return gptme_judge.judge_of(transcript, provider, env if isinstance(env, dict) else {})


def check(root: str, config: Config) -> Iterator[Check]:
    from lifecycle.workspace import config as settings

    plugins = _settings(root).get("plugins")
    enabled = plugins.get("enabled") if isinstance(plugins, dict) else None
    if not config.recorder.gptme_plugin:
        yield Check(NAME, "ok", "`recorder.gptme_plugin` is off, so its sessions are not recorded.")
    elif not settings.is_set_up(root):
        yield Check(
            NAME,
            "fail",
            "The plugin acts only where `config.toml` has `[lifecycle]`. Run `lifecycle init`.",
        )
    elif enabled and not (isinstance(enabled, list) and "lifecycle" in enabled):
        yield Check(
            NAME,
            "fail",
            "`[plugins] enabled` in `gptme.toml` leaves the recorder out. Add `lifecycle` to it.",
        )
    else:
        yield _check_plugin()


def _check_plugin() -> Check:
    import shutil
    import subprocess

    program = shutil.which(PROGRAM)
    python = _interpreter_of(os.path.realpath(program)) if program else None
    if python is None:
        return Check(
            NAME, "warn", "No Python was found for `gptme` on PATH, so its plugin was not checked."
        )
    command = [python, "-I", "-c", "import lifecycle.harnesses.gptme_plugin"]
    if subprocess.run(
        command, capture_output=True, timeout=_IMPORT_SECONDS, check=False
    ).returncode:
        return Check(
            NAME,
            "fail",
            f"Its sessions are not recorded, as it cannot load the plugin. Run {_HOW_TO_INSTALL}.",
        )
    return Check(NAME, "ok", "gptme has the plugin.")


def _interpreter_of(script: str) -> str | None:
    with open(script, "rb") as file:
        named = os.fsdecode(file.readline()).removeprefix("#!").strip().partition(" ")[0]
    for path in (named, os.path.join(os.path.dirname(script), "python")):
        if os.path.basename(path).startswith("python") and os.path.isfile(path):
            return path
    return None
