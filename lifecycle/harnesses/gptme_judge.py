"""Which provider a conversation of gptme has, and gptme as its judge there."""

import json
import os
import tomllib
from collections.abc import Callable, Mapping
from contextlib import suppress

from lifecycle.recorder.conduct import read_rows
from lifecycle.recorder.judge.command import Command, Waits
from lifecycle.text import without_passwords

_ANSWER_TOKENS = 8000  # by judgement: some models must think first
_ARGUMENTS = (
    *("gptme-util", "llm", "generate", "--output-format", "json"),
    *("--max-tokens", str(_ANSWER_TOKENS)),
)
# Those that gptme itself takes for summaries.
_SMALL_MODELS = {
    "openai": "gpt-5-mini",
    "anthropic": "claude-haiku-4-5",
    "gemini": "gemini-2.5-flash",
    "xai": "grok-4-1-fast",
    "deepseek": "deepseek-v4-flash",
}
_ADDRESS_VARIABLES = (
    "ANTHROPIC_BASE_URL",
    "AZURE_OPENAI_ENDPOINT",
    "CLOUD_BASE_URL",
    "LLM_PROXY_URL",
    "OPENAI_API_BASE",
    "OPENAI_BASE_URL",
)

Lookup = Callable[[str], str | None]  # of a variable, wherever gptme finds it


def provider_of(model: str, look_up: Lookup) -> str:
    return without_passwords(json.dumps([model.partition("/")[0], _addresses(look_up)], indent=0))


def judge_of(transcript: str, provider: str, workspace_env: Mapping[str, str]) -> Command:
    models = _models_in(transcript)
    if len({model.partition("/")[0] for model in models}) != 1:
        raise Waits("its transcript does not name one provider")
    model = models[-1]
    # A pull can change the workspace's variables, so they count only as the session had them.
    layers = [workspace_env if provider else {}, *_personal_envs()]

    def look_up(name: str) -> str | None:
        values = [os.environ.get(f"GPTME_{name}"), os.environ.get(name)]
        return next(filter(None, [*values, *(layer.get(name) for layer in layers)]), None)

    if provider and provider != provider_of(model, look_up):
        raise Waits("gptme is not set to the provider that it came from")
    addresses = _addresses(look_up)
    name = model.partition("/")[0]
    choices = [model]
    if name in _SMALL_MODELS:
        choices = [f"{name}/{_SMALL_MODELS[name]}", *(choices if addresses else [])]
    return Command(
        _ARGUMENTS,
        models=list(dict.fromkeys(choices)),
        answer_tokens=_ANSWER_TOKENS,
        environment={f"GPTME_{variable}": url for variable, url in addresses.items()},
        doubt="" if provider else "the recorder did not see where its provider was",
    )


def _addresses(look_up: Lookup) -> dict[str, str]:
    return {name: str(look_up(name)) for name in _ADDRESS_VARIABLES if look_up(name)}


def _models_in(transcript: str) -> list[str]:
    """Each as `provider/model`: that of each reply, and last the conversation's own."""
    models = []
    for row in read_rows(transcript):
        with suppress(KeyError, TypeError):
            models.append(str(row["metadata"]["model"]))
    settings = os.path.join(os.path.dirname(transcript), "config.toml")
    with suppress(OSError, ValueError, KeyError, TypeError), open(settings, "rb") as file:
        models.append(str(tomllib.load(file)["chat"]["model"]))
    return [model for model in models if "/" in model]


def _personal_envs() -> list[Mapping[str, str]]:
    folder = os.environ.get("XDG_CONFIG_HOME") or os.path.expanduser("~/.config")
    envs: list[Mapping[str, str]] = []
    for name in ("config.local.toml", "config.toml"):
        with suppress(OSError, ValueError), open(f"{folder}/gptme/{name}", "rb") as file:
            envs.append(dict(tomllib.load(file).get("env", {})))
    return envs
