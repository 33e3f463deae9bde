"""Manners on GitHub, through the real PyGithub and git."""

import base64
import re

import cmarkgfm
import pytest

from lifecycle.publish.marker import Marker, read_marker, with_marker
from lifecycle.publish.settings import read_settings
from lifecycle.render.document import Paragraph, Table
from lifecycle.render.markdown import fitted
from lifecycle.workspace.places import MANIFEST
from tests.support.github import NAME, TOKEN, Refusal
from tests.support.repo import DROPOUT, RECORDS, Plant, plain_journal, sign_of

LOCK, HARM = "lessons/db/lock.md", Plant("db/lock", 0.4, -0.15)


@pytest.fixture
def hosted(harmful, host):
    return host(harmful)


@pytest.fixture
def proposed(hosted):
    hosted.propose()
    return hosted


def refuse(method, ending, *reply, times=1000, **more):
    left = [times]

    def hook(own_method, path):
        if own_method == method and path.endswith(ending) and left[0]:
            left[0] -= 1
            raise Refusal(*reply, **more)

    return hook


def test_opens_the_examples_pull_requests_and_leaves_the_checkout_untouched(example, host):
    hosted = host(example)
    example.write("staged.txt", "mine").git("add", "staged.txt")
    example.write(".git/hooks/pre-push", "#!/bin/sh\nexit 1\n")
    (example.root / ".git/hooks/pre-push").chmod(0o755)

    def checkout():
        return [
            example.git(*args.split())
            for args in ("status --porcelain", "branch", "rev-parse HEAD", "config -l")
        ]

    before = checkout()
    hosted.propose()
    assert checkout() == before
    assert sorted(pull["title"].split()[0] for pull in hosted.github.open) == [
        "Archive",
        "Expand",
        "Narrow",
    ]
    for pull in hosted.github.open:
        changed = hosted.github.git("diff", "--name-only", "main", pull["head"]["ref"])
        assert changed == f"lessons/{pull['title'].split()[-1]}.md"
        assert pull["labels"] == [{"name": "lessons"}]


def test_nothing_changed_means_no_write_even_after_an_unrelated_commit(proposed):
    proposed.repo.write("notes.md", "unrelated").commit()
    proposed.push()
    assert "it is up to date" in proposed.propose()
    assert proposed.github.writes == []


def test_new_evidence_edits_the_body_and_pushes_nothing(proposed):
    proposed.repo.simulate(100, HARM)
    assert "updated #1" in proposed.propose()
    assert [method for method, _ in proposed.github.writes] == ["PATCH"]


def test_a_change_to_the_lesson_on_main_is_rebased_onto(proposed):
    proposed.repo.replace(LOCK, "status: active", "status: active\ntags: [db]").commit()
    proposed.push()
    proposed.propose()
    assert proposed.merge(proposed.github.open[0])
    assert "status: archived\ntags: [db]" in proposed.repo.read(LOCK)


def test_a_dry_run_only_reads(hosted):
    assert "would open `Archive lesson db/lock`: sessions scored lower" in hosted.propose(
        "--dry-run"
    )
    assert hosted.github.writes == []


def test_unpushed_commits_and_edits_are_never_published(hosted):
    hosted.repo.write("private.txt", "mine").commit().replace(
        LOCK, "status:", "note: mine\nstatus:"
    )
    assert "differs from the base branch" in hosted.propose()
    hosted.repo.git("checkout", "--", LOCK)
    hosted.propose()
    assert (
        hosted.github.git("diff", "--name-only", "main", hosted.github.open[0]["head"]["ref"])
        == LOCK
    )


@pytest.mark.parametrize("amend", [False, True])
def test_a_persons_commit_is_never_overwritten(proposed, amend):
    pull = proposed.github.open[0]
    theirs = proposed.person_commits(pull, amend)
    proposed.repo.replace(LOCK, "status: active", "tags: [db]\nstatus: active").commit()
    proposed.push()
    assert "a person has pushed" in proposed.propose()
    assert (proposed.github.tip(pull["head"]["ref"]), proposed.github.writes) == (theirs, [])


