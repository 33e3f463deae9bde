"""Whether a proposal that the plan no longer makes should be taken back, or has only dipped below the bar."""

from contextlib import suppress

from lifecycle.evidence.findings import CLOSE
from lifecycle.proposals.narrow import effect_off_topic
from lifecycle.proposals.plan import Plan
from lifecycle.proposals.policy import propose_policy
from lifecycle.proposals.proposal import HeldBack
from lifecycle.text import chance, quotes, signed
from lifecycle.workspace.history import UNCOMMITTED
from lifecycle.workspace.identity import UNKNOWN
from lifecycle.workspace.matcher import normalize
from lifecycle.workspace.policy import protection
from lifecycle.workspace.problems import Severity

_MOST_MISSING = 0.1  # of the evidence that a proposal was made on


def data_is_missing(plan: Plan, graded: int) -> bool:
    return int(plan.analysis.sessions.graded.sum()) < (1 - _MOST_MISSING) * graded


def why_withdraw(plan: Plan, action: str, path: str, add: list[str], remove: list[str], coins: int, graded: int) -> str:
    """The reason to close, or empty to leave it open. `coins` and `graded` are what it was proposed on."""
    analysis, workspace = plan.analysis, plan.analysis.workspace
    if not len(analysis.matches) or analysis.quality.worst(Severity.BLOCKING):
        return ""
    if data_is_missing(plan, graded) or not analysis.sessions.graded.any():
        return ""
    if action not in analysis.config.actions:
        return "This action is no longer among `actions` in `config.toml`."
    if action in ("policy", "bundle", "prune"):
        with suppress(HeldBack):
            if action == "policy" and propose_policy(analysis, least_moves=1):
                return ""
        return "The evidence no longer calls for this change."
    if (index := workspace.identities[path]) == UNKNOWN:
        return "The lesson has been deleted." if path in workspace.history.deleted else ""
    finding = analysis.findings[index]
    lesson, past = finding.lesson, workspace.past(finding.lesson)
    if lesson.fault or UNCOMMITTED in (past.changed, past.rewritten):
        return ""
    if not lesson.active:
        return "" if action == "restore" and not add + remove else "The lesson has been archived on the base branch."
    keywords = set(map(normalize, lesson.keywords))
    added, removed = set(map(normalize, add)) <= keywords, keywords.isdisjoint(map(normalize, remove))
    if (
        action != "archive"
        and (removed if remove else added)
        and (add or remove or lesson.categories or action == "restore")
    ):
        return "This change has been made on the base branch."
    if action in ("archive", "narrow") and (why := protection(lesson, analysis.config, workspace.manifest)):
        return f"The lesson is now held back: {why}."
    if finding.kept + finding.withheld < (1 - _MOST_MISSING) * coins:
        restarted = finding.effects.since[index] > analysis.sessions.time[0]
        return "The lesson has been rewritten or narrowed, so the old evidence no longer counts." if restarted else ""
    if finding.tainted:
        return ""
    if action == "narrow" and remove:
        effect = effect_off_topic(analysis, finding, remove)
        if effect and effect.low > 0:
            return f"With more sessions, the lesson does help through {quotes(remove)}: {signed(effect.delta)}."
    elif action in ("archive", "expand"):
        side, sign = (finding.harms, -1) if action == "archive" else (finding.helps, 1)
        observed = finding.observed.within.z * sign if finding.observed else None
        if analysis.config.evidence == "observational" and (observed is None or observed > 0.7) and not finding.flags:
            return ""
        if side < CLOSE and (finding.causal or observed is not None):
            verb = "harms" if action == "archive" else "helps"
            return f"With more sessions, the chance that the lesson {verb} has fallen to {chance(side)}."
    return ""
