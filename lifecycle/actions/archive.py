"""Archive a lesson that does harm, where no broad keyword explains it, or that is redundant."""

from lifecycle.actions import guards, redundant, withdrawal, wording
from lifecycle.actions.editing import archiving
from lifecycle.actions.follow_up import LEAST_SESSIONS, too_early
from lifecycle.actions.interface import Basis, Claim, Description, HeldBack, Judgement, Proposal
from lifecycle.actions.observational import observed_effect
from lifecycle.evidence.case import Case, Situation
from lifecycle.evidence.keywords.keyword import FREQUENT, Keyword
from lifecycle.evidence.keywords.words import is_vague
from lifecycle.evidence.lessons.aftermath import Aftermath
from lifecycle.evidence.statistics.significance import Z_99_ONE_SIDED
from lifecycle.text import count, percent, quote, quotes, signed
from lifecycle.workspace.changes import Change
from lifecycle.workspace.edits import FileEdit

NAME = "archive"

# By judgement.
_STRAY_MATCHES = 2  # after an archive, from checkouts that were behind
_TELLING_MATCHES = 5  # that must have been expected, for their absence to mean something


def propose(case: Case, situation: Situation) -> Proposal | None:
    if not case.lesson.active:
        return None
    finding = case.finding
    observed = observed_effect(finding, situation.config)
    basis: Basis
    if finding.raw_verdict == "harmful":
        basis = "randomized"
        effect = finding.shrunk
        reason = "sessions scored lower when it was kept than when it was withheld"
    elif observed and observed.delta < 0:
        basis = "observational"
        effect = observed.delta
        reason = "sessions scored lower when it was injected"
    else:
        return redundant.propose(case, situation)

    guards.require_unprotected(case, situation)
    if basis == "randomized" and finding.verdict != "harmful":
        raise HeldBack("nearly all of its sessions fall on one day")
    _require_nothing_in_its_favour(case)
    return Proposal(
        action=NAME,
        path=case.lesson.path,
        edits=archiving.edits(case.lesson, situation.library, reason),
        reason=reason,
        value=-effect * finding.match_rate,
        basis=basis,
        case=case,
        projected_rate=0.0,
    )


def _require_nothing_in_its_favour(case: Case) -> None:
    guards.require_never_brought_back(case)
    if case.finding.match_rate >= FREQUENT:
        broad = _broad_keywords(case.health().keywords)
        if broad:
            raise HeldBack(f"the harm may come through {quotes(broad)}, which is too broad")
    for metric, effect in case.other_effects().items():
        if effect.z > Z_99_ONE_SIDED and effect.delta >= case.finding.metric.smallest_effect:
            raise HeldBack(f"it clearly helps on {quote(metric)} ({signed(effect.delta)})")


def _broad_keywords(keywords: list[Keyword]) -> list[str]:
    """Those that fire off topic, and those that look as if they would, beside better ones."""
    has_a_precise_one = not all(map(_looks_broad, keywords))
    return [
        keyword.text
        for keyword in keywords
        if keyword.off_topic or (has_a_precise_one and _looks_broad(keyword))
    ]


def _looks_broad(keyword: Keyword) -> bool:
    is_known_to_be_rare = keyword.rate is not None and keyword.rate < FREQUENT
    looks_so = keyword.status == "confounded" or is_vague(keyword.text)
    return looks_so and not is_known_to_be_rare


def describe(proposal: Proposal, situation: Situation) -> Description:
    case = proposal.case
    assert case
    if proposal.basis == "redundant":
        return redundant.describe(proposal, case)
    finding = case.finding
    way_back = archiving.way_back(case.lesson, proposal.edits[0])
    return Description(
        title=wording.title(NAME, case),
        lead=(
            f"Archiving {wording.name_of(case)} should raise the {wording.grade_name(finding)} by "
            f"{wording.size_of_effect(proposal, finding)} {wording.where_shown(finding)}."
        ),
        merging=f"{archiving.result(case.lesson)}; {way_back}",
        doubt=lambda: (
            wording.doubt_of_confounding(proposal)
            or wording.doubt_of_drift(case)
            or wording.doubt_of_luck(finding)
            or wording.GRADE_MAY_MISS
        ),
        notes=[wording.repeats(case), wording.override(proposal, case, "a stub that hides it")],
        keywords=wording.present_keywords(proposal, case, after="off"),
        tone="bad",
    )


def withdraw(claim: Claim, situation: Situation) -> str:
    def by_evidence(case: Case) -> str:
        if claim.basis == "redundant":
            return redundant.why_not_any_more(case, situation)
        return withdrawal.if_chance_fell(case, situation, "harms")

    return withdrawal.about_a_lesson(
        claim,
        situation,
        is_done=lambda lesson: not lesson.active,
        heeds_protection=True,
        by_evidence=by_evidence,
    )


def follow_up(aftermath: Aftermath, case: Case) -> Judgement:
    if case.finding.verdict == "helpful":
        return Judgement("harmed", "Grades that came in later show that the lesson helps.")
    habit = case.since_archive() if aftermath.change.redundant else None
    by_checks = redundant.follow_up(habit) if habit else None
    if by_checks and by_checks.result == "harmed":
        return by_checks
    since = f"{percent(aftermath.rate_after)} of the {count(aftermath.sessions, 'session')} since"
    if round(aftermath.rate_after * aftermath.sessions) > _STRAY_MATCHES:
        return Judgement("missed", f"It is still being injected, in {since}.")
    if by_checks:
        return by_checks
    expected_matches = aftermath.rate_before * aftermath.sessions
    if aftermath.sessions < LEAST_SESSIONS or 0 < expected_matches < _TELLING_MATCHES:
        return too_early(aftermath)
    return Judgement("worked", f"It stopped: {since}, from {percent(aftermath.rate_before)}.")


def undo(change: Change, case: Case, situation: Situation) -> list[FileEdit]:
    guards.require_live(case, situation)
    return archiving.undoing(case.lesson, situation.library)
