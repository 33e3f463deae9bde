"""The hooks in Claude Code's settings: which injectors are installed, and merging ours in."""

import json
import os
import re
from collections.abc import Callable, Iterator
from typing import Any

from lifecycle.errors import LifecycleError
from lifecycle.recorder.claude import EVENTS
from lifecycle.text import newline_of, quote
from lifecycle.workspace.files import read_text
from lifecycle.workspace.lesson import BOM

SHARED, LOCAL, PERSONAL = ".claude/settings.json", ".claude/settings.local.json", "~/.claude/settings.json"
COMMAND = "lifecycle hook"
DROPOUT_VARIABLE = "LESSON_DROPOUT_EPSILON"
INJECTING = EVENTS[:2]


def is_ours(command: str) -> bool:
    return bool(re.search(r"\blifecycle[\"']? hook\b", command))


def is_contrib(command: str) -> bool:
    return bool(re.search(r"match[-_]lessons", command))


class ClaudeSettings:
    def __init__(self, root: str, path: str) -> None:
        self.path = path
        if path == PERSONAL:
            folder = os.environ.get("CLAUDE_CONFIG_DIR") or os.path.expanduser("~/.claude")
            self.text = read_text("/", os.path.realpath(os.path.join(folder, "settings.json")))
        else:
            self.text = read_text(root, path)
        try:
            self.data: dict[str, Any] = json.loads((self.text or "").removeprefix(BOM).strip() or "{}")
            self._commands = [(event, hook.get("command", "")) for event, _, hook in self._hooks()]
            self.env = dict(self.data.get("env", {}))
        except json.JSONDecodeError as error:
            raise LifecycleError(f"{quote(f'{path}:{error.lineno}')} is not valid JSON: {error.msg}.") from error
        except (AttributeError, TypeError, ValueError, RecursionError) as error:
            raise LifecycleError(f"{quote(path)} does not have the shape of Claude Code's settings.") from error
        self._original = json.dumps(self.data)

    def _hooks(self) -> Iterator[tuple[str, dict[str, Any], dict[str, Any]]]:
        for event, groups in self.data.get("hooks", {}).items():
            yield from ((event, group, hook) for group in groups for hook in group.get("hooks", []))

    def commands(self, wanted: Callable[[str], bool]) -> dict[str, str]:
        """By event, as the file was read."""
        return {event: command for event, command in self._commands if wanted(command)}

    def remove(self, wanted: Callable[[str], bool], events: tuple[str, ...] | None = None) -> None:
        for event, group, hook in list(self._hooks()):
            if wanted(hook.get("command", "")) and event in (events or [event]):
                group["hooks"].remove(hook)
                if not group["hooks"]:
                    self.data["hooks"][event].remove(group)

    def add(self, event: str) -> None:
        hook = {"type": "command", "command": COMMAND, "timeout": 10 if event in INJECTING else 60}
        self.data.setdefault("hooks", {}).setdefault(event, []).append({"hooks": [hook]})

    def rendered(self) -> str | None:
        """In the file's own indent and line endings, and untouched if nothing changed."""
        if json.dumps(self.data) == self._original:
            return self.text
        text = self.text or ""
        indent = re.search(r'\n([ \t]+)"', text)
        written = json.dumps(self.data, indent=indent[1] if indent else 2, ensure_ascii=False) + "\n"
        return BOM * text.startswith(BOM) + written.replace("\n", newline_of(text))


def read_all(root: str) -> list[ClaudeSettings]:
    return [ClaudeSettings(root, path) for path in (SHARED, LOCAL, PERSONAL)]
