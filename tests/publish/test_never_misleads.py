"""What a pull request says is true, stays true, and agrees with every other output."""

import hashlib
import re

import pytest

from lifecycle.actions import narrow
from lifecycle.evidence.case import Case
from lifecycle.evidence.lessons.aftermath import Aftermath
from lifecycle.workspace.changes import Change
from tests.support.cases import finding_of
from tests.support.repo import RECORDS, Plant, plain_journal, sign_of

HELP = Plant("db/lock", 0.4, 0.25)


@pytest.fixture
def proposed(harmful, host):
    hosted = host(harmful)
    hosted.propose()
    harmful.write("notes.md", "unrelated").commit()
    hosted.push()
    return hosted


@pytest.mark.parametrize("how", ["merge", "rebase"])
def test_updating_the_branch_is_no_edit(proposed, how):
    (pull,) = proposed.github.open
    tip = proposed.update_branch(pull, how)
    proposed.propose()
    assert proposed.github.tip(pull["head"]["ref"]) == tip
    proposed.repo.simulate(1500, HELP)
    proposed.push()
    assert "closed #1" in proposed.propose()


def test_a_merge_that_brings_more_than_the_base_is_an_edit(proposed):
    (pull,) = proposed.github.open
    proposed.update_branch(pull)
    proposed.person_commits(pull, amend=True)
    assert "a person has pushed" in proposed.propose()


@pytest.mark.parametrize("is_amended", [False, True])
def test_a_merge_of_the_bases_edit_of_the_lesson_is_no_edit_but_one_more_space_is(
    proposed, is_amended
):
    (pull,) = proposed.github.open
    path, person = "lessons/db/lock.md", proposed.person
    proposed.repo.replace(path, "---\nmatch:", "---\ntags: [db]\nmatch:").commit()
    proposed.push()
    proposed.update_branch(pull)
    if is_amended:
        person.replace(path, "status: archived", "status:  archived")
        person.git("commit", "--quiet", "--all", "--amend", "--no-edit")
        person.git("push", "--quiet", "--force", "origin", f"HEAD:{pull['head']['ref']}")
    assert ("a person has pushed" in proposed.propose()) == is_amended


def test_a_commit_sealed_by_an_earlier_version_is_still_ours(proposed):
    github, branch = proposed.github, proposed.github.open[0]["head"]["ref"]
    tree, parent = github.git("log", "-1", "--format=%T %P", branch).split()
    digest = hashlib.sha256(f"{tree} {parent} Archive".encode()).hexdigest()[:20]
    commit = github.git(
        "commit-tree", "-p", parent, "-m", f"Archive\nLifecycle-Seal: {digest}", tree
    )
    github.git("update-ref", f"refs/heads/{branch}", commit)
    assert "updated #1" in proposed.propose()


def test_a_branch_is_rebuilt_when_the_base_is_rewritten(harmful, host):
    hosted = host(harmful.write(".env", "KEY=secret").commit())
    hosted.propose()
    harmful.git("reset", "--quiet", "--hard", "HEAD~")
    harmful.git("push", "--quiet", "--force", hosted.github.bare, "main")
    hosted.propose()
    hosted.merge(hosted.github.open[0])
    assert not harmful.git("log", "--all", "--format=%H", "--", ".env")


@pytest.mark.parametrize("taken_over_by", ["a commit", "a new description"])
def test_one_that_a_person_took_over_is_told_once_that_it_is_wrong(proposed, taken_over_by):
    (pull,) = proposed.github.open
    if taken_over_by == "a commit":
        proposed.person_commits(pull)
    else:
        pull["body"] = "Let us drop this one."
    proposed.propose()
    assert not proposed.github.comments
    proposed.repo.simulate(1500, HELP)
    for _ in range(2):
        proposed.propose()
    (comment,) = proposed.github.comments[1]
    assert "would no longer propose this" in comment["body"]
    assert "has fallen to" in comment["body"]
    assert (pull["state"], proposed.github.writes) == ("open", [])


def purge_the_last_commit(hosted):
    hosted.repo.git("reset", "--quiet", "--hard", "HEAD~")
    hosted.repo.git("push", "--quiet", "--force", hosted.github.bare, "main")


@pytest.mark.parametrize("obstacle", ["below the bar", "missing data", "a local edit"])
def test_one_that_cannot_be_rebuilt_on_a_rewritten_base_closes_until_it_can(
    harmful, host, obstacle
):
    hosted = host(harmful.write(".env", "KEY=secret").commit())
    hosted.propose()
    (pull,) = hosted.github.open
    purge_the_last_commit(hosted)
    if obstacle == "below the bar":
        harmful.configure("min_effect = 0.125")
    elif obstacle == "missing data":
        harmful.write_rows(RECORDS, harmful.rows(RECORDS)[:400])
    else:
        harmful.replace("lessons/db/lock.md", "status:", "note: mine\nstatus:")
    assert "was rewritten" in hosted.propose("--dry-run")
    assert pull["state"] == "open"
    assert "was rewritten" in hosted.propose()
    assert pull["state"] == "closed"
    assert not hosted.github.git("log", "--branches", "--format=%H", "--", ".env")
    harmful.git("reset", "--quiet", "--hard")
    harmful.git("clean", "--quiet", "--force")
    hosted.propose()
    assert len(hosted.github.open) == 1


