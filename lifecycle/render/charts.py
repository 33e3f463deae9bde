"""The report's pictures, as SVG."""

import io
import re
import warnings
from collections import Counter
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from lifecycle.render.report_view import Report
from lifecycle.text import one_line
from lifecycle.workspace.times import date_of

COLOURS = {"harmful": "#c2410c", "helpful": "#0f766e", "no-effect": "#1d4ed8"}
_GREY, _WIDTH = "#8b949e", 5.2
FOREST_ROWS, TREND_LINES, _SCATTER_POINTS = 30, 6, 800
_STYLE: Any = {
    "svg.fonttype": "none",
    "text.parse_math": False,
    "font.size": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
    "legend.fontsize": 9,
}


def draw_charts(report: Report) -> dict[str, str]:
    """Those that there is data for."""
    charts = {}
    for name, draw in (("forest", _forest), ("flips", _flips), ("trends", _trends), ("keywords", _keywords)):
        with mpl.rc_context(_STYLE | {"svg.hashsalt": name}), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph")  # the browser supplies the fonts
            if figure := draw(report):
                svg = io.StringIO()
                figure.savefig(svg, format="svg", metadata=dict.fromkeys(["Date", "Creator", "Format", "Type"]))
                drawing = svg.getvalue()[svg.getvalue().index("<svg") :]
                charts[name] = re.sub(
                    r'<g id="[^"]*"| xmlns(:\w+)?="[^"]*"', lambda m: "<g" * m[0].startswith("<"), drawing
                )
    return charts


def _figure(height: float, rows: int = 1) -> tuple[Figure, list[Axes]]:
    figure = Figure(figsize=(_WIDTH, height), layout="constrained")
    return figure, list(figure.subplots(rows, sharex=True, squeeze=False)[:, 0])


def _forest(report: Report) -> Figure | None:
    rows = [(finding, finding.causal) for finding in report.lessons if finding.causal][:FOREST_ROWS]
    if not rows:
        return None
    rows.sort(key=lambda row: row[1].delta)
    figure, (axes,) = _figure(0.9 + 0.22 * len(rows))
    colours = [COLOURS.get(finding.verdict, _GREY) for finding, _ in rows]
    least, places = report.plan.analysis.config.min_effect, range(len(rows))
    axes.axvspan(-least, least, color="#eceff2")
    axes.axvline(0, color=_GREY, linewidth=0.8)
    axes.hlines(places, [effect.low for _, effect in rows], [effect.high for _, effect in rows], colours)
    axes.scatter([effect.delta for _, effect in rows], places, 20, colours, zorder=3)
    axes.set_yticks(places, [one_line(finding.lesson.title, 26) for finding, _ in rows])
    axes.set(xlabel="Effect on the grade", ylim=(-0.7, len(rows) - 0.3))
    return figure


def _flips(report: Report) -> Figure | None:
    points = [
        (finding.observed.within.delta, finding.causal.delta, finding.verdict, "sign-flip" in finding.flags)
        for finding in report.lessons
        if finding.causal and finding.observed
    ][:_SCATTER_POINTS]
    if not points:
        return None
    figure, (axes,) = _figure(4.8)
    axes.axhline(0, color=_GREY, linewidth=0.8)
    axes.axvline(0, color=_GREY, linewidth=0.8)
    axes.axline((0, 0), slope=1, color=_GREY, linewidth=0.8, linestyle=":")
    for verdict in ("undecided", "no-effect", "harmful", "helpful"):
        for flipped in (False, True):
            if own := [point[:2] for point in points if point[2:] == (verdict, flipped)]:
                x, y = np.array(own).T
                label, faint = verdict + ", sign flip" * flipped, verdict == "undecided"
                colour = COLOURS.get(verdict, "#7c3aed" if flipped else _GREY)
                axes.scatter(
                    x,
                    y,
                    12 if faint else 34,
                    colour,
                    marker="x" if flipped else "o",
                    label=label,
                    alpha=0.5 if faint else 1,
                )
    axes.set(xlabel="Observational (within category)", ylabel="Causal (randomized)")
    figure.legend(loc="outside lower center", ncols=3, columnspacing=0.8, handletextpad=0.1)
    return figure


def _trends(report: Report) -> Figure | None:
    slices = report.plan.slices
    measured = [finding for finding in report.lessons if finding.causal]
    chosen = sorted(measured, key=lambda f: (not slices.drift(f), f.verdict == "undecided", -f.match_rate))[
        :TREND_LINES
    ]
    if not chosen:
        return None
    figure, (effects, rates) = _figure(5.6, 2)
    lines = []
    for finding in chosen:
        periods, style = slices.trend(finding), "-" if slices.drift(finding) else "--"
        lines += effects.plot([p.effect.delta if p.effect else np.nan for p in periods], marker="o", linestyle=style)
        rates.plot([100 * period.match_rate for period in periods], marker="o", linestyle=style)
    effects.axhline(0, color=_GREY, linewidth=0.8)
    effects.set_ylabel("Effect")
    rates.set(ylabel="Match rate, %", xlabel="Period from", ylim=(0, None))
    rates.set_xticks(range(len(periods)), [date_of(period.start) for period in periods])
    labels = [f" {one_line(finding.lesson.title, 24)}" for finding in chosen]  # a leading underscore would hide one
    figure.legend(lines, labels, loc="outside lower center", ncols=2)
    return figure


def _keywords(report: Report) -> Figure | None:
    analysis = report.plan.analysis
    counts = Counter[str](keyword.status for finding in report.lessons for keyword in analysis.health(finding).keywords)
    if not counts:
        return None
    colours = {"unknown": _GREY, "dead": "#57606a", "confounded": "#a16207", "over-broad": "#c2410c", "ok": "#0f766e"}
    figure, (axes,) = _figure(2.2)
    axes.bar_label(
        axes.barh(list(colours), [counts[name] for name in colours], color=list(colours.values())), padding=3
    )
    axes.set_xlabel("Keywords")
    axes.margins(x=0.12)
    return figure