def test_a_push_that_races_with_ours_wins(proposed):
    pull, theirs = proposed.github.open[0], []
    proposed.repo.replace(LOCK, "status: active", "tags: [db]\nstatus: active").commit()
    proposed.push()

    def race(*_):
        if proposed.github.traffic[-1]["query"].get("service") == "git-receive-pack":
            theirs.append(proposed.person_commits(pull))

    proposed.github.before = race
    proposed.propose()
    assert [proposed.github.tip(pull["head"]["ref"])] == theirs


def test_closing_means_no_in_any_letter_case_on_any_page_until_taken_back(proposed):
    pull = proposed.github.open[0]
    assert "[retry]" in pull["body"]
    pull["state"] = "closed"
    for number in range(250):
        proposed.github.add_pull(f"feature-{number}", state="closed")
    assert "a person closed it" in proposed.propose(env={"GITHUB_REPOSITORY": NAME.lower()})
    assert proposed.github.writes == []
    pull["title"] += " [retry]"
    proposed.propose()
    assert len(proposed.github.open) == 1


def test_a_no_follows_a_lesson_that_moves(proposed):
    proposed.github.open[0]["state"] = "closed"
    proposed.repo.git("mv", LOCK, "lessons/locking.md")
    proposed.repo.commit()
    proposed.push()
    assert "a person closed it" in proposed.propose()


@pytest.mark.parametrize("squash", [False, True])
def test_reverting_means_no(proposed, squash):
    proposed.merge(proposed.github.open[0], squash)
    proposed.revert()
    proposed.propose()
    assert not proposed.github.open


def test_closes_only_well_below_the_bar_with_a_comment_and_may_then_propose_again(proposed):
    repo, github = proposed.repo, proposed.github
    repo.configure("min_effect = 0.135")
    assert not repo.proposals()
    assert "not far enough" in proposed.propose()
    repo.configure("").simulate(700, Plant("db/lock", 0.4, 0.13))
    proposed.propose()
    assert not github.open
    assert "has fallen to" in github.comments[1][0]["body"]
    assert not github.tip(github.pulls[0]["head"]["ref"])
    repo.simulate(1500, HARM)
    proposed.propose()
    assert [pull["number"] for pull in github.open] == [2]


@pytest.mark.parametrize(
    ("path", "rows"), [(DROPOUT, 0), (RECORDS, 0), (DROPOUT, 40), (RECORDS, 40)]
)
def test_missing_data_closes_nothing(proposed, path, rows):
    proposed.repo.write_rows(path, proposed.repo.rows(path)[:rows])
    proposed.propose()
    assert len(proposed.github.open) == 1


def test_broken_data_opens_and_closes_nothing(proposed):
    proposed.repo.write_rows(
        RECORDS, [row | {"trajectory_grade": 1} for row in proposed.repo.rows(RECORDS)]
    )
    proposed.propose(code=1)
    assert proposed.github.writes == []


def test_a_change_made_by_hand_closes_ours_and_a_reopening_stands(proposed):
    proposed.repo.replace(LOCK, "active", "archived").commit()
    proposed.push()
    pull = proposed.github.open[0]
    proposed.propose()
    assert pull["state"] == "closed"
    proposed.github.git("update-ref", f"refs/heads/{pull['head']['ref']}", pull["head"]["sha"])
    pull["state"] = "open"
    assert "a person reopened it" in proposed.propose()
    assert not read_marker(pull["body"]).closed


def test_a_forks_pull_request_is_not_ours(proposed):
    theirs = proposed.github.open[0]
    theirs["head"]["repo"]["full_name"], theirs["state"] = "Fork/Agent", "closed"
    proposed.propose()
    assert [pull["number"] for pull in proposed.github.open] == [2]


def test_the_repository_setting_is_named_and_the_next_run_finishes(hosted):
    message = "GitHub Actions is not permitted to create or approve pull requests."
    hosted.github.before = refuse("POST", "/pulls", 403, message, times=1)
    assert "Settings > Actions > General" in hosted.propose(code=1)
    hosted.propose()
    assert len(hosted.github.open) == 1
    assert not any("receive-pack" in path for _, path in hosted.github.writes)


def test_refused_labels_do_not_fail_the_run(hosted):
    hosted.github.before = refuse("POST", "/labels", 403, "Resource not accessible by integration")
    assert "Could not add labels" in hosted.propose()
    assert len(hosted.github.open) == 1


