"""Claude Code as the judge of its own sessions."""

import json
import os
import re

from lifecycle.harnesses.claude_settings import OWN_API, personal_env, provider_in
from lifecycle.recorder.judge.command import Command, Waits
from lifecycle.workspace.transcripts import first_model

_ANSWER_TOKENS = 4000  # by judgement: the newest models cannot be kept from thinking a little
_LIMITS = {"CLAUDE_CODE_MAX_OUTPUT_TOKENS": str(_ANSWER_TOKENS), "MAX_THINKING_TOKENS": "0"}
# `--bare` would do as well as `--safe-mode`, but takes no sign-in other than an API key.
_ARGUMENTS = (
    *("claude", "--print", "--safe-mode", "--tools", "", "--no-session-persistence"),
    *("--effort", "low", "--settings", json.dumps({"env": _LIMITS}), "--output-format", "json"),
    *("--system-prompt", "You assess records, and answer in JSON."),
)
_SMALL_MODEL = "haiku"
_ANSWERED_BY_ANTHROPIC = re.compile(rb'"requestId": ?"req_(?!vrtx|bdrk)')


def judge_of(transcript: str, provider: str) -> Command:
    environment = {**os.environ, **personal_env()}  # as the judge will have it
    here = provider_in(environment)
    command = Command(_ARGUMENTS, answer_tokens=_ANSWER_TOKENS)
    provider = provider or _provider_shown_in(transcript)
    if not provider and here != OWN_API:
        command = command._replace(doubt="nothing shows which provider it came from")
    elif here != provider:
        raise Waits("Claude Code is not set to the provider that it came from")
    models = [_SMALL_MODEL] if here == OWN_API else _likely_served(transcript, environment)
    return command._replace(models=models)


def _provider_shown_in(transcript: str) -> str:
    with open(transcript, "rb") as lines:
        return OWN_API if any(map(_ANSWERED_BY_ANTHROPIC.search, lines)) else ""


def _likely_served(transcript: str, environment: dict[str, str]) -> list[str]:
    """By a gateway or a cloud, the smallest first. The last has answered there."""
    with open(transcript, "rb") as lines:
        own = first_model(lines)
    main = environment.get("ANTHROPIC_MODEL")
    small = environment.get("ANTHROPIC_SMALL_FAST_MODEL")
    has_usual_names = not main and (not own or own.startswith("claude-"))
    if environment.get("ANTHROPIC_DEFAULT_HAIKU_MODEL") or (has_usual_names and not small):
        small = _SMALL_MODEL
    return list(dict.fromkeys(filter(None, [small, main, own])))
