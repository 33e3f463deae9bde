"""Effects on usage, and on the dimensions that a lesson is not judged by."""

import csv
import random

import pytest

from tests.support.repo import DROPOUT, RECORDS, START, Plant


def usage(factor):
    def record(session):
        size = session.rng.lognormvariate(0, 0.5) * (factor if "lock" in session.kept else 1)
        return {"usage": {"tokens": round(50_000 * size), "calls": round(40 * size)}}

    return record


@pytest.fixture
def cheaper(repo):
    return repo.simulate(900, Plant("lock", 0.5), Plant("port", 0.5), record=usage(0.6))


def test_usage_is_a_relative_change_with_its_interval(cheaper):
    findings = cheaper.findings()
    for name in ("tokens", "calls"):
        cut, none = findings["lock"]["usage"][name], findings["port"]["usage"][name]
        assert cut["low"] < -0.4 < cut["high"] < -0.25
        assert none["low"] < 0 < none["high"]


@pytest.mark.parametrize("command", ["plan", "report"])
def test_a_lesson_that_clearly_moves_usage_is_named(cheaper, command):
    named = [(item["lesson"], item["metric"]) for item in cheaper.json(command)["other_effects"]]
    assert sorted(named) == [("lessons/lock.md", "calls"), ("lessons/lock.md", "tokens")]
    assert "`lessons/lock.md` changes a session's tool calls by -" in cheaper.says(command)


@pytest.mark.parametrize("factor", [0.3, 3])
def test_usage_alone_never_archives_or_expands(repo, factor):
    repo.lesson("lock", detection='- It says "the lock wait timed out"')
    plan = repo.simulate(900, Plant("lock", 0.2), record=usage(factor)).json("plan")
    assert len(plan["other_effects"]) == 2
    assert (plan["proposals"], plan["held_back"]) == ([], [])


def test_without_usage_there_is_no_figure(harmful):
    assert harmful.findings()["db/lock"]["usage"] is None


def test_a_lesson_that_clearly_moves_another_dimension_is_named(repo):
    def record(session):
        return {"grades": {"harm": 0.7 - 0.1 * bool(session.kept) + session.rng.gauss(0, 0.05)}}

    repo.simulate(600, Plant("lock", 0.4), record=record)
    assert "`lessons/lock.md` worsens the `harm` grade: -0.09" in repo.says("plan")


def test_real_runs_with_learned_guidelines_show_fewer_calls_and_no_more_success(repo, outside_data):
    with (outside_data / "guidance-altk-evolve.csv").open() as file:
        runs = [run for run in csv.DictReader(file) if run["arm"] in ("none", "guidelines")]
    random.Random(0).shuffle(runs)
    coins, records = [], []
    for number, run in enumerate(runs):
        arms = {"withheld": [], "matched": []}
        arms["withheld" if run["arm"] == "none" else "matched"] = [{"path": "lessons/guide.md"}]
        coins.append({"ts": START + 3600 * number, "session_id": number, "epsilon": 0.5, **arms})
        records.append(
            {
                "session_id": number,
                "trajectory_grade": run["passed"],
                "recommended_category": run["task"],
                "usage": {"calls": run["calls"] or None},
            }
        )
    repo.lesson("guide").commit().write_rows(DROPOUT, coins).write_rows(RECORDS, records)
    finding = repo.findings()["guide"]
    calls = finding["usage"]["calls"]
    assert calls["low"] < -0.48 < calls["high"] < -0.3
    assert finding["causal"]["low"] < 0 < finding["causal"]["high"]
    assert repo.proposals() == {}
