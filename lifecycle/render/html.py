"""The report as one page that works offline."""

from collections.abc import Mapping
from importlib.resources import files
from typing import NamedTuple

from jinja2 import Environment, StrictUndefined
from markupsafe import Markup, escape

from lifecycle.actions.plan import Plan
from lifecycle.evidence.case import Case
from lifecycle.evidence.corpus.overall import Overall
from lifecycle.evidence.lessons.finding import VERDICTS
from lifecycle.render import behaviour_parts, overview
from lifecycle.render.charts import FOREST_ROWS, draw_charts
from lifecycle.render.document import paragraphs
from lifecycle.render.flags import flags, key
from lifecycle.render.pull_request import Link
from lifecycle.render.report_view import LESSON_COLUMNS, corpus_view, in_order, lesson_row
from lifecycle.text import CODE_SPAN, PLAIN_URL, printable


class _Task(NamedTuple):
    title: str
    lead: str
    link: Link | None


def to_html(plan: Plan, overall: Overall, links: Mapping[str, Link]) -> str:
    environment = Environment(
        autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters["inline"] = _inline
    environment.filters["printable"] = printable
    environment.filters["kind"] = lambda block: type(block).__name__
    template = (files("lifecycle.render") / "report.html").read_text("utf-8")
    cases = in_order(plan.situation)
    return environment.from_string(template).render(
        opening=overview.opening(plan.situation),
        tasks=_tasks(plan, links),
        next_steps=paragraphs(overview.next_step(plan.situation), *overview.cannot_know(plan)),
        ignored=behaviour_parts.ignored(plan.situation),
        key=key(cases),
        charts={name: Markup(svg) for name, svg in draw_charts(cases).items()},
        forest_rows=FOREST_ROWS,
        columns=LESSON_COLUMNS,
        verdicts=VERDICTS,
        rows=[(case.finding, lesson_row(case), _sort_keys(case)) for case in cases],
        rest=corpus_view(plan, overall),
    )


def _tasks(plan: Plan, links: Mapping[str, Link]) -> list[_Task]:
    tasks = []
    for proposal in plan.proposals:
        description = plan.describe(proposal)
        link = links.get(proposal.path)
        is_safe = link and PLAIN_URL.fullmatch(link.url)
        tasks.append(_Task(description.title, description.lead, link if is_safe else None))
    return tasks


def _sort_keys(case: Case) -> list[object]:
    """One for each column."""
    finding = case.finding
    return [
        case.lesson.path,
        VERDICTS.index(finding.verdict),
        finding.kept,
        finding.withheld,
        finding.causal.delta if finding.causal else "",
        finding.observed.within.delta if finding.observed else "",
        finding.match_rate,
        len(flags(case)),
    ]


def _inline(text: str) -> Markup:
    html = Markup()
    position = 0
    for span in CODE_SPAN.finditer(text):
        html += escape(text[position : span.start()])
        html += Markup("<code>%s</code>") % span[2].strip()
        position = span.end()
    return html + escape(text[position:])
