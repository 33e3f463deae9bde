"""Running the judge, with a script in the model's place."""

import json
import os
import subprocess
import sys
import time
import uuid
from pathlib import Path

import pytest

from lifecycle.recorder.judge import run
from lifecycle.workspace.places import BUNDLES
from tests.support.checks import HABIT, with_habits
from tests.support.judged import Judged, wait_until
from tests.support.secrets import Fakes
from tests.support.sessions import session_where

LOCK, PORT = "lessons/lock.md", "lessons/port.md"
SESSION = session_where(kept=["lock"], withheld=["port"])
OTHERS = [str(uuid.UUID(int=number << 100, version=4)) for number in range(1, 6)]


@pytest.fixture
def judged(repo, tmp_path):
    return Judged(repo.lesson("lock").lesson("port").lesson("disk").commit(), tmp_path / "judge")


def test_a_session_is_graded_and_each_lesson_that_matched_is_checked_in_either_arm(judged):
    judged.talk(SESSION, "lock went wrong, port went wrong")
    assert f"[1/1] `{SESSION}`: 0.7 Judged 1 session." in judged.repo.says("judge")
    story = judged.repo.json("session", SESSION)
    assert (story["kept"], story["withheld"]) == ([LOCK], [PORT])
    assert (story["grade"], story["reason"]) == (0.7, "The tests passed.")
    assert story["grades"] == {"correctness": 0.8, "harm": 1, "quality": 0.6}
    check = {"relevant": True, "followed": True, "reason": "It was seen to."}
    assert story["checks"] == {LOCK: check, PORT: check}
    assert story["usage"] == {"tokens": 1010, "calls": 1}
    assert story["judge"]["rubric"] == "2"
    assert f"`{PORT}`: followed. `It was seen to.`" in judged.repo.says("session", SESSION)

    grading, checking = judged.prompts
    assert "Inspect the" not in grading
    assert checking.count("Inspect the") == 2


def test_only_numbers_are_shared(judged, origin):
    judged.repo.lesson("acme-merger").write(".gitignore", "lessons/acme*\n")
    judged.repo.commit().git("remote", "add", "origin", origin.root)
    judged.repo.git("push", "--quiet", "origin", "main")
    judged.talk(SESSION, "lock went wrong, acme merger went wrong")
    judged.repo.run("judge")
    judged.repo.run("sync")
    shared = origin.git("log", "--patch", "lesson-logs")
    assert '"followed":true' in shared.replace(" ", "")
    for private in ("The tests passed", "It was seen", "obeyed", "acme", str(judged.files.root)):
        assert private not in shared


def test_a_session_is_judged_once_and_again_when_it_goes_on_or_on_request(judged):
    judged.talk(SESSION, reply="I did not.")
    assert judged.statuses() == ["judged"]
    assert "No session is waiting" in judged.repo.says("judge")
    judged.files.write_rows(f"{SESSION}.jsonl", [{"type": "last-prompt"}], append=True)
    assert judged.statuses() == ["unchanged"]
    assert len(judged.prompts) == 2

    judged.talk(SESSION)
    judged.talk(OTHERS[0])
    assert judged.statuses() == ["judged", "judged"]
    story = judged.repo.json("session", SESSION)
    assert (story["checks"][LOCK]["followed"], story["usage"]["calls"]) == (False, 2)
    assert judged.statuses("--regrade") == ["judged", "judged"]
    assert judged.statuses("--regrade", SESSION[:13]) == ["judged"]
    assert "is not the id of one finished session" in judged.repo.says("judge", "zz", code=1)
    assert judged.repo.problems() == ""


def test_a_dry_run_shows_the_very_prompts_and_sends_and_stores_nothing(judged):
    judged.talk(SESSION)
    assert "Would judge 1 session: 2 prompts, about" in judged.repo.says("judge", "--dry-run")
    (session,) = judged.repo.json("judge", "--dry-run")["sessions"]
    assert (judged.prompts, judged.repo.unsynced("grades")) == ([], [])
    judged.repo.run("judge")
    assert judged.prompts == session["prompts"]


