import json
import random
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from lifecycle.recorder.claude import respond
from lifecycle.recorder.grading import store_grade
from tests.support.repo import Plant, sign_of

MANIFEST, GRADES = "state/lesson-policy/manifest.yaml", "state/lesson-grades"


def prompt(repo, session, text):
    return respond(str(repo.root), {"hook_event_name": "UserPromptSubmit", "session_id": session, "prompt": text})


def end(repo, session, transcript=""):
    respond(
        str(repo.root), {"hook_event_name": "SessionEnd", "session_id": session, "transcript_path": str(transcript)}
    )


def entries(repo, session):
    rows = repo.rows(f"state/lesson-dropout/{session}.jsonl")
    return [(arm, entry) for row in rows for arm in ("matched", "withheld") for entry in row[arm]]


def call_hook(repo, event):
    data = event if isinstance(event, str) else json.dumps(event)
    return subprocess.run(
        [sys.executable, "-m", "lifecycle", "hook"], cwd=repo.root, input=data, text=True, capture_output=True
    )


def test_from_an_empty_repository_to_an_archive_pull_request(repo, host):
    repo.run("init", "--action=example/lesson-lifecycle@main")
    effects, rng = {"bad": -0.1, "good": 0.1, "idle": 0}, random.Random(0)
    for name in effects:
        repo.lesson(name)
    repo.commit()
    for number in range(2000):
        context = prompt(
            repo, session := f"s{number}", ". ".join(sign_of(name) for name in effects if rng.random() < 0.2)
        )
        grade = (
            0.5 + rng.gauss(0, 0.1) + sum(effect for name, effect in effects.items() if f"lessons/{name}.md" in context)
        )
        repo.run("grade", session, min(1, max(0, grade)))
    repo.run("collect", "--commit")
    assert repo.git("status", "--porcelain") == ""
    hosted = host(repo)
    hosted.propose()
    assert [pull["title"] for pull in hosted.github.open if " lesson " in pull["title"]] == ["Archive lesson bad"]


def test_one_coin_holds_across_events_and_a_kept_lesson_is_injected_once(repo):
    repo.lesson("lock")
    shown = [[bool(prompt(repo, f"s{n}", "my SECRET: Lock Went Wrong")) for _ in range(3)] for n in range(300)]
    assert {tuple(row) for row in shown} == {(True, False, False), (False, False, False)}
    assert sum(not row[0] for row in shown) == pytest.approx(60, abs=20)
    for number, row in enumerate(shown):
        logged = {
            "path": "lessons/lock.md",
            "title": "Lock",
            "effective_epsilon": 0.2,
            "matched_by": ["lock went wrong"],
        }
        assert entries(repo, f"s{number}") == [("matched" if row[0] else "withheld", logged)]
    assert not any(private in repo.read("state/lesson-dropout/s0.jsonl") for private in ("SECRET", str(repo.root)))


def test_parallel_calls_inject_once_in_claude_codes_form(repo):
    repo.lesson("lock").configure("recorder.epsilon = 0")
    event = {
        "hook_event_name": "PreToolUse",
        "session_id": "s",
        "tool_name": "Bash",
        "tool_input": {"command": "lock went wrong"},
    }
    with ThreadPoolExecutor(6) as pool:
        (output,) = filter(None, (done.stdout for done in pool.map(lambda _: call_hook(repo, event), range(6))))
    answer = json.loads(output)["hookSpecificOutput"]
    assert (set(answer), answer["hookEventName"]) == ({"hookEventName", "additionalContext"}, "PreToolUse")
    assert answer["additionalContext"].startswith(
        "## Matched Lessons (auto-injected)\n\n### Lock\n*Source: lessons/lock.md*"
    )


def test_the_last_tool_result_is_matched(repo):
    repo.lesson("lock").lesson("port").configure("recorder.epsilon = 0")
    results = [
        {"message": {"role": "user", "content": [{"type": "tool_result", "content": sign_of(n)}]}}
        for n in ("port", "lock")
    ]
    repo.write_rows("t.jsonl", results)
    context = respond(
        str(repo.root), {"hook_event_name": "PreToolUse", "session_id": "s", "transcript_path": repo.root / "t.jsonl"}
    )
    assert ("### Lock" in context, "### Port" in context) == (True, False)


@pytest.mark.parametrize(
    ("setting", "places"), [("", 5), ("recorder.max_per_prompt = 2", 2), ("recorder.token_budget = 50", 3)]
)
def test_caps_come_before_the_coin(repo, setting, places):
    for letter in "abcdefgh":
        repo.lesson(letter, ["shared sign"])
    repo.configure(setting)
    for number in range(20):
        prompt(repo, f"s{number}", "shared sign")
        assert sorted(entry["title"] for _, entry in entries(repo, f"s{number}")) == list("ABCDEFGH"[:places])


