"""Narrow a lesson that fires where it does not belong: by its keywords, or by category."""

from collections.abc import Sequence

from lifecycle.actions import guards, withdrawal, wording
from lifecycle.actions.editing import lesson_edits
from lifecycle.actions.follow_up import (
    LEAST_SESSIONS,
    SURE_Z,
    story_of_keywords,
    unless_as_projected,
)
from lifecycle.actions.interface import Basis, Claim, Description, HeldBack, Judgement, Proposal
from lifecycle.evidence.case import Case, Situation
from lifecycle.evidence.keywords.keyword import Keyword, Phrase
from lifecycle.evidence.lessons.aftermath import Aftermath
from lifecycle.evidence.lessons.finding import Finding
from lifecycle.evidence.statistics.estimate import Estimate
from lifecycle.evidence.statistics.significance import Z_95_ONE_SIDED
from lifecycle.text import percent, quote, quotes, signed
from lifecycle.workspace.changes import Change
from lifecycle.workspace.edits import FileEdit
from lifecycle.workspace.events import Form
from lifecycle.workspace.lesson import Lesson
from lifecycle.workspace.matcher import normalize

NAME = "narrow"

# When a lesson may yet be helping off topic. The first three are multiples of the smallest effect.
# Tuned on the simulator's seeds 0 to 7.
_SURELY_TOO_SMALL = 0.5  # the top of its interval is under this: it is not
_NEARLY_ENOUGH = 0.75  # its estimate is over this: it may be
_WITHIN_REACH = 1.5  # or its estimate plus one error is
_OBSERVED_ERRORS = 1.15  # added to the observational figure, which makes a 75% interval's top

# By judgement.
_WORTHWHILE_DROP = 0.8  # of the match rate, that may be left by the other keywords and routes
_DROP_WITH_PHRASES = 0.6  # that may be left once precise phrases are added
_CLUTTER = 0.005  # the assumed cost of an injection off topic; it only orders proposals
_TELLING_MATCHES = 10  # that must have been expected, for silence to mean something
_NEARLY_AS_FAR = 0.75  # of the projected fall in the match rate
_USUAL_REMAINDER = 0.1  # of the match rate, where a narrowing came with no projection


def propose(case: Case, situation: Situation) -> Proposal | None:
    if not case.lesson.active or case.lesson.is_native:
        return None
    return _by_category(case, situation) or _by_keywords(case, situation)


def _by_category(case: Case, situation: Situation) -> Proposal | None:
    """Keep a lesson out of the categories in which it hurts, if it helps in others."""
    hurting = case.hurting_categories()
    open_to = case.lesson.categories or situation.logs.categories
    hurting = [category for category in hurting if category.name in open_to]
    if not hurting:
        return None
    guards.require_unprotected(case, situation)
    names = [category.name for category in hurting]
    story = f"it hurts in {quotes(names)} but helps in other categories"
    if not case.lesson.categories and any(change.gated for change in case.past.changes):
        raise HeldBack(f"{story}; its `session_categories` were removed before, which is final")
    if not situation.gates_are_obeyed():
        raise HeldBack(
            f"{story}, and the logs show no runtime that sets categories and obeys "
            "`session_categories`"
        )

    allowed = [name for name in open_to if name and name not in names]
    matches = case.matches_by_category()
    rate_of_a_match = case.finding.match_rate / case.finding.matches
    harm = sum(category.pooled * matches[category.name] for category in hurting)
    effects = ", ".join(signed(category.pooled) for category in hurting)
    return Proposal(
        action=NAME,
        path=case.lesson.path,
        edits=[lesson_edits.set_categories(case.lesson, situation.library, allowed)],
        reason=f"{story} ({effects} where it hurts)",
        value=-harm * rate_of_a_match,
        case=case,
        categories=allowed,
        projected_rate=rate_of_a_match * sum(matches.get(name, 0) for name in allowed),
    )


def _by_keywords(case: Case, situation: Situation) -> Proposal | None:
    if case.is_settling or not guards.off_topic_keywords(case):
        return None
    try:
        return _without_off_topic(case, situation)
    except HeldBack:
        if guards.must_be_narrowed_first(case):
            raise
        return None


