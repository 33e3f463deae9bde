"""Everything that should change, most valuable first, with what was held back and what came close."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property, partial

from lifecycle.evidence.analysis import Analysis
from lifecycle.evidence.findings import CLOSE, Finding
from lifecycle.evidence.followup import Outcome, follow_up
from lifecycle.evidence.keywords import VERY_FREQUENT
from lifecycle.evidence.redundancy import Redundancy
from lifecycle.evidence.slices import Slices
from lifecycle.proposals.archive import propose_archive
from lifecycle.proposals.bundle import propose_bundles
from lifecycle.proposals.expand import propose_expand
from lifecycle.proposals.narrow import propose_gate, propose_narrow
from lifecycle.proposals.policy import propose_policy
from lifecycle.proposals.proposal import Held, HeldBack, Proposal
from lifecycle.proposals.prune import propose_prune
from lifecycle.proposals.restore import propose_restore
from lifecycle.workspace.config import Action
from lifecycle.workspace.places import BUNDLES
from lifecycle.workspace.problems import Severity


@dataclass
class Plan:
    analysis: Analysis
    proposals: list[Proposal] = field(default_factory=list)
    held: list[Held] = field(default_factory=list)

    @cached_property
    def slices(self) -> Slices:
        return Slices(self.analysis)

    @cached_property
    def redundancy(self) -> Redundancy:
        return Redundancy([finding.lesson for finding in self.analysis.active], self.analysis.workspace.always_loaded)

    @cached_property
    def outcomes(self) -> list[Outcome]:
        """Of past changes, newest first."""
        outcomes = [outcome for finding in self.analysis.findings for outcome in follow_up(self.analysis, finding)]
        return sorted(outcomes, key=lambda outcome: -outcome.change.time)

    @cached_property
    def close(self) -> list[Finding]:
        """Lessons that are close to a verdict, closest first."""
        near = [item for item in self.analysis.active if item.unguarded == "undecided" and item.chance >= CLOSE]
        return sorted(near, key=lambda finding: -finding.chance)

    def consider(self, action: Action, path: str, decide: Callable[[], Proposal | None]) -> bool:
        """Whether the action came up at all, as a proposal or held back."""
        try:
            if (proposal := decide()) is None:
                return False
            if blocking := self.analysis.quality.worst(Severity.BLOCKING):
                raise HeldBack(blocking[0][0].lower() + blocking[0][1:].removesuffix("."))
            if proposal.action not in self.analysis.config.actions:
                raise HeldBack("that action is not among `actions` in `config.toml`")
            self.proposals.append(proposal)
        except HeldBack as why:
            self.held.append(Held(action, path, str(why)))
        return True


def _may_get_phrases(finding: Finding) -> bool:
    return finding.verdict == "helpful" or finding.match_rate >= VERY_FREQUENT


def make_plan(analysis: Analysis) -> Plan:
    plan = Plan(analysis)
    analysis.miner.prepare([finding.lesson for finding in analysis.active if _may_get_phrases(finding)])
    for finding in analysis.findings:
        path = finding.lesson.path
        if plan.consider("restore", path, partial(propose_restore, analysis, finding)) or not finding.lesson.active:
            continue
        if plan.consider("narrow", path, partial(propose_gate, analysis, finding, plan.slices)):
            continue
        # Narrow before archiving: harm through a broad keyword says nothing about the precise ones.
        if not plan.consider("narrow", path, partial(propose_narrow, analysis, finding)):
            plan.consider("archive", path, partial(propose_archive, analysis, finding))
            plan.consider("expand", path, partial(propose_expand, analysis, finding))
    busy, actions = {proposal.path for proposal in plan.proposals}, analysis.config.actions
    if "policy" in actions:
        plan.consider("policy", analysis.config.manifest, partial(propose_policy, analysis))
    plan.consider("bundle", BUNDLES, partial(propose_bundles, analysis, plan.slices))
    plan.consider("prune", analysis.workspace.library.listed[0], partial(propose_prune, analysis, busy))
    plan.proposals.sort(key=lambda proposal: -proposal.value)
    return plan
