"""Brings the repository's pull requests in line with the plan."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property

from lifecycle.actions.guards import is_data_missing
from lifecycle.actions.interface import Proposal
from lifecycle.actions.plan import Plan
from lifecycle.errors import LifecycleError
from lifecycle.publish.commits import push_proposal
from lifecycle.publish.marker import Marker, with_marker
from lifecycle.publish.masks import Masks
from lifecycle.publish.memory import Memory, Refusal, branch_for
from lifecycle.publish.pulls import Pull
from lifecycle.publish.remote import Remote
from lifecycle.publish.review import Reviewer
from lifecycle.render import pull_request
from lifecycle.render.dashboard import Step, Verb
from lifecycle.workspace.config import GitHub

_DIGEST_DIGITS = 16
_RATE_DIGITS = 4
_THEIRS = "a person has pushed to its branch"
_UP_TO_DATE = "it is up to date"


@dataclass(frozen=True)
class Publisher:
    plan: Plan
    remote: Remote
    memory: Memory
    dry_run: bool
    steps: list[Step] = field(default_factory=list)  # what has been done so far

    @property
    def _options(self) -> GitHub:
        return self.plan.situation.config.github

    @cached_property
    def masks(self) -> Masks:
        return Masks(self.plan.situation.library)

    @cached_property
    def _reviewer(self) -> Reviewer:
        return Reviewer(self.plan, self.remote, self.memory, self.dry_run, self.steps, self.masks)

    def run(self) -> None:
        """Closing comes last, so that a run that fails closes nothing."""
        open_pulls = [pull for pull in self.memory.pulls if pull.is_open]
        open_at_the_start = list(open_pulls)
        for pull in open_pulls:
            self._reviewer.notice_reopening(pull)
        room = min(self._options.max_new, self._options.max_open - len(open_pulls))
        for proposal in self.plan.proposals:
            own = next((pull for pull in self.memory.about(proposal) if pull.is_open), None)
            if own:
                open_pulls.remove(own)
                self._refresh(own, proposal)
            elif self._may_open(proposal, room) and self._open(proposal):
                room -= 1
        self._reviewer.follow_up()
        for pull in open_pulls:
            self._reviewer.review(pull)
        for pull in open_at_the_start:
            self._reviewer.check_its_base(pull)

    def _may_open(self, proposal: Proposal, room: int) -> bool:
        refusal = self._refusal(proposal)
        if refusal:
            self._note("refused", proposal, refusal.pull, refusal.why)
            return False
        obstacle = self._obstacle(proposal, branch_for(proposal))
        if obstacle:
            self._note("skip", proposal, None, obstacle)
            return False
        if room <= 0:
            options = self._options
            limits = f"at most {options.max_open} are open, and {options.max_new} new in a run"
            self._note("wait", proposal, None, limits)
            return False
        return True

    def _refusal(self, proposal: Proposal) -> Refusal | None:
        """A bot that closes idle pull requests speaks for nobody."""
        refusal = self.memory.refusal(proposal)
        if refusal is None or refusal.pull.merged:
            return refusal
        refusal.pull.closed_by_a_bot = self.remote.forge.was_closed_by_a_bot(refusal.pull)
        return self._refusal(proposal) if refusal.pull.closed_by_a_bot else refusal

    def _obstacle(self, proposal: Proposal, branch: str) -> str:
        branches = self.remote.branches
        if not branches.starts_from(self.remote.base_commit, proposal.edits):
            return "the file in this checkout differs from the base branch's; pull or push first"
        tip = branches.tips.get(branch, "")
        is_free = not tip or branches.is_untouched(branch)
        if is_free or branches.contains(self.remote.base_commit, tip):
            return ""
        was_merged = any(pull.merged and pull.head == tip for pull in self.memory.about(proposal))
        return "" if was_merged else _THEIRS

    def _open(self, proposal: Proposal) -> bool:
        if self.dry_run:
            self._note("open", proposal, None, proposal.reason)
            return True
        branch = branch_for(proposal)
        commit = self._push(proposal, branch)
        if commit is None:
            self._note("skip", proposal, None, _THEIRS)
            return False
        forge = self.remote.forge
        options = self._options
        body = self._body(proposal, self._marker(proposal, commit))
        pull = forge.open(
            branch, self.remote.base, self._title(proposal), body, draft=options.draft
        )
        self.memory.pulls.insert(0, pull)
        self._note("open", proposal, pull, proposal.reason)
        if options.labels:
            with self._optionally(proposal, pull):
                forge.label(pull, options.labels)
        if options.reviewers:
            with self._optionally(proposal, pull):
                forge.request_reviews(pull, options.reviewers)
        self._turn_on_auto_merge(pull, proposal)
        return True

    def _turn_on_auto_merge(self, pull: Pull, proposal: Proposal) -> None:
        """If GitHub refuses, as it does while a check runs, the marker has the next run retry."""
        if self.dry_run or pull.marker is None or not self._merges_itself(proposal):
            return
        is_still_due = True
        with self._optionally(proposal, pull):
            self.remote.forge.auto_merge(pull, self.remote.branches.tips[pull.branch])
            is_still_due = False
        if pull.marker.merge_is_due != is_still_due:
            pull.marker.merge_is_due = is_still_due
            self._reviewer.store_marker(pull, pull.marker)

    def _refresh(self, pull: Pull, proposal: Proposal) -> None:
        old = pull.marker
        if old is None or not self.remote.branches.is_untouched(pull.branch):
            why = _THEIRS if old else "a person has rewritten its description"
            self.steps.append(Step("keep", pull.title, why, pull.number, pull.url))
            self._reviewer.warn_if_wrong(pull, proposal)
        elif old.action != proposal.action and self._refusal(proposal):
            self._reviewer.review(pull)
        elif is_data_missing(old.claim, self.plan.situation):
            why = "much of the data that it was proposed on is missing"
            self._note("keep", proposal, pull, why)
        else:
            verb, why = self._update(pull, old, proposal)
            self._note(verb, proposal, pull, why)
            if old.merge_is_due and (verb == "update" or why == _UP_TO_DATE):
                self._turn_on_auto_merge(pull, proposal)

    def _update(self, pull: Pull, old: Marker, proposal: Proposal) -> tuple[Verb, str]:
        obstacle = self._obstacle(proposal, pull.branch)
        if obstacle:
            return "keep", obstacle
        tip = self.remote.branches.tips[pull.branch]
        marker = self._marker(proposal, tip)
        marker.reopened = old.reopened
        marker.merge_is_due = old.merge_is_due
        edit_changed = not self.remote.branches.holds(tip, proposal.edits)
        if marker == old and not edit_changed:
            return "keep", _UP_TO_DATE
        why = "the edit has changed" if edit_changed else "there is new evidence"
        if self.dry_run:
            return "update", why

        if edit_changed and pull.auto_merging and not self._merges_itself(proposal):
            self.remote.forge.cancel_auto_merge(pull)
        commit = self._push(proposal, pull.branch)
        if commit is None:
            return "keep", _THEIRS
        marker.commit = commit
        fields = {"body": self._body(proposal, marker)}
        if (old.action, old.lesson) != (marker.action, marker.lesson):
            fields["title"] = self._title(proposal)
        self.remote.forge.edit(pull, **fields)
        pull.body = fields["body"]
        pull.marker = marker
        return "update", why

    def _merges_itself(self, proposal: Proposal) -> bool:
        if proposal.basis == "observational" or self.plan.weakens_a_guard_rail(proposal):
            return False
        return proposal.action in self._options.auto_merge and not self._options.draft

    def _push(self, proposal: Proposal, branch: str) -> str | None:
        signed = self._options.signed_commits
        to_commit = replace(proposal, reason=self.masks.in_markdown(proposal.reason))
        return push_proposal(self.remote, to_commit, self._title(proposal), branch, signed=signed)

    def _title(self, proposal: Proposal) -> str:
        return self.masks.in_text(self.plan.describe(proposal).title)

    def _body(self, proposal: Proposal, marker: Marker) -> str:
        commit = self.plan.situation.history.commit
        return with_marker(self._description(proposal, commit), marker)

    def _description(self, proposal: Proposal, commit: str) -> str:
        return self.masks.in_markdown(pull_request.body(self.plan, proposal, commit))

    def _marker(self, proposal: Proposal, commit: str) -> Marker:
        timeless_body = self._description(proposal, commit="")
        marker = Marker(
            action=proposal.action,
            lesson=proposal.path,
            commit=commit,
            basis=proposal.basis,
            occasion=proposal.occasion,
            graded=self.plan.situation.logs.graded,
            digest=hashlib.sha256(timeless_body.encode()).hexdigest()[:_DIGEST_DIGITS],
        )
        if proposal.projected_rate is not None:
            marker.projected_rate = round(float(proposal.projected_rate), _RATE_DIGITS)
        if proposal.case:
            marker.add = [phrase.text for phrase in proposal.add]
            marker.remove = list(proposal.remove)
            marker.coins = proposal.case.finding.coins
        return marker

    @contextmanager
    def _optionally(self, proposal: Proposal, pull: Pull) -> Iterator[None]:
        try:
            yield
        except LifecycleError as error:
            self._note("warn", proposal, pull, str(error))

    def _note(self, verb: Verb, proposal: Proposal, pull: Pull | None, why: str) -> None:
        step = Step(verb, self._title(proposal), why)
        self.steps.append(step._replace(number=pull.number, url=pull.url) if pull else step)
