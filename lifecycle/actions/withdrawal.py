"""Reasons that actions share for taking a proposal back, or for letting it dip below the bar."""

from collections.abc import Callable
from typing import Literal

from lifecycle.actions.guards import LEAST_EVIDENCE_LEFT
from lifecycle.actions.interface import Claim
from lifecycle.evidence.case import Case, Situation
from lifecycle.evidence.lessons.finding import CLOSE
from lifecycle.text import chance
from lifecycle.workspace.changes import UNCOMMITTED
from lifecycle.workspace.lesson import Lesson
from lifecycle.workspace.matcher import normalize
from lifecycle.workspace.policy import protection

STAYS_OPEN = ""
DONE = "This change has been made on the base branch."
NOT_CALLED_FOR = "The evidence no longer calls for this change."
_STILL_LEANING_Z = 0.7  # by judgement: well under the 1.645 at which leave-one-out proposes


def about_a_lesson(
    claim: Claim,
    situation: Situation,
    *,
    is_done: Callable[[Lesson], bool],
    heeds_protection: bool,
    by_evidence: Callable[[Case], str],
    revives: bool = False,
) -> str:
    """What happened to the lesson comes first. `by_evidence` is asked only if that is intact."""
    case = situation.case_named(claim.path)
    if case is None:
        is_deleted = claim.path in situation.history.deleted
        return "The lesson has been deleted." if is_deleted else STAYS_OPEN
    lesson = case.lesson
    if lesson.fault or UNCOMMITTED in (case.past.changed, case.past.rewritten):
        return STAYS_OPEN
    if not lesson.active:
        return STAYS_OPEN if revives else "The lesson has been archived on the base branch."
    if is_done(lesson):
        return DONE
    protected = protection(lesson, situation.config, situation.manifest)
    if heeds_protection and protected:
        return f"The lesson is now held back: {protected}."
    if case.finding.coins < LEAST_EVIDENCE_LEFT * claim.coins:
        if case.finding.since > situation.logs.oldest:
            return (
                "The lesson has been rewritten or narrowed, so the old evidence no longer counts."
            )
        return STAYS_OPEN
    return STAYS_OPEN if case.finding.unfair else by_evidence(case)


def has_keywords_of(claim: Claim, lesson: Lesson) -> bool:
    """Whether what the claim removes is gone or, if it only adds, that is there."""
    keywords = set(map(normalize, lesson.keywords))
    if claim.remove:
        return keywords.isdisjoint(map(normalize, claim.remove))
    return keywords.issuperset(map(normalize, claim.add))


def if_chance_fell(case: Case, situation: Situation, verb: Literal["harms", "helps"]) -> str:
    """Only far below the bar, so that a pull request does not flap."""
    finding = case.finding
    if situation.config.evidence == "observational" and not finding.flags:
        if finding.observed is None:
            return STAYS_OPEN
        z = finding.observed.within.z
        if (z if verb == "helps" else -z) > _STILL_LEANING_Z:
            return STAYS_OPEN
    left = finding.helps if verb == "helps" else finding.harms
    if left < CLOSE and (finding.causal or finding.observed):
        return (
            f"With more sessions, the chance that the lesson {verb} has fallen to {chance(left)}."
        )
    return STAYS_OPEN
