"""The commands that write and share logs: hook, grade, sync and collect."""

from typing import TYPE_CHECKING, Any

import click

from lifecycle.cli.options import FOLDER, repo_option
from lifecycle.cli.output import progress, say
from lifecycle.errors import LifecycleError
from lifecycle.text import count, quote
from lifecycle.workspace.metrics import GRADE

if TYPE_CHECKING:
    from lifecycle.workspace.config import Config
    from lifecycle.workspace.problems import Ledger


def _score(context: click.Context, parameter: click.Parameter, value: Any) -> float:
    """Not click's FloatRange, which lets NaN through."""
    score = float(click.FLOAT.convert(value, parameter, context))
    if not GRADE.contains(score):
        raise click.BadParameter(f"{value!r} is not a number {GRADE.range}.")
    return score


def _dimensions(
    context: click.Context, option: click.Parameter, pairs: tuple[str, ...]
) -> dict[str, float]:
    dimensions = {}
    for pair in pairs:
        name, equals, value = pair.partition("=")
        if not (name.strip() and equals):
            raise click.BadParameter("write it as NAME=VALUE, such as harm=0.9.")
        dimensions[name.strip().lower()] = _score(context, option, value)
    return dimensions


@click.command()
@click.option(
    "--agent", metavar="NAME", help="claude-code, which is the default, codex or copilot."
)
@click.option("--repo", type=FOLDER, metavar="DIR", help="The repository. Default: the session's.")
@click.pass_obj
def hook(group_repo: str | None, agent: str | None, repo: str | None) -> None:
    """Inject lessons and flip their coins, inside an agent.

    Reads the event's JSON on stdin, and always exits with 0. `lifecycle init` installs it.
    """
    from lifecycle.harnesses.hook import run_hook

    run_hook(repo or group_repo, agent=agent)


@click.command()
@click.argument("session")
@click.argument("value", callback=_score)
@click.option(
    "--dimension",
    "dimensions",
    multiple=True,
    callback=_dimensions,
    metavar="NAME=VALUE",
    help="A further grade.",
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
    from lifecycle.recorder.grading import Grade, store_grade
    from lifecycle.workspace.config import load_config
    from lifecycle.workspace.logged import is_logged
    from lifecycle.workspace.problems import Ledger
    from lifecycle.workspace.records import GIVEN

    if not session.strip():
        raise click.BadParameter("it is empty.", param_hint="SESSION")
    config = load_config(root)
    store_grade(
        root,
        session,
        Grade(value, dimensions, GIVEN, category, planned_category),
        field=config.grade,
    )
    ledger = Ledger()
    if is_logged(root, config, session, ledger):
        say(f"Graded {quote(session)}: {value:g}.")
    else:
        say(
            f"No log here knows the session {quote(session)}: is that its whole id? "
            "The grade is stored, and counts once a log does."
        )
    _warn(ledger)
    sync_if_automatic(root, config)


@click.command()
@click.option("--restore", is_flag=True, help="Also push the logs that the remote has lost.")
@click.option("--background", is_flag=True, hidden=True)
@repo_option
def sync(restore: bool, background: bool, root: str) -> None:
    """Push this machine's logs to the branch `lesson-logs`, and fetch the others'."""
    from lifecycle.sharing import sync as syncing
    from lifecycle.workspace.config import load_config
    from lifecycle.workspace.log_branch import NAME
    from lifecycle.workspace.problems import Ledger

    config = load_config(root)
    if background:
        syncing.sync_unless_queued(root, config)
        return
    ledger = Ledger()
    try:
        with progress("Syncing"):
            synced = syncing.sync_on_request(root, config, ledger, restore=restore)
    finally:
        _warn(ledger)
    packed = f"Added {count(synced.packed, 'row')} to `{NAME}`."
    if not synced.has_remote:
        say(f"{packed} There is no remote named `origin` to push it to.")
    else:
        say(f"{packed} {'Pushed it' if synced.pushed else '`origin` has them all'}.")
    for remark in syncing.remarks(root):
        say(remark)


@click.command()
@click.option(
    "--from",
    "sources",
    multiple=True,
    type=click.Path(exists=True),
    help="A file or folder of records.",
)
@click.option(
    "--commit", is_flag=True, help="Then commit the logs to the current branch, and nothing else."
)
@repo_option
def collect(sources: tuple[str, ...], commit: bool, root: str) -> None:
    """Bring gptme-sessions' records into the logs."""
    from lifecycle.sharing import sync as syncing
    from lifecycle.sharing.commit import commit_logs
    from lifecycle.workspace.config import load_config
    from lifecycle.workspace.problems import Ledger

    config = load_config(root)
    ledger = Ledger()
    collected = syncing.collect(root, config, ledger, sources)
    say(f"Collected {count(collected, 'record')} of this repository's sessions, new or changed.")
    if commit:
        committed = commit_logs(root, config)
        say(
            f"Committed {count(committed, 'log file')}. Push to share them.\n"
            if committed
            else "No new log to commit.\n"
        )
    _warn(ledger)
    sync_if_automatic(root, config)


def sync_if_automatic(root: str, config: "Config") -> None:
    """What was stored is safe, so a failure here is no failure of the command."""
    if not config.recorder.sync:
        return
    from lifecycle.recorder import consent
    from lifecycle.sharing import sync as syncing

    if not syncing.has_remote(root):
        return
    why_not = consent.obstacle(root, config.recorder)
    if why_not:
        say(f"Nothing was pushed, as {why_not}. Run `lifecycle on`.", err=True)
        return
    try:
        syncing.sync_if_approved(root, config)
    except LifecycleError as error:
        say(f"{error}", err=True)


def _warn(ledger: "Ledger") -> None:
    from lifecycle.workspace.problems import Severity

    for problem in ledger.problems:
        if problem.severity < Severity.NOTE:
            say(problem.message, err=True)
