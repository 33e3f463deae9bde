"""What an agent did in a session, in no agent's terms."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from lifecycle.errors import LifecycleError
from lifecycle.workspace.files import MIB

TRANSCRIPT_MIB = 512


class Step(NamedTuple):
    kind: Literal["user", "agent", "call"]
    text: str  # for a call, its input
    tool: str = ""
    result: str = ""
    failed: bool = False
    by_subagent: bool = False


@dataclass
class Conduct:
    """The steps hold no lesson, no thinking, and nothing that the agent's own program added."""

    steps: list[Step] = field(default_factory=list)
    tokens: int = 0  # read and written, from a cache or not; 0 if the transcript does not say

    @property
    def usage(self) -> dict[str, int]:
        calls = sum(step.kind == "call" for step in self.steps)
        return {"tokens": self.tokens, "calls": calls} if self.tokens else {"calls": calls}

    def add_subagent(self, subagent: "Conduct", *, after: int) -> None:
        """`after` is the position of the call that started it."""
        work = [step for step in subagent.steps if step.kind != "user"]
        self.steps[after + 1 : after + 1] = [step._replace(by_subagent=True) for step in work]
        self.tokens += subagent.tokens


def read_rows(path: str) -> Iterator[dict[str, Any]]:
    """The rows of a transcript. One that a crash cut off is passed over."""
    with open(path, "rb") as file:
        if file.seek(0, 2) > TRANSCRIPT_MIB * MIB:
            raise LifecycleError(f"its transcript is over the limit of {TRANSCRIPT_MIB} MiB")
        file.seek(0)
        for line in file:
            try:
                row = json.loads(line)
            except (ValueError, RecursionError):
                continue
            if isinstance(row, dict):
                yield row


def call_step(tool: object, arguments: object) -> Step:
    """`arguments` go by Claude Code's names."""
    if isinstance(arguments, dict) and "command" in arguments:
        arguments = {"command": arguments["command"]}  # the rest only describes it
    return Step("call", input_text(arguments), tool=str(tool))


def input_text(arguments: object) -> str:
    """A call's arguments as lines of text, those of one line first, so that a cut spares them."""
    if not isinstance(arguments, dict):
        return str(arguments)
    if list(arguments) == ["command"]:
        return str(arguments["command"])
    lines = []
    for name, value in arguments.items():
        if value is not False and value is not None:
            lines.append(f"{name}: {value if isinstance(value, str) else json.dumps(value)}")
    return "\n".join(sorted(lines, key=lambda line: "\n" in line))


def tokens_of(usage: object) -> int:
    """The sum of the counts in an API's account of one request."""
    if not isinstance(usage, dict):
        return 0
    counts = [count for name, count in usage.items() if name.endswith("_tokens")]
    return sum(count for count in counts if isinstance(count, int) and count > 0)