def test_weights_choose_under_the_cap(repo):
    repo.lesson("a", ["shared sign"]).lesson("z", ["shared sign"]).configure("recorder.max_per_prompt = 1")
    repo.simulate(600, Plant("a", 0.3, -0.1, signs=["shared sign"]), Plant("z", 0)).simulate(
        200, Plant("never-flipped"), epsilon=0
    )
    weights = repo.json("weights", "--write")["weights"]
    assert (weights["lessons/a.md"]["source"], weights["lessons/never-flipped.md"]["source"]) == (
        "causal",
        "observational",
    )
    prompt(repo, "s", "shared sign")
    assert [entry["title"] for _, entry in entries(repo, "s")] == ["Z"]


def test_gates(repo, monkeypatch):
    repo.configure("recorder.epsilon = 0").lesson("coding", ["sign"], front="  session_categories: [Code]\n")
    repo.lesson("elsewhere", ["sign"], front="metadata:\n  harness: [gptme]\n")
    assert prompt(repo, "a", "sign") == ""
    monkeypatch.setenv("CASCADE_CATEGORY", "code")
    assert prompt(repo, "b", "sign").count("*Source") == 1
    assert repo.rows("state/lesson-dropout/b.jsonl")[0]["category"] == "code"


@pytest.mark.parametrize("opt_in", [False, True])
def test_rates_come_from_the_manifest_and_safety_lessons_are_spared(repo, opt_in):
    repo.configure(f'protected = ["e"]\nrecorder = {{withhold_safety = {str(opt_in).lower()}, max_per_prompt = 9}}')
    repo.write(
        MANIFEST,
        "root: ../../lessons\nepsilon: {default: 0.3, probation: 0.5}\nprobation: "
        "[a]\nvalidated_core: [b]\nexempt: [c]\n",
    )
    for letter in "abcdef":
        repo.lesson(letter, ["sign"], front="target_grade: harm\n" * (letter == "f"))
    prompt(repo, "s", "sign")
    rates = {entry["title"]: entry["effective_epsilon"] for _, entry in entries(repo, "s")}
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
    assert len(list((repo.root / "state/lesson-dropout").iterdir())) == 1


def transcript(repo, *calls):
    rows = []
    for command, result, failed in calls:
        rows.append(
            {"message": {"role": "assistant", "content": [{"type": "tool_use", "input": {"command": command}}]}}
        )
        rows.append(
            {"message": {"role": "user", "content": [{"type": "tool_result", "content": result, "is_error": failed}]}}
        )
    return repo.write_rows(".git/transcript.jsonl", rows).root / ".git/transcript.jsonl"


def test_the_built_in_grader_orders_sessions_by_what_they_delivered(repo):
    broken, pull = ("uv run pytest", "2 failed", True), ("gh pr create", "https://example.com/o/r/pull/7", False)
    grades = []
    for number, (commits, calls) in enumerate([(0, [broken]), (0, []), (1, [broken]), (1, []), (2, []), (2, [pull])]):
        prompt(repo, f"s{number}", "work")
        for _ in range(commits):
            repo.commit()
        end(repo, f"s{number}", transcript(repo, *calls))
        grades.append(repo.rows(f"{GRADES}/s{number}.jsonl")[0]["trajectory_grade"])
    assert grades == sorted(set(grades))


def test_another_grader_can_take_its_place_and_a_given_grade_outranks_it(repo):
    repo.write("judge.py", 'print(\'{"grade": 0.8, "grades": {"harm": 1}}\')').configure(
        f'recorder.grader = "{sys.executable} judge.py"'
    )
    repo.run("grade", "s", "0.3", "--dimension", "alignment=0.5", "--category", "code")
    end(repo, "s")
    assert [row["trajectory_grade"] for row in repo.rows(f"{GRADES}/s.jsonl")] == [0.3, 0.8]
    assert repo.json("report")["resolution"]["commonest"] == 0.3


@pytest.mark.parametrize("args", [["s", "1.5"], ["s", "nan"], ["", "1"], ["s", "1", "--dimension", "harm"]])
def test_a_bad_grade_is_wrong_usage(repo, args):
    repo.run("grade", *args, code=2)
    assert not (repo.root / GRADES).exists()


