"""Remove dead keywords, in one pull request. Opt-in, as one for a rare emergency looks dead too."""

from collections.abc import Set

from lifecycle.actions import guards, withdrawal, wording
from lifecycle.actions.editing import lesson_edits
from lifecycle.actions.interface import Claim, Description, HeldBack, Item, Proposal
from lifecycle.evidence.case import Case, Situation
from lifecycle.evidence.keywords.keyword import Keyword
from lifecycle.text import count, quotes
from lifecycle.workspace.edits import FileEdit
from lifecycle.workspace.matcher import normalize
from lifecycle.workspace.policy import reads_as_guard_rail

NAME = "prune"
_TITLE = "Remove dead keywords"

# By judgement.
_MOST_LESSONS = 50
_LEAST_MATCHES = 20  # of the lesson, so that its silent keywords have had their chance


def path(situation: Situation) -> str:
    return situation.library.listed[0]


def propose(situation: Situation, busy: Set[str]) -> Proposal | None:
    if not situation.config.remove_dead_keywords:
        return None
    edits: list[FileEdit] = []
    removed = []
    items = []
    for case in situation.active:
        dead = [] if case.lesson.path in busy else _dead_keywords(case)
        if not dead or reads_as_guard_rail(case.lesson, situation.config):
            continue
        texts = [keyword.text for keyword in dead]
        try:
            guards.require_unprotected(case, situation)
            edits.append(lesson_edits.set_keywords(case.lesson, situation.library, remove=texts))
        except HeldBack:
            continue
        removed += texts
        items.append(Item(case.lesson.path, f"remove {quotes(texts)}", dead[0].detail))
        if len(edits) == _MOST_LESSONS:
            break
    if not edits:
        return None
    reason = f"{count(len(removed), 'keyword')} never matched"
    return Proposal(NAME, path(situation), edits, reason, remove=removed, items=items)


def _dead_keywords(case: Case) -> list[Keyword]:
    """A shared lesson is not worth an override for this."""
    is_shared = case.lesson.submodule or case.lesson.link
    if is_shared or case.finding.matches < _LEAST_MATCHES:
        return []
    keywords = case.health().keywords
    if not any(keyword.works for keyword in keywords):
        return []
    spared = guards.put_back(case.past)
    dead = [keyword for keyword in keywords if keyword.status == "dead"]
    return [keyword for keyword in dead if normalize(keyword.text) not in spared]


def describe(proposal: Proposal, situation: Situation) -> Description:
    return Description(_TITLE, f"{_TITLE}: {proposal.reason}.", wording.CHANGES_FIRING)


def withdraw(claim: Claim, situation: Situation) -> str:
    return withdrawal.NOT_CALLED_FOR
