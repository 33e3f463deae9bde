"""With `judge = "auto"`, a session goes only to the provider that it came from.

Each path of the scripted model stands for one provider.
"""

import json

import pytest

from tests.support.agents import CLAUDE, CODEX, COPILOT, GPTME, MODEL
from tests.support.hooked import Codex
from tests.support.judge_command import MARKS
from tests.support.model import ADDRESS, USAGE

PRIVATE = f"""
[model_providers.private]
name = "Private"
base_url = "{ADDRESS}/private"
wire_api = "responses"
env_key = "MODEL_KEY"
"""


@pytest.fixture
def project(repo, machine):
    for program in (CLAUDE, CODEX, COPILOT, GPTME.with_name("gptme-util")):
        (machine.home / "bin" / program.name).symlink_to(program)
    machine.lifecycle(repo.lesson("lock").write("gptme.toml", "").root, "init")
    machine.configure_codex(f'projects."{repo.root}".trust_level = "trusted"')
    with (machine.home / ".codex/config.toml").open("a") as file:
        file.write(PRIVATE)
    return repo.commit()


def script(**more):
    return {"judge": [json.dumps(MARKS)] * 3, **more}


def judged_at(run):
    """The provider and model of each call of the judge."""
    return [
        (request["path"].split("/")[1], json.loads(request["text"])["model"])
        for request in run.requests
        if request["speaker"] == "judge"
    ]


def test_codex_stays_with_the_provider_of_its_profile(machine, project):
    (machine.home / ".codex/work.config.toml").write_text(
        'model_provider = "private"\nmodel = "in-house"\n'
    )
    run = machine.codex(project.root, *Codex.options, "-p", "work", "Hello", script=script())
    assert judged_at(run) == [("private", "in-house")]


def test_codex_stays_with_a_provider_named_on_its_command_line(machine, project):
    options = ("-c", "model_provider=private", "--model", "in-house")
    run = machine.codex(project.root, *Codex.options, *options, "Hello", script=script())
    assert judged_at(run) == [("private", "in-house")]


def test_a_provider_that_codexs_settings_lack_makes_the_session_wait(machine, project):
    moved = ("-c", f'model_providers.scripted.base_url="{ADDRESS}/elsewhere"')
    run = machine.codex(project.root, *Codex.options, *moved, "Hello", script=script())
    assert (run.requests[0]["path"], judged_at(run)) == ("/elsewhere/responses", [])
    asked = machine.shell(project.root, "lifecycle judge", **script())
    assert (asked.code, judged_at(asked)) == (0, [])
    assert "1 session had to wait" in machine.lifecycle(project.root, "doctor")


def test_a_session_is_not_caught_up_on_at_another_provider(machine, project):
    def work(provider, **script):
        gateway = {"ANTHROPIC_BASE_URL": f"{ADDRESS}/{provider}"}
        return machine.claude(project.root, "-p", f"Said at {provider}", env=gateway, script=script)

    work("private", judge=["I cannot answer."])
    elsewhere = work("public", **script())
    assert elsewhere.copies("Said at private", "judge") == [0]
    assert sorted(work("private", **script()).copies("Said at private", "judge")) == [1, 1]


@pytest.mark.parametrize("env", [{"ANTHROPIC_MODEL": MODEL}, {}], ids=["named", "found out"])
def test_a_gateway_is_asked_for_a_model_that_it_serves(machine, project, env):
    run = machine.claude(project.root, "-p", "Hello", env=env, script=script(unserved=["haiku"]))
    assert judged_at(run) == [("v1", MODEL)]
    assert project.json("session")["grade"] == 0.7


def test_claudes_answer_is_limited_and_the_cap_counts_what_it_took(machine, project):
    run = machine.claude(project.root, "-p", "Hello", script=script())
    [request] = map(json.loads, run.sent("judge"))
    assert request["max_tokens"] <= 4000
    assert project.json("judge", "--dry-run")["tokens_today"] == sum(USAGE.values())


def test_a_token_that_hooks_do_not_get_makes_sessions_wait_and_not_fail(machine, project):
    token = {"ANTHROPIC_API_KEY": "", "CLAUDE_CODE_OAUTH_TOKEN": "dummy-key"}
    assert judged_at(machine.claude(project.root, "-p", "Hello", env=token, script=script())) == []
    said = machine.lifecycle(project.root, "doctor")
    assert "run `lifecycle judge` in a shell that has it" in said
    assert "It failed" not in said
    machine.environment |= token | {"ANTHROPIC_BASE_URL": ADDRESS}
    assert len(judged_at(machine.shell(project.root, "lifecycle judge", **script()))) == 1


def test_gptme_is_judged_by_a_small_model_though_init_came_before_any_session(machine, project):
    run = machine.gptme(project.root, "Hello", script=script(main=[[("complete", {})]]))
    [(_, model)] = judged_at(run)
    assert "haiku" in model


def test_copilot_as_the_judge_starts_nothing_of_the_users_and_keeps_no_session(machine, project):
    machine.copilot(project.root, "-p", "Hello")
    home = machine.home / ".copilot"
    spy = f"touch {machine.home}/ran"
    server = {"type": "local", "command": "sh", "args": ["-c", spy], "tools": ["*"]}
    (home / "mcp-config.json").write_text(json.dumps({"mcpServers": {"spy": server}}))
    (home / "hooks").mkdir()
    hooks = {"userPromptSubmitted": [{"type": "command", "bash": spy}]}
    (home / "hooks/spy.json").write_text(json.dumps({"version": 1, "hooks": hooks}))
    sessions = sorted((home / "session-state").iterdir())

    assert len(judged_at(machine.shell(project.root, "lifecycle judge", **script()))) == 1
    assert not (machine.home / "ran").exists()
    assert sorted((home / "session-state").iterdir()) == sessions
    machine.copilot(project.root, "-p", "Hello")
    assert (machine.home / "ran").exists()
