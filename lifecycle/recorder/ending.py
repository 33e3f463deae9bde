"""What follows a session: the grader, and then the judge and a sync, which nobody waits for.

Each of those asks for the person's approval itself, against the settings that it is about to use.
"""

import subprocess
import sys

from lifecycle.recorder.experiment import joining
from lifecycle.recorder.faults import noting_faults
from lifecycle.recorder.index import Index
from lifecycle.recorder.session import Memory, Session, recall


def end_session(index: Index, session: Session) -> None:
    memory = _note_end(index, session)
    if memory is None:
        return
    if index.settings.grader_command:
        _grade(index.root, session, memory)
    _leave_the_rest(index, memory)


def end_session_at_once(index: Index, session: Session) -> None:
    """For an agent that cannot wait for the grader either."""
    memory = _note_end(index, session)
    if memory is None:
        return
    ungraded = session.id if index.settings.grader_command and memory.is_logged else ""
    _leave_the_rest(index, memory, ungraded=ungraded)


def grade_session(root: str, session_id: str) -> None:
    """One that `end_session_at_once` has left for the background."""
    memory = recall(root, session_id) or Memory()
    _grade(root, Session(session_id, memory.harness, transcript=memory.transcript), memory)


def _note_end(index: Index, session: Session) -> Memory | None:
    """None if nothing is to follow. Two spellings of our hook each report the end."""
    with joining(index, session) as experiment:
        was_reported = experiment.memory.has_ended
        if not experiment.memory.has_other_injector:
            experiment.note_model(session.model)
        experiment.end()
    return None if was_reported or experiment.is_private else experiment.memory


def _grade(root: str, session: Session, memory: Memory) -> None:
    from lifecycle.recorder.grader import run_grader

    with noting_faults(root):
        run_grader(root, session, memory)


def _leave_the_rest(index: Index, memory: Memory, *, ungraded: str = "") -> None:
    if memory.transcript or ungraded:  # it syncs when it is done
        _in_background(index.root, "judge", f"--ungraded={ungraded}")
    elif index.settings.sync:
        _in_background(index.root, "sync")


def _in_background(root: str, *arguments: str) -> None:
    # -P keeps a folder named `lifecycle` in the repository from being imported in our place.
    subprocess.Popen(
        [sys.executable, "-P", "-m", "lifecycle", *arguments, "--background", "--repo", root],
        cwd=root,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )
