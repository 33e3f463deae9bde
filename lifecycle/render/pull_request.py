"""A proposal as a pull request that a reviewer can decide on in a minute."""

import math
import shlex
from datetime import UTC, datetime

from lifecycle.actions.interface import Description, Judgement, Proposal
from lifecycle.actions.plan import Plan
from lifecycle.actions.wording import rate
from lifecycle.evidence.case import Case, Situation
from lifecycle.render import behaviour_parts, lesson_parts
from lifecycle.render.document import (
    Block,
    Folded,
    Paragraph,
    Table,
    paragraphs,
    section,
    shortened,
)
from lifecycle.render.markdown import fitted
from lifecycle.render.measurement import measured_by, sessions_to_look_at
from lifecycle.render.overview import data_line
from lifecycle.text import percent, quote
from lifecycle.workspace.times import Window

RETRY = "[retry]"
_BODY_LIMIT = 50_000  # GitHub takes 65,536 characters, and the marker needs room
_PROBLEMS_SHOWN = 8
_COMMAND_CHARACTERS = 600
_CLOSING = (
    "**Closing** means no, and so does reverting: this will not be proposed again. To undo a "
    f"closing, reopen this pull request or add `{RETRY}` to its title. If you push to the branch, "
    "the bot leaves it alone."
)
_RESULTS = {
    "worked": "This change worked.",
    "missed": "This change did not do what was expected.",
    "harmed": "This change did harm.",
}


def warning(proposal: Proposal) -> list[Block]:
    if proposal.basis != "observational":
        return []
    text = (
        "This rests on observational evidence, not on randomized dropout. A lesson that fires in "
        "hard sessions looks harmful in such a comparison even when it helps."
    )
    return [Paragraph(text, "warn")]


def body(plan: Plan, proposal: Proposal, commit: str) -> str:
    description = plan.describe(proposal)
    case = proposal.case
    blocks = [*warning(proposal), Paragraph(description.lead)]
    blocks.append(Paragraph(f"**Measured by** {measured_by(proposal, plan.situation)}"))
    merging = f"**Merging** {description.merging}."
    if case is None:
        rows = [[quote(item.path), item.change, item.why] for item in proposal.items]
        blocks.append(Table(["Lesson", "Change", "Why"], rows))
        blocks.append(Folded("The data", _sources(plan.situation, "plan", commit)))
    else:
        blocks += _evidence(proposal, description, case)
        sources = _sources(plan.situation, f"explain {shlex.quote(case.lesson.path)}", commit)
        blocks.append(Folded("More evidence", _more_evidence(proposal, case) + sources))
        merging += " The bot then checks on later sessions that it worked, and says so here."
    return fitted([*blocks, Paragraph(merging), Paragraph(_CLOSING)], _BODY_LIMIT)


def _evidence(proposal: Proposal, description: Description, case: Case) -> list[Block]:
    return [
        Paragraph(f"**Why:** {proposal.reason}."),
        *(_grades(case) if proposal.question == "grade" else []),
        *behaviour_parts.shifts_of(case),
        *([] if case.lesson.is_native else [_keywords(proposal, description, case)]),
        lesson_parts.rule(case.finding),
        *paragraphs(*description.notes),
        *sessions_to_look_at(proposal, case),
        Paragraph(f"**The strongest reason to doubt:** {description.doubt()}"),
    ]


def _grades(case: Case) -> list[Block]:
    return [*lesson_parts.arms(case.finding), lesson_parts.observational(case.finding)]


def _more_evidence(proposal: Proposal, case: Case) -> list[Block]:
    """What answers the other questions."""
    return [
        *behaviour_parts.behaviour_of(case),
        *([] if proposal.question == "grade" else _grades(case)),
        *lesson_parts.details(case),
    ]


def _keywords(proposal: Proposal, description: Description, case: Case) -> Table:
    header = ["Keyword", "Matches now", "After"]
    if proposal.add:
        header.append("Note")
    rows = [[quote(row.keyword), row.now, row.after, row.note] for row in description.keywords]
    rows.append(["The lesson", percent(case.finding.match_rate), rate(proposal.projected_rate), ""])
    return Table(header, [row[: len(header)] for row in rows], "lrr")


def _sources(situation: Situation, arguments: str, commit: str) -> list[Block]:
    lines = [data_line(situation), *(problem.message for problem in situation.problems)]
    command = " ".join(["lifecycle", arguments, *_window_options(situation.logs.window)])
    where = f" at commit {quote(commit)}" if commit else ""
    return [
        *section("Data quality", shortened(lines, _PROBLEMS_SHOWN), level=3),
        Paragraph(f"To reproduce, run {quote(command, _COMMAND_CHARACTERS)}{where}."),
    ]


def _window_options(window: Window) -> list[str]:
    options = []
    for name, moment in (("since", window.since), ("until", window.until)):
        if math.isfinite(moment):
            options.append(f"--{name} {datetime.fromtimestamp(moment, UTC):%FT%TZ}")
    if window.days is not None:
        options.append(f"--since {window.days:g}d")
    return options


def follow_up(judgement: Judgement) -> str:
    """The one comment on a merged pull request."""
    return f"**{_RESULTS[judgement.result]}** {judgement.detail}"
