"""First coins, joins, and the data-quality gate."""

import random
from collections import Counter

import pytest

from lifecycle.workspace.load import load_workspace
from lifecycle.workspace.times import Window
from tests.support.repo import DROPOUT, RECORDS, START, Plant

LOCK = [{"path": "/srv/a/lessons/lock.md"}]


def load(repo):
    return load_workspace(str(repo.root), Window())


@pytest.mark.parametrize(
    ("withheld_at", "quiet_at", "injected_at", "expected"),
    [
        ([100], [140], [140], (False, 0.2, True)),  # withheld first, and leaked in
        ([140], [100], [100.001], (True, 0.2, True)),  # a later flip is no coin
        ([100], [], [100], (False, 0.2, True)),  # dropout first on a tie
        ([], [100], [111], (True, 0.0, True)),  # too long after any flip
    ],
)
def test_the_first_mention_is_the_coin(repo, withheld_at, quiet_at, injected_at, expected):
    lines = [
        {"ts": ts, "session_id": "s", "epsilon": 0.2, "withheld": LOCK * (ts in withheld_at)}
        for ts in quiet_at + withheld_at
    ]
    repo.lesson("lock").write_rows(DROPOUT, lines)
    repo.write_rows(
        "state/lesson-trajectories/a.jsonl",
        [{"ts": ts, "session_id": "s", "lessons": LOCK} for ts in injected_at],
    )
    matches = load(repo).matches
    assert list(zip(matches.kept, matches.epsilon, matches.shown, strict=True)) == [expected]


def test_an_entry_has_its_own_rate(repo):
    entry = LOCK[0] | {"effective_epsilon": 0.05}
    repo.lesson("lock").write_rows(
        DROPOUT, [{"ts": 1, "session_id": "s", "epsilon": 0.2, "withheld": [], "matched": [entry]}]
    )
    assert list(load(repo).matches.epsilon) == [0.05]


def test_without_the_trajectory_log_the_hook_has_no_coins(repo):
    repo.simulate(300, Plant("lock", 0.5, -0.2), form="hook").git(
        "rm", "-rq", "state/lesson-trajectories"
    )
    assert repo.findings()["lock"]["withheld"] == 0
    assert "kept arm is invisible" in repo.problems()


def test_grades_join_in_three_ways_and_the_main_file_wins(repo):
    ids = [
        "a1111111-1",
        "b1111111-1",
        "c1111111-1",
        "d1111111-1",
        "e1111111-1",
        "e1111111-2",
        "f1111111-1",
    ]
    repo.write_rows(
        DROPOUT,
        [
            {"ts": n, "session_id": i, "epsilon": 0.2, "withheld": [], "matched": []}
            for n, i in enumerate(ids)
        ],
    )
    repo.write_rows(
        "state/sessions/session-records-archive-1.jsonl",
        [{"session_id": ids[0], "trajectory_grade": 0.9}],
    )
    rows = [
        {"session_id": ids[0], "trajectory_grade": 0.1},
        {"session_id": "r1", "trajectory_path": f"/x/{ids[1]}.jsonl", "trajectory_grade": 0.2},
        {"session_id": "r2", "trajectory_path": f"/x/{ids[1]}.jsonl", "trajectory_grade": None},
        {
            "session_id": "r3",
            "trajectory_path": f"/x/{ids[2]}/conversation.jsonl",
            "trajectory_grade": 0.3,
        },
        {"session_id": "r4", "session_name": "d1111111", "trajectory_grade": 0.4},
        {"session_id": "r5", "session_name": "e1111111", "trajectory_grade": 0.5},
        {"session_id": ids[6], "duplicate_of": "r1", "trajectory_grade": 0.6},
    ]
    sessions = load(repo.write_rows(RECORDS, rows)).sessions
    grades = {
        i: grade
        for i, grade in zip(sessions.ids, sessions.grades["grade"], strict=True)
        if grade >= 0 and i in ids
    }
    assert grades == dict(zip(ids, [0.1, 0.2, 0.3, 0.4], strict=False))


def test_other_places_and_grade_fields_can_be_set(harmful):
    harmful.git("mv", "state/lesson-dropout", "coins")
    harmful.write("grades.jsonl", harmful.read(RECORDS).replace("trajectory_grade", "score"))
    harmful.configure('dropout_dir = "coins"\nrecords = ["grades.jsonl"]\ngrade = "score"')
    assert list(harmful.proposals()) == [("archive", "db/lock")]


def test_windows_are_counted_from_the_newest_session(harmful):
    assert harmful.json("report", "--since=7d")["data"]["sessions"] == pytest.approx(150, abs=1)
    assert harmful.json("report", "--since=2026-03-09", "--until=2026-03-15")["data"][
        "sessions"
    ] == pytest.approx(150, abs=1)


def test_constant_grades_stop_the_run(repo):
    repo.simulate(100, Plant("lock"), grade=lambda _: 0.5)
    assert "Every grade is the same" in repo.says("plan", code=1)


@pytest.mark.parametrize("renamed", [lambda day: day > 14, lambda day: day < 14])
def test_a_renamed_grade_field_stops_the_run(repo, renamed):
    repo.simulate(
        200,
        Plant("lock"),
        record=lambda s: {"trajectory_grade": None, "score": 0.4} if renamed(s.day) else {},
    )
    assert "no `trajectory_grade`, but do have `score`" in repo.says("plan", code=1)


def test_grades_that_are_merely_late_do_not(repo):
    repo.simulate(200, Plant("lock"), grade=lambda s: None if s.day > 20 else s.grade)
    assert "The newest" in repo.problems()


