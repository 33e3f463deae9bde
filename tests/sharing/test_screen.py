"""The logs name only what the remote has."""

import os

import pytest

from tests.support.judged import Judged
from tests.support.repo import DROPOUT, RECORDS, Repo, lesson_text
from tests.support.sessions import arms, prompt, session_where

BOTH = "lock went wrong, acme layoffs went wrong"


def shared_text(origin):
    return origin.git("log", "--patch", "lesson-logs")


@pytest.mark.parametrize("state", ["untracked", "staged", "committed"])
def test_a_lesson_is_named_once_it_is_pushed_and_loses_no_coin(team, origin, clone, state):
    team.lesson("acme-layoffs")
    if state != "untracked":
        team.git("add", "--all")
    if state == "committed":
        team.commit()
    session = session_where(kept=["lock"], withheld=["acme-layoffs"])
    prompt(team, session, BOTH)
    assert "stay here, in 1 row" in team.says("sync")
    team.run("sync")
    assert "acme" not in shared_text(origin) + shared_text(team)
    assert arms(team, session) == [["lock"], ["acme-layoffs"]]
    assert arms(clone(), session) == [["lock"], []]
    assert "have reached `origin`" in team.says("doctor", code=None)

    team.commit().git("push", "--quiet")
    assert "stay here" not in team.says("sync")
    assert arms(clone(), session) == arms(team, session) == [["lock"], ["acme-layoffs"]]
    assert len(origin.git("show", "lesson-logs:coins/000001.jsonl").splitlines()) == 2


def test_its_checks_and_a_journal_wait_too(team, origin, clone, tmp_path):
    judged = Judged(team.lesson("acme-layoffs"), tmp_path / "judge")
    session = session_where()
    judged.talk(session, BOTH)
    team.run("judge")
    team.write("journal/acme.md", "Notes")
    team.write_rows(RECORDS, [{"session_id": session, "journal_path": "journal/acme.md"}])
    team.run("sync")
    assert "acme" not in shared_text(origin)
    assert list(clone().json("session", session)["checks"]) == ["lessons/lock.md"]

    team.git("add", "lessons", "journal")
    team.git("commit", "--quiet", "--message", "Add")
    team.git("push", "--quiet")
    team.run("sync")
    story = clone().json("session", session)
    assert (len(story["checks"]), story["grade"]) == (2, 0.7)
    assert "journal/acme.md" in shared_text(origin)


def test_a_keyword_or_pattern_of_a_local_edit_is_not_named(team, origin, clone):
    team.lesson("lock", ["lock went wrong", "acme layoffs"], front="  patterns: ['acme.*wrong']\n")
    session = session_where(kept=["lock"])
    prompt(team, session, BOTH)
    team.git("checkout", "--quiet", "lessons")
    team.run("sync")
    assert "acme" not in shared_text(origin)
    assert '"matched_by": ["lock went wrong", "pattern:"]' in shared_text(origin)


def test_a_bundle_does_not_name_a_member_that_is_not_pushed(team, origin):
    members = "[{lesson: lessons/lock.md}, {lesson: lessons/acme-layoffs.md}]"
    team.lesson("acme-layoffs").configure("bundles = true")
    team.write("state/lesson-policy/bundles.yaml", f"bundles:\n  fallback: {members}\n")
    prompt(team, "s", "hello")
    team.run("sync")
    assert '"lessons": ["lessons/lock.md"]' in shared_text(origin)


def test_what_the_remote_has_on_another_branch_or_in_its_history_is_named(team, origin, clone):
    team.lesson("quoted", ['it\'s "é"']).commit().git("push", "--quiet")
    other = clone()
    other.git("rm", "--quiet", "lessons/lock.md")
    other.commit().git("push", "--quiet")
    team.lesson("port").commit().git("push", "--quiet", "origin", "HEAD:refs/heads/feature")
    prompt(team, "s", 'lock went wrong, port went wrong, it\'s "é"')
    assert "stay here" not in team.says("sync")
    assert all(words in shared_text(origin) for words in ("lock went", "port went", "it's"))
    assert team.git("rev-parse", "origin/main") != other.git("rev-parse", "HEAD")


