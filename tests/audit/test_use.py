"""What `audit` says was loaded, in which sessions, and at what cost."""

import gzip
import json
import os
import tracemalloc
from pathlib import Path

import pytest

from lifecycle.audit.survey import survey
from tests.support.natives import IMPORT, PLAIN, SCOPED, SKILL, session_withholding, with_natives
from tests.support.repo import Repo
from tests.support.transcripts import claude_session, gptme_conversation


@pytest.fixture
def project(repo):
    return with_natives(repo).commit()


def guidance(data):
    return {piece["path"]: piece for piece in data["guidance"]}


def sessions_by_path(data):
    return {path: piece["sessions"] for path, piece in guidance(data).items()}


def audit_on(machine, repo):
    return json.loads(machine.lifecycle(repo.root, "audit", "--format=json"))


def test_it_counts_what_the_real_claude_code_loaded(project, machine):
    project.lesson("lock").lesson("port").run("init")
    project.replace("config.toml", "sync = true", "sync = false").commit()
    work = [
        [("Read", {"file_path": str(project.root / "src/app.py")})],
        [("Skill", {"skill": "changelog"})],
    ]
    machine.claude(project.root, "-p", "Go", script={"main": work})
    machine.claude(project.root, "-p", "/changelog")
    session = session_withholding(project, PLAIN)
    machine.claude(project.root, "--session-id", session, "-p", "Go", by_run=True)
    project.replace("config.toml", "epsilon = 0.5", "epsilon = 0")
    machine.claude(project.root, "-p", "lock went wrong")
    data = audit_on(machine, project)
    assert (data["sessions"], data["replayed"]) == (4, False)
    assert sessions_by_path(data) == {
        "CLAUDE.md": 4,
        IMPORT: 4,
        PLAIN: 3,
        SKILL: 2,
        SCOPED: 1,
        "lessons/lock.md": 1,
        "lessons/port.md": 0,
    }
    skill = guidance(data)[SKILL]
    assert skill["tokens_a_month"] == 4 * skill["tokens_at_start"] + 2 * skill["tokens"]


def test_it_counts_what_the_real_gptme_injected(repo, machine):
    repo.lesson("lock").lesson("port").write("AGENTS.md", "Be brief.\n").commit()
    for name, prompt in (("one", "lock went wrong"), ("two", "Hello")):
        machine.gptme(repo.root, "--name", name, prompt, script={"main": [[("complete", {})]]})
    counts = sessions_by_path(audit_on(machine, repo))
    assert counts == {"AGENTS.md": 2, "lessons/lock.md": 1, "lessons/port.md": 0}


def test_only_this_repository_its_subfolders_and_its_worktrees_count(project, tmp_path):
    project.git("worktree", "add", "--quiet", tmp_path / "side")
    Repo(project.root / "vendor/other")
    ours = [
        project.root,
        project.root / "src",
        tmp_path / "side",
        project.root / ".claude/worktrees/gone",
    ]
    others = [tmp_path / "repo-old", tmp_path / "repo.src", project.root / "vendor/other", tmp_path]
    for number, folder in enumerate(ours + others):
        claude_session(folder)
        gptme_conversation(folder, f"chat-{number}")
    assert project.json("audit")["sessions"] == 2 * len(ours)
    assert Repo(tmp_path / "side", init=False).json("audit")["sessions"] == 2 * len(ours)


def test_a_month_is_the_last_thirty_days_of_sessions(project):
    opens_a_file = [("Read", {"file_path": str(project.root / "src/deep/new.pyi")})]
    claude_session(project.root, days_ago=90, calls=opens_a_file)
    for days_ago in (45, 20, 10):
        claude_session(project.root, days_ago=days_ago)
    data = project.json("audit")
    plain, scoped = guidance(data)[PLAIN], guidance(data)[SCOPED]
    assert (plain["sessions"], plain["last"]) == (4, data["last"])
    assert plain["tokens_a_month"] == 2 * plain["tokens"]
    assert (scoped["sessions"], scoped["last"], scoped["tokens_a_month"]) == (1, data["first"], 0)


def test_lessons_count_by_their_keywords_where_none_was_ever_injected(repo):
    claude_session(repo.lesson("lock").lesson("port").root, "The LOCK went wrong")
    data = repo.json("audit")
    assert data["replayed"]
    assert sessions_by_path(data) == {"lessons/lock.md": 1, "lessons/port.md": 0}


def test_it_needs_no_transcript_and_no_repository_and_writes_nothing(tmp_path):
    folder = with_natives(Repo(tmp_path / "plain", init=False))
    homes = [tmp_path, Path(os.environ["XDG_STATE_HOME"]).parent]
    before = [sorted(home.rglob("*")) for home in homes]
    assert "tokens of that load in every session" in folder.says("audit")
    assert "| Guidance |" in folder.says("audit", "--format=markdown")
    assert guidance(folder.json("audit"))[PLAIN]["sessions"] is None
    assert [sorted(home.rglob("*")) for home in homes] == before


def test_a_file_that_cannot_be_read_is_named(repo):
    repo.write("CLAUDE.md", b"# Caf\xe9\n").write(".claude/rules/a.md", b"\n\xff").lesson("lock")
    assert [problem.split()[0] for problem in repo.json("audit")["problems"]] == [
        "`.claude/rules/a.md:2`",
        "`CLAUDE.md:1`",
    ]


def test_it_fills_one_screen_however_much_there_is(repo):
    for number in range(60):
        repo.write(
            f".claude/skills/s{number}/SKILL.md", f"---\ndescription: Does {number}\n---\nDo.\n"
        )
    for _ in range(25):
        claude_session(repo.commit().root)
    assert len(repo.run("audit").output.splitlines()) <= 40
    assert repo.says("audit", "--all").count("It was never called") == 60


def test_its_memory_does_not_grow_with_the_transcripts(repo):
    repo.lesson("lock", ["error"]).commit()

    def peak():
        tracemalloc.start()
        survey(str(repo.root))
        _, most = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        return most

    def talk(calls):
        claude_session(
            repo.root, calls=[("Bash", {"command": "make"})] * calls, result="an error\n" * 300
        )

    talk(10)
    peak()
    small = peak()
    talk(3000)
    assert peak() < small + 200_000


def test_every_one_of_a_real_teams_sessions_is_read(repo, outside_data):
    folder = claude_session(repo.write("CLAUDE.md", "Be brief.\n").root).parent
    with gzip.open(outside_data / "claude-code-sessions.jsonl.gz") as file:
        sessions = [json.loads(line)["transcript"] for line in file]
    for number, rows in enumerate(sessions):
        Repo(folder, init=False).write_rows(f"{number}.jsonl", rows)
    assert repo.json("audit")["sessions"] == 1 + len(sessions)
