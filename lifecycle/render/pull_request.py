"""A proposal as a pull request that a reviewer can decide on in a minute."""

import math
import posixpath
import shlex
from datetime import UTC, datetime

from lifecycle.evidence.findings import Finding
from lifecycle.evidence.followup import Outcome
from lifecycle.proposals.lesson_edits import is_override
from lifecycle.proposals.narrow import effect_off_topic
from lifecycle.proposals.plan import Plan
from lifecycle.proposals.proposal import Proposal
from lifecycle.render import case
from lifecycle.render.document import Block, Folded, Paragraph, Table, section, shortened
from lifecycle.render.markdown import fitted
from lifecycle.render.overview import data_line
from lifecycle.text import chance, count, inert, percent, quote, quotes, signed
from lifecycle.workspace.sessions import Window

BODY_LIMIT = 50_000  # GitHub takes 65,536 characters, and the marker needs room
RETRY = "[retry]"
_TITLES = {
    "policy": "Adjust how often lessons are withheld",
    "bundle": "Update the bundles of proven lessons",
    "prune": "Remove dead keywords",
}
_MERGING = {
    "archive": "stops the lesson from being injected; the file stays, and `status: active` brings it back",
    "policy": "changes only how often these lessons are withheld or counted; no lesson is edited",
    "bundle": "changes which lessons are injected at the start of a session, under a coin of their own",
}
_SOURCES = {"lesson": "the lesson's own text", "sessions": "session text", "trial": "trial counts"}


def title(proposal: Proposal) -> str:
    if proposal.finding is None:
        return _TITLES[proposal.action]
    lesson = proposal.finding.lesson
    name = posixpath.dirname(lesson.key) if lesson.is_skill else lesson.key.removesuffix(".md")
    return f"{proposal.action.capitalize()} lesson {inert(name or lesson.path)}"


def lead(plan: Plan, proposal: Proposal) -> str:
    """One sentence: what changes, and what it should do to the grade."""
    finding = proposal.finding
    if finding is None:
        hope = "so that verdicts come sooner and proven lessons are missed less" if proposal.action == "policy" else ""
        return f"{_TITLES[proposal.action]}{', ' + hope if hope else ': ' + proposal.reason}."
    name, grade = quote(finding.lesson.title, 100), case.grade_name(finding)
    observed = finding.observed.within if finding.observed else None
    # The shrunken effect, since findings are picked for being large.
    size = f"about {abs(observed.delta if observed and proposal.basis == 'observational' else finding.shrunk):.2f}"
    added, now = quotes(phrase.text for phrase in proposal.add), percent(finding.match_rate)
    then = "" if proposal.projected_rate is None else percent(proposal.projected_rate)
    if proposal.action == "archive":
        return f"Archiving {name} should raise the {grade} by {size} in the {now} of sessions where it fires."
    if proposal.action == "expand":
        where = f"in the new sessions, as it goes from {now} to {then} of all" if then else "where they match"
        return f"Adding {added} to {name} should raise the {grade} by {size} {where}."
    if proposal.action == "restore":
        return f"Undoing our last change to {name} should bring its sessions' {grade} back to what it was."
    if proposal.categories:
        return f"Limiting {name} to {quotes(proposal.categories)} should raise the {grade} in the other categories."
    off_topic = effect_off_topic(plan.analysis, finding, proposal.remove)
    result = f"should leave the {grade} as it is, and save tokens"
    if off_topic and off_topic.high < 0:
        result = f"should raise the {grade} by about {-off_topic.delta:.2f} where it stops firing"
    change = (
        f"Replacing {quotes(proposal.remove)} with {added} in" if added else f"Removing {quotes(proposal.remove)} from"
    )
    return f"{change} {name} takes it from {now} to {then} of sessions, which {result}."


def warning(proposal: Proposal) -> list[Block]:
    text = (
        "This rests on observational evidence, not on randomized dropout. A lesson that fires in hard sessions looks "
        "harmful in such a comparison even when it helps."
    )
    return [Paragraph(text, "warn")] if proposal.basis == "observational" else []


def entries(proposal: Proposal) -> Table:
    return Table(["Lesson", "Change", "Why"], [[quote(path), what, why] for path, what, why in proposal.entries])