def test_a_fork_that_was_approved_gets_only_the_names_that_it_has(team, tmp_path):
    fork = Repo(tmp_path / "fork.git", init=False)
    fork.git("clone", "--quiet", "--bare", team.root, ".")
    Judged(team.lesson("acme-layoffs"), tmp_path / "judge").talk("s", BOTH)
    team.commit().git("push", "--quiet")
    team.git("remote", "set-url", "origin", fork.root)
    assert "not the remote that you approved" in team.says("sync", code=1)
    team.run("on")
    team.run("sync")
    assert "lessons/lock.md" in shared_text(fork)
    assert "acme" not in shared_text(fork)


def test_links_and_submodules_count_as_far_as_they_are_pushed(shared, origin):
    shared.write("notes/port.md", lesson_text("port")).write("notes/disk.md", lesson_text("disk"))
    (shared.root / "lessons").mkdir()
    os.symlink("../notes/port.md", shared.root / "lessons/port.md")
    shared.commit().git("remote", "add", "origin", origin.root)
    shared.git("push", "--quiet", "origin", "main")
    os.symlink("../notes/disk.md", shared.root / "lessons/acme-link.md")
    shared.lesson("acme-layoffs", folder="contrib/lessons")
    Repo(shared.root / "contrib", init=False).commit()
    prompt(shared, "s", f"{BOTH}, port went wrong, disk went wrong")
    assert "stay here" in shared.says("sync")
    assert "acme" not in shared_text(origin)
    assert all(words in shared_text(origin) for words in ("lock went wrong", "port went wrong"))


def test_with_no_remote_the_local_branch_names_only_what_is_committed(repo):
    repo.lesson("lock").commit().lesson("acme-layoffs")
    for session in ("a", "b"):
        prompt(repo, session, BOTH)
        repo.run("sync")
    repo.run("collect", "--commit")
    assert "acme" not in shared_text(repo) + repo.git("show")
    assert repo.git("show", "lesson-logs:coins/000001.jsonl").count("lessons/lock.md") == 2


def test_a_secret_in_a_label_is_masked(team, origin):
    key = "ghp_" + "a1B2" * 9
    line = {"ts": 1.8e9, "session_id": "s", "epsilon": 0.2, "withheld": [], "model": f"m {key}"}
    team.write_rows(DROPOUT, [line]).run("grade", "s", "1", "--category", key)
    team.run("sync")
    assert '"model": "m ' in shared_text(origin)
    assert key.lower() not in shared_text(origin).lower()


def test_the_branch_gives_no_time_zone_and_is_not_deployed(team, origin, monkeypatch):
    team.write("apps/web/package.json", "{}").commit().git("push", "--quiet")
    monkeypatch.setenv("TZ", "Asia/Kathmandu")
    team.run("grade", "s", "1")
    team.run("sync")
    _, author_zone, _, committer_zone = origin.git(
        "log", "--format=%ad %cd", "--date=raw", "lesson-logs"
    ).split()
    assert (author_zone, committer_zone) == ("+0000", "+0000")
    for path in ("vercel.json", "apps/web/vercel.json"):
        assert origin.git("show", f"lesson-logs:{path}") == '{"git": {"deploymentEnabled": false}}'


def test_neither_a_journals_new_heading_nor_an_untracked_workspace_is_named(team, origin):
    team.write("journal/day.md", "# Morning\n").commit().git("push", "--quiet")
    team.write("journal/day.md", "# Acme layoffs\n", append=True)
    headings = ("Morning", "Acme layoffs")
    rows = [{"session_id": name, "journal_path": f"journal/day.md#{name}"} for name in headings]
    team.write_rows(RECORDS, rows).run("sync")
    workspace = Repo(team.root / "acme-layoffs", init=False).write("gptme.toml", "")
    workspace.run("grade", "s", "1")
    workspace.run("sync")
    assert "day.md#Morning" in shared_text(origin)
    assert "acme" not in shared_text(origin).lower()
