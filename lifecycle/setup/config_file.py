"""The lines that `init` adds to config.toml, and `uninstall` takes out."""

from collections.abc import Mapping
from typing import Any

import tomlkit

from lifecycle.text import newline_of, split_bom
from lifecycle.workspace import log_branch
from lifecycle.workspace.config import AUTO, Recorder
from lifecycle.workspace.policy import EVEN_RATE

_PROTECTED_COMMENT = "lessons that are never withheld, archived or narrowed"
_COMMENTS = {
    "epsilon": "the share of matches that is withheld",
    "sync": f"push the logs to the branch `{log_branch.NAME}` after each session",
    "judge": "grades each session, and checks its lessons",
}


def with_settings(text: str, settings: Mapping[str, object]) -> str:
    """They join `[lifecycle.recorder]`, in whichever of TOML's three ways that is written."""
    document = _parsed(text)
    if "lifecycle" not in document:
        document["lifecycle"] = {"protected": _commented([], _PROTECTED_COMMENT)}
    lifecycle = document["lifecycle"]
    lifecycle.setdefault("recorder", {})
    recorder = lifecycle["recorder"]
    is_inline = any(isinstance(table, tomlkit.items.InlineTable) for table in (lifecycle, recorder))
    for key, value in settings.items():
        recorder[key] = value if is_inline else _commented(value, _COMMENTS[key])
    return _in_the_manner_of(text, document.as_string())


def without_settings(text: str) -> str | None:
    """A line with another comment or value is the owner's. None if no line is left."""
    document = _parsed(text)
    lifecycle = document.get("lifecycle", {})
    recorder = lifecycle.get("recorder", {})
    is_as_written = {
        "epsilon": recorder.get("epsilon") in (EVEN_RATE, Recorder().epsilon),
        "sync": recorder.get("sync") is True,
        "judge": Recorder(judge=str(recorder.get("judge"))).judge_command == AUTO,
    }
    ours = [key for key in recorder if is_as_written.get(key) and _COMMENTS[key] in text]
    for key in ours:
        del recorder[key]
    if lifecycle.get("protected") == [] and _PROTECTED_COMMENT in text:
        del lifecycle["protected"]
    elif not ours:
        return text
    if not lifecycle.get("recorder"):
        lifecycle.pop("recorder", None)
    if not lifecycle:
        del document["lifecycle"]
    rest = document.as_string().rstrip("\n")
    return _in_the_manner_of(text, f"{rest}\n") if rest else None


def _parsed(text: str) -> Any:
    _, body = split_bom(text)
    return tomlkit.parse(body.replace(newline_of(text), "\n"))


def _in_the_manner_of(original: str, text: str) -> str:
    bom, _ = split_bom(original)
    return bom + text.replace("\n", newline_of(original))


def _commented(value: Any, comment: str) -> Any:
    item = tomlkit.item(value).comment(comment)
    item.trivia.comment_ws = "  "
    return item
