"""Which lessons the judge's word on keywords could lead to a proposal for."""

from lifecycle.actions import expand
from lifecycle.evidence.case import Case, Situation
from lifecycle.evidence.keywords.keyword import FREQUENT

_GROWTH = 2  # by judgement: times the session text, after which a review is made again


def due_for_review(situation: Situation) -> list[Case]:
    """The most frequent first."""
    due = []
    for case in situation.active:
        matters = expand.deserves_more(case) or case.finding.match_rate >= FREQUENT
        is_reviewed = _GROWTH * case.sessions_at_review > situation.replay().sessions
        if matters and not (is_reviewed or case.lesson.is_native):
            due.append(case)
    return sorted(due, key=lambda case: -case.finding.match_rate)
