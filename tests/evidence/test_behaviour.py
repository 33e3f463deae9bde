"""Whether a lesson changes what the agent does, from simulated checks."""

import pytest

from tests.support.checks import HABIT, IGNORED, WORKS, judge, with_habits
from tests.support.repo import RECORDS, Plant, sign_of

THREE_KINDS = {"lock": WORKS, "port": HABIT, "disk": IGNORED}


def behaviours(repo):
    return {name: finding["behaviour"] for name, finding in repo.findings().items()}


@pytest.mark.parametrize("error", [0, 0.1, 0.2])
def test_each_kind_of_lesson_is_told_apart_by_a_judge_that_misses_lapses(repo, error):
    with_habits(repo, THREE_KINDS, sessions=900, record=judge(THREE_KINDS, error=error))
    assert behaviours(repo) == {"lock": "works", "port": "redundant", "disk": "ignored"}


def test_thirty_matches_show_that_a_lesson_works(repo):
    finding = with_habits(repo, {"lock": WORKS}, sessions=30, rate=1).findings()["lock"]
    assert (finding["behaviour"], finding["verdict"]) == ("works", "undecided")


def test_a_few_checks_decide_nothing_and_none_give_no_verdict_at_all(repo):
    with_habits(repo.lesson("unseen"), {"port": (1, 1)}, sessions=12, rate=1)
    assert behaviours(repo) == {"port": "undecided", "unseen": None}


def test_an_ignored_lesson_is_named_and_not_edited(repo):
    plan = with_habits(repo, {"disk": IGNORED}).json("plan")
    assert (plan["ignored"], plan["proposals"]) == (["lessons/disk.md"], [])
    assert "Ignored, even when shown - `lessons/disk.md`: followed in" in repo.says("plan")


def test_a_rule_that_did_not_apply_was_not_followed(repo):
    checks = {"lessons/port.md": {"relevant": False, "followed": True}}
    with_habits(repo, {"port": HABIT}, record=lambda session: {"checks": checks})
    finding = repo.findings()["port"]
    assert finding["checks"]["followed_withheld"] == {"yes": 0, "sessions": 0}
    assert finding["behaviour"] == "undecided"


def test_a_lesson_that_leaks_into_its_withheld_arm_is_not_called_redundant(repo):
    with_habits(repo, {"port": HABIT}, form="hook")
    assert behaviours(repo) == {"port": "redundant"}
    late = [
        {"ts": line["ts"] + 60, "session_id": line["session_id"], "lessons": line["withheld"]}
        for line in repo.rows("state/lesson-dropout/log.jsonl")[::2]
        if line["withheld"]
    ]
    finding = repo.write_rows("state/lesson-trajectories/late.jsonl", late).findings()["port"]
    assert finding["behaviour"] == "undecided"
    assert "it leaked into" in finding["checks"]["doubt"]


def test_checks_that_go_missing_in_one_arm_are_not_compared(repo):
    fair = judge({"port": HABIT})

    def loses_the_withheld(session):
        return {} if session.withheld and session.rng.random() < 0.7 else fair(session)

    finding = with_habits(repo, {"port": HABIT}, sessions=600, record=loses_the_withheld).findings()
    assert finding["port"]["behaviour"] == "undecided"
    assert "checks are missing for" in finding["port"]["checks"]["doubt"]


def test_a_rewritten_lesson_starts_again(repo):
    assert behaviours(with_habits(repo, {"port": HABIT})) == {"port": "redundant"}
    repo.lesson("port", rule="Quite another thing is to be done from today on.").commit()
    assert behaviours(repo) == {"port": "undecided"}


def test_a_new_judge_and_a_new_rate_together_do_not_pass_for_an_effect(repo):
    """A plain comparison would: most kept sessions had the mild judge."""

    def judged_by(model, followed, grade):
        checks = judge({"port": (followed, followed)}, error=0, rubric="1", judge_model=model)
        return {"record": checks, "grade": lambda session: grade + session.rng.gauss(0, 0.03)}

    plant = Plant("port", 0.5)
    repo.simulate(300, plant, epsilon=0.1, **judged_by("mild", 0.9, 0.8))
    repo.simulate(300, plant, epsilon=0.9, **judged_by("harsh", 0.3, 0.4))
    finding = repo.findings()["port"]
    assert finding["behaviour"] == "undecided"
    assert abs(finding["causal"]["delta"]) < 0.02
    assert abs(finding["observational"]["delta"]) < 0.02


@pytest.mark.parametrize("grade", [None, 1])
def test_checks_need_no_useful_grade(repo, grade):
    with_habits(repo, {"port": HABIT}, grade=lambda session: grade)
    assert repo.proposals()["archive", "port"]["basis"] == "redundant"


def test_checks_find_their_lesson_under_any_spelling_of_its_path(repo):
    clean = with_habits(repo, {"port": HABIT}).findings()["port"]["checks"]
    repo.replace(RECORDS, "lessons/port.md", "C:\\\\agent\\\\Lessons\\\\Port.md")
    assert repo.findings()["port"]["checks"] == clean


def test_malformed_checks_are_named_by_line_and_cost_no_grade(harmful):
    rows = harmful.rows(RECORDS)
    rows[2] |= {"checks": ["lessons/db/lock.md"]}
    rows[4] |= {"usage": {"calls": -1}}
    problems = harmful.write_rows(RECORDS, rows).problems()
    assert f"{RECORDS}:3` was skipped: `'checks' should have the form" in problems
    assert f"{RECORDS}:5` was skipped: `'usage.calls' should be a count" in problems
    assert harmful.json("report")["data"]["graded"] == len(rows)
    assert f"{RECORDS}:3` was skipped" in harmful.says("explain", "lock")


@pytest.mark.parametrize(
    ("form", "verdict", "doubt"),
    [("ours", "works", None), ("core", "undecided", "most of its matches are off topic")],
)
def test_off_topic_matches_do_not_make_a_lesson_look_redundant(repo, form, verdict, doubt):
    """Where a judge wrongly takes a rule to apply, the agent seems to obey it in both arms.

    Only our own logs say which keyword matched.
    """

    def habit(session):
        return WORKS if "port" in session.present else (1, 1)

    repo.lesson("port", [sign_of("port"), "error"])
    record = judge({"port": habit}, error=0.15)
    plant = Plant("port", 0.05)
    repo.simulate(900, plant, form=form, epsilon=0.5, common={"error": 0.6}, record=record)
    finding = repo.findings()["port"]
    assert (finding["behaviour"], finding["checks"]["doubt"]) == (verdict, doubt)
