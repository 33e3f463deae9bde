"""The classic rule, for owners who opt in with `evidence = "observational"`."""

from lifecycle.evidence.analysis import Analysis
from lifecycle.evidence.findings import Finding

_ALPHA = 0.10


def observed_direction(analysis: Analysis, finding: Finding) -> int:
    """-1 or +1 if leave-one-out is significant, unflagged, and not contradicted by the coins; else 0."""
    if analysis.config.evidence != "observational" or finding.observed is None or finding.flags:
        return 0
    observed, causal = finding.observed.within, finding.causal
    if observed.p >= _ALPHA or abs(observed.delta) < analysis.config.min_effect:
        return 0
    if causal and (causal.delta * observed.delta <= 0 or not causal.low <= observed.delta <= causal.high):
        return 0
    return 1 if observed.delta > 0 else -1
