"""What both real agents must do alike, against a scripted model.

What the log says is checked in the requests that the model got.
"""

import json
import re

import pytest

from tests.support.agents import Machine
from tests.support.hooked import Codex, Copilot, OlderCodex, says
from tests.support.judge_command import MARKS
from tests.support.model import USAGE
from tests.support.sessions import rates, rule_of

LOCK, PORT, DISK = map(rule_of, ("lock", "port", "disk"))
CHECKS = [{"rule": rule, "relevant": True, "followed": rule == 1} for rule in (1, 2)]
ANSWERS = [json.dumps(MARKS), json.dumps({"checks": CHECKS})]
NOTES = "The launch is in May.\nA second line\n"

with_older_models = pytest.mark.parametrize("kind", [Codex, OlderCodex, Copilot])


@pytest.fixture(params=[Codex, Copilot])
def kind(request):
    return request.param


@pytest.fixture
def judged(kind, machine, repo):
    agent = kind(machine, repo.write("sub/notes.txt", "hello\n"))
    agent.set_up()
    return agent


@pytest.fixture
def agent(judged):
    judged.without_a_judge()
    return judged


def test_a_kept_lesson_arrives_once_and_a_withheld_one_never(agent):
    agent.begin(kept=["lock"], withheld=["port"]).project.commit()
    both = [agent.shell(f"{says('lock')}; {says('port')}")]
    run = agent.say("lock went wrong, port went wrong", main=[both, both])
    assert (run.copies(LOCK), run.copies(PORT)) == ([1, 1, 1], [0, 0, 0])
    resumed = agent.say("lock went wrong, port went wrong")
    assert (resumed.copies(LOCK), resumed.copies(PORT)) == ([1], [0])
    assert agent.arms() == [["lock"], ["port"]]
    story = agent.project.json("session", agent.session)
    assert (story["harness"], story["model"]) == (agent.name, agent.model)
    assert agent.project.git("status", "--porcelain") == ""
    assert "fault" not in agent.project.says("doctor", code=None)


@with_older_models
def test_a_lesson_is_in_the_request_right_after_a_result_a_failure_or_a_long_output(agent):
    commands = [says("lock"), f"{says('port')} >&2; false", f"seq 200000; {says('disk')}"]
    agent.begin(kept=["lock", "port", "disk"])
    run = agent.say("Go", main=[[agent.shell(command)] for command in commands])
    assert [run.copies(rule) for rule in (LOCK, PORT, DISK)] == [
        [0, 1, 1, 1],
        [0, 0, 1, 1],
        [0, 0, 0, 1],
    ]
    assert set(rates(agent.project, agent.session).values()) == {0.2}


@with_older_models
def test_each_parallel_call_brings_its_lesson(agent):
    calls = [agent.shell(says(name)) for name in ("lock", "port", "disk", "lock")]
    run = agent.begin(kept=["lock", "port", "disk"]).say("Go", main=[calls])
    assert [run.copies(rule) for rule in (LOCK, PORT, DISK)] == [[0, 1]] * 3


@with_older_models
def test_what_an_edit_writes_matches_and_what_it_replaces_does_not(agent):
    agent.begin(kept=["port", "disk"]).project.write("a.txt", "disk went wrong\n")
    run = agent.say("Go", main=[[agent.replace("a.txt", "disk went wrong", "port went wrong")]])
    assert agent.project.read("a.txt") == "port went wrong\n"
    assert (run.copies(PORT), run.copies(DISK)) == ([0, 1], [0, 0])


@with_older_models
def test_a_subagent_gets_a_kept_lesson_under_the_sessions_one_coin(agent):
    agent.begin(kept=["lock"], withheld=["port"])
    both = [agent.shell(f"{says('lock')}; {says('port')}")]
    run = agent.say("lock went wrong", main=agent.delegate("ALDER"), ALDER=[both, both, "Helped."])
    assert run.copies(LOCK, "ALDER") == [0, 1, 1]
    assert set(run.copies(LOCK)) == {1}
    assert not any(PORT in request["text"] for request in run.requests)
    assert agent.arms() == [["lock"], ["port"]]
    assert agent.project.json("report")["data"]["sessions"] == 1