def test_grades_missing_in_one_arm_are_not_acted_on(repo):
    repo.simulate(
        1200,
        Plant("lock", 0.4, -0.2),
        grade=lambda s: None if s.withheld and s.rng.random() < 0.7 else abs(s.grade),
    )
    assert not repo.proposals()
    assert "grades are missing" in repo.problems()


def test_a_sample_ratio_mismatch_is_not_acted_on_but_spares_other_lessons(repo):
    repo.simulate(1200, Plant("sound", 0.3, -0.2)).simulate(
        600, Plant("odd", 0.5, -0.2), epsilon=0.6, line=lambda _: {"epsilon": 0.2}
    )
    assert list(repo.proposals()) == [("archive", "sound")]
    assert "sample ratio mismatch" in repo.held()


def test_grades_that_do_not_join_are_explained(repo):
    repo.simulate(
        200,
        Plant("lock"),
        record=lambda s: {"session_id": str(s.rng.random())} if s.rng.random() < 0.8 else {},
    )
    assert "% of logged sessions join no record" in repo.problems()
    assert "`session_id` is random" in repo.problems()


@pytest.mark.parametrize(
    ("failing", "named"),
    [
        (lambda s: s.category == "code", "harness `code`"),
        (lambda s: 3 < s.day < 4, "day `2026-03-05`"),
    ],
)
def test_a_grader_that_fails_with_one_value_is_reported(repo, failing, named):
    repo.simulate(
        900,
        Plant("lock"),
        grade=lambda s: 0.1 if failing(s) else s.grade,
        record=lambda s: {"harness": s.category},
    )
    assert f"for {named} are exactly 0.1" in repo.problems()


def test_clones_conflicts_and_broken_lines_are_counted_and_change_no_verdict(harmful):
    clean, rows = harmful.findings(), harmful.rows(RECORDS)
    harmful.write_rows(RECORDS, [rows[0] | {"trajectory_grade": 0.01}, *rows * 5])
    harmful.write(DROPOUT, harmful.read(DROPOUT) + '<<<<<<< HEAD\n{"ts": 17, "sess\n', append=True)
    report = harmful.json("report")
    assert harmful.findings() == clean
    assert report["data"]["rows"] == {
        "read": 4203,
        "used": 1800,
        "dropped": {"broken": 2, "conflicting": 1, "duplicate": 2400},
    }
    for named in (
        f"{DROPOUT}:1201` was skipped: it is a merge marker",
        f"{DROPOUT}:1202",
        f"{RECORDS}:1` was skipped",
    ):
        assert named in harmful.problems()


def test_mostly_broken_logs_block_every_proposal(harmful):
    assert not harmful.write(DROPOUT, "garbage\n" * 500, append=True).proposals()
    assert "rows are broken" in harmful.held()


def test_stale_logs_are_said_at_the_top(harmful):
    harmful.day += 40
    assert harmful.commit().says("plan").startswith("! The logs are stale")


def test_no_logs_is_no_error_and_still_checks_keywords(repo):
    repo.lesson("style", ["conventional commits", "error"]).write(
        "CLAUDE.md", "We use Conventional Commits."
    )
    said = repo.says("plan")
    assert "confounded" not in said  # no runtime matches CLAUDE.md
    assert "`error` is over-broad" in said
    assert "lifecycle init" in said


def test_grades_on_another_scale_are_not_acted_on(repo):
    repo.simulate(600, Plant("lock", 0.4, -0.2), grade=lambda s: round(max(0, s.grade) * 3))
    assert not repo.proposals()
    assert "Grades must run from 0 to 1" in repo.problems()


@pytest.mark.parametrize("seed", range(3))
def test_counts_equal_the_true_first_coins_of_a_hook_that_flips_at_every_event(repo, seed):
    rng = random.Random(seed)
    names = ["lock", "port", "lag"]
    truth = Counter()
    dropout, trajectories, records = [], [], []
    for session in range(200):
        first_coins = {}
        shown = set()
        for event in range(4):
            head = {"ts": START + 3600 * session + 60 * event, "session_id": f"s{session}"}
            arms = {"kept": [], "withheld": []}
            for name in names:
                if name in shown or rng.random() > 0.3:
                    continue
                arm = "withheld" if rng.random() < 0.3 else "kept"
                arms[arm].append({"path": f"/srv/agent/lessons/{name}.md"})
                first_coins.setdefault(name, arm)
                if arm == "kept":
                    shown.add(name)
            if arms["kept"] or arms["withheld"]:
                dropout.append(head | {"epsilon": 0.3, "withheld": arms["withheld"]})
            if arms["kept"]:
                trajectories.append(head | {"lessons": arms["kept"]})
        if rng.random() < 0.9:
            records.append({"session_id": f"s{session}", "trajectory_grade": rng.random()})
            truth.update(first_coins.items())
    for name in names:
        repo.lesson(name)
    repo.write_rows(DROPOUT, dropout).write_rows(RECORDS, records)
    findings = repo.write_rows("state/lesson-trajectories/a.jsonl", trajectories).findings()
    assert {(name, arm): findings[name][arm] for name, arm in truth} == truth


def test_twenty_broken_lines_are_named_in_all_and_every_one_is_counted(repo):
    for folder in ("lesson-dropout", "lesson-trajectories", "lesson-grades"):
        repo.write(f"state/{folder}/a.jsonl", "{\n" * 25)
    ledger = load_workspace(str(repo.root), Window()).ledger
    assert sum("was skipped" in problem.message for problem in ledger.problems) == 20
    assert (ledger.read, ledger.dropped["broken"]) == (75, 75)
