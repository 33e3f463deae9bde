"""Sessions that share a process share a coin, and count as one."""

import random

from tests.support.checks import HABIT, WORKS
from tests.support.natives import PLAIN, log_runs, with_natives
from tests.support.repo import Repo


def by_run(seed, effect=0.0):
    """Each run has luck of its own, as one day's work has."""

    def grade(rng, run, kept):
        luck = random.Random(f"{seed} {run}").gauss(0, 0.1)
        return min(1, max(0, 0.5 + luck + rng.gauss(0, 0.03) + effect * (PLAIN in kept)))

    return grade


def test_intervals_cover_no_effect_as_often_as_they_should(tmp_path):
    rules = [f".claude/rules/{number}.md" for number in range(8)]
    covered = []
    for seed in range(12):
        repo = Repo(tmp_path / str(seed))
        for rule in rules:
            repo.write(rule, f"Do as in {rule}.\n")
        habits = dict.fromkeys(rules, WORKS)
        log_runs(repo.commit(), habits, 24, sessions_in_a_run=15, seed=seed, grade=by_run(seed))
        report = repo.json("report")
        assert report["data"]["problems"] == []
        for finding in report["lessons"]:
            assert (finding["kept"] + finding["withheld"], finding["flags"]) == (
                24,
                ["high-match-rate"],
            )
            covered.append(finding["causal"]["low"] < 0 < finding["causal"]["high"])
    assert sum(covered) / len(covered) > 0.9


def test_a_real_effect_is_found_at_its_size(repo):
    with_natives(repo).commit()
    log_runs(repo, {PLAIN: WORKS}, 60, sessions_in_a_run=5, grade=by_run(0, -0.2))
    effect = repo.json("explain", PLAIN)["causal"]
    assert effect["low"] < -0.2 < effect["high"] < -0.1


def test_a_few_long_runs_settle_no_behaviour(repo):
    log_runs(with_natives(repo).commit(), {PLAIN: HABIT}, 6, sessions_in_a_run=50)
    finding = repo.json("explain", PLAIN)
    arms = [finding["checks"][arm]["sessions"] for arm in ("followed_kept", "followed_withheld")]
    assert (sum(arms), finding["behaviour"]) == (6, "undecided")
