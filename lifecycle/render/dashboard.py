"""What `propose` did, for the terminal and for the step summary."""

from typing import Literal, NamedTuple

from lifecycle.actions.plan import Plan
from lifecycle.evidence.corpus.overall import Overall
from lifecycle.render import behaviour_parts, overview
from lifecycle.render.document import Block, Bullets, Folded, Heading, Paragraph, Table, section
from lifecycle.render.report_view import report_view
from lifecycle.text import PLAIN_URL, quote

Verb = Literal["open", "update", "keep", "close", "wait", "refused", "skip", "comment", "warn"]
_DONE = {
    "open": "opened",
    "update": "updated",
    "keep": "kept open",
    "close": "closed",
    "wait": "waiting",
    "refused": "refused",
    "skip": "skipped",
    "comment": "commented on",
    "warn": "warning for",
}
_SECTIONS = {
    "Open pull requests": ("open", "update", "keep"),
    "Waiting": ("wait", "skip"),
    "Refused": ("refused",),
    "Closed and followed up": ("close", "comment"),
    "Warnings": ("warn",),
}


class Step(NamedTuple):
    verb: Verb
    title: str
    why: str
    number: int | None = None
    url: str = ""


def steps_view(plan: Plan, steps: list[Step], *, dry_run: bool) -> list[Block]:
    lines = []
    for step in steps:
        what = f"#{step.number} {quote(step.title)}" if step.number else quote(step.title)
        lines.append(f"{_state(step, dry_run)} {what}: {step.why.removesuffix('.')}.")
    done: Block = Bullets(lines)
    if not lines:
        done = Paragraph(f"No proposal, and nothing to do. {overview.next_step(plan.situation)}")
    return [*overview.opening(plan.situation), done, *overview.held_back(plan)]


def dashboard(plan: Plan, overall: Overall, steps: list[Step], *, dry_run: bool) -> list[Block]:
    situation = plan.situation
    title = "Lesson lifecycle (dry run)" if dry_run else "Lesson lifecycle"
    blocks = [Heading(title, 1), *overview.opening(situation)]
    if not plan.proposals:
        text = "No proposal: nothing has enough evidence to change."
        blocks.append(Paragraph(f"{text} {overview.next_step(situation)}"))
    for heading, verbs in _SECTIONS.items():
        rows = [_row(step, dry_run) for step in steps if step.verb in verbs]
        blocks += section(heading, Table(["PR", "Proposal", "State", "Why"], rows))
    return [
        *blocks,
        *behaviour_parts.ignored(situation),
        *behaviour_parts.shifts(situation),
        *overview.held_back(plan),
        *overview.close_to_a_verdict(plan),
        *overview.data_quality(situation),
        Folded("The full report", report_view(plan, overall)),
    ]


def _row(step: Step, dry_run: bool) -> list[str]:
    link = str(step.number or "")
    if PLAIN_URL.fullmatch(step.url):
        link = f"[#{step.number}]({step.url})"
    return [link, quote(step.title), _state(step, dry_run), step.why]


def _state(step: Step, dry_run: bool) -> str:
    if dry_run and step.verb not in ("refused", "warn"):
        return f"would {step.verb}"
    return _DONE[step.verb]