@pytest.mark.parametrize("purged_commit", ["came first", "was merged in"])
def test_a_persons_branch_that_holds_purged_commits_is_told_so_once(harmful, host, purged_commit):
    hosted = host(harmful)
    if purged_commit == "was merged in":
        hosted.propose()
    harmful.write(".env", "KEY=secret").commit()
    hosted.push()
    hosted.propose()
    (pull,) = hosted.github.open
    act = hosted.person_commits if purged_commit == "came first" else hosted.update_branch
    tip = act(pull)
    purge_the_last_commit(hosted)
    for _ in range(2):
        hosted.propose()
    (comment,) = hosted.github.comments[1]
    assert "Merging it would bring them back" in comment["body"]
    assert hosted.github.git("rev-parse", pull["head"]["ref"]) == tip


def test_one_that_dips_below_the_bar_says_so_and_stops_merging_until_it_is_back(harmful, host):
    merging = '\n[lifecycle.github]\nauto_merge = ["archive"]'
    hosted = host(harmful.configure(merging))
    hosted.github.checks_pending = True
    hosted.propose()
    (pull,) = hosted.github.open
    harmful.configure(f"min_effect = 0.125{merging}").simulate(10, Plant("db/lock", 0.4, -0.15))
    for _ in range(2):
        hosted.propose()
    assert pull["body"].count("This would not be proposed today") == 1
    assert (pull["auto_merge"], hosted.github.writes) == (None, [])
    harmful.configure(merging)
    hosted.propose()
    assert pull["body"].startswith("Archiving")
    assert pull["auto_merge"]


@pytest.mark.parametrize("projected", [0.015, None])
def test_a_narrowing_that_removes_nearly_all_it_should_worked(projected):
    change = Change(0, "narrow", removed=("error",), ours=True, projected_rate=projected)
    aftermath = Aftermath(change, sessions=2000, rate_before=0.56, rate_after=0.034)
    assert narrow.follow_up(aftermath, Case(finding_of("port"))).result == "worked"


@pytest.mark.parametrize("rate_after", [0.4, 0.01])
def test_one_that_ends_far_above_or_below_its_projection_did_not(rate_after):
    change = Change(0, "narrow", removed=("error",), ours=True, projected_rate=0.1)
    aftermath = Aftermath(change, sessions=2000, rate_before=0.56, rate_after=rate_after)
    assert narrow.follow_up(aftermath, Case(finding_of("port"))).result == "missed"


def test_a_lesson_that_is_being_archived_is_in_no_other_proposal(repo):
    proposals = repo.simulate(
        900, Plant("bad", 0.4, -0.15), Plant("good", 0.4, 0.15), form="ours"
    ).proposals()
    assert ("archive", "bad") in proposals
    (policy,) = [item for (action, _), item in proposals.items() if action == "policy"]
    assert "good" in policy["diff"]
    assert "bad" not in policy["diff"]


@pytest.fixture
def squashed(repo, host):
    """An expansion of ours that did harm, merged with none of our words in its commit."""
    signs = (sign_of("lag"), "replica lag keeps growing")
    repo.lesson("lag", detection=f"`{signs[1]}`")
    hosted = host(repo.simulate(900, Plant("lag", 0.14, 0.2, signs=signs), journal=plain_journal))
    hosted.propose()
    hosted.merge(hosted.github.open[0], squash=True)
    (repo.root / ".git/lifecycle/pull-requests.json").unlink()
    return hosted, Plant("lag", 0.14, -0.15, signs=signs)


def test_plan_says_what_it_cannot_know_and_agrees_once_propose_has_run(squashed):
    hosted, harm = squashed
    assert "`propose` will restore the lesson" in hosted.repo.simulate(700, harm).says("plan")
    hosted.push()
    hosted.propose()
    assert list(hosted.repo.proposals()) == [("restore", "lag")]
    assert not hosted.repo.json("plan")["cannot_know"]
    assert "#2 was open for it" in hosted.repo.says("plan")


def test_plan_knows_a_squash_by_its_title(squashed):
    hosted, harm = squashed
    hosted.repo.git("commit", "--quiet", "--amend", "--message", "Expand lesson lag (#1)")
    assert list(hosted.repo.simulate(700, harm).proposals()) == [("restore", "lag")]


def test_plan_names_a_refusal_that_propose_has_seen(proposed):
    proposed.github.open[0]["state"] = "closed"
    proposed.propose("--dry-run")
    assert "#1 refused it: a person closed it" in proposed.repo.says("plan")


def test_above_the_fold_there_is_one_figure_and_one_doubt_and_below_it_how_they_came(example):
    for (action, _), proposal in example.proposals().items():
        top, fold = proposal["body"].split("<details>")
        assert not re.search(r"\bp\b|interval", top), action
        assert top.count("chance") <= 1
        figure = re.search(r"by about (0\.\d\d)", top)
        if figure and action != "narrow":
            expected = re.search(r"Expected effect \|  \| [+-](0\.\d+)", fold)
            assert float(figure[1]) == pytest.approx(float(expected[1]), abs=0.0051)
        assert "some look striking by luck" in fold


def test_lessons_that_do_nothing_are_seldom_flagged_and_a_flag_has_a_key(repo):
    idle = [Plant(f"idle-{number}", 0.04) for number in range(60)]
    confounded = Plant("rescue", 0.3, 0.15, difficulty=-0.3)
    findings = repo.simulate(1200, confounded, *idle, noise=0.2).findings()
    assert findings.pop("rescue")["flags"][:2] == ["sign-flip", "large-gap"]
    assert sum(bool(finding["flags"]) for finding in findings.values()) <= 2
    assert "sign-flip Leave-one-out points the other way" in repo.says("report")
