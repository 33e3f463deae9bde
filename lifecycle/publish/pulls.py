"""Our pull requests as plain values, and a note of them for commands that stay offline."""

import hashlib
import re
from contextlib import suppress
from dataclasses import dataclass, replace

import msgspec

from lifecycle.publish.marker import Marker
from lifecycle.workspace.disk import replace_file
from lifecycle.workspace.places import private_path
from lifecycle.workspace.private_files import read_private

PREFIX = "lifecycle/"  # of our branches
_SLUG_CHARACTERS = 60
_KEY_DIGITS = 6


@dataclass
class Pull:
    number: int
    url: str
    title: str
    body: str
    branch: str
    head: str
    is_open: bool
    merged: bool
    auto_merging: bool
    marker: Marker | None
    closed_by_a_bot: bool = False  # asked only where it would count as a refusal


def branch_name(key: str) -> str:
    words = re.sub(r"[^a-z0-9]+", "-", key.lower().removesuffix(".md")).strip("-")
    slug = words[-_SLUG_CHARACTERS:].strip("-") or "lesson"
    return f"{PREFIX}{slug}-{hashlib.sha256(key.encode()).hexdigest()[:_KEY_DIGITS]}"


def note_pulls(root: str, pulls: list[Pull]) -> None:
    with suppress(OSError):  # without the note, `plan` says what it cannot know
        without_bodies = [replace(pull, body="") for pull in pulls]
        replace_file(_file(root), msgspec.json.encode(without_bodies))


def noted_pulls(root: str) -> list[Pull]:
    """As `propose` last saw them in this clone, newest first."""
    return read_private(_file(root), list[Pull])


def _file(root: str) -> str:
    return private_path(root, "pull-requests.json")
