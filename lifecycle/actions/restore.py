"""Undo an edit of ours that turned out badly."""

from collections.abc import Mapping
from dataclasses import dataclass

from lifecycle.actions import expand, narrow, withdrawal, wording
from lifecycle.actions.interface import Claim, Description, KeywordRow, Proposal, ReversibleAction
from lifecycle.evidence.case import Case, Situation
from lifecycle.evidence.keywords.keyword import Phrase
from lifecycle.evidence.lessons.aftermath import Aftermath
from lifecycle.evidence.statistics.estimate import Estimate
from lifecycle.workspace.changes import Change
from lifecycle.workspace.times import date_of


@dataclass
class Restore:
    """A class, as it is told which actions it may undo."""

    actions: Mapping[str, ReversibleAction]
    NAME: str = "restore"

    def propose(self, case: Case, situation: Situation) -> Proposal | None:
        aftermath = _open_to_undoing(case)
        if aftermath is None or aftermath.change.action not in self.actions:
            return None
        change = aftermath.change
        action = self.actions[change.action]
        result, detail = action.follow_up(aftermath, case)
        if result != "harmed":
            return None
        value_before = _value(aftermath.effect_before, aftermath.rate_before)
        return Proposal(
            action=self.NAME if change.ours else narrow.NAME,
            path=case.lesson.path,
            edits=action.undo(change, case, situation),
            reason=f"the change of {date_of(change.time)} did harm. {detail.removesuffix('.')}",
            value=value_before - _value(aftermath.effect_after, aftermath.rate_after),
            basis="works"
            if change.redundant and case.finding.verdict != "helpful"
            else "randomized",
            case=case,
            add=[Phrase(text, "lesson") for text in change.removed],
            remove=change.added,
            projected_rate=aftermath.rate_before,
        )

    def describe(self, proposal: Proposal, situation: Situation) -> Description:
        case = proposal.case
        assert case
        returning = [
            KeywordRow(phrase.text, "new", wording.rate(None), "not replayed")
            for phrase in proposal.add
        ]
        result = f"bring its sessions' {wording.grade_name(case.finding)} back to what it was"
        doubt = "something else may have changed at the same time, such as the model or the work."
        measured_by = "the grades with and without the lesson, before that change and since."
        if proposal.basis == "works":
            measured_by = ""
            result = "remind the agent of what it too often leaves undone"
            doubt = (
                "the agent's work may have changed, and the lesson may not bring the habit back."
            )
        return Description(
            title=wording.title(self.NAME, case),
            lead=f"Undoing our last change to {wording.name_of(case)} should {result}.",
            merging="makes the agent load it again"
            if case.lesson.is_native
            else wording.CHANGES_FIRING,
            doubt=lambda: doubt,
            measured_by=measured_by,
            notes=[wording.other_routes(case), wording.override(proposal, case)],
            keywords=wording.present_keywords(proposal, case) + returning,
        )

    def withdraw(self, claim: Claim, situation: Situation) -> str:
        return withdrawal.about_a_lesson(
            claim,
            situation,
            is_done=lambda lesson: withdrawal.has_keywords_of(claim, lesson),
            heeds_protection=False,
            by_evidence=lambda case: withdrawal.STAYS_OPEN,
            revives=not claim.add and not claim.remove,
        )


def _open_to_undoing(case: Case) -> Aftermath | None:
    """Only a lesson's latest change is undone, and never one that itself undid another."""
    if not case.past.changes:
        return None
    *earlier, latest = case.past.changes
    if any(_undoes(latest, change) for change in earlier):
        return None
    aftermath = next((item for item in case.aftermaths() if item.change is latest), None)
    if aftermath is None or latest.ours:
        return aftermath
    # Somebody else's expansion that spoils a helpful lesson is a broad keyword like any other.
    used_to_help = aftermath.effect_before and aftermath.effect_before.low > 0
    is_an_expansion = latest.action == expand.NAME and case.lesson.active
    return aftermath if is_an_expansion and used_to_help else None


def _undoes(later: Change, earlier: Change) -> bool:
    takes_out = set(earlier.added).intersection(later.removed)
    puts_back = set(earlier.removed).intersection(later.added)
    return bool(takes_out or puts_back)


def _value(effect: Estimate | None, match_rate: float) -> float:
    return effect.delta * match_rate if effect else 0.0
