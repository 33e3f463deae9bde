"""One pass over a transcript, which gives the judge a Conduct and `audit` a Visit."""

import os
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

import msgspec

from lifecycle.recorder.conduct import Conduct, Step, call_step, read_rows
from lifecycle.recorder.visit import Visit, decoded_rows
from lifecycle.workspace.transcripts import lessons_in, tool_text, without_harness_text

Row = dict[str, Any]
Reader = Callable[[str, "Reading"], None]  # tells a Reading what the transcript at a path holds

_DECODER = msgspec.json.Decoder(Row)


class Reading:
    """An agent's reader says what happened, in order. Steps are kept only for a Conduct."""

    def __init__(self, on_text: Callable[[str], None] | None, *, keeps_steps: bool) -> None:
        self.conduct = Conduct()
        self.visit = Visit()
        self.by_subagent = False  # whose the coming steps are
        self.first_time: object = None
        self.last_time: object = None
        self._on_text = on_text
        self._keeps_steps = keeps_steps
        self._open_calls: dict[str, int] = {}  # the position of each, by its id

    def read(self, path: str, on_row: Callable[[Row], None]) -> None:
        """A row of a form that `on_row` does not expect is passed over."""
        rows: Iterator[Row] = read_rows(path) if self._keeps_steps else decoded_rows(path, _DECODER)
        for row in rows:
            if not self.by_subagent:
                self.first_time = self.first_time or row.get("timestamp")
                self.last_time = row.get("timestamp") or self.last_time
            with suppress(LookupError, TypeError, AttributeError, ValueError, OverflowError):
                on_row(row)

    def prompt(self, text: str) -> None:
        text = without_harness_text(text).strip()
        self._match(text)
        if text and not self.by_subagent:
            self._add(Step("user", text))

    def answered(self, model: str = "") -> None:
        self.visit.reached_the_model = True
        self.visit.model = self.visit.model or model

    def used(self, tokens: int) -> None:
        self.conduct.tokens += max(0, int(tokens))

    def reply(self, text: str) -> None:
        if text.strip():
            self._add(Step("agent", text.strip()))

    def call(self, name: str, tool: str, arguments: object) -> None:
        """`name` is the call's id, and `arguments` go by Claude Code's names."""
        self._match(tool_text(arguments))
        if self._keeps_steps:
            self._open_calls[name] = len(self.conduct.steps)
            self._add(call_step(tool, arguments))

    def result(self, name: str, text: str, *, failed: bool, reaches_hooks: bool = True) -> None:
        if reaches_hooks:
            self._match(text)
        if name in self._open_calls:
            position = self._open_calls.pop(name)
            steps = self.conduct.steps
            steps[position] = steps[position]._replace(result=text.strip(), failed=failed)

    def context(self, text: str) -> None:
        """What a hook added."""
        self.visit.injected.update(lessons_in(text))

    def opened(self, path: str, folder: str) -> None:
        self.visit.opened.add(os.path.normpath(os.path.join(folder, path)))

    def _add(self, step: Step) -> None:
        if self._keeps_steps:
            self.conduct.steps.append(step._replace(by_subagent=self.by_subagent))

    def _match(self, text: str) -> None:
        if self._on_text and text:
            self._on_text(text)


def conduct_in(transcript: str, reader: Reader) -> Conduct:
    reading = Reading(None, keeps_steps=True)
    reader(transcript, reading)
    return reading.conduct


def visit_in(transcript: str, reader: Reader, on_text: Callable[[str], None] | None) -> Visit:
    reading = Reading(on_text, keeps_steps=False)
    reader(transcript, reading)
    reading.visit.set_times(reading.first_time, reading.last_time, transcript)
    return reading.visit
