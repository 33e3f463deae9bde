"""The judge's checks as columns, each beside its coin."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from lifecycle.workspace.checks import Judge
from lifecycle.workspace.coins import Bools, Ints, Matches
from lifecycle.workspace.identity import UNKNOWN, Identities
from lifecycle.workspace.joining import judge_of
from lifecycle.workspace.sessions import Sessions

NO_MATCH = -1
LENIENT = 0  # the number of any judge whose "followed" does not rule out a lapse


@dataclass(frozen=True)
class Checks:
    """A row for each lesson that was checked in each session, in order of session."""

    session: Ints
    lesson: Ints
    match: Ints  # its row among the matches. An archived lesson is checked with NO_MATCH.
    relevant: Bools
    answered: Bools  # it is relevant, and the judge could tell whether it was followed
    followed: Bools
    judge: Ints  # a number for each rubric and model. Checks that name neither share one.

    def __len__(self) -> int:
        return len(self.session)

    @cached_property
    def lapsed(self) -> Bools:
        return self.answered & ~self.followed


def tabulate_checks(
    sessions: Sessions, matches: Matches, identities: Identities, lessons: int
) -> Checks:
    rows = []
    judges: dict[Judge | None, int] = {None: LENIENT}
    for session, record in enumerate(sessions.records):
        if record and record.checks:
            # Of two spellings of one lesson's path the later stands, and lapses come last.
            paths = {identities[path]: path for path in record.checks}
            paths.pop(UNKNOWN, None)
            for lesson, path in sorted(paths.items()):
                check = record.checks[path]
                judge = judges.setdefault(judge_of(record, path), len(judges))
                answers = (check.relevant, check.followed is not None, bool(check.followed))
                rows.append((session, lesson, judge, *answers))
    columns = np.array(rows, np.intp).reshape(-1, 6).T
    relevant, answered, followed = columns[3:].astype(bool)
    match = _rows_among(matches, columns[0] * lessons + columns[1], lessons)
    return Checks(columns[0], columns[1], match, relevant, answered, followed, judge=columns[2])


def _rows_among(matches: Matches, pairs: Ints, lessons: int) -> Ints:
    """One number stands for each pair of a session and a lesson. The matches are in that order."""
    if not (len(pairs) and len(matches)):
        return np.full(len(pairs), NO_MATCH, np.intp)
    known = matches.session * lessons + matches.lesson
    rows = np.minimum(np.searchsorted(known, pairs), len(known) - 1)
    return np.where(known[rows] == pairs, rows, NO_MATCH)
