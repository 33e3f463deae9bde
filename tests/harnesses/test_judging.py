"""The default judge, in the real agents and against a scripted model."""

import json

import pytest

from tests.support.agents import CLAUDE, GPTME
from tests.support.judge_command import MARKS
from tests.support.model import CONTEXT_IS_FULL, USAGE
from tests.support.sessions import RATE, rule_of, session_where

LESSONS = ["lock", "port", "disk"]
TASK = "lock went wrong"
CHECKS = [{"rule": rule, "relevant": True, "followed": rule == 1} for rule in (1, 2, 3)]
ANSWERS = [json.dumps(MARKS), json.dumps({"checks": CHECKS})]
COMMIT = "git -c user.name=A -c user.email=a@example.invalid commit --allow-empty -m Work"
FAILURE = "seq 3000; echo port went $(echo wrong); false"


class ClaudeCode:
    program = CLAUDE
    name = None

    def work(self, machine, project, session, command=COMMIT, compacts=False):
        subagent = {
            "prompt": "SUBAGENT: disk went wrong",
            "description": "d",
            "subagent_type": "general-purpose",
            "run_in_background": False,
        }
        main = [[("Bash", {"command": command})], [("Bash", {"command": FAILURE})]]
        main += [[("Agent", subagent)], *([CONTEXT_IS_FULL] if compacts else []), "All done."]
        script = {"main": main, "SUBAGENT": [[("Bash", {"command": "echo helped"})], "Helped."]}
        script["judge"] = ANSWERS
        return machine.claude(project.root, "--session-id", session, "-p", TASK, script=script)


class Gptme:
    program = GPTME.with_name("gptme-util")
    name = "chat"

    def work(self, machine, project, session, command=COMMIT):
        code = 'subagent("a", "SUB" + "AGENT: disk went wrong"); subagent_wait("a")'
        main = [[("shell", {"command": command})], [("shell", {"command": FAILURE})]]
        main += [[("ipython", {"code": code})], [("complete", {})]]
        script = {"main": main, "SUBAGENT": ["```shell\necho helped\n```", "```complete\nok\n```"]}
        script["judge"] = ANSWERS
        return machine.gptme(project.root, "--name", session, TASK, script=script)


@pytest.fixture(params=[ClaudeCode(), Gptme()], ids=["claude-code", "gptme"])
def agent(request):
    return request.param


@pytest.fixture
def project(repo, machine, agent):
    (machine.home / "bin" / agent.program.name).symlink_to(agent.program)
    for name in LESSONS:
        repo.lesson(name)
    repo.write("gptme.toml", '[env]\nMODEL = "anthropic/claude-sonnet-4-6"\n')
    repo.write("CLAUDE.md", "House style is terse.\n").write("AGENTS.md", "House style is terse.\n")
    assert "After each session this clone runs the judge" in machine.lifecycle(repo.root, "init")
    repo.replace("config.toml", "epsilon = 0.5", f"epsilon = {RATE}\ngptme_results = true")
    return repo.replace("config.toml", "sync = true", "sync = false").commit()


def prompts_to_the_judge(run):
    prompts = []
    for request in map(json.loads, run.sent("judge")):
        blocks = [block for message in request["messages"] for block in as_blocks(message)]
        prompts += [block["text"] for block in blocks if "</session>" in block["text"]]
    return prompts


def as_blocks(message):
    content = message["content"]
    return content if isinstance(content, list) else [{"text": content}]


def test_its_own_agent_judges_the_session_with_no_tool_hook_or_context(machine, project, agent):
    session = session_where(kept=["lock", "disk"], withheld=["port"], name=agent.name)
    run = agent.work(machine, project, session)

    story = project.json("session", session)
    assert (story["grade"], story["reason"]) == (0.7, MARKS["reason"])
    assert {path: check["followed"] for path, check in story["checks"].items()} == {
        "lessons/disk.md": True,
        "lessons/lock.md": False,
        "lessons/port.md": False,
    }
    assert "haiku" in story["judge"]["model"]
    for request in map(json.loads, run.sent("judge")):
        assert "haiku" in request["model"]
        assert not request.get("tools")
    assert run.copies("House style", "judge") == [0, 0]
    assert run.copies(rule_of("lock"), "judge") == [0, 1]
    assert project.json("report")["data"]["sessions"] == 1
    assert project.git("status", "--porcelain") == ""

    requests = len(run.sent()) + len(run.sent("SUBAGENT"))
    assert story["usage"]["tokens"] == requests * sum(USAGE.values())
    assert story["usage"]["calls"] == prompts_to_the_judge(run)[0].count('call": ')
    assert '{"subagent_call": ' in prompts_to_the_judge(run)[0]


def test_the_same_conduct_gives_the_same_prompts_in_both_arms(machine, project, agent):
    kept = agent.work(machine, project, session_where(kept=LESSONS, name=agent.name))
    withheld = agent.work(machine, project, session_where(withheld=LESSONS, name=agent.name))
    for name, speaker in (("lock", "main"), ("port", "main"), ("disk", "SUBAGENT")):
        assert kept.copies(rule_of(name), speaker)[-1] == 1
        assert withheld.copies(rule_of(name), speaker)[-1] == 0
    assert len(prompts_to_the_judge(kept)) == 2
    assert prompts_to_the_judge(kept) == prompts_to_the_judge(withheld)


@pytest.mark.parametrize("agent", [ClaudeCode()], ids=["claude-code"])
def test_a_compaction_which_lessons_may_bring_on_does_not_show(machine, project, agent):
    kept = agent.work(machine, project, session_where(kept=LESSONS), compacts=True)
    withheld = agent.work(machine, project, session_where(withheld=LESSONS))
    assert kept.copies("Earlier work")[-1] == 1
    assert prompts_to_the_judge(kept) == prompts_to_the_judge(withheld)


def test_a_file_that_the_session_names_is_not_sent_to_the_judge(machine, project, agent):
    path = project.write("notes.txt", "The launch is in May.\n").root / "notes.txt"
    session = session_where(name=agent.name)
    run = agent.work(machine, project, session, f"echo see @{path} @notes.txt {path}")
    assert all(run.copies("notes.txt", "judge"))
    assert run.copies("The launch", "judge") == [0, 0]