def _without_off_topic(case: Case, situation: Situation) -> Proposal:
    finding = case.finding
    health = case.health()
    remove = [keyword.text for keyword in health.off_topic]
    guards.require_unprotected(case, situation)
    if guards.put_back(case.past).intersection(map(normalize, remove)):
        raise HeldBack(f"{quotes(remove)} was removed before and put back, which is final")
    effect = _effect_off_topic(case, situation, remove)
    basis: Basis = "randomized" if effect else "observational"
    if all(keyword.is_judged_off_topic for keyword in health.off_topic):
        basis = "irrelevant"
    _require_no_help(finding, health.off_topic, effect, basis)
    if health.rate_without > _WORTHWHILE_DROP * finding.match_rate:
        routes = quotes(kind for kind in health.routes if kind != "keyword") or "its other keywords"
        raise HeldBack(f"it would fire nearly as often without {quotes(remove)}, through {routes}")

    add = _replacements(case, remove) if situation.replay().usable else []
    if not add and not any(keyword.works for keyword in health.on_topic):
        raise HeldBack(
            f"{quotes(remove)} is its last working keyword, and no precise phrase was found to "
            "replace it"
        )
    projected = _rate_with(add, case)
    harm = max(-effect.delta if effect else 0, _CLUTTER)
    texts = [phrase.text for phrase in add]
    return Proposal(
        action=NAME,
        path=case.lesson.path,
        edits=[lesson_edits.set_keywords(case.lesson, situation.library, texts, remove)],
        reason="; ".join(map(_complaint, health.off_topic)),
        value=harm * (finding.match_rate - projected),
        basis=basis,
        case=case,
        add=add,
        remove=remove,
        projected_rate=projected,
    )


def _complaint(keyword: Keyword) -> str:
    rate = percent(keyword.rate or 0)
    return f"{quote(keyword.text)} fires in {rate} of sessions, and {keyword.detail}"


def _effect_off_topic(case: Case, situation: Situation, keywords: Sequence[str]) -> Estimate | None:
    """Through those keywords alone, if the logs allow; else overall, which is mostly that."""
    alone = None
    if situation.logs.recorder == Form.OURS:
        alone = case.effect_only_through(list(keywords))
    return alone or case.finding.causal


def _require_no_help(
    finding: Finding, broad: list[Keyword], effect: Estimate | None, basis: Basis
) -> None:
    """Where the judge has seen that the lesson did not apply, only clear help speaks for it."""
    smallest = finding.metric.smallest_effect
    is_broad = f"{quotes(keyword.text for keyword in broad)} is broad"
    in_boilerplate = all(keyword.status == "confounded" for keyword in broad)
    observed = finding.observed.within if finding.observed else None
    if effect and effect.z > Z_95_ONE_SIDED:
        raise HeldBack(f"{is_broad}, but the lesson helps there ({signed(effect.delta)})")
    if basis == "irrelevant":
        return
    if effect:
        if in_boilerplate or effect.high < _SURELY_TOO_SMALL * smallest:
            return
        is_nearly_enough = effect.delta >= _NEARLY_ENOUGH * smallest
        if is_nearly_enough or effect.delta + effect.error >= _WITHIN_REACH * smallest:
            doubt = f"the lesson may yet be helping there ({effect.interval})"
            raise HeldBack(f"{is_broad}, but {doubt}")
        observed = finding.level  # the same comparison, with less noise
    elif finding.has_coins and not in_boilerplate:
        doubt = "too few of its sessions are graded to tell whether it helps"
        raise HeldBack(f"{is_broad}, but {doubt}")

    # A keyword that fires whatever the topic selects no kind of session. So here, for once,
    # observation may overrule the coins.
    if observed:
        margin = 0 if in_boilerplate else _OBSERVED_ERRORS * observed.error
        if observed.delta + margin >= smallest:
            doubt = f"its sessions score {signed(observed.delta)}, so it may be helping"
            raise HeldBack(f"{is_broad}, but {doubt}")


def _replacements(case: Case, remove: list[str]) -> list[Phrase]:
    """Precise phrases, for the sessions on its topic that only a broad keyword caught."""
    health = case.health()
    staying = [keyword.text for keyword in health.on_topic]
    refused = guards.taken_out(case.past) | set(map(normalize, remove))
    phrases = case.replayed_phrases(staying, health.rate_without, refused)
    while phrases and _rate_with(phrases, case) > _DROP_WITH_PHRASES * case.finding.match_rate:
        phrases.pop()
    return phrases


def _rate_with(phrases: list[Phrase], case: Case) -> float:
    return case.health().rate_without + sum(phrase.gain for phrase in phrases)


