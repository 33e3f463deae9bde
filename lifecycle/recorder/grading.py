"""Stores grade rows. They are only ever added, and a later one corrects an earlier."""

import time
from collections.abc import Mapping
from datetime import UTC, datetime
from typing import NamedTuple

import msgspec

from lifecycle.recorder.lines import VERSION
from lifecycle.workspace import unsynced
from lifecycle.workspace.checks import Check, Judge
from lifecycle.workspace.session_ids import public_id


class Grade(NamedTuple):
    value: float | None
    dimensions: Mapping[str, float]
    grader: str
    category: str | None = None
    planned_category: str | None = None
    checks: Mapping[str, Check] = {}  # by the lesson's path
    usage: Mapping[str, float] = {}
    judge: Judge = Judge()


def store_grade(root: str, session: str, grade: Grade, *, field: str) -> None:
    row: dict[str, object] = {"grader": grade.grader}
    # An owner who has chosen one of the dimensions for the grade gets that one.
    row[field] = grade.dimensions.get(field.removeprefix("grades."), grade.value)
    optional = {
        "grades": grade.dimensions,
        "category": grade.category,
        "recommended_category": grade.planned_category,
        "checks": msgspec.to_builtins(grade.checks),
        "usage": grade.usage,
        "rubric": grade.judge.rubric,
        "judge_model": grade.judge.model,
    }
    _store(root, session, row | {name: value for name, value in optional.items() if value})


def store_usage(root: str, session: str, usage: Mapping[str, float]) -> None:
    _store(root, session, {"usage": usage})


def store_phrases(root: str, session: str, phrases: list[str]) -> None:
    _store(root, session, {"phrases": phrases})


def _store(root: str, session: str, fields: dict[str, object]) -> None:
    head = {
        "v": VERSION,
        "session_id": public_id(session),
        "timestamp": datetime.now(UTC).isoformat(timespec="seconds"),
        "stored_at": time.time(),
    }
    unsynced.append(root, "grades", [head | fields])
