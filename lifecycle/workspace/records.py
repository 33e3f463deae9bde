"""Session records, which carry the grades, and how they join to the logs."""

import glob
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from functools import lru_cache
from typing import Any

import msgspec

from lifecycle.text import folded, quote
from lifecycle.workspace.config import Config
from lifecycle.workspace.files import inside, log_files, read_rows
from lifecycle.workspace.problems import Ledger
from lifecycle.workspace.times import parse_time

MAIN = "grade"  # the name of the configured grade among a session's dimensions
KNOWN_BEFOREHAND = ("recommended_category", "model", "harness", "run_type", "trigger", "context_tier")
LABELS = (*KNOWN_BEFOREHAND, "category")
RECORD_DECODER = msgspec.json.Decoder(dict[str, Any])
_AUTHORITY = {"automatic": -1, "given": 1}  # by `grader`; any other record stands between
_BLANK = (None, "", "null", "none", "nan", "n/a")


class Record(msgspec.Struct, gc=False):
    id: str
    transcript: str  # the name of its transcript
    name: str
    time: float | None
    labels: tuple[str, ...]  # in the order of LABELS
    grades: dict[str, float]
    text_paths: tuple[str, ...]
    project: str
    authority: int  # of its grade
    other_scores: tuple[str, ...]  # the names of the fields that could be a grade
    file: str
    line: int


def transcript_name(path: str) -> str:
    """Claude Code names a transcript by its file, and gptme by its folder."""
    folder, _, file = path.replace("\\", "/").rstrip("/").rpartition("/")
    stem = file.removesuffix(".gz").removesuffix(".jsonl")
    return folder.rpartition("/")[2] if stem == "conversation" else stem


def parse_record(row: dict[str, Any], grade_field: str, file: str, line: int) -> Record:
    """Raises ValueError, with the cause, for a row that cannot be trusted."""
    identifier, transcript, journal = row.get("session_id"), row.get("trajectory_path"), row.get("journal_path")
    if identifier is None and not transcript:
        raise ValueError("it has no 'session_id'")
    dimensions = row.get("grades") or {}
    if not isinstance(dimensions, dict):
        raise ValueError("'grades' is not an object")
    found = [*dimensions.items(), ("llm_judge_score", row.get("llm_judge_score"))]
    grades = {
        name.lower(): score for name, value in found if value is not None and (score := _score(value)) is not None
    }
    value = row.get(grade_field, dimensions.get(grade_field.removeprefix("grades.")))
    if (grade := _score(value)) is not None:
        grades[MAIN] = grade
    elif str(value).strip().lower() not in _BLANK and value is not None:
        raise ValueError(f"the grade {value!r} is not a number from 0 to 1")
    moment = row.get("start_time") or row.get("timestamp")
    return Record(
        "" if identifier is None else str(identifier).strip().lower(),
        transcript_name(str(transcript)).lower() if transcript else "",
        str(row.get("session_name") or "").lower(),
        parse_time(moment if isinstance(moment, int | float) else str(moment)) if moment else None,
        _labels(*map(str, map(row.get, LABELS))),
        grades,
        tuple([str(path) for path in (journal, transcript) if path]),
        str(row.get("project") or ""),
        _AUTHORITY.get(str(row.get("grader")), 0),
        tuple([key for key, value in row.items() if type(value) is float and 0 <= value <= 1]),
        file,
        line,
    )


@lru_cache(maxsize=4096)
def _labels(*values: str) -> tuple[str, ...]:
    return tuple("" if value == "None" else folded(value).strip(" .") for value in values)


def _score(value: Any) -> float | None:
    try:
        return score if value is not None and 0 <= (score := float(value)) <= 1 else None
    except (TypeError, ValueError, OverflowError):
        return None


def by_authority(paths: Iterable[str]) -> list[str]:
    """Archives first, so that the main file wins."""
    files = (path for path in paths if not path.endswith((".lock", ".tmp", ".bak", "~")))
    return sorted(files, key=lambda path: ("archive" not in path, path))


def record_files(root: str, config: Config) -> list[str]:
    found = {path for pattern in config.records for path in glob.glob(pattern, root_dir=root, recursive=True)}
    return by_authority(path for path in found if inside(root, path)) + log_files(root, config.grades_dir)


def read_records(root: str, paths: list[str], config: Config, ledger: Ledger) -> Iterator[Record]:
    for path in paths:
        for line, row in read_rows(root, path, RECORD_DECODER, ledger):
            if row.get("duplicate_of"):
                ledger.drop("duplicate", path, line, "it is marked `duplicate_of`")
                continue
            try:
                yield parse_record(row, config.grade, path, line)
            except ValueError as error:
                ledger.drop("invalid", path, line, quote(error))


def join(records: Iterator[Record], logged: Collection[str], config: Config, ledger: Ledger) -> dict[str, Record]:
    """One record for each session, under its id in the logs where it has one."""
    prefixes = Counter(session[:8] for session in logged)
    by_prefix = {session[:8]: session for session in logged if prefixes[session[:8]] == 1}
    joined: dict[str, Record] = {}
    aliases: dict[str, str] = {}
    for record in records:
        if record.id in logged:
            session = record.id
        elif record.transcript in logged:
            session = record.transcript
        else:
            session = aliases.get(record.id) or by_prefix.get(record.name) or record.transcript or record.id
        if record.id:
            aliases[record.id] = session
        if earlier := joined.get(session):
            record = _merge(earlier, record, not record.file.startswith(f"{config.grades_dir}/"), ledger)
        joined[session] = record
    return joined


def _merge(earlier: Record, later: Record, is_repeat: bool, ledger: Ledger) -> Record:
    """The later row wins, field by field. In our own files that is how a grade is corrected, and so no fault."""
    if is_repeat:
        grade, other = earlier.grades.get(MAIN), later.grades.get(MAIN)
        if earlier.file == later.file and None not in (grade, other) and grade != other:
            cause = f"line {later.line} gives the same session another grade, {other} for {grade}"
            ledger.drop("conflicting", earlier.file, earlier.line, cause)
        else:
            ledger.drop("duplicate", earlier.file, earlier.line, "a later row is for the same session")
    if later.authority < earlier.authority and MAIN in earlier.grades:
        earlier, later = later, earlier
    if MAIN not in later.grades:
        later.authority = earlier.authority
    later.grades = earlier.grades | later.grades
    later.labels = tuple(new or old for old, new in zip(earlier.labels, later.labels, strict=True))
    later.text_paths = later.text_paths + earlier.text_paths
    later.time = earlier.time or later.time
    return later
