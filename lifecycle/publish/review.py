"""Looks after the pull requests that the plan no longer has: the open ones, and the merged."""

from contextlib import suppress
from dataclasses import dataclass

from lifecycle.actions.interface import Claim, Proposal
from lifecycle.actions.plan import Plan, can_judge, why_withdraw
from lifecycle.errors import LifecycleError
from lifecycle.publish.forge import Locked
from lifecycle.publish.marker import Marker, with_marker
from lifecycle.publish.masks import Masks
from lifecycle.publish.memory import Memory
from lifecycle.publish.pulls import Pull
from lifecycle.publish.remote import Remote
from lifecycle.render import pull_request
from lifecycle.render.dashboard import Step, Verb
from lifecycle.workspace.lesson import parse_lesson

# In one run, so that a mistake stays small.
_MOST_CLOSED = 10
_MOST_COMMENTS = 10

_REWRITTEN = (
    "The base branch was rewritten, and this branch holds commits that it does not have. "
    "Merging it would bring them back."
)


@dataclass(frozen=True)
class Reviewer:
    plan: Plan
    remote: Remote
    memory: Memory
    dry_run: bool
    steps: list[Step]
    masks: Masks

    def notice_reopening(self, pull: Pull) -> None:
        """So that its next closing, by a person, counts as a no."""
        if pull.marker and pull.marker.closed:
            pull.marker.closed = False
            pull.marker.reopened = True
            self.store_marker(pull, pull.marker)

    def review(self, pull: Pull) -> None:
        """An open pull request that the plan no longer has."""
        if pull.marker is None or not self.remote.branches.is_untouched(pull.branch):
            self._note("keep", pull, "a person has taken it over")
            self.warn_if_wrong(pull, None)
        else:
            verb, why = self._close_if_due(pull, pull.marker)
            self._note(verb, pull, why)

    def warn_if_wrong(self, pull: Pull, proposal: Proposal | None) -> None:
        """For one that is a person's now. `proposal` is what the plan has for its lesson."""
        claim = pull.marker.claim if pull.marker else self._claim_of_its_commit(pull)
        if claim is None or (proposal and proposal.action == claim.action):
            return
        why = why_withdraw(claim, self.plan.situation)
        if not why and can_judge(claim, self.plan.situation):
            why = self._why_not_now(claim, proposal)
        if not why:
            return
        self._stop_merging(pull, claim)
        with suppress(Locked):
            if self._comment_once(pull, "withdrawn", pull_request.withdrawn(why)):
                self._note("comment", pull, why)

    def check_its_base(self, pull: Pull) -> None:
        """For one that this run has neither rebuilt nor closed. A purge may have been of a key."""
        branches = self.remote.branches
        own_steps = [step for step in self.steps if step.number == pull.number]
        is_dealt_with = any(step.verb in ("update", "close") for step in own_steps)
        if is_dealt_with or not branches.holds_dropped_commits(pull.branch):
            return
        marker = pull.marker
        if marker and not marker.reopened and branches.is_untouched(pull.branch):
            self._close(pull, marker, _REWRITTEN)
            self.steps[:] = [step for step in self.steps if step not in own_steps]
            self._note("close", pull, _REWRITTEN)
            return
        if marker:
            self._stop_merging(pull, marker.claim)
        with suppress(Locked):
            if self._comment_once(pull, "rewritten", f"{_REWRITTEN} Rebase it, or close it."):
                self._note("comment", pull, _REWRITTEN)

    def follow_up(self) -> None:
        if self.plan.situation.blocking:
            return
        due = []
        for pull, marker, change in self.memory.merged:
            outcomes = [] if marker.followed_up else self.plan.outcomes
            for outcome in outcomes:
                if outcome.change is change and outcome.judgement.result != "waiting":
                    due.append((pull, marker, outcome.judgement))
        for pull, marker, judgement in due[:_MOST_COMMENTS]:
            with suppress(Locked):  # which must not fail every later run
                self._comment_once(pull, "follow-up", pull_request.follow_up(judgement))
                marker.followed_up = True
                self.store_marker(pull, marker)
                self._note("comment", pull, f"{judgement.result}: {judgement.detail}")

    def _close_if_due(self, pull: Pull, marker: Marker) -> tuple[Verb, str]:
        if marker.reopened:
            return "keep", "a person reopened it"
        why = why_withdraw(marker.claim, self.plan.situation)
        if not why:
            self._mark_as_stale(pull, marker)
            return (
                "keep",
                "it is below the bar for now, but not far enough, or on enough data, to close",
            )
        if sum(step.verb == "close" for step in self.steps) >= _MOST_CLOSED:
            self._mark_as_stale(pull, marker)
            return "keep", "enough were closed in this run"
        self._close(pull, marker, why)
        return "close", why

    def _close(self, pull: Pull, marker: Marker, why: str) -> None:
        if self.dry_run:
            return
        comment = f"{why} Closing this; it may come back if the evidence does."
        with suppress(Locked):
            self._comment_once(pull, "closed", comment)
        marker.closed = True
        self.store_marker(pull, marker)
        pull.is_open = False
        with suppress(LifecycleError):  # a branch that stays does no harm
            self.remote.branches.push(pull.branch, "")

    def _mark_as_stale(self, pull: Pull, marker: Marker) -> None:
        """Its body argues for a change that would not be proposed today, and must say so."""
        situation = self.plan.situation
        if marker.stale or not can_judge(marker.claim, situation):
            return
        why = why_withdraw(marker.claim, situation) or self._why_not_now(marker.claim, None)
        if not why and situation.logs.graded > marker.graded:
            why = "With more sessions, its evidence has dipped below the bar."
        if why:
            marker.merge_is_due |= self._stop_merging(pull, marker.claim)
            marker.stale = True
            pull.body = self.masks.in_markdown(pull_request.stale(why)) + pull.body
            self.store_marker(pull, marker)

    def _why_not_now(self, claim: Claim, proposal: Proposal | None) -> str:
        if proposal:
            return f"The evidence now calls for another change: {self.plan.describe(proposal).lead}"
        case = self.plan.situation.case_named(claim.path)
        for held in self.plan.held:
            if held.path == (case.lesson.path if case else claim.path):
                return f"It is now held back: {held.why}."
        return ""

    def _claim_of_its_commit(self, pull: Pull) -> Claim | None:
        """For one whose description was rewritten, and its marker lost."""
        lesson = self.memory.lesson_on(pull.branch)
        work = self.remote.branches.our_work_in(pull.branch)
        if lesson is None or work is None:
            return None
        proposed = parse_lesson(lesson.path, work.text).keywords
        add = [keyword for keyword in proposed if keyword not in lesson.keywords]
        remove = [keyword for keyword in lesson.keywords if keyword not in proposed]
        return Claim(work.action, lesson.path, add, remove)

    def _stop_merging(self, pull: Pull, claim: Claim) -> bool:
        """Whether it was set to merge, by us."""
        was_by_us = claim.action in self.plan.situation.config.github.auto_merge
        if pull.auto_merging and was_by_us and not self.dry_run:
            self.remote.forge.cancel_auto_merge(pull)
        return pull.auto_merging and was_by_us

    def _comment_once(self, pull: Pull, kind: str, text: str) -> bool:
        """Whether it is new."""
        if self.remote.forge.has_comment(pull, kind):
            return False
        if not self.dry_run:
            self.remote.forge.comment(pull, kind, self.masks.in_markdown(text))
        return True

    def store_marker(self, pull: Pull, marker: Marker) -> None:
        """Closing goes in the same request, so that a crash cannot make it look like a person's."""
        if self.dry_run:
            return
        fields = {"body": with_marker(pull.body, marker)}
        if marker.closed:
            fields["state"] = "closed"
        self.remote.forge.edit(pull, **fields)

    def _note(self, verb: Verb, pull: Pull, why: str) -> None:
        self.steps.append(Step(verb, pull.title, why, pull.number, pull.url))
