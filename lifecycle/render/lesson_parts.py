"""The parts of one lesson's case, which pull requests and `explain` share."""

from lifecycle.actions.plan import Outcome
from lifecycle.actions.wording import grade_name, where_shown
from lifecycle.evidence.case import Case
from lifecycle.evidence.lessons.finding import HIGH_MATCH_RATE, LARGE_GAP, Finding
from lifecycle.evidence.statistics.estimate import Estimate
from lifecycle.render.behaviour_parts import usage_of
from lifecycle.render.document import Block, Paragraph, Table, section
from lifecycle.text import percent, quote, signed
from lifecycle.workspace.times import date_of

_FLAGS = {
    "sign-flip": "it has the opposite sign",
    "large-gap": f"it is over {LARGE_GAP} from the randomized figure",
    "high-match-rate": f"the lesson fires in over {percent(HIGH_MATCH_RATE)} of sessions",
    "category-skew": "the lesson's sessions are mostly of one category",
    "one-day": "the lesson's sessions nearly all fall on one day",
}
_NO_VISIBLE_LEAK = 0.995  # a compliance from which the leak would be printed as under 0.5%


def effect_or_too_few(estimate: Estimate | None) -> str:
    return estimate.with_interval if estimate else "too few"


def arms(finding: Finding) -> list[Block]:
    """Each step from the two means to the figure that proposals quote."""
    if finding.causal is None:
        counts = f"{finding.kept} graded sessions kept it, {finding.withheld} withheld"
        return [Paragraph(f"No randomized evidence yet: {counts}.")]
    table = Table(
        ["By coin flip", "Sessions", f"Mean {grade_name(finding)}"],
        [
            ["Lesson kept", f"{finding.kept:,}", f"{finding.mean_kept:.3f}"],
            ["Lesson withheld", f"{finding.withheld:,}", f"{finding.mean_withheld:.3f}"],
            ["Measured effect", "", signed(finding.causal.delta)],
            ["95% interval", "", finding.causal.interval],
            ["Expected effect", "", signed(finding.shrunk)],
        ],
        "lrr",
    )
    note = (
        f"Grades run {finding.metric.range}. The measured effect is the gap between the two, "
        "allowing for category, model, day and other lessons. It and its interval go by this "
        "lesson's sessions alone. The expected effect, and every chance, also go by how often "
        "lessons here have any effect, since among many lessons some look striking by luck."
    )
    if finding.compliance < _NO_VISIBLE_LEAK:
        note += (
            f" The lesson leaked into {percent(1 - finding.compliance)} of withheld sessions later "
            "on, so the effect is scaled up from the difference by first coin, "
            f"{effect_or_too_few(finding.first_coin)}."
        )
    return [table, Paragraph(note, "dim")]


def observational(finding: Finding) -> Paragraph:
    observed = finding.observed
    if observed is None:
        return Paragraph(
            "There are too few sessions with it, or without it, for a plain comparison."
        )
    text = (
        f"Simply comparing the {observed.sessions:,} sessions that had it with those that did not "
        f"gives {signed(observed.raw_delta)}, or {signed(observed.within.delta)} within category "
        f"({observed.within.interval})."
    )
    if finding.gap is not None:
        meaning = "within chance"
        if finding.seems_confounded:
            kind = "harder" if finding.gap < 0 else "easier"
            meaning = f"which suggests that it fires in sessions that are {kind} to begin with"
        text += f" That is {abs(finding.gap):.3f} from the effect, {meaning}."
    reasons = [_FLAGS[flag] for flag in finding.flags if flag in _FLAGS]
    if reasons:
        text += f" Distrust this comparison: {'; '.join(reasons)}."
    return Paragraph(text)


def rule(finding: Finding) -> Paragraph:
    lesson = finding.lesson
    if lesson.is_native:
        said = quote(lesson.summary)
        cost = f"about {lesson.tokens:,} tokens {where_shown(finding)}"
        return Paragraph(f"The {lesson.kind}: {said} It costs {cost}.")
    return Paragraph(
        f"The rule: {quote(lesson.rule or lesson.title)} It costs about {lesson.tokens:,} tokens "
        f"each time, and matches {percent(finding.match_rate)} of sessions."
    )


def details(case: Case) -> list[Block]:
    return [*_by_category(case), *_over_time(case), *_by_dimension(case), *usage_of(case)]


def _by_category(case: Case) -> list[Block]:
    rows = []
    for name, coins, effect, pooled in case.categories():
        rows.append([quote(name), f"{coins:,}", effect.with_interval, signed(pooled)])
    table = Table(["Category", "Sessions", "Effect", "Pooled"], rows, "lrrr")
    return section("By category", table, level=3)


def _over_time(case: Case) -> list[Block]:
    if not case.finding.matches:
        return []
    rows = []
    for start, end, match_rate, effect in case.periods():
        dates = f"{date_of(start)} to {date_of(end)}"
        rows.append([dates, percent(match_rate), effect_or_too_few(effect)])
    drifting = [flag.removesuffix("-drift").replace("-", " ") for flag in case.drift()]
    summary = "Nothing here exceeds chance."
    if drifting:
        summary = f"The {' and the '.join(drifting)} changed by more than chance."
    table = Table(["Period", "Match rate", "Effect"], rows, "lrr")
    return section("Over time", table, Paragraph(summary), level=3)


def _by_dimension(case: Case) -> list[Block]:
    rows = [[quote(name), effect.with_interval] for name, effect in case.dimensions().items()]
    if len(rows) <= 1:
        return []
    return section("By grade dimension", Table(["Dimension", "Effect"], rows, "lr"), level=3)


def outcome_line(outcome: Outcome) -> str:
    change = f"{outcome.change.action} of {date_of(outcome.change.time)}"
    result, detail = outcome.judgement
    return f"{quote(outcome.case.lesson.path)}, {change}: {result}. {detail}"
