"""docs/json.md is read as a schema, and held against what the commands print.

A field is known by its section's anchor and its name there: ("lesson", "checks.doubt").
"""

import random
import re

import pytest

from lifecycle.cli.main import cli
from tests.support.judged import Judged
from tests.support.repo import PROJECT, Plant, Repo
from tests.support.terminal import live
from tests.support.transcripts import claude_session

SCALARS = {
    "string": (str,),
    "date": (str,),
    "integer": (int,),
    "number": (int, float),
    "boolean": (bool,),
}


class Page:
    def __init__(self, text):
        self.types = {}  # by field
        self.parents = {}  # by section: another, all of whose fields it has too
        self.sections = {}  # by command
        self.seen = set()
        for heading, body in re.findall(r"(?ms)^##+ ([^\n]+)\n(.*?)(?=^##|\Z)", text):
            self._read_section(heading, body)

    def _read_section(self, heading, body):
        section = heading.replace("`", "").replace(" ", "-").lower()
        for command in re.findall("`(.+?)`", heading):
            self.sections[command] = section
        parent = re.search(r"It has every field of \[.+?\]\(#(.+?)\)", body)
        if parent:
            self.parents[section] = parent[1]
        table = body.partition("| Field | Type | Meaning |")[2].partition("\n\n")[0]
        for names, kind in re.findall(r"(?m)^\| (`.+?`) \| (.+?) \| .+ \|$", table):
            for name in re.findall("`(.+?)`", names):
                self.types[section, name] = kind

    def faults(self, command, output):
        """Where the output departs from the page. Its fields are noted as seen."""
        return set(self._in_object(output, self.sections[command], prefix=""))

    def _in_object(self, fields, section, prefix):
        for name, value in fields.items():
            field = (section, prefix + name)
            if field not in self.types and section in self.parents:
                field = (self.parents[section], prefix + name)
            if field in self.types:
                self.seen.add(field)
                yield from self._in_value(value, self.types[field], *field)
            else:
                yield f"{section}: `{prefix}{name}` is not explained"

    def _in_value(self, value, kind, section, name):
        if value is None and kind.endswith(" or null"):
            return
        kind = kind.removesuffix(" or null")
        collection = re.fullmatch("(list|map)s? of (.+)", kind)
        link = re.fullmatch(r"\[.+\]\(#(.+)\)", kind)
        word = kind.removesuffix("s")
        if collection and isinstance(value, list if collection[1] == "list" else dict):
            for item in value.values() if isinstance(value, dict) else value:
                yield from self._in_value(item, collection[2], section, f"{name}[]")
        elif link and isinstance(value, dict):
            yield from self._in_object(value, link[1], prefix="")
        elif word == "object" and isinstance(value, dict):
            yield from self._in_object(value, section, prefix=f"{name}.")
        elif type(value) not in SCALARS.get(word, ()):
            yield f"{section}: `{name}` is {type(value).__name__}, and not {kind}"


@pytest.fixture
def page():
    return Page((PROJECT / "docs/json.md").read_text())


def printed(repo, *commands):
    for command in commands:
        yield command.split()[0], repo.json(*command.split())


def of_the_example(repo):
    yield from printed(repo, "plan", "report", "explain port-in-use", "bundles", "weights")
    yield from printed(repo, "match error", "session", "audit")
    claude_session(repo.root, "There is an error.")
    yield from printed(repo, "audit")


def of_no_logs(repo):
    """Here most of what may be null is."""
    return printed(repo.lesson("lock").commit(), "plan", "report", "explain lock", "weights")


def of_a_rare_history(repo):
    """A past change, one held back, a lesson close to a verdict, a bundle, and tokens."""
    rng = random.Random(0)

    def line(session):
        return {"bundle": {"name": "code", "kept": rng.random() < 0.5, "epsilon": 0.5}}

    def record(session):
        return {"usage": {"tokens": rng.randrange(1000, 9000)}, "grades": {"harm": rng.random()}}

    plants = [Plant("bad", 0.4, -0.15), Plant("protected", 0.4, -0.15)]
    # Rare and slight, so that one of them is likely to help and yet undecided.
    plants += [Plant(f"near-{number}", 0.1, 0.04 + 0.005 * number) for number in range(10)]
    repo.configure('protected = ["lessons/protected.md"]')
    repo.simulate(600, *plants, line=line, record=record)
    yield from printed(repo, "apply")
    yield from printed(repo.commit(), "report", "explain bad", "explain protected")


def of_a_judge(repo):
    live(repo, Plant("lock", 0.3, signs=["lock went wrong"]), sessions=100)
    judged = Judged(repo, repo.root.parent / "judge")
    judged.files.write("suggestions", "[]")
    judged.talk("one")
    return printed(repo, "keywords lock", "judge --dry-run", "judge", "session one")


def test_every_command_that_prints_json_has_a_section(page):
    printing = set()
    for name, command in cli.commands.items():
        if any("json" in getattr(option.type, "choices", ()) for option in command.params):
            printing.add(name)
    assert set(page.sections) == printing


def test_the_page_explains_every_field_that_is_printed_and_no_other(page, example, tmp_path):
    outputs = [
        *of_the_example(example),
        *of_no_logs(Repo(tmp_path / "new")),
        *of_a_rare_history(Repo(tmp_path / "rare")),
        *of_a_judge(Repo(tmp_path / "judged")),
    ]
    faults = set()
    for command, output in outputs:
        faults |= page.faults(command, output)
    assert faults == set()
    assert {command for command, _ in outputs} == set(page.sections)
    assert set(page.types) - page.seen == set(), "no output has these fields"


@pytest.mark.parametrize(
    ("weight", "fault"),
    [
        ({"rank": 1}, "`weights[].rank` is not explained"),
        ({"weight": "high"}, "`weights[].weight` is str, and not number"),
        ({"source": None}, "`weights[].source` is NoneType, and not string"),
    ],
)
def test_a_new_field_a_wrong_type_or_an_unannounced_null_is_named(page, weight, fault):
    assert page.faults("weights", {"weights": {"lock.md": weight}}) == {f"weights: {fault}"}
