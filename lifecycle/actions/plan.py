"""Everything that should change, with what was held back and what came close."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from typing import NamedTuple

from lifecycle.actions import archive, narrow
from lifecycle.actions.editing.overrides import patch_for
from lifecycle.actions.guards import is_data_missing
from lifecycle.actions.interface import Claim, Description, HeldBack, Judgement, Proposal
from lifecycle.actions.registry import ACTIONS, CORPUS_ACTIONS, LESSON_ACTIONS, REVERSIBLE
from lifecycle.evidence.case import Case, Situation
from lifecycle.evidence.lessons.finding import CLOSE
from lifecycle.text import quote
from lifecycle.workspace.changes import Change
from lifecycle.workspace.edits import FileEdit
from lifecycle.workspace.policy import reads_as_guard_rail
from lifecycle.workspace.upstream import is_a_stubs_text


class Held(NamedTuple):
    action: str
    path: str
    why: str


class Outcome(NamedTuple):
    """Of a past change."""

    case: Case
    change: Change
    judgement: Judgement


@dataclass(frozen=True)
class Plan:
    situation: Situation
    proposals: list[Proposal]  # the most valuable first
    held: list[Held]

    def describe(self, proposal: Proposal) -> Description:
        return ACTIONS[proposal.action].describe(proposal, self.situation)

    def weakens_a_guard_rail(self, proposal: Proposal) -> bool:
        """An archive for harm or a narrowing, which a person must weigh against one bad lapse."""
        if proposal.case is None or proposal.action not in (archive.NAME, narrow.NAME):
            return False
        return bool(reads_as_guard_rail(proposal.case.lesson, self.situation.config))

    def against_upstream(self, proposal: Proposal) -> FileEdit | None:
        """For an edit that leaves a copy of a shared lesson: how the two will differ."""
        edit = proposal.edits[-1]
        lesson = proposal.case.lesson if proposal.case else None
        if lesson is None or lesson.is_native or not edit.after or is_a_stubs_text(edit.after):
            return None
        upstream = self.situation.history.upstreams.get(lesson.path)
        shared = upstream.current if upstream else lesson
        submodule = self.situation.library.submodule_of(shared.file)
        return patch_for(shared, submodule, edit) if submodule else None

    @cached_property
    def outcomes(self) -> list[Outcome]:
        """Newest first."""
        outcomes = []
        for case in self.situation.cases:
            for aftermath in case.aftermaths():
                action = REVERSIBLE.get(aftermath.change.action)
                if action:
                    judgement = action.follow_up(aftermath, case)
                    outcomes.append(Outcome(case, aftermath.change, judgement))
        return sorted(outcomes, key=lambda outcome: -outcome.change.time)

    @cached_property
    def harms_of_unknown_author(self) -> list[Outcome]:
        """Latest changes that did harm, and that only a pull request could show to be ours."""
        return [
            outcome
            for outcome in self.outcomes
            if outcome.judgement.result == "harmed"
            and not outcome.change.ours
            and outcome.change is outcome.case.past.changes[-1]
        ]

    @cached_property
    def close(self) -> list[Case]:
        """Lessons with no proposal that are close to a verdict, closest first."""
        busy = {proposal.path for proposal in self.proposals}
        idle = [case for case in self.situation.active if case.lesson.path not in busy]
        undecided = [case for case in idle if case.finding.raw_verdict == "undecided"]
        near = [case for case in undecided if case.finding.chance >= CLOSE]
        return sorted(near, key=lambda case: -case.finding.chance)


def make_plan(situation: Situation) -> Plan:
    plan = Plan(situation, [], [])
    for case in situation.cases:
        _consider_lesson(plan, case)
    busy = {proposal.path for proposal in plan.proposals}
    for corpus_action in CORPUS_ACTIONS:
        propose = partial(corpus_action.propose, situation, busy)
        _consider(plan, corpus_action.NAME, corpus_action.path(situation), propose)
    plan.proposals.sort(key=lambda proposal: -proposal.value)
    return plan


def rehearse(case: Case, situation: Situation) -> None:
    """Ask all that a plan will of one lesson, so that the answers are at hand."""
    _consider_lesson(Plan(situation, [], []), case)


def _consider_lesson(plan: Plan, case: Case) -> None:
    for action in LESSON_ACTIONS:
        propose = partial(action.propose, case, plan.situation)
        if _consider(plan, action.NAME, case.lesson.path, propose):
            return


def _consider(plan: Plan, action: str, path: str, propose: Callable[[], Proposal | None]) -> bool:
    """Returns whether the action came up at all, as a proposal or held back."""
    try:
        proposal = propose()
        if proposal is None:
            return False
        _require_leave(proposal, plan.situation)
        if all(edit.after == edit.before for edit in proposal.edits):
            raise HeldBack("its edit would change nothing")
        _require_own_files(proposal, plan.proposals)
        plan.proposals.append(proposal)
    except HeldBack as why:
        plan.held.append(Held(action, path, str(why)))
    return True


def _require_leave(proposal: Proposal, situation: Situation) -> None:
    if situation.blocking:
        sentence = situation.blocking[0]
        raise HeldBack(sentence[0].lower() + sentence[1:].removesuffix("."))
    if not situation.config.allows(proposal.action):
        raise HeldBack("that action is not among `actions` in `config.toml`")
    for edit in proposal.edits:
        if edit.path in situation.library.shared_state:
            raise HeldBack(
                f"a link leads {quote(edit.path)} into a submodule or out of the repository, "
                "where nothing is edited"
            )


def _require_own_files(proposal: Proposal, earlier: list[Proposal]) -> None:
    """Two imports may stand in one file, and one edit of it would undo the other."""
    paths = {edit.path for edit in proposal.edits}
    for other in earlier:
        if any(edit.path in paths for edit in other.edits):
            raise HeldBack(
                f"the proposal for {quote(other.path)} edits the same file, and goes first"
            )


def can_judge(claim: Claim, situation: Situation) -> bool:
    """Whether the data is whole enough to say that a pull request is wrong."""
    has_data = situation.logs.matches and (situation.logs.graded or situation.logs.checked)
    return bool(has_data) and not situation.blocking and not is_data_missing(claim, situation)


def why_withdraw(claim: Claim, situation: Situation) -> str:
    """Why to close a pull request that the plan no longer has. Empty to leave it open."""
    if not can_judge(claim, situation):
        return ""
    if claim.action not in ACTIONS or not situation.config.allows(claim.action):
        return "This action is no longer among `actions` in `config.toml`."
    return ACTIONS[claim.action].withdraw(claim, situation)
