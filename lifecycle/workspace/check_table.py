"""The judge's checks as columns, each beside its coin."""

from dataclasses import dataclass

import numpy as np

from lifecycle.workspace.coins import Bools, Ints, Matches
from lifecycle.workspace.identity import UNKNOWN, Identities
from lifecycle.workspace.sessions import Sessions

NO_MATCH = -1


@dataclass(frozen=True)
class Checks:
    """A row for each lesson that was checked in each session, in order of session."""

    session: Ints
    lesson: Ints
    match: Ints  # its row among the matches. An archived lesson is checked with NO_MATCH.
    relevant: Bools
    answered: Bools  # it is relevant, and the judge could tell whether it was followed
    followed: Bools

    def __len__(self) -> int:
        return len(self.session)


def tabulate_checks(
    sessions: Sessions, matches: Matches, identities: Identities, lessons: int
) -> Checks:
    rows = []
    for session, record in enumerate(sessions.records):
        if record and record.checks:
            # Of two spellings of one lesson's path, the later stands.
            by_lesson = {identities[path]: check for path, check in record.checks.items()}
            by_lesson.pop(UNKNOWN, None)
            for lesson, check in sorted(by_lesson.items()):
                answered = check.followed is not None
                rows.append((session, lesson, check.relevant, answered, bool(check.followed)))
    columns = np.array(rows, np.intp).reshape(-1, 5).T
    relevant, is_answered, followed = columns[2:].astype(bool)
    match = _rows_among(matches, columns[0] * lessons + columns[1], lessons)
    return Checks(columns[0], columns[1], match, relevant, is_answered, followed)


def _rows_among(matches: Matches, pairs: Ints, lessons: int) -> Ints:
    """One number stands for each pair of a session and a lesson. The matches are in that order."""
    if not (len(pairs) and len(matches)):
        return np.full(len(pairs), NO_MATCH, np.intp)
    known = matches.session * lessons + matches.lesson
    rows = np.minimum(np.searchsorted(known, pairs), len(known) - 1)
    return np.where(known[rows] == pairs, rows, NO_MATCH)
