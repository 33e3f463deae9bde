"""The part of `archive` that is about a lesson which the agent follows without being told."""

from lifecycle.actions import guards, withdrawal, wording
from lifecycle.actions.editing import archiving
from lifecycle.actions.interface import Description, HeldBack, Judgement, Proposal
from lifecycle.evidence.case import Case, Situation
from lifecycle.evidence.lessons.behaviour import TOO_OFTEN, Behaviour, SinceArchive
from lifecycle.evidence.statistics.significance import Z_95_ONE_SIDED
from lifecycle.text import count, quote
from lifecycle.workspace.changes import REDUNDANT_REASON
from lifecycle.workspace.checks import CHECKED_CHARACTERS
from lifecycle.workspace.policy import reads_as_guard_rail

_ACTION = "archive"

# All by judgement.
_MAY_HELP = 0.5  # a chance of raising the grade, at which a lesson is kept whatever its checks say
_VALUE_OF_A_TOKEN = 1e-6  # in the mean grade; it only orders proposals
_LAPSES_TO_RESTORE = 4  # fewer may be bad luck, as it is looked at every week


def propose(case: Case, situation: Situation) -> Proposal | None:
    finding = case.finding
    if finding.behaviour is None or finding.verdict == "helpful":
        return None
    if finding.behaviour.why_unproven:
        raise HeldBack(f"the agent seems to do this unasked, but {finding.behaviour.why_unproven}")
    if finding.behaviour.verdict != "redundant":
        return None
    _require_dispensable(case, situation)
    _require_no_stand_in_to_go(case, situation)
    return Proposal(
        action=_ACTION,
        path=case.lesson.path,
        edits=archiving.edits(case.lesson, situation.library, REDUNDANT_REASON),
        reason=REDUNDANT_REASON,
        value=_VALUE_OF_A_TOKEN * case.lesson.tokens * finding.match_rate,
        basis="redundant",
        case=case,
        projected_rate=0.0,
    )


def _require_dispensable(case: Case, situation: Situation) -> None:
    guards.require_unprotected(case, situation)
    if reads_as_guard_rail(case.lesson, situation.config):
        raise HeldBack("the agent mostly does this unasked, but it is a guard rail")
    if case.lesson.is_native and len(case.lesson.body) > CHECKED_CHARACTERS:
        raise HeldBack("the agent does this unasked, but the judge has read only its start")
    guards.require_never_brought_back(case)
    finding = case.finding
    effect = finding.causal
    if effect and (finding.helps >= _MAY_HELP or effect.z > Z_95_ONE_SIDED):
        raise HeldBack(f"the agent does this unasked, but it may help: {effect.with_interval}")
    for shift in case.shifts():
        if shift.is_for_the_better:
            raise HeldBack(f"the agent does this unasked, but it {wording.shift(shift)}")


def _require_no_stand_in_to_go(case: Case, situation: Situation) -> None:
    """Where one of two such lessons was withheld, the other may have done its work.

    One goes first. The sessions that had it then stop counting for the other.
    """
    for other in situation.active:
        if other is not case and _goes_first(other, case, situation) and _go_together(case, other):
            raise HeldBack(
                f"the agent does this unasked, but {quote(other.lesson.path)} may stand in for "
                "it, and is to be archived first"
            )


def _goes_first(other: Case, case: Case, situation: Situation) -> bool:
    try:
        if other.finding.verdict == "harmful":
            guards.require_unprotected(other, situation)
            return True
        if other.finding.behaviour_verdict != "redundant" or other.lesson.path > case.lesson.path:
            return False
        _require_dispensable(other, situation)
    except HeldBack:
        return False
    return True


def _go_together(one: Case, other: Case) -> bool:
    return other.lesson.path in _stand_ins(one) or one.lesson.path in _stand_ins(other)


def _stand_ins(case: Case) -> list[str]:
    return case.companions() + [repeat.path for repeat in case.repeats()]


def describe(proposal: Proposal, case: Case) -> Description:
    finding = case.finding
    return Description(
        title=wording.title(_ACTION, case),
        lead=(
            f"Archiving {wording.name_of(case)} should change nothing that the agent does, and "
            f"save about {count(case.lesson.tokens, 'token')} {wording.where_shown(finding)}."
        ),
        merging=(
            f"{archiving.result(case.lesson)}; if lapses pass one session in ten, as they may with "
            "a new model, another pull request brings it back"
        ),
        doubt=lambda: _doubt(case),
        notes=[wording.repeats(case), wording.override(proposal, case, "a stub that hides it")],
        keywords=wording.present_keywords(proposal, case, after="off"),
    )


def _doubt(case: Case) -> str:
    assert case.finding.behaviour
    habit = case.finding.behaviour.habit
    if habit.clean < habit.withheld.yes:
        doubt = "the judge has caught lapses of other lessons only, and may miss all of this one's."
    else:
        doubt = "the judge is a model, and may miss lapses. Every one that it reported is counted."
    if case.lesson.is_native:
        return (
            f"{doubt} It checked the file as a whole. If a part of it has not come up yet, close "
            "this and give that part a file of its own."
        )
    return f"{doubt} If one lapse would be costly, close this."


def why_not_any_more(case: Case, situation: Situation) -> str:
    """For an open pull request. It goes as soon as it is below the bar, lest it be merged."""
    behaviour = case.finding.behaviour
    if behaviour is None:
        return withdrawal.STAYS_OPEN
    if behaviour.verdict != "redundant":
        return f"The checks do not show that the lesson is redundant: {_shortfall(behaviour)}."
    try:
        _require_dispensable(case, situation)
        _require_no_stand_in_to_go(case, situation)
    except HeldBack as why:
        return f"The lesson is now held back: {why}."
    return withdrawal.STAYS_OPEN


def _shortfall(behaviour: Behaviour) -> str:
    counts = (
        f"the agent did this in {behaviour.withheld} sessions without the lesson, and in "
        f"{behaviour.kept} with it"
    )
    doubt = behaviour.doubt or behaviour.habit.doubt
    return f"{counts}, and {doubt}" if doubt else counts


def follow_up(since: SinceArchive) -> Judgement | None:
    """None while there is no check since, as where no judge runs."""
    before, lately, habit = since
    if not lately.sessions:
        return None
    story = (
        f"Without the lesson, the agent did this in {lately} of the latest sessions, and in "
        f"{before} before."
    )
    if lately.no >= _LAPSES_TO_RESTORE and lately.no / lately.sessions > TOO_OFTEN:
        return Judgement("harmed", f"{story} It lapses in more than one session in ten.")
    if habit.lapses_are_rare:
        return Judgement("worked", story)
    return Judgement("waiting", f"{story} That does not yet show that lapses are rare.")
