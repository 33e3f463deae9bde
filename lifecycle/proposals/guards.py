"""Reasons not to act, whatever the evidence says."""

import posixpath

from lifecycle.evidence.analysis import Analysis
from lifecycle.evidence.findings import Finding
from lifecycle.evidence.keywords import LEAST_SESSIONS
from lifecycle.proposals.proposal import HeldBack
from lifecycle.text import quote, quotes
from lifecycle.workspace.events import Form
from lifecycle.workspace.history import Past
from lifecycle.workspace.matcher import normalize
from lifecycle.workspace.policy import protection


def require_live(analysis: Analysis, finding: Finding) -> None:
    """The lesson must be one that the runtime still loads, with coins that can be trusted."""
    if finding.tainted:
        raise HeldBack(finding.tainted)
    lesson, folders = finding.lesson, analysis.workspace.library.folders
    if analysis.recorder == Form.HOOK and not lesson.is_skill:
        for other in analysis.findings:
            same_name = other.lesson.path.endswith(f"/{posixpath.basename(lesson.path)}")
            if same_name and folders.index(other.lesson.folder) < folders.index(lesson.folder):
                raise HeldBack(f"the hook loads {quote(other.lesson.path)} in its place, as it goes by file name")


def require_unprotected(analysis: Analysis, finding: Finding) -> None:
    require_live(analysis, finding)
    if why := protection(finding.lesson, analysis.config, analysis.workspace.manifest):
        raise HeldBack(why)
    if finding.target_missing:
        raise HeldBack(f"its `target_grade` ({quotes(finding.lesson.targets)}) was not measured")


def is_settling(analysis: Analysis, finding: Finding) -> bool:
    """Whether its keywords changed too lately for the logs to show how it fires now."""
    past = analysis.workspace.past(finding.lesson)
    return bool(past.changes) and analysis.sessions_between(past.changed) < LEAST_SESSIONS


def taken_out(past: Past) -> set[str]:
    """Keywords that somebody removed, which are never added again."""
    return {normalize(keyword) for change in past.changes for keyword in change.removed}


def put_back(past: Past) -> set[str]:
    """Keywords that were removed and then restored, which are never removed again."""
    removed: set[str] = set()
    restored: set[str] = set()
    for change in past.changes:
        restored |= removed & set(map(normalize, change.added))
        removed |= set(map(normalize, change.removed))
    return restored
