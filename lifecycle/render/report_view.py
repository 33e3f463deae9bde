"""The output of `report`, `bundles` and `weights`."""

from dataclasses import dataclass

from lifecycle.evidence.ensemble import Bucket, Ensemble, measure_ensemble
from lifecycle.evidence.findings import Finding
from lifecycle.evidence.groups import Group, measure_groups
from lifecycle.evidence.plateau import Signal, plateau_signals
from lifecycle.evidence.ranking import Member, Weight
from lifecycle.proposals.plan import Plan
from lifecycle.render import case, overview
from lifecycle.render.document import Block, Bullets, Heading, Paragraph, Table, section, shortened
from lifecycle.text import count, percent, quote, quotes, signed

LESSON_COLUMNS = ("Lesson", "Verdict", "Kept", "Withheld", "Effect (95% interval)", "Leave-one-out", "Matches", "Flags")


@dataclass
class Report:
    plan: Plan
    lessons: list[Finding]  # those with a verdict first
    ensemble: Ensemble
    groups: list[Group]
    plateau: list[Signal]

    @classmethod
    def of(cls, plan: Plan) -> "Report":
        analysis = plan.analysis
        lessons = sorted(analysis.active, key=lambda f: (overview.VERDICTS.index(f.verdict), -f.chance, -len(f.rows)))
        return cls(plan, lessons, measure_ensemble(analysis), measure_groups(analysis), plateau_signals(analysis))

    def flags(self, finding: Finding) -> list[str]:
        return finding.flags + self.plan.slices.drift(finding)


def report_view(report: Report) -> list[Block]:
    matched = [finding for finding in report.lessons if len(finding.rows)]
    silent = [finding.lesson.path for finding in report.lessons if not len(finding.rows)]
    blocks = [
        *overview.opening(report.plan),
        *section("Lessons", Table(LESSON_COLUMNS, [lesson_row(report, item) for item in matched], "llrrrrrl")),
    ]
    if silent and matched:
        blocks.append(Paragraph(f"{count(len(silent), 'lesson')} never matched: {quotes(silent)}.", "dim"))
    return [*blocks, *keyword_health(report), *corpus_view(report)]


def lesson_row(report: Report, finding: Finding) -> list[str]:
    return [
        quote(finding.lesson.path),
        finding.verdict,
        f"{finding.kept:,}",
        f"{finding.withheld:,}",
        case.with_interval(finding.causal) if finding.causal else "",
        signed(finding.observed.within.delta) if finding.observed else "",
        percent(finding.match_rate),
        ", ".join(report.flags(finding)),
    ]


def keyword_health(report: Report) -> list[Block]:
    analysis, lines, dead = report.plan.analysis, [], []
    for finding in report.lessons:
        health, path = analysis.health(finding), quote(finding.lesson.path)
        for keyword in health.keywords:
            if keyword.status in ("over-broad", "confounded"):
                rate = f" (fires in {percent(keyword.rate)} of sessions)" if keyword.rate else ""
                lines.append(f"{path}: {quote(keyword.text)} is {keyword.status}{rate}: {keyword.detail}.")
        if silent := [keyword for keyword in health.keywords if keyword.status == "dead"]:
            dead.append(f"{path}: {quotes(keyword.text for keyword in silent)} dead: {silent[0].detail}.")
        if health.routes["keyword"] < health.routes.total() / 2:
            lines.append(f"{path}: {case.routes(analysis, finding)}")
    replay = analysis.replay
    trust = "There is no session text to replay keywords over."
    if replay.sessions:
        trust = (
            f"Replayed over the text of {count(replay.sessions, 'session')}, keywords find {percent(replay.recall)} of "
            f"logged matches, and {percent(replay.precision)} of what they find was logged."
        ) + ("" if replay.usable else " That is too little to rely on.")
    return section("Keyword health", shortened(lines, 30), shortened(dead, 15), Paragraph(trust, "dim"))


