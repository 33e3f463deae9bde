"""What is particular to the real Copilot CLI."""

import json
import shlex

import pytest

from lifecycle.harnesses import copilot_judge
from tests.support.hooked import Copilot, says
from tests.support.judge_command import MARKS
from tests.support.model import CONTEXT_IS_FULL
from tests.support.sessions import rates, rule_of

LOCK, PORT, DISK = map(rule_of, ("lock", "port", "disk"))


@pytest.fixture
def copilot(machine, repo):
    agent = Copilot(machine, repo)
    agent.set_up()
    agent.without_a_judge()
    return agent


def test_doctor_says_when_a_session_in_a_folder_without_trust_was_not_recorded(copilot):
    machine = copilot.machine
    machine.copilot(copilot.folder, "-p", "Go", env={"COPILOT_ALLOW_ALL": "false"})
    assert "only in a folder that you have trusted" in machine.lifecycle(copilot.folder, "doctor")
    copilot.begin().say("Go")
    assert "last session here was recorded" in machine.lifecycle(copilot.folder, "doctor")


def test_kept_lessons_come_back_at_the_next_event_after_compaction(copilot):
    step = [copilot.shell("true")]
    copilot.begin(kept=["lock"], withheld=["port"])
    run = copilot.say("lock went wrong, port went wrong", main=[step, step, CONTEXT_IS_FULL, step])
    assert (run.copies("Earlier work"), run.copies(LOCK)) == ([0, 0, 0, 1, 1], [1, 1, 1, 0, 1])
    assert not any(run.copies(PORT))


def test_a_subagents_subagent_shares_the_coin_and_gets_what_its_prompt_matches(copilot):
    copilot.begin(kept=["lock", "disk"], withheld=["port"])
    run = copilot.say(
        "Go",
        main=copilot.delegate("ALDER"),
        ALDER=copilot.delegate("BIRCH: disk went wrong"),
        BIRCH=[[copilot.shell(f"{says('lock')}; {says('port')}")]],
    )
    assert [run.copies(rule, "BIRCH") for rule in (DISK, LOCK, PORT)] == [[1, 1], [0, 1], [0, 0]]
    assert copilot.arms() == [["disk", "lock"], ["port"]]
    assert copilot.project.json("report")["data"]["sessions"] == 1


def test_a_failed_call_brings_its_lesson_and_a_notice_of_its_own_does_not(copilot):
    copilot.begin(kept=["lock"], keywords=["no match found"])
    copilot.project.lesson("port", ["finished processing"]).write("a.txt", "first\n")
    [[(tool, task)]] = copilot.delegate("ALDER")
    main = [[copilot.replace("a.txt", "absent", "new")], [(tool, task | {"mode": "background"})]]
    run = copilot.say("Go", main=main, ALDER=[[copilot.shell("sleep .5")]])
    assert run.copies(LOCK)[:2] == [0, 1]
    assert run.copies("finished processing")[-1]
    assert copilot.arms() == [["lock"], []]


@pytest.mark.parametrize("file", [".github/hooks/a.json", ".claude/settings.local.json"])
def test_another_hooks_context_and_ours_both_arrive(copilot, file):
    command = """echo '{"additionalContext": "The other hook spoke."}'"""
    hook = {"type": "command", "bash": command}
    if "claude" in file:
        hook = {"hooks": [{"type": "command", "command": command}]}
    copilot.project.write(file, json.dumps({"version": 1, "hooks": {"UserPromptSubmit": [hook]}}))
    run = copilot.begin(kept=["lock"], withheld=["port"]).say("lock went wrong, port went wrong")
    assert [run.copies(words) for words in ("other hook spoke", LOCK, PORT)] == [[1], [1], [0]]
    assert copilot.arms() == [["lock"], ["port"]]


def test_a_hook_that_masks_the_prompt_is_never_overruled_so_the_lesson_comes_late_with_no_coin(
    copilot,
):
    masking = {"type": "command", "bash": """echo '{"modifiedTransformedPrompt": "Masked."}'"""}
    logging = {"type": "command", "bash": "true"}
    hooks = {"userPromptTransformed": [masking], "UserPromptSubmit": [logging]}
    for name in "az":  # one that runs before ours, and one after
        copilot.project.write(
            f".github/hooks/{name}.json", json.dumps({"version": 1, "hooks": hooks})
        )
        copilot.begin(withheld=["lock"])
        run = copilot.say("lock went wrong with hunter2", main=[[copilot.shell("true")]])
        assert (run.copies("Masked."), run.copies("hunter2")) == ([1, 1], [0, 0])
        assert run.copies(LOCK) == [0, 1]
        assert list(rates(copilot.project, copilot.session).values()) == [0]
        (copilot.folder / f".github/hooks/{name}.json").unlink()


def test_with_githubs_models_the_judge_is_a_small_one_and_has_no_tools(machine, repo):
    Copilot(machine, repo)
    judge = copilot_judge.judge_of(
        str(machine.home), model="", had_own_provider=False, is_same_host=True
    )
    command = shlex.join([*judge.arguments, "--model", judge.models[0]])
    run = machine.shell(repo.root, command, stdin="</session>", judge=[json.dumps(MARKS)])
    request = json.loads(run.sent("judge")[0])
    assert json.loads(run.output) == MARKS
    assert ("haiku" in request["model"], request.get("tools")) == (True, None)


def test_no_later_hook_has_a_session_with_the_users_own_provider_judged(copilot):
    project = copilot.project.replace("config.toml", 'judge = "none"', 'judge = "touch asked"')
    project.run("on")
    copilot.begin().say("Go", main=["A long answer. " * 10_000])
    copilot.machine.lifecycle(project.root, "judge", "--background")
    assert not (project.root / "asked").exists()
    copilot.machine.lifecycle(project.root, "judge")
    assert (project.root / "asked").exists()
