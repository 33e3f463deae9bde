"""Reads what the agent did from Claude Code's transcripts."""

import glob
import json
import os
import re
from contextlib import suppress
from typing import Any

from lifecycle.recorder.conduct import Conduct, Step, call_step, read_rows, tokens_of
from lifecycle.workspace.transcripts import is_refusal, own_text

_WRITING_TOOLS = ("Edit", "MultiEdit", "Write")  # their results only say that they worked
_INTERRUPTION = "[Request interrupted by user"
_WHAT_THE_USER_SAID = "the user said:"
# Around a subagent's report, and around the start of an output that was saved to a file.
_FRAMES = re.compile(
    r"""
    \A\[Subagent\ hand-back\].*\n
    | ^agentId:\ \w+.*$
    | <usage>[^<]*</usage>
    | Full\ output\ saved\ to:\ .*
    """,
    re.MULTILINE | re.VERBOSE,
)


def read_conduct(path: str) -> Conduct:
    main = _Reader(path)
    subagents = []
    for file in subagent_files(path):
        position = main.calls.get(_call_that_started(file), len(main.conduct.steps) - 1)
        subagents.append((position, _Reader(file).conduct))
    # From the last, so that the positions of the others hold. Files are named at random.
    subagents.sort(key=lambda pair: (pair[0], pair[1].steps), reverse=True)
    for position, subagent in subagents:
        main.conduct.add_subagent(subagent, after=position)
    return main.conduct


def subagent_files(transcript: str) -> list[str]:
    folder = os.path.join(transcript.removesuffix(".jsonl"), "subagents")
    if not os.path.isdir(folder):
        return []
    return glob.glob(os.path.join(glob.escape(folder), "**/*.jsonl"), recursive=True)


def _call_that_started(transcript: str) -> str:
    meta = transcript.removesuffix(".jsonl") + ".meta.json"
    with suppress(OSError, ValueError, KeyError, TypeError), open(meta, "rb") as file:
        return str(json.load(file)["toolUseId"])
    return ""


class _Reader:
    """One file. A message has a row for each of its blocks, and each row repeats its usage."""

    def __init__(self, path: str) -> None:
        self.conduct = Conduct()
        self.calls: dict[str, int] = {}  # the position of each, by its id
        tokens = {}
        for number, row in enumerate(read_rows(path)):
            message = row.get("message")
            if row.get("type") not in ("user", "assistant") or not isinstance(message, dict):
                continue
            tokens[str(message.get("id") or number)] = tokens_of(message.get("usage"))
            if row.get("isMeta") or row.get("isCompactSummary"):
                continue
            content = message.get("content")
            for block in content if isinstance(content, list) else [{"text": content}]:
                if isinstance(block, dict):
                    self._add(block, row)
        self.conduct.tokens = sum(tokens.values())

    def _add(self, block: dict[str, Any], row: dict[str, Any]) -> None:
        steps = self.conduct.steps
        if block.get("type") == "tool_use":
            if str(block.get("id")) not in self.calls:
                self.calls[str(block.get("id") or len(steps))] = len(steps)
                steps.append(call_step(block.get("name"), block.get("input")))
        elif block.get("type") == "tool_result":
            position = self.calls.get(str(block.get("tool_use_id")))
            if position is not None:
                steps[position] = _with_result(steps[position], block)
        elif str(block.get("text")).startswith(_INTERRUPTION):
            steps.append(Step("user", "[interrupts the agent]"))
        else:
            text = own_text(block.get("text")).strip()
            if text:
                steps.append(Step("user" if row["type"] == "user" else "agent", text))


def _with_result(call: Step, block: dict[str, Any]) -> Step:
    text = own_text(block.get("content"))
    if not block.get("is_error"):
        text = "done" if call.tool in _WRITING_TOOLS else text
    elif is_refusal(text):
        text = f"[not allowed to run] {text.partition(_WHAT_THE_USER_SAID)[2].strip()}"
    return call._replace(result=_FRAMES.sub("", text).strip(), failed=bool(block.get("is_error")))
