"""Sessions that read like a coding agent's: files that it reads, commands, and what they print."""

import json

from tests.support.repo import Plant

WORDS = "cart order invoice ledger user price stock report queue token route schema".split()


def noise(rng):
    """Lines that any session has, full of the words that lessons use."""
    name, other, number = rng.choice(WORDS), rng.choice(WORDS), rng.randrange(1, 9000)
    return [
        f"git status && python -m pytest tests/test_{name}.py",
        f"{number:6}\tdef load_{name}(path):",
        f"{number + 1:6}\t    # the {other} file may be missing, so check the path",
        f"{number + 2:6}\t    return parse_{other}(open(path).read())",
        f"Ran {number} tests in 0.{number}s",
        f"Please look at the {name} module, and make the {other} tests pass ({number}).",
    ]


def filled(line, rng):
    return line.format(n=rng.randrange(2, 900), name=f"{rng.choice(WORDS)}_{rng.randrange(99)}")


def transcript(lines):
    result = {"type": "tool_result", "content": "\n".join(lines)}
    return json.dumps({"message": {"role": "user", "content": [result]}}) + "\n"


def live(repo, *plants, common=None, sessions=700, **options):
    """Each sign and each common line may have `{n}` and `{name}`, which differ every time."""

    def record(session):
        lines = noise(session.rng) + [filled(line, session.rng) for line in session.seen]
        repo.write(f"transcripts/{session.id}.jsonl", transcript(lines))
        return {"trajectory_path": f"transcripts/{session.id}.jsonl"}

    settings = {"form": "ours", "epsilon": 0.5, "noise": 0.05} | options
    return repo.simulate(sessions, *plants, common=common, record=record, **settings)


def helpful(name, signs):
    return Plant(name, 0.15, 0.2, signs=signs)