def corpus_view(report: Report) -> list[Block]:
    """All that is about more than one lesson."""
    plan = report.plan
    groups = [
        [
            group.trait,
            quote(group.name),
            str(group.lessons),
            case.with_interval(group.effect),
            "stands out" * group.stands_out,
        ]
        for group in report.groups
    ]
    repeats = [f"{quote(item.lesson.path)}: {text}" for item in report.lessons if (text := case.repeats(plan, item))]
    step = overview.next_step(plan.analysis)
    return [
        *_ensemble(report.ensemble),
        *section(
            "What makes a good lesson here", Table(["Trait", "Group", "Lessons", "Mean effect", ""], groups, "llrrl")
        ),
        *section("Plateau signals", Bullets([f"{item.signal}: {item.detail}" for item in report.plateau])),
        *section("Redundancy", shortened(repeats, 20)),
        *section("Past changes", shortened([case.outcome_line(outcome) for outcome in plan.outcomes], 20)),
        *overview.held_back(plan),
        *overview.data_quality(plan),
        *([Paragraph(step)] if step else []),
    ]


def _ensemble(ensemble: Ensemble) -> list[Block]:
    if ensemble.effect is None:
        return []
    tokens, resolution = ensemble.tokens, ensemble.resolution
    lines = [f"Showing one more lesson changes the grade by {case.with_interval(ensemble.effect)}."]
    lines += [f"On {quote(name)}: {case.with_interval(effect)}." for name, effect in ensemble.by_dimension.items()]
    lines += [
        f"The bundle {quote(name)}, in {count(sessions, 'session')}: {case.with_interval(effect)}."
        for name, (sessions, effect) in ensemble.bundles.items()
    ]
    lines.append(
        f"Lessons cost {tokens.all:,.0f} tokens a session: {tokens.no_effect:,.0f} on lessons shown to have no effect, "
        f"and about {tokens.likely_no_effect:,.0f} on those that most likely have none."
    )
    if resolution and resolution.smallest_overall:
        each = (
            f", and {resolution.smallest_per_lesson:.2f} for a typical lesson" if resolution.smallest_per_lesson else ""
        )
        lines.append(
            f"The grade {'is too coarse to show small effects: it ' * resolution.coarse}takes "
            f"{count(resolution.distinct, 'value')}, and "
            f"{percent(resolution.commonest_share)} are {resolution.commonest:g}. "
            f"The smallest detectable effect is {resolution.smallest_overall:.3f} overall{each}."
        )
    return section(
        "All lessons together",
        Bullets(lines),
        _buckets("Lessons withheld", ensemble.dose_response, {}),
        _buckets("Helpful lessons withheld", ensemble.high_value, {"watch": " (one)", "alarm": " (two or more)"}),
    )


def _buckets(title: str, buckets: list[Bucket], meanings: dict[str, str]) -> Table:
    rows = [
        [
            item.name + meanings.get(item.name, ""),
            f"{item.sessions:,}",
            case.with_interval(item.difference) if at else "",
        ]
        for at, item in enumerate(buckets)
    ]
    return Table([title, "Sessions", "Grade, against the first row"], rows, "lrr")


def bundles_view(bundles: dict[str, list[Member]]) -> list[Block]:
    if not any(bundles.values()):
        return [
            Paragraph("No lesson is proven to help yet, so every bundle is empty. `lifecycle plan` shows the closest.")
        ]
    blocks: list[Block] = []
    for name, members in bundles.items():
        rows = [[quote(f.lesson.path), signed(effect), f"{f.kept:,}", f"{f.withheld:,}"] for f, effect in members]
        table = Table(["Lesson", "Effect", "Kept", "Withheld"], rows, "lrrr")
        blocks += [Heading(quote(name)), table if rows else Paragraph("No proven lesson.", "dim")]
    return blocks


def weights_view(weights: dict[str, Weight]) -> list[Block]:
    ranked = sorted(weights.items(), key=lambda item: -item[1].weight)
    rows = [[quote(path), f"{weight:+.4f}", source] for path, (weight, source) in ranked]
    return [Table(["Lesson", "Weight", "Source"], rows, "lrl") if rows else Paragraph("No lesson is measured yet.")]
