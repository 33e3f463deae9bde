"""Which guidance a session met, by its transcript, in no agent's terms."""

import codecs
import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from typing import TypeVar

import msgspec

Row = TypeVar("Row")


@dataclass
class Visit:
    """Paths are as the transcript has them."""

    started: float = 0.0
    ended: float = 0.0
    model: str = ""
    reached_the_model: bool = False  # unlike one that was opened and closed
    injected: set[str] = field(default_factory=set)  # lessons
    loaded: set[str] = field(default_factory=set)  # instructions, where the transcript says so
    listed: set[str] = field(default_factory=set)  # skills whose descriptions were, likewise
    invoked: set[str] = field(default_factory=set)  # the names of skills and commands
    opened: set[str] = field(default_factory=set)  # files

    def set_times(self, first: object, last: object, transcript: str) -> None:
        self.started = self.ended = os.path.getmtime(transcript)
        with suppress(ValueError):  # a time with no zone is this machine's
            self.started = datetime.fromisoformat(str(first)).timestamp()
            self.ended = datetime.fromisoformat(str(last)).timestamp()


def decoded_rows(path: str, decoder: msgspec.json.Decoder[Row]) -> Iterator[Row]:
    """One at a time. A row of another form, or that a crash cut off, is passed over."""
    with open(path, "rb") as file:
        for line in file:
            try:
                yield decoder.decode(line.removeprefix(codecs.BOM_UTF8))
            except (ValueError, RecursionError):
                continue
