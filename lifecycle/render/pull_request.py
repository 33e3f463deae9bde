"""A proposal as a pull request that a reviewer can decide on in a minute."""

import math
import shlex
from datetime import UTC, datetime
from typing import NamedTuple

from lifecycle.actions.interface import Description, Judgement, Proposal
from lifecycle.actions.plan import Plan
from lifecycle.evidence.case import Case, Situation
from lifecycle.render import behaviour_parts, keyword_parts, lesson_parts
from lifecycle.render.diffs import diff
from lifecycle.render.document import (
    Block,
    Diff,
    Folded,
    Paragraph,
    Table,
    paragraphs,
    section,
    shortened,
)
from lifecycle.render.markdown import fitted, to_markdown
from lifecycle.render.measurement import measured_by, sessions_to_look_at
from lifecycle.render.overview import data_line
from lifecycle.text import quote
from lifecycle.workspace.times import Window

RETRY = "[retry]"
_BODY_LIMIT = 50_000  # GitHub takes 65,536 characters, and the marker needs room
_PROBLEMS_SHOWN = 8
_COMMAND_CHARACTERS = 600
_PATCH_CONTEXT = 3  # lines, as git has
_CLOSING_A_REFRESH = "**Closing** passes over this change of upstream's. The next is proposed anew."
_ABOUT = (
    "*A lesson is a piece of guidance for your AI agent. To see what one does, lesson-lifecycle "
    "withholds it from some sessions by coin flip. A grade says how well a session went, from 0 "
    "to 1, and a judge is a model that reads the session afterwards.*"
)
_CLOSING = (
    "**Closing** means no, and so does reverting: this will not be proposed again. To undo a "
    f"closing, reopen this pull request or add `{RETRY}` to its title. If you push to the branch, "
    "the bot leaves it alone."
)
_OBSERVATIONAL = (
    "This rests on observational evidence, not on randomized dropout. A lesson that fires in "
    "hard sessions looks harmful in such a comparison even when it helps."
)
_GUARD_RAIL = (
    "This lesson is a guard rail, and would be shown less. The evidence cannot tell what one rare "
    "lapse would cost. If that is much, list the lesson under `protected`."
)
_RESULTS = {
    "worked": "This change worked.",
    "missed": "This change did not do what was expected.",
    "harmed": "This change did harm.",
}


class Link(NamedTuple):
    """To the pull request about a proposal."""

    number: int
    url: str
    refusal: str = ""  # why it stands for a no; empty if it is open


def warning(plan: Plan, proposal: Proposal) -> list[Block]:
    blocks: list[Block] = []
    if proposal.basis == "observational":
        blocks.append(Paragraph(_OBSERVATIONAL, "warn"))
    if plan.weakens_a_guard_rail(proposal):
        blocks.append(Paragraph(_GUARD_RAIL, "warn"))
    return blocks


def body(plan: Plan, proposal: Proposal, commit: str) -> str:
    description = plan.describe(proposal)
    case = proposal.case
    blocks = [*warning(plan, proposal), Paragraph(description.lead)]
    merging = f"**Merging** {description.merging}."
    if proposal.question is None:
        blocks += [Paragraph(f"**Why:** {proposal.reason}."), *_against_upstream(plan, proposal)]
        return fitted([*blocks, Paragraph(merging), Paragraph(_CLOSING_A_REFRESH)], _BODY_LIMIT)

    measure = measured_by(proposal, description, plan.situation)
    blocks.append(Paragraph(f"**Measured by** {measure}"))
    if case is None:
        rows = [[quote(item.path), item.change, item.why] for item in proposal.items]
        blocks.append(Table(["Lesson", "Change", "Why"], rows))
        blocks.append(Folded("The data", _sources(plan.situation, "plan", commit)))
    else:
        blocks += _evidence(proposal, description, case)
        blocks += _against_upstream(plan, proposal)
        blocks.append(Paragraph(f"**The strongest reason to doubt:** {description.doubt()}"))
        sources = _sources(plan.situation, f"explain {shlex.quote(case.lesson.path)}", commit)
        more = _more_evidence(proposal, description, case)
        blocks.append(Folded("More evidence", more + sources))
        merging += " The bot then checks on later sessions that it worked, and says so here."
    return fitted([*blocks, *paragraphs(merging, _CLOSING, _ABOUT)], _BODY_LIMIT)


def _evidence(proposal: Proposal, description: Description, case: Case) -> list[Block]:
    """It has no figure for the effect, nor for doubt, as the lead and the doubt each give one."""
    blocks: list[Block] = [Paragraph(f"**Why:** {proposal.reason}.")]
    blocks += [lesson_parts.rule(case.finding), *behaviour_parts.shifts_of(case)]
    if not case.lesson.is_native:
        blocks.append(keyword_parts.table(proposal, description, case))
        blocks += keyword_parts.matching_lines(proposal, case)
    return blocks + paragraphs(*description.notes)


def _against_upstream(plan: Plan, proposal: Proposal) -> list[Block]:
    patch = plan.against_upstream(proposal)
    if patch is None or patch.before == patch.after:
        return []
    text = (
        "**This is all that will differ from upstream.** To send it there, give it to `git apply` "
        "in that repository. Once upstream has it, the bot proposes to delete the copy."
    )
    return [Paragraph(text), Diff(diff(patch, context=_PATCH_CONTEXT))]


def _more_evidence(proposal: Proposal, description: Description, case: Case) -> list[Block]:
    return [
        *sessions_to_look_at(proposal, case),
        *lesson_parts.arms(case.finding),
        *paragraphs(*description.details),
        lesson_parts.observational(case.finding),
        *behaviour_parts.behaviour_of(case),
        *lesson_parts.details(case),
    ]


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


def stale(why: str) -> str:
    """What goes above the body of one that stays open, though the plan no longer has it."""
    text = f"This would not be proposed today. {why} What follows is from when it last was."
    return to_markdown([Paragraph(text, "warn")]) + "\n"


def withdrawn(why: str) -> str:
    """The one comment on such a pull request that a person has taken over."""
    return (
        f"**The bot would no longer propose this.** {why}\n\n"
        "It stays open, since a person has worked on it, but its description is out of date."
    )


def follow_up(judgement: Judgement) -> str:
    """The one comment on a merged pull request."""
    return f"**{_RESULTS[judgement.result]}** {judgement.detail}"
