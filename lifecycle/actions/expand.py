"""Expand a lesson that helps, or works, to sessions in which it missed its situation."""

from lifecycle.actions import guards, withdrawal, wording
from lifecycle.actions.editing import lesson_edits
from lifecycle.actions.follow_up import SURE_Z, story_of_keywords, unless_as_projected
from lifecycle.actions.interface import Basis, Claim, Description, HeldBack, Judgement, Proposal
from lifecycle.actions.observational import observed_effect
from lifecycle.evidence.case import Case, Situation
from lifecycle.evidence.keywords.keyword import MOST_PHRASES, Phrase
from lifecycle.evidence.lessons.aftermath import Aftermath
from lifecycle.evidence.lessons.finding import CLOSE
from lifecycle.text import chance, count, percent, quotes
from lifecycle.workspace.changes import Change, Past
from lifecycle.workspace.edits import FileEdit

NAME = "expand"

# Tuned on the simulator's seeds 200 to 247: a lesson that works is expanded under this chance.
_HARM_IS_UNLIKELY = 0.1
# By judgement.
_WORTH_OF_WORKING = 0.01  # in the grade, at least; it only orders proposals
_TRIAL_SESSIONS = 200
_UNTRIED_GROWTH = 0.5  # of the match rate, that untried phrases may add; it only orders proposals


def propose(case: Case, situation: Situation) -> Proposal | None:
    if not case.lesson.active or case.lesson.is_native:
        return None
    finding = case.finding
    observed = observed_effect(finding, situation.config)
    basis: Basis
    if finding.verdict == "helpful":
        basis = "randomized"
        effect = finding.shrunk
    elif _works_safely(case):
        basis = "works"
        effect = max(finding.shrunk, _WORTH_OF_WORKING)
    elif observed and observed.delta > 0:
        basis = "observational"
        effect = observed.delta
    else:
        return None
    add = _phrases(case, situation, basis) if _has_room(case, situation) else []
    if not add:
        return None

    guards.require_live(case, situation)
    if _was_undone(case.past):
        raise HeldBack("an earlier expansion was undone, which is final")
    if add[0].rate is None:
        gain = _UNTRIED_GROWTH * finding.match_rate
        projected = None
        reason = "its Detection section names signs that no keyword covers"
    else:
        gain = sum(phrase.gain for phrase in add)
        projected = finding.match_rate + gain
        missed = count(sum(phrase.missed for phrase in add), "past session")
        if add[0].source != "trial":
            missed += f", of the {situation.replay().sessions:,} with text,"
        phrases = "the new phrase" if len(add) == 1 else "the new phrases"
        reason = f"{phrases} came up in {missed} where the lesson did not fire"
    texts = [phrase.text for phrase in add]
    return Proposal(
        action=NAME,
        path=case.lesson.path,
        edits=[lesson_edits.set_keywords(case.lesson, situation.library, add=texts)],
        reason=reason,
        value=gain * effect,
        basis=basis,
        case=case,
        add=add,
        projected_rate=projected,
    )


def _works_safely(case: Case) -> bool:
    """The corpus must make harm unlikely, and the lesson's own grades must not lean to it."""
    finding = case.finding
    if finding.behaviour_verdict != "works" or finding.verdict == "unmeasured":
        return False
    if finding.harms >= _HARM_IS_UNLIKELY or (finding.causal and finding.causal.delta < 0):
        return False
    return all(shift.is_for_the_better or shift.is_of_usage for shift in case.shifts())


def deserves_more(case: Case) -> bool:
    return case.finding.verdict == "helpful" or _works_safely(case)


def phrases_for_trial(case: Case, situation: Situation) -> list[Phrase]:
    """What the recorder should count, where there is no session text to replay."""
    if not deserves_more(case) or not _can_run_trials(situation):
        return []
    return case.untried_phrases(guards.taken_out(case.past)) if _has_room(case, situation) else []


def _has_room(case: Case, situation: Situation) -> bool:
    rate = case.finding.match_rate
    if rate >= situation.config.max_match_rate or case.is_settling or case.lesson.is_native:
        return False
    return not guards.must_be_narrowed_first(case)


def _can_run_trials(situation: Situation) -> bool:
    can_count = situation.logs.counts_trials and situation.config.allows("policy")
    return can_count and not situation.replay().usable