def test_concurrent_writers_lose_nothing_even_after_a_torn_line(repo):
    repo.write(f"{GRADES}/s.jsonl", '{"session_id": "s", "traj')
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda n: store_grade(str(repo.root / GRADES), "s", {"n": n + 1}), range(80)))
    assert sorted(json.loads(line)["n"] for line in repo.read(f"{GRADES}/s.jsonl").splitlines()[1:]) == list(
        range(1, 81)
    )


def test_collect_takes_only_our_sessions_and_needed_fields_and_commits_only_logs(repo, tmp_path, monkeypatch):
    repo.lesson("lock").commit().write("staged.txt", "mine").git("add", "staged.txt")
    prompt(repo, "abc", "lock went wrong")
    ours = {
        "session_id": "r1",
        "trajectory_path": "/private/abc.jsonl",
        "trajectory_grade": 0.7,
        "model": "m",
        "error": "private",
    }
    (tmp_path / "session-records.jsonl").write_text(
        f'{json.dumps(ours)}\n{{"session_id": "other", "trajectory_grade": 1}}\n'
    )
    monkeypatch.setenv("GPTME_SESSIONS_DIR", str(tmp_path))
    assert "1 new or changed" in repo.says("collect", "--commit")
    assert "0 new or changed" in repo.says("collect", "--commit")
    assert repo.rows(f"{GRADES}/abc.jsonl") == [
        {"v": 1, "session_id": "abc", "model": "m", "trajectory_grade": 0.7, "grader": "collected"}
    ]
    assert repo.git("show", "--name-only", "--format=").split() == [
        "state/lesson-dropout/abc.jsonl",
        f"{GRADES}/abc.jsonl",
    ]
    assert repo.git("status", "--porcelain") == "A  staged.txt"


CORPUS = [Plant("proven", 0.2, 0.2), Plant("suspect", 0.05, -0.07), Plant("guard", 0.2, 0.2), Plant("idle", 0.3)]


def test_the_policy_tests_harder_where_it_matters_and_is_rare(repo):
    repo.lesson("guard", front="confound_note: keep\n").simulate(700, *CORPUS, form="ours", seed=1)
    repo.run("apply")
    assert 'probation:\n  - "lessons/suspect"' in repo.read(MANIFEST)
    assert 'validated_core:\n  - "lessons/proven"' in repo.read(MANIFEST)
    assert "guard" not in repo.read(MANIFEST)
    repo.commit().simulate(300, Plant("newcomer", 0.6, 0.2), form="ours", days=7)
    assert "policy" not in [action for action, _ in repo.proposals()]
    repo.git("revert", "--no-edit", "HEAD~")
    repo.simulate(100, *CORPUS, form="ours")
    assert "reverted" in repo.held()


@pytest.mark.parametrize("form", ["hook", "core"])
def test_no_policy_for_a_recorder_that_would_ignore_it(repo, form):
    assert "policy" not in [action for action, _ in repo.simulate(700, *CORPUS, form=form).proposals()]


def test_trial_keywords_lead_to_an_expansion_with_no_text_committed(repo):
    repo.lesson("lag", detection="`replica lag keeps growing`, `nightly backup started` or `standby fell behind`")
    repo.simulate(900, Plant("lag", 0.1, 0.2), form="ours")
    assert [action for action, _ in repo.proposals()] == ["policy"]
    repo.run("apply")
    repo.commit()
    for number in range(300):
        text = "replica lag keeps growing " * (number % 15 == 0) + "nightly backup started" * (number % 2)
        assert prompt(repo, f"live-{number}", text) == ""
    proposal = repo.proposals()["expand", "lag"]
    assert proposal["add"] == ["replica lag keeps growing"]
    assert "from trial counts; adds 20 past sessions" in proposal["body"]


def test_a_bundle_is_injected_under_a_coin_and_its_effect_is_measured(repo):
    repo.configure("bundles = true").simulate(700, Plant("proven", 0.2, 0.2), form="ours").run("apply")
    assert '{lesson: "lessons/proven.md", effect: 0.' in repo.read("state/lesson-policy/bundles.yaml")
    assert not repo.commit().proposals()
    rng = random.Random(0)
    for number in range(400):
        injected = "### Proven" in prompt(repo, session := f"live-{number}", "anything")
        assert not (injected and prompt(repo, session, "proven went wrong"))
        store_grade(str(repo.root / GRADES), session, {"trajectory_grade": 0.5 + 0.05 * injected + rng.gauss(0, 0.05)})
    effect = repo.json("report")["bundles"]["fallback"]["effect"]
    assert 0 < effect["low"] < 0.05 < effect["high"]
