"""Which provider a session of Codex CLI has, and Codex as its judge there."""

import argparse
import json
import os
import tomllib
from contextlib import suppress
from typing import Any, NamedTuple

from lifecycle.recorder.judge.command import Command, Waits
from lifecycle.text import without_passwords

_SETTINGS = (
    "approval_policy=never",
    "web_search=disabled",
    "agents.enabled=false",
    "skills.include_instructions=false",
    "analytics.enabled=false",
    "notify=[]",
    "model_reasoning_effort=low",
    "features={shell_tool=false,code_mode_host=false,view_image=false,apps=false,plugins=false,"
    "hooks=false}",
    "instructions=You assess records, and answer in JSON.",
)
_ARGUMENTS = ("codex", "exec", "--ephemeral", "--skip-git-repo-check", "--sandbox", "read-only")
_SMALL_MODEL = "gpt-6-luna"
_OPENAI = "openai"
_ADDRESS_KEYS = ("openai_base_url", "chatgpt_base_url")
# With these, the user's files do not say where a session goes.
_OVERRIDING_KEYS = (*_ADDRESS_KEYS, "model_providers", "profile")
_OVERRIDING_FLAGS = ("--oss", "--ignore-user-config", "--remote", "--cloud")
_UNKNOWN = "unknown"


class _Provider(NamedTuple):
    profile: str
    name: str
    addresses: list[str]  # those that are not the default


def provider_of_this_session(home: str) -> str:
    """For a hook. No event tells, so it goes by the command line of the Codex above it."""
    arguments = _command_line()
    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False, exit_on_error=False)
    parser.add_argument("-p", "--profile", default="")
    parser.add_argument("-c", "--config", action="append", default=[])
    try:
        options, others = parser.parse_known_args(arguments)
    except argparse.ArgumentError:
        return _UNKNOWN
    if any(option.partition("=")[0] in _OVERRIDING_FLAGS for option in others):
        return _UNKNOWN
    name = _personal_settings(home, options.profile).get("model_provider", _OPENAI)
    for override in options.config:
        key, _, value = map(str.strip, override.partition("="))
        if key.partition(".")[0] in _OVERRIDING_KEYS:
            return _UNKNOWN
        if key == "model_provider":
            name = value.strip("\"'")
    return json.dumps(_as_set_now(home, options.profile, name))


def _command_line() -> list[str]:
    import psutil

    with suppress(psutil.Error):
        for process in psutil.Process().parents():
            if process.name().startswith("codex"):
                return process.cmdline()[1:]
    return []


def judge_of(home: str, provider: str, *, name: str, model: str) -> Command:
    """`name` is the provider's and `model` the first, by the session's transcript."""
    if provider == _UNKNOWN:
        raise Waits("its provider was set on Codex's command line, which a judge does not repeat")
    recorded = _Provider(*json.loads(provider)) if provider else None
    here = _as_set_now(home, recorded.profile if recorded else "", name)
    if recorded not in (None, here):
        raise Waits("Codex's settings do not lead to the provider that it came from")
    command = _command(home, here, model)
    if recorded:
        return command
    if name != _OPENAI and not here.addresses:
        raise Waits("Codex's settings do not have the provider that it came from")
    return command._replace(doubt="the recorder did not see how Codex was started")


def _command(home: str, provider: _Provider, model: str) -> Command:
    """With none of the user's servers."""
    arguments = list(_ARGUMENTS)
    settings = list(_SETTINGS)
    if provider.name == _OPENAI and not provider.addresses:
        arguments.append("--ignore-user-config")
        models = [_SMALL_MODEL]
        store = _personal_settings(home, "").get("cli_auth_credentials_store")
        if store:
            settings.append(f"cli_auth_credentials_store={store}")
    else:
        if provider.profile:
            arguments.append(f"--profile={provider.profile}")
        models = [model] if model else []
        settings.append(f"model_provider={json.dumps(provider.name)}")
        for server in _personal_settings(home, provider.profile).get("mcp_servers", ()):
            settings.append(f"mcp_servers.{server}.enabled=false")
    for setting in settings:
        arguments += ["-c", setting]
    return Command(arguments, models=models)


def _as_set_now(home: str, profile: str, name: str) -> _Provider:
    settings = _personal_settings(home, profile)
    addresses = [settings.get("model_providers", {}).get(name, {}).get("base_url")]
    if name == _OPENAI:
        addresses += [*map(settings.get, _ADDRESS_KEYS), os.environ.get("OPENAI_BASE_URL")]
    return _Provider(profile, name, [without_passwords(str(url)) for url in addresses if url])


def _personal_settings(home: str, profile: str) -> dict[str, Any]:
    """A repository's own cannot set a provider."""
    settings: dict[str, Any] = {}
    for name in ["config.toml", *([f"{profile}.config.toml"] if profile else [])]:
        with suppress(OSError, ValueError), open(os.path.join(home, name), "rb") as file:
            settings = _merged(settings, tomllib.load(file))
    return settings


def _merged(base: dict[str, Any], layer: dict[str, Any]) -> dict[str, Any]:
    merged = base | layer
    for key, value in layer.items():
        if isinstance(value, dict) and isinstance(base.get(key), dict):
            merged[key] = _merged(base[key], value)
    return merged
