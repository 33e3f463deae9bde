"""Runs a program within a time limit that also holds for all that it starts."""

import os
import signal
import subprocess
from collections.abc import Mapping, Sequence
from contextlib import suppress


def run_within(
    seconds: float, command: Sequence[str], *, cwd: str, stdin: bytes, env: Mapping[str, str]
) -> subprocess.CompletedProcess[bytes]:
    """It has no terminal to prompt on. Raises subprocess.TimeoutExpired."""
    with subprocess.Popen(
        command,
        cwd=cwd,
        env=env,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        start_new_session=True,
    ) as process:
        try:
            output, complaint = process.communicate(stdin, timeout=seconds)
        except BaseException:
            _kill_with_descendants(process.pid)
            raise
    return subprocess.CompletedProcess(command, process.returncode, output, complaint)


def _kill_with_descendants(leader: int) -> None:
    """An orphan is still in the leader's group, and a child that left the group has its parent."""
    import psutil

    descendants = []
    with suppress(psutil.Error):
        descendants = psutil.Process(leader).children(recursive=True)
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(leader, signal.SIGKILL)
    for descendant in descendants:
        with suppress(psutil.Error):
            descendant.kill()
