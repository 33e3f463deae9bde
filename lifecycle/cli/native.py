"""The commands for the rules that people already have: audit, split and run."""

import os
import signal
import sys
from typing import NoReturn

import click

from lifecycle.cli.options import format_option, repo_option
from lifecycle.cli.output import progress, say, show, show_json
from lifecycle.errors import LifecycleError
from lifecycle.text import printable, quote

# As a shell has them.
_NOT_FOUND = 127
_NOT_EXECUTABLE = 126


@click.command()
@click.option("--all", "everything", is_flag=True, help="List everything, not one screen of it.")
@format_option()
@repo_option
def audit(everything: bool, form: str, root: str) -> None:
    """Show which rules, skills and lessons are used, what they cost, and what to mend."""
    with progress("Reading guidance and transcripts"):
        from lifecycle.audit.survey import survey
        from lifecycle.render.audit_view import audit_data, audit_view

        result = survey(root)
    if form == "json":
        show_json(audit_data(result))
    else:
        show(audit_view(result, everything=everything), form)


@click.command()
@click.option(
    "--level",
    type=click.IntRange(1, 6),
    default=2,
    help="The deepest heading that starts a rule. Default: 2, for `##`.",
)
@click.option("--dry-run", is_flag=True, help="Only say what would move.")
@repo_option
def split(level: int, dry_run: bool, root: str) -> None:
    """Turn the sections of CLAUDE.md into rules, so that each can be measured."""
    from lifecycle.setup.split import plan_split, split_view
    from lifecycle.workspace.edits import apply_edits

    result = plan_split(root, level)
    if not dry_run:
        apply_edits(root, result.edits)
    show(split_view(result, dry_run=dry_run))


@click.command(context_settings={"allow_interspersed_args": False})
@click.argument("command", metavar="-- AGENT [ARGS]...", nargs=-1, required=True)
@repo_option
def run(command: tuple[str, ...], root: str) -> None:
    """Start Claude Code with a few of its rules and skills withheld at random."""
    program, *arguments = command
    try:
        arguments = _with_coins(root, program, arguments)
    except Exception as error:  # whatever went wrong, the agent must start
        why = str(error) if isinstance(error, LifecycleError) else quote(repr(error))
        say(f"lifecycle: no rule is withheld, as {printable(why).removesuffix('.')}.", err=True)
    _become(program, arguments)


def _with_coins(root: str, program: str, arguments: list[str]) -> list[str]:
    from lifecycle.harnesses.registry import HARNESSES
    from lifecycle.recorder import opt_outs

    if opt_outs.is_switched_off() or opt_outs.is_off(root):
        return arguments
    for harness in HARNESSES:
        if os.path.basename(program).removesuffix(".exe") == harness.PROGRAM:
            return harness.launch(root, arguments)
    raise LifecycleError(f"{quote(program)} is no agent that we know")


def _become(program: str, arguments: list[str]) -> NoReturn:
    """This process turns into the agent's, so its terminal, signals and exit code are its own."""
    for number in (signal.SIGPIPE, signal.SIGXFSZ):  # which Python has set to be ignored
        signal.signal(number, signal.SIG_DFL)
    try:
        os.execvp(program, [program, *arguments])
    except OSError as error:
        say(f"lifecycle: {quote(program)} could not be run: {error.strerror}.", err=True)
        sys.exit(_NOT_FOUND if isinstance(error, FileNotFoundError) else _NOT_EXECUTABLE)
