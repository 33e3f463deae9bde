"""The command that has the judge review keywords."""

import sys
from functools import partial
from typing import TYPE_CHECKING

import click

from lifecycle.cli.options import format_option, repo_option
from lifecycle.cli.output import progress, show, show_json
from lifecycle.errors import LifecycleError
from lifecycle.text import quote

if TYPE_CHECKING:
    from lifecycle.evidence.analysis import Analysis
    from lifecycle.evidence.case import Case, Situation
    from lifecycle.recorder.judge.command import Command
    from lifecycle.render.keywords_view import Reviewed


@click.command()
@click.argument("names", metavar="[LESSON]...", nargs=-1)
@click.option("--dry-run", is_flag=True, help="Only say which lessons would be reviewed.")
@format_option()
@repo_option
def keywords(names: tuple[str, ...], dry_run: bool, form: str, root: str) -> None:
    """Have the judge suggest keywords, and read what they match. Exits with 1 if it fails.

    LESSON is a path, the end of one, or a title. Default: those that help or work, or fire often,
    and have no review yet. `plan` then uses the answers.
    """
    from lifecycle.cli.pipeline import measure
    from lifecycle.evidence.survey import survey
    from lifecycle.harnesses.judges import judge_of_many
    from lifecycle.recorder.judge.run import lock_file, require_a_judge
    from lifecycle.render.keywords_view import Reviewed, keywords_data, keywords_view
    from lifecycle.workspace.config import load_config
    from lifecycle.workspace.disk import locked
    from lifecycle.workspace.times import Window

    command, readable = judge_of_many(root, load_config(root))
    analysis = measure(root, Window(), local=readable)
    situation = survey(analysis)
    if not situation.replay().usable or analysis.workspace.texts.is_counted:
        raise LifecycleError(
            "There is too little session text here to replay keywords over. Run this on a machine "
            "that has the transcripts."
        )
    cases = _chosen(names, analysis, situation)
    if command is None:
        raise LifecycleError(
            'With `recorder.judge = "auto"`, this asks the provider of your sessions, and none '
            "here shows which that is. Use the agent once, or name a command in `recorder.judge`."
        )
    if dry_run:
        results = [Reviewed(case.lesson) for case in cases]
    else:
        require_a_judge(root, situation.config)
        with locked(lock_file(root)):
            results = _review(root, command, cases, situation)
    if form == "json":
        show_json(keywords_data(results))
    else:
        show(keywords_view(results, dry_run=dry_run), form)
    if any(result.failure for result in results):
        sys.exit(1)


def _chosen(names: tuple[str, ...], analysis: "Analysis", situation: "Situation") -> "list[Case]":
    from lifecycle.actions.reviewing import due_for_review
    from lifecycle.workspace.identity import look_up
    from lifecycle.workspace.library import ignored_lessons

    workspace = analysis.workspace
    if names:
        positions = [look_up(name, workspace.lessons, workspace.identities) for name in names]
        return [situation.cases[position] for position in dict.fromkeys(positions)]
    private = ignored_lessons(workspace.root, workspace.library)
    return [case for case in due_for_review(situation) if case.lesson.path not in private]


def _review(
    root: str, command: "Command", cases: "list[Case]", situation: "Situation"
) -> "list[Reviewed]":
    """The first failure ends it, since the next call would likely meet the same."""
    from lifecycle.recorder.judge.run import ask_within_the_cap
    from lifecycle.render.keywords_view import Reviewed
    from lifecycle.workspace.reviews import store_review

    ask = partial(ask_within_the_cap, root, situation.config, command)
    results: list[Reviewed] = []
    for case in cases:
        try:
            with progress(f"Asking about {quote(case.lesson.path)}"):
                review = case.review(lambda prompt: ask(prompt).text)
        except LifecycleError as error:
            return [*results, Reviewed(case.lesson, failure=str(error))]
        store_review(root, case.lesson.path, review)
        results.append(Reviewed(case.lesson, review))
    return results
