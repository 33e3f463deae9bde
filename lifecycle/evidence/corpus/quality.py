"""Whether the data can carry a decision, and if not, why."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from lifecycle.evidence.corpus.fairness import unfair_groups
from lifecycle.evidence.corpus.grades import ENOUGH_ROWS, grade_problems
from lifecycle.text import quote
from lifecycle.workspace.coins import Matches
from lifecycle.workspace.history import SHALLOW
from lifecycle.workspace.load import Workspace
from lifecycle.workspace.metrics import GRADE
from lifecycle.workspace.problems import Problem, Severity
from lifecycle.workspace.sessions import Sessions
from lifecycle.workspace.times import DAY, date_of

# All by judgement.
_STALE_DAYS = 14
_MOST_BROKEN = 0.2  # of all rows
_MOST_INVALID = 0.1  # against the graded sessions,
_FEW_INVALID = 5  # though so few never block
_WIDESPREAD = 0.5  # the share of lessons with unfair coins at which none is trusted,
_FEW_LESSONS = 3  # unless they are so few
_LESSONS_NAMED = 5


class Quality(NamedTuple):
    problems: list[Problem]  # the gravest first
    unfair: dict[int, str]  # lessons whose coins cannot be trusted, and why


def check_quality(workspace: Workspace) -> Quality:
    problems = [*_staleness(workspace), *grade_problems(workspace), *_dropped_rows(workspace)]
    if workspace.history.shallow:
        problems.append(Problem(Severity.WARNING, SHALLOW))

    coins = workspace.matches[workspace.matches.is_coin & workspace.matches.is_first_of_its_coin]
    unfair = unfair_groups(coins, workspace.sessions.graded[coins.session], coins.lesson)
    cause = _unfair_as_a_whole(coins, workspace.sessions, list(unfair))
    if cause:
        problems.append(Problem(Severity.BLOCKING, f"The experiment is not fair: {cause}."))
        unfair = dict.fromkeys(np.unique(coins.lesson).tolist(), cause) | unfair
    for lesson, own_cause in list(unfair.items())[:_LESSONS_NAMED]:
        path = quote(workspace.lessons[lesson].path)
        message = f"The coins of {path} are not acted on: {own_cause}."
        problems.append(Problem(Severity.WARNING, message))

    problems += workspace.ledger.problems
    return Quality(sorted(problems, key=lambda problem: problem.severity), unfair)


def _unfair_as_a_whole(coins: Matches, sessions: Sessions, unfair_lessons: list[int]) -> str:
    """Why, unless a few lessons explain it all."""

    def cause_in(some: Matches) -> str:
        one_group = np.zeros(len(some), np.intp)
        return unfair_groups(some, sessions.graded[some.session], one_group).get(0, "")

    cause = cause_in(coins)
    if not cause:
        return ""
    lessons = len(np.unique(coins.lesson))
    is_widespread = len(unfair_lessons) > max(_FEW_LESSONS, _WIDESPREAD * lessons)
    rest = coins[~np.isin(coins.lesson, unfair_lessons)]
    return cause if is_widespread or not len(rest) or cause_in(rest) else ""


def _staleness(workspace: Workspace) -> Iterator[Problem]:
    newest = workspace.sessions.newest
    is_stale = workspace.history.commit_time - newest > _STALE_DAYS * DAY
    if newest and is_stale and workspace.window.until == math.inf:
        yield Problem(
            Severity.WARNING,
            f"The logs are stale: the newest session ({date_of(newest)}) is weeks older than the "
            "newest commit. Are they still being synced? `lifecycle doctor` can tell.",
        )


def _dropped_rows(workspace: Workspace) -> Iterator[Problem]:
    ledger = workspace.ledger
    broken = ledger.dropped["broken"]
    if broken > max(_MOST_BROKEN * ledger.read, ENOUGH_ROWS):
        yield Problem(
            Severity.BLOCKING,
            f"{broken:,} of {ledger.read:,} rows are broken, so the rest may be a biased part. "
            "Mend those named.",
        )
    invalid = ledger.dropped["invalid"]
    if invalid > max(_MOST_INVALID * workspace.sessions.graded.sum(), _FEW_INVALID):
        yield Problem(
            Severity.BLOCKING,
            f"{invalid:,} records are invalid, so the rest may be a biased part. "
            f"Grades must run {GRADE.range}.",
        )
