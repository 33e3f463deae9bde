"""What it takes to be called redundant, on sessions that are written out one by one."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lifecycle.evidence.lessons.behaviour import Habit, Tally
from tests.support.checks import HABIT, judge
from tests.support.repo import DROPOUT, START, Plant

GRADES = "state/lesson-grades/log.jsonl"
PORT = "lessons/port.md"
FIRST_RUBRIC = {"grader": "judge", "rubric": "1"}


@pytest.fixture
def project(repo):
    return repo.lesson("port").lesson("lock").commit()


def check(followed, path=PORT):
    return {"checks": {path: {"relevant": True, "followed": followed}}}


def log(repo, sessions, *, without=0, shown=0, path=PORT, **fields):
    """So many sessions in each arm. The first `without` and `shown` of them have a lapse."""
    coins, grades = [], []
    for number in range(sessions):
        for arm, lapses in (("withheld", without), ("matched", shown)):
            repo.sessions += 1
            session = {"session_id": f"s{repo.sessions}"}
            head = {"ts": START + 3600 * repo.sessions, "epsilon": 0.5, "harness": "claude-code"}
            coins.append(session | head | {"withheld": [], "matched": [], arm: [{"path": path}]})
            grades.append(session | check(number >= lapses, path) | fields)
    return repo.write_rows(DROPOUT, coins, append=True).write_rows(GRADES, grades, append=True)


def is_archived(repo):
    return ("archive", "port") in repo.proposals()


@pytest.mark.parametrize(
    ("sessions", "without", "shown", "expected"),
    [
        (29, 0, 1, False),
        (30, 0, 1, True),
        (69, 1, 1, False),
        (70, 1, 1, True),
        (70, 1, 0, True),  # one stray lapse may be luck
        (140, 2, 0, False),  # rare, but the lesson may be what prevents them
        (140, 2, 2, True),
        (140, 3, 3, False),
        (140, 14, 14, False),  # the lesson changes nothing, but this is no habit
    ],
)
def test_it_takes_30_sessions_and_40_for_each_lapse(project, sessions, without, shown, expected):
    assert is_archived(log(project, sessions, without=without, shown=shown)) == expected


def test_a_judge_that_never_reported_a_lapse_is_not_believed_and_the_user_is_told(project):
    assert not is_archived(log(project, 200))
    why = "the judge has not been seen to catch lapses"
    assert why in project.held()
    assert f"That looks like a habit, but {why}" in project.says("explain", "port")
    checks = project.findings()["port"]["checks"]
    assert why in checks["unproven"]
    assert checks["chance"]["redundant"] == 0


def test_a_judge_that_caught_only_other_lessons_lapses_takes_four_times_as_long(project):
    log(project, 20, without=10, path="lessons/lock.md")
    assert not is_archived(log(project, 119))
    assert "only of others, so it takes 120 sessions" in project.held()
    assert "of other lessons only" in log(project, 1).proposals()["archive", "port"]["body"]


@pytest.mark.parametrize("other", [{"judge_model": "b", "rubric": "2"}, {"judge_model": "a"}, {}])
def test_a_blind_judge_inherits_no_credit(project, other):
    log(project, 12, shown=12, judge_model="a", rubric="2")
    assert not is_archived(log(project, 130, **other))


def test_nor_does_it_by_judging_anothers_sessions_again(project):
    log(project, 5, shown=1, judge_model="a")
    again = [row | check(True) | {"judge_model": "b"} for row in project.rows(GRADES)]
    project.write_rows(GRADES, again, append=True)
    assert not is_archived(log(project, 60, judge_model="b"))


def test_our_first_rubric_shows_no_habit_but_counts_for_the_rest(project):
    log(project, 60, shown=1, **FIRST_RUBRIC)
    log(project, 20, without=18, path="lessons/lock.md", **FIRST_RUBRIC)
    later = [{"session_id": row["session_id"], "grader": "given"} for row in project.rows(GRADES)]
    project.write_rows(GRADES, [row | {"trajectory_grade": 1} for row in later], append=True)
    assert not is_archived(project)
    assert "the judge's earlier prompt" in project.held()
    assert project.findings()["lock"]["behaviour"] == "works"


def test_its_lapses_still_count_against_a_habit(project):
    log(project, 10, without=2, **FIRST_RUBRIC)
    assert not is_archived(log(project, 40, shown=4, grader="judge", rubric="2"))


def test_an_owners_grader_may_call_its_own_rubric_1(project):
    assert is_archived(log(project, 30, shown=1, rubric="1"))


@pytest.mark.parametrize(
    "later", [check(True), check(None), check(True, "/srv/agent/lessons/port.md")]
)
def test_a_later_row_does_not_clear_a_lapse(project, later):
    log(project, 40, without=1, shown=1)
    assert not is_archived(project.write_rows(GRADES, [{"session_id": "s1"} | later], append=True))


def test_nor_does_another_spelling_in_the_same_row(project):
    first, *rest = log(project, 40, without=1, shown=1).rows(GRADES)
    first["checks"] |= check(True, "/srv/agent/lessons/port.md")["checks"]
    assert not is_archived(project.write_rows(GRADES, [first, *rest]))
    assert project.json("session", "s1")["checks"][PORT]["followed"] is False


@pytest.mark.parametrize(("sessions", "without"), [(30, 0), (40, 1)])
def test_a_session_that_it_leaked_into_counts_only_if_it_lapsed(project, sessions, without):
    first, *_ = log(project, sessions, without=without, shown=1).rows(DROPOUT)
    leak = first | {"ts": first["ts"] + 60, "withheld": [], "matched": [{"path": PORT}]}
    assert not is_archived(project.write_rows(DROPOUT, [leak], append=True))


def test_a_lapse_counts_in_any_session_of_those_that_share_a_coin(repo):
    path = ".claude/rules/port.md"
    repo.write(path, "Inspect the port first.\n").commit()
    coins = log(repo, 40, shown=1, path=path).rows(DROPOUT)
    coins = [row | {"run": row["session_id"]} for row in coins]
    assert repo.write_rows(DROPOUT, coins).json("explain", path)["behaviour"] == "redundant"
    second = {"session_id": "second"}
    repo.write_rows(DROPOUT, [coins[0] | second | {"ts": coins[0]["ts"] + 60}], append=True)
    repo.write_rows(GRADES, [second | check(False, path)], append=True)
    assert repo.json("explain", path)["behaviour"] == "undecided"


def test_a_low_rate_of_withholding_still_leads_to_the_verdict(repo):
    record = judge({"port": HABIT})
    repo.simulate(900, Plant("port", 1), epsilon=0.05, record=record, grade=lambda session: None)
    assert is_archived(repo)


@given(st.integers(0, 500), st.integers(0, 500), st.integers(0, 500), st.integers(0, 500))
def test_whatever_the_counts_a_habit_lapses_seldom_and_is_likely(clean, lapses, kept, kept_lapses):
    habit = Habit(Tally(clean, clean + lapses), Tally(kept, kept + kept_lapses), clean)
    assert 0 <= habit.chance <= 1
    if habit.holds:
        assert habit.withheld.share > 0.95
        assert habit.chance >= 0.9 - 1e-9
