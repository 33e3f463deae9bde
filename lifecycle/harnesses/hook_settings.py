"""A file of hooks in Claude Code's form: what it runs, and edits that leave the rest alone."""

import json
import re
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from lifecycle.errors import LifecycleError
from lifecycle.text import BOM

# On Windows, Copilot CLI runs Claude Code's hooks in PowerShell, and denies a tool if one fails. To
# PowerShell all that follows this is a comment, and to a POSIX shell it is nothing.
POSIX_ONLY = "echo ''# >/dev/null; "
# Where `lifecycle` is not installed, this does nothing and succeeds.
_IF_INSTALLED = "command -v lifecycle >/dev/null && lifecycle hook || true"
COMMAND = POSIX_ONLY + _IF_INSTALLED
FORMER_COMMANDS = ("lifecycle hook", _IF_INSTALLED)
ON_WINDOWS = "exit 0"  # for agents that take a second command. We do not run there.
_AROUND_OURS = frozenset(["lifecycle", "uvx", "cd", "command", "echo", "true"])
_USUAL_INDENT = 2


class Hook(NamedTuple):
    event: str
    matcher: str  # the tools that it is for; empty for all
    command: str


class Wanted(NamedTuple):
    event: str
    seconds: int
    matcher: str = ""


def command_for(agent: str) -> str:
    """For any agent but Claude Code."""
    return COMMAND.replace("lifecycle hook", f"lifecycle hook --agent {agent}")


def is_ours(command: str) -> bool:
    return "lifecycle" in command and bool(re.search(r"\blifecycle[\"']? hook\b", command))


def runs_only_us(command: str) -> bool:
    """In any spelling. One that runs something else too is neither copied nor removed."""
    from lifecycle.harnesses.shell_steps import programs

    return is_ours(command) and _AROUND_OURS.issuperset(programs(command))


class HookSettings:
    def __init__(self, name: str, text: str | None) -> None:
        """Raises LifecycleError for a text that the agent would refuse too."""
        self.name = name
        self.text = text
        try:
            self.data: dict[str, Any] = json.loads((text or "").removeprefix(BOM).strip() or "{}")
            self.env = dict(self.data.get("env", {}))
            self.hooks()
        except json.JSONDecodeError as error:
            raise LifecycleError(
                f"`{name}:{error.lineno}` is not valid JSON: {error.msg}."
            ) from error
        except (AttributeError, TypeError, ValueError, RecursionError) as error:
            raise LifecycleError(f"`{name}` does not have the shape of a file of hooks.") from error
        self._original = json.dumps(self.data)

    def hooks(self) -> list[Hook]:
        return [hook for hook, _, _ in self._places()]

    def lacking(self, hooks: Iterable[Wanted], agent: str) -> list[Wanted]:
        """Those for which it has no command of ours that names the agent."""
        ours = [hook for hook in self.hooks() if is_ours(hook.command) and agent in hook.command]
        events = {hook.event for hook in ours}
        return [wanted for wanted in hooks if wanted.event not in events]

    def add(self, wanted: Wanted, command: str, **more: str) -> None:
        group: dict[str, object] = {"matcher": wanted.matcher} if wanted.matcher else {}
        fields = {"type": "command", "command": command, **more, "timeout": wanted.seconds}
        group["hooks"] = [fields]
        self.data.setdefault("hooks", {}).setdefault(wanted.event, []).append(group)

    def rewrite(self, old: Hook, command: str) -> None:
        """An empty command removes the hook."""
        for hook, group, fields in list(self._places()):
            if hook != old:
                continue
            if command:
                fields["command"] = command
                continue
            group["hooks"].remove(fields)
            if not group["hooks"]:
                self.data["hooks"][hook.event].remove(group)

    def without_ours(self) -> str | None:
        """The text that is left once our hooks are removed. None if they were all that it had."""
        ours = [hook for hook in self.hooks() if runs_only_us(hook.command)]
        if not ours:
            return self.rendered()
        for hook in ours:
            self.rewrite(hook, "")
        for event in {hook.event for hook in ours}:
            if not self.data["hooks"][event]:
                del self.data["hooks"][event]
        if not self.data["hooks"]:
            del self.data["hooks"]
        return self.rendered() if self.data else None

    def rendered(self) -> str | None:
        """In the file's own indent and line endings, and untouched if nothing changed."""
        from lifecycle.text import newline_of

        if json.dumps(self.data) == self._original:
            return self.text
        text = self.text or ""
        indent = re.search(r'\n([ \t]+)"', text)
        written = (
            json.dumps(self.data, indent=indent[1] if indent else _USUAL_INDENT, ensure_ascii=False)
            + "\n"
        )
        opening = BOM if text.startswith(BOM) else ""
        return opening + written.replace("\n", newline_of(text))

    def _places(self) -> Iterator[tuple[Hook, dict[str, Any], dict[str, Any]]]:
        for event, groups in self.data.get("hooks", {}).items():
            for group in groups:
                for fields in group.get("hooks", []):
                    command = fields.get("command", "")
                    if not isinstance(command, str):
                        raise TypeError("a command is text")
                    yield Hook(event, str(group.get("matcher") or ""), command), group, fields


def read_settings(name: str, path: str) -> HookSettings:
    """`name` is what messages call the file, which need not exist."""
    try:
        with open(path, encoding="utf-8", newline="") as file:
            return HookSettings(name, file.read())
    except FileNotFoundError:
        return HookSettings(name, None)
    except UnicodeDecodeError as error:
        raise LifecycleError(f"`{name}` is not UTF-8. Save the file as UTF-8.") from error
