"""The commands that look after a workspace: init, on, off, uninstall, doctor and lint."""

import re
import sys

import click

from lifecycle.cli.options import repo_option
from lifecycle.cli.output import progress, say, show
from lifecycle.errors import LifecycleError
from lifecycle.text import count, quotes

_APPROVED = "You have approved what runs and where logs go, until a command or the remote changes."
_NOT_APPROVED = "This was a dry run, so nothing was approved."
_COLOURS = {"ok": "green", "warn": "yellow", "fail": "red"}


@click.command()
@click.option("--replace", is_flag=True, help="Swap gptme-contrib's hook for our recorder.")
@click.option("--action", metavar="OWNER/REPO@COMMIT", help="Where the workflow gets this bot.")
@click.option("--dry-run", is_flag=True, help="Only show the changes.")
@repo_option
def init(replace: bool, action: str | None, dry_run: bool, root: str) -> None:
    """Set up the config, the workflow and the hooks."""
    from lifecycle.recorder import consent, opt_outs
    from lifecycle.render.diffs import diff
    from lifecycle.render.document import Diff, paragraphs
    from lifecycle.setup import approval, changes
    from lifecycle.setup.init import plan_setup

    if action and not re.fullmatch(r"[\w.-]+/[\w./-]+@[\w./-]+", action):
        raise click.BadParameter("write it as OWNER/REPO@COMMIT.", param_hint="--action")
    setup, terms = plan_setup(root, replace=replace, action=action)
    summary = "Already set up: nothing changed."
    if terms != consent.approved_terms(root):
        summary = "No file needs a change."
        setup.notes.append(_NOT_APPROVED if dry_run else _APPROVED)
    if opt_outs.is_off(root):
        setup.notes.append("`lifecycle off` still holds here. `lifecycle on` ends it.")
    if not dry_run:
        changes.install(root, setup)
        approval.approve(root, terms)
    shared = [edit for edit in setup.edits if edit.path not in setup.local_files]
    # With no context, since a neighbouring line of an agent's settings may hold a key.
    diffs = [Diff(diff(edit, context=0)) for edit in shared]
    if setup.edits:
        summary = f"{'Would change' if dry_run else 'Changed'} {count(len(setup.edits), 'file')}."
    show([*diffs, *paragraphs(summary, *setup.notes)])


@click.command()
@click.option("--dry-run", is_flag=True, help="Only say what you would approve.")
@repo_option
def on(dry_run: bool, root: str) -> None:
    """Approve this repository's judge, grader and remote, for yourself. It ends `off`."""
    from lifecycle.recorder import consent, opt_outs
    from lifecycle.render.document import paragraphs
    from lifecycle.setup import approval, changes
    from lifecycle.workspace.config import is_set_up, load_config

    terms = consent.terms_of(root, load_config(root).recorder)
    setup = approval.plan_approval(root, terms)
    if not dry_run and opt_outs.is_off(root):
        approval.turn_on(root)
        say("`lifecycle off` has ended.")
    if not is_set_up(root):
        say("There is nothing to approve here. Run this in the workspace, or run `lifecycle init`.")
        return
    if not dry_run:
        changes.install(root, setup)
        approval.approve(root, terms)
    show(paragraphs(*setup.notes, _NOT_APPROVED if dry_run else _APPROVED))


@click.command()
@repo_option
def off(root: str) -> None:
    """Keep your sessions private in every worktree. They get every lesson."""
    from lifecycle.recorder import opt_outs
    from lifecycle.render.document import paragraphs
    from lifecycle.workspace.config import is_set_up
    from lifecycle.workspace.places import repository_of

    if not (repository_of(root) or is_set_up(root)):
        raise LifecycleError("This is no repository, so nothing was turned off. Run it in one.")
    opt_outs.turn_off(root)
    outcome = (
        "Until `lifecycle on`, your sessions in this clone get every lesson, and are never logged, "
        "judged or shared, not later either."
    )
    show(paragraphs(outcome))


@click.command()
@click.option("--dry-run", is_flag=True, help="Only say which files would change.")
@repo_option
def uninstall(dry_run: bool, root: str) -> None:
    """Remove what `init` added, and your approval. The logs stay."""
    from lifecycle.recorder import consent
    from lifecycle.render.document import paragraphs
    from lifecycle.setup import changes
    from lifecycle.setup.uninstall import plan_removal

    setup = plan_removal(root)
    if not dry_run:
        consent.withdraw(root)
        changes.remove(root, setup.edits)
    summary = "No file has anything of ours."
    if setup.edits:
        files = quotes(edit.path for edit in setup.edits)
        summary = f"{'Would take' if dry_run else 'Took'} what `init` added out of {files}."
    show(paragraphs(summary, *setup.notes))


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
