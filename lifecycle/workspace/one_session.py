"""What the logs say of a single session."""

from typing import NamedTuple

import numpy as np

from lifecycle.errors import LifecycleError
from lifecycle.text import quote, quotes
from lifecycle.workspace.checks import Check, Judge
from lifecycle.workspace.identity import UNKNOWN
from lifecycle.workspace.load import Workspace
from lifecycle.workspace.metrics import MAIN
from lifecycle.workspace.session_ids import sessions_named

NEWEST = "last"


class Decision(NamedTuple):
    path: str
    kept: bool
    rate: float  # its chance of being withheld; 0 if it had no coin
    shown: bool  # at any time
    matched_by: list[str]


class SessionStory(NamedTuple):
    id: str
    started: float
    labels: dict[str, str]
    decisions: list[Decision]
    grade: float | None
    dimensions: dict[str, float]
    grader: str
    checks: dict[str, Check]  # by the lesson's path
    usage: dict[str, float]
    judge: Judge


def tell(workspace: Workspace, name: str) -> SessionStory:
    sessions = workspace.sessions
    row = _find(sessions.ids, name)
    matches = workspace.matches[workspace.matches.session == row]
    decisions = []
    for position in range(len(matches)):
        decision = Decision(
            path=workspace.lessons[matches.lesson[position]].path,
            kept=bool(matches.kept[position]),
            rate=float(matches.epsilon[position]),
            shown=bool(matches.shown[position]),
            matched_by=list(matches.routes[position] or ()),
        )
        decisions.append(decision)
    labels = {label: factor.names[factor.codes[row]] for label, factor in sessions.labels.items()}
    grades = {
        dimension: float(values[row])
        for dimension, values in sessions.grades.items()
        if not np.isnan(values[row])
    }
    record = sessions.records[row]
    return SessionStory(
        id=sessions.ids[row],
        started=float(sessions.time[row]),
        labels={label: value for label, value in labels.items() if value},
        decisions=decisions,
        grade=grades.pop(MAIN, None),
        dimensions=grades,
        grader=record.grader if record else "",
        checks=_checks(workspace, record.checks if record else {}),
        usage=record.usage if record else {},
        judge=record.judge if record else Judge(),
    )


def _checks(workspace: Workspace, written: dict[str, Check]) -> dict[str, Check]:
    checks = {}
    for path, check in written.items():
        position = workspace.identities[path]
        checks[path if position == UNKNOWN else workspace.lessons[position].path] = check
    return checks


def _find(ids: list[str], name: str) -> int:
    candidates = sessions_named(name, ids)
    if name == NEWEST and ids and not candidates:
        return len(ids) - 1
    if len(candidates) > 1:
        raise LifecycleError(f"{quote(name)} could be {quotes(candidates)}. Give more of the id.")
    if not candidates:
        raise LifecycleError(
            f"No log knows the session {quote(name)}. `lifecycle sync` fetches your team's logs."
        )
    return ids.index(candidates[0])
