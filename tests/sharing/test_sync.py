import json
import os
import shutil
import subprocess
import sys

import pytest

from lifecycle.recorder.experiment import joining
from lifecycle.recorder.index import load_index
from lifecycle.recorder.session import Session
from lifecycle.sharing import branch
from lifecycle.workspace import git
from tests.support.repo import DROPOUT, RECORDS, Plant, Repo
from tests.support.sessions import arms, prompt, session_where


def shared_text(origin):
    return origin.git("log", "--patch", "--format=fuller", "lesson-logs")


def counts(repo):
    data = repo.json("report")["data"]
    return data["sessions"], data["graded"]


def test_sync_touches_neither_head_the_index_nor_the_tree_and_runs_no_hook(team, clone):
    for hook in ("pre-push", "pre-commit", "reference-transaction"):
        team.write(f".git/hooks/{hook}", "#!/bin/sh\ntouch hook-ran; exit 1\n")
        (team.root / ".git/hooks" / hook).chmod(0o755)
    team.write("staged.txt", "mine").git("add", "staged.txt")
    before = (
        team.git("rev-parse", "HEAD"),
        team.git("status", "--porcelain"),
        (team.root / ".git/index").read_bytes(),
    )
    prompt(team, "s", "lock went wrong")
    team.run("grade", "s", "0.5")
    assert "Added 2 rows to `lesson-logs`. Pushed it." in team.says("sync")
    assert "Added 0 rows to `lesson-logs`. `origin` has them all." in team.says("sync")
    index = (team.root / ".git/index").read_bytes()
    assert (team.git("rev-parse", "HEAD"), team.git("status", "--porcelain"), index) == before
    assert clone().json("session", "s") == team.json("session", "s")


def test_readers_see_the_same_at_every_stage(repo, origin, clone):
    repo.write(".gitignore", "state/\n").simulate(600, Plant("lock", 0.4, -0.15), form="hook")
    repo.git("remote", "add", "origin", repo.root / "absent")
    in_tree = repo.findings()
    assert "The logs are kept here" in repo.says("sync", code=1)
    assert repo.findings() == in_tree
    repo.git("remote", "set-url", "origin", origin.root)
    repo.git("push", "--quiet", "origin", "main")
    repo.run("sync")
    repo.git("clean", "-fdxq")
    assert repo.findings() == clone().findings() == in_tree
    assert in_tree["lock"]["verdict"] == "harmful"


def test_nothing_private_is_shared(team, origin, clone, tmp_path, monkeypatch):
    team.lesson("hush-lesson").write(".gitignore", "hush*\nstate/\n").write(
        "hush-journal.md", "text"
    ).commit()
    paths = [
        f"{team.root}/lessons/lock.md",
        f"{team.root}/lessons/hush-lesson.md",
        "/home/hush/lessons/hush-mine.md",
    ]
    entries = [
        {"path": path, "title": "hush", "matched_by": ["description:hush words"]} for path in paths
    ]
    line = {
        "ts": 1.8e9,
        "session_id": "hush-talk",
        "epsilon": 0.2,
        "withheld": entries,
        "matched": [],
        "text": "hush",
    }
    record = {
        "session_id": "r",
        "trajectory_path": "/hush/hush-talk/conversation.jsonl",
        "trajectory_grade": 0.7,
    }
    record |= {
        "error": "hush",
        "journal_path": f"{team.root}/hush-journal.md",
        "model": "local//hush/model.gguf",
    }
    team.write_rows(DROPOUT, [line]).write_rows(RECORDS, [record])
    Repo(tmp_path / "store", init=False).write_rows(
        "session-records.jsonl", [{"session_id": "abcdef12", "model": "hush"}]
    )
    monkeypatch.setenv("GPTME_SESSIONS_DIR", str(tmp_path / "store"))
    team.run("sync")
    assert "hush" not in shared_text(origin)
    assert str(team.root) not in shared_text(origin)
    fresh = clone()
    assert (arms(fresh, "hush-talk"), counts(fresh)) == ([[], ["lock"]], (1, 1))


