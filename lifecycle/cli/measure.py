"""The commands that measure lessons: plan, apply, report, explain, bundles and weights."""

import click

from lifecycle.cli.options import format_option, window_options
from lifecycle.cli.output import progress, show, show_json
from lifecycle.workspace.times import Window


@click.command()
@format_option()
@window_options
def plan(form: str, root: str, window: Window) -> None:
    """Show what should change, and why. Writes nothing."""
    from lifecycle.cli.pipeline import decide, measure, noted_memory

    analysis = measure(root, window)
    memory = noted_memory(analysis)
    result = decide(analysis, memory)
    if form == "json":
        from lifecycle.render.data import plan_data

        show_json(plan_data(result))
    else:
        from lifecycle.render.plan_view import plan_view

        show(plan_view(result, memory.links(result.proposals)), form)


@click.command()
@format_option()
@window_options
def apply(form: str, root: str, window: Window) -> None:
    """Make every edit of the plan in the working tree."""
    from lifecycle.cli.pipeline import decide, measure
    from lifecycle.render.data import plan_data
    from lifecycle.render.plan_view import applied_view
    from lifecycle.workspace.edits import apply_edits

    result = decide(measure(root, window))
    apply_edits(root, [edit for proposal in result.proposals for edit in proposal.edits])
    if form == "json":
        show_json(plan_data(result))
    else:
        show(applied_view(result), form)


@click.command()
@format_option("html")
@window_options
def report(form: str, root: str, window: Window) -> None:
    """Show every lesson's effect, keyword health and data quality."""
    from lifecycle.cli.pipeline import decide, measure, noted_memory
    from lifecycle.evidence.corpus.overall import measure_overall
    from lifecycle.render.data import report_data
    from lifecycle.render.report_view import report_view

    analysis = measure(root, window)
    memory = noted_memory(analysis)
    result = decide(analysis, memory)
    overall = measure_overall(analysis)
    if form == "json":
        show_json(report_data(result, overall))
    elif form == "html":
        with progress("Drawing"):
            from lifecycle.render.html import to_html

            page = to_html(result, overall, memory.links(result.proposals))
        click.echo(page.encode())
    else:
        show(report_view(result, overall), form)


@click.command()
@click.argument("lesson")
@format_option()
@window_options
def explain(lesson: str, form: str, root: str, window: Window) -> None:
    """Show one lesson's whole case, and what would settle it.

    LESSON is a path, the end of one, or a title.
    """
    from lifecycle.cli.pipeline import decide, measure
    from lifecycle.render.data import explain_data
    from lifecycle.render.explain_view import explain_view
    from lifecycle.workspace.identity import look_up

    analysis = measure(root, window)
    position = look_up(lesson, analysis.workspace.lessons, analysis.workspace.identities)
    result = decide(analysis)
    case = result.situation.cases[position]
    if form == "json":
        show_json(explain_data(result, case))
    else:
        show(explain_view(result, case), form)


@click.command()
@format_option()
@window_options
def bundles(form: str, root: str, window: Window) -> None:
    """Show the proven lessons for each category of work."""
    from lifecycle.cli.pipeline import measure
    from lifecycle.evidence.corpus import ranking
    from lifecycle.evidence.survey import survey
    from lifecycle.render.ranking_view import bundles_data, bundles_view

    result = ranking.bundles(survey(measure(root, window)))
    if form == "json":
        show_json(bundles_data(result))
    else:
        show(bundles_view(result), form)


@click.command()
@click.option("--write", is_flag=True, help="Store them where the recorder reads them.")
@format_option()
@window_options
def weights(write: bool, form: str, root: str, window: Window) -> None:
    """Show the weights that rank lessons under the recorder's caps."""
    from lifecycle.cli.pipeline import measure
    from lifecycle.evidence.corpus import ranking
    from lifecycle.render.ranking_view import weights_data, weights_view, weights_yaml
    from lifecycle.workspace.edits import regenerate
    from lifecycle.workspace.places import WEIGHTS

    result = ranking.weights(measure(root, window).active)
    if write:
        regenerate(root, WEIGHTS, weights_yaml(result))
    if form == "json":
        show_json(weights_data(result))
    else:
        show(weights_view(result), form)
