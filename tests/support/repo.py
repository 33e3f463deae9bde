"""Real git repositories that hold lessons and simulated sessions with planted effects."""

import json
import os
import random
import subprocess
from collections import defaultdict
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from types import SimpleNamespace

from click.testing import CliRunner

from lifecycle.cli.main import cli
from lifecycle.workspace import unsynced
from lifecycle.workspace.lesson import parse_lesson

PROJECT = Path(__file__).resolve().parents[2]
START = datetime(2026, 3, 2, tzinfo=UTC).timestamp()
DROPOUT, RECORDS = "state/lesson-dropout/log.jsonl", "state/sessions/session-records.jsonl"
CATEGORIES = ("code", "research", "triage")


@dataclass
class Plant:
    """A situation, and what its lesson does there. An effect may be a function of the session."""

    name: str
    rate: object = 0.15
    effect: object = 0.0
    difficulty: float = 0.0
    signs: tuple = ()  # how the situation shows; by default, as the lesson's one keyword
    off_topic: float = 0.0
    folder: str = "lessons"

    @property
    def path(self):
        return f"{self.folder}/{self.name}.md"


def in_submodule(name, *args, **options):
    return Plant(name, *args, folder="contrib/lessons", **options)


def sign_of(name):
    return f"{name.rpartition('/')[2].replace('-', ' ')} went wrong"


def lesson_text(name, keywords=None, front="", detection="", rule=None, title=None):
    topic = name.rpartition("/")[2].replace("-", " ")
    listed = "".join(
        f"    - {json.dumps(word, ensure_ascii=False)}\n" for word in keywords or [sign_of(name)]
    )
    return (
        f"---\nmatch:\n  keywords:\n{listed}{front}status: active\n---\n\n"
        f"# {title or topic.title()}\n\n"
        f"## Rule\n{rule or f'Inspect the {topic} first.'}\n\n## Detection\n{detection}\n"
    )


