"""The report's pictures, as SVG. Sizes are in inches and points."""

import io
import math
import re
import textwrap
import warnings
from collections import Counter, defaultdict
from itertools import accumulate
from typing import Any

import matplotlib as mpl
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import PercentFormatter

from lifecycle.evidence.case import Case
from lifecycle.text import one_line
from lifecycle.workspace.times import date_of

FOREST_ROWS = 30
_TREND_LINES = 6
_SCATTER_POINTS = 800
_LABEL_CHARACTERS = 30  # in a line
_LEGEND_CHARACTERS = 60
_TITLE_CHARACTERS = 200  # past which it is no title

_WIDTH = 5.2
_LINE_HEIGHT = 0.17
_ROW_GAP = 0.4  # lines
_AXIS_HEIGHT = 1.2  # with the legend
_TRENDS_HEIGHT = 5.0
_GREY = "#8b949e"
_PURPLE = "#7c3aed"
_BAND = "#eceff2"
_VERDICT_COLOURS = {"harmful": "#c2410c", "helpful": "#0f766e", "no-effect": "#1d4ed8"}
_HEALTH_COLOURS = {
    "unknown": _GREY,
    "dead": "#57606a",
    "confounded": "#a16207",
    "over-broad": "#c2410c",
    "ok": "#0f766e",
}
_BACK_TO_FRONT = ("undecided", "no-effect", "harmful", "helpful")
_GUIDE: Any = {"color": _GREY, "linewidth": 0.8}
_STYLE: Any = {
    "svg.fonttype": "none",
    "text.parse_math": False,
    "font.size": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
    "legend.fontsize": 9,
}


def draw_charts(cases: list[Case]) -> dict[str, str]:
    """Those that there is data for."""
    drawers = {"forest": _forest, "flips": _flips, "trends": _trends, "keywords": _keywords}
    charts = {}
    for name, draw in drawers.items():
        with mpl.rc_context(_STYLE | {"svg.hashsalt": name}), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph")  # the browser supplies the fonts
            figure = draw(cases)
            if figure:
                charts[name] = _inline_svg(figure)
    return charts


def _inline_svg(figure: Figure) -> str:
    """Without dates, which would change, and without ids, which would clash between charts."""
    file = io.StringIO()
    no_metadata = dict.fromkeys(["Date", "Creator", "Format", "Type"])
    figure.savefig(file, format="svg", metadata=no_metadata)
    document = file.getvalue()
    svg = re.sub(r'<g id="[^"]*"', "<g", document[document.index("<svg") :])
    return re.sub(r' xmlns(:\w+)?="[^"]*"', "", svg)


def _figure(*, height: float, rows: int = 1) -> tuple[Figure, list[Axes]]:
    figure = Figure(figsize=(_WIDTH, height), layout="constrained")
    return figure, list(figure.subplots(rows, sharex=True, squeeze=False)[:, 0])


def _label(title: str, width: int) -> str:
    return textwrap.fill(one_line(title, _TITLE_CHARACTERS), width) or " "


def _forest(cases: list[Case]) -> Figure | None:
    measured = [(case.finding, case.finding.causal) for case in cases if case.finding.causal]
    if not measured:
        return None
    findings, effects = zip(*sorted(measured[:FOREST_ROWS], key=lambda row: row[1]), strict=True)
    titles = [_label(finding.lesson.title, _LABEL_CHARACTERS) for finding in findings]
    heights = [len(title.splitlines()) + _ROW_GAP for title in titles]
    places = [top - height / 2 for top, height in zip(accumulate(heights), heights, strict=True)]
    figure, (axes,) = _figure(height=_AXIS_HEIGHT + _LINE_HEIGHT * sum(heights))
    colours = [_VERDICT_COLOURS.get(finding.verdict, _GREY) for finding in findings]
    smallest = findings[0].metric.smallest_effect
    axes.axvspan(-smallest, smallest, color=_BAND)
    axes.axvline(0, **_GUIDE)
    lows = [effect.low for effect in effects]
    highs = [effect.high for effect in effects]
    axes.hlines(places, lows, highs, colours)
    axes.scatter([effect.delta for effect in effects], places, s=20, c=colours, zorder=3)
    axes.set_yticks(places, titles)
    axes.set(xlabel="Effect on the grade", ylim=(0, sum(heights)))
    key = {finding.verdict: colour for finding, colour in zip(findings, colours, strict=True)}
    marks = [Line2D([], [], color=colour, marker="o") for colour in key.values()]
    figure.legend(marks, list(key), loc="outside lower center", ncols=len(key))
    return figure


