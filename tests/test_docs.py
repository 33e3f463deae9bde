"""The examples in the manual are run."""

import re
import shlex
import subprocess
import sys
import tomllib

import click
import msgspec
import pytest
from ruamel.yaml import YAML

from lifecycle.actions.registry import ACTIONS
from lifecycle.cli.main import cli
from lifecycle.setup.workflow import PLACEHOLDER, workflow_text
from lifecycle.workspace.config import Config, load_config
from lifecycle.workspace.policy import load_manifest, load_weights, parse_bundles
from tests.support.repo import PROJECT, START

COINS = "state/lesson-dropout/*.jsonl"
PAGES = [PROJECT / "README.md", *sorted((PROJECT / "docs").glob("*.md"))]


def blocks(language, page="*"):
    texts = (path.read_text() for path in PAGES if path.match(page))
    return [
        block for text in texts for block in re.findall(rf"(?ms)^```{language}\n(.*?)^```", text)
    ]


@pytest.mark.parametrize("block", blocks("console"), ids=lambda block: block.split("\n")[0])
def test_a_session_prints_what_is_shown(example, block):
    for command, shown in re.findall(
        r"(?ms)^\$ (?:uv run --no-dev )?lifecycle ([^\n]*)\n(.*?)(?=^\$ |\Z)", block
    ):
        pattern = ".*".join(map(re.escape, re.split(r"(?m)^…\n", shown)))
        assert re.fullmatch(pattern, example.run(*shlex.split(command)).output, re.DOTALL)


@pytest.mark.parametrize("block", blocks("toml"))
def test_a_config_loads(repo, block):
    assert load_config(str(repo.write("config.toml", block).root)).lesson_dirs


def test_the_listed_defaults_are_the_defaults_and_all_of_them():
    listed = tomllib.loads(blocks("toml", "configuration.md")[0])["lifecycle"]
    defaults = msgspec.json.decode(msgspec.json.encode(Config()))
    assert set(listed.pop("actions")) == set(ACTIONS)
    assert defaults.pop("actions") is None
    assert listed == defaults


def test_the_log_formats_are_read(repo):
    dropout, hook, trajectory, grade = blocks("json", "log-formats.md")
    repo.lesson("db/lock").lesson("db/vacuum").write("state/lesson-dropout/a.jsonl", dropout + hook)
    report = (
        repo.write("state/lesson-trajectories/a.jsonl", trajectory)
        .write("state/lesson-grades/a.jsonl", grade)
        .json("report")
    )
    assert (report["data"]["sessions"], report["data"]["graded"], report["data"]["problems"]) == (
        2,
        1,
        [],
    )
    assert {item["title"]: (item["kept"], item["withheld"]) for item in report["lessons"]} == {
        "Lock": (0, 1),
        "Vacuum": (1, 0),
    }


def test_the_policy_files_are_read(repo):
    manifest, bundles, weights = blocks("yaml", "log-formats.md")
    repo.write("a/b/manifest.yaml", manifest).write("state/lesson-policy/weights.yaml", weights)
    assert load_manifest(str(repo.root), "a/b/manifest.yaml").rates["probation"] == 0.5
    assert parse_bundles(bundles) == {"code": ["lessons/db/vacuum.md"]}
    assert load_weights(str(repo.root)) == {"lessons/db/vacuum.md": 0.11}


def test_the_workflow_is_the_one_that_init_writes():
    assert YAML(typ="safe").load(blocks("yaml", "github.md")[0]) == YAML(typ="safe").load(
        workflow_text(PLACEHOLDER)
    )


def test_every_command_and_option_is_documented_and_every_link_leads_somewhere():
    text = (PROJECT / "docs/commands.md").read_text()
    for name, command in cli.commands.items():
        assert f"`{name}" in text
        options = [parameter for parameter in command.params if isinstance(parameter, click.Option)]
        assert all(
            spelling in text for option in options if not option.hidden for spelling in option.opts
        )
    for page in PAGES:
        assert all(
            (page.parent / link).exists()
            for link in re.findall(r"\]\((?!http)([^)#]+)", page.read_text())
        )


def test_the_example_is_what_its_script_builds(example):
    subprocess.run(
        [sys.executable, PROJECT / "scripts/simulate_example.py", example.root], check=True
    )
    assert example.git("status", "--porcelain") == ""
    (planted,) = example.run("lint", code=1).output.splitlines()
    assert "the keyword `error` stands in most sessions" in planted


def test_the_walkthrough_quotes_the_lesson_its_pull_request_and_the_follow_up(example, host):
    (lesson,) = blocks("markdown", "walkthrough.md")
    assert example.read("lessons/testing/retry-flaky-tests.md").startswith(lesson)
    page = (PROJECT / "docs/walkthrough.md").read_text()
    title, *passages, follow_up = re.findall(r"(?m)^> (.*)", page)
    hosted = host(example)
    hosted.propose()
    pull = hosted.pull_for(title)
    assert all(passage in pull["body"] for passage in passages)

    newest = max(row["ts"] for file in example.root.glob(COINS) for row in example.rows(file))
    example.day = (newest - START) / 86400 + 1
    hosted.merge(pull)
    example.simulate(200, form="ours", days=7)
    hosted.push()
    hosted.propose()
    (comment,) = hosted.github.comments[pull["number"]]
    assert comment["body"].partition("\n")[0] == follow_up