def test_only_new_lines_of_other_tools_are_copied_and_a_changed_grade_is(team):
    def line(session):
        return {"ts": 1.8e9, "session_id": session, "epsilon": 0.2, "withheld": [], "matched": []}

    team.write_rows(DROPOUT, [line("a")]).write_rows(
        RECORDS, [{"session_id": "a", "trajectory_grade": 0.1}]
    )
    assert "Added 2 rows" in team.says("sync")
    team.write_rows(DROPOUT, [line("b")], append=True).write(DROPOUT, '{"ts": 18', append=True)
    assert f"`{DROPOUT}:3` was skipped" in team.says("sync")
    team.write(DROPOUT, json.dumps(line("c")).removeprefix('{"ts": 18') + "\n", append=True)
    team.write_rows(RECORDS, [{"session_id": "a", "trajectory_grade": 0.9}])
    assert "Added 2 rows" in team.says("sync")
    shutil.rmtree(team.root / "state")
    assert (counts(team), team.json("session", "a")["grade"]) == ((3, 1), 0.9)


def test_logs_that_the_remote_has_on_main_are_not_copied(team):
    team.simulate(30, Plant("lock")).git("mv", RECORDS, "state/records.jsonl")
    team.commit().git("push", "--quiet", "origin", "main")
    assert "Added 0 rows" in team.says("sync")


def test_files_stay_few_and_a_sync_reads_none_that_is_full(team, origin, monkeypatch):
    monkeypatch.setattr(branch, "OPEN_SIZE", 4000)
    for number in range(400):
        prompt(team, f"backlog-{number}", "lock went wrong")
    team.run("sync")
    full = origin.git("rev-parse", "lesson-logs:coins/000001.jsonl")
    read = []
    read_objects = git.read_objects
    monkeypatch.setattr(
        git, "read_objects", lambda root, names: read.extend(names) or read_objects(root, names)
    )
    for number in range(10):
        prompt(team, f"s{number}", "lock went wrong")
        team.run("sync")
    assert origin.git("ls-tree", "-r", "--name-only", "lesson-logs").split() == [
        "coins/000001.jsonl",
        "coins/000002.jsonl",
        "vercel.json",
    ]
    assert read
    assert full not in read


def test_a_deleted_file_stays_deleted(team, origin, clone):
    prompt(team, "a", "hello")
    team.run("grade", "a", "1")
    team.run("sync")
    person = clone()
    assert counts(person) == (1, 1)
    person.git("checkout", "--quiet", "lesson-logs")
    person.git("rm", "-rq", "grades")
    person.commit().git("push", "--quiet")
    prompt(team, "b", "hello")
    team.run("sync")
    assert counts(team) == counts(clone()) == (2, 0)


def test_a_checked_out_logs_branch_is_left_as_it_is(team, tmp_path):
    team.run("grade", "a", "1")
    team.run("sync")
    team.git("worktree", "add", "--quiet", tmp_path / "look", "lesson-logs")
    team.run("grade", "b", "1")
    team.run("sync")
    assert Repo(tmp_path / "look", init=False).git("status", "--porcelain") == ""
    assert counts(team) == (2, 2)


def test_the_later_grade_wins_whichever_clone_syncs_first(team, clone):
    other = clone()
    team.run("grade", "s", "0.2")
    other.run("grade", "s", "0.8")
    other.run("sync")
    team.run("sync")
    assert clone().json("session", "s")["grade"] == 0.8


def test_workspaces_in_one_repository_keep_their_logs_apart(team, clone):
    inner = Repo(team.root / "agents/ada", init=False).lesson("lock").write("gptme.toml", "")
    team.commit().git("push", "--quiet", "origin", "main")
    session = session_where(withheld=["lock"])
    prompt(inner, session, "lock went wrong")
    inner.run("sync")
    fresh = clone()
    assert counts(fresh) == (0, 0)
    assert arms(Repo(fresh.root / "agents/ada", init=False), session) == [[], ["lock"]]


