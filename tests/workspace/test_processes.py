import os
import subprocess

import psutil
import pytest

from lifecycle.errors import LifecycleError
from lifecycle.recorder import grader
from lifecycle.workspace import log_branch
from lifecycle.workspace.processes import run_within
from tests.support.judged import wait_until
from tests.support.sessions import prompt, send

# One child stays in its group, one is orphaned, and one leaves the group.
HANGS = """#!/bin/sh
sleep 600 & echo $! >> pids
(sleep 600 & echo $! >> pids)
setsid sleep 600 & echo $! >> pids
wait
"""


def is_gone(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def hang_a_command(repo, _):
    with pytest.raises(subprocess.TimeoutExpired):
        run_within(2, ["./hang"], cwd=repo.root, stdin=b"", env=os.environ)


def hang_the_grader(repo, monkeypatch):
    monkeypatch.setattr(grader, "GRADER_SECONDS", 2)
    repo.configure('recorder.grader = "./hang"').run("on")
    prompt(repo, "s", "hello")
    send(repo, "s", "SessionEnd")


def hang_git(repo, monkeypatch):
    monkeypatch.setattr(log_branch, "NETWORK_SECONDS", 2)
    monkeypatch.setenv("GIT_SSH_COMMAND", "./hang")
    monkeypatch.setenv("GIT_SSH_VARIANT", "simple")
    repo.git("remote", "add", "origin", "example.invalid:repo")
    with pytest.raises(LifecycleError, match="no answer"):
        log_branch.fetch(str(repo.root))


@pytest.mark.parametrize("hang", [hang_a_command, hang_the_grader, hang_git])
def test_no_child_outlives_the_time_limit(repo, monkeypatch, hang):
    (repo.write("hang", HANGS).root / "hang").chmod(0o755)
    hang(repo, monkeypatch)
    children = list(map(int, repo.read("pids").split()))
    assert len(children) == 3
    wait_until(lambda: all(map(is_gone, children)))
