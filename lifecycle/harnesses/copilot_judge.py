"""Copilot CLI as the judge of its own sessions."""

import json
import os
import re
from contextlib import suppress

from lifecycle.recorder.judge.command import Command, ScratchHome, Waits

_ARGUMENTS = (
    *("copilot", "--silent", "--available-tools=none", "--no-custom-instructions"),
    *("--no-ask-user", "--disable-builtin-mcps", "--no-remote-export", "--no-auto-update"),
)
_SMALL_MODEL = "claude-haiku-4.5"
_SIGN_IN_KEYS = re.compile(r"(?i)logged_?in_?user|tokens$")  # in its config.json


def judge_of(home: str, *, model: str, had_own_provider: bool, is_same_host: bool) -> Command:
    """In a home of its own, it has none of the user's servers, hooks, plugins or sessions."""
    has_own_provider = bool(os.environ.get("COPILOT_PROVIDER_BASE_URL"))
    if had_own_provider and not has_own_provider:
        raise Waits("it had a provider of your own. Run `lifecycle judge` in a shell that sets it")
    if has_own_provider != had_own_provider or not is_same_host:
        raise Waits("Copilot CLI is not set to the provider that it came from")
    if has_own_provider and os.environ.get("COPILOT_MODEL", model) != model:
        raise Waits("`COPILOT_MODEL` is not the model that it had, so the provider may be another")
    models = [model] if has_own_provider else [_SMALL_MODEL, model]
    files = {"settings.json": json.dumps({"disableAllHooks": True})}
    if not has_own_provider:
        files["config.json"] = json.dumps(_sign_in(home))
    return Command(
        _ARGUMENTS,
        models=list(dict.fromkeys(filter(None, models))),
        home=ScratchHome("COPILOT_HOME", files),
    )


def _sign_in(home: str) -> dict[str, object]:
    """Who is signed in. The token is there too, on a machine with no keychain."""
    path = os.path.join(home, "config.json")
    with suppress(OSError, ValueError, AttributeError), open(path, encoding="utf-8") as file:
        state = json.loads(re.sub(r"(?m)^\s*//.*", "", file.read()))
        return {key: value for key, value in state.items() if _SIGN_IN_KEYS.search(key)}
    return {}