def test_sync_never_asks_for_a_password(repo, host, tmp_path):
    host(repo.commit()).repo.run("grade", "s", "1")
    asker = repo.write(".git/ask", f"#!/bin/sh\ntouch {tmp_path}/asked\n").root / ".git/ask"
    asker.chmod(0o755)
    repo.git("config", "core.askPass", asker)
    command = [sys.executable, "-m", "lifecycle", "sync"]
    done = subprocess.run(
        command, cwd=repo.root, env=os.environ | {"GIT_ASKPASS": str(asker)}, capture_output=True
    )
    assert (done.returncode, b"terminal prompts disabled" in done.stderr) == (1, True)
    assert not (tmp_path / "asked").exists()


def test_collect_takes_only_our_sessions_and_commits_only_logs(repo, tmp_path):
    repo.lesson("lock").write(".gitignore", "*.jsonl\n").commit().write("staged.txt", "mine").git(
        "add", "staged.txt"
    )
    prompt(repo, "abc", "lock went wrong")
    rows = [
        {"session_id": "r1", "trajectory_path": "/private/abc.jsonl", "trajectory_grade": 0.7},
        {"session_id": "x"},
    ]
    store = Repo(tmp_path / "store", init=False).write_rows("session-records.jsonl", rows).root
    assert (
        "1 record of this repository's sessions, new or changed. Committed 2 log files"
        in repo.says("collect", "--commit", "--from", store)
    )
    assert "Collected 0 records" in repo.says("collect", "--from", store)
    assert "No new log" in repo.says("collect", "--commit")
    assert repo.git("status", "--porcelain") == "A  staged.txt"
    assert "private" not in repo.git("show")
    assert counts(repo) == (1, 1)
    repo.git("reset", "--quiet", "--hard", "HEAD~")
    assert counts(repo) == (1, 1)
    assert "Committed 2 log files" in repo.says("collect", "--commit")


@pytest.mark.parametrize("ignored", ["", "state/\n"], ids=["untracked", "ignored"])
def test_collect_commits_nothing_private_from_another_tools_log(team, clone, ignored):
    team.lesson("hush-lesson").write(".gitignore", f"hush-lesson.md\n{ignored}").commit()
    entries = [{"path": f"{team.root}/lessons/{name}.md"} for name in ("lock", "hush-lesson")]
    head = {"ts": 1.8e9, "session_id": "hush-talk"}
    line = head | {"epsilon": 0.2, "withheld": entries, "matched": []}
    team.write_rows("state/lesson-dropout/hush-talk.jsonl", [line])
    team.write_rows("state/lesson-grades/mine.jsonl", [head | {"trajectory_grade": 0.7}])
    team.run("collect", "--commit")
    assert "hush" not in team.git("show")
    assert str(team.root) not in team.git("show")
    team.git("push", "--quiet", "origin", "main")
    fresh = clone()
    assert arms(fresh, "hush-talk") == [[], ["lock"]]
    assert counts(fresh) == counts(team) == (1, 1)
    assert "No new log" in team.says("collect", "--commit")


def test_our_own_logs_never_name_a_conversation(team, origin):
    prompt(team, "hush-talk", "lock went wrong")
    team.run("grade", "hush-talk", "0.5")
    team.run("sync")
    team.run("collect", "--commit")
    assert "lessons/lock.md" in shared_text(origin)
    assert "hush" not in shared_text(origin) + team.git("show")


def test_a_models_path_or_account_is_not_shared_by_any_kind_of_row(team, origin):
    model = "arn:aws:bedrock:us-east-1:hush:profile/small"
    line = {"ts": 1.8e9, "session_id": "a", "epsilon": 0.2, "withheld": [], "model": model}
    record = {"session_id": "a", "model": model, "judge_model": model, "trajectory_grade": 1}
    team.write_rows(DROPOUT, [line]).write_rows(RECORDS, [record])
    prompt(team, "named-later", "hello")
    for session in ("named-at-once", "named-later"):
        with joining(load_index(str(team.root)), Session(session, "gptme", model)) as experiment:
            experiment.begin([])
            experiment.note_model(model)
    team.run("sync")
    assert shared_text(origin).count('"small"') == 5
    assert "hush" not in shared_text(origin)
