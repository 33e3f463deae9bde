"""What GitHub does besides the usual, by its docs."""

import time

import pytest

from tests.publish.test_propose import refuse
from tests.support.github import NAME, Refusal


@pytest.fixture
def hosted(harmful, host):
    return host(harmful)


@pytest.fixture
def merging(harmful, host):
    return host(harmful.configure('\n[lifecycle.github]\nauto_merge = ["archive"]'))


def test_a_refused_label_names_the_permission_that_creates_one(hosted):
    hosted.github.before = refuse("POST", "/labels", 403, "Resource not accessible by integration")
    assert "`issues: write`" in hosted.propose()


def test_auto_merge_is_tried_until_github_takes_it_and_then_left_to_people(merging):
    github = merging.github
    github.is_unstable = True
    for _ in range(2):
        assert "The next run will try again" in merging.propose()
    (pull,) = github.open
    github.is_unstable = False
    merging.propose("--dry-run")
    assert not pull["auto_merge"]
    merging.propose()
    assert pull["auto_merge"]

    pull["auto_merge"] = None
    merging.propose()
    assert (pull["auto_merge"], github.writes) == (None, [])


def test_a_renamed_repository_is_written_to_under_its_new_name(hosted):
    def redirect(method, path):
        if "/Octo/Former" in path:
            moved = {"Location": hosted.github.url + path.replace("Octo/Former", NAME)}
            raise Refusal(301 if method == "GET" else 307, "Moved", moved)

    hosted.github.before = redirect
    former = {"GITHUB_REPOSITORY": "Octo/Former"}
    assert "opened #1" in hosted.propose(env=former)
    hosted.repo.configure('protected = ["db/lock"]')
    hosted.propose(env=former)
    assert not hosted.github.open


def test_a_rate_limit_that_names_no_wait_gets_a_minute(hosted, no_waiting):
    hosted.github.before = refuse("POST", "/pulls", 429, "Slow down", times=1)
    assert "opened #1" in hosted.propose()
    assert no_waiting == [60]


def test_a_spent_allowance_is_not_asked_again_before_it_is_renewed(hosted, no_waiting):
    spent = {"x-ratelimit-remaining": 0, "x-ratelimit-reset": int(time.time()) + 3000}
    hosted.github.before = refuse("GET", "/pulls", 429, "Slow down", spent)
    assert "run again later" in hosted.propose(code=1)
    assert not no_waiting


def test_in_actions_the_checkout_names_the_repository(hosted):
    workflows = {"GITHUB_ACTIONS": "true", "GITHUB_REPOSITORY": "Octo/Workflows"}
    assert "opened #1" in hosted.propose(env=workflows)


def test_a_team_that_the_token_cannot_see_costs_no_other_review(harmful, host):
    hosted = host(harmful.configure('\n[lifecycle.github]\nreviewers = ["octocat", "Octo/core"]'))
    hosted.github.sees_teams = False
    assert "`members: read`" in hosted.propose()
    assert hosted.github.open[0]["requested_reviewers"] == [{"login": "octocat"}]


def test_a_persons_branch_with_our_prefix_takes_no_room(harmful, host):
    hosted = host(harmful.configure("\n[lifecycle.github]\nmax_open = 1"))
    harmful.git("commit", "--allow-empty", "--message", "Mine")
    harmful.git("push", hosted.github.bare, "HEAD:refs/heads/lifecycle/fix-facade")
    hosted.github.add_pull("lifecycle/fix-facade", "My own work")
    said = hosted.propose()
    assert "opened #2" in said
    assert "My own work" not in said


def test_a_bots_closing_is_no_refusal_and_a_persons_is(hosted):
    github = hosted.github
    hosted.propose()
    github.open[0]["state"] = "closed"
    github.closers[1] = "Bot"
    assert "opened #2" in hosted.propose()
    github.open[0]["state"] = "closed"
    assert "a person closed it" in hosted.propose()
    assert not github.open


def test_a_closing_is_a_refusal_if_github_will_not_say_whose_it_was(hosted):
    hosted.propose()
    hosted.github.open[0]["state"] = "closed"
    hosted.github.before = refuse("GET", "/issues/1", 403, "Resource not accessible by integration")
    assert "a person closed it" in hosted.propose()
