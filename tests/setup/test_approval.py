"""`on` and `off`, and what an approval is bound to."""

import os
import sys
import time

import pytest

from lifecycle.harnesses.judges import judge_of_many
from lifecycle.workspace.config import load_config
from tests.support.judged import Judged, wait_until
from tests.support.repo import DROPOUT, RECORDS, Repo
from tests.support.sessions import arms, prompt, rule_of, send, session_where
from tests.support.transcripts import claude_session


@pytest.fixture
def judged(team, tmp_path):
    return Judged(team, tmp_path / "judge", "recorder.sync = true")


def after_a_session(judged, session):
    judged.talk(session)
    judged.repo.write(f".git/lifecycle/sessions/{session}.json", ended(judged.repo, session))
    judged.repo.run("judge", "--background")


def ended(repo, session):
    memory = repo.read(f".git/lifecycle/sessions/{session}.json")
    return memory.replace('"has_ended": false', '"has_ended": true')


def pushed(origin):
    return origin.git("grep", "-h", "", "lesson-logs", check=False)


def approve_without_pushing(repo):
    repo.replace("config.toml", "sync = true", "sync = false").run("on")
    repo.replace("config.toml", "sync = false", "sync = true")


CHANGES = {
    "approval deleted": lambda repo, _: (repo.root / ".git/lifecycle/trusted").unlink(),
    "approval of version 0.5": lambda repo, _: repo.write(".git/lifecycle/trusted", "yes\n"),
    "cap": lambda repo, _: repo.write("config.toml", "recorder.judge_tokens_per_day = 2000000", 1),
    "judge": lambda repo, _: repo.replace("config.toml", " -S ", " -S -B "),
    "pushing": lambda repo, _: approve_without_pushing(repo),
    "grader": lambda repo, _: repo.write("config.toml", 'recorder.grader = "true"', append=True),
    "push URL": lambda repo, url: repo.git("config", "remote.origin.pushurl", f"{url}/"),
    "rewritten URL": lambda repo, url: repo.git("config", f"url.{url}/.pushInsteadOf", url),
}


@pytest.mark.parametrize("change", CHANGES)
def test_after_a_change_nothing_happens_until_it_is_approved(judged, origin, change):
    CHANGES[change](judged.repo, origin.root)
    after_a_session(judged, "0000000a")
    assert "Nothing was pushed" in judged.repo.says("grade", "s", "1")
    assert "Run `lifecycle on`" in judged.repo.says("judge", code=1)
    assert "Nothing is judged, graded or pushed" in judged.repo.says("doctor", code=None)
    judged.repo.run("on", "--dry-run")
    judged.repo.run("sync", "--background")
    assert (judged.prompts, pushed(origin)) == ([], "")
    judged.repo.run("on")
    judged.repo.run("judge", "--background")
    assert len(judged.prompts) == 2
    assert '"grader": "judge"' in pushed(origin)


def test_a_script_that_the_command_names_is_part_of_the_command(repo):
    repo.write("grade.py", "print(0.5)").configure(f'recorder.grader = "{sys.executable} grade.py"')
    assert "`grade.py` as they are now" in repo.commit().says("on")
    repo.write("grade.py", "open('ran', 'w')").commit()
    prompt(repo, "s", "hello")
    send(repo, "s", "SessionEnd")
    assert not (repo.root / "ran").exists()


def test_a_long_command_is_shown_in_full_and_a_password_is_not(repo):
    repo.configure(f'recorder.sync = true\nrecorder.grader = "echo {"x " * 400}hidden"')
    repo.git("remote", "add", "origin", "https://me:hunter2@example.invalid/a.git")
    said = repo.says("on")
    assert "hidden" in said
    assert "example.invalid/a.git" in said
    assert "hunter2" not in said + repo.read(".git/lifecycle/trusted")


def test_a_session_with_no_judge_is_not_sent_to_a_later_one_unless_named(judged):
    judged.repo.commit().replace("config.toml", judged.command, "none")
    after_a_session(judged, "0000000a")
    judged.repo.git("stash")
    after_a_session(judged, "0000000b")
    assert judged.statuses("--regrade") == ["judged"]
    assert judged.repo.json("session", "0000000a")["grade"] is None
    assert judged.statuses("0000000a") == ["judged"]


def test_a_session_with_sync_off_is_pushed_only_on_request(judged, origin):
    judged.repo.commit().replace("config.toml", "sync = true", "sync = false")
    after_a_session(judged, "0000000a")
    judged.repo.git("stash")
    after_a_session(judged, "0000000b")
    assert ("0000000a" in pushed(origin), "0000000b" in pushed(origin)) == (False, True)
    judged.repo.run("sync")
    assert "0000000a" in pushed(origin)


def test_off_reaches_a_running_session_and_other_tools_logs(judged, origin):
    repo = judged.repo
    running = session_where(withheld=["lock"])
    assert prompt(repo, running, "lock went wrong") == ""
    repo.run("off")
    assert rule_of("lock") in prompt(repo, running, "lock went wrong")
    line = {"ts": time.time(), "session_id": "0000000a", "epsilon": 0.2, "withheld": []}
    repo.write_rows(DROPOUT, [line, line | {"ts": 1.7e9, "session_id": "0000000b"}])
    for command in ("sync", "collect", "judge"):
        assert "`lifecycle off` holds" in repo.says(command, code=1)
    repo.run("on")
    repo.run("sync")
    shared = [session in pushed(origin) for session in (running, "0000000a", "0000000b")]
    assert shared == [False, False, True]


