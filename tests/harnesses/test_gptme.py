"""The real gptme against a scripted model, with and without the plugin at work."""

import json
import re

import pytest

from tests.support.agents import MODEL
from tests.support.repo import Repo, lesson_text
from tests.support.sessions import RATE, arms, rates, rule_of, session_where

LOCK, PORT, DISK = map(rule_of, ("lock", "port", "disk"))
BOTH = "lock went wrong, port went wrong"
FINISH = [("complete", {})]


@pytest.fixture
def project(repo):
    repo.lesson("lock").lesson("port").lesson("disk").write("gptme.toml", "").run("init")
    repo.replace("config.toml", "epsilon = 0.5", f"epsilon = {RATE}")
    return repo.replace("config.toml", "sync = true", "sync = false").commit()


def shell(command):
    return [("shell", {"command": command})]


def chat(machine, project, name, *prompts, env=None, **script):
    script["main"] = [*script.get("main", []), FINISH]
    return machine.gptme(project.root, "--name", name, *prompts, script=script, env=env)


def test_a_kept_lesson_arrives_once_and_a_withheld_one_never(project, machine):
    name = session_where(kept=["lock", "disk"], withheld=["port"], name="merger-with-acme")
    project.write("config.toml", 'grader = "echo 0.7"\n', append=True).commit().run("on")
    run = chat(machine, project, name, BOTH, main=[shell("echo disk went wrong; false")])
    assert (run.copies(LOCK), run.copies(PORT), run.copies(DISK)) == ([1, 1], [0, 0], [0, 1])
    resumed = chat(machine, project, name, BOTH)
    assert (resumed.copies(LOCK), resumed.copies(PORT)) == ([1], [0])
    assert arms(project, name) == [["disk", "lock"], ["port"]]
    story = project.json("session", name)
    assert (story["harness"], story["model"], story["grade"]) == (
        "gptme",
        f"anthropic/{MODEL}",
        0.7,
    )
    assert "acme" not in json.dumps(project.unsynced() + project.unsynced("grades"))
    assert project.git("status", "--porcelain") == ""


def test_installing_the_plugin_changes_which_lessons_fire_only_by_the_coin(project, machine):
    project.lesson("gated", ["sign"], front="  session_categories: [research]\n")
    project.lesson("for-another", ["sign"], front="metadata:\n  harness: [claude-code]\n")
    project.lesson("archive/old", ["sign"]).lesson("a-template", ["sign"]).lesson(
        "held-out", ["sign"]
    )
    project.write("lessons/top-level.md", "---\nkeywords: [sign]\n---\n# Top level\n")
    project.write(".cursor/rule.mdc", lesson_text("cursor", ["sign"]))
    Repo(machine.home / ".config/gptme", init=False).lesson("personal", ["sign"])
    for number in range(12):
        project.lesson(f"many-{number}", ["sign"])
    project.replace("config.toml", "epsilon = 0.2", "epsilon = 0")
    steps = [shell("echo lock went $(echo wrong)")]

    def fired(name, **env):
        env |= {"GPTME_LESSONS_HOLDOUT": "held-out", "CASCADE_CATEGORY": "code"}
        run = chat(machine, project, name, "sign", main=steps, env=env)
        return [re.findall(r"\*Path: [^*]+/([^*]+)\*", text) for text in run.sent()]

    without_us = fired("plain", LIFECYCLE_RECORDER="off")
    assert {"gated.md", "for-another.md", "personal.md", "old.md", "many-11.md"} <= set(
        without_us[0]
    )
    assert fired("recorded") == without_us
    assert len(rates(project, "recorded")) == 14


def test_gptmes_cap_comes_before_the_coin_and_never_stops_a_guard_rail(project, machine):
    project.lesson("lock", ["sign", "strong sign"]).lesson("port", ["sign"])
    project.lesson("guard", ["sign"], rule="Never print a password.")
    name = session_where(kept=["port"], withheld=["lock", "guard"], name="chat")
    run = chat(
        machine,
        project,
        name,
        "strong sign",
        main=[shell("true")],
        env={"GPTME_LESSONS_MAX_SESSION": "1"},
    )
    assert (run.copies("Never print a password"), run.copies(LOCK), run.copies(PORT)) == (
        [1, 1],
        [0, 0],
        [0, 0],
    )
    assert arms(project, name) == [["guard"], ["lock"]]


