"""What cannot be what it should be is named, with no traceback and no guard switched off."""

import os

import pytest

from lifecycle.workspace.places import BUNDLES, MANIFEST, WEIGHTS
from tests.support.repo import DROPOUT, RECORDS, START, Plant


def make_room(repo, path):
    (repo.root / path).parent.mkdir(parents=True, exist_ok=True)
    (repo.root / path).unlink(missing_ok=True)
    return repo.root / path


@pytest.mark.parametrize("path", ["config.toml", "gptme.toml", MANIFEST, BUNDLES, WEIGHTS])
@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda path: path.mkdir(), "is not a file"),
        (os.mkfifo, "is not a file"),
        (lambda path: path.symlink_to("nowhere"), "is a link that leads nowhere"),
        (lambda path: path.symlink_to(path.name), "is a link that leads nowhere"),
    ],
    ids=["folder", "pipe", "dangling", "loop"],
)
def test_settings_that_are_no_file_do_not_pass_for_the_defaults(repo, path, make, cause):
    make(make_room(repo.configure("bundles = true"), path))
    command = ["match", "text"] if path == WEIGHTS else ["plan"]
    assert f"`{path}` {cause}" in repo.says(*command, code=1)


def test_a_manifest_behind_a_broken_link_stops_the_plan(repo):
    make_room(repo, "state/lesson-policy").symlink_to("../contrib/policy")
    assert "`state/lesson-policy` is a link that leads nowhere" in repo.says("plan", code=1)


def test_a_folder_is_no_rule_and_a_broken_link_to_one_is_named(repo):
    make_room(repo, ".claude/rules/folder.md").mkdir()
    make_room(repo, ".claude/rules/link.md").symlink_to("nowhere.md")
    assert not repo.findings()
    assert "`.claude/rules/link.md` is a link that leads nowhere" in repo.problems()


@pytest.mark.parametrize(
    ("path", "text", "named"),
    [
        ("config.toml", '[lifecycle]\nlesson_dirs = ["a\\u0000"]', "`config.toml:2`"),
        ("config.toml", '[lifecycle]\ntext_dirs = ["\\U00000000"]', "`config.toml:2`"),
        ("config.toml", '[lifecycle.github]\nbase = "\\u0000"', "`config.toml:2`"),
        ("gptme.toml", '[lessons]\ndirs = ["\\u0000"]', "`gptme.toml:2`"),
        ("config.toml", "a = " + "9" * 5000, "`config.toml` is not valid TOML"),
        (MANIFEST, "exempt:\n  - db/lock: why", f"`{MANIFEST}:2`: `exempt` should be a list"),
        (MANIFEST, "exempt:\n  db/lock: why", f"`{MANIFEST}:2`: `exempt` should be a list"),
        (MANIFEST, "exempt:\n  - a\n  - 404", f"`{MANIFEST}:3`: `exempt` should be a list"),
        (MANIFEST, "epsilon: 0", f"`{MANIFEST}:1`: `epsilon` should hold"),
        (MANIFEST, "trial_keywords: [a]", f"`{MANIFEST}:1`: `trial_keywords` should hold"),
        (BUNDLES, "bundles: [a]", f"`{BUNDLES}:1`: `bundles` should hold"),
        (WEIGHTS, "weights: 3", f"`{WEIGHTS}:1`: `weights` should hold"),
    ],
    ids=range(12),
)
def test_a_setting_of_the_wrong_kind_is_an_error_with_its_place(repo, path, text, named):
    repo.configure("bundles = true").write(path, text)
    assert named in repo.says("match", "text", code=1)


def test_empty_parts_of_a_manifest_are_no_mistake(harmful):
    harmful.write(MANIFEST, "epsilon:\ntrial_keywords: []\nprobation:\nexempt:\n  -\n  - db/lock\n")
    assert "`exempt` in the manifest" in harmful.held()


@pytest.mark.parametrize("time", [10**400, 1e308, "9" * 30], ids=["integer", "float", "text"])
def test_a_number_too_large_for_a_time_costs_only_its_row(repo, time):
    repo.simulate(5, Plant("lock"))
    repo.write_rows(RECORDS, [{"session_id": "late", "start_time": time}], append=True)
    assert f"`{RECORDS}:6` was skipped" in repo.problems()
    assert repo.json("report", "--since", "30d")["data"]["sessions"] == 5


def test_a_log_whose_name_is_not_utf_8_is_synced(repo, origin):
    repo.git("remote", "add", "origin", origin.root)
    line = {"ts": START, "session_id": "abcdef12", "epsilon": 0.2, "withheld": [], "matched": []}
    repo.write_rows(os.fsdecode(b"state/lesson-dropout/caf\xe9.jsonl"), [line])
    for _ in range(2):
        repo.run("sync")
    assert origin.git("grep", "abcdef12", "lesson-logs").count("abcdef12") == 1


@pytest.mark.parametrize(
    ("path", "place"),
    [
        (DROPOUT, "inside"),
        (DROPOUT, "outside"),
        (DROPOUT, "nowhere"),
        ("state/lesson-dropout", "outside"),
        ("state/lesson-dropout", "nowhere"),
        ("state/sessions", "outside"),
    ],
)
def test_logs_behind_a_link_that_is_not_followed_are_named(repo, tmp_path, path, place):
    repo.simulate(5, Plant("lock"))
    target = (repo.root if place == "inside" else tmp_path) / "moved"
    (repo.root / path).rename(target)
    (repo.root / path).symlink_to("nowhere" if place == "nowhere" else target)
    assert f"Did not follow 1 link (`{path}" in repo.problems()
