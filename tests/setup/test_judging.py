"""The judge that `init` picks, and the forecast that it and `doctor` give."""

import os
import re
import tomllib

import pytest

from tests.support.checks import HABIT, WORKS, judge
from tests.support.repo import Plant, Repo


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Puts programs on PATH that are never run."""

    def install(*programs):
        for program in programs:
            Repo(tmp_path / "bin", init=False).write(program, "#!/bin/sh\nexit 1\n")
            (tmp_path / "bin" / program).chmod(0o755)
        monkeypatch.setenv("PATH", f"{tmp_path}/bin:{os.environ['PATH']}")

    for name in ("MODEL", "OPENAI_API_KEY", "ANTHROPIC_API_KEY"):
        monkeypatch.delenv(name, raising=False)
    return install


def recorder_settings(repo):
    return tomllib.loads(repo.read("config.toml"))["lifecycle"]["recorder"]


def gptme_has_run(repo, model):
    logs = Repo(f"{os.environ['XDG_DATA_HOME']}/gptme/logs", init=False)
    logs.write("chat/config.toml", f'[chat]\nworkspace = "{repo.root}"\nmodel = "{model}"\n')


def test_init_says_what_the_judge_is_sent_and_costs(repo, install):
    install("claude")
    said = repo.says("init")
    assert recorder_settings(repo)["judge"].startswith("claude --print --model haiku")
    assert "It is sent up to 24,000 characters" in said
    assert "it stops for the day at 1,000,000" in said


@pytest.mark.parametrize(
    ("model", "judge_model"),
    [("openai/gpt-5", "openai/gpt-5-mini"), ("local/qwen3", "local/qwen3")],
)
def test_in_gptme_sessions_go_to_no_provider_that_has_not_seen_them(
    repo, install, model, judge_model
):
    install("claude", "gptme-util")
    gptme_has_run(repo, model)
    repo.run("init")
    command = recorder_settings(repo)["judge"]
    assert command.startswith("gptme-util ")
    assert command.endswith(f"--model {judge_model}")


@pytest.mark.parametrize("own", ["none", "ollama run qwen3"])
def test_the_owners_choice_stands(repo, install, own):
    install("claude")
    repo.configure(f'recorder.judge = "{own}"').run("init")
    assert recorder_settings(repo)["judge"] == own


def test_with_no_agent_installed_there_is_no_judge_and_both_commands_say_so(repo):
    assert "Does it change what the agent does? Never, until there is a judge" in repo.says("init")
    assert "judge" not in recorder_settings(repo)
    assert "warn judge There is none" in repo.says("doctor", code=None)


def test_doctor_names_a_judge_that_is_not_installed(repo):
    repo.configure('recorder.judge = "no-such-judge --fast"')
    assert "fail judge `no-such-judge` is not on PATH" in repo.says("doctor", code=1)


def test_a_judge_that_is_no_command_is_an_error_with_its_line(repo):
    repo.configure('recorder.judge = "ask \'it"')
    assert "config.toml:2" in repo.says("plan", code=1)


@pytest.mark.parametrize(("lessons", "rate"), [(100, 0.5), (101, 0.2)])
def test_a_small_corpus_is_split_evenly_from_the_first_day(repo, lessons, rate):
    for number in range(lessons):
        repo.lesson(f"lesson-{number}")
    repo.run("init")
    assert {item["rate"] for item in repo.json("match", "lesson 7 went wrong")["matches"]} == {rate}


def test_the_forecast_for_behaviour_comes_true_for_most_lessons(repo, install):
    install("claude")
    habits = {f"lesson-{number}": (WORKS, HABIT)[number % 2] for number in range(20)}
    for name in habits:
        repo.lesson(name, [f"<{name}>"])
    said = repo.says("init")
    assert "At 10 sessions a day (assumed, for want of a history), with 50% withheld" in said
    weeks = int(re.search(r"what the agent does\? In about (\d+) weeks", said)[1])
    assert "To show that one is redundant takes about 25 weeks" in said

    plants = [Plant(name, 0.1, signs=[f"<{name}>"]) for name in habits]
    record = judge(habits, error=0.1)
    repo.simulate(70 * weeks, *plants, epsilon=0.5, days=7 * weeks, record=record)
    decided = [item for item in repo.findings().values() if item["behaviour"] != "undecided"]
    assert 10 <= len(decided) < 20
    said = repo.says("doctor", code=None)
    assert re.search(r"At 10(\.\d)? sessions a day \(by the logs\)", said)
    assert "Of your 20 lessons with coins, 20 will have enough matches in 4 weeks" in said
