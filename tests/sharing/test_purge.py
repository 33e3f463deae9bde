import pytest

from lifecycle.sharing import branch
from lifecycle.workspace import log_branch
from tests.support.repo import Repo


def sessions(repo):
    rows = repo.git("grep", "-h", "-o", "-E", "0{8}[a-f]", "lesson-logs", check=False)
    return "".join(sorted(row[-1] for row in rows.split()))


def sync(repo, name, *options):
    repo.run("grade", f"00000000{name}", "1")
    return repo.says("sync", *options)


@pytest.mark.parametrize("fetch", [[], ["fetch"], ["fetch", "--prune"]], ids=" ".join)
def test_a_deleted_branch_stays_purged_whoever_syncs_next(team, origin, clone, fetch):
    sync(team, "a")
    never_synced = clone()
    team.run("grade", "00000000b", "1")
    origin.git("branch", "--delete", "--force", "lesson-logs")
    if fetch:
        team.git(*fetch)
    assert "`lifecycle sync --restore` pushes them again" in sync(team, "c")
    assert sessions(origin) == sessions(team) == "bc"
    sync(never_synced, "d")
    assert sessions(origin) == "bcd"
    assert "00000000a" not in origin.git("log", "--patch", "lesson-logs")
    assert never_synced.json("report")["data"]["sessions"] == 3


def test_a_rewritten_branch_stays_as_it_was_rewritten(team, origin):
    sync(team, "a")
    sync(team, "b")
    origin.git("branch", "--force", "lesson-logs", "lesson-logs~")
    sync(team, "c")
    assert sessions(origin) == "ac"


def test_a_purge_with_nothing_new_leaves_no_branch_to_push_by_mistake(team, origin):
    sync(team, "a")
    origin.git("branch", "--delete", "--force", "lesson-logs")
    team.run("sync")
    team.git("push", "--quiet", "--all")
    assert origin.git("branch", "--list", "lesson-logs") == ""


def test_a_purge_during_a_sync_is_not_undone(team, origin, monkeypatch):
    sync(team, "a")
    rebase = branch._rebase

    def purge_first(*arguments):
        origin.git("branch", "--delete", "--force", "lesson-logs", check=False)
        return rebase(*arguments)

    monkeypatch.setattr(branch, "_rebase", purge_first)
    sync(team, "b")
    assert sessions(origin) == "b"


def test_a_branch_that_was_deleted_by_mistake_is_restored_on_request(team, origin, clone):
    sync(team, "a")
    other = clone()
    origin.git("branch", "--delete", "--force", "lesson-logs")
    sync(team, "b")
    assert "--restore" not in sync(team, "c", "--restore")
    sync(other, "d", "--restore")
    assert sessions(origin) == "abcd"


@pytest.mark.parametrize("change", ["purge", "fork"])
def test_what_an_earlier_version_has_pushed_is_not_pushed_again(team, origin, change):
    sync(team.configure(""), "a")
    team.git("update-ref", "-d", log_branch.SEEN)
    if change == "fork":
        team.git("remote", "rename", "origin", "upstream")
        team.git("remote", "add", "origin", origin.root)
    team.run("on")
    team.git("push", "--quiet", "origin", "--delete", "lesson-logs")
    sync(team, "b")
    assert sessions(origin) == "b"


def test_logs_that_go_to_a_push_url_of_its_own_are_not_taken_for_purged(team, tmp_path):
    fork = Repo(tmp_path / "fork.git", init=False)
    fork.git("init", "--quiet", "--bare")
    team.git("config", "remote.origin.pushurl", fork.root)
    sync(team, "a")
    assert "--restore" not in sync(team, "b")
    assert sessions(fork) == sessions(team) == "ab"