def test_many_findings_wait_their_turn_by_value(repo, host, tmp_path):
    plants = [Plant(f"bad-{letter}", 0.08 + 0.02 * n, -0.1) for n, letter in enumerate("abcdefg")]
    hosted = host(repo.simulate(3000, *plants, noise=0.05))
    files = {
        "GITHUB_STEP_SUMMARY": str(tmp_path / "summary"),
        "GITHUB_OUTPUT": str(tmp_path / "output"),
    }
    hosted.propose(env=files)
    assert [pull["title"] for pull in hosted.github.open] == [
        p["title"] for p in repo.proposals().values()
    ][:3]
    assert "## Waiting" in (tmp_path / "summary").read_text()
    assert {"opened=[1, 2, 3]", "waiting=4"} <= set((tmp_path / "output").read_text().splitlines())
    for _ in range(2):
        hosted.propose()
        assert len(hosted.github.open) == 5


def test_a_long_body_is_shortened_around_its_marker():
    blocks = [Paragraph("The lead."), Table(["a"], [["`é`" * 50]] * 2000), Paragraph("The end.")]
    body = with_marker(fitted(blocks, 50_000), Marker("archive", "a.md"))
    assert len(body) < 65_536
    assert (body[:9], "The end." in body, read_marker(body).lesson) == ("The lead.", True, "a.md")


def test_the_first_version_of_the_marker_is_read():
    packed = base64.b64encode(
        b'{"action":"narrow","lesson":"a.md","remove":["x"],"closed":true,"later":1}'
    ).decode()
    assert read_marker(f"Text\r\n<!-- lesson-lifecycle:v1 {packed} -->\r\n") == Marker(
        "narrow", "a.md", remove=["x"], closed=True
    )


def test_users_text_stays_text(repo, host):
    nasty = "@octocat closes #12 --> a|b `x` <img src=x> ##[error]"
    name = "::warning::@octocat #12 ##[error]"
    repo.lesson(name, [sign_of(name), nasty], title=nasty, rule=f"{nasty}\n::set-output x")
    hosted = host(repo.simulate(600, Plant(name, 0.4, -0.15)))
    printed = [hosted.propose()] + [
        repo.run(*args).output for args in (["plan"], ["report"], ["plan", "--format=json"])
    ]
    printed += [repo.run("explain", name).output, repo.run("explain", "##[x]\n::y", code=1).output]
    assert not any("##[" in text or re.search(r"(?m)^\s*::", text) for text in printed)
    (pull,) = hosted.github.open
    for plain in (
        pull["title"],
        hosted.github.git("log", "-1", "--format=%B", pull["head"]["ref"]),
    ):
        assert not re.search(r"@octocat|#12", plain)
    page = cmarkgfm.github_flavored_markdown_to_html(
        pull["body"], cmarkgfm.Options.CMARK_OPT_UNSAFE
    )
    assert not re.search(r"@octocat|#12|<img|a\|b", re.sub(r"<code>.*?</code>", "", page))
    assert "<td><code>@octocat closes #12 --&gt; a|b `x` &lt;img" in page


def test_signed_commits_are_made_through_the_api(hosted):
    hosted.repo.configure("github.signed_commits = true")
    hosted.propose()
    assert hosted.github.signed == {hosted.github.tip(hosted.github.open[0]["head"]["ref"])}
    assert not hosted.github.git("for-each-ref", "refs/lifecycle")
    assert "up to date" in hosted.propose()


def test_options_are_off_by_default(proposed):
    pull = proposed.github.open[0]
    assert not any(
        [pull["draft"], pull["auto_merge"], pull["requested_reviewers"], proposed.github.signed]
    )


def test_drafts_and_reviewers(hosted):
    hosted.repo.configure(
        'github = {draft = true, reviewers = ["@maintainer", "org/team"], auto_merge = ["archive"]}'
    )
    hosted.propose()
    pull = hosted.github.open[0]
    assert (pull["draft"], pull["requested_reviewers"], pull["auto_merge"]) == (
        True,
        [{"login": "maintainer"}],
        None,
    )


