"""Runs the owner's judge: a command that reads a prompt, and prints a model's answer."""

import json
import os
import shlex
import signal
import subprocess
from contextlib import suppress
from typing import NamedTuple

from lifecycle.errors import LifecycleError
from lifecycle.recorder.session import OFF_SWITCH
from lifecycle.text import one_line
from lifecycle.workspace.session_ids import digest, public_model

_QUOTED_CHARACTERS = 300
_NAME_BYTES = 4


class Answer(NamedTuple):
    text: str
    model: str


def ask(command: str, prompt: str, *, root: str, seconds: float) -> Answer:
    """Raises LifecycleError if the command fails."""
    arguments = shlex.split(command)
    try:
        process = subprocess.Popen(
            arguments,
            cwd=root,
            env=os.environ | {OFF_SWITCH: "off"},  # a judge that is an agent is not recorded
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            encoding="utf-8",
            errors="replace",
            start_new_session=True,
        )
    except OSError as error:
        raise LifecycleError(f"{arguments[0]} could not be run: {error.strerror}") from error
    with process:
        try:
            output, complaint = process.communicate(prompt, timeout=seconds)
        except subprocess.TimeoutExpired as error:
            raise LifecycleError(f"it gave no answer in {seconds:g} seconds") from error
        finally:
            if process.returncode is None:  # with its children, which could go on spending
                with suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)
    answer = _unwrapped(output)
    if process.returncode:
        said = one_line(complaint[-_QUOTED_CHARACTERS:] or answer.text, _QUOTED_CHARACTERS)
        raise LifecycleError(f"it exited with {process.returncode}: {said}")
    return Answer(answer.text, public_model(answer.model or _model_named_in(arguments)))


def _unwrapped(output: str) -> Answer:
    """Agents' CLIs can print JSON around the answer, which names the model behind an alias."""
    with suppress(ValueError, RecursionError, AttributeError, TypeError):
        fields = json.loads(output)
        text = fields.get("result", fields.get("content"))
        if isinstance(text, str):
            model = fields.get("model") or "+".join(sorted(fields.get("modelUsage", ())))
            return Answer(text, str(model))
    return Answer(output, "")


def _model_named_in(arguments: list[str]) -> str:
    """Failing that, a name that changes when the command does, and gives nothing away."""
    for argument, following in zip(arguments, [*arguments[1:], ""], strict=True):
        option, _, value = argument.partition("=")
        if option == "--model":
            return value or following
    return f"command-{digest(shlex.join(arguments))[:_NAME_BYTES].hex()}"
