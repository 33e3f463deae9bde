"""What follows a session: the grader, and then the judge and a sync, which nobody waits for.

Each of those asks for the person's approval itself, against the settings that it is about to use.
"""

import subprocess
import sys

from lifecycle.recorder.experiment import joining
from lifecycle.recorder.faults import noting_faults
from lifecycle.recorder.index import Index
from lifecycle.recorder.session import Memory, Session, leave_ungraded, ungraded_sessions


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
    if index.settings.grader_command and memory.is_logged:
        leave_ungraded(index.root, session.id)
    _leave_the_rest(index, memory)


def _note_end(index: Index, session: Session) -> Memory | None:
    """None if nothing is to follow. Two spellings of our hook each report the end."""
    with joining(index, session) as experiment:
        was_reported = experiment.memory.has_ended
        if not experiment.memory.has_other_injector:
            experiment.note_model(session.model)
        experiment.end()
    return None if was_reported or experiment.is_private else experiment.memory


def _grade(root: str, session: Session, memory: Memory) -> None:
    from lifecycle.recorder.grader import grade_if_approved

    with noting_faults(root):
        grade_if_approved(root, session, memory)


def _leave_the_rest(index: Index, memory: Memory) -> None:
    if memory.transcript or ungraded_sessions(index.root):  # it syncs when it is done
        _in_background(index.root, "judge")
    elif index.settings.sync:
        _in_background(index.root, "sync")


def _in_background(root: str, command: str) -> None:
    # -P keeps a folder named `lifecycle` in the repository from being imported in our place.
    subprocess.Popen(
        [sys.executable, "-P", "-m", "lifecycle", command, "--background", "--repo", root],
        cwd=root,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )
