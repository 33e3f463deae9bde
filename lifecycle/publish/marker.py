"""The hidden record in each pull request's body. With the list of pull requests, it is all the state there is."""

import base64
import re

import msgspec

_MARKER = re.compile(r"(?m)^<!-- lesson-lifecycle:v(\d+) ([A-Za-z0-9+/=]+) -->\r?$")
VERSION = 1


class Marker(msgspec.Struct, omit_defaults=True):
    action: str
    lesson: str
    commit: str = ""  # the one that we pushed
    add: list[str] = []
    remove: list[str] = []
    projected_rate: float | None = None
    coins: int = 0  # the evidence that it was proposed on: graded coins of the lesson, and graded sessions in all
    graded: int = 0
    digest: str = ""  # of the body, to tell whether anything changed
    closed: bool = False  # by us, so it may be proposed again
    reopened: bool = False  # by a person, after we closed it
    followed_up: bool = False


def read_marker(body: str) -> Marker | None:
    try:
        version, packed = _MARKER.findall(body)[-1]
        return msgspec.json.decode(base64.b64decode(packed), type=Marker) if int(version) == VERSION else None
    except (IndexError, ValueError, msgspec.DecodeError):
        return None


def with_marker(body: str, marker: Marker) -> str:
    packed = base64.b64encode(msgspec.json.encode(marker)).decode()
    return f"{_MARKER.sub('', body).rstrip()}\n\n<!-- lesson-lifecycle:v{VERSION} {packed} -->"
