"""The output of `report`."""

from lifecycle.actions import wording
from lifecycle.actions.plan import Plan
from lifecycle.evidence.case import Case, Situation
from lifecycle.evidence.corpus.ensemble import Bucket, Ensemble, Resolution
from lifecycle.evidence.corpus.groups import Group
from lifecycle.evidence.corpus.overall import Overall
from lifecycle.evidence.keywords.replay import Reliability
from lifecycle.evidence.lessons.finding import VERDICTS
from lifecycle.render import behaviour_parts, overview
from lifecycle.render.document import (
    Block,
    Bullets,
    Paragraph,
    Table,
    paragraphs,
    section,
    shortened,
)
from lifecycle.render.flags import flags, key
from lifecycle.render.lesson_parts import effect_or_too_few, outcome_line
from lifecycle.text import count, percent, quote, quotes, signed

LESSON_COLUMNS = (
    "Lesson",
    "Verdict",
    "Kept",
    "Withheld",
    "Effect (95% interval)",
    "Leave-one-out",
    "Matches",
    "Flags",
)
_MEANINGS = {"watch": "watch (one)", "alarm": "alarm (two or more)"}
# How many of each are shown.
_AILING_KEYWORDS = 30
_DEAD_KEYWORDS = 15
_REPEATS = 20
_CHANGES = 20


def in_order(situation: Situation) -> list[Case]:
    """The active lessons, those with a verdict first."""

    def rank(case: Case) -> tuple[int, float, int]:
        finding = case.finding
        return VERDICTS.index(finding.verdict), -finding.chance, -finding.matches

    return sorted(situation.active, key=rank)


def report_view(plan: Plan, overall: Overall) -> list[Block]:
    cases = in_order(plan.situation)
    rows = [lesson_row(case) for case in cases if case.finding.matches]
    silent = [case.lesson.path for case in cases if not case.finding.matches]
    blocks = overview.opening(plan.situation)
    blocks += section("Lessons", Table(LESSON_COLUMNS, rows, "llrrrrrl"))
    if silent and rows:
        text = f"{count(len(silent), 'lesson')} never matched: {quotes(silent)}."
        blocks.append(Paragraph(text, "dim"))
    blocks += key(cases) if rows else []
    blocks += behaviour_parts.ignored(plan.situation)
    return blocks + corpus_view(plan, overall) + paragraphs(overview.next_step(plan.situation))


def lesson_row(case: Case) -> list[str]:
    finding = case.finding
    return [
        quote(case.lesson.path),
        finding.verdict,
        f"{finding.kept:,}",
        f"{finding.withheld:,}",
        finding.causal.with_interval if finding.causal else "",
        signed(finding.observed.within.delta) if finding.observed else "",
        percent(finding.match_rate),
        ", ".join(flags(case)),
    ]


def corpus_view(plan: Plan, overall: Overall) -> list[Block]:
    """All that is about more than one lesson."""
    situation = plan.situation
    cases = in_order(situation)
    signals = [f"{signal}: {detail}" for signal, detail in overall.plateau]
    return [
        *behaviour_parts.table(cases),
        *behaviour_parts.shifts(situation),
        *_keyword_health(cases, situation.replay()),
        *_ensemble(overall.ensemble),
        *section("What makes a good lesson here", _groups(overall.groups)),
        *section("Plateau signals", Bullets(signals)),
        *section("Redundancy", _repeats(cases)),
        *section("Past changes", shortened(list(map(outcome_line, plan.outcomes)), _CHANGES)),
        *overview.held_back(plan),
        *overview.data_quality(situation),
    ]


def _keyword_health(cases: list[Case], replay: Reliability) -> list[Block]:
    ailing = []
    dead = []
    for case in cases:
        path = quote(case.lesson.path)
        ailing += [f"{path}: {ailment}" for ailment in _ailments(case)]
        silent = [keyword for keyword in case.health().keywords if keyword.status == "dead"]
        if silent:
            texts = quotes(keyword.text for keyword in silent)
            dead.append(f"{path}: {texts} dead: {silent[0].detail}.")
    return section(
        "Keyword health",
        shortened(ailing, _AILING_KEYWORDS),
        shortened(dead, _DEAD_KEYWORDS),
        Paragraph(_reliability(replay), "dim"),
    )


