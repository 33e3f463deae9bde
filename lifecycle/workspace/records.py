"""Session records, which carry the grades, and how they join to the logs."""

import glob
import math
import sys
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Any

import msgspec

from lifecycle.text import folded, quote
from lifecycle.workspace.checks import Check, Judge, parse_checks, parse_usage
from lifecycle.workspace.config import Config
from lifecycle.workspace.files import (
    SCRATCH_ENDINGS,
    LogFile,
    inside,
    log_files,
    read_files,
    read_rows,
)
from lifecycle.workspace.metrics import GRADE, MAIN
from lifecycle.workspace.problems import Ledger
from lifecycle.workspace.session_ids import public_id
from lifecycle.workspace.stored import StoredLogs
from lifecycle.workspace.times import parse_time

KNOWN_BEFOREHAND = (
    "recommended_category",
    "model",
    "harness",
    "run_type",
    "trigger",
    "context_tier",
)
LABELS = (*KNOWN_BEFOREHAND, "category")
RECORD_DECODER = msgspec.json.Decoder(dict[str, Any])

# The values of `grader`.
GIVEN = "given"
COLLECTED = "collected"
COMMAND = "command"
JUDGE = "judge"
AUTOMATIC = "automatic"
_AUTHORITY = {JUDGE: -2, AUTOMATIC: -1, COMMAND: -1, GIVEN: 1}  # any other record stands between
COUNTED_DAYS = 28  # for which a session's phrases are kept up with the lessons
_NOTHING: dict[str, Any] = {}  # for all the records that have no checks, say. It is never changed.
_BLANK = ("", "null", "none", "nan", "n/a")


class Record(msgspec.Struct, gc=False):
    id: str
    transcript: str  # the name of its transcript
    name: str
    time: float | None
    labels: tuple[str, ...]  # in the order of LABELS
    grades: dict[str, float]
    text_paths: tuple[str, ...]
    project: str
    grader: str
    stored_at: float  # when we wrote the row, or 0
    other_scores: tuple[str, ...]  # the names of the fields that could be a grade
    file: str
    line: int
    checks: dict[str, Check] = {}  # by the lesson's path, as it was written
    usage: dict[str, float] = {}
    judge: Judge = Judge()
    check_judges: dict[str, Judge | None] = {}  # where rows were merged: see `joining.judge_of`
    phrases: tuple[str, ...] | None = None  # of the repository, that came up; None if not counted
    off_scale: dict[str, float] = {}  # the dimensions that are not among `grades` for that reason
    flaw: str = ""  # why its checks or usage were left out
    may_correct: bool = False  # in our own files, a later row is how a grade is corrected

    @property
    def precedence(self) -> tuple[int, float]:
        return _AUTHORITY.get(self.grader, 0), self.stored_at

    @property
    def content(self) -> tuple[object, ...]:
        """What a copy of the row has too."""
        session = public_id(self.id or self.transcript)
        figures = [frozenset(part.items()) for part in (self.grades, self.checks, self.usage)]
        return session, self.time, self.labels, self.precedence, self.phrases, *figures


def transcript_name(path: str) -> str:
    """Claude Code names a transcript by its file, and gptme by its folder."""
    folder, _, file = path.replace("\\", "/").rstrip("/").rpartition("/")
    stem = file.removesuffix(".gz").removesuffix(".jsonl")
    return folder.rpartition("/")[2] if stem == "conversation" else stem


def split_journal_path(logged: str) -> tuple[str, str]:
    """The file, and the heading of the session's section if the journal is for several."""
    stem, is_a_section, heading = logged.partition(".md#")
    return (f"{stem}.md", heading) if is_a_section else (logged, "")


def parse_record(row: dict[str, Any], grade_field: str, file: str, line: int) -> Record:
    """Raises ValueError, with the cause, for a row that cannot be trusted."""
    session = row.get("session_id")
    transcript = row.get("trajectory_path")
    if session is None and not transcript:
        raise ValueError("it has no 'session_id'")
    stored_at = row.get("stored_at")
    dimensions = _dimensions(row)
    grades = {name: value for name, value in dimensions.items() if GRADE.contains(value)}
    session = "" if session is None else str(session).strip().lower()
    name = transcript_name(str(transcript)).lower() if transcript else ""
    record = Record(
        id=session,
        transcript=session if name == session else name,  # one string for both
        name=str(row.get("session_name") or "").lower(),
        grades=grades | _main_grade(row, grade_field),
        time=_time(row.get("start_time") or row.get("timestamp")),
        labels=_labels(*map(str, map(row.get, LABELS))),
        text_paths=tuple(map(str, filter(None, [row.get("journal_path"), transcript]))),
        project=sys.intern(str(row.get("project") or "")),
        grader=sys.intern(str(row.get("grader") or "")),
        stored_at=stored_at if isinstance(stored_at, float) else 0.0,
        other_scores=_possible_grades(row),
        file=file,
        line=line,
        checks=_NOTHING,
        usage=_NOTHING,
        check_judges=_NOTHING,
        off_scale=_NOTHING,
    )
    if len(grades) < len(dimensions):
        record.off_scale = {name: dimensions[name] for name in dimensions if name not in grades}
    if "checks" in row or "usage" in row or "judge_model" in row or "rubric" in row:
        _add_checks_and_usage(record, row)
    if isinstance(row.get("phrases"), list):
        record.phrases = tuple(map(str, row["phrases"]))
    return record