def body(plan: Plan, proposal: Proposal, commit: str) -> str:
    analysis, finding = plan.analysis, proposal.finding
    blocks: list[Block] = [*warning(proposal), Paragraph(lead(plan, proposal))]
    folded: list[Block] = []
    command = "lifecycle plan"
    if finding is None:
        blocks.append(entries(proposal))
    else:
        blocks += [Paragraph(f"**Why:** {proposal.reason}."), *case.arms(finding), case.observational(finding)]
        blocks += [*_keywords(plan, proposal, finding), case.rule(finding)]
        blocks += [Paragraph(note) for note in _notes(plan, proposal, finding) if note]
        blocks.append(Paragraph(f"**The strongest reason to doubt:** {_doubt(plan, proposal, finding)}"))
        folded += case.details(plan, finding)
        command = f"lifecycle explain {shlex.quote(finding.lesson.path)}"
    command += _window_options(analysis.workspace.window)
    problems = [problem.message for problem in analysis.quality.problems]
    folded += section("Data quality", shortened([data_line(analysis), *problems], 8), level=3)
    folded.append(
        Paragraph(f"To reproduce, run {quote(command, 600)}{f' at commit {quote(commit)}' if commit else ''}.")
    )
    merging = _MERGING.get(proposal.action, "changes when the lesson fires")
    checked = " The bot then checks on later sessions that it worked, and says so here." * (finding is not None)
    return fitted(
        [
            *blocks,
            Folded("More evidence" if finding else "The data", folded),
            Paragraph(f"**Merging** {merging}.{checked}"),
            Paragraph(
                "**Closing** means no, and so does reverting: this will not be proposed again. To undo a closing, "
                f"reopen this pull request or add `{RETRY}` to its title. If you push to the "
                "branch, the bot leaves it alone."
            ),
        ],
        BODY_LIMIT,
    )


def _window_options(window: Window) -> str:
    moments = {"since": window.since, "until": window.until}
    options = [
        f" --{name} {datetime.fromtimestamp(at, UTC):%FT%TZ}" for name, at in moments.items() if math.isfinite(at)
    ]
    return "".join(options) + ("" if window.days is None else f" --since {window.days:g}d")


def _keywords(plan: Plan, proposal: Proposal, finding: Finding) -> list[Block]:
    def rate(value: float | None) -> str:
        return "unknown" if value is None else percent(value)

    rows = []
    for keyword in plan.analysis.health(finding).keywords[:40]:
        gone = keyword.text in proposal.remove or proposal.action == "archive"
        after = "removed" if gone else "lower" if proposal.categories else rate(keyword.rate)
        rows.append([quote(keyword.text), rate(keyword.rate), "off" if proposal.action == "archive" else after, ""])
    for phrase in proposal.add:
        found = f"from {_SOURCES[phrase.source]}; " if proposal.action != "restore" else ""
        support = f"{found}adds {count(phrase.missed, 'past session')}" if phrase.rate else f"{found}not replayed"
        rows.append([quote(phrase.text), "new", rate(phrase.rate), support])
    rows.append(["The lesson", percent(finding.match_rate), rate(proposal.projected_rate), ""])
    width = 4 if proposal.add else 3
    return [Table(["Keyword", "Matches now", "After", "Note"][:width], [row[:width] for row in rows], "lrrl"[:width])]


def _notes(plan: Plan, proposal: Proposal, finding: Finding) -> list[str]:
    lesson, edit = finding.lesson, proposal.edits[0]
    notes = [case.repeats(plan, finding) if proposal.action == "archive" else case.routes(plan.analysis, finding)]
    if proposal.action == "narrow" and proposal.remove:
        effect = effect_off_topic(plan.analysis, finding, proposal.remove)
        if effect and effect != finding.causal:
            notes.append(
                f"Where only {quotes(proposal.remove)} set it off, the effect is {case.with_interval(effect)}."
            )
    if is_override(lesson, edit):
        kind = (
            "a stub that hides it"
            if proposal.action == "archive"
            else "a full copy. Upstream fixes to it will stop arriving"
        )
        notes.append(
            f"The lesson is shared, in {quote(lesson.link or lesson.path)}, so {quote(edit.path)} becomes {kind}."
        )
    return notes


def _doubt(plan: Plan, proposal: Proposal, finding: Finding) -> str:
    replay = plan.analysis.replay
    if proposal.basis == "observational":
        return "no coin decided which sessions had the lesson, so they may differ in other ways."
    if proposal.action == "expand" and proposal.projected_rate is None:
        return (
            "there is no usable session text, so these phrases were not replayed. They may match never, or too often."
        )
    if proposal.action == "narrow" and proposal.remove:
        effect = effect_off_topic(plan.analysis, finding, proposal.remove)
        if effect and effect.high > 0:
            return f"the lesson could still be helping by up to {signed(effect.high)} where it would stop firing."
        return "sessions on its topic that only the broad keyword caught will no longer get the lesson."
    if "effect-drift" in plan.slices.drift(finding):
        return "its effect has changed over time, so the overall figure may not describe it today."
    if proposal.action in ("archive", "expand") and (finding.withheld < 30 or finding.chance < 0.97):
        return (
            f"it rests on {count(finding.withheld, 'withheld session')}, so its size is uncertain. Allowing for how "
            f"many lessons are tested, the chance that it is luck is {chance(1 - finding.chance)}."
        )
    if proposal.action == "expand":
        reliability = f" Replay finds {percent(replay.recall)} of logged matches." * (proposal.add[0].source != "trial")
        return (
            f"the effect was measured where the lesson fires now, and may be smaller in the new sessions.{reliability}"
        )
    return "the grade may miss something that this lesson protects. If so, give the lesson a `confound_note`."


def follow_up(outcome: Outcome) -> str:
    """The one comment on a merged pull request."""
    verdicts = {"worked": "This change worked.", "missed": "This change did not do what was expected."}
    return f"**{verdicts.get(outcome.result, 'This change did harm.')}** {outcome.detail}"
