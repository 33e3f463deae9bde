"""What this machine remembers of judging a session. None of it is shared."""

import msgspec

from lifecycle.recorder.session import JUDGED
from lifecycle.workspace.disk import replace_file
from lifecycle.workspace.places import private_path
from lifecycle.workspace.private_files import read_private


class Notes(msgspec.Struct):
    # A resumed session goes on, so each of these is for the transcript at some size.
    counted_size: int = 0
    judged_size: int = 0
    judged_conduct: str = ""  # a digest of the steps, which many of a transcript's rows leave alone
    usage: dict[str, int] = {}
    leaked: list[str] = []  # withheld native lessons that are logged as shown

    reason: str = ""  # for the grade
    reasons: dict[str, str] = {}  # for the checks, by the lesson's path

    failures: int = 0  # since it was last judged
    failure: str = ""
    failed_at: float = 0.0
    waits: str = ""  # why it could not be sent, the last time that it was due


def read_notes(root: str, session: str) -> Notes:
    """`session` is a public id."""
    return read_private(_file(root, session), Notes)


def write_notes(root: str, session: str, notes: Notes) -> None:
    replace_file(_file(root, session), msgspec.json.encode(notes))


def _file(root: str, session: str) -> str:
    return private_path(root, f"{JUDGED}/{session}.json")
