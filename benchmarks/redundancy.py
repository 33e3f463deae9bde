"""Counts the lessons that are ever archived as redundant, with `lifecycle apply` run every week."""

import argparse
import json
import os
import random
import subprocess
import tempfile
from collections import Counter
from datetime import timedelta
from pathlib import Path
from typing import NamedTuple

from click.testing import CliRunner

from benchmarks.simulation.workspace import MANIFEST, START
from benchmarks.simulation.world import PARTS, THINGS
from lifecycle.cli.main import cli
from lifecycle.workspace.config import load_config
from lifecycle.workspace.library import load_library
from lifecycle.workspace.policy import load_manifest, withholding_rate

LESSONS = 20
WEEKS = 12
SESSIONS_A_WEEK = 70
MATCH_RATE = 0.2
MEAN_GRADE = 0.6  # no lesson moves it, so only the checks can save a needed one
GRADE_NOISE = 0.15


class Kind(NamedTuple):
    """A lesson, and how the judge sees it."""

    unasked: float  # the share of sessions with no lapse
    asked: float
    catches: float  # the share of lapses that the judge reports
    invents: float = 0.0  # the share of clean sessions in which it reports one

    def __str__(self) -> str:
        judge = f"catches {self.catches:.0%}, invents {self.invents:.0%}"
        return f"{self.unasked:.0%} to {self.asked:.0%}, {judge}"


def habit(catches: float, invents: float = 0.0) -> Kind:
    return Kind(0.99, 0.99, catches, invents)


GOOD = 0.9  # the share of lapses that a good judge catches

# The kinds of one corpus take turns, and one judge checks them all.
CORPORA = {
    "90-good": [Kind(0.9, 1, GOOD)],
    "90-inventive": [Kind(0.9, 1, GOOD, invents=0.02)],
    "50-half": [Kind(0.5, 0.98, 0.5)],
    "70-half": [Kind(0.7, 0.98, 0.5)],
    "50-quarter": [Kind(0.5, 0.98, 0.25)],
    "70-quarter": [Kind(0.7, 0.98, 0.25)],
    "blind": [Kind(0.5, 0.98, 0), Kind(0.7, 0.98, 0)],
    "habits": [habit(GOOD)],
    "habits-made-sure": [Kind(0.99, 1, GOOD)],
    "habits-inventive": [habit(GOOD, invents=0.02)],
    "mixed": [habit(GOOD, invents=0.01), Kind(0.9, 1, GOOD, invents=0.01)],
    "mixed-quarter": [habit(0.25), Kind(0.7, 0.98, 0.25)],
    "blind-to-some": [Kind(0.5, 0.98, GOOD), Kind(0.5, 0.98, 0)],
}
# The settings for each rate of withholding. The last starts at 0.2, and lets the bot change it.
RATES = {
    "0.5": 'actions = ["archive"]\nrecorder.epsilon = 0.5',
    "0.2": 'actions = ["archive"]\nrecorder.epsilon = 0.2',
    "default": "",
}


