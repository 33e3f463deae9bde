"""Undo an edit of ours that turned out badly."""

from lifecycle.evidence.analysis import Analysis
from lifecycle.evidence.findings import Finding
from lifecycle.evidence.followup import follow_up
from lifecycle.evidence.phrases import Phrase
from lifecycle.proposals import guards, lesson_edits
from lifecycle.proposals.proposal import Proposal
from lifecycle.workspace.times import date_of


def propose_restore(analysis: Analysis, finding: Finding) -> Proposal | None:
    """Only a lesson's latest change is undone, and never one that itself undid another."""
    lesson, library = finding.lesson, analysis.workspace.library
    if not (changes := analysis.workspace.past(lesson).changes):
        return None
    *earlier, change = changes
    if any(set(old.added) & set(change.removed) or set(old.removed) & set(change.added) for old in earlier):
        return None
    # Somebody else's expansion that does harm is an over-broad keyword like any other.
    if not change.ours and not (change.action == "expand" and lesson.active):
        return None
    outcome = next((outcome for outcome in follow_up(analysis, finding) if outcome.change is change), None)
    if outcome is None or outcome.result != "harmed":
        return None
    if change.action == "expand":
        if not change.ours and not (outcome.effect_before and outcome.effect_before.low > 0):
            return None
        guards.require_unprotected(analysis, finding)
    guards.require_live(analysis, finding)
    if change.action == "archive":
        edit = lesson_edits.unarchive(lesson, library)
    else:
        edit = lesson_edits.rekey(lesson, library, change.removed, change.added)
    before, after = (effect.delta if effect else 0 for effect in (outcome.effect_before, outcome.effect_after))
    return Proposal(
        "restore" if change.ours else "narrow",
        lesson.path,
        [edit],
        value=before * outcome.rate_before - after * outcome.rate_after,
        reason=f"the change of {date_of(change.time)} did harm. {outcome.detail.removesuffix('.')}",
        finding=finding,
        add=[Phrase(text, "lesson") for text in change.removed],
        remove=list(change.added),
        projected_rate=outcome.rate_before,
    )
