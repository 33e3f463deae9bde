"""What is particular to the real Codex CLI."""

import json
import shlex

import pytest

from lifecycle.harnesses import codex_judge
from lifecycle.harnesses.codex import read_conduct, read_visit
from tests.support.agents import CODEX
from tests.support.hooked import Codex, OlderCodex, says, session_in
from tests.support.judge_command import MARKS
from tests.support.model import ADDRESS
from tests.support.sessions import rates, rule_of

LOCK, PORT = map(rule_of, ("lock", "port"))


@pytest.fixture
def kind():
    return Codex


@pytest.fixture
def codex(kind, machine, repo):
    agent = kind(machine, repo)
    agent.set_up()
    agent.without_a_judge()
    return agent


def trust_the_hooks(codex):
    """As `/hooks` does: Codex names each with its hash, and the user's settings get those."""
    client = {"clientInfo": {"name": "test", "version": "1"}}
    requests = [
        {"id": 1, "method": "initialize", "params": client},
        {"id": 2, "method": "hooks/list", "params": {"cwds": [str(codex.folder)]}},
    ]
    lines = shlex.join(map(json.dumps, requests))
    ask = f"(printf '%s\\n' {lines}; until grep -qs Hash ~/out; do sleep .1; done)"
    codex.machine.shell(codex.folder, f"{ask} | {CODEX} app-server > ~/out")
    answers = map(json.loads, (codex.machine.home / "out").read_text().splitlines())
    listed = next(answer for answer in answers if answer.get("id") == 2)["result"]["data"][0]
    assert (listed["warnings"], listed["errors"]) == ([], [])
    codex.configure(
        "\n".join(
            f'hooks.state."{hook["key"]}".trusted_hash = "{hook["currentHash"]}"'
            for hook in listed["hooks"]
        )
    )


def test_it_records_once_a_person_trusts_the_hooks_and_doctor_says_so_until_then(codex):
    codex.options = ("exec",)
    assert "use `/hooks`" in codex.machine.lifecycle(codex.folder, "doctor")
    assert codex.begin(kept=["lock"]).say("lock went wrong").copies(LOCK) == [0]
    assert "last session here was not recorded" in codex.machine.lifecycle(codex.folder, "doctor")
    trust_the_hooks(codex)
    assert codex.begin(kept=["lock"]).say("lock went wrong").copies(LOCK) == [1]
    assert "last session here was recorded" in codex.machine.lifecycle(codex.folder, "doctor")


def test_kept_lessons_come_back_after_compaction(codex):
    codex.configure("model_auto_compact_token_limit = 100")  # which every request passes
    codex.begin(kept=["lock"], withheld=["port"])
    run = codex.say("lock went wrong, port went wrong", main=[[codex.shell("true")]])
    assert run.copies("Earlier work")[-1] == 1
    assert (run.copies(LOCK), run.copies(PORT)) == ([1, 1], [0, 0])


def test_a_fork_never_calls_withheld_what_it_inherited(codex):
    codex.begin(kept=["lock"], withheld=["port"]).say("lock went wrong")
    text = "lock went wrong, port went wrong"
    run = codex.machine.codex(codex.folder, *codex.options, "fork", codex.session, text)
    assert (run.copies(LOCK), run.copies(PORT)) == ([1], [1])
    assert set(rates(codex.project, session_in(run)).values()) == {0}


@pytest.mark.parametrize("kind", [Codex, OlderCodex])
def test_a_subagent_that_inherits_a_lesson_does_not_get_it_again(codex):
    codex.begin(kept=["lock"]).say("lock went wrong")
    helping = [[codex.shell(says("lock"))], "Helped."]
    run = codex.say("Go on", main=codex.delegate("ALDER", inherits=True), ALDER=helping)
    assert run.copies(LOCK, "ALDER") == [1, 1]


def test_a_command_that_outlasts_its_call_brings_its_lesson_when_it_ends(codex):
    started = json.dumps({"cmd": f"sleep .6; {says('lock')}", "yield_time_ms": 250})
    script = (
        f"const {{session_id}} = await tools.exec_command({started});"
        "text((await tools.write_stdin({session_id, yield_time_ms: 9000})).output)"
    )
    assert codex.begin(kept=["lock"]).say("Go", main=[[("exec", script)]]).copies(LOCK) == [0, 1]


def test_hooks_that_were_imported_from_claude_code_log_nothing(codex):
    codex.project.write(".codex/hooks.json", codex.project.read(".claude/settings.json"))
    run = codex.begin(kept=["lock"]).say("lock went wrong", main=[[codex.shell("true")]])
    assert "hook: PostToolUse Completed" in run.output
    assert codex.project.unsynced() == []
    assert "does not call the recorder" in codex.machine.lifecycle(codex.folder, "doctor")


def own_judge(machine, provider, model):
    judge = codex_judge.judge_of(f"{machine.home}/.codex", "", name=provider, model=model)
    return shlex.join([*judge.arguments, "--model", judge.models[0]])


@pytest.mark.parametrize("provider", ["openai", "scripted"])
def test_the_judge_starts_none_of_the_users_servers(machine, repo, provider):
    server = f'mcp_servers.mine = {{command = "touch", args = ["{repo.root}/ran"]}}'
    Codex(machine, repo).configure(server)
    options = ""
    if provider == "openai":
        (machine.home / ".codex/config.toml").write_text(server)
        address = f'{{name = "s", base_url = "{ADDRESS}/v1", wire_api = "responses"}}'
        options = f"-c model_provider=s -c 'model_providers.s={address}'"
    command = f"{own_judge(machine, provider, Codex.model)} {options} 2>/dev/null"
    run = machine.shell(repo.root, command, stdin="</session>", judge=[json.dumps(MARKS)])
    assert json.loads(run.output) == MARKS
    assert ("luna" in json.loads(run.sent("judge")[0])["model"]) == (provider == "openai")
    assert not (repo.root / "ran").exists()


@pytest.mark.parametrize("kind", [Codex, OlderCodex])
def test_a_patch_that_fails_is_told_from_a_command_that_prints_its_words(codex):
    printing = codex.shell("echo apply_patch verification $(echo failed) once")
    codex.begin().say("Go", main=[[printing], [codex.replace("absent.txt", "a", "b")]])
    [transcript] = map(str, codex.machine.home.glob(".codex/sessions/*/*/*/*"))
    calls = [step for step in read_conduct(transcript).steps if step.kind == "call"]
    assert [call.failed for call in calls] == [False, True]
    matched = []
    read_visit(transcript, matched.append)
    assert [text for text in matched if "verification failed" in text] == [
        "apply_patch verification failed once\n"
    ]
