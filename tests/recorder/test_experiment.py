import json
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from lifecycle.workspace.session_ids import public_id
from tests.support.repo import Plant
from tests.support.sessions import arms, call_hook, prompt, rates, send, session_where

MANIFEST = "state/lesson-policy/manifest.yaml"


def entries(repo, session):
    rows = [row for row in repo.unsynced() if row["session_id"] == public_id(session)]
    return [(arm, entry) for row in rows for arm in ("matched", "withheld") for entry in row[arm]]


def letter_of(entry):
    return entry["path"].removeprefix("lessons/").removesuffix(".md").upper()


def test_one_coin_holds_across_events_and_a_kept_lesson_is_injected_once(repo):
    repo.lesson("lock")
    shown = [
        [bool(prompt(repo, f"s{n}", "my SECRET: Lock Went Wrong")) for _ in range(3)]
        for n in range(300)
    ]
    assert {tuple(row) for row in shown} == {(True, False, False), (False, False, False)}
    assert sum(not row[0] for row in shown) == pytest.approx(60, abs=20)
    logged = {
        "path": "lessons/lock.md",
        "effective_epsilon": 0.2,
        "matched_by": ["lock went wrong"],
    }
    assert [(line["matched"], line["withheld"]) for line in repo.unsynced()] == [
        ([logged], []) if row[0] else ([], [logged]) for row in shown
    ]
    assert not any(private in json.dumps(repo.unsynced()) for private in ("SECRET", str(repo.root)))


def test_parallel_events_inject_once(repo):
    repo.lesson("lock").configure("recorder.epsilon = 0")
    event = {
        "hook_event_name": "PostToolUse",
        "session_id": "s",
        "tool_response": {"stdout": "lock went wrong"},
    }
    with ThreadPoolExecutor(6) as pool:
        (output,) = filter(
            None, (done.stdout for done in pool.map(lambda _: call_hook(repo, event), range(6)))
        )
    answer = json.loads(output)["hookSpecificOutput"]
    assert (set(answer), answer["hookEventName"]) == (
        {"hookEventName", "additionalContext"},
        "PostToolUse",
    )
    assert answer["additionalContext"].startswith(
        "## Matched Lessons (auto-injected)\n\n### Lock\n*Source: lessons/lock.md*"
    )


def test_a_result_that_is_seen_a_step_late_brings_its_lesson_with_no_coin(repo):
    result = {
        "message": {
            "role": "user",
            "content": [{"type": "tool_result", "content": "lock went wrong"}],
        }
    }
    repo.lesson("lock").write_rows("t.jsonl", [result])
    session = session_where(withheld=["lock"])
    assert "### Lock" in send(repo, session, "PreToolUse", transcript_path=repo.root / "t.jsonl")
    assert rates(repo, session) == {"lock": 0}


def test_a_lesson_that_the_agent_is_reading_has_no_coin(repo):
    session = session_where(withheld=["lock"])
    send(
        repo.lesson("lock"),
        session,
        "PostToolUse",
        tool_response={"file": {"content": repo.read("lessons/lock.md")}},
    )
    assert rates(repo, session) == {"lock": 0}


def test_a_session_that_is_resumed_from_elsewhere_has_no_coins(repo):
    session = session_where(withheld=["lock"])
    send(repo.lesson("lock"), session, "SessionStart", source="resume")
    assert "### Lock" in prompt(repo, session, "lock went wrong")
    assert rates(repo, session) == {"lock": 0}


def test_the_end_of_a_very_long_text_is_matched(repo):
    assert "### Lock" in prompt(
        repo.lesson("lock"), session_where(kept=["lock"]), "x" * 10**6 + "lock went wrong"
    )


def test_an_ignored_lesson_is_shown_and_never_named(repo):
    repo.lesson("my-divorce", ["sign"]).write(".gitignore", "my-*.md\n")
    assert "### My Divorce" in prompt(repo, session_where(withheld=["my-divorce"]), "sign")
    assert "divorce" not in json.dumps(repo.unsynced())


def test_a_held_out_lesson_stays_out(repo, monkeypatch):
    monkeypatch.setenv("HOLDOUT_LESSONS", "other, lock")
    assert prompt(repo.lesson("lock"), session_where(kept=["lock"]), "lock went wrong") == ""


def test_the_off_switch(repo, monkeypatch):
    monkeypatch.setenv("LIFECYCLE_RECORDER", "off")
    event = {"hook_event_name": "UserPromptSubmit", "session_id": "s", "prompt": "lock went wrong"}
    assert call_hook(repo.lesson("lock"), event).stdout == ""
    assert repo.unsynced() == []


@pytest.mark.parametrize("broken", ["the disk", "the config", "the memory"])
def test_a_guard_rail_is_shown_whatever_is_broken(repo, broken):
    repo.lesson("guard", rule="Never commit an API key.")
    session = session_where(withheld=["guard"])
    prompt(repo, session, "hello")
    shutil.rmtree(repo.root / ".git/lifecycle")
    paths = {"the disk": ".git/lifecycle", "the config": "config.toml"}
    repo.write(paths.get(broken, f".git/lifecycle/sessions/{session}.json"), "[broken")
    event = {
        "hook_event_name": "UserPromptSubmit",
        "session_id": session,
        "prompt": "guard went wrong",
    }
    done = call_hook(repo, event)
    assert (done.returncode, done.stderr) == (0, "")
    assert "Never commit an API key" in done.stdout


