"""The classic leave-one-out rule, for owners who opt in with `evidence = "observational"`."""

from lifecycle.evidence.lessons.finding import LARGE_GAP, Finding
from lifecycle.evidence.statistics.estimate import Estimate
from lifecycle.workspace.config import Config

_ALPHA = 0.10  # that rule's customary level


def observed_effect(finding: Finding, config: Config) -> Estimate | None:
    """The leave-one-out figure, if it is significant, unflagged and not against the coins."""
    if config.evidence != "observational" or finding.observed is None or finding.flags:
        return None
    observed = finding.observed.within
    if observed.p >= _ALPHA or abs(observed.delta) < finding.metric.smallest_effect:
        return None
    causal = finding.causal
    if causal is None:
        return observed
    agrees = causal.delta * observed.delta > 0 and causal.low <= observed.delta <= causal.high
    return observed if agrees and abs(finding.gap or 0) <= LARGE_GAP else None
