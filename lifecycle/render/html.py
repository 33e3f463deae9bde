"""The report as one page that works offline."""

from importlib.resources import files

from jinja2 import Environment, StrictUndefined
from markupsafe import Markup, escape

from lifecycle.render import overview
from lifecycle.render.charts import FOREST_ROWS, draw_charts
from lifecycle.render.document import Bullets, section
from lifecycle.render.pull_request import lead
from lifecycle.render.report_view import LESSON_COLUMNS, Report, corpus_view, keyword_health, lesson_row
from lifecycle.text import CODE_SPAN, printable


def to_html(report: Report) -> str:
    environment = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)
    environment.filters |= {"inline": _inline, "kind": lambda block: type(block).__name__, "printable": printable}
    plan = report.plan
    rows = [
        (
            finding,
            lesson_row(report, finding),
            [
                finding.lesson.path,
                overview.VERDICTS.index(finding.verdict),
                finding.kept,
                finding.withheld,
                finding.causal.delta if finding.causal else "",
                finding.observed.within.delta if finding.observed else "",
                finding.match_rate,
                len(report.flags(finding)),
            ],
        )
        for finding in report.lessons
    ]
    return environment.from_string((files("lifecycle.render") / "report.html").read_text("utf-8")).render(
        opening=overview.opening(plan),
        proposals=section("Proposals", Bullets([lead(plan, proposal) for proposal in plan.proposals])),
        charts={name: Markup(svg) for name, svg in draw_charts(report).items()},
        forest_rows=FOREST_ROWS,
        columns=LESSON_COLUMNS,
        verdicts=overview.VERDICTS,
        rows=rows,
        rest=[*keyword_health(report), *corpus_view(report)],
    )


def _inline(text: str) -> Markup:
    parts = CODE_SPAN.split(text)  # text, then a fence and its code, then text again
    codes = [Markup("<code>%s</code>") % code.strip() for code in parts[2::3]]
    return Markup().join(escape(plain) + code for plain, code in zip(parts[::3], [*codes, Markup()], strict=True))
