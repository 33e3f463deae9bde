"""The output of `explain`: one lesson's whole case."""

from lifecycle.actions import wording
from lifecycle.actions.plan import Plan
from lifecycle.evidence.case import Case
from lifecycle.evidence.lessons.finding import Finding
from lifecycle.render import behaviour_parts, lesson_parts
from lifecycle.render.document import Block, Bullets, Heading, Table, Tone, paragraphs, section
from lifecycle.render.overview import first_warnings
from lifecycle.text import chance, count, percent, quote, quotes
from lifecycle.workspace.changes import UNCOMMITTED
from lifecycle.workspace.policy import guard_rail_note
from lifecycle.workspace.times import date_of

_TONES: dict[str, Tone] = {"harmful": "bad", "helpful": "good"}


def explain_view(plan: Plan, case: Case) -> list[Block]:
    finding = case.finding
    title = f"{quote(case.lesson.path)}: {finding.verdict}"
    if finding.behaviour_verdict not in (None, "undecided"):
        title += f", and {finding.behaviour_verdict}"
    outcomes = [outcome for outcome in plan.outcomes if outcome.case is case]
    return [
        Heading(title, 1, _TONES.get(finding.verdict, "")),
        *first_warnings(plan.situation),
        *paragraphs(case.lesson.fault or _verdict(case)),
        *paragraphs(guard_rail_note(case.lesson, plan.situation.config, plan.situation.manifest)),
        *paragraphs(*_decisions(plan, case), _restart(finding)),
        *lesson_parts.arms(finding),
        lesson_parts.observational(finding),
        *behaviour_parts.behaviour_of(case),
        *behaviour_parts.shifts_of(case),
        lesson_parts.rule(finding),
        *paragraphs(wording.other_routes(case), wording.repeats(case)),
        *section("Keywords", _keywords(case), level=3),
        *lesson_parts.details(case),
        *section("Past changes", Bullets(list(map(lesson_parts.outcome_line, outcomes))), level=3),
    ]


def _decisions(plan: Plan, case: Case) -> list[str]:
    decisions = []
    for proposal in plan.proposals:
        if proposal.case is case:
            decisions.append(f"Proposed: {plan.describe(proposal).lead}")
    for held in plan.held:
        if held.path == case.lesson.path:
            decisions.append(f"Held back ({held.action}): {held.why}.")
    return decisions


def _verdict(case: Case) -> str:
    finding = case.finding
    lesson = case.lesson
    sentences = []
    if not lesson.active:
        sentences.append(f"Its status is {quote(lesson.status)}, so it is not injected.")
    if finding.target_missing:
        targets = quotes(lesson.targets)
        sentences.append(f"It is judged by {targets}, for which there are too few grades.")
    if finding.unfair:
        sentences.append(f"Its coins are not acted on: {finding.unfair}.")
    if finding.causal:
        sentences.append(
            f"The chance that it helps by {finding.metric.smallest_effect:g} or more is "
            f"{chance(finding.helps)}, and that it harms by as much, {chance(finding.harms)}."
        )
    forecast = case.forecast()
    if forecast:
        sentences.append(
            f"To settle it would take {forecast.sessions:,} more sessions with it, about "
            f"{count(forecast.weeks, 'week')}, if the estimate stays where it is."
        )
    elif lesson.active and finding.raw_verdict in ("undecided", "unmeasured"):
        sentences.append(
            "More sessions will not settle it until it matches, is withheld at random, and its "
            "sessions are graded."
        )
    return " ".join(sentences)


def _restart(finding: Finding) -> str:
    if finding.since < 0:
        return ""
    when = "in the working tree" if finding.since == UNCOMMITTED else f"on {date_of(finding.since)}"
    return f"It was rewritten or narrowed {when}, so earlier sessions no longer count."


def _keywords(case: Case) -> Table:
    rows = []
    for keyword in case.health().keywords:
        effect = case.effect_through([keyword.text])
        row = [
            quote(keyword.text),
            "" if keyword.rate is None else percent(keyword.rate),
            effect.with_interval if effect else "",
            f"{keyword.status}: {keyword.detail}" if keyword.detail else keyword.status,
        ]
        rows.append(row)
    return Table(["Keyword", "Matches", "Effect", "Health"], rows, "lrrl")
