"""The hidden record in each pull request's body.

With the list of pull requests, it is all the state there is.
"""

import base64
import re

import msgspec

from lifecycle.actions.interface import Claim

_MARKER = re.compile(r"(?m)^<!-- lesson-lifecycle:v(\d+) ([A-Za-z0-9+/=]+) -->\r?$")
VERSION = 1


class Marker(msgspec.Struct, omit_defaults=True):
    action: str
    lesson: str
    commit: str = ""  # the one that we pushed
    add: list[str] = []
    remove: list[str] = []
    projected_rate: float | None = None
    coins: int = 0  # the evidence that it was proposed on: the lesson's graded coins,
    graded: int = 0  # and the graded sessions in all
    basis: str = ""
    occasion: str = ""  # a refusal holds for this one alone
    digest: str = ""  # of the body, to tell whether anything changed
    closed: bool = False  # by us, so it may be proposed again
    reopened: bool = False  # by a person, after we closed it
    followed_up: bool = False
    stale: bool = False  # its body says that it would not be proposed today
    merge_is_due: bool = False  # auto-merge is wanted, and it was not a person who turned it off

    @property
    def claim(self) -> Claim:
        return Claim(
            self.action, self.lesson, self.add, self.remove, self.coins, self.graded, self.basis
        )


def read_marker(body: str) -> Marker | None:
    try:
        version, packed = _MARKER.findall(body)[-1]
        if int(version) != VERSION:
            return None
        return msgspec.json.decode(base64.b64decode(packed), type=Marker)
    except (IndexError, ValueError, msgspec.DecodeError):
        return None


def with_marker(body: str, marker: Marker) -> str:
    packed = base64.b64encode(msgspec.json.encode(marker)).decode()
    return f"{_MARKER.sub('', body).rstrip()}\n\n<!-- lesson-lifecycle:v{VERSION} {packed} -->"
