"""The command that counts usage, and asks the judge."""

import sys
import time
from collections.abc import Iterator
from typing import TYPE_CHECKING

import click

from lifecycle.cli.options import format_option, repo_option
from lifecycle.cli.output import show, show_json
from lifecycle.cli.record import sync_if_automatic
from lifecycle.errors import LifecycleError
from lifecycle.text import quote

if TYPE_CHECKING:
    from lifecycle.recorder.judge.backlog import Finished
    from lifecycle.recorder.judge.command import Command
    from lifecycle.recorder.judge.run import Judging, Result
    from lifecycle.workspace.config import Config

_SETTLING_SECONDS = 1  # Claude Code writes a transcript's last rows after it says that it ended


@click.command()
@click.argument("names", metavar="[ID]...", nargs=-1)
@click.option("--regrade", is_flag=True, help="Also judge again those that have been judged.")
@click.option("--dry-run", is_flag=True, help="Only say what would be sent. JSON has the prompts.")
@click.option("--background", is_flag=True, hidden=True)
@format_option()
@repo_option
def judge(
    names: tuple[str, ...],
    regrade: bool,
    dry_run: bool,
    background: bool,
    form: str,
    root: str,
) -> None:
    """Have this machine's finished sessions graded and checked. Exits with 1 if one fails.

    ID is a session's id, the start of one, or a gptme conversation's name. Default: all that wait.
    """
    from lifecycle.recorder.grader import grade_those_left
    from lifecycle.recorder.judge.budget import spent_today
    from lifecycle.recorder.judge.run import lock_file
    from lifecycle.render.judge_view import Account, judge_data, judge_view
    from lifecycle.workspace.config import load_config
    from lifecycle.workspace.disk import locked

    config = load_config(root)
    if not dry_run:
        grade_those_left(root, config)
    if background:
        _after_a_session(root, config)
        return
    judging = _judging(root, config, is_asked=True)
    if dry_run:
        sessions = _due(judging, _finished(judging, names, dry_run=True), names, regrade=regrade)
        results = list(judging.preview(sessions, regrade=regrade))
    else:
        try:
            with locked(lock_file(root)):
                results = _judge_now(judging, names, regrade=regrade)
        finally:
            sync_if_automatic(root, config)
    account = Account(results, dry_run, spent_today(root), config.recorder)
    if form == "json":
        show_json(judge_data(account))
    else:
        show(judge_view(account), form)
    if any(result.status == "failed" for result in results):
        sys.exit(1)


def _judging(root: str, config: "Config", *, is_asked: bool) -> "Judging":
    from lifecycle.harnesses.judges import judge_of
    from lifecycle.harnesses.registry import read_conduct, read_visit
    from lifecycle.recorder.judge.run import Judging

    def command_for(session: "Finished") -> "Command":
        return judge_of(root, config, session.transcript, session.memory, is_asked=is_asked)

    return Judging(root, config, read_conduct, read_visit, command_for)


def _finished(judging: "Judging", names: tuple[str, ...], *, dry_run: bool) -> "list[Finished]":
    """Those that were recorded, and then those from before the recorder."""
    from lifecycle.harnesses.local import LocalTranscripts
    from lifecycle.recorder.judge.backlog import finished_sessions
    from lifecycle.sharing.past import adopt, newcomers

    local = LocalTranscripts(judging.root)
    past = newcomers(judging.root, judging.config, local)
    sessions = finished_sessions(judging.root, local.by_session, presume_over=True)
    sessions += [newcomer.session for newcomer in past]
    wanted = _ids_named(names, [session.id for session in sessions])
    if not dry_run:
        adopt(judging.root, [newcomer for newcomer in past if newcomer.session.id in wanted])
    return [session for session in sessions if session.id in wanted]


def _ids_named(names: tuple[str, ...], ids: list[str]) -> set[str]:
    """All, if none is named."""
    from lifecycle.workspace.session_ids import sessions_named

    wanted = set()
    for name in names:
        found = sessions_named(name, ids)
        if len(found) != 1:
            raise LifecycleError(
                f"{quote(name)} is not the id of one finished session whose transcript is on this "
                "machine. `lifecycle judge --dry-run --regrade` lists them."
            )
        wanted.update(found)
    return wanted or set(ids)


def _due(
    judging: "Judging", sessions: "list[Finished]", names: tuple[str, ...], *, regrade: bool
) -> "list[Finished]":
    from lifecycle.recorder.judge.backlog import without_the_unjudged

    if judging.config.recorder.judge_command and not names:
        sessions = without_the_unjudged(judging.root, sessions)
    return [session for session in sessions if regrade or session.needs_judging]


def _judge_now(judging: "Judging", names: tuple[str, ...], *, regrade: bool) -> "list[Result]":
    from lifecycle.recorder import consent

    consent.require_on(judging.root)
    sessions = _finished(judging, names, dry_run=False)
    judging.count(sessions)
    recorder = judging.config.recorder
    if not (recorder.judge_command or recorder.grader_command):
        raise LifecycleError(
            'There is no judge, so only usage was counted. Set `recorder.judge = "auto"` in '
            "`config.toml`, and run `lifecycle on`."
        )
    consent.require_approval(judging.root, recorder)
    if not recorder.judge_command:
        return []
    sessions = _due(judging, sessions, names, regrade=regrade)
    return list(_with_progress(judging.judge(sessions, regrade=regrade), len(sessions)))


def _with_progress(results: "Iterator[Result]", total: int) -> "Iterator[Result]":
    """A line on stderr for each session that the judge was asked about, as that takes a while."""
    from lifecycle.cli.output import say
    from lifecycle.render.judge_view import progress_line

    for number, result in enumerate(results, 1):
        if result.status in ("judged", "failed"):
            say(progress_line(result, number, total), err=True)
        yield result


def _after_a_session(root: str, config: "Config") -> None:
    """Nobody reads what this prints, so `doctor` is told of a fault."""
    from lifecycle.recorder import consent
    from lifecycle.recorder.faults import noting_faults
    from lifecycle.recorder.judge.backlog import finished_sessions
    from lifecycle.recorder.judge.run import lock_file
    from lifecycle.sharing.sync import sync_unless_queued
    from lifecycle.workspace.disk import next_turn

    with noting_faults(root), next_turn(lock_file(root), f"{lock_file(root)}.queue") as is_our_turn:
        if is_our_turn:
            time.sleep(_SETTLING_SECONDS)
            judging = _judging(root, config, is_asked=False)
            sessions = finished_sessions(root, {}, presume_over=False)
            judging.count(sessions)
            if config.recorder.judge_command and not consent.obstacle(root, config.recorder):
                awake = [session for session in sessions if not session.is_resting]
                list(judging.judge(_due(judging, awake, (), regrade=False), regrade=False))
    if config.recorder.sync:
        sync_unless_queued(root, config)