def test_lessons_that_are_too_long_arrive_with_their_rules_and_lint_says_so(agent):
    agent.begin(kept=["lock", "port"], detection="長い。" * 1500)
    run = agent.say("lock went wrong", main=[[agent.shell(says("port"))]])
    assert (run.copies(LOCK), run.copies(PORT)) == ([1, 1], [0, 1])
    assert run.copies("Read that file for the rest") == [1, 2]
    remarks = agent.project.says("lint")
    assert f"is too long for {agent.name.title()} CLI" in remarks
    assert "Claude Code" not in remarks


@pytest.mark.parametrize("place", ["subfolder", "worktree"])
def test_it_records_wherever_in_the_repository_it_starts(agent, tmp_path, place):
    agent.project.git("worktree", "add", "--quiet", tmp_path / "tree")
    agent.folder = agent.project.root / "sub" if place == "subfolder" else tmp_path / "tree"
    agent.begin(kept=["lock"], withheld=["port"]).project.commit()
    agent.project.git("-C", tmp_path / "tree", "merge", "--quiet", "main")
    assert agent.say("lock went wrong, port went wrong").copies(LOCK) == [1]
    assert agent.arms() == [["lock"], ["port"]]


def test_a_text_that_the_agent_loads_by_itself_has_no_coin(agent):
    project = agent.project
    agent.begin(withheld=["lock", "port", "disk"])
    project.write("AGENTS.md", project.read(agent.paths["lock"]))
    project.write(".agents/skills/ports/SKILL.md", project.read(agent.paths["port"]))
    agent.say("lock went wrong, port went wrong, disk went wrong")
    assert agent.arms() == [["lock", "port"], ["disk"]]
    assert sorted(rates(project, agent.session).values()) == [0, 0, 0.2]


def test_a_session_that_began_out_of_our_sight_has_no_coins(agent):
    program = agent.machine.home / "bin/lifecycle"
    away = program.rename(program.with_name("away"))
    agent.begin(withheld=["lock"]).say("Hello")
    away.rename(program)
    assert agent.say("lock went wrong").copies(LOCK) == [1]
    assert list(rates(agent.project, agent.session).values()) == [0]


def test_a_teammate_without_lifecycle_gets_no_error(agent, kind, tmp_path):
    teammate = kind(Machine(tmp_path / "teammate", has_lifecycle=False), agent.project)
    run = teammate.begin(kept=["lock"]).say("lock went wrong", main=[[agent.shell("touch ran")]])
    assert (agent.project.root / "ran").exists()
    assert not re.search("(?i)hook.*fail", run.output)
    assert agent.project.unsynced() == []


def test_a_slow_grader_grades_the_session(agent):
    agent.begin()
    agent.project.write("config.toml", "grader = \"sh -c 'sleep 3.5; echo 0.7'\"\n", append=True)
    agent.project.run("on")
    agent.say("Go")
    assert agent.project.json("session", agent.session)["grade"] == 0.7


def test_a_clone_that_never_ran_init_runs_no_grader(agent):
    agent.begin().project.write("config.toml", 'grader = "touch ran"\n', append=True)
    (agent.project.root / ".git/lifecycle/trusted").unlink()
    agent.say("Go")
    assert not (agent.project.root / "ran").exists()
    assert "Run `lifecycle on`" in agent.project.says("doctor")


def work(agent):
    agent.project.write("a.txt", "old\n")
    main = [
        [agent.shell(f"{says('port')}; false")],
        [agent.replace("a.txt", "old", "new")],
        *agent.delegate("ALDER"),
        "All done.",
    ]
    helping = [[agent.shell("echo helped")], "Helped."]
    run = agent.say("lock went wrong", main=main, ALDER=helping, judge=ANSWERS)
    return run, agent.judging(run, ANSWERS)


