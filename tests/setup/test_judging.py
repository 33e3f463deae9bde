"""The judge that `init` sets up, and the forecast that it and `doctor` give."""

import re
import tomllib

import pytest

from lifecycle.harnesses import claude_judge, gptme
from lifecycle.recorder.judge.command import Waits
from tests.support.checks import HABIT, WORKS, judge
from tests.support.judged import Judged
from tests.support.repo import Plant


def recorder_settings(repo):
    return tomllib.loads(repo.read("config.toml"))["lifecycle"]["recorder"]


def test_init_says_what_the_judge_is_sent_and_costs(repo):
    said = repo.says("init")
    assert recorder_settings(repo)["judge"] == "auto"
    assert "It is sent up to 24,000 characters" in said
    assert "it stops for the day at 1,000,000" in said


@pytest.mark.parametrize(
    ("model", "judge_model"),
    [("openai/gpt-5", "openai/gpt-5-mini"), ("local/qwen3", "local/qwen3")],
)
def test_in_gptme_sessions_go_to_no_provider_that_has_not_seen_them(repo, model, judge_model):
    repo.write("chat/config.toml", f'[chat]\nmodel = "{model}"\n')
    transcript = repo.write("chat/conversation.jsonl", "").root / "chat/conversation.jsonl"
    assert gptme.judge_of(str(repo.root), str(transcript), "").models[0] == judge_model


@pytest.mark.parametrize("own", ["none", "ollama run qwen3"])
def test_the_owners_choice_stands(repo, own):
    repo.configure(f'recorder.judge = "{own}"').run("init")
    assert recorder_settings(repo)["judge"] == own


def test_with_no_judge_the_forecast_says_so(repo):
    said = repo.configure('recorder.judge = "none"').says("init")
    assert "Does it change what the agent does? Never, until there is a judge" in said


def test_a_session_whose_agent_is_not_installed_waits_and_doctor_says_why(repo, tmp_path):
    judged = Judged(repo, tmp_path / "judge")
    repo.configure("").run("on")
    judged.talk("s")
    assert judged.statuses() == ["waits"]
    assert "had to wait: `claude` is not on PATH" in repo.says("doctor", code=None)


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


def test_the_forecast_for_behaviour_comes_true_for_most_lessons(repo):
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


def test_a_past_session_that_anthropic_answered_is_not_sent_to_a_gateway(repo, monkeypatch):
    transcript = repo.write_rows("past.jsonl", [{"requestId": "req_01"}]).root / "past.jsonl"
    monkeypatch.setenv("ANTHROPIC_BASE_URL", "https://gateway.invalid")
    with pytest.raises(Waits):
        claude_judge.judge_of(str(transcript), "")