def _add_checks_and_usage(record: Record, row: dict[str, Any]) -> None:
    """Another tool may use these names in its own way, so the row's grade stands regardless."""
    record.judge = Judge(str(row.get("rubric") or ""), str(row.get("judge_model") or ""))
    try:
        record.checks = parse_checks(row.get("checks") or {})
    except ValueError as error:
        record.flaw = str(error)
    try:
        record.usage = parse_usage(row.get("usage"))
    except ValueError as error:
        record.flaw = str(error)


def _dimensions(row: dict[str, Any]) -> dict[str, float]:
    written = row.get("grades") or {}
    if not isinstance(written, dict):
        raise ValueError("'grades' is not an object")
    dimensions = {}
    for name, value in written.items():
        number = _number(value)
        if number is not None:
            dimensions[sys.intern(name.lower())] = number
    judged = _number(row.get("llm_judge_score"))
    if judged is not None:
        dimensions["llm_judge_score"] = judged
    return dimensions


def _main_grade(row: dict[str, Any], grade_field: str) -> dict[str, float]:
    dimensions = row.get("grades") or {}
    written = row.get(grade_field, dimensions.get(grade_field.removeprefix("grades.")))
    number = _number(written)
    if number is not None and GRADE.contains(number):
        return {MAIN: number}
    if str(written).strip().lower() in _BLANK:
        return {}
    raise ValueError(f"its grade is not a number {GRADE.range}")


def _number(value: Any) -> float | None:
    if value is None:
        return None
    try:
        number = float(value)
    except (TypeError, ValueError, OverflowError):
        return None
    return number if math.isfinite(number) else None


def _possible_grades(row: dict[str, Any]) -> tuple[str, ...]:
    return _shared(
        *[key for key, value in row.items() if type(value) is float and GRADE.contains(value)]
    )


@lru_cache(maxsize=4096)
def _shared(*names: str) -> tuple[str, ...]:
    """One tuple for the many records that have the same."""
    return names


def _time(written: object) -> float | None:
    if not written:
        return None
    return parse_time(written if isinstance(written, int | float) else str(written))


@lru_cache(maxsize=4096)
def _labels(*values: str) -> tuple[str, ...]:
    return tuple("" if value == "None" else folded(value).strip(" .") for value in values)


def by_authority(paths: Iterable[str]) -> list[str]:
    """Archives first, so that the main file wins."""
    files = (path for path in paths if not path.endswith(SCRATCH_ENDINGS))
    return sorted(files, key=lambda path: ("archive" not in path, path))


def record_files(root: str, config: Config) -> list[str]:
    """gptme-sessions' files in the working tree."""
    return [path for path in _matching_files(root, config) if inside(root, path)]


def record_files_outside(root: str, config: Config) -> list[str]:
    """Those that a link leads out of the repository to, which are not read in their place."""
    return [path for path in _matching_files(root, config) if not inside(root, path)]


def _matching_files(root: str, config: Config) -> list[str]:
    found = set()
    for pattern in config.records:
        found.update(glob.glob(pattern, root_dir=root, recursive=True))
    return by_authority(found)


def read_all_records(root: str, config: Config, stored: StoredLogs, ledger: Ledger) -> list[Record]:
    """From the working tree and outside it. A row that is in both counts once."""
    grades = list(
        read_records(read_files(root, log_files(root, config.grades_dir)), config, ledger)
    )
    if stored.exist:
        in_tree = {record.content for record in grades}
        for record in read_records(stored.files("grades"), config, ledger):
            if not in_tree or record.content not in in_tree:
                grades.append(record)
    for record in grades:
        record.may_correct = True
    return [*read_records(read_files(root, record_files(root, config)), config, ledger), *grades]


def read_records(files: Iterable[LogFile], config: Config, ledger: Ledger) -> Iterator[Record]:
    for file in files:
        for line, row in read_rows(file, RECORD_DECODER, ledger):
            if row.get("duplicate_of"):
                ledger.drop("duplicate", file.name, line, "it is marked `duplicate_of`")
                continue
            try:
                record = parse_record(row, config.grade, file.name, line)
            except ValueError as error:
                ledger.drop("invalid", file.name, line, quote(error))
                continue
            if record.flaw:
                ledger.note_flaw(file.name, line, record.flaw)
            yield record