@pytest.mark.parametrize("pending", [True, False])
def test_auto_merge_by_action_waits_for_checks_if_there_are_any(example, host, pending):
    hosted = host(
        example.write("config.toml", '[lifecycle.github]\nauto_merge = ["narrow"]\n', append=True)
    )
    hosted.github.checks_pending = pending
    hosted.propose()
    marked = [
        pull["title"].split()[0]
        for pull in hosted.github.pulls
        if pull["auto_merge" if pending else "merged_at"]
    ]
    assert marked == ["Narrow"]


def test_a_pull_request_that_shows_a_guard_rail_less_says_so_and_waits_for_a_person(repo, host):
    repo.lesson("lock", rule="Never guess.").configure('github.auto_merge = ["archive"]')
    hosted = host(repo.simulate(900, Plant("lock", 0.4, -0.15), Plant("port", 0.4, -0.15)))
    hosted.github.checks_pending = True
    hosted.propose()
    found = {
        pull["title"]: ("is a guard rail" in pull["body"], bool(pull["auto_merge"]))
        for pull in hosted.github.pulls
    }
    assert found == {"Archive lesson lock": (True, False), "Archive lesson port": (False, True)}


@pytest.mark.parametrize("method", ["GET", "POST", "PATCH"])
@pytest.mark.parametrize(
    "reply",
    [
        (403, "You have exceeded a secondary rate limit.", {"Retry-After": 2}),
        (403, "API rate limit exceeded for installation."),
        (429, "Too many requests"),
        (502, "Bad gateway"),
    ],
)
def test_limits_and_failures_are_retried_with_a_pause(hosted, no_waiting, method, reply):
    hosted.github.before = refuse(
        method, "/pulls/1" if method == "PATCH" else "/pulls", *reply, times=2
    )
    hosted.propose()
    hosted.repo.simulate(50, HARM)
    hosted.propose()
    assert read_marker(hosted.github.open[0]["body"]).graded == 650
    assert sum(no_waiting) >= 1


def test_a_long_rate_limit_is_not_waited_for(hosted, no_waiting):
    hosted.github.before = refuse("GET", "/pulls", 429, "Slow down", {"Retry-After": 3000})
    assert "run again later" in hosted.propose(code=1)
    assert not no_waiting


def test_a_lost_reply_makes_no_second_pull_request(hosted, no_waiting):
    hosted.github.after = refuse("POST", "/pulls", 502, "Bad gateway", times=1)
    assert "opened #1" in hosted.propose()
    assert len(hosted.github.pulls) == 1


@pytest.mark.parametrize(
    ("fault", "env", "remedy"),
    [
        (None, {"GITHUB_TOKEN": ""}, "`GITHUB_TOKEN` is not set"),
        (None, {"GITHUB_TOKEN": "ghs_wrong"}, "wrong or has expired"),
        (None, {"GITHUB_REPOSITORY": "Octo/Other"}, "Check `GITHUB_REPOSITORY`"),
        (("POST", "/pulls", 403, f"Resource not accessible {TOKEN}"), {}, "`pull-requests: write`"),
        (("POST", "receive-pack", 403, "Denied"), {}, "`contents: write`"),
    ],
)
def test_errors_name_the_remedy_and_never_the_token(hosted, fault, env, remedy):
    if fault:
        hosted.github.before = refuse(*fault)
    said = hosted.propose(env=env, code=1)
    assert remedy in said
    assert TOKEN not in said + hosted.repo.read(".git/config")


def test_a_shallow_clone_is_refused(hosted):
    hosted.repo.write(".git/shallow", hosted.repo.git("rev-parse", "HEAD") + "\n")
    assert "`fetch-depth: 0`" in hosted.propose(code=1)


@pytest.mark.parametrize(
    ("origin", "git_url"),
    [
        ("git@github.com:Octo/Agent.git", ""),
        ("ssh://git@github.com/Octo/Agent", ""),
        ("https://u@github.com/Octo/Agent.git", "https://github.com/"),
    ],
)
def test_the_repository_is_read_from_the_remote(monkeypatch, origin, git_url):
    monkeypatch.setenv("GITHUB_TOKEN", TOKEN)
    settings = read_settings(origin)
    assert (settings.repository, settings.git_url) == (NAME, git_url)


