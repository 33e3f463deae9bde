"""The output of `explain`: one lesson's whole case."""

from lifecycle.evidence.findings import Finding
from lifecycle.proposals.plan import Plan
from lifecycle.render import case, pull_request
from lifecycle.render.document import Block, Bullets, Heading, Paragraph, Table, Tone, section
from lifecycle.text import chance, percent, quote, quotes
from lifecycle.workspace.history import UNCOMMITTED
from lifecycle.workspace.times import date_of

_TONES: dict[str, Tone] = {"harmful": "bad", "helpful": "good"}


def explain_view(plan: Plan, finding: Finding) -> list[Block]:
    analysis, lesson = plan.analysis, finding.lesson
    decisions = [f"Proposed: {pull_request.lead(plan, item)}" for item in plan.proposals if item.finding is finding]
    decisions += [f"Held back ({held.action}): {held.why}." for held in plan.held if held.path == lesson.path]
    notes = [_verdict(plan, finding), *decisions, _restart(finding)]
    rows = [
        [
            quote(keyword.text),
            "" if keyword.rate is None else percent(keyword.rate),
            case.with_interval(effect) if effect else "",
            keyword.status + (f": {keyword.detail}" if keyword.detail else ""),
        ]
        for keyword in analysis.health(finding).keywords
        for effect in [analysis.keyword_check.effect_through(finding, [keyword.text], alone=False)]
    ]
    context = [text for text in (case.routes(analysis, finding), case.repeats(plan, finding)) if text]
    outcomes = [case.outcome_line(outcome) for outcome in plan.outcomes if outcome.finding is finding]
    return [
        Heading(f"{quote(lesson.path)}: {finding.verdict}", 1, _TONES.get(finding.verdict, "")),
        *(Paragraph(note) for note in notes if note),
        *case.arms(finding),
        case.observational(finding),
        case.rule(finding),
        *map(Paragraph, context),
        *section("Keywords", Table(["Keyword", "Matches", "Effect", "Health"], rows, "lrrl"), level=3),
        *case.details(plan, finding),
        *section("Past changes", Bullets(outcomes), level=3),
    ]


def _verdict(plan: Plan, finding: Finding) -> str:
    lesson, least = finding.lesson, plan.analysis.config.min_effect
    if lesson.fault:
        return lesson.fault
    text = "" if lesson.active else f"Its status is {quote(lesson.status)}, so it is not injected. "
    if finding.target_missing:
        text += f"It is judged by {quotes(lesson.targets)}, for which there are too few grades. "
    if finding.tainted:
        text += f"Its coins are not acted on: {finding.tainted}. "
    if finding.causal:
        text += f"The chance that it helps by {least:g} or more is {chance(finding.helps)}, "
        text += f"and that it harms by as much, {chance(finding.harms)}. "
    if wait := case.wait(plan.analysis, finding):
        text += f"To settle it would take {wait}, if the estimate stays where it is."
    elif finding.unguarded in ("undecided", "unmeasured") and lesson.active:
        text += "More sessions will not settle it until it matches, is withheld at random, and its sessions are graded."
    return text.strip()


def _restart(finding: Finding) -> str:
    since = float(finding.effects.since[finding.index])
    if since < 0:
        return ""
    when = "in the working tree" if since == UNCOMMITTED else f"on {date_of(since)}"
    return f"It was rewritten or narrowed {when}, so earlier sessions no longer count."
