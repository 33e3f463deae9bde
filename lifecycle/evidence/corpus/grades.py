"""Signs that the grader, or the way that its grades arrive, is broken."""

from collections import Counter
from collections.abc import Iterator

import numpy as np

from lifecycle.evidence.statistics.arrays import tally, total
from lifecycle.evidence.statistics.significance import Z_ALARM, share_z
from lifecycle.text import count, percent, quote, quotes
from lifecycle.workspace.coins import Bools, Floats, Ints
from lifecycle.workspace.events import Form
from lifecycle.workspace.load import Workspace
from lifecycle.workspace.metrics import ACTIVITY, MAIN
from lifecycle.workspace.problems import Problem, Severity
from lifecycle.workspace.records import Record
from lifecycle.workspace.sessions import Sessions
from lifecycle.workspace.times import date_of

# All by judgement.
ENOUGH_ROWS = 20  # to take a pattern seriously
_LONG_RUN = 0.1  # of the records, in a row without a grade
_COMMON_FIELD = 1 / 3  # of the records that have it
_RECORDS_SAMPLED = 200
_SPIKE_SESSIONS = 10
_SPIKE_SHARE = 0.25
_SPIKE_RATIO = 3  # against the value's share elsewhere,
_LEAST_USUAL_SHARE = 0.01  # which is taken to be at least this
_SPIKES_NAMED = 3  # values, and groups for each


def grade_problems(workspace: Workspace) -> Iterator[Problem]:
    sessions = workspace.sessions
    field = quote(workspace.config.grade)
    yield from _constant(sessions, field, has_checks=len(workspace.checks) > 0)
    yield from _missing_field([record for record in sessions.records if record], field)
    yield from _failed_joins(sessions)
    yield from _spikes(sessions)


def is_constant(grades: Floats) -> bool:
    known = grades[~np.isnan(grades)]
    return bool(len(known) >= ENOUGH_ROWS and known.min() == known.max())


def _constant(sessions: Sessions, field: str, *, has_checks: bool) -> Iterator[Problem]:
    """Checks still answer their own questions."""
    grades = sessions.grades[MAIN][sessions.graded]
    if is_constant(grades):
        yield Problem(
            Severity.WARNING if has_checks else Severity.FATAL,
            f"Every grade is the same: {field} is {grades[0]:g} in all {len(grades):,} graded "
            "sessions. Mend the grader, or set `grade` in `config.toml` to another field.",
        )


def _missing_field(records: list[Record], field: str) -> Iterator[Problem]:
    graded = [position for position, record in enumerate(records) if MAIN in record.grades]
    if not graded:
        others = _common_score_fields(records)
        if others:
            advice = f"If {quotes(others)} is the grade, set `grade` in `config.toml`."
            yield Problem(Severity.WARNING, f"No record has a {field}. {advice}")
        return
    usual: set[str] = set()
    for position in graded[:: 1 + len(graded) // _RECORDS_SAMPLED]:
        usual |= _score_fields(records[position])
    ends = (
        ("after", records[graded[-1]], records[graded[-1] + 1 :]),
        ("before", records[graded[0]], records[: graded[0]]),
    )
    for side, edge, ungraded in ends:
        if len(ungraded) < max(ENOUGH_ROWS, _LONG_RUN * len(records)):
            continue
        where = quote(f"{edge.file}:{edge.line}")
        new_names = [name for name in _common_score_fields(ungraded) if name not in usual]
        if new_names:
            yield Problem(
                Severity.FATAL,
                f"The grade field seems to have been renamed: {count(len(ungraded), 'record')} "
                f"{side} {where} have no {field}, but do have {quotes(new_names)}. Use one name "
                "throughout, or choose a period with `--since`.",
            )
        elif side == "after":
            message = f"The newest {len(ungraded):,} records, after {where}, have no {field}."
            yield Problem(Severity.WARNING, message)


def _score_fields(record: Record) -> set[str]:
    return {*record.other_scores, *record.grades} - {ACTIVITY}


def _common_score_fields(records: list[Record]) -> list[str]:
    seen: Counter[str] = Counter()
    for record in records:
        seen.update(_score_fields(record))
    return sorted(name for name, times in seen.items() if times > _COMMON_FIELD * len(records))


def _failed_joins(sessions: Sessions) -> Iterator[Problem]:
    is_logged = sessions.form != Form.NONE
    logged = int(is_logged.sum())
    has_no_record = np.array([record is None for record in sessions.records], bool)
    unjoined = int((is_logged & has_no_record).sum())
    if logged < ENOUGH_ROWS or not sessions.graded.any() or unjoined <= logged / 2:
        return
    stray = int((sessions.graded & ~is_logged & sessions.observed).sum())
    cause = "The records of those sessions may not be shared; `lifecycle sync` brings them in"
    if stray:
        cause = (
            f"{count(stray, 'grade')} ({percent(stray / sessions.graded.sum())}) join no session. "
            "Most likely their `session_id` is random, and they have no `trajectory_path` or "
            "`session_name`"
        )
    message = f"{percent(unjoined / logged)} of logged sessions join no record. {cause}."
    yield Problem(Severity.WARNING, message)


def _spikes(sessions: Sessions) -> Iterator[Problem]:
    """One value that fills a harness, model or day is a grader's way of failing."""
    graded = sessions.graded
    grades = sessions.grades[MAIN][graded]
    values, counts = np.unique(grades, return_counts=True)
    for value in values[np.argsort(-counts, kind="stable")[:_SPIKES_NAMED]]:
        for kind in ("harness", "model", "day"):
            groups = (sessions.day if kind == "day" else sessions.labels[kind].codes)[graded]
            for group, share, elsewhere in _concentrations(groups, grades == value):
                if kind == "day":
                    name = date_of(sessions.time[graded][groups == group][0])
                else:
                    name = sessions.labels[kind].names[group]
                yield Problem(
                    Severity.WARNING,
                    f"A spike: {percent(share)} of the grades for {kind} {quote(name)} are exactly "
                    f"{value:g}, against {percent(elsewhere)} elsewhere. Store a grader's failure "
                    "as null.",
                )


def _concentrations(groups: Ints, has_value: Bools) -> Iterator[tuple[int, float, float]]:
    """Each group that has the value far more often than the rest, with both shares."""
    sizes = tally(groups)
    hits = total(groups, has_value)
    shares = hits / np.maximum(sizes, 1)
    elsewhere = (has_value.sum() - hits) / np.maximum(len(groups) - sizes, 1)
    is_comparable = (sizes >= _SPIKE_SESSIONS) & (len(groups) - sizes >= ENOUGH_ROWS)
    is_high = (shares > _SPIKE_SHARE) & (shares > _SPIKE_RATIO * elsewhere)
    for group in np.flatnonzero(is_comparable & is_high)[:_SPIKES_NAMED].tolist():
        expected = max(elsewhere[group], _LEAST_USUAL_SHARE) * sizes[group]
        if share_z(hits[group], expected, sizes[group]) > Z_ALARM:
            yield group, shares[group], elsewhere[group]
