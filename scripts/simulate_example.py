"""Rebuilds the example's simulated logs, grades, checks and journals from a seed."""

import json
import random
import shutil
import sys
from collections import defaultdict
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import NamedTuple

from lifecycle.evidence.keywords.words import quoted_signals
from lifecycle.workspace.config import load_config
from lifecycle.workspace.lesson import Lesson
from lifecycle.workspace.library import load_library
from lifecycle.workspace.matcher import keyword_matches

SEED = 1
SESSIONS = 1600
JOURNALS = 300  # of the latest sessions
DAYS = 84
START = datetime(2026, 10, 9, tzinfo=UTC)
EPSILON = 0.5
CATEGORIES = {"code": 0.6, "infrastructure": 0.56, "triage": 0.52}  # with their mean grades
GRADE_NOISE = 0.09
RELEVANCE_ERROR = 0.04
MISSED_LAPSES = 0.1  # by the judge, which invents none
USUAL_CALLS = 30
CALLS_NOISE = 0.4  # of their logarithm
JOURNAL_RECALL = 0.9
BROAD_KEYWORD = "error"
BROAD_RATE = 0.42
OFF_TOPIC_EFFECT = -0.03
SENTENCES = (
    "Ran into `{}` halfway through.",
    "The log showed `{}`.",
    "Stopped at `{}` and looked closer.",
)
NOTICE = (
    "Everything here is simulated, by `uv run python scripts/simulate_example.py`. No agent ran."
)


class Truth(NamedTuple):
    rate: float = 0.025  # at which the lesson's situation comes up
    difficulty: float = 0.0  # what the situation does to the grade,
    effect: float = 0.0  # and what showing the lesson then does
    calls: float = 1.0  # the factor by which showing it changes them
    # How often the agent does what it says.
    unasked: float = 0.4
    asked: float = 0.9


PLANTED = {
    "testing/retry-flaky-tests.md": Truth(0.12, effect=-0.13, unasked=0.2),
    "python/locked-installs.md": Truth(0.16, difficulty=-0.04, effect=0.16),
    "git/resolve-conflicts.md": Truth(0.14, difficulty=-0.25, effect=0.12, calls=0.6),
    "testing/rerun-after-a-fix.md": Truth(0.18, unasked=1, asked=1),
}


@dataclass
class Session:
    category: str
    grade: float
    calls: float
    seen: list[str]  # the signs in its text
    arms: dict[str, list[dict[str, object]]] = field(default_factory=dict)
    checks: dict[str, dict[str, bool | None]] = field(default_factory=dict)


def truth_of(lesson: Lesson) -> Truth:
    return PLANTED.get(lesson.key, Truth())


def signs(lesson: Lesson) -> list[str]:
    """The ways in which a lesson's situation shows."""
    return sorted({*map(str.lower, lesson.keywords), *quoted_signals(lesson)} - {BROAD_KEYWORD})


def simulate(lessons: list[Lesson], rng: random.Random) -> Session:
    category = rng.choice(list(CATEGORIES))
    present = [lesson for lesson in lessons if rng.random() < truth_of(lesson).rate]
    seen = [rng.choice(signs(lesson)) for lesson in present]
    if rng.random() < BROAD_RATE:
        seen.append(BROAD_KEYWORD)
    difficulty = sum(truth_of(lesson).difficulty for lesson in present)
    session = Session(
        category,
        grade=CATEGORIES[category] + difficulty + rng.gauss(0, GRADE_NOISE),
        calls=USUAL_CALLS * rng.lognormvariate(0, CALLS_NOISE),
        seen=seen,
        arms={"withheld": [], "matched": []},
    )
    for lesson in lessons:
        fired = [word for word in lesson.keywords if keyword_matches(word, "\n".join(seen))]
        if fired:
            flip(session, lesson, fired, rng, applies=lesson in present)
    return session


def flip(
    session: Session, lesson: Lesson, fired: list[str], rng: random.Random, *, applies: bool
) -> None:
    truth = truth_of(lesson)
    rate = 0 if lesson.targets else EPSILON
    kept = rng.random() >= rate
    entry = {"path": lesson.path, "effective_epsilon": rate, "matched_by": fired}
    session.arms["matched" if kept else "withheld"].append(entry)
    if kept:
        session.grade += truth.effect if applies else OFF_TOPIC_EFFECT
        session.calls *= truth.calls
    followed = rng.random() < (truth.asked if kept else truth.unasked)
    relevant = applies != (rng.random() < RELEVANCE_ERROR)
    session.checks[lesson.path] = {
        "relevant": relevant,
        "followed": (rng.random() < MISSED_LAPSES or followed) if relevant else None,
    }


def main(root: Path) -> None:
    rng = random.Random(SEED)
    files = defaultdict(list)
    lessons = load_library(str(root), load_config(str(root))).lessons
    for number in range(SESSIONS):
        start = START + timedelta(days=DAYS * number / SESSIONS)
        name = f"simulated-{number:04}"
        session = simulate(lessons, rng)
        line = {"ts": round(start.timestamp()), "session_id": name, "epsilon": EPSILON}
        line |= session.arms | {"harness": "simulated", "category": session.category}
        record = {"session_id": name, "trajectory_grade": round(min(1, max(0, session.grade)), 2)}
        record |= {"checks": session.checks, "usage": {"calls": round(session.calls)}}
        if number >= SESSIONS - JOURNALS:
            path = f"journal/{start:%Y-%m}.md"
            record["journal_path"] = f"{path}#{name}"
            noted = [phrase for phrase in session.seen if rng.random() < JOURNAL_RECALL]
            notes = [rng.choice(SENTENCES).format(phrase) for phrase in noted]
            files[path] += [f"# {name}", "", f"Worked on {session.category}.", *notes, ""]
        files[f"state/lesson-dropout/simulated-{start:%Y-%m}.jsonl"].append(json.dumps(line))
        files[f"state/lesson-grades/simulated-{start:%Y-%m}.jsonl"].append(json.dumps(record))
    for folder in ("state", "journal"):
        shutil.rmtree(root / folder, ignore_errors=True)
        files[f"{folder}/README.md"].append(NOTICE)
    for path, lines in files.items():
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_text("\n".join(lines).rstrip() + "\n", encoding="utf-8")


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve() if sys.argv[1:] else Path(__file__).resolve().parent.parent)
