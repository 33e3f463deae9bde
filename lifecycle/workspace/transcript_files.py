"""A transcript as it was saved: its rows, and which of them are broken."""

import io
import json
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple

import msgspec

from lifecycle.workspace.transcripts import pieces

_ENDINGS = (".json", ".json.gz", ".ndjson", ".ndjson.gz")
_OPENS_AN_ARRAY = re.compile(rb"(?:\xef\xbb\xbf)?\s*\[\s*[{\]]")  # after any BOM


class _AnyObject(msgspec.Struct):
    """Decoding one passes over its fields, which is far cheaper than building them."""


_SKIMMER = msgspec.json.Decoder(_AnyObject)


class Transcript(NamedTuple):
    pieces: list[tuple[str, str]]
    broken_lines: list[int]


def is_transcript(path: str) -> bool:
    return ".jsonl" in path or path.endswith(_ENDINGS)


def parse_transcript(data: bytes) -> Transcript:
    """It is JSON Lines with any line endings, or one JSON array of the same rows."""
    if _OPENS_AN_ARRAY.match(data):
        return _from_array(data)
    return _from_lines(data.splitlines() if b"\r" in data else io.BytesIO(data))


def _from_array(data: bytes) -> Transcript:
    try:
        rows = [json.dumps(row).encode() for row in json.loads(data)]
    except json.JSONDecodeError as error:
        return Transcript([], [error.lineno])
    except (ValueError, RecursionError):
        return Transcript([], [1])
    return Transcript(list(pieces(rows)), [])


def _from_lines(lines: Iterable[bytes]) -> Transcript:
    transcript = Transcript([], [])

    def watched() -> Iterator[bytes]:
        """A line that gave a piece is whole, so most are decoded only once."""
        for number, line in enumerate(lines, 1):
            before = len(transcript.pieces)
            yield line
            if len(transcript.pieces) == before and _is_broken(line):
                transcript.broken_lines.append(number)

    for piece in pieces(watched()):
        transcript.pieces.append(piece)
    return transcript


def _is_broken(line: bytes) -> bool:
    if not line.strip():
        return False
    with suppress(msgspec.DecodeError, ValueError, RecursionError):
        _SKIMMER.decode(line.decode())
        return False
    try:  # msgspec refuses NaN and half an emoji, which agents write and `pieces` takes
        return not isinstance(json.loads(line), dict)
    except (ValueError, RecursionError):
        return True
