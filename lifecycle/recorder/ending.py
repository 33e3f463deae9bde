"""What follows a session: the grader, and then the judge and a sync, which nobody waits for."""

import subprocess
import sys

from lifecycle.errors import LifecycleError
from lifecycle.recorder.experiment import joining
from lifecycle.recorder.faults import noting_faults
from lifecycle.recorder.index import Index
from lifecycle.recorder.session import Memory, Session, recall
from lifecycle.recorder.trust import is_trusted


def end_session(index: Index, session: Session, *, agent_trusts: bool = False) -> None:
    """`agent_trusts` says that the user already lets the agent run this repository's commands."""
    trusted = agent_trusts or is_trusted(index.root)
    memory = _note_end(index, session)
    if index.settings.grader:
        _grade(index.root, session, memory, trusted=trusted)
    _leave_the_rest(index, memory, may_judge=trusted)


def end_session_at_once(index: Index, session: Session) -> None:
    """For an agent that cannot wait for the grader either."""
    memory = _note_end(index, session)
    ungraded = session.id if index.settings.grader and memory.is_logged else ""
    _leave_the_rest(index, memory, may_judge=is_trusted(index.root), ungraded=ungraded)


def grade_session(root: str, session_id: str) -> None:
    """One that `end_session_at_once` has left for the background."""
    memory = recall(root, session_id) or Memory()
    session = Session(session_id, memory.harness, transcript=memory.transcript)
    _grade(root, session, memory, trusted=is_trusted(root))


def _note_end(index: Index, session: Session) -> Memory:
    with joining(index, session) as experiment:
        if not experiment.memory.has_other_injector:
            experiment.note_model(session.model)
        experiment.end()
    return experiment.memory


def _grade(root: str, session: Session, memory: Memory, *, trusted: bool) -> None:
    from lifecycle.recorder.grader import run_grader

    with noting_faults(root):
        if not trusted:
            raise LifecycleError(
                "the grader was not run. Run `lifecycle init` here to trust this repository"
            )
        run_grader(root, session, memory)


def _leave_the_rest(index: Index, memory: Memory, *, may_judge: bool, ungraded: str = "") -> None:
    if memory.transcript or ungraded:  # it syncs when it is done
        trust = ["--trusted"] if may_judge else []
        _in_background(index.root, "judge", f"--ungraded={ungraded}", *trust)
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
