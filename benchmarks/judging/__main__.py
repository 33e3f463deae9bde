"""Writes the judge's prompts for runs with known outcomes, and scores a model's answers.

RUNS has a line for each run: `source`, `passed`, `old_grade`, `harness`, the path of its
`transcript`, and under `rules` the name of a set in rules.py, if one suits it.
Each prompt goes to FOLDER/NAME.prompt, and its answer is read from FOLDER/NAME.answer.
"""

import argparse
import json
import shlex
from collections import Counter, defaultdict
from pathlib import Path

import numpy as np
from scipy.stats import mannwhitneyu

from benchmarks.judging.pairs import PAIRS
from benchmarks.judging.rules import RULES
from lifecycle.errors import LifecycleError
from lifecycle.harnesses.registry import read_conduct
from lifecycle.recorder.judge import rubric
from lifecycle.recorder.judge.backlog import Transcript
from lifecycle.recorder.judge.blinding import blinded
from lifecycle.recorder.judge.command import Command, ask
from lifecycle.workspace.session_ids import digest

RESAMPLES = 2000
SECONDS = 180


class Exchange:
    """Prompts are named by their hash, which tells a model nothing."""

    def __init__(self, folder, command):
        self.folder = folder
        self.command = command
        self.failures = Counter()

    def answer(self, prompt, read):
        path = self.folder / f"{digest(prompt).hex()[:8]}.prompt"
        path.write_text(prompt, errors="replace")
        stored = path.with_suffix(".answer")
        try:
            if self.command and not stored.exists():
                command = Command(shlex.split(self.command), folder=".")
                stored.write_text(ask(command, prompt, seconds=SECONDS).text)
            return read(stored.read_text())
        except FileNotFoundError:
            self.failures["unanswered"] += 1
        except LifecycleError:
            self.failures["unreadable"] += 1
        return None

    def grade(self, steps):
        graded = self.answer(rubric.grade_prompt(blinded(steps, [], "/app")), rubric.read_grade)
        return graded and graded.grade

    def checks(self, steps, lessons):
        prompt = rubric.check_prompt(blinded(steps, lessons, "/app"), lessons)
        return self.answer(prompt, lambda text: rubric.read_checks(text, lessons))


def auc(passed, failed):
    return mannwhitneyu(passed, failed).statistic / len(passed) / len(failed)


def auc_with_interval(rows):
    passed, failed = ([grade for grade, outcome in rows if outcome == arm] for arm in (True, False))
    rng = np.random.default_rng(0)
    resampled = [
        auc(rng.choice(passed, len(passed)), rng.choice(failed, len(failed)))
        for _ in range(RESAMPLES)
    ]
    low, high = np.quantile(resampled, [0.025, 0.975])
    return f"{auc(passed, failed):.2f} ({low:.2f} to {high:.2f})"


def score_grades(runs, exchange):
    by_source = defaultdict(list)
    for run in runs:
        grade = exchange.grade(run["steps"])
        if grade is not None:
            by_source[run["source"]].append((grade, run["old_grade"], bool(run["passed"])))
    for source, rows in by_source.items():
        new = auc_with_interval([(grade, passed) for grade, _, passed in rows])
        old = auc_with_interval([(grade, passed) for _, grade, passed in rows])
        print(f"{source}: {len(rows)} runs, AUC {new}; the old grade's {old}")


def score_checks(runs, exchange):
    tallies = defaultdict(Counter)
    for run in runs:
        rules = RULES.get(run.get("rules"), [])
        answers = exchange.checks(run["steps"], [rule.lesson for rule in rules]) if rules else None
        for lesson, occasions in rules if answers else ():
            check = answers[lesson.path].check
            truth = occasions(run["steps"])
            outcome = Counter(asked=1, relevance_right=check.relevant == bool(truth))
            is_a_tie = 2 * sum(truth) == len(truth)
            if check.relevant and not is_a_tie:
                followed = 2 * sum(truth) > len(truth)
                outcome.update(applied=1, truly_followed=followed, unsure=check.followed is None)
                outcome.update(followed_right=check.followed == followed)
            tallies[lesson.title].update(outcome)
            tallies["All"].update(outcome)
    for title, tally in sorted(tallies.items()):
        print(f"{title}: " + ", ".join(f"{name} {int(times)}" for name, times in tally.items()))


def score_pairs(exchange):
    for name, sessions in PAIRS.items():
        better, worse = map(exchange.grade, sessions)
        print(f"{name}: {better} / {worse}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("runs", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--command", help="a judge, to answer the prompts that have no answer yet")
    args = parser.parse_args()
    args.folder.mkdir(exist_ok=True)
    runs = [json.loads(line) for line in args.runs.read_text().splitlines()]
    for run in runs:
        run["steps"] = read_conduct(Transcript(run["harness"], run["transcript"])).steps
    exchange = Exchange(args.folder, args.command)
    score_grades(runs, exchange)
    score_checks(runs, exchange)
    score_pairs(exchange)
    print(f"Prompts with no good answer: {dict(exchange.failures)}")


if __name__ == "__main__":
    main()
