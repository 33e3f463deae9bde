"""Archiving a lesson that the agent follows without being told, and what comes after."""

import pytest

from tests.support.checks import HABIT, WORKS, judge, with_habits
from tests.support.repo import RECORDS, Plant, sign_of

PORT = Plant("port", 0.4)


@pytest.fixture
def redundant(repo):
    return with_habits(repo, {"port": HABIT})


@pytest.fixture
def archived(redundant):
    redundant.run("apply")
    return redundant.commit()


def go_on(repo, habit, sessions=150, **fields):
    record = judge({"port": (habit, habit)}, watched=["port"], **fields)
    return repo.simulate(sessions, PORT, record=record)


def test_a_redundant_lesson_is_archived_on_counts_that_anyone_can_read(redundant):
    checks = redundant.findings()["port"]["checks"]
    counts = [
        "{yes} of {sessions}".format(**checks[arm])
        for arm in ("followed_withheld", "followed_kept")
    ]
    proposal = redundant.proposals()["archive", "port"]
    assert (proposal["basis"], proposal["question"]) == ("redundant", "behaviour")
    assert (
        "**Measured by** a blind judge's checks: the agent did this in {} sessions without the "
        "lesson, and in {} with it.\n".format(*counts)
    ) in proposal["body"]
    assert "+status: archived" in proposal["diff"]


@pytest.mark.parametrize(
    ("parts", "settings", "why"),
    [
        ({"rule": "Never print a password."}, "recorder.withhold_safety = true", "a guard rail"),
        ({"rule": "Never run `terraform apply`."}, "", "a guard rail"),
        ({}, 'protected = ["port.md"]', "protected"),
    ],
)
def test_a_guard_rail_is_never_archived_as_redundant(repo, parts, settings, why):
    with_habits(repo.lesson("port", **parts).configure(settings), {"port": HABIT})
    assert repo.findings()["port"]["behaviour"] == "redundant"
    assert repo.proposals() == {}
    assert why in repo.held()


def test_a_lesson_that_may_help_stays_whatever_its_checks_say(repo):
    repo.simulate(300, Plant("port", 0.4, 0.04), epsilon=0.5, record=judge({"port": HABIT}))
    assert repo.proposals() == {}
    assert "the agent does this unasked, but it may help" in repo.held()


def test_a_lesson_that_saves_calls_stays(repo):
    def record(session):
        calls = session.rng.randint(20, 40) / (2 if session.kept else 1)
        return judge({"port": HABIT})(session) | {"usage": {"calls": calls}}

    assert with_habits(repo, {"port": HABIT}, record=record).proposals() == {}
    assert "but it changes a session's tool calls by -" in repo.held()


def test_of_two_that_stand_in_for_each_other_one_goes_and_the_other_is_measured_anew(repo):
    """The agent needs one of them. At first it is spared the sessions that would have neither."""
    repo.lesson("port").lesson("socket", [sign_of("port")], rule="Look at who listens.")

    def simulate(sessions, epsilon, with_neither):
        def record(session):
            session.present |= {"socket"} if session.present else set()
            habit = HABIT if session.kept else (with_neither, with_neither)
            return judge({"port": habit, "socket": habit}, error=0)(session)

        plants = Plant("port", 1), Plant("socket", 0)
        repo.simulate(sessions, *plants, epsilon=epsilon, record=record, grade=lambda session: None)

    simulate(1000, epsilon=0.05, with_neither=1)
    assert {finding["behaviour"] for finding in repo.findings().values()} == {"redundant"}
    assert list(repo.proposals()) == [("archive", "port")]
    assert "`lessons/port.md` may stand in for it" in repo.held()

    repo.run("apply")
    assert repo.commit().proposals() == {}
    simulate(200, epsilon=0.5, with_neither=0.1)
    assert repo.findings()["socket"]["behaviour"] == "works"


def test_two_that_have_nothing_in_common_both_go(repo):
    with_habits(repo, {"port": HABIT, "disk": HABIT}, sessions=600, rate=0.2)
    assert set(repo.proposals()) == {("archive", "port"), ("archive", "disk")}


def test_an_archive_worked_if_the_habit_holds(archived):
    (change,) = go_on(archived, 1).json("report")["changes"]
    assert change["result"] == "worked"
    assert "Without the lesson, the agent did this in" in change["detail"]
    assert archived.proposals() == {}


@pytest.mark.parametrize("fields", [{}, {"judge_model": "another"}])
def test_the_lesson_is_restored_once_the_habit_fades_and_then_it_stays(archived, fields):
    original = archived.git("show", "HEAD~:lessons/port.md")
    go_on(go_on(archived, 0.97), 0.1, **fields)
    assert "since the lesson went" in archived.proposals()["restore", "port"]["body"]
    archived.run("apply")
    assert archived.commit().read("lessons/port.md").strip() == original
    assert with_habits(archived, {"port": HABIT}).proposals() == {}
    assert "brought back, which is final" in archived.held()


@pytest.mark.parametrize("fields", [{}, {"judge_model": "stricter"}])
def test_it_is_restored_for_lapses_just_above_the_bar_whoever_reports_them(archived, fields):
    go_on(archived, 0.8, **fields)
    assert "more than one session in ten" in archived.proposals()["restore", "port"]["body"]


def test_a_blind_judge_neither_vouches_for_an_archive_nor_thins_out_lapses(archived):
    (change,) = go_on(archived, 1, judge_model="blind").json("report")["changes"]
    assert change["result"] == "waiting"
    go_on(go_on(archived, 0.3, sessions=30), 1, sessions=300, judge_model="blind")
    assert ("restore", "port") in archived.proposals()


def test_a_checkout_that_still_injects_it_does_not_hide_the_lapses(archived):
    stale = {"matched": [{"path": "lessons/port.md"}]}
    archived.simulate(10, line=lambda session: stale, days=3)
    assert ("restore", "port") in go_on(archived, 0.5).proposals()


def test_a_pull_request_that_rests_on_the_first_rubric_is_closed_unmerged(redundant, host):
    """As after an upgrade: no session has been added, and the bar has moved."""
    hosted = host(redundant.configure('github.auto_merge = ["archive"]').commit())
    hosted.github.checks_pending = True
    hosted.propose()
    (pull,) = hosted.github.open
    assert pull["auto_merge"]
    old_rows = [row | {"grader": "judge", "rubric": "1"} for row in redundant.rows(RECORDS)]
    redundant.write_rows(RECORDS, old_rows).commit()
    hosted.push()
    assert "the judge's earlier prompt" in " ".join(hosted.propose().split())
    assert (pull["state"], pull["merged_at"]) == ("closed", None)


def test_the_pull_request_stays_on_the_same_evidence_and_closes_on_contrary(redundant, host):
    hosted = host(redundant)
    hosted.propose()
    (pull,) = hosted.github.open
    assert "it is up to date" in hosted.propose()
    with_habits(redundant, {"port": WORKS})
    hosted.push()
    said = hosted.propose()
    assert pull["state"] == "closed"
    assert "without the lesson" in said
