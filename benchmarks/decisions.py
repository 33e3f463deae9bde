"""Plays the bot and its rivals in simulated worlds, accepting all their proposals every week."""

import argparse
import json
import subprocess
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import partial
from pathlib import Path

from benchmarks.simulation.judge import LEAST_EFFECT, Edits, Judge, Score
from benchmarks.simulation.rivals import RULES, rival_edits
from benchmarks.simulation.workspace import Workspace
from benchmarks.simulation.world import WORLDS, Simulation, World

BOT = "lifecycle"


def lifecycle(root: Path, *args: str) -> str:
    return subprocess.run(
        [sys.executable, "-m", "lifecycle", *args],
        cwd=root,
        check=True,
        stdout=subprocess.PIPE,
        text=True,
    ).stdout


def make(world: World, seed: int, root: Path) -> Simulation:
    """A whole history in which nobody edits a lesson."""
    simulation = Simulation(world, seed)
    workspace = Workspace(root, simulation)
    for week in range(world.weeks):
        workspace.record(simulation.run_week(week))
    workspace.commit("Log the sessions", day=7 * world.weeks)
    return simulation


def play(world: World, player: str, seed: int) -> tuple[Score, float]:
    """The score, and the mean grade while playing.

    Rivals get the hook that their users run, not our recorder.
    """
    simulation = Simulation(
        replace(world, recorder="hook") if player != BOT and world.recorder == "ours" else world,
        seed,
    )
    weeks: list[Edits] = []
    with tempfile.TemporaryDirectory() as scratch:
        workspace = Workspace(Path(scratch, "workspace"), simulation) if player == BOT else None
        for week in range(world.weeks):
            sessions = simulation.run_week(week)
            if workspace:
                workspace.record(sessions)
                workspace.commit(f"Log week {week + 1}", day=7 * week + 6.999)
                lifecycle(workspace.root, "apply")
                weeks.append(workspace.read_edits())
                simulation.withhold = workspace.read_withholding()
                workspace.commit(f"Accept the proposals of week {week + 1}", day=7 * week + 7)
            else:
                weeks.append(rival_edits(player, simulation))
            for index, keywords in weeks[-1].items():
                simulation.keywords[index] = keywords
    grades = [session.grade for session in simulation.past if session.grade is not None]
    return Judge(simulation).score(weeks), sum(grades) / len(grades)


def audit(world: World, seed: int) -> dict[str, tuple[int, int]]:
    """How often each kind of figure is right, of how many, on a history with no edits."""
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch, "workspace")
        truth = {lesson.path: lesson for lesson in make(world, seed, root).lessons}
        report, bundles = (
            json.loads(lifecycle(root, command, "--format=json"))
            for command in ("report", "bundles")
        )
    # A lesson with a broad keyword has two effects, and so no one truth to cover.
    measured = [
        (item["causal"], truth[item["path"]]) for item in report["lessons"] if item["causal"]
    ]
    whole = report["ensemble"]
    checks = {
        "intervals that cover": [
            c["low"] <= true.on_topic <= c["high"] for c, true in measured if not true.common
        ],
        "bundled lessons that help": [
            truth[p].on_topic >= LEAST_EFFECT for own in bundles["bundles"].values() for p in own
        ],
        "ensemble intervals that cover zero": [whole["low"] <= 0 <= whole["high"]] if whole else [],
        "no-helpful-lesson shown": [
            any(item["signal"] == "no-helpful-lesson" for item in report["plateau"])
        ],
    }
    return {name: (sum(results), len(results)) for name, results in checks.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("worlds", nargs="+", choices=WORLDS)
    parser.add_argument("--players", nargs="+", choices=[BOT, *RULES], default=[BOT, *RULES])
    parser.add_argument("--seeds", nargs="+", type=int, default=list(range(8)))
    parser.add_argument(
        "--audit", action="store_true", help="check intervals, bundles and signals instead"
    )
    args = parser.parse_args()
    with ProcessPoolExecutor() as pool:
        for name in args.worlds:
            if args.audit:
                audits = list(pool.map(partial(audit, WORLDS[name]), args.seeds))
                for check in audits[0]:
                    right, made = map(sum, zip(*(own[check] for own in audits), strict=True))
                    print(f"{name:14} {check:36} {right} of {made}", flush=True)
                continue
            for player in args.players:
                score, grade = Score(), 0.0
                for own, mean in pool.map(partial(play, WORLDS[name], player), args.seeds):
                    score.add(own, 1 / len(args.seeds))
                    grade += mean / len(args.seeds)
                print(
                    f"{name:14} {player:14} gain {score.gain.total():+.3f}"
                    f"  wrong {score.wrong.total():.2f}/{score.made.total():.2f}"
                    f"  archives wrong {score.wrong['archive']:.2f}/{score.made['archive']:.2f}"
                    f"  expansions {score.made['expand']:.2f}  helpful archived "
                    f"{score.helpful_archived:.2f}"
                    "  stray "
                    f"{score.keywords_stray:.1f}/{score.keywords_added:.1f}"
                    f"  mean grade {grade:.3f}  waste removed {score.waste_removed:.0%}",
                    flush=True,
                )


if __name__ == "__main__":
    main()