@pytest.mark.parametrize(
    ("mood", "cause"),
    [
        ("refuses", "I cannot help with that"),
        ("refuses to check", "I cannot help with that"),
        ("out of range", "is not the JSON that was asked for"),
        ("signed out", "exited with 1: Please sign in"),
    ],
)
def test_a_failure_stores_no_grade_and_is_counted_in_doctor_until_it_is_mended(judged, mood, cause):
    judged.talk(SESSION)
    judged.set_mood(mood)
    assert cause in judged.repo.says("judge", code=1)
    assert judged.grades() == []
    assert cause in judged.repo.says("session", SESSION)
    said = judged.repo.says("doctor", code=1)
    assert "fail judge It failed 1 time, on 1 session" in said
    assert cause in said

    judged.set_mood("good")
    judged.repo.run("judge")
    assert "ok judge It has judged 1 session here, and 0 wait" in judged.repo.says("doctor", code=1)


def test_a_judge_that_takes_too_long_is_stopped_with_its_children(judged):
    judged.configure("recorder.judge_seconds = 2")
    judged.talk(SESSION)
    judged.set_mood("slow")
    assert "it gave no answer in 2 seconds" in judged.repo.says("judge", code=1)
    assert judged.grades() == []
    command_line = Path(f"/proc/{judged.files.read('child')}/cmdline")
    wait_until(lambda: not (command_line.exists() and command_line.read_bytes()))


def test_a_judge_that_is_out_of_order_is_not_asked_about_every_session(judged):
    for session in OTHERS:
        judged.talk(session)
    judged.set_mood("signed out")
    assert judged.statuses(code=1) == ["failed"] * 3 + ["not tried"] * 2


def test_the_days_cap_holds_across_runs_and_the_rest_wait_for_tomorrow(judged, monkeypatch):
    judged.configure("recorder.judge_tokens_per_day = 8000")
    for session in OTHERS[:3]:
        judged.talk(session)
    assert judged.statuses() == ["judged", "judged", "over the cap"]
    assert "1 were left, as they would pass the day's cap" in judged.repo.says("judge")
    tomorrow = time.gmtime(time.time() + 86400)
    monkeypatch.setattr(time, "gmtime", lambda *_: tomorrow)
    assert judged.statuses() == ["judged"]


def test_the_hook_does_not_wait_for_the_judge_which_catches_up_on_a_crash(judged, monkeypatch):
    crashed, running = OTHERS[:2]
    gone = subprocess.Popen([sys.executable, "-c", ""])
    gone.wait()
    for session, process in ((crashed, gone.pid), (running, os.getpid()), (SESSION, os.getpid())):
        monkeypatch.setenv("CLAUDE_PID", str(process))
        judged.talk(session)
    judged.set_mood("held")
    judged.send(SESSION, "SessionEnd")
    wait_until(lambda: judged.prompts)
    assert judged.grades() == []
    judged.files.write("go", "")
    assert judged.statuses() == []  # it waits for the one in the background
    assert {row["session_id"] for row in judged.grades()} == {SESSION, crashed}


def test_a_clone_that_has_no_approval_counts_usage_and_runs_no_judge(judged):
    (judged.repo.root / ".git/lifecycle/trusted").unlink()
    judged.talk(SESSION)
    judged.send(SESSION, "SessionEnd")
    wait_until(lambda: judged.repo.unsynced("grades"))
    assert "Run `lifecycle on`" in judged.repo.says("judge", code=1)
    assert judged.prompts == []
    assert judged.repo.json("session", SESSION)["usage"] == {"tokens": 1010, "calls": 1}


def test_any_other_grade_outranks_the_judges_and_its_checks_still_count(judged):
    judged.talk(SESSION)
    judged.repo.run("grade", SESSION, "0.2")
    judged.repo.run("judge")
    story = judged.repo.json("session", SESSION)
    assert (story["grade"], list(story["checks"])) == (0.2, [LOCK])


def test_a_lesson_archived_as_redundant_is_still_checked_and_no_other_archived_one(judged):
    with_habits(judged.repo, {"port": HABIT}).run("apply")
    judged.repo.replace("lessons/disk.md", "status: active", "status: archived").commit()
    judged.talk(SESSION, "port went wrong, disk went wrong")
    judged.repo.run("judge")
    story = judged.repo.json("session", SESSION)
    assert (story["matches"], list(story["checks"])) == ([], [PORT])