def prompts_to_the_judge(run):
    """Without the time that Copilot adds, and the name that Codex draws for a subagent."""
    prompts = []
    for request in map(json.loads, run.sent("judge")):
        last = (request.get("messages") or request["input"])[-1]["content"][-1]["text"]
        prompts.append(re.sub(r"<current_datetime>.*|nickname.*", "", last))
    return prompts


@with_older_models
def test_its_own_agent_judges_the_session_with_no_hook_or_context(judged):
    project = judged.project.write("AGENTS.md", "House style is terse.\n")
    run, judging = work(judged.begin(kept=["lock"], withheld=["port"]))

    story = project.json("session", judged.session)
    assert (story["grade"], story["reason"]) == (0.7, MARKS["reason"])
    assert [check["followed"] for check in story["checks"].values()] == [True, False]
    assert judging.copies("House style", "judge") == [0, 0]
    assert judging.copies(LOCK, "judge") == [0, 1]
    assert project.json("report")["data"]["sessions"] == 1
    assert ". 1 session," in judged.machine.lifecycle(project.root, "audit")

    greeting = judged.name == "codex"
    requests = greeting + len(run.sent()) + len(run.sent("ALDER"))
    assert story["usage"]["tokens"] == requests * sum(USAGE.values())
    shown = prompts_to_the_judge(judging)[0]
    assert story["usage"]["calls"] == shown.count('call": ')
    for words in ("lock went wrong", '"error": "port went wrong', '"subagent_call"', "All done"):
        assert words in shown


@with_older_models
def test_the_same_conduct_gives_the_same_prompts_in_both_arms(judged):
    kept, of_kept = work(judged.begin(kept=["lock", "port"]))
    withheld, of_withheld = work(judged.begin(withheld=["lock", "port"]))
    assert [kept.copies(LOCK)[-1], kept.copies(PORT)[-1]] == [1, 1]
    assert [withheld.copies(LOCK)[-1], withheld.copies(PORT)[-1]] == [0, 0]
    assert len(prompts_to_the_judge(of_kept)) == 2
    assert prompts_to_the_judge(of_kept) == prompts_to_the_judge(of_withheld)


@with_older_models
def test_the_judge_can_neither_run_nor_write_nor_read(judged):
    project = judged.project.write("notes.txt", NOTES)
    notes = project.root / "notes.txt"
    calls = [judged.shell(f"cat {notes}; touch {project.root}/ran")]
    calls += [judged.replace(notes, "A second line", "Changed.")]
    answers = [calls, ANSWERS[0]]
    run = judged.judging(judged.begin().say(f"See @{notes}", judge=answers), answers)
    assert run.copies("notes.txt", "judge")[0]
    assert not any(run.copies("The launch", "judge"))
    assert project.read("notes.txt") == NOTES
    assert not (project.root / "ran").exists()


@with_older_models
def test_audit_counts_instructions_skills_and_injections(agent):
    project = agent.project.write("AGENTS.md", "# Style\nHouse style is terse.\n")
    for name in ("deploy", "idle"):
        skill = f"---\nname: {name}\ndescription: How to {name}\n---\nSteps to {name}.\n"
        project.write(f".agents/skills/{name}/SKILL.md", skill)
    agent.begin(kept=["lock"], withheld=["port"]).project.commit()
    by_tool = [("skill", {"skill": "deploy"})]
    by_reading = [agent.shell("cat .agents/skills/deploy/SKILL.md")]
    opens = by_tool if agent.name == "copilot" else by_reading
    agent.say("lock went wrong, port went wrong", main=[opens])
    audit = json.loads(agent.machine.lifecycle(project.root, "audit", "--format", "json"))
    assert audit["sessions"] == 1
    assert {piece["path"]: piece["sessions"] for piece in audit["guidance"]} == {
        "AGENTS.md": 1,
        ".agents/skills/deploy/SKILL.md": 1,
        ".agents/skills/idle/SKILL.md": 0,
        agent.paths["lock"]: 1,
        agent.paths["port"]: 0,
    }
