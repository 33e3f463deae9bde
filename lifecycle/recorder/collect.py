"""Brings gptme-sessions' records into the repository, with only the fields that measuring needs."""

import glob
import os
import subprocess
from collections.abc import Iterator
from datetime import UTC, datetime

from lifecycle.errors import LifecycleError
from lifecycle.recorder.deliverables import LOG_COMMIT
from lifecycle.recorder.storage import Row, journal, private_path, session_file
from lifecycle.text import quote, quotes
from lifecycle.workspace import git
from lifecycle.workspace.config import Config
from lifecycle.workspace.events import read_log
from lifecycle.workspace.files import log_files
from lifecycle.workspace.places import suffixes, within
from lifecycle.workspace.problems import Ledger
from lifecycle.workspace.records import LABELS, MAIN, Record, by_authority, join, read_records


def default_sources(root: str) -> list[str]:
    data = os.environ.get("XDG_DATA_HOME") or os.path.expanduser("~/.local/share")
    return [os.environ.get("GPTME_SESSIONS_DIR") or f"{data}/gptme-sessions", f"{root}/state/sessions"]


def collect(root: str, config: Config, sources: list[str], ledger: Ledger) -> tuple[int, int]:
    """How many records belong to this repository, and how many of those are new or changed."""
    logged = read_log(root, config, Ledger()).sessions

    def records() -> Iterator[Record]:
        for source in sources:
            folder, pattern = os.path.split(source) if os.path.isfile(source) else (source, "session-records*.jsonl*")
            yield from read_records(folder, by_authority(glob.glob(pattern, root_dir=folder or ".")), config, ledger)

    ours = {
        session: record
        for session, record in join(records(), logged, config, ledger).items()
        # The store is shared by every project on the machine, and the others' sessions are not ours to publish.
        if session in logged or (os.path.isabs(record.project) and within(os.path.realpath(record.project), root))
    }
    written = 0
    for session, record in ours.items():
        row = _row(root, config, session, record)
        with journal(session_file(os.path.join(root, config.grades_dir), session)) as file:
            if row != next((old for old in reversed(file.rows) if old.get("grader") == "collected"), None):
                file.append(row)
                written += 1
    return len(ours), written


def _row(root: str, config: Config, session: str, record: Record) -> Row:
    endings = (ending for path in record.text_paths if path.endswith(".md") for ending in suffixes(path))
    row = {
        "v": 1,
        "session_id": session,
        "start_time": record.time and datetime.fromtimestamp(record.time, UTC).isoformat(timespec="seconds"),
        **dict(zip(LABELS, record.labels, strict=True)),
        config.grade: record.grades.get(MAIN),
        "grades": {name: value for name, value in record.grades.items() if name != MAIN},
        "journal_path": next((ending for ending in endings if os.path.isfile(os.path.join(root, ending))), None),
        "grader": "collected",
    }
    return {name: value for name, value in row.items() if value not in (None, "", {})}


def log_folders(config: Config) -> list[str]:
    return [config.dropout_dir, config.trajectory_dir, config.grades_dir]


def uncommitted_logs(root: str, config: Config) -> list[str]:
    """Those that git ignores included."""
    folders = ["--", *log_folders(config)]
    listed = (git.ask(root, "ls-files", "-z", "--others", "--modified", *folders) or b"") + b"\0"
    listed += git.ask(root, "diff", "--cached", "--relative", "--name-only", "-z", *folders) or b""
    changed = set(os.fsdecode(listed).split("\0"))
    return [path for folder in log_folders(config) for path in log_files(root, folder) if path in changed]


def commit_logs(root: str, config: Config) -> int:
    """Commit the logs and nothing else, whatever is staged. Returns how many files that was."""
    if not git.ask(root, "rev-parse", "--git-dir"):
        raise LifecycleError("`--commit` needs a git repository.")
    with journal(private_path(root, "commit.lock")):
        paths = uncommitted_logs(root, config)
        if hidden := sorted({os.path.dirname(path) for path in git.ignored(root, paths)}):
            raise LifecycleError(f"`.gitignore` hides the logs in {quotes(hidden)}. Run `lifecycle init` to mend that.")
        for command in (["add"], ["commit", "--quiet", "--only", "--message", LOG_COMMIT]) if paths else ():
            done = subprocess.run(
                ["git", "--literal-pathspecs", *command, "--pathspec-from-file=-", "--pathspec-file-nul"],
                cwd=root,
                input="\0".join(paths),
                capture_output=True,
                text=True,
                check=False,
            )
            if done.returncode:
                raise LifecycleError(f"`git {command[0]}` failed: {quote(done.stderr or done.stdout)}.")
    return len(paths)