class History:
    """A repository, and the sessions that an agent has in it."""

    def __init__(self, root: Path, kinds: list[Kind], settings: str, seed: str) -> None:
        self.root = root
        self.rng = random.Random(seed)
        self.kinds = {}
        self._append("config.toml", f"[lifecycle]\n{settings}\n")
        for number, (thing, part) in enumerate(zip(THINGS[:LESSONS], PARTS, strict=False)):
            path = f"lessons/{thing}.md"
            self.kinds[path] = kinds[number % len(kinds)]
            front = f'---\nmatch:\n  keywords: ["{thing} {part} rejected"]\nstatus: active\n---\n'
            self._append(path, f"{front}\n# {thing}\n\n## Rule\nInspect the {thing} {part}.\n")
        self._git("init", "--quiet", day=-1)
        self._commit(day=-1)

    def play(self, weeks: int) -> set[str]:
        """The lessons that were ever archived."""
        archived = set()
        for week in range(weeks):
            rates = self._rates()
            for number in range(week * SESSIONS_A_WEEK, (week + 1) * SESSIONS_A_WEEK):
                self._log_session(number, rates)
            self._commit(day=7 * week + 6.99)
            result = CliRunner().invoke(cli, ["--repo", str(self.root), "apply"])
            if result.exit_code:
                raise RuntimeError(result.output) from result.exception
            self._commit(day=7 * week + 6.999)
            archived |= self.kinds.keys() - self._rates().keys()
        return archived

    def _rates(self) -> dict[str, float]:
        """Of the active lessons, as the recorder would find them."""
        root = str(self.root)
        config = load_config(root)
        manifest = load_manifest(root, MANIFEST)
        lessons = [lesson for lesson in load_library(root, config).lessons if lesson.active]
        return {lesson.path: withholding_rate(lesson, config, manifest) for lesson in lessons}

    def _log_session(self, number: int, rates: dict[str, float]) -> None:
        rng = self.rng
        arms: dict[str, list[dict[str, object]]] = {"matched": [], "withheld": []}
        checks = {}
        for path, rate in rates.items():
            if rng.random() >= MATCH_RATE:
                continue
            kind = self.kinds[path]
            kept = rng.random() >= rate
            arms["matched" if kept else "withheld"].append(
                {"path": path, "effective_epsilon": rate}
            )
            lapsed = rng.random() >= (kind.asked if kept else kind.unasked)
            reported = rng.random() < (kind.catches if lapsed else kind.invents)
            checks[path] = {"relevant": True, "followed": not reported}
        start = START + timedelta(weeks=number / SESSIONS_A_WEEK)
        session = {"session_id": f"session-{number}"}
        recorder = {"harness": "simulated", "trials": []}  # the form of one that obeys the manifest
        coins = session | arms | recorder | {"ts": start.timestamp(), "epsilon": 0.2}
        grade = round(min(1, max(0, rng.gauss(MEAN_GRADE, GRADE_NOISE))), 2)
        row = session | {"trajectory_grade": grade, "checks": checks}
        self._append("state/lesson-dropout/log.jsonl", json.dumps(coins) + "\n")
        self._append("state/lesson-grades/log.jsonl", json.dumps(row) + "\n")

    def _append(self, path: str, text: str) -> None:
        (self.root / path).parent.mkdir(parents=True, exist_ok=True)
        with (self.root / path).open("a") as file:
            file.write(text)

    def _commit(self, day: float) -> None:
        self._git("add", "--all", day=day)
        self._git("commit", "--quiet", "--allow-empty", "--message", "Go on", day=day)

    def _git(self, *args: str, day: float) -> None:
        when = (START + timedelta(days=day)).isoformat(timespec="seconds")
        author = ["-c", "user.name=Simulation", "-c", "user.email=simulation@example.invalid"]
        subprocess.run(
            ["git", *author, "-c", "commit.gpgsign=false", *args],
            cwd=self.root,
            env=os.environ | {"GIT_AUTHOR_DATE": when, "GIT_COMMITTER_DATE": when},
            check=True,
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--corpora", nargs="+", choices=CORPORA, default=list(CORPORA))
    parser.add_argument("--rates", nargs="+", choices=RATES, default=list(RATES))
    parser.add_argument("--seeds", nargs="+", type=int, default=list(range(1000, 1010)))
    parser.add_argument("--weeks", type=int, default=WEEKS)
    args = parser.parse_args()
    for name in args.corpora:
        for rate in args.rates:
            lessons: Counter[Kind] = Counter()
            archived: Counter[Kind] = Counter()
            for seed in args.seeds:
                with tempfile.TemporaryDirectory() as root:
                    history = History(Path(root), CORPORA[name], RATES[rate], f"{name} {seed}")
                    gone = history.play(args.weeks)
                archived.update(history.kinds[path] for path in gone)
                lessons.update(history.kinds.values())
            for kind, total in lessons.items():
                print(f"{name:17} {rate:8} {kind!s:42} {archived[kind]} of {total}", flush=True)


if __name__ == "__main__":
    main()
