"""The command that talks to GitHub."""

from typing import TYPE_CHECKING

import click

from lifecycle.cli.options import window_options
from lifecycle.cli.output import progress, show
from lifecycle.errors import LifecycleError
from lifecycle.workspace.times import Window

if TYPE_CHECKING:
    from lifecycle.evidence.analysis import Analysis
    from lifecycle.publish.propose import Publisher


@click.command()
@click.option(
    "--dry-run",
    is_flag=True,
    help="Say what would be opened, updated, closed or skipped, and why.",
)
@window_options
def propose(dry_run: bool, root: str, window: Window) -> None:
    """Bring the pull requests in line with the plan.

    Reads GITHUB_TOKEN, and GITHUB_REPOSITORY and GITHUB_API_URL if they are set. Leaves the
    checkout untouched.
    """
    from lifecycle.cli.pipeline import decide, measure
    from lifecycle.publish.memory import recall
    from lifecycle.publish.propose import Publisher
    from lifecycle.publish.pulls import note_pulls
    from lifecycle.publish.remote import connect
    from lifecycle.workspace.library import absent_submodule

    with progress("Fetching the logs"):
        remote = connect(root)
    analysis = measure(root, window, published=remote.base_commit)
    absent = analysis.workspace.library.absent
    if absent:
        raise LifecycleError(absent_submodule(absent[0]))
    with progress("Reading pull requests"):
        memory = recall(remote.forge.pulls(), analysis.workspace)
    publisher = Publisher(decide(analysis, memory), remote, memory, dry_run)
    try:
        with progress("Updating pull requests"):
            publisher.run()
    except BaseException:
        if publisher.steps:  # what was done before the failure still counts
            _account_for(publisher, analysis)
        raise
    note_pulls(root, memory.pulls)
    _account_for(publisher, analysis)


def _account_for(publisher: "Publisher", analysis: "Analysis") -> None:
    from lifecycle.evidence.corpus.overall import measure_overall
    from lifecycle.publish.runner import write_outputs, write_summary
    from lifecycle.render.dashboard import dashboard, steps_view

    plan = publisher.plan
    steps = publisher.steps
    dry_run = publisher.dry_run
    show(steps_view(plan, steps, dry_run=dry_run))
    write_summary(
        lambda: dashboard(plan, measure_overall(analysis), steps, dry_run=dry_run), publisher.masks
    )
    write_outputs(plan, steps, dry_run=dry_run)
