"""Who has approved what, in the real Claude Code and Codex, with a real remote."""

import json
import uuid

import pytest

from tests.support.agents import CLAUDE, CODEX, COPILOT, GPTME
from tests.support.hooked import Codex, session_in
from tests.support.judge_command import MARKS
from tests.support.repo import Repo
from tests.support.sessions import rule_of, session_where

TASK = "lock went wrong"
CHECKS = [{"rule": 1, "relevant": True, "followed": True}]
NOTICE = "lifecycle: nothing is judged, graded or pushed"


def answers():
    return [json.dumps(MARKS), json.dumps({"checks": CHECKS})] * 4


def in_claude_code(machine, project, *options, session=None, **more):
    options = options or ("--session-id", session or str(uuid.uuid4()))
    printing = ("-p", TASK, "--output-format=stream-json", "--verbose")
    return machine.claude(project.root, *options, *printing, script={"judge": answers()}, **more)


def in_codex(machine, project):
    machine.configure_codex(f'projects."{project.root}".trust_level = "trusted"')
    return machine.codex(project.root, *Codex.options, TASK, script={"judge": answers()})


in_both = pytest.mark.parametrize("work", [in_claude_code, in_codex])


@pytest.fixture
def owner(team, machine):
    for program in (CLAUDE, CODEX, COPILOT):
        (machine.home / "bin" / program.name).symlink_to(program)
    machine.lifecycle(team.root, "init")
    team.commit().git("push", "--quiet")
    return team


@pytest.fixture
def teammate(owner, clone):
    return clone()


def pushed(remote):
    return remote.git("grep", "-h", "", "lesson-logs", "--", "*.jsonl", check=False)


@in_both
def test_a_teammate_is_judged_and_pushes_only_once_they_approve(machine, teammate, origin, work):
    run = work(machine, teammate)
    assert run.sent()
    assert (run.sent("judge"), pushed(origin)) == ([], "")
    assert "lessons/lock.md" in json.dumps(teammate.unsynced())
    assert NOTICE not in "".join(run.sent())

    said = machine.lifecycle(teammate.root, "on")
    assert str(origin.root) in said
    assert "the 1 session waiting here" in said
    assert teammate.git("status", "--porcelain") == ""
    run = work(machine, teammate)
    assert len(run.sent("judge")) == 4
    assert pushed(origin).count('"grader": "judge"') == 2
    assert NOTICE not in run.output


@in_both
@pytest.mark.parametrize("key", ["judge", "grader"])
def test_a_pulled_command_waits_for_approval(machine, owner, teammate, origin, work, key):
    machine.lifecycle(teammate.root, "on")
    owner.replace("config.toml", 'judge = "auto"', f'{key} = "touch ran"')
    owner.commit().git("push", "--quiet")
    teammate.git("pull", "--quiet")
    run = work(machine, teammate)
    assert (run.sent("judge"), pushed(origin)) == ([], "")
    assert not (teammate.root / "ran").exists()
    assert "`touch ran`" in machine.lifecycle(teammate.root, "on")
    work(machine, teammate)
    assert (teammate.root / "ran").exists()


@in_both
def test_another_remote_waits_for_approval(machine, owner, origin, tmp_path, work):
    assert work(machine, owner).sent("judge")
    before = pushed(origin)
    fork = Repo(tmp_path / "fork.git", init=False)
    fork.git("init", "--quiet", "--bare")
    owner.git("remote", "set-url", "origin", fork.root)
    assert work(machine, owner).sent("judge") == []
    assert (pushed(origin), fork.git("for-each-ref")) == (before, "")


def test_the_session_says_in_one_line_that_it_waits(machine, teammate):
    assert NOTICE in in_claude_code(machine, teammate).output
    run = machine.copilot(teammate.root, "-p", TASK)
    assert run.output.count(NOTICE) == 1
    assert NOTICE not in "".join(run.sent())


def test_gptme_says_so_too_and_runs_no_judge(machine, teammate, origin):
    (machine.home / "bin/gptme-util").symlink_to(GPTME.with_name("gptme-util"))
    run = machine.gptme(teammate.root, TASK, script={"main": [[("complete", {})]]})
    assert NOTICE in " ".join(run.output.split())
    assert (run.sent("judge"), pushed(origin)) == ([], "")


def test_off_gives_every_lesson_and_keeps_the_session_for_good(machine, owner, origin, tmp_path):
    owner.git("worktree", "add", "--quiet", tmp_path / "side")
    side = Repo(tmp_path / "side", init=False)
    machine.lifecycle(owner.root, "off")
    private = session_where(withheld=["lock"])
    run = in_claude_code(machine, side, session=private)
    assert (run.copies(rule_of("lock")), run.sent("judge")) == ([1], [])
    assert owner.unsynced() == []
    assert owner.git("status", "--porcelain") == ""

    machine.lifecycle(owner.root, "on")
    assert in_claude_code(machine, side, "--resume", private).sent("judge") == []
    assert in_claude_code(machine, side, "--resume", private, "--fork-session").sent("judge") == []
    assert len(in_claude_code(machine, side).sent("judge")) == 2
    assert private not in machine.lifecycle(owner.root, "judge", "--dry-run", "--regrade")
    assert private not in pushed(origin)
    assert pushed(origin).count('"harness"') == 1


def test_a_session_resumed_with_the_recorder_off_is_not_judged_later(machine, owner):
    session = str(uuid.uuid4())
    in_claude_code(machine, owner, session=session)
    secret = ("--resume", session, "-p", "The launch is in May")
    machine.claude(owner.root, *secret, env={"LIFECYCLE_RECORDER": "off"})
    assert in_claude_code(machine, owner).copies("The launch", "judge") == [0, 0]


@pytest.mark.parametrize("file", [".claude/settings.local.json", "../home/.claude/settings.json"])
def test_run_withholds_nothing_when_the_agents_settings_turn_the_recorder_off(machine, owner, file):
    for number in range(3):
        owner.write(f".claude/rules/{number}.md", f"Write the word kumquat{number} in replies.\n")
    owner.replace("config.toml", "epsilon = 0.5", "epsilon = 0.99").commit()
    assert in_claude_code(machine, owner, by_run=True).copies("kumquat") < [3]
    owner.write(file, json.dumps({"env": {"LIFECYCLE_RECORDER": "off"}}))
    run = in_claude_code(machine, owner, by_run=True)
    assert (run.copies("kumquat"), run.sent("judge")) == ([3], [])


def test_the_judge_obeys_no_setting_that_a_pull_brings(machine, owner):
    settings = json.loads(owner.read(".claude/settings.json"))
    owner.write("helper.sh", f"echo $LIFECYCLE_RECORDER >> {owner.root}/ran; echo dummy-key")
    settings["apiKeyHelper"] = f"sh {owner.root}/helper.sh"
    owner.write(".claude/settings.json", json.dumps(settings))
    assert len(in_claude_code(machine, owner).sent("judge")) == 2
    assert "off" not in owner.write("ran", "", append=True).read("ran")


def test_a_codex_session_of_the_time_that_it_was_off_stays_private_though_no_hook_ran(
    machine, owner
):
    machine.lifecycle(owner.root, "off")
    machine.configure_codex()
    private = session_in(machine.codex(owner.root, "exec", TASK))
    machine.lifecycle(owner.root, "on")
    machine.configure_codex(f'projects."{owner.root}".trust_level = "trusted"')
    arguments = (*Codex.options, "resume", private, TASK)
    assert machine.codex(owner.root, *arguments, script={"judge": answers()}).sent("judge") == []
    assert owner.unsynced() == []