def test_nothing_is_logged_while_off_and_what_went_on_then_is_never_judged(judged):
    judged.talk("0000000a")
    logged = judged.repo.unsynced()
    judged.repo.run("off")
    judged.talk("0000000a", reply="More.")
    judged.talk("0000000b")
    judged.repo.run("on")
    assert judged.repo.unsynced() == logged
    assert (judged.statuses("--regrade"), judged.prompts) == ([], [])


def test_the_review_of_keywords_reads_only_sessions_that_may_go_to_its_judge(
    judged, tmp_path, monkeypatch
):
    repo = judged.repo
    (Repo(tmp_path / "bin", init=False).write("claude", "").root / "claude").chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}/bin:{os.environ['PATH']}")

    def session_at(provider, judge):
        monkeypatch.setenv("ANTHROPIC_BASE_URL", f"https://{provider}.invalid")
        repo.configure(f'recorder.judge = "{judge}"')
        session = claude_session(repo.root, "lock went wrong").stem
        prompt(repo, session, "lock went wrong")
        return session

    def readable():
        _, transcripts = judge_of_many(str(repo.root), load_config(str(repo.root)))
        return set(transcripts.by_session)

    private = session_at("private", "auto")
    session_at("public", "none")
    public = {session_at("public", "auto"), session_at("public", "auto")}
    unrecorded = claude_session(repo.root, "lock went wrong")
    assert readable() == public
    repo.configure('recorder.judge = "chosen-by-the-team"')
    assert readable() == {private, *public, unrecorded.stem}


@pytest.mark.parametrize(
    "command",
    [
        "sh ../tools/grade.sh",
        "sh -c 'cd ../tools && . ./grade.sh'",
        "sh -c '. $PWD/../tools/grade.sh'",
        "env PYTHONPATH=.. python3 -m tools.grade",
    ],
)
def test_a_script_counts_however_the_command_reaches_it(repo, command):
    repo.write("tools/grade.sh", "echo 0.5").write("tools/grade.py", "print(0.5)")
    workspace = Repo(repo.root / "agent", init=False).write("gptme.toml", "")
    workspace.configure(f'recorder.grader = "{command}"').commit().run("on")
    assert "approval" not in workspace.says("doctor", code=None)
    repo.write("tools/grade.sh", "echo 1").write("tools/grade.py", "print(1)").commit()
    assert "command names has changed" in workspace.says("doctor", code=None)


def test_the_grader_catches_up_on_the_sessions_that_waited_for_approval(repo):
    repo.configure('recorder.grader = "echo 0.7"\nrecorder.judge = "none"')
    prompt(repo, "s", "hello")
    send(repo, "s", "SessionEnd")
    repo.run("judge", "--background")
    assert repo.json("session", "s")["grade"] is None
    repo.run("on")
    repo.run("judge")
    wait_until(lambda: repo.json("session", "s")["grade"] == 0.7)


def test_once_the_repository_has_uninstalled_us_nothing_is_withheld_or_judged(judged, origin):
    judged.repo.configure("recorder.sync = true").run("on")
    (judged.repo.root / "config.toml").unlink()
    session = session_where(withheld=["lock"])
    after_a_session(judged, session)
    assert arms(judged.repo, session) == [["lock"], []]
    assert "There is no judge" in judged.repo.says("judge", code=1)
    assert pushed(origin) == ""


def test_a_visit_to_a_branch_from_before_init_is_no_opting_out(judged, origin):
    judged.repo.commit().git("checkout", "--quiet", "HEAD~")
    judged.talk("0000000a")
    judged.repo.git("checkout", "--quiet", "main")
    after_a_session(judged, "0000000a")
    assert '"grader": "judge"' in pushed(origin)


def test_a_fork_of_an_unknown_session_is_private_where_any_is(judged):
    def fork(session):
        send(judged.repo, session, "SessionStart", source="fork")
        prompt(judged.repo, session, "lock went wrong")

    fork("0000000a")
    judged.repo.run("off")
    judged.talk("0000000b")
    judged.repo.run("on")
    fork("0000000c")
    assert {row["session_id"] for row in judged.repo.unsynced()} == {"0000000a"}


def test_a_record_from_the_time_that_it_was_off_is_not_shared(judged, origin):
    judged.repo.run("off")
    record = {"session_id": "0000000a", "start_time": time.time(), "trajectory_grade": 0.5}
    judged.repo.run("on")
    judged.repo.write_rows(
        RECORDS, [record, record | {"session_id": "0000000b", "start_time": 1.7e9}]
    )
    assert "Added 1 row " in judged.repo.says("sync")
    assert ("0000000a" in pushed(origin), "0000000b" in pushed(origin)) == (False, True)


def test_collect_commits_the_sessions_that_ran_with_sync_off(judged):
    judged.repo.replace("config.toml", "sync = true", "sync = false").commit()
    judged.talk("0000000a")
    assert "Committed 1 log file" in judged.repo.says("collect", "--commit")


def test_init_says_when_it_approves_and_does_not_end_off(repo):
    repo.run("init")
    repo.run("off")
    said = repo.write("config.toml", 'grader = "true"\n', append=True).says("init")
    assert "You have approved" in said
    assert "nothing changed" not in said
    assert "`lifecycle off` holds" in repo.says("sync", code=1)


def test_in_the_wrong_folder_neither_command_claims_success(repo, tmp_path):
    assert "nothing to approve here" in repo.says("on")
    assert "nothing was turned off" in Repo(tmp_path / "plain", init=False).says("off", code=1)
