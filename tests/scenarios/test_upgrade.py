"""Workspaces that earlier versions set up and filled.

Those versions are taken from this repository's history.
"""

import json
import os
import random
import subprocess
import sys

import pytest

from tests.support.repo import PROJECT, Repo
from tests.support.sessions import call_hook, prompt, rule_of, session_where

WITH_LOGS_IN_THE_TREE = "b5f6e58"
WITH_A_LOGS_BRANCH = "88a923e"
FILL = """
import random
from click.testing import CliRunner
from lifecycle.cli.main import cli
from lifecycle.recorder.claude import respond

rng = random.Random(0)
for number in range(200):
    session = f"s{number}"
    text = " ".join(f"{name} went wrong" for name in ("lock", "port") if rng.random() < 0.5)
    event = {"hook_event_name": "UserPromptSubmit", "session_id": session, "prompt": text}
    context = respond(".", event)
    respond(".", {"hook_event_name": "SessionEnd", "session_id": session})
    grade = rng.gauss(0.6, 0.05) - 0.2 * ("lock.md" in context)
    assert CliRunner().invoke(cli, ["grade", session, str(grade)]).exit_code == 0
    if number == 150:
        assert CliRunner().invoke(cli, ["collect", "--commit"]).exit_code == 0
"""


@pytest.fixture
def old(tmp_path, repo, request):
    release = getattr(request, "param", WITH_LOGS_IN_THE_TREE)
    archive = subprocess.run(
        ["git", "archive", release, "lifecycle"], cwd=PROJECT, capture_output=True
    )
    if archive.returncode:
        pytest.skip("needs this repository's history")
    (tmp_path / "old").mkdir()
    subprocess.run(["tar", "-x"], cwd=tmp_path / "old", input=archive.stdout, check=True)

    def run(*arguments, folder=repo.root):
        env = os.environ | {"PYTHONPATH": str(tmp_path / "old")}
        command = [sys.executable, *arguments]
        return subprocess.run(
            command, cwd=folder, env=env, stdout=subprocess.PIPE, text=True, check=True
        ).stdout

    return run


@pytest.fixture
def filled(repo, old, origin):
    repo.lesson("lock").lesson("port").write(".gitignore", "*.jsonl\n")
    old("-m", "lifecycle", "init", "--action=example/lesson-lifecycle@main")
    repo.commit().git("remote", "add", "origin", origin.root)
    old("-c", FILL.replace('respond(".",', f"respond({str(repo.root)!r},"))
    repo.git("push", "--quiet", "--set-upstream", "origin", "main")
    return repo


def counts(report):
    lessons = {
        item["path"]: (item["kept"], item["withheld"], item["verdict"])
        for item in report["lessons"]
    }
    return report["data"]["sessions"], report["data"]["graded"], lessons


def fresh_clone(origin, tmp_path):
    clone = Repo(tmp_path / f"clone-{random.random()}", init=False)
    clone.git("clone", "--quiet", origin.root, ".")
    return clone


def test_the_counts_stay_the_same_through_init_and_sync(filled, old, origin, tmp_path):
    before = counts(json.loads(old("-m", "lifecycle", "report", "--format=json")))
    assert before[:2] == (200, 200)
    assert counts(filled.json("report")) == before
    filled.run("init")
    filled.run("sync")
    assert (
        counts(filled.json("report"))
        == counts(fresh_clone(origin, tmp_path).json("report"))
        == before
    )
    assert "lifecycle hook || true" in filled.read(".claude/settings.json")
    assert '"lifecycle hook"' not in filled.read(".claude/settings.json")


def test_its_hooks_and_collect_commit_still_get_logs_to_the_bot_old_or_new(
    filled, old, origin, machine, tmp_path
):
    session = session_where(kept=["lock"], withheld=["port"])
    script = {"main": [[("Bash", {"command": "echo lock went wrong, port went wrong"})]]}
    run = machine.claude(filled.root, "--session-id", session, "-p", "Go", script=script)
    assert (run.copies(rule_of("lock")), run.copies(rule_of("port"))) == ([0, 1], [0, 0])
    filled.run("grade", session, "0.4")
    prompt(filled, "ungraded", "hello")
    filled.run("collect", "--commit")
    filled.git("push", "--quiet")
    left = filled.git("status", "--porcelain").splitlines()
    assert all(line.startswith("?? state/") for line in left)  # their copies were committed
    bot = fresh_clone(origin, tmp_path)
    seen_by_old = json.loads(old("-m", "lifecycle", "report", "--format=json", folder=bot.root))
    assert counts(seen_by_old) == counts(bot.json("report")) == counts(filled.json("report"))
    assert counts(seen_by_old)[:2] == (202, 201)


# A third of the sessions is pushed, a third is committed while offline, and the rest waits.
FILL_THE_BRANCH = """
import os, sys
from lifecycle.harnesses.claude_code import respond
from lifecycle.recorder.grading import Grade, store_grade, store_usage
from lifecycle.workspace.checks import Check, Judge
from click.testing import CliRunner
from lifecycle.cli.main import cli

root, origin = sys.argv[1:]
for number in range(30):
    session = f"{number:08}"
    event = {"hook_event_name": "UserPromptSubmit", "prompt": "lock went wrong"}
    respond(event | {"session_id": session}, root)
    checks = {"lessons/lock.md": Check(True, number % 3 > 0)}
    grade = Grade(number / 30, {}, "judge", checks=checks, judge=Judge("1", "small"))
    store_grade(root, session, grade, field="trajectory_grade")
    store_usage(root, session, {"tokens": 1000 + number, "calls": 3})
    if number == 9:
        assert CliRunner().invoke(cli, ["sync"]).exit_code == 0
        os.rename(origin, f"{origin}.away")
    if number == 19:
        assert CliRunner().invoke(cli, ["sync"]).exit_code == 1
        os.rename(f"{origin}.away", origin)
"""


@pytest.mark.parametrize("old", [WITH_A_LOGS_BRANCH], indirect=True)
def test_one_who_upgrades_is_told_the_one_step_and_loses_no_log(
    team, old, origin, tmp_path, monkeypatch
):
    Repo(tmp_path / "bin", init=False).write("claude", "").root.joinpath("claude").chmod(0o755)
    with monkeypatch.context() as patch:
        patch.setenv("PATH", f"{tmp_path}/bin:{os.environ['PATH']}")
        old("-m", "lifecycle", "init")
    team.commit().git("push", "--quiet")
    old("-c", FILL_THE_BRANCH, str(team.root), str(origin.root))
    sessions = [f"{number:08}" for number in (0, 15, 29)]
    stories = [json.loads(old("-m", "lifecycle", "session", s, "--format=json")) for s in sessions]
    before = counts(json.loads(old("-m", "lifecycle", "report", "--format=json")))
    pushed = origin.git("rev-parse", "lesson-logs")

    start = {"hook_event_name": "SessionStart", "session_id": "new", "source": "startup"}
    assert "Run `lifecycle on`" in json.loads(call_hook(team, start).stdout)["systemMessage"]
    team.run("sync", "--background")
    assert origin.git("rev-parse", "lesson-logs") == pushed
    assert counts(team.json("report")) == before

    assert "the session's own agent" in team.says("on")
    assert call_hook(team, start).stdout == ""
    team.run("sync", "--background")
    bot = fresh_clone(origin, tmp_path)
    assert before[:2] == (30, 30)
    assert counts(bot.json("report")) == before
    assert [bot.json("session", session) for session in sessions] == stories
    assert team.git("status", "--porcelain") == ""
