"""Reasons not to act, whatever the evidence says."""

import posixpath

from lifecycle.actions.interface import Claim, HeldBack
from lifecycle.evidence.case import Case, Situation
from lifecycle.evidence.keywords.keyword import FREQUENT, Keyword
from lifecycle.text import quote, quotes
from lifecycle.workspace.changes import Past
from lifecycle.workspace.events import Form
from lifecycle.workspace.matcher import normalize
from lifecycle.workspace.policy import protection
from lifecycle.workspace.times import DAY

# By judgement.
LEAST_EVIDENCE_LEFT = 0.9  # of what a proposal was made on. With less, some has gone missing.
_QUIET_DAYS = 13  # so that a weekly run changes a state file every other week at most


def require_live(case: Case, situation: Situation) -> None:
    """The lesson must be one that the runtime still loads, with coins that can be trusted."""
    if case.finding.unfair:
        raise HeldBack(case.finding.unfair)
    lesson = case.lesson
    if situation.logs.recorder != Form.HOOK or lesson.is_skill or lesson.is_native:
        return
    folders = situation.library.folders
    earlier_folders = folders[: folders.index(lesson.folder)]
    name = posixpath.basename(lesson.path)
    for other in situation.library.lessons:
        if other.folder in earlier_folders and posixpath.basename(other.path) == name:
            path = quote(other.path)
            raise HeldBack(f"the hook loads {path} in its place, as it goes by file name")


def require_unprotected(case: Case, situation: Situation) -> None:
    """For an edit after which the lesson is shown less."""
    require_live(case, situation)
    why = protection(case.lesson, situation.config, situation.manifest)
    if why:
        raise HeldBack(why)
    if case.finding.target_missing:
        raise HeldBack(f"its `target_grade` ({quotes(case.lesson.targets)}) was not measured")


def require_never_brought_back(case: Case) -> None:
    if any(change.action == "unarchive" for change in case.past.changes):
        raise HeldBack("it was archived before and brought back, which is final")


def off_topic_keywords(case: Case) -> list[Keyword]:
    return case.health().off_topic if case.may_fire_off_topic() else []


def must_be_narrowed_first(case: Case) -> bool:
    """A keyword that fires seldom, and only reads as off topic, holds up no other edit."""
    return any(
        keyword.is_judged_off_topic or (keyword.rate or 0) >= FREQUENT
        for keyword in off_topic_keywords(case)
    )


def may_change_state(path: str, situation: Situation) -> bool:
    """The files that steer the recorder change rarely, and only where it obeys them."""
    if situation.logs.recorder != Form.OURS:
        return False
    changed = situation.history.state_changed.get(path)
    if changed and situation.logs.newest < changed + _QUIET_DAYS * DAY:
        return False
    if path in situation.history.state_reverted:
        raise HeldBack("an earlier change to this file was reverted, which is final")
    return True


def is_data_missing(claim: Claim, situation: Situation) -> bool:
    return situation.logs.graded < LEAST_EVIDENCE_LEFT * claim.graded


def taken_out(past: Past) -> set[str]:
    """Keywords that somebody removed, which are never added again."""
    removed: set[str] = set()
    for change in past.changes:
        removed.update(map(normalize, change.removed))
    return removed


def put_back(past: Past) -> set[str]:
    """Keywords that were removed and then restored, which are never removed again."""
    removed: set[str] = set()
    restored: set[str] = set()
    for change in past.changes:
        restored |= removed.intersection(map(normalize, change.added))
        removed.update(map(normalize, change.removed))
    return restored