def test_the_token_is_for_the_apis_own_server_alone(monkeypatch):
    monkeypatch.setenv("GITHUB_TOKEN", TOKEN)
    monkeypatch.setenv("GITHUB_REPOSITORY", NAME)
    assert read_settings("https://git.example.invalid/Octo/Agent.git").git_url == ""


def test_a_checkout_with_crlf_commits_no_change_of_line_endings(hosted):
    hosted.repo.git("config", "core.autocrlf", "true")
    hosted.repo.replace(LOCK, "\n", "\r\n")
    hosted.propose()
    assert hosted.github.git(
        "diff", "--numstat", "main", hosted.github.open[0]["head"]["ref"]
    ).split() == [
        "2",
        "1",
        LOCK,
    ]


def test_a_merged_archive_is_followed_up_once(proposed):
    proposed.merge(proposed.github.open[0], squash=True)
    proposed.propose()
    assert not proposed.github.comments
    proposed.repo.simulate(200, HARM, Plant("other"))
    for _ in range(2):
        proposed.propose()
    assert [comment["body"][:23] for comment in proposed.github.comments[1]] == [
        "**This change worked.**"
    ]
    assert proposed.github.writes == []
    assert "worked. It stopped" in proposed.repo.says("explain", "db/lock")


@pytest.mark.parametrize("squash", [False, True])
@pytest.mark.parametrize(
    ("rate", "effect", "result"),
    [(0.14, 0.2, "worked"), (0.6, 0.2, "did not do"), (0.14, -0.15, "did harm")],
)
def test_an_expansion_is_judged_on_later_sessions_and_restored_if_it_harms(
    repo, host, rate, effect, result, squash
):
    signs = (sign_of("lag"), "replica lag keeps growing")
    original = repo.lesson("lag", detection=f"`{signs[1]}`").read("lessons/lag.md")
    hosted = host(repo.simulate(900, Plant("lag", 0.14, 0.2, signs=signs), journal=plain_journal))
    hosted.propose()
    hosted.merge(hosted.github.open[0], squash)
    repo.simulate(700, Plant("lag", rate, effect, signs=signs))
    hosted.push()
    hosted.propose()
    assert result in hosted.github.comments[1][0]["body"]
    assert [pull["title"] for pull in hosted.github.open] == ["Restore lesson lag"] * (effect < 0)
    if effect < 0:
        hosted.merge(hosted.github.open[0], squash)
        assert repo.read("lessons/lag.md") == original
        repo.simulate(900, Plant("lag", 0.14, 0.3, signs=signs), journal=plain_journal)
        assert not repo.proposals()


def test_an_archive_that_late_grades_overturn_is_restored(harmful):
    original = harmful.read(LOCK)
    harmful.run("apply")
    harmful.commit().write_rows(
        RECORDS,
        [row | {"trajectory_grade": 1 - row["trajectory_grade"]} for row in harmful.rows(RECORDS)],
    )
    assert list(harmful.proposals()) == [("restore", "db/lock")]
    harmful.run("apply")
    assert harmful.read(LOCK) == original


@pytest.mark.parametrize("state", ["uncommitted", "staged", "unpushed"])
def test_text_that_the_remote_lacks_is_never_published(repo, host, state):
    signs = ("replica lag went wrong", "replica lag keeps growing")
    hosted = host(repo.lesson("replica-lag", detection="The lag keeps growing.").commit())
    repo.simulate(1200, Plant("replica-lag", 0.14, 0.2, signs=signs), journal=plain_journal)
    repo.git("rm", "-rq", "--cached", "journal")
    repo.git("commit", "--quiet", "--message", "Keep the journals back")
    hosted.push()
    repo.write(".gitignore", "private.jsonl\n")
    repo.write_rows("state/lesson-grades/private.jsonl", [{"session_id": 1, "timestamp": "sk-key"}])
    if state != "uncommitted":
        repo.commit() if state == "unpushed" else repo.git("add", "--all")
        assert repo.proposals()["expand", "replica-lag"]["add"] == [signs[1]]
    said = hosted.propose()
    assert "private.jsonl:1` was skipped" in said
    assert not any(
        words in said + str(hosted.github.pulls) for words in ("keeps growing", "sk-key")
    )


AUTO_ARCHIVE = '[lifecycle.github]\nauto_merge = ["archive"]'


