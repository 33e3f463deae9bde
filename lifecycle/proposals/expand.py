"""Expand a helpful lesson to sessions in which its situation came up and it did not fire."""

import numpy as np

from lifecycle.evidence.analysis import Analysis
from lifecycle.evidence.findings import Finding
from lifecycle.evidence.keywords import FREQUENT
from lifecycle.evidence.phrases import LEAST_SUPPORT, MOST_PHRASES, Phrase, rate_ceiling
from lifecycle.proposals import guards, lesson_edits
from lifecycle.proposals.observational import observed_direction
from lifecycle.proposals.proposal import HeldBack, Proposal
from lifecycle.text import count

TRIAL_SESSIONS = 200


def has_room(analysis: Analysis, finding: Finding) -> bool:
    if finding.match_rate >= analysis.config.max_match_rate or guards.is_settling(analysis, finding):
        return False
    return finding.match_rate < FREQUENT or not analysis.health(finding).off_topic


def can_run_trials(analysis: Analysis) -> bool:
    return analysis.workspace.counts_trials and not analysis.replay.usable and "policy" in analysis.config.actions


def untried_phrases(analysis: Analysis, finding: Finding) -> list[Phrase]:
    refused = guards.taken_out(analysis.workspace.past(finding.lesson))
    return analysis.miner.unreplayed(finding.lesson, list(finding.lesson.keywords), refused)


def propose_expand(analysis: Analysis, finding: Finding) -> Proposal | None:
    randomized = finding.verdict == "helpful"
    if (not randomized and observed_direction(analysis, finding) <= 0) or not has_room(analysis, finding):
        return None
    lesson, past = finding.lesson, analysis.workspace.past(finding.lesson)
    if finding.index in analysis.workspace.trials:
        add = _from_trials(analysis, finding)
    elif analysis.replay.usable:
        add = analysis.miner.replayed(finding, list(lesson.keywords), finding.match_rate, guards.taken_out(past))
    elif any(change.action == "expand" and change.ours for change in past.changes) or not randomized:
        add = []  # one guess is enough
    else:
        add = untried_phrases(analysis, finding)[:MOST_PHRASES]
        if add and can_run_trials(analysis):
            raise HeldBack("no session text is committed, so its phrases go on trial in the manifest first")
    if not add:
        return None
    guards.require_live(analysis, finding)
    if any(
        set(earlier.added) & set(later.removed) for earlier in past.changes for later in past.changes if earlier.ours
    ):
        raise HeldBack("an earlier expansion was undone, which is final")
    replayed = add[0].rate is not None
    gain = sum(phrase.gain for phrase in add) if replayed else finding.match_rate / 2
    missed = count(sum(phrase.missed for phrase in add), "past session")
    return Proposal(
        "expand",
        lesson.path,
        [lesson_edits.rekey(lesson, analysis.workspace.library, [phrase.text for phrase in add])],
        value=gain * (finding.observed.within.delta if finding.observed and not randomized else finding.shrunk),
        reason=f"its situation came up in {missed} where it did not fire"
        if replayed
        else "its Detection section names signs that no keyword covers",
        finding=finding,
        add=add,
        projected_rate=finding.match_rate + gain if replayed else None,
        basis="randomized" if randomized else "observational",
    )


def _from_trials(analysis: Analysis, finding: Finding) -> list[Phrase]:
    """The recorder's counts of where a phrase would have matched, from the first that it logged."""
    trials, lesson = analysis.workspace.trials[finding.index], finding.lesson
    first = min(sessions[0] for sessions in trials.values())
    exposure = analysis.sessions_between(analysis.sessions.time[first])
    if exposure < TRIAL_SESSIONS:
        raise HeldBack(f"its trial keywords have run for {exposure} of {TRIAL_SESSIONS} sessions")
    refused = guards.taken_out(analysis.workspace.past(lesson))
    covered, rate = analysis.matches.session[finding.rows], finding.match_rate
    ceiling, chosen = rate_ceiling(rate, analysis.config.max_match_rate), []
    for text, sessions in sorted(trials.items(), key=lambda item: -len(item[1])):
        missed = np.setdiff1d(sessions, covered)
        fit = text not in refused and analysis.miner.is_fit(text, list(lesson.keywords))
        if fit and len(missed) >= LEAST_SUPPORT and rate + len(missed) / exposure <= ceiling:
            chosen.append(Phrase(text, "trial", len(set(sessions)) / exposure, len(missed) / exposure, len(missed)))
            covered, rate = np.union1d(covered, missed), rate + len(missed) / exposure
    return chosen[:MOST_PHRASES]
