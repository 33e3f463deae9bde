"""Runs a judge: a command that reads a prompt, and prints a model's answer."""

import json
import os
import re
import shlex
import subprocess
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from typing import NamedTuple

from lifecycle.errors import LifecycleError
from lifecycle.recorder.conduct import tokens_of
from lifecycle.recorder.opt_outs import OFF_SWITCH
from lifecycle.text import one_line
from lifecycle.workspace.processes import run_within
from lifecycle.workspace.session_ids import digest, public_model

_QUOTED_CHARACTERS = 300
_NAME_BYTES = 4
USUAL_ANSWER_TOKENS = 1000  # by judgement
_SIGNED_OUT = re.compile("Not logged in|No authentication information")  # Claude Code; Copilot


class Waits(LifecycleError):
    """A session cannot be sent to its judge just now, which is no failure. The message says why."""


class ScratchHome(NamedTuple):
    """A folder that stands in for an agent's own during one call."""

    variable: str
    files: Mapping[str, str]


class Command(NamedTuple):
    arguments: Sequence[str]
    # An agent that starts in the repository obeys the settings there, which a pull can change.
    folder: str = "/"
    models: Sequence[str] = ()  # each is tried with `--model`, until one answers
    answer_tokens: int = USUAL_ANSWER_TOKENS  # the limit, where the command sets one
    environment: Mapping[str, str] = {}
    home: ScratchHome | None = None
    doubt: str = ""  # why the session may not have come from where this sends it


class Answer(NamedTuple):
    text: str
    model: str
    tokens: int = 0  # that the call took; 0 if the command does not say


class _Refused(LifecycleError):
    """The command ended with an error."""


def ask(command: Command, prompt: str, *, seconds: float) -> Answer:
    """Raises LifecycleError if the command fails."""
    attempts = [[*command.arguments, "--model", model] for model in command.models]
    *earlier, last = attempts or [list(command.arguments)]
    for arguments in earlier:
        with suppress(_Refused):
            return _ask_once(command, arguments, prompt, seconds)
    return _ask_once(command, last, prompt, seconds)


def _ask_once(command: Command, arguments: list[str], prompt: str, seconds: float) -> Answer:
    stdin = prompt.encode(errors="replace")
    try:
        with _environment(command) as env:
            done = run_within(seconds, arguments, cwd=command.folder, stdin=stdin, env=env)
    except OSError as error:
        raise LifecycleError(f"{arguments[0]} could not be run: {error.strerror}") from error
    except subprocess.TimeoutExpired as error:
        raise LifecycleError(f"it gave no answer in {seconds:g} seconds") from error
    answer = _unwrapped(done.stdout.decode(errors="replace"))
    if not done.returncode:
        return answer._replace(model=public_model(answer.model or _model_named_in(arguments)))
    complaint = done.stderr.decode(errors="replace")
    if _SIGNED_OUT.match(answer.text) or _SIGNED_OUT.search(complaint[:_QUOTED_CHARACTERS]):
        raise Waits(
            "its agent is not signed in where the judge ran. A token in a variable is kept from "
            "hooks, so run `lifecycle judge` in a shell that has it"
        )
    said = one_line(complaint[-_QUOTED_CHARACTERS:] or answer.text, _QUOTED_CHARACTERS)
    raise _Refused(f"it exited with {done.returncode}: {said}")


@contextmanager
def _environment(command: Command) -> Iterator[dict[str, str]]:
    # A judge that is an agent is not recorded.
    environment = {**os.environ, **command.environment, OFF_SWITCH: "off"}
    if command.home is None:
        yield environment
        return
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        for name, text in command.home.files.items():
            with open(os.path.join(folder, name), "w", encoding="utf-8") as file:
                file.write(text)
        yield environment | {command.home.variable: folder}


def _unwrapped(output: str) -> Answer:
    """Agents' CLIs can print JSON around the answer, which names the model behind an alias."""
    with suppress(ValueError, RecursionError, AttributeError, TypeError):
        fields = json.loads(output)
        text = fields.get("result", fields.get("content"))
        if isinstance(text, str):
            model = fields.get("model") or "+".join(sorted(fields.get("modelUsage", ())))
            return Answer(text, str(model), tokens_of(fields.get("usage")))
    return Answer(output, "")


def _model_named_in(arguments: list[str]) -> str:
    """Failing that, a name that changes when the command does, and gives nothing away."""
    for argument, following in zip(arguments, [*arguments[1:], ""], strict=True):
        option, _, value = argument.partition("=")
        if option == "--model":
            return value or following
    return f"command-{digest(shlex.join(arguments))[:_NAME_BYTES].hex()}"
