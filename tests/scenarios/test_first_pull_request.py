"""From an empty repository to a pull request, through the real Claude Code."""

import random
import time
import uuid

from tests.support.github import GitHub
from tests.support.repo import Repo
from tests.support.sessions import rule_of

SESSIONS = 50


def wait_for(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.1)


def test_init_and_given_grades_lead_to_an_archive_with_no_other_step(repo, machine, tmp_path):
    github = GitHub(tmp_path / "github")
    repo.git("remote", "add", "origin", github.bare)
    repo.run("init", "--action=example/lesson-lifecycle@main")
    repo.lesson("lock").commit().git("push", "--quiet", "origin", "main")
    remote = Repo(github.bare, init=False)
    rng = random.Random(0)
    for number in range(SESSIONS):
        session = str(uuid.UUID(int=rng.getrandbits(128), version=4))
        script = {
            "main": [
                [("Bash", {"command": "git clean -fdxq; echo lock went $(echo wrong); false"})]
            ]
        }
        run = machine.claude(repo.root, "--session-id", session, "-p", "Go", script=script)
        if number == 0:  # the end of a session syncs by itself
            wait_for(lambda: remote.git("branch", "--list", "lesson-logs"))
        harm = 0.3 if rule_of("lock") in run.sent()[-1] else 0
        assert "Graded" in machine.lifecycle(
            repo.root, "grade", session, str(rng.gauss(0.7, 0.05) - harm)
        )

    bot = Repo(tmp_path / "bot", init=False)
    bot.git("clone", "--quiet", "--single-branch", github.bare, ".")
    bot.git("remote", "set-url", "origin", github.remote)
    try:
        said = bot.says("propose", env=github.env)
    finally:
        github.stop()
    assert f"{SESSIONS} sessions ({SESSIONS} graded)" in said
    assert "Archive lesson lock" in [pull["title"] for pull in github.open]
    assert remote.git("rev-list", "--count", "main") == "1"