@pytest.mark.parametrize("rule", ["Stay out of production.", "Never run `terraform apply`."])
def test_a_guard_rail_takes_no_place_under_the_caps_and_its_owner_can_say_otherwise(repo, rule):
    repo.lesson("guard", ["sign"], rule=rule).lesson("lock", ["sign"]).lesson("port", ["sign"])
    session = session_where(kept=["lock"], withheld=["guard"])
    prompt(repo.configure("recorder.max_per_session = 1"), session, "sign")
    assert arms(repo, session) == [["guard", "lock"], []]
    assert repo.json("session", session)["capped"] == ["lessons/port.md"]
    prompt(repo.configure('recorder.not_guard_rails = ["guard"]'), "other", "sign")
    assert rates(repo, "other")["guard"] == 0.2


@pytest.mark.parametrize(
    ("setting", "places"),
    [("", 5), ("recorder.max_per_prompt = 2", 2), ("recorder.token_budget = 50", 3)],
)
def test_caps_come_before_the_coin(repo, setting, places):
    for letter in "abcdefgh":
        repo.lesson(letter, ["shared sign"])
    repo.configure(setting)
    for number in range(20):
        prompt(repo, f"s{number}", "shared sign")
        assert sorted(letter_of(entry) for _, entry in entries(repo, f"s{number}")) == list(
            "ABCDEFGH"[:places]
        )


def test_weights_choose_under_the_cap(repo):
    repo.lesson("a", ["shared sign"]).lesson("z", ["shared sign"]).configure(
        "recorder.max_per_prompt = 1"
    )
    repo.simulate(600, Plant("a", 0.3, -0.1, signs=["shared sign"]), Plant("z", 0)).simulate(
        200, Plant("never-flipped"), epsilon=0
    )
    weights = repo.json("weights", "--write")["weights"]
    assert (weights["lessons/a.md"]["source"], weights["lessons/never-flipped.md"]["source"]) == (
        "causal",
        "observational",
    )
    prompt(repo, "s", "shared sign")
    assert [letter_of(entry) for _, entry in entries(repo, "s")] == ["Z"]


def test_gates(repo, monkeypatch):
    repo.configure("recorder.epsilon = 0").lesson(
        "coding", ["sign"], front="  session_categories: [Code]\n"
    )
    repo.lesson("elsewhere", ["sign"], front="metadata:\n  harness: [gptme]\n")
    assert prompt(repo, "a", "sign") == ""
    monkeypatch.setenv("CASCADE_CATEGORY", "code")
    assert prompt(repo, "b", "sign").count("*Source") == 1
    assert repo.unsynced()[-1]["category"] == "code"


@pytest.mark.parametrize("opt_in", [False, True])
def test_rates_come_from_the_manifest_and_safety_lessons_are_spared(repo, opt_in):
    repo.configure(
        'protected = ["e"]\nrecorder = '
        f"{{withhold_safety = {str(opt_in).lower()}, max_per_prompt = 9}}"
    )
    repo.write(
        MANIFEST,
        "root: ../../lessons\nepsilon: {default: 0.3, probation: 0.5}\nprobation: "
        "[a]\nvalidated_core: [b]\nexempt: [c]\n",
    )
    for letter in "abcdef":
        repo.lesson(letter, ["sign"], front="target_grade: harm\n" * (letter == "f"))
    prompt(repo, "s", "sign")
    rates = {letter_of(entry): entry["effective_epsilon"] for _, entry in entries(repo, "s")}
    assert rates == {"A": 0.5, "B": 0.05, "C": 0, "D": 0.3, "E": 0, "F": 0.3 * opt_in}


def test_an_edit_to_a_lesson_is_seen_at_once(repo):
    repo.configure("recorder.epsilon = 0").lesson("lock")
    assert prompt(repo, "a", "lock went wrong")
    repo.replace("lessons/lock.md", "active", "paused").lesson("deep/new")
    assert prompt(repo, "b", "lock went wrong, new went wrong").count("*Source") == 1


@pytest.mark.parametrize("event", ["not json", "[]", {"hook_event_name": "PreToolUse"}])
def test_a_fault_never_blocks_the_agent_and_doctor_shows_it(repo, event):
    done = call_hook(repo, event)
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")
    assert "It had 1 fault" in repo.says("doctor", code=1)


def test_a_slow_pattern_and_a_hostile_session_id_do_no_harm(repo):
    repo.configure("recorder.epsilon = 0").lesson(
        "slow", ["a*a*a*a*a*a*a*a*a*a*b"], front='  patterns: ["(a|aa)+$"]\n'
    ).lesson("lock")
    assert "### Lock" in prompt(repo, "../../escape", "b " + "a" * 5000 + "! lock went wrong")
    assert len(list((repo.root / ".git/lifecycle/sessions").iterdir())) == 1
    assert repo.git("status", "--porcelain").split() == ["??", "config.toml", "??", "lessons/"]
