"""What follows a session: the grader, and then the judge and a sync, which nobody waits for."""

import subprocess
import sys

from lifecycle.errors import LifecycleError
from lifecycle.recorder.experiment import joining
from lifecycle.recorder.faults import noting_faults
from lifecycle.recorder.index import Index
from lifecycle.recorder.session import Session
from lifecycle.recorder.trust import is_trusted


def end_session(index: Index, session: Session, *, agent_trusts: bool = False) -> None:
    """`agent_trusts` says that the user already lets the agent run this repository's commands."""
    root = index.root
    trusted = agent_trusts or is_trusted(root)
    with joining(index, session) as experiment:
        experiment.end()
    with noting_faults(root):
        if index.settings.grader:
            if not trusted:
                raise LifecycleError(
                    "the grader was not run. Run `lifecycle init` here to trust this repository"
                )
            from lifecycle.recorder.grader import run_grader

            run_grader(root, session, experiment.memory)
    if experiment.memory.transcript:  # it syncs when it is done
        _in_background(root, "judge", *(["--trusted"] if trusted else []))
    elif index.settings.sync:
        _in_background(root, "sync")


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
