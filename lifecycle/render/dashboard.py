"""What `propose` did, for the terminal and for the step summary."""

import re
from typing import Literal, NamedTuple

from lifecycle.proposals.plan import Plan
from lifecycle.render import overview
from lifecycle.render.document import Block, Bullets, Folded, Heading, Paragraph, Table, section
from lifecycle.render.report_view import Report, report_view
from lifecycle.text import quote

Verb = Literal["open", "update", "keep", "close", "wait", "refused", "skip", "comment", "warn"]
_DONE = {"open": "opened", "update": "updated", "keep": "kept open", "close": "closed", "wait": "waiting"}
_DONE |= {"refused": "refused", "skip": "skipped", "comment": "commented on", "warn": "warning for"}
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
    number: int | None
    url: str


def _did(step: Step, dry_run: bool) -> str:
    return f"would {step.verb}" if dry_run and step.verb not in ("refused", "warn") else _DONE[step.verb]


def steps_view(plan: Plan, steps: list[Step], *, dry_run: bool) -> list[Block]:
    lines = [
        f"{_did(step, dry_run)} "
        f"{f'#{step.number} ' * bool(step.number)}{quote(step.title)}: {step.why.removesuffix('.')}."
        for step in steps
    ]
    done: Block = (
        Bullets(lines) if lines else Paragraph(f"No proposal, and nothing to do. {overview.next_step(plan.analysis)}")
    )
    return [*overview.opening(plan), done, *overview.held_back(plan)]


def dashboard(plan: Plan, steps: list[Step], *, dry_run: bool) -> list[Block]:
    blocks: list[Block] = [Heading("Lesson lifecycle" + " (dry run)" * dry_run, 1), *overview.opening(plan)]
    if not plan.proposals:
        blocks.append(
            Paragraph(f"No proposal: nothing has enough evidence to change. {overview.next_step(plan.analysis)}")
        )
    for title, verbs in _SECTIONS.items():
        rows = [[_link(step), quote(step.title), _did(step, dry_run), step.why] for step in steps if step.verb in verbs]
        blocks += section(title, Table(["PR", "Proposal", "State", "Why"], rows))
    blocks += [*overview.held_back(plan), *overview.close_to_a_verdict(plan), *overview.data_quality(plan)]
    return [*blocks, Folded("The full report", report_view(Report.of(plan)))]


def _link(step: Step) -> str:
    return f"[#{step.number}]({step.url})" if re.fullmatch(r"https?://[\w.:/-]+", step.url) else f"{step.number or ''}"
