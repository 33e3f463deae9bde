"""The output of `plan` and `apply`."""

from collections.abc import Mapping

from lifecycle.actions.interface import Description, Proposal
from lifecycle.actions.plan import Plan
from lifecycle.actions.reviewing import due_for_review
from lifecycle.evidence.case import Situation
from lifecycle.evidence.keywords.words import is_stock_word
from lifecycle.render import behaviour_parts, overview, pull_request
from lifecycle.render.diffs import changed_lines
from lifecycle.render.document import (
    Block,
    Diff,
    Heading,
    Paragraph,
    paragraphs,
    section,
    shortened,
)
from lifecycle.render.measurement import measured_by
from lifecycle.render.pull_request import Link
from lifecycle.text import count, printable, quote, signed

# How many of each are shown.
_DIFF_LINES = 40
_APPLIED = 1000
_MISJUDGED = 5
_KEYWORDS = 15


def plan_view(plan: Plan, links: Mapping[str, Link]) -> list[Block]:
    situation = plan.situation
    blocks = overview.opening(situation)
    for proposal in plan.proposals:
        blocks += _proposal(plan, proposal)
        blocks += paragraphs(_standing(links.get(proposal.path)))
    if not plan.proposals:
        blocks.append(Paragraph("No proposal: nothing has enough evidence to change."))
    blocks += _misjudged(situation)
    blocks += behaviour_parts.ignored(situation)
    blocks += behaviour_parts.shifts(situation)
    blocks += overview.held_back(plan)
    blocks += overview.close_to_a_verdict(plan)
    if not situation.logs.matches:  # then the keywords are all that there is to check
        blocks += _keywords(situation)
    blocks += paragraphs(*overview.cannot_know(plan), _private_text(plan))
    blocks += paragraphs(_unreviewed(situation), overview.next_step(situation))
    if plan.proposals:
        hint = (
            "`lifecycle apply` edits the files; `lifecycle propose` opens PRs, but for those that "
            "GitHub shows to have been refused."
        )
        blocks.append(Paragraph(f"{count(len(plan.proposals), 'proposal')}. {hint}", "dim"))
    return blocks


def applied_view(plan: Plan) -> list[Block]:
    done = []
    for proposal in plan.proposals:
        done += [f"{proposal.action} {quote(edit.path)}" for edit in proposal.edits]
    summary = "Nothing was committed; review with `git diff`."
    if not done:
        summary = f"Nothing to apply. {overview.next_step(plan.situation)}".strip()
    return [
        *overview.opening(plan.situation),
        *section("Applied", shortened(done, _APPLIED)),
        *paragraphs(summary, _private_text(plan)),
    ]


def _proposal(plan: Plan, proposal: Proposal) -> list[Block]:
    description = plan.describe(proposal)
    patch = plan.against_upstream(proposal)
    lines = []
    for edit in proposal.edits:
        is_whole_file = None in (edit.before, edit.after)
        if is_whole_file and proposal.case:
            lines.append(printable(f"-{edit.path}" if edit.after is None else f"+{edit.path}"))
        else:
            lines += changed_lines(edit, names_the_file=edit.path != proposal.path)
    if patch and proposal.edits[-1].before is None:
        lines += [" against upstream:", *changed_lines(patch, names_the_file=False)]
    if len(lines) > _DIFF_LINES:
        lines[_DIFF_LINES:] = [f" …and {len(lines) - _DIFF_LINES} more lines"]
    return [
        Heading(f"{proposal.action} {quote(proposal.path)}", 3, description.tone),
        *pull_request.warning(plan, proposal),
        Paragraph(f"{description.lead} {_grounds(proposal, description, plan.situation)}".strip()),
        Diff("\n".join(lines)),
    ]


def _grounds(proposal: Proposal, description: Description, situation: Situation) -> str:
    if proposal.question is None:
        return f"Why: {proposal.reason}."
    if proposal.case is None:
        return ""
    text = f"Measured by {measured_by(proposal, description, situation)}"
    observed = proposal.case.finding.observed
    if observed and proposal.question == "grade":
        text += f" Leave-one-out says {signed(observed.within.delta)}."
    return text


def _standing(link: Link | None) -> str:
    if link is None:
        return ""
    state = f"refused it: {link.refusal}" if link.refusal else "was open for it"
    return f"When `propose` last ran here, #{link.number} {state}."


def _private_text(plan: Plan) -> str:
    local = plan.situation.logs.local
    if not (local and any(proposal.add or proposal.remove for proposal in plan.proposals)):
        return ""
    return (
        f"Keywords were replayed over {count(local, 'transcript')} on this machine, which "
        "`propose` does not read. A phrase found in them leaves it only if you apply and commit it."
    )


def _unreviewed(situation: Situation) -> str:
    can_ask = situation.config.recorder.judge_command and situation.logs.local
    due = due_for_review(situation) if can_ask and situation.replay().usable else []
    if not due:
        return ""
    lessons = count(len(due), "lesson")
    return f"`lifecycle keywords` has the judge look for better keywords for {lessons}."


def _misjudged(situation: Situation) -> list[Block]:
    lines = []
    for case in situation.active:
        finding = case.finding
        if finding.causal and finding.observed and finding.only_looks_harmful:
            lines.append(
                f"{quote(case.lesson.path)} helps, {finding.causal.with_interval}, but fires in "
                f"hard sessions: leave-one-out says {signed(finding.observed.within.delta)}."
            )
    return section("Kept, though leave-one-out would archive it", shortened(lines, _MISJUDGED))


def _keywords(situation: Situation) -> list[Block]:
    """With no logs to go by, only a lone stock word is sure to be too broad."""
    lines = []
    for case in situation.active:
        for keyword in case.health().keywords:
            if keyword.detail and (keyword.status != "over-broad" or is_stock_word(keyword.text)):
                state = f"{quote(keyword.text)} is {keyword.status}: {keyword.detail}"
                lines.append(f"{quote(case.lesson.path)}: {state}.")
    return section("Keywords to look at", shortened(lines, _KEYWORDS))
