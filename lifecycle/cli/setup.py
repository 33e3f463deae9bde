"""The commands that look after a workspace: init, doctor and lint."""

import re
import sys

import click

from lifecycle.cli.options import repo_option
from lifecycle.cli.output import progress, say, show
from lifecycle.text import count

_COLOURS = {"ok": "green", "warn": "yellow", "fail": "red"}


@click.command()
@click.option("--replace", is_flag=True, help="Swap gptme-contrib's hook for our recorder.")
@click.option("--action", metavar="OWNER/REPO@COMMIT", help="Where the workflow gets this bot.")
@click.option("--dry-run", is_flag=True, help="Only show the changes.")
@repo_option
def init(replace: bool, action: str | None, dry_run: bool, root: str) -> None:
    """Set up the config, the workflow and the hooks."""
    from lifecycle.render.diffs import diff
    from lifecycle.render.document import Diff, paragraphs
    from lifecycle.setup.init import carry_out, plan_setup

    if action and not re.fullmatch(r"[\w.-]+/[\w./-]+@[\w./-]+", action):
        raise click.BadParameter("write it as OWNER/REPO@COMMIT.", param_hint="--action")
    setup = plan_setup(root, replace=replace, action=action)
    if not dry_run:
        carry_out(root, setup)
    shared = [edit for edit in setup.edits if edit.path not in setup.local_files]
    # With no context, since a neighbouring line of an agent's settings may hold a key.
    diffs = [Diff(diff(edit, context=0)) for edit in shared]
    summary = "Already set up: nothing changed."
    if setup.edits:
        summary = f"{'Would change' if dry_run else 'Changed'} {count(len(setup.edits), 'file')}."
    show([*diffs, *paragraphs(summary, *setup.notes)])


@click.command()
@repo_option
def doctor(root: str) -> None:
    """Check each link from lesson to pull request. Exits with 1 if one is broken."""
    with progress("Checking"):
        from lifecycle.setup.doctor import examine

        checks = examine(root)
    for link, status, message in checks:
        mark = click.style(f"{status:4}", fg=_COLOURS[status])
        say(f"{mark}  {link:11}  {message}")
    if any(check.status == "fail" for check in checks):
        sys.exit(1)


@click.command()
@click.argument("files", nargs=-1, type=click.Path(exists=True))
@repo_option
def lint(files: tuple[str, ...], root: str) -> None:
    """Check lessons' frontmatter and keywords. Exits with 1 on a mistake.

    FILES may be folders; only lessons are checked. Default: your own, and all that are live.
    """
    from lifecycle.setup.linting import lint_files

    result = lint_files(root, files)
    for line in [*result.remarks, *result.mistakes]:
        say(line)
    if result.mistakes:
        sys.exit(1)
    whose = " of your own" if any(line.startswith("Upstream") for line in result.remarks) else ""
    say(f"{count(result.checked, 'lesson')} checked: no mistakes{whose}.")