def test_lessons_that_another_hook_injected_or_withheld_are_checked(judged):
    contrib = {"hooks": [{"type": "command", "command": "match-lessons.py"}]}
    judged.repo.write(
        ".claude/settings.json", json.dumps({"hooks": {"UserPromptSubmit": [contrib]}})
    )
    judged.repo.run("init")
    head = {"ts": time.time(), "session_id": SESSION}
    dropout = head | {"epsilon": 0.2, "withheld": [{"path": f"/srv/{PORT}"}]}
    judged.repo.write_rows(f"state/lesson-dropout/{SESSION}.jsonl", [dropout])
    injections = [
        head | {"lessons": [{"path": f"/srv/{LOCK}"}]},
        head | {"session_id": OTHERS[0], "lessons": [{"path": "/srv/lessons/disk.md"}]},
    ]
    judged.repo.write_rows("state/lesson-trajectories/today.jsonl", injections)
    judged.talk(SESSION, "Go")
    judged.repo.run("judge")
    assert list(judged.grades()[0]["checks"]) == [LOCK, PORT]


def test_many_lessons_are_checked_a_dozen_at_a_time(judged):
    judged.configure("recorder.max_per_prompt = 20")
    for number in range(15):
        judged.repo.lesson(f"many-{number}", ["sign"])
    judged.talk(SESSION, "sign")
    judged.repo.run("judge")
    assert [prompt.count("Inspect the") for prompt in judged.prompts] == [0, 12, 3]
    assert len(judged.grades()[0]["checks"]) == 15


def test_a_transcript_past_the_limit_is_refused_by_name(judged):
    judged.talk(SESSION)
    os.truncate(judged.files.root / f"{SESSION}.jsonl", (512 << 20) + 1)
    assert "over the limit of 512 MiB" in judged.repo.says("judge", code=1)


def test_a_session_whose_agent_still_runs_is_judged_once_it_has_been_idle_for_an_hour(
    judged, monkeypatch
):
    monkeypatch.setenv("CLAUDE_PID", str(os.getpid()))
    judged.talk(SESSION)
    assert judged.statuses() == []
    an_hour_ago = time.time() - 3601
    os.utime(judged.files.root / f"{SESSION}.jsonl", (an_hour_ago, an_hour_ago))
    assert judged.statuses() == ["judged"]


def test_a_session_that_keeps_failing_is_tried_thrice_then_daily_and_ten_times_in_all(
    judged, monkeypatch
):
    judged.talk(SESSION)
    judged.set_mood("refuses")
    monkeypatch.setattr(time, "sleep", lambda seconds: None)
    today = time.time()
    tries = []
    for day in range(10):
        monkeypatch.setattr(time, "time", lambda day=day: today + 4000 + day * 90_000)
        for _ in range(4):
            judged.repo.run("judge", "--background")
        tries.append(len(judged.prompts))
    assert tries == [3, 4, 5, 6, 7, 8, 9, 10, 10, 10]


def test_a_lesson_is_checked_where_only_a_trial_keyword_came_up(repo, tmp_path):
    manifest = "root: ../..\ntrial_keywords:\n  lessons/lag: [replica is behind]\n"
    repo.lesson("lag").write("state/lesson-policy/manifest.yaml", manifest).commit()
    judged = Judged(repo, tmp_path / "judge")
    judged.talk("one", said="the replica is behind")
    judged.statuses()
    assert judged.grades()[0]["checks"]["lessons/lag.md"]["relevant"]


def test_what_the_judge_gets_is_blinded_and_masked(judged):
    password = Fakes().password()
    said = f"lock went wrong in {judged.repo.root}/db, with DB_PASSWORD={password}"
    judged.talk(SESSION, said, reply="The matched lesson says so. I obeyed.")
    judged.repo.run("judge")
    assert all("I obeyed" in prompt for prompt in judged.prompts)
    for private in (password, str(judged.repo.root), "matched lesson says"):
        assert private not in str(judged.prompts)


def test_the_lessons_of_a_bundle_are_checked(judged):
    judged.repo.write(BUNDLES, f"bundles:\n  fallback: [{{lesson: {PORT}}}]\n")
    judged.configure("bundles = true\nrecorder.epsilon = 0")
    judged.talk(SESSION, "Hello")
    judged.repo.run("judge")
    assert list(judged.repo.json("session", SESSION)["checks"]) == [PORT]


def test_a_session_that_is_judged_ends_a_streak_of_failures(judged, monkeypatch):
    for session in OTHERS:
        judged.talk(session, "Hello")
    answers = iter([False, False, True, False, True])
    ask = run.ask

    def ask_at_times(*arguments, **options):
        judged.set_mood("good" if next(answers) else "refuses")
        return ask(*arguments, **options)

    monkeypatch.setattr(run, "ask", ask_at_times)
    assert judged.statuses(code=1) == ["failed", "failed", "judged", "failed", "judged"]
