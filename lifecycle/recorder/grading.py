"""Stores grades: one that is given, or the grader's at the end of a session."""

import json
import os
import shlex
import subprocess
from datetime import UTC, datetime

from lifecycle.errors import LifecycleError
from lifecycle.recorder.deliverables import score
from lifecycle.recorder.storage import OFF_SWITCH, Row, journal, session_file

GRADER_SECONDS = 50


def store_grade(folder: str, session: str, fields: Row) -> None:
    """Rows are only ever added. The reader lets a later one correct an earlier."""
    row = {"v": 1, "session_id": session, "timestamp": datetime.now(UTC).isoformat(timespec="seconds")}
    with journal(session_file(folder, session)) as file:
        file.append(row | {name: value for name, value in fields.items() if value not in (None, "", {})})


def grade_session(root: str, settings: Row, session: str, transcript: str) -> None:
    if settings["grader"] == "none":
        return
    dimensions: Row = {}
    if settings["grader"] == "builtin":
        grade = score(root, session, transcript)
    else:
        grade, dimensions = _run(root, settings["grader"], session, transcript)
    if grade is not None:
        fields = {settings["grade"]: grade, "grades": dimensions, "grader": "automatic"}
        store_grade(os.path.join(root, settings["grades_dir"]), session, fields)


def _run(root: str, command: str, session: str, transcript: str) -> tuple[float | None, Row]:
    done = subprocess.run(
        shlex.split(command),
        cwd=root,
        input=json.dumps({"session_id": session, "transcript_path": transcript}),
        # A grader that asks an agent must not set off a recording, and so a grader, of its own.
        env=os.environ | {"LIFECYCLE_SESSION": session, "LIFECYCLE_TRANSCRIPT": transcript, OFF_SWITCH: "off"},
        capture_output=True,
        text=True,
        timeout=GRADER_SECONDS,
        check=False,
    )
    if done.returncode:
        raise LifecycleError(f"the grader exited with {done.returncode}: {done.stderr[-300:]}")
    try:
        answer = json.loads(done.stdout)
        grade, dimensions = (answer["grade"], answer.get("grades", {})) if isinstance(answer, dict) else (answer, {})
        if grade is None or all(0 <= value <= 1 for value in (grade, *dimensions.values())):
            return grade, dimensions
    except (ValueError, KeyError, TypeError, AttributeError):
        pass
    raise LifecycleError(f"the grader should print a number from 0 to 1, but printed {done.stdout[:100]!r}")