class Repo:
    def __init__(self, root, init=True):
        self.root, self.day, self.sessions = Path(root), 0.0, 0
        self.root.mkdir(parents=True, exist_ok=True)
        if init:
            self.git("init", "--quiet", "--initial-branch=main")

    def git(self, *args, check=True):
        when = f"{int(START + self.day * 86400)} +0000"
        env = os.environ | {"GIT_AUTHOR_DATE": when, "GIT_COMMITTER_DATE": when}
        done = subprocess.run(
            ["git", *map(str, args)], cwd=self.root, env=env, capture_output=True, text=True
        )
        assert not (check and done.returncode), done.stderr
        return done.stdout.strip()

    def commit(self, message="Change"):
        self.git("add", "--all")
        self.git("commit", "--quiet", "--allow-empty", "--message", message)
        return self

    def write(self, path, text, append=False):
        (self.root / path).parent.mkdir(parents=True, exist_ok=True)
        with (self.root / path).open("ab" if append else "wb") as file:
            file.write(text if isinstance(text, bytes) else text.encode())
        return self

    def read(self, path):
        return (self.root / path).read_bytes().decode()

    def replace(self, path, old, new):
        assert old in self.read(path)
        return self.write(path, self.read(path).replace(old, new))

    def rows(self, path):
        return [json.loads(line) for line in self.read(path).splitlines()]

    def write_rows(self, path, rows, append=False):
        return self.write(path, "".join(json.dumps(row) + "\n" for row in rows), append)

    def lesson(self, name, keywords=None, folder="lessons", **parts):
        return self.write(f"{folder}/{name}.md", lesson_text(name, keywords, **parts))

    def configure(self, text):
        return self.write("config.toml", f"[lifecycle]\n{text}\n")

    def simulate(
        self,
        count,
        *plants,
        form="core",
        epsilon=0.2,
        days=28,
        noise=0.1,
        seed=0,
        common=None,
        **hooks,
    ):
        """Hooks: `grade(session)` and `record(session)` change what is stored; `journal(session)`
        gives its text.
        """
        for plant in plants:
            if not (self.root / plant.path).exists():
                self.lesson(plant.name, folder=plant.folder)
        if not self.sessions:
            self.commit("Add lessons")
        lessons = {plant.path: parse_lesson(plant.path, self.read(plant.path)) for plant in plants}
        rng, lines = random.Random(f"{seed} {self.sessions}"), defaultdict(list)
        for number in range(count):
            day, category = self.day + 0.01 + days * number / count, rng.choice(CATEGORIES)
            session = SimpleNamespace(
                id=f"session-{self.sessions + number:06}", day=day, category=category, rng=rng
            )
            present = [plant for plant in plants if rng.random() < _value(plant.rate, session)]
            session.present = {plant.name for plant in present}
            session.seen = [rng.choice(plant.signs or [sign_of(plant.name)]) for plant in present]
            session.seen += [
                phrase for phrase, rate in (common or {}).items() if rng.random() < rate
            ]
            session.grade = 0.55 + rng.gauss(0, noise) + sum(plant.difficulty for plant in present)
            session.kept, session.withheld, arms = set(), set(), {True: [], False: []}
            for plant in plants:
                lesson = lessons[plant.path]
                fired = [
                    word
                    for word in lesson.keywords
                    if lesson.active and word in "\n".join(session.seen)
                ]
                if fired and category in (lesson.categories or CATEGORIES):
                    kept = rng.random() >= epsilon
                    (session.kept if kept else session.withheld).add(plant.name)
                    named = form == "ours" or (form == "hook" and kept)
                    arms[kept].append(
                        {"path": f"/srv/agent/{plant.path}"}
                        | ({"matched_by": fired} if named else {})
                    )
                    session.grade += kept * (
                        _value(plant.effect, session) if plant in present else plant.off_topic
                    )
            self._log(lines, session, arms, form, epsilon, hooks)
        for path, rows in lines.items():
            self.write_rows(path, rows, append=True)
        self.day, self.sessions = self.day + days + 0.02, self.sessions + count
        return self.commit("Log sessions")

    def _log(self, lines, session, arms, form, epsilon, hooks):
        head = {"ts": START + session.day * 86400, "session_id": session.id}
        line = head | {"epsilon": epsilon, "withheld": arms[False]}
        if form == "hook" and arms[True]:
            lines["state/lesson-trajectories/log.jsonl"].append(head | {"lessons": arms[True]})
        elif form != "hook":
            line |= {"matched": arms[True]} | (
                {"harness": "test", "category": session.category, "trials": []}
                if form == "ours"
                else {}
            )
        if form != "hook" or arms[True] or arms[False]:
            lines[DROPOUT].append(line | hooks.get("line", lambda _: {})(session))
        grade = (
            hooks["grade"](session) if "grade" in hooks else round(min(1, max(0, session.grade)), 3)
        )
        record = {
            "session_id": session.id,
            "start_time": datetime.fromtimestamp(head["ts"], UTC).isoformat(),
        }
        record |= {"recommended_category": session.category, "trajectory_grade": grade}
        if "journal" in hooks:
            record["journal_path"] = f"/srv/agent/journal/{session.id}.md"
            self.write(f"journal/{session.id}.md", hooks["journal"](session))
        lines[RECORDS].append(record | hooks.get("record", lambda _: {})(session))

    def run(self, *args, code=0, **options):
        result = CliRunner().invoke(
            cli, ["--repo", str(self.root), *map(str, args)], catch_exceptions=False, **options
        )
        assert code is None or result.exit_code == code, result.output
        return result

    def says(self, *args, **options):
        """The output, with its line wrapping undone."""
        return " ".join(self.run(*args, **options).output.split())

    def json(self, *args):
        return json.loads(self.run(*args, "--format=json").stdout)

    def unsynced(self, kind="coins"):
        return [
            json.loads(line)
            for data in unsynced.read(str(self.root), kind).values()
            for line in data.splitlines()
        ]

    def proposals(self):
        return {
            (item["action"], _name(item["lesson"])): item for item in self.json("plan")["proposals"]
        }

    def held(self):
        return " ".join(item["why"] for item in self.json("plan")["held_back"])

    def findings(self, *args):
        return {_name(item["path"]): item for item in self.json("report", *args)["lessons"]}

    def problems(self):
        return "\n".join(self.json("report")["data"]["problems"])


def plain_journal(session):
    return "\n".join(
        session.rng.choice(["Then {}.", "It said: {}", "We met {} in the run."]).format(p)
        for p in session.seen
    )


def _value(value, session):
    return value(session) if callable(value) else value


def _name(path):
    return path.removeprefix("lessons/").removesuffix(".md")
