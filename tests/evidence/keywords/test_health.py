import json

import pytest

from tests.support.repo import Plant, plain_journal
from tests.support.terminal import live


def test_no_keyword_is_dead_on_the_word_of_poor_journals(repo):
    repo.lesson("lock", ["lock went wrong", "rarely written down"])
    repo.simulate(
        800, Plant("lock", 0.3), journal=lambda s: plain_journal(s) * (s.rng.random() < 0.2)
    )
    assert repo.findings()["lock"]["keywords"][1]["status"] == "unknown"


def test_our_logs_give_each_keyword_its_own_effect(repo):
    repo.lesson("port", ["port went wrong", "error"])
    repo.simulate(
        2500, Plant("port", 0.15, 0.15, off_topic=-0.03), form="ours", common={"error": 0.3}
    )
    precise, broad = json.loads(repo.run("explain", "port", "--format=json").stdout)["keywords"]
    assert precise["effect"]["low"] < 0.15 < precise["effect"]["high"]
    assert broad["effect"]["high"] < 0.03


def statuses(repo, name):
    return {item["text"]: item["status"] for item in repo.findings()[name]["keywords"]}


@pytest.mark.parametrize("precise", [[], ["queue went wrong"]])
def test_broad_keywords_do_not_vouch_for_each_other(repo, precise):
    broad = ["nightly run", "blocked", "waiting"]
    repo.lesson("queue", broad + precise, detection="The nightly run is blocked, or waiting.")
    repo.simulate(1500, Plant("queue", 0.03), form="ours", common=dict.fromkeys(broad, 0.2))
    assert statuses(repo, "queue") == dict.fromkeys(broad, "over-broad") | dict.fromkeys(
        precise, "ok"
    )


@pytest.mark.parametrize(
    ("detection", "form"), [("", "hook"), ("", "ours"), ("A file is not found.", "ours")]
)
def test_a_message_that_fires_off_topic_and_does_harm_there_is_narrowed(repo, detection, form):
    repo.lesson("mount", ["mount went wrong", "file not found"], detection=detection)
    plant = Plant("mount", 0.12, 0.03, off_topic=-0.05)
    repo.simulate(3000, plant, form=form, noise=0.07, common={"file not found": 0.21})
    assert repo.proposals()["narrow", "mount"]["remove"] == ["file not found"]


def test_a_message_that_mostly_stands_in_source_code_is_over_broad(repo):
    repo.lesson("path", ["no such file", "file not found"], detection="A file is not found.")
    plant = Plant("path", 0.05, signs=["cat: {name}: no such file"])
    live(repo, plant, common={'    raise OSError("file not found: {name}")': 0.06})
    assert statuses(repo, "path") == {"no such file": "ok", "file not found": "over-broad"}


def test_a_word_whose_lines_are_about_other_things_is_over_broad_even_at_a_low_rate(repo):
    repo.lesson("tracker", ["linear", "tracker api"], detection="Tickets in the Linear tracker.")
    live(repo, Plant("tracker", 0), common={"fitted a linear model to {name}": 0.05})
    assert statuses(repo, "tracker")["linear"] == "over-broad"


def test_the_exact_sign_of_a_lesson_is_kept_however_common(repo):
    repo.lesson("checks", ["exit code 8", "checks went wrong"]).commit()
    assert statuses(repo, "checks")["exit code 8"] == "unknown"
    signs = ["exit code 8"] * 9 + ["checks went wrong"]
    repo.simulate(900, Plant("checks", 0.3, signs=signs), form="ours", journal=plain_journal)
    assert set(statuses(repo, "checks").values()) == {"ok"}


@pytest.mark.parametrize("path", ["CLAUDE.md", "docs/style.md", ".claude/rules/style.md"])
@pytest.mark.parametrize("is_matched", [False, True])
def test_an_always_loaded_file_confounds_a_keyword_only_where_it_is_matched(repo, path, is_matched):
    line = "Keep the task queue tidy."
    repo.write("CLAUDE.md", "@docs/style.md\n").write(path, line)
    repo.lesson("queue", ["task queue", "queue went wrong"])
    plant = Plant("queue", 0.15, signs=["{name}: the task queue went wrong"])
    live(repo, plant, common={line: 0.4 * is_matched})
    keyword = repo.findings()["queue"]["keywords"][0]
    assert keyword["status"] == ("confounded" if is_matched else "ok")
    assert (f"`{path}`" in keyword["detail"]) == is_matched
