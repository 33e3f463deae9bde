"""Reads what the agent did from gptme's conversations."""

import glob
import json
import os
import re
from contextlib import suppress
from typing import Any

from lifecycle.recorder.conduct import Conduct, Step, input_text, read_rows, tokens_of
from lifecycle.workspace.transcripts import own_text

_DEEPEST_SUBAGENT = 5
_TOOLS = (
    "shell|ipython|tmux|save|append|patch|patch_many|hashline_edit|morph|read|browser|gh|mcp|todo"
    "|complete|clarify|progress|choice|form|elicit|computer|memory|recall|watch|restart"
)
# gptme has three forms of call: a provider's own, XML, and a code block named after the tool.
_CALL = re.compile(
    rf"""
    ^@(?P<native>[\w.-]+)\((?P<id>[^()\s]*)\):\ (?P<json>\{{.*?\}})$
    | <tool-use>\s*<(?P<tag>\w+)(?P<tagged>.*?)</(?P=tag)>\s*</tool-use>
    | ^(?P<fence>`{{3,}})(?P<block>{_TOOLS})(?P<fenced>[ \n].*?)^(?P=fence)[ ]*$
    """,
    re.MULTILINE | re.DOTALL | re.VERBOSE,
)
_THINKING = re.compile(r"(?s)<think(?:ing)?>.*?(?:</think(?:ing)?>|\Z)|</think(?:ing)?>")
_OWN_NOTICE = ("<system>", "<system_warning>", "<budget:")
# What differs between runs that did the same: its own log lines, which count lessons, and a
# subagent's folder and figures.
_BOOKKEEPING = re.compile(
    r"""
    ^·\ .*\n(?:\ \ .*\n)*
    | Full\ log:\ [^\s']+
    | '(?:input_tokens|output_tokens|duration_s)':\ [\d.e-]+
    """,
    re.MULTILINE | re.VERBOSE,
)
_FAILURE = re.compile(r"(?m)^Return code: [1-9]|\AError")


def read_conduct(path: str) -> Conduct:
    folder = os.path.dirname(path)
    return _with_subagents(path, _subagents_by_parent(os.path.dirname(folder)), depth=0)


def _subagents_by_parent(logs: str) -> dict[str, list[tuple[str, str]]]:
    """Each subagent's name and transcript, by the name of the conversation that started it."""
    found: dict[str, list[tuple[str, str]]] = {}
    for path in glob.glob(os.path.join(glob.escape(logs), "*/subagent-meta.json")):
        transcript = os.path.join(os.path.dirname(path), "conversation.jsonl")
        with suppress(OSError, ValueError, KeyError, TypeError), open(path, "rb") as file:
            meta = json.load(file)
            if os.path.isfile(transcript):
                siblings = found.setdefault(os.path.basename(meta["parent_logdir"]), [])
                siblings.append((str(meta["agent_id"]), transcript))
    return found


def _with_subagents(path: str, subagents: dict[str, list[tuple[str, str]]], depth: int) -> Conduct:
    conduct = _Reader(path).conduct
    if depth == _DEEPEST_SUBAGENT:
        return conduct
    own = subagents.get(os.path.basename(os.path.dirname(path)), [])
    for name, transcript in sorted(own, reverse=True):
        subagent = _with_subagents(transcript, subagents, depth + 1)
        conduct.add_subagent(subagent, after=_call_that_started(name, conduct.steps))
    return conduct


def _call_that_started(name: str, steps: list[Step]) -> int:
    for position, step in enumerate(steps):
        is_named = f'"{name}"' in step.text or f"'{name}'" in step.text
        if step.kind == "call" and "subagent" in step.text and is_named:
            return position
    return len(steps) - 1


class _Reader:
    """One file. Results are system messages, as are lessons and the prompt, which are hidden."""

    def __init__(self, path: str) -> None:
        self.conduct = Conduct()
        self._calls: dict[str, int] = {}  # the position of each that has an id
        self._unanswered: list[int] = []
        for row in read_rows(path):
            text = own_text(row.get("content"))
            if row.get("role") == "assistant":
                self._add_reply(text, row)
            elif row.get("hide") or text.lstrip().startswith(_OWN_NOTICE) or not text.strip():
                continue
            elif row.get("role") == "user":
                self.conduct.steps.append(Step("user", text.strip()))
            else:
                self._add_result(_BOOKKEEPING.sub("", text).strip(), str(row.get("call_id")))

    def _add_reply(self, text: str, row: dict[str, Any]) -> None:
        metadata = row.get("metadata")
        if isinstance(metadata, dict):
            self.conduct.tokens += tokens_of(metadata.get("usage", metadata))
        steps = self.conduct.steps
        self._unanswered = []
        text = _THINKING.sub("", text)
        position = 0
        for call in _CALL.finditer(text):
            self._say(text[position : call.start()])
            position = call.end()
            if call["id"]:
                self._calls[call["id"]] = len(steps)
            self._unanswered.append(len(steps))
            steps.append(_call(call))
        self._say(text[position:])

    def _say(self, text: str) -> None:
        if text.strip():
            self.conduct.steps.append(Step("agent", text.strip()))

    def _add_result(self, text: str, call_id: str) -> None:
        """With no id, results come in the order of the calls, and the last takes what is left."""
        if not self._unanswered:
            return
        position = self._calls.get(call_id, self._unanswered[0])
        if position in self._unanswered[:-1]:
            self._unanswered.remove(position)
        call = self.conduct.steps[position]
        self.conduct.steps[position] = call._replace(
            result=f"{call.result}\n{text}".strip(),
            failed=call.failed or bool(_FAILURE.search(text)),
        )


def _call(found: re.Match[str]) -> Step:
    if found["tag"]:
        return Step("call", found["tagged"].removeprefix(">").strip(), tool=found["tag"])
    if found["block"]:
        return Step("call", found["fenced"].strip(), tool=found["block"])
    try:
        text = input_text(json.loads(found["json"]))
    except (ValueError, RecursionError):
        text = found["json"]
    return Step("call", text, tool=found["native"])
