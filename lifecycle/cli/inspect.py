"""The commands that show what the recorder does: session and match."""

import sys

import click

from lifecycle.cli.options import format_option, repo_option
from lifecycle.cli.output import progress, show, show_json


@click.command()
@click.argument("name", metavar="[ID]", default="last")
@format_option()
@repo_option
def session(name: str, form: str, root: str) -> None:
    """Show what matched in a session, what was kept and withheld, and how it was judged.

    ID is a session's id, the start of one, or a gptme conversation's name. Default: the newest
    session.
    """
    with progress("Reading the logs"):
        from lifecycle.harnesses.local import LocalTranscripts
        from lifecycle.recorder.judge.notes import read_notes
        from lifecycle.recorder.session import capped_in
        from lifecycle.render.session_view import session_data, session_view
        from lifecycle.workspace.load import load_workspace
        from lifecycle.workspace.one_session import tell
        from lifecycle.workspace.times import Window

        story = tell(load_workspace(root, Window(), local=LocalTranscripts(root)), name)
    capped = capped_in(root, story.id)
    notes = read_notes(root, story.id)
    if form == "json":
        show_json(session_data(story, capped, notes))
    else:
        show(session_view(story, capped, notes), form)


@click.command()
@click.argument("words", metavar="TEXT", nargs=-1, required=True)
@format_option()
@repo_option
def match(words: tuple[str, ...], form: str, root: str) -> None:
    """Show which lessons a text matches, best first. Logs nothing.

    With `-` for TEXT, it is read from stdin.
    """
    from lifecycle.recorder import indexer, matching
    from lifecycle.recorder.index import Index
    from lifecycle.render.session_view import match_data, match_view

    text = sys.stdin.buffer.read().decode(errors="replace") if words == ("-",) else " ".join(words)
    matches = matching.match(Index(root, *indexer.build(root)).lessons, text)
    if form == "json":
        show_json(match_data(matches))
    else:
        show(match_view(matches), form)