def test_nothing_is_logged_as_withheld_that_gptme_shows_in_another_way(project, machine):
    personal = Repo(machine.home / ".config/gptme", init=False)
    personal.lesson("lock", rule="My own way with locks.").write(
        "lessons/copy.md", project.read("lessons/port.md")
    )
    project.write("gptme.toml", '[prompt]\nfiles = ["lessons/disk.md"]\n')
    project.write(
        "skills/deploy/SKILL.md",
        "---\nname: deploy\ndescription: Ships it\n---\n# Deploy\nShip it.\n",
    )
    name = session_where(withheld=["lock", "port", "disk", "deploy/SKILL"], name="chat")
    run = chat(machine, project, name, f"{BOTH}, disk went wrong, deploy")
    assert (run.copies("My own way"), run.copies(LOCK)) == ([1], [0])
    assert rates(project, name) == {"port": 0, "disk": 0, "SKILL": 0}


def test_results_and_failures_match_where_the_owner_asks_for_that(project, machine):
    project.write("config.toml", "gptme_results = true\n", append=True)
    name = session_where(kept=["lock", "disk"], withheld=["port"], name="chat")
    calls = shell("seq 1000; echo lock went $(echo wrong); false") + shell(
        "echo {port,disk}' went wrong'"
    )
    run = chat(machine, project, name, "Go", main=[calls])
    assert (run.copies(LOCK), run.copies(DISK), run.copies(PORT)) == ([0, 1], [0, 1], [0, 0])


@pytest.mark.parametrize("own_process", [False, True])
def test_a_subagent_shares_the_sessions_coins(project, machine, own_process):
    name = session_where(kept=["lock"], withheld=["port"], name="chat")
    code = (
        f'subagent("a", "SUB" + "AGENT: {BOTH}", use_subprocess={own_process}); subagent_wait("a")'
    )
    run = chat(
        machine,
        project,
        name,
        BOTH,
        main=[[("ipython", {"code": code})]],
        SUBAGENT=["```complete\nok\n```"],
    )
    assert (set(run.copies(LOCK, "SUBAGENT")), set(run.copies(PORT, "SUBAGENT"))) == ({1}, {0})
    assert project.json("report")["data"]["sessions"] == 1


def test_kept_lessons_come_back_after_compaction(project, machine):
    project.write("gptme.toml", "[context]\nkeep_head = 0\nkeep_recent_tokens = 0\n")
    name = session_where(kept=["lock"], withheld=["port"], name="chat")
    steps = [shell(f"echo {BOTH}"), shell("echo early-step"), "Paused."]
    run = chat(machine, project, name, "Go", "-", "/compact summarize", "-", "Go on", main=steps)
    assert (run.copies("Earlier work")[-1], run.copies("early-step")[-1]) == (1, 0)
    assert (run.copies(LOCK)[-1], run.copies(PORT)[-1]) == (1, 0)


def test_a_fork_never_calls_withheld_what_it_inherited(project, machine):
    parent = session_where(kept=["lock"], name="parent")
    fork = session_where(withheld=["lock", "disk"], name="fork")
    run = chat(
        machine,
        project,
        parent,
        "lock went wrong",
        "-",
        f"/fork {fork}",
        "-",
        "disk went wrong",
        main=["Yes."],
    )
    assert (run.copies(LOCK), run.copies(DISK)) == ([1, 1], [0, 1])
    assert set(rates(project, fork).values()) == {0}


def test_the_plugin_does_nothing_in_a_workspace_that_is_not_set_up(repo, machine):
    name = session_where(withheld=["lock"], name="chat")
    assert chat(machine, repo.lesson("lock"), name, BOTH).copies(LOCK) == [1]
    assert not (repo.root / ".git/lifecycle").exists()


def test_a_cloned_workspace_does_not_run_its_grader_until_it_is_approved(
    project, machine, tmp_path
):
    project.write("config.toml", 'grader = "touch ran"\n', append=True).commit()
    clone = Repo(tmp_path / "clone", init=False)
    clone.git("clone", "--quiet", project.root, ".")
    chat(machine, clone, "chat", "Go")
    assert not (clone.root / "ran").exists()
    said = machine.lifecycle(clone.root, "doctor")
    assert "Run `lifecycle on`" in said
    assert "gptme" in said
    assert "claude-code" not in said