def test_an_observational_proposal_never_merges_itself(repo, host):
    repo.configure(f'evidence = "observational"\n{AUTO_ARCHIVE}')
    hosted = host(repo.simulate(800, Plant("old", 0.15, -0.1), epsilon=0, journal=plain_journal))
    hosted.propose()
    (pull,) = hosted.github.pulls
    assert "observational evidence" in pull["body"]
    assert not pull["auto_merge"]
    assert not pull["merged_at"]


def test_leave_to_merge_does_not_pass_to_another_edit(harmful, host):
    hosted = host(harmful.configure(AUTO_ARCHIVE).commit())
    hosted.github.checks_pending = True
    hosted.propose()
    (pull,) = hosted.github.open
    assert pull["auto_merge"]
    harmful.configure("").replace(LOCK, "status:", "tags: [db]\nstatus:").commit()
    hosted.push()
    assert "the edit has changed" in hosted.propose()
    assert not pull["auto_merge"]


@pytest.mark.parametrize("field", ["trajectory_grade", "start_time", "grades", "checks"])
def test_an_ignored_record_is_published_by_its_file_and_line_only(harmful, host, tmp_path, field):
    path = "state/sessions/session-records-mine.jsonl"
    hosted = host(harmful.write(".gitignore", "*-mine.jsonl\n").commit())
    harmful.write_rows(path, [{"session_id": "s", field: "401 for key sk-hush"}])
    summary = tmp_path / "summary.md"
    said = hosted.propose(env={"GITHUB_STEP_SUMMARY": str(summary)})
    assert f"`{path}:1` was skipped" in summary.read_text()
    assert "hush" not in said + summary.read_text() + str(hosted.github.pulls)
    page = harmful.run("report", "--format=html").stdout
    assert f"{path}:1" in page
    assert "hush" not in page


@pytest.mark.parametrize("state", ["ignored", "uncommitted", "unpushed"])
def test_a_lesson_that_the_remote_lacks_is_never_named_there(repo, host, tmp_path, state):
    rule = "Take the advisory lock before any migration of the billing tables."
    repo.lesson("db/lock", rule=rule).lesson("hush-twin", rule=rule)
    plants = [Plant("db/lock", 0.4, -0.15), Plant("hush-twin", 0.3), Plant("good", 0.3, 0.2)]
    repo.simulate(
        900, *plants, Plant("hush-good", 0.3, 0.2), Plant("hush-bad", 0.3, -0.2), form="ours"
    )
    repo.git("rm", "-q", "--cached", "lessons/hush-*")
    repo.git("commit", "--quiet", "--message", "Keep some lessons back")
    hosted = host(repo)
    if state == "ignored":
        repo.write(".git/info/exclude", "hush-*\n")
    elif state == "unpushed":
        repo.commit()
    summary = tmp_path / "summary.md"
    hosted.propose(env={"GITHUB_STEP_SUMMARY": str(summary)})
    assert hosted.pull_for("Archive")
    pushed = hosted.github.git("log", "--patch", "--all", "--not", "main")
    assert "hush" not in (str(hosted.github.pulls) + pushed).lower()
    assert "hush" not in summary.read_text().lower()


def test_an_edit_that_is_not_pushed_gives_no_trial_keyword(repo, host):
    repo.lesson("lag", detection="`standby fell behind`")
    hosted = host(repo.simulate(900, Plant("lag", 0.1, 0.2), form="ours"))
    repo.replace("lessons/lag.md", "standby fell", "hush standby fell")
    assert "hush standby" in repo.proposals()["policy", MANIFEST]["diff"]
    hosted.propose()
    (pull,) = hosted.github.open
    assert "hush" not in pull["body"] + hosted.github.git("show", pull["head"]["ref"])


@pytest.mark.parametrize("commits", [False, True])
def test_a_move_that_is_not_pushed_closes_nothing_and_is_not_named(proposed, commits):
    proposed.repo.git("mv", LOCK, "lessons/hush.md")
    if commits:
        proposed.repo.commit()
    assert "not far enough, or on enough data, to close" in proposed.propose()
    assert len(proposed.github.open) == 1
    assert "hush" not in str(proposed.github.pulls)