def _phrases(case: Case, situation: Situation, basis: Basis) -> list[Phrase]:
    """From the best source that there is: trials, then replay, then the lesson's own word."""
    refused = guards.taken_out(case.past)
    if case.trials:
        sessions, phrases, doubted = case.trials(refused)
        if sessions < _TRIAL_SESSIONS:
            progress = f"{sessions} of {_TRIAL_SESSIONS} sessions"
            raise HeldBack(f"its trial keywords have run for {progress}")
        if doubted and not phrases:
            raise HeldBack(
                f"{quotes(doubted)} came up on trial, but nothing shows that it was on the "
                "lesson's topic"
            )
        return phrases
    if situation.replay().usable:
        return case.replayed_phrases(case.lesson.keywords, case.finding.match_rate, refused)
    has_guessed = any(change.action == NAME and change.ours for change in case.past.changes)
    if has_guessed or basis == "observational":
        return []
    phrases = case.untried_phrases(refused)[:MOST_PHRASES]
    if phrases and _can_run_trials(situation):
        raise HeldBack(
            "no session text is committed, so its phrases go on trial in the manifest first"
        )
    return phrases


def _was_undone(past: Past) -> bool:
    added: set[str] = set()
    removed: set[str] = set()
    for change in past.changes:
        removed.update(change.removed)
        if change.ours:
            added.update(change.added)
    return bool(added & removed)


def describe(proposal: Proposal, situation: Situation) -> Description:
    case = proposal.case
    assert case
    finding = case.finding
    where = "where they match"
    if proposal.projected_rate is not None:
        rates = f"from {percent(finding.match_rate)} to {percent(proposal.projected_rate)}"
        where = f"in the new sessions, as it goes {rates} of all"
    result = (
        f"raise the {wording.grade_name(finding)} by {wording.size_of_effect(proposal, finding)}"
    )
    if proposal.basis == "works":
        result = "get the agent to follow it"
    return Description(
        title=wording.title(NAME, case),
        lead=(
            f"Adding {quotes(phrase.text for phrase in proposal.add)} to {wording.name_of(case)} "
            f"should {result} {where}."
        ),
        merging=wording.CHANGES_FIRING,
        doubt=lambda: wording.doubt_of_confounding(proposal) or _doubt(proposal, case, situation),
        notes=[wording.other_routes(case), wording.override(proposal, case)],
        keywords=wording.present_keywords(proposal, case) + wording.new_keywords(proposal),
        tone="good",
    )


def _doubt(proposal: Proposal, case: Case, situation: Situation) -> str:
    if proposal.projected_rate is None:
        return (
            "there is no usable session text, so these phrases were not replayed. They may match "
            "never, or too often."
        )
    if proposal.basis == "works":
        return (
            "the lesson changes what the agent does, but whether sessions go better for it is not "
            f"known yet. The chance that it does harm is {chance(case.finding.harms)}."
        )
    elsewhere = (
        "the effect was measured where the lesson fires now, and may be smaller in the new "
        "sessions."
    )
    if proposal.add[0].source != "trial":
        elsewhere += f" Replay finds {percent(situation.replay().recall)} of logged matches."
    return wording.doubt_of_drift(case) or wording.doubt_of_luck(case.finding) or elsewhere


def withdraw(claim: Claim, situation: Situation) -> str:
    def by_evidence(case: Case) -> str:
        behaviour = case.finding.behaviour
        if claim.basis != "works" or behaviour is None:
            return withdrawal.if_chance_fell(case, situation, "helps")
        if case.finding.harms >= CLOSE:
            odds = chance(case.finding.harms)
            return f"With more sessions, the chance that the lesson harms has risen to {odds}."
        if behaviour.works < CLOSE:
            return (
                f"With more sessions, the agent did this in {behaviour.kept} with the lesson, and "
                f"in {behaviour.withheld} without it."
            )
        return withdrawal.STAYS_OPEN

    return withdrawal.about_a_lesson(
        claim,
        situation,
        is_done=lambda lesson: withdrawal.has_keywords_of(claim, lesson),
        heeds_protection=False,
        by_evidence=by_evidence,
    )


def follow_up(aftermath: Aftermath, case: Case) -> Judgement:
    story = story_of_keywords(aftermath)
    effect = aftermath.effect_after
    smallest = case.finding.metric.smallest_effect
    does_harm = effect and effect.z < -SURE_Z and effect.delta <= -smallest
    if does_harm and not case.finding.unfair:
        return Judgement("harmed", f"{story} It now does harm.")
    unexpected = unless_as_projected(aftermath)
    if unexpected:
        return unexpected
    if effect and effect.low > 0:
        return Judgement("worked", f"{story} It still helps.")
    if case.finding.behaviour_verdict == "works" and case.finding.verdict != "helpful":
        if _works_safely(case):
            return Judgement("worked", f"{story} It still changes what the agent does.")
    elif effect and effect.high < smallest:
        return Judgement("missed", f"{story} The benefit did not hold.")
    return Judgement("waiting", story)


def undo(change: Change, case: Case, situation: Situation) -> list[FileEdit]:
    guards.require_unprotected(case, situation)
    return [lesson_edits.set_keywords(case.lesson, situation.library, change.removed, change.added)]