def _ailments(case: Case) -> list[str]:
    health = case.health()
    ailments = []
    for keyword in health.keywords:
        if keyword.status in ("over-broad", "confounded"):
            rate = f" (fires in {percent(keyword.rate)} of sessions)" if keyword.rate else ""
            ailments.append(f"{quote(keyword.text)} is {keyword.status}{rate}: {keyword.detail}.")
    if health.is_mostly_by_other_routes:
        ailments.append(wording.other_routes(case))
    return ailments


def _reliability(replay: Reliability) -> str:
    if not replay.sessions:
        return "There is no session text to replay keywords over."
    text = (
        f"Replayed over the text of {count(replay.sessions, 'session')}, keywords find "
        f"{percent(replay.recall)} of logged matches, and {percent(replay.precision)} of what they "
        "find was logged."
    )
    return text if replay.usable else f"{text} That is too little to rely on."


def _groups(groups: list[Group]) -> Table:
    rows = []
    for trait, name, lessons, effect, stands_out in groups:
        mark = "stands out" if stands_out else ""
        rows.append([trait, quote(name), str(lessons), effect.with_interval, mark])
    return Table(["Trait", "Group", "Lessons", "Mean effect", ""], rows, "llrrl")


def _repeats(cases: list[Case]) -> Bullets:
    lines = []
    for case in cases:
        repeats = wording.repeats(case)
        if repeats:
            lines.append(f"{quote(case.lesson.path)}: {repeats}")
    return shortened(lines, _REPEATS)


def _ensemble(ensemble: Ensemble) -> list[Block]:
    if ensemble.effect is None:
        return []
    lines = [f"Showing one more lesson changes the grade by {ensemble.effect.with_interval}."]
    for name, effect in ensemble.by_dimension.items():
        lines.append(f"On {quote(name)}: {effect.with_interval}.")
    for name, bundle in ensemble.bundles.items():
        sessions = count(bundle.sessions, "session")
        result = effect_or_too_few(bundle.effect)
        lines.append(f"The bundle {quote(name)}, in {sessions}: {result}.")
    tokens = ensemble.tokens
    lines.append(
        f"Lessons cost {tokens.all:,.0f} tokens a session: {tokens.no_effect:,.0f} on lessons "
        f"shown to have no effect, and about {tokens.likely_no_effect:,.0f} on those that most "
        "likely have none."
    )
    if ensemble.resolution and ensemble.resolution.smallest_overall:
        lines.append(_resolution(ensemble.resolution))
    return section(
        "All lessons together",
        Bullets(lines),
        _buckets("Lessons withheld", ensemble.dose_response),
        _buckets("Helpful lessons withheld", ensemble.high_value),
    )


def _resolution(resolution: Resolution) -> str:
    opening = "The grade"
    if resolution.coarse:
        opening = "The grade is too coarse to show small effects: it"
    smallest = f"{resolution.smallest_overall:.3f} overall"
    if resolution.smallest_per_lesson:
        smallest += f", and {resolution.smallest_per_lesson:.2f} for a typical lesson"
    return (
        f"{opening} takes {count(resolution.distinct, 'value')}, and "
        f"{percent(resolution.commonest_share)} are {resolution.commonest:g}. "
        f"The smallest detectable effect is {smallest}."
    )


def _buckets(title: str, buckets: list[Bucket]) -> Table:
    rows = []
    for bucket in buckets:
        difference = "" if bucket is buckets[0] else effect_or_too_few(bucket.difference)
        rows.append([_MEANINGS.get(bucket.name, bucket.name), f"{bucket.sessions:,}", difference])
    return Table([title, "Sessions", "Grade, against the first row"], rows, "lrr")
