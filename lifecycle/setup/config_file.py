"""The lines that `init` adds to config.toml, and `uninstall` takes out.

They are edited as text, as tomlkit can move the owner's keys into a table that it adds.
"""

import json
import re
import tomllib
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from lifecycle.text import BOM, newline_of
from lifecycle.workspace import log_branch
from lifecycle.workspace.config import AUTO, Recorder
from lifecycle.workspace.policy import EVEN_RATE

_PROTECTED = "protected = []  # lessons that are never withheld, archived or narrowed"
_NEW_TABLES = f"[lifecycle]\n{_PROTECTED}\n\n[lifecycle.recorder]\n"
_COMMENTS = {
    "epsilon": "the share of matches that is withheld",
    "sync": f"push the logs to the branch `{log_branch.NAME}` after each session",
    "judge": "grades each session, and checks its lessons",
}


def recorder_table(text: str) -> dict[str, Any]:
    return dict(_parsed(text).get("lifecycle", {}).get("recorder", {}))


def with_settings(text: str, settings: Mapping[str, object]) -> str:
    """Those of `[lifecycle.recorder]`."""
    if "lifecycle" not in _parsed(text):
        text = _appended(text, _NEW_TABLES)
    for key, value in reversed(list(settings.items())):  # each goes to the top of its table
        text = _with_setting(text, key, value)
    return text


def _with_setting(text: str, key: str, value: object) -> str:
    """TOML has several ways to write a table, and the key must join it in the same way.

    If none fits, it is left out.
    """
    pair = f"{key} = {json.dumps(value)}"
    line = f"{pair}  # {_COMMENTS[key]}"
    newline = newline_of(text)
    header = r"(?m)^\ufeff?[ \t]*\[[ \t]*{}[ \t]*\][^\r\n]*"

    def inserted(after: str, addition: str) -> str:
        return re.sub(after, lambda found: found[0] + addition, text)

    candidates = (
        inserted(header.format(r"lifecycle\.recorder"), f"{newline}{line}"),
        _appended(text, f"[lifecycle.recorder]\n{line}\n"),
        inserted(header.format("lifecycle"), f"{newline}recorder.{line}"),
        inserted(r"(?m)^[ \t]*recorder[ \t]*=[ \t]*\{", f"{pair}, "),
        inserted(r"\A\ufeff?", f"lifecycle.recorder.{line}{newline}"),
    )
    for candidate in candidates:
        with suppress(tomllib.TOMLDecodeError):
            if recorder_table(candidate).get(key) == value:
                return candidate
    return text


def without_settings(text: str) -> str | None:
    """A line with another comment or value is the owner's. None if no line is left."""
    recorder = recorder_table(text)
    is_as_written = {
        "epsilon": recorder.get("epsilon") in (EVEN_RATE, Recorder().epsilon),
        "sync": recorder.get("sync") is True,
        "judge": Recorder(judge=str(recorder.get("judge"))).judge_command == AUTO,
    }
    endings = [f"  # {comment}" for key, comment in _COMMENTS.items() if is_as_written[key]]
    lines = text.splitlines(keepends=True)
    rest = "".join(line for line in lines if not line.rstrip().endswith((_PROTECTED, *endings)))
    if rest == text:
        return text
    for table in (r"lifecycle\.recorder", "lifecycle"):
        with_no_line = rf"(?m)^\[{table}\]\s*(?=^\[|\Z)"
        rest = re.sub(with_no_line, "", rest)
    return rest.rstrip() + newline_of(text) if rest.strip() else None


def _parsed(text: str) -> dict[str, Any]:
    return tomllib.loads(text.removeprefix(BOM))


def _appended(text: str, addition: str) -> str:
    gap = "\n" if text.endswith("\n") else "\n\n"
    return text + ((gap if text else "") + addition).replace("\n", newline_of(text))
