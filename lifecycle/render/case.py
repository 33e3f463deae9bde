"""The parts of one lesson's case, which pull requests and `explain` share."""

import math

from lifecycle.evidence.analysis import Analysis
from lifecycle.evidence.findings import Finding, coins_to_settle
from lifecycle.evidence.followup import Outcome
from lifecycle.evidence.stats import Estimate
from lifecycle.proposals.plan import Plan
from lifecycle.render.document import Block, Paragraph, Table, section
from lifecycle.text import count, percent, quote, quotes, signed
from lifecycle.workspace.records import MAIN
from lifecycle.workspace.times import date_of

FLAGS = {
    "sign-flip": "it has the opposite sign",
    "large-gap": "it is over 0.05 from the randomized figure",
    "high-match-rate": "the lesson fires in over 30% of sessions",
    "category-skew": "the lesson's sessions are mostly of one category",
    "one-day": "the lesson's sessions nearly all fall on one day",
}


def with_interval(estimate: Estimate | None) -> str:
    return f"{signed(estimate.delta)} ({estimate.interval})" if estimate else "too few"


def p_value(estimate: Estimate) -> str:
    return "< 0.001" if estimate.p < 0.001 else f"{estimate.p:.3f}"


def grade_name(finding: Finding) -> str:
    return "grade" if finding.dimension == MAIN else f"{quote(finding.dimension)} grade"


def arms(finding: Finding) -> list[Block]:
    if finding.causal is None:
        return [
            Paragraph(
                f"No randomized evidence yet: {finding.kept} graded sessions kept it, {finding.withheld} withheld."
            )
        ]
    model, rows = finding.effects.model, finding.effects.rows(finding.index)
    grades, kept = model.grade[rows], model.coins.kept[rows]
    table = Table(
        ["By coin flip", "Sessions", f"Mean {grade_name(finding)}"],
        [
            ["Lesson kept", f"{finding.kept:,}", f"{grades[kept].mean():.3f}"],
            ["Lesson withheld", f"{finding.withheld:,}", f"{grades[~kept].mean():.3f}"],
            ["Effect of the lesson", "", signed(finding.causal.delta)],
            ["95% interval", "", finding.causal.interval],
            ["p", "", p_value(finding.causal)],
        ],
        "lrr",
    )
    note = (
        "Grades run from 0 to 1. The effect allows for category, model, day and other lessons. "
        "The true effect very likely lies in the interval, and p is how often luck alone gives so large a gap."
    )
    if finding.gap < 0.995:
        note += (
            f" The lesson leaked into {percent(1 - finding.gap)} of withheld sessions later on, so the effect is "
            f"scaled up from the difference by first coin, {with_interval(finding.first_coin)}."
        )
    return [table, Paragraph(note, "dim")]


def observational(finding: Finding) -> Paragraph:
    if finding.observed is None:
        return Paragraph("There are too few sessions with it, or without it, for a plain comparison.")
    observed, gap = finding.observed, finding.confounding
    text = (
        f"Simply comparing the {observed.sessions:,} sessions that had it with those that did not gives "
        f"{signed(observed.raw_delta)}, or {signed(observed.within.delta)} within "
        f"category (p {p_value(observed.within)})."
    )
    if gap is not None and finding.causal:
        kind = "harder" if gap < 0 else "easier"
        differs = abs(gap) > 1.5 * finding.causal.error
        text += f" That is {abs(gap):.3f} from the effect" + (
            f", which suggests that it fires in sessions that are {kind} to begin with."
            if differs
            else ", within chance."
        )
    if flags := [FLAGS[flag] for flag in finding.flags if flag in FLAGS]:
        text += f" Distrust this comparison: {'; '.join(flags)}."
    return Paragraph(text)


def rule(finding: Finding) -> Paragraph:
    lesson = finding.lesson
    return Paragraph(
        f"The rule: {quote(lesson.rule or lesson.title)} It costs about {lesson.tokens:,} tokens each time, "
        f"and matches {percent(finding.match_rate)} of sessions."
    )


def routes(analysis: Analysis, finding: Finding) -> str:
    counted = analysis.health(finding).routes
    shares = [
        f"{quote(kind)} in {percent(n / counted.total())}" for kind, n in counted.most_common() if kind != "keyword"
    ]
    return f"It also fires with no keyword, which no keyword edit can stop: by {', '.join(shares)}." if shares else ""


def repeats(plan: Plan, finding: Finding) -> str:
    found = plan.redundancy.repeats(finding.lesson)
    return f"Its rule is repeated in {quotes(repeat.path for repeat in found)}." if found else ""


def forecast(analysis: Analysis, finding: Finding) -> tuple[int, int] | None:
    """How many more sessions in which it matches, and how many weeks, would settle it."""
    coins = coins_to_settle(finding, analysis.config.min_effect)
    latest = finding.rows[-50:]
    if coins is None or not finding.match_rate or not analysis.matches.is_coin[latest].any():
        return None
    sessions = coins / max(float(analysis.sessions.graded[analysis.sessions.observed].mean()), 0.01)
    return math.ceil(sessions), math.ceil(sessions / (analysis.sessions_a_week * finding.match_rate))


def wait(analysis: Analysis, finding: Finding) -> str:
    if (needed := forecast(analysis, finding)) is None:
        return ""
    return f"{needed[0]:,} more sessions with it, about {count(needed[1], 'week')}"


def details(plan: Plan, finding: Finding) -> list[Block]:
    analysis = plan.analysis
    categories = [
        [quote(item.name), f"{item.coins:,}", with_interval(item.effect), signed(item.pooled)]
        for item in plan.slices.categories(finding)
    ]
    trend = [
        [f"{date_of(period.start)} to {date_of(period.end)}", percent(period.match_rate), with_interval(period.effect)]
        for period in plan.slices.trend(finding)
    ]
    drift = [name.removesuffix("-drift").replace("-", " ") for name in plan.slices.drift(finding)]
    changing = (
        f"The {' and the '.join(drift)} changed by more than chance." if drift else "Nothing here exceeds chance."
    )
    dimensions = [[quote(name), with_interval(effect)] for name, effect in by_dimension(analysis, finding).items()]
    return [
        *section("By category", Table(["Category", "Sessions", "Effect", "Pooled"], categories, "lrrr"), level=3),
        *section(
            "Over time",
            Table(["Period", "Match rate", "Effect"], trend * bool(len(finding.rows)), "lrr"),
            Paragraph(changing),
            level=3,
        ),
        *section(
            "By grade dimension", Table(["Dimension", "Effect"], dimensions * (len(dimensions) > 1), "lr"), level=3
        ),
    ]


def by_dimension(analysis: Analysis, finding: Finding) -> dict[str, Estimate]:
    effects = {
        name: analysis.effects(same).contrasts.effect(finding.index) for name, same in analysis.dimensions.items()
    }
    return {name: effect for name, effect in effects.items() if effect and name != MAIN}


def outcome_line(outcome: Outcome) -> str:
    return (
        f"{quote(outcome.finding.lesson.path)}, {outcome.change.action} of {date_of(outcome.change.time)}: "
        f"{outcome.result}. {outcome.detail}"
    )