def _flips(cases: list[Case]) -> Figure | None:
    compared = [case.finding for case in cases if case.finding.gap is not None]
    if not compared:
        return None
    points: dict[tuple[str, bool], list[tuple[float, float]]] = defaultdict(list)
    for finding in compared[:_SCATTER_POINTS]:
        assert finding.observed and finding.causal
        kind = (finding.verdict, "sign-flip" in finding.flags)
        points[kind].append((finding.observed.within.delta, finding.causal.delta))

    figure, (axes,) = _figure(height=4.8)
    axes.axhline(0, **_GUIDE)
    axes.axvline(0, **_GUIDE)
    axes.axline((0, 0), slope=1, linestyle=":", **_GUIDE)
    for verdict in _BACK_TO_FRONT:
        for is_flipped in (False, True):
            _scatter(axes, points[verdict, is_flipped], verdict, is_flipped=is_flipped)
    axes.set(xlabel="Leave-one-out", ylabel="Effect, by coin flip")
    figure.legend(loc="outside lower center", ncols=3, columnspacing=0.8, handletextpad=0.1)
    return figure


def _scatter(
    axes: Axes, points: list[tuple[float, float]], verdict: str, *, is_flipped: bool
) -> None:
    if not points:
        return
    x, y = zip(*points, strict=True)
    is_faint = verdict == "undecided"
    axes.scatter(
        x,
        y,
        s=12 if is_faint else 34,
        c=_VERDICT_COLOURS.get(verdict, _PURPLE if is_flipped else _GREY),
        marker="x" if is_flipped else "o",
        label=f"{verdict}, sign flip" if is_flipped else verdict,
        alpha=0.5 if is_faint else 1,
    )


def _trends(cases: list[Case]) -> Figure | None:
    def interest(case: Case) -> tuple[bool, bool, float]:
        return not case.drift(), case.finding.verdict == "undecided", -case.finding.match_rate

    chosen = sorted([case for case in cases if case.finding.causal], key=interest)[:_TREND_LINES]
    if not chosen:
        return None
    # The space is there because a leading underscore would hide a label.
    labels = [f" {_label(case.lesson.title, _LEGEND_CHARACTERS)}" for case in chosen]
    legend_height = _LINE_HEIGHT * sum(len(label.splitlines()) for label in labels)
    figure, (effects, rates) = _figure(height=_TRENDS_HEIGHT + legend_height, rows=2)
    lines = []
    for case in chosen:
        periods = case.periods()
        style = "-" if case.drift() else "--"
        deltas = [period.effect.delta if period.effect else math.nan for period in periods]
        lines += effects.plot(deltas, marker="o", linestyle=style)
        rates.plot([period.match_rate for period in periods], marker="o", linestyle=style)
    effects.axhline(0, **_GUIDE)
    effects.set_ylabel("Effect")
    rates.set(ylabel="Match rate", xlabel="Period from", ylim=(0, None))
    rates.yaxis.set_major_formatter(PercentFormatter(xmax=1))
    rates.set_xticks(range(len(periods)), [date_of(period.start) for period in periods])
    figure.legend(lines, labels, loc="outside lower center")
    return figure


def _keywords(cases: list[Case]) -> Figure | None:
    counts: Counter[str] = Counter()
    for case in cases:
        counts.update(keyword.status for keyword in case.health().keywords)
    if not counts:
        return None
    figure, (axes,) = _figure(height=2.2)
    lengths = [counts[status] for status in _HEALTH_COLOURS]
    bars = axes.barh(list(_HEALTH_COLOURS), lengths, color=list(_HEALTH_COLOURS.values()))
    axes.bar_label(bars, padding=3)
    axes.set_xlabel("Keywords")
    axes.margins(x=0.12)
    return figure
