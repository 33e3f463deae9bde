"""The recorder's commands: hook, grade and collect."""

import os
from typing import Any

import click

from lifecycle.cli.common import FOLDER, repo_option, say
from lifecycle.text import count, quote


def _score(context: click.Context, parameter: click.Parameter, value: Any) -> float:
    """Not click's FloatRange, which lets NaN through."""
    if not 0 <= (score := float(click.FLOAT.convert(value, parameter, context))) <= 1:
        raise click.BadParameter(f"{value!r} is not a number from 0 to 1.")
    return score


def _dimensions(context: click.Context, option: click.Parameter, pairs: tuple[str, ...]) -> dict[str, float]:
    parts = [pair.partition("=") for pair in pairs]
    if not all(name.strip() and equals for name, equals, _ in parts):
        raise click.BadParameter("write it as NAME=VALUE, such as harm=0.9.")
    return {name.strip().lower(): _score(context, option, value) for name, _, value in parts}


@click.command()
@click.option("--repo", type=FOLDER, metavar="DIR", help="The repository. Default: the session's.")
@click.pass_obj
def hook(group_repo: str | None, repo: str | None) -> None:
    """Inject lessons and flip their coins, for Claude Code.

    Reads the event's JSON on stdin, and always exits with 0. `lifecycle init` installs it.
    """
    from lifecycle.recorder.claude import run_hook

    run_hook(repo or group_repo)


@click.command()
@click.argument("session")
@click.argument("value", callback=_score)
@click.option(
    "--dimension", "dimensions", multiple=True, callback=_dimensions, metavar="NAME=VALUE", help="A further grade."
)
@click.option("--category", help="The kind of work that it turned out to be.")
@click.option("--planned-category", help="The kind of work that was chosen before it began.")
@repo_option
def grade(
    session: str,
    value: float,
    dimensions: dict[str, float],
    category: str | None,
    planned_category: str | None,
    root: str,
) -> None:
    """Store a session's grade, from 0 to 1."""
    from lifecycle.recorder.grading import store_grade
    from lifecycle.workspace.config import load_config

    if not session.strip():
        raise click.BadParameter("it is empty.", param_hint="SESSION")
    config = load_config(root)
    fields = {config.grade: value, "grades": dimensions, "category": category, "recommended_category": planned_category}
    store_grade(os.path.join(root, config.grades_dir), session, fields | {"grader": "given"})
    say(f"Graded {quote(session)}: {value:g}.\n")


@click.command()
@click.option("--from", "sources", multiple=True, type=click.Path(exists=True), help="A file or folder of records.")
@click.option("--commit", is_flag=True, help="Then commit the logs, and nothing else.")
@repo_option
def collect(sources: tuple[str, ...], commit: bool, root: str) -> None:
    """Bring gptme-sessions' records into the repository."""
    from lifecycle.recorder import collect as collecting
    from lifecycle.workspace.config import load_config
    from lifecycle.workspace.problems import Ledger, Severity

    config, ledger = load_config(root), Ledger()
    ours, written = collecting.collect(root, config, list(sources) or collecting.default_sources(root), ledger)
    say("".join(f"{problem.message}\n" for problem in ledger.problems if problem.severity < Severity.NOTE), err=True)
    say(f"Read {count(ledger.read, 'record')}: {ours:,} of this repository's sessions, {written:,} new or changed.\n")
    if commit:
        files = collecting.commit_logs(root, config)
        say(f"Committed {count(files, 'log file')}. Push to share them.\n" if files else "No new log to commit.\n")
