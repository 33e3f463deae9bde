"""Past transcripts count on the machine that has them, and their text stays there."""

import json
import uuid

import pytest

from tests.support.judge_command import MARKS
from tests.support.judged import Judged
from tests.support.repo import Repo, sign_of
from tests.support.sessions import send
from tests.support.transcripts import claude_session, gptme_conversation

LOCK = "lessons/lock.md"
LAG, OWN_SIGN, PRIVATE_SIGN = (
    sign_of("replica-lag"),
    "replica lag keeps growing",
    "replica lag alarm rang",
)


def test_the_real_gptmes_past_conversations_are_judged_with_the_lessons_they_name(
    repo, machine, tmp_path
):
    repo.lesson("lock").lesson("port").commit()
    for name, prompt in (("acme-merger", "lock went wrong"), ("later", "Hello")):
        machine.gptme(repo.root, "--name", name, prompt, script={"main": [[("complete", {})]]})
    Judged(repo, tmp_path / "judge")
    assert "Would judge 2 sessions" in machine.lifecycle(repo.root, "judge", "--dry-run")
    assert repo.unsynced() == []
    assert "Judged 2 sessions" in machine.lifecycle(repo.root, "judge")
    assert "No session is waiting" in machine.lifecycle(repo.root, "judge")

    story = repo.json("session", "acme-merger")  # as CI would, with no transcript
    assert (story["kept"], list(story["checks"]), story["grade"]) == (
        [LOCK],
        [LOCK],
        MARKS["outcome"] / 10,
    )
    assert story["matches"][0]["rate"] == 0
    stored = json.dumps(repo.unsynced() + repo.unsynced("grades"))
    assert "acme" not in stored
    assert str(repo.root) not in stored


def test_an_established_agent_gets_leave_one_out_at_once_and_no_proposal_from_it(repo, tmp_path):
    repo.lesson("lock").lesson("secret-plan").write(".gitignore", "secret-*\n").commit()
    gptme_conversation(repo.root, "before-any-lesson", days_ago=99)
    for number in range(40):
        lessons = [] if number % 2 else [LOCK, "lessons/secret-plan.md"]
        gptme_conversation(repo.root, f"chat-{number}", lessons=lessons, days_ago=50 - number)
    assert repo.findings()["lock"]["match_rate"] == 0.5
    assert "`lifecycle judge`" in repo.says("plan")

    Judged(repo, tmp_path / "judge")
    repo.run("judge")
    assert "secret" not in json.dumps(repo.unsynced() + repo.unsynced("grades"))
    for number in range(0, 40, 2):
        repo.run("grade", f"chat-{number}", 0.3 + number / 1000)
    report = repo.json("report")
    assert (report["data"]["sessions"], report["data"]["graded"]) == (40, 40)
    assert repo.findings()["lock"]["observational"]["delta"] == pytest.approx(-0.38, abs=0.01)
    assert repo.proposals() == {}


def test_a_conversation_that_was_kept_from_the_recorder_stays_out(repo, tmp_path):
    judged = Judged(repo.lesson("lock").commit(), tmp_path / "judge")
    line = {
        "ts": 1.8e9,
        "session_id": "recorded",
        "epsilon": 0,
        "withheld": [],
        "matched": [],
        "harness": "gptme",
    }
    repo.write_rows("state/lesson-dropout/a.jsonl", [line])
    for name, days_ago in (("earlier", 3), ("recorded", 2), ("switched-off", 1)):
        gptme_conversation(repo.root, name, name, lessons=[LOCK], days_ago=days_ago)
    repo.run("judge")
    assert ["earlier" in prompt for prompt in judged.prompts] == [True, True]


@pytest.fixture
def team(repo, host):
    """A helpful lesson, whose situation also shows in two ways that its keyword misses."""
    repo.lesson("replica-lag", detection=f"- The log says `{OWN_SIGN}`")
    hosted = host(repo.configure('recorder.epsilon = 0.5\nactions = ["expand"]').commit())
    hosted.repo.git("fetch", "--quiet", hosted.github.bare, "main:refs/remotes/origin/main")
    signs = [LAG, f"{LAG}\nThen {PRIVATE_SIGN}.", f"Then {PRIVATE_SIGN}.", OWN_SIGN]
    for number in range(400):
        session = str(uuid.UUID(int=number * 7919 + 1, version=4))
        text = signs[number % 20] if number % 20 < len(signs) else "All is well."
        transcript = claude_session(repo.root, f"Ask Acme.\n{text}", session=session)
        shown = send(
            repo, session, "UserPromptSubmit", prompt=text, transcript_path=str(transcript)
        )
        grade = 0.4 + 0.3 * bool(shown) + number % 7 / 100
        repo.write_rows(
            "state/lesson-grades/a.jsonl",
            [{"session_id": session, "trajectory_grade": grade}],
            append=True,
        )
    rows = repo.unsynced()
    for number, row in enumerate(rows):  # over three weeks
        row["ts"] -= (len(rows) - number) * 4000
    repo.write_rows(".git/lifecycle/unsynced/coins.jsonl", rows)
    return hosted


def test_a_local_plan_uses_local_text_and_ci_gets_only_counts_of_the_repositorys_phrases(
    team, tmp_path
):
    repo = team.repo
    assert set(repo.proposals()["expand", "replica-lag"]["add"]) == {OWN_SIGN, PRIVATE_SIGN}
    assert "leaves it only if you apply and commit" in repo.says("plan")
    assert PRIVATE_SIGN not in repo.says("plan", env={"GITHUB_ACTIONS": "true"})

    repo.lesson("draft", ["ask acme"])  # which is not pushed
    repo.git("remote", "set-url", "origin", team.github.bare)
    repo.run("sync")
    assert "Pushed" not in repo.says("sync")
    shared = team.github.git("log", "--patch", "lesson-logs").lower()
    assert OWN_SIGN in shared
    assert "alarm" not in shared
    assert "acme" not in shared

    repo.git("remote", "set-url", "origin", team.github.remote)
    team.propose()
    (pull,) = team.github.open
    assert f"| `{OWN_SIGN}` | new | 5.0% |" in pull["body"]
    assert "alarm" not in pull["body"] + team.github.git("show", pull["head"]["ref"])

    bot = Repo(tmp_path / "bot", init=False)
    bot.git("clone", "--quiet", team.github.bare, ".")
    assert bot.proposals()["expand", "replica-lag"]["add"] == [OWN_SIGN]


def test_counts_with_no_grade_are_no_fault(team):
    repo = team.repo.write("state/lesson-grades/a.jsonl", "")
    repo.git("remote", "set-url", "origin", team.github.bare)
    repo.run("sync")
    data = repo.json("report")["data"]
    assert (data["sessions"], data["graded"], data["problems"]) == (400, 0, [])


def test_sessions_are_counted_again_when_a_lesson_gains_a_phrase(team):
    repo = team.repo
    repo.git("remote", "set-url", "origin", team.github.bare)
    repo.run("sync")
    repo.write("lessons/replica-lag.md", f"- Or `{PRIVATE_SIGN}`\n", append=True).commit()
    repo.git("push", "--quiet", "origin", "main")
    repo.run("sync")
    plan = json.loads(repo.run("plan", "--format=json", env={"GITHUB_ACTIONS": "true"}).stdout)
    assert set(plan["proposals"][0]["add"]) == {OWN_SIGN, PRIVATE_SIGN}