def describe(proposal: Proposal, situation: Situation) -> Description:
    case = proposal.case
    assert case
    if proposal.categories:
        return _describe_categories(proposal, case)
    effect = _effect_off_topic(case, situation, proposal.remove)
    alone = ""
    if effect and effect != case.finding.causal:
        alone = (
            f"Where only {quotes(proposal.remove)} set it off, the effect is "
            f"{effect.with_interval}."
        )
    doubt = (
        "sessions on its topic that only the broad keyword caught will no longer get the lesson."
    )
    if effect and effect.high > 0:
        doubt = (
            f"the lesson could still be helping by up to {signed(effect.high)} where it would stop "
            "firing."
        )
    return Description(
        title=wording.title(NAME, case),
        lead=_lead(proposal, case, effect),
        merging=wording.CHANGES_FIRING,
        doubt=lambda: wording.doubt_of_confounding(proposal) or doubt,
        notes=[wording.other_routes(case), wording.override(proposal, case)],
        details=[alone],
        keywords=wording.present_keywords(proposal, case) + wording.new_keywords(proposal),
    )


def _lead(proposal: Proposal, case: Case, effect: Estimate | None) -> str:
    change = f"Removing {quotes(proposal.remove)} from"
    if proposal.add:
        added = quotes(phrase.text for phrase in proposal.add)
        change = f"Replacing {quotes(proposal.remove)} with {added} in"
    grade = wording.grade_name(case.finding)
    result = f"leave the {grade} as it is, and save tokens"
    if effect and effect.high < 0:
        result = f"raise the {grade} by about {-effect.delta:.2f} where it stops firing"
    return (
        f"{change} {wording.name_of(case)} takes it from {percent(case.finding.match_rate)} to "
        f"{wording.rate(proposal.projected_rate)} of sessions, which should {result}."
    )


def _describe_categories(proposal: Proposal, case: Case) -> Description:
    return Description(
        title=wording.title(NAME, case),
        lead=(
            f"Limiting {wording.name_of(case)} to {quotes(proposal.categories)} should raise the "
            f"{wording.grade_name(case.finding)} in the other categories."
        ),
        merging=wording.CHANGES_FIRING,
        doubt=lambda: wording.doubt_of_drift(case) or wording.GRADE_MAY_MISS,
        notes=[wording.other_routes(case), wording.override(proposal, case)],
        keywords=wording.present_keywords(proposal, case, after="lower"),
    )


def withdraw(claim: Claim, situation: Situation) -> str:
    def is_done(lesson: Lesson) -> bool:
        if claim.remove:
            return withdrawal.has_keywords_of(claim, lesson)
        return bool(lesson.categories)

    def by_evidence(case: Case) -> str:
        effect = _effect_off_topic(case, situation, claim.remove) if claim.remove else None
        if effect is None or effect.low <= 0:
            return withdrawal.STAYS_OPEN
        return (
            f"With more sessions, the lesson does help through {quotes(claim.remove)}: "
            f"{signed(effect.delta)}."
        )

    return withdrawal.about_a_lesson(
        claim, situation, is_done=is_done, heeds_protection=True, by_evidence=by_evidence
    )


def follow_up(aftermath: Aftermath, case: Case) -> Judgement:
    story = story_of_keywords(aftermath)
    if _lost_a_benefit(aftermath, case.finding.metric.smallest_effect):
        return Judgement("harmed", f"{story} The lesson helped where it no longer fires.")
    unexpected = unless_as_projected(aftermath)
    if unexpected and not _fell_nearly_as_far(aftermath):
        return unexpected
    if aftermath.rate_after < aftermath.rate_before:
        return Judgement("worked", story)
    return Judgement("missed", f"{story} It fires no less.")


def _fell_nearly_as_far(aftermath: Aftermath) -> bool:
    """What is left may be twice its projection, and yet next to nothing of what there was."""
    projected = aftermath.change.projected_rate
    if projected is None or aftermath.sessions < LEAST_SESSIONS:
        return False
    fall = aftermath.rate_before - aftermath.rate_after
    projected_fall = aftermath.rate_before - projected
    return _NEARLY_AS_FAR * projected_fall <= fall <= projected_fall


def _lost_a_benefit(aftermath: Aftermath, smallest_effect: float) -> bool:
    """Whether it surely helped before, and cannot be doing as much good now."""
    before = aftermath.effect_before
    if aftermath.change.gated or aftermath.sessions < LEAST_SESSIONS:
        return False
    if before is None or before.z <= SURE_Z or before.delta < smallest_effect:
        return False
    expected_rate = aftermath.change.projected_rate or _USUAL_REMAINDER * aftermath.rate_before
    if not aftermath.rate_after and expected_rate * aftermath.sessions >= _TELLING_MATCHES:
        return True
    after = aftermath.effect_after
    if after is None:
        return False
    return after.high * aftermath.rate_after < before.low * aftermath.rate_before


def undo(change: Change, case: Case, situation: Situation) -> list[FileEdit]:
    guards.require_live(case, situation)
    return [lesson_edits.set_keywords(case.lesson, situation.library, change.removed, change.added)]
