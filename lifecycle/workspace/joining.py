"""How records join to the logs, and to each other."""

from collections.abc import Iterable, Mapping

from lifecycle.workspace.checks import Check, Judge, lapses_last
from lifecycle.workspace.metrics import MAIN
from lifecycle.workspace.problems import Ledger
from lifecycle.workspace.records import JUDGE, Record
from lifecycle.workspace.session_ids import public_id

_NAME_LENGTH = 8  # gptme-sessions names a session by so many characters of its id
_LENIENT_RUBRIC = "1"  # of our own judge: it went by most of a session's occasions


def join(
    records: Iterable[Record], public_ids: Mapping[str | int, str], ledger: Ledger
) -> dict[str, Record]:
    """One record for each session, under its public id.

    `public_ids` has the ids in the logs, by their spelling.
    """
    logged = set(public_ids.values())
    by_name = _by_unique_name(public_ids)
    joined: dict[str, Record] = {}
    by_record_id: dict[str, str] = {}
    for record in records:
        session = public_ids.get(record.id) or public_id(record.id)
        if session not in logged:
            transcript = public_id(record.transcript) if record.transcript else ""
            by_other_means = by_record_id.get(record.id) or by_name.get(record.name)
            session = (
                transcript if transcript in logged else by_other_means or transcript or session
            )
        if record.id:
            by_record_id[record.id] = session
        _share_the_name(record, session)
        earlier = joined.get(session)
        if earlier and not record.may_correct:
            _note_repeat(earlier, record, ledger)
        joined[session] = _merge(earlier, record) if earlier else record
    return joined


def judge_of(record: Record, path: str) -> Judge | None:
    """Who gave this check. None for one whose "followed" does not rule out a lapse."""
    if path in record.check_judges:
        return record.check_judges[path]
    is_lenient = record.grader == JUDGE and record.judge.rubric == _LENIENT_RUBRIC
    return None if is_lenient else record.judge


def _share_the_name(record: Record, session: str) -> None:
    """One string serves for all, as there may be a million."""
    if record.id == session:
        record.id = session
    if record.transcript == session:
        record.transcript = session


def _by_unique_name(public_ids: Mapping[str | int, str]) -> dict[str, str]:
    """A name that two sessions share leads to none."""
    by_name: dict[str, str] = {}
    for spelling, session in public_ids.items():
        name = str(spelling).strip().lower()[:_NAME_LENGTH]
        is_unique = by_name.get(name, session) == session
        by_name[name] = session if is_unique else ""
    return by_name


def _note_repeat(earlier: Record, later: Record, ledger: Ledger) -> None:
    old = earlier.grades.get(MAIN)
    new = later.grades.get(MAIN)
    if earlier.file == later.file and None not in (old, new) and old != new:
        cause = f"line {later.line} gives the same session another grade, {new} for {old}"
        ledger.drop("conflicting", earlier.file, earlier.line, cause)
    else:
        ledger.drop("duplicate", earlier.file, earlier.line, "a later row is for the same session")


def _merge_checks(
    earlier: Record, later: Record
) -> tuple[dict[str, Check], dict[str, Judge | None]]:
    """With each one's judge. A later check replaces an earlier, but nothing clears a lapse."""
    checks: dict[str, Check] = {}
    judges = {}
    for record in (earlier, later):
        for path, check in record.checks.items():
            if check.is_a_lapse or path not in checks or not checks[path].is_a_lapse:
                checks[path] = check
                judges[path] = judge_of(record, path)
    return lapses_last(checks), judges


def _merge(earlier: Record, later: Record) -> Record:
    """The later row wins, field by field, unless the earlier one's grade takes precedence."""
    checks, check_judges = _merge_checks(earlier, later)
    usage = earlier.usage | later.usage
    judge = later.judge if any(later.judge) else earlier.judge
    phrases = earlier.phrases if later.phrases is None else later.phrases
    loser, winner = earlier, later
    if MAIN in earlier.grades and earlier.precedence > later.precedence:
        loser, winner = later, earlier
    if MAIN not in winner.grades:
        winner.grader = loser.grader
        winner.stored_at = loser.stored_at
    winner.grades = loser.grades | winner.grades
    winner.checks = checks
    winner.check_judges = check_judges
    winner.usage = usage
    winner.judge = judge
    winner.phrases = phrases
    winner.labels = tuple(new or old for new, old in zip(winner.labels, loser.labels, strict=True))
    winner.text_paths += loser.text_paths
    winner.time = loser.time or winner.time
    return winner
