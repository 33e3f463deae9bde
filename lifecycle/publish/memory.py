"""What earlier pull requests say: which are open, what was refused, and which changes were ours."""

from collections import defaultdict

from lifecycle.evidence.analysis import Analysis
from lifecycle.proposals.proposal import Proposal
from lifecycle.publish.branches import branch_name
from lifecycle.publish.forge import Pull
from lifecycle.publish.marker import Marker
from lifecycle.render.pull_request import RETRY
from lifecycle.workspace.history import UNCOMMITTED, Change
from lifecycle.workspace.identity import UNKNOWN

_WHOLE_FILE_ACTIONS = ("policy", "bundle", "prune")


def branch_for(proposal: Proposal) -> str:
    """One for each lesson. An override keeps it, since it keeps the key."""
    return branch_name(proposal.finding.lesson.key if proposal.finding else f"{proposal.action}:")


class Memory:
    def __init__(self, pulls: list[Pull], analysis: Analysis) -> None:
        self.pulls, self._analysis = pulls, analysis
        self._about: dict[str, list[Pull]] = defaultdict(list)
        for pull in pulls:
            index = self._lesson(pull)  # a lesson that moved has pull requests under its former branch too
            self._about[pull.branch if index == UNKNOWN else branch_name(analysis.workspace.lessons[index].key)].append(
                pull
            )

    def about(self, proposal: Proposal) -> list[Pull]:
        return self._about[branch_for(proposal)]

    def refusal(self, proposal: Proposal) -> tuple[Pull, str] | None:
        """The pull request by which a person has said no."""
        keywords = {phrase.text for phrase in proposal.add}, set(proposal.remove)
        for pull in self.about(proposal):
            marker = pull.marker
            if pull.is_open or RETRY in pull.title.lower() or (marker and marker.action != proposal.action):
                continue
            if not pull.merged and not (marker and marker.closed):
                return pull, "a person closed it"
            if pull.merged and marker and proposal.finding:
                same = keywords[0] & set(marker.add) or keywords[1] & set(marker.remove)
                if same or not (any(keywords) or marker.add or marker.remove):
                    return pull, "it was merged before, and has been reverted or is not in this checkout"
        return None

    def merged_changes(self) -> list[tuple[Pull, Change]]:
        """Each merged pull request with the change that it made, whatever the merge did to its commit message."""
        found = []
        for pull in self.pulls:
            if pull.merged and (marker := pull.marker) and (index := self._lesson(pull)) != UNKNOWN:
                past = self._analysis.workspace.past(self._analysis.workspace.lessons[index])
                found += [(pull, change) for change in past.changes if _made(marker, change)][:1]
        return found

    def _lesson(self, pull: Pull) -> int:
        if pull.marker is None or pull.marker.action in _WHOLE_FILE_ACTIONS:
            return UNKNOWN
        return self._analysis.workspace.identities[pull.marker.lesson]


def _made(marker: Marker, change: Change) -> bool:
    same_keywords = (set(change.added), set(change.removed)) == (set(marker.add), set(marker.remove))
    same_action = marker.action == change.action or (marker.action == "restore" and bool(marker.add or marker.remove))
    return same_keywords and same_action and change.time != UNCOMMITTED
