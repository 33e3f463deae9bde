"""Opens, updates and merges one of the example's proposals, on a real Gitea on this machine."""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from gitea import PROJECT, QUEUE_SECONDS, REPOSITORY, Gitea, running_gitea

LESSON = "lessons/testing/retry-flaky-tests.md"


def propose(gitea: Gitea, expected: str = "") -> None:
    env = os.environ | {
        "GITHUB_TOKEN": gitea.token,
        "GITHUB_API_URL": f"{gitea.url}/api/v1",
        "GITHUB_REPOSITORY": REPOSITORY,
    }
    command = [sys.executable, "-m", "lifecycle", "propose"]
    said = subprocess.check_output(command, cwd=gitea.checkout, env=env, text=True)
    print(said)
    assert expected in " ".join(said.split())


def exercise(gitea: Gitea) -> None:
    for name in ("lessons", "state", "journal"):
        shutil.copytree(PROJECT / name, gitea.checkout / name)
    settings = '[lifecycle]\nactions = ["archive"]\ngithub.max_open = 1\n'
    (gitea.checkout / "config.toml").write_text(settings)
    gitea.publish("Add the example")
    propose(gitea, "opened #1")
    propose(gitea, "it is up to date")

    lesson = gitea.checkout / LESSON
    lesson.write_text(lesson.read_text().replace("status: active", "tags: [ci]\nstatus: active"))
    gitea.publish("Tag the lesson")
    propose(gitea, "updated #1")
    time.sleep(QUEUE_SECONDS)

    merge = f"/repos/{REPOSITORY}/pulls/1/merge"
    gitea.api("POST", merge, Do="squash", delete_branch_after_merge=True)
    gitea.pull()
    assert "tags: [ci]\nstatus: archived" in lesson.read_text()
    propose(gitea)
    titles = [pull["title"] for pull in gitea.pulls()]
    assert len(titles) == len(set(titles)), "what was merged was proposed again"
    print(f"Opened, updated and merged on Gitea {gitea.version}.")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, running_gitea(Path(folder)) as server:
        exercise(server)
