"""The lines that the recorder writes. docs/log-formats.md is the contract."""

import time
from typing import NotRequired, TypedDict

from lifecycle.recorder.session import Session
from lifecycle.workspace.session_ids import public_id, public_model

VERSION = 1


class Mention(TypedDict):
    path: str
    matched_by: list[str]
    effective_epsilon: NotRequired[float]


class BundleCoin(TypedDict):
    name: str
    kept: bool
    epsilon: float
    lessons: list[str]


class CoinLine(TypedDict):
    ts: float
    session_id: str
    epsilon: float
    withheld: list[Mention]
    matched: list[Mention]
    trials: NotRequired[list[Mention]]
    bundle: NotRequired[BundleCoin]
    run: NotRequired[str]
    v: NotRequired[int]
    harness: NotRequired[str]
    model: NotRequired[str]
    category: NotRequired[str]
    obeys_category: NotRequired[bool]


class GuardLine(TypedDict):
    """Guard rails that were shown beside another injector."""

    ts: float
    session_id: str
    lessons: list[Mention]
    guarded: bool


def coin_line(session: Session, rate: float) -> CoinLine:
    return CoinLine(
        ts=time.time(), session_id=public_id(session.id), epsilon=rate, withheld=[], matched=[]
    )


def introduce(line: CoinLine, session: Session) -> None:
    """Add what is known at a session's start."""
    line["v"] = VERSION
    line["harness"] = session.harness
    line["trials"] = []  # which says that this recorder counts them
    if session.model:
        line["model"] = public_model(session.model)
    if session.category:
        line["category"] = session.category
        line["obeys_category"] = session.obeys_category


def guard_line(session: Session, lessons: list[Mention]) -> GuardLine:
    return GuardLine(
        ts=time.time(), session_id=public_id(session.id), lessons=lessons, guarded=True
    )
