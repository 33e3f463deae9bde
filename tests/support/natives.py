"""A repository with each kind of guidance that Claude Code loads by itself."""

import itertools
import random
import uuid

from lifecycle.recorder.index import load_index
from lifecycle.recorder.run import flip
from tests.support.repo import DROPOUT, RECORDS, START

PLAIN = ".claude/rules/style/names (new).md"
SCOPED = ".claude/rules/python.md"
IMPORT = "docs/commits.md"
SKILL = ".claude/skills/changelog/SKILL.md"
# The words by which each shows in a request.
WORDS = {
    PLAIN: "Name things after their purpose.",
    SCOPED: "Annotate every function.",
    IMPORT: "Write commit subjects in the imperative.",
    SKILL: "Adds an entry: use it when behaviour changes.",
}
SKILL_BODY = "Put the newest entry at the top."


def with_natives(repo):
    repo.write("CLAUDE.md", f"# Project\n\nSee @{IMPORT}, and be brief.\n")
    repo.write(PLAIN, f"# Names\n\n{WORDS[PLAIN]}\n")
    repo.write(SCOPED, f'---\npaths:\n  - "src/**/*.{{py,pyi}}"\n---\n{WORDS[SCOPED]}\n')
    repo.write(IMPORT, f"{WORDS[IMPORT]}\n")
    repo.write(SKILL, f"---\nname: changelog\ndescription: {WORDS[SKILL]}\n---\n{SKILL_BODY}\n")
    return repo.write("src/app.py", "x = 1\n")


def session_withholding(repo, *withheld, skip=0):
    """An id with which `run` withholds just these."""
    index = load_index(str(repo.root))
    sessions = (str(uuid.UUID(int=number * 7919 + 1, version=4)) for number in range(100_000))
    fitting = (
        session
        for session in sessions
        if set(flip(index, [], lambda _: True, session)["withheld"]) == set(withheld)
    )
    return next(itertools.islice(fitting, skip, None))


def log_runs(repo, habits, runs, *, sessions_in_a_run=1, days=21, seed=0, grade=None, applies=1):
    """Simulated sessions under `run`, with a coin for each live lesson, and a check for each.

    `habits` has, by path, how often the agent does what it says: without it, and with it.
    `applies` is the share of sessions in which the judge finds a lesson relevant.
    `grade` takes a random source, the run's number and the paths that are kept.
    """
    rng = random.Random(f"{seed} {repo.sessions}")
    live = {lesson.path for lesson in load_index(str(repo.root)).natives}
    coins, records = [], []
    for number in range(runs):
        run = str(uuid.UUID(int=rng.getrandbits(128)))
        kept = {path for path in habits if path in live and rng.random() < 0.5}
        arms = {"matched": kept, "withheld": live.intersection(habits) - kept}
        entries = {arm: [{"path": path} for path in sorted(paths)] for arm, paths in arms.items()}
        for turn in range(sessions_in_a_run):
            session = str(uuid.UUID(int=rng.getrandbits(128)))
            moment = START + (repo.day + 0.01 + days * number / runs) * 86400 + turn
            head = {"ts": moment, "session_id": session, "epsilon": 0.5, "run": run}
            coins.append(head | entries | {"harness": "claude-code"})
            checks = {
                path: {
                    "relevant": applies == 1 or rng.random() < applies,
                    "followed": rng.random() < habit[path in kept],
                }
                for path, habit in habits.items()
            }
            value = grade(rng, number, kept) if grade else None
            records.append({"session_id": session, "trajectory_grade": value, "checks": checks})
    repo.write_rows(DROPOUT, coins, append=True).write_rows(RECORDS, records, append=True)
    repo.day += days + 0.02
    repo.sessions += runs * sessions_in_a_run
    return repo.commit("Log sessions")
