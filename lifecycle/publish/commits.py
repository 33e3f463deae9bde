"""A proposal as a commit on its branch."""

from lifecycle.actions.interface import Proposal
from lifecycle.publish.remote import Remote
from lifecycle.text import inert
from lifecycle.workspace.changes import ACTION_TRAILER, RATE_TRAILER

_REASON_CHARACTERS = 500


def push_proposal(
    remote: Remote, proposal: Proposal, title: str, branch: str, *, signed: bool
) -> str | None:
    """The commit that the branch now holds, or None if somebody else got there first."""
    branches = remote.branches
    tip = branches.tips.get(branch, "")
    is_there = branches.is_untouched(branch) and branches.holds(tip, proposal.edits)
    if is_there and not branches.contains(remote.base_commit, tip):
        return tip
    draft = branches.draft(remote.base_commit, proposal.edits, _message(proposal, title))
    if signed:
        files = branches.new_files(draft.parent, proposal.edits)
        with remote.forge.signed_commit(draft, files) as (commit, ref):
            branches.fetch_refs(ref)
    else:
        commit = branches.commit(draft)
    return commit if branches.push(branch, commit) else None


def _message(proposal: Proposal, title: str) -> str:
    why = inert(f"Why: {proposal.reason}.", _REASON_CHARACTERS)
    lines = [title, "", why, "", f"{ACTION_TRAILER}: {proposal.action}"]
    if proposal.projected_rate is not None:
        lines.append(f"{RATE_TRAILER}: {proposal.projected_rate:.4f}")
    return "\n".join(lines)
