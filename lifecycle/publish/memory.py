"""What earlier pull requests say: which are open, what was refused, and which changes were ours."""

from collections import defaultdict
from dataclasses import dataclass
from typing import NamedTuple

from lifecycle.actions.interface import Proposal
from lifecycle.actions.registry import CORPUS_ACTIONS, REVERSIBLE
from lifecycle.publish.marker import Marker
from lifecycle.publish.pulls import Pull, branch_name
from lifecycle.render.pull_request import RETRY, Link
from lifecycle.workspace.changes import UNCOMMITTED, Change
from lifecycle.workspace.identity import UNKNOWN
from lifecycle.workspace.lesson import Lesson
from lifecycle.workspace.load import Workspace


class Refusal(NamedTuple):
    pull: Pull
    why: str


class Merged(NamedTuple):
    pull: Pull
    marker: Marker
    change: Change


@dataclass(frozen=True)
class Memory:
    pulls: list[Pull]
    by_branch: dict[str, list[Pull]]  # the branch that their lesson has now
    merged: list[Merged]
    lessons: list[Lesson]

    def about(self, proposal: Proposal) -> list[Pull]:
        return self.by_branch.get(branch_for(proposal), [])

    def lesson_on(self, branch: str) -> Lesson | None:
        return next((item for item in self.lessons if branch_name(item.key) == branch), None)

    def links(self, proposals: list[Proposal]) -> dict[str, Link]:
        """By a proposal's path: its open pull request, or the one that refused it."""
        links = {}
        for proposal in proposals:
            own = next((pull for pull in self.about(proposal) if pull.is_open), None)
            refusal = self.refusal(proposal)
            if own:
                links[proposal.path] = Link(own.number, own.url)
            elif refusal:
                links[proposal.path] = Link(refusal.pull.number, refusal.pull.url, refusal.why)
        return links

    def refusal(self, proposal: Proposal) -> Refusal | None:
        """The pull request by which a person has said no."""
        for pull in self.about(proposal):
            marker = pull.marker
            asked = (proposal.action, proposal.occasion)
            is_for_another = marker and (marker.action, marker.occasion) != asked
            if pull.is_open or is_for_another or RETRY in pull.title.lower():
                continue
            was_closed_by_us = marker and marker.closed
            if not pull.merged and not was_closed_by_us and not pull.closed_by_a_bot:
                return Refusal(pull, "a person closed it")
            if pull.merged and marker and proposal.case and _repeats(proposal, marker):
                why = "it was merged before, and has been reverted or is not in this checkout"
                return Refusal(pull, why)
        return None


def branch_for(proposal: Proposal) -> str:
    """One for each lesson. An override keeps it, since it keeps the key."""
    return branch_name(proposal.case.lesson.key if proposal.case else _corpus_key(proposal.action))


def recall(pulls: list[Pull], workspace: Workspace) -> Memory:
    pulls = _without_peoples(pulls, workspace)
    by_branch = defaultdict(list)
    merged = []
    for pull in pulls:
        lesson = _lesson_of(pull, workspace)
        by_branch[branch_name(lesson.key) if lesson else pull.branch].append(pull)
        if lesson and pull.merged and pull.marker:
            for change in workspace.past(lesson).changes:
                if _was_made_by(change, pull.marker):
                    merged.append(Merged(pull, pull.marker, change))
                    break
    return Memory(pulls, by_branch, merged, workspace.lessons)


def _without_peoples(pulls: list[Pull], workspace: Workspace) -> list[Pull]:
    """People use our prefix too. One of ours that has lost its marker is known by its branch."""
    if all(pull.marker for pull in pulls):
        return pulls
    keys = [lesson.key for lesson in workspace.lessons]
    keys += [_corpus_key(action.NAME) for action in CORPUS_ACTIONS]
    our_branches = set(map(branch_name, keys))
    return [pull for pull in pulls if pull.marker or pull.branch in our_branches]


def _corpus_key(action: str) -> str:
    return f"{action}:"


def claim_merged_changes(memory: Memory) -> None:
    """Mark them as ours in the lessons' history. A squash may have dropped our trailers."""
    for _, marker, change in memory.merged:
        change.ours = True
        change.projected_rate = marker.projected_rate


def _lesson_of(pull: Pull, workspace: Workspace) -> Lesson | None:
    marker = pull.marker
    if marker is None or any(marker.action == action.NAME for action in CORPUS_ACTIONS):
        return None
    position = workspace.identities[marker.lesson]
    return None if position == UNKNOWN else workspace.lessons[position]


def _repeats(proposal: Proposal, marker: Marker) -> bool:
    add = {phrase.text for phrase in proposal.add}
    remove = set(proposal.remove)
    if not (add or remove or marker.add or marker.remove):
        return True
    return bool(add.intersection(marker.add) or remove.intersection(marker.remove))


def _was_made_by(change: Change, marker: Marker) -> bool:
    if change.time == UNCOMMITTED:
        return False
    if set(change.added) != set(marker.add) or set(change.removed) != set(marker.remove):
        return False
    if marker.action in REVERSIBLE:
        return marker.action == change.action
    return bool(marker.add or marker.remove)  # history names it by its keywords alone
