"""What measured a proposal, in counts that anyone can read."""

from lifecycle.actions.interface import Description, Proposal
from lifecycle.actions.wording import grade_name
from lifecycle.evidence.case import Case, Situation
from lifecycle.render.behaviour_parts import counts
from lifecycle.render.document import Block, Bullets, Paragraph
from lifecycle.text import count, quote


def measured_by(proposal: Proposal, description: Description, situation: Situation) -> str:
    """It follows the words "Measured by"."""
    if description.measured_by:
        return description.measured_by
    case = proposal.case
    if case is None:
        logs = situation.logs
        return (
            f"the logs of {count(logs.sessions, 'session')}, of which {logs.graded:,} have a grade "
            f"and {logs.checked:,} have checks."
        )
    if proposal.question == "relevance":
        judged = [keyword for keyword in case.health().keywords if keyword.is_judged_off_topic]
        parts = [f"{item.relevant} sessions that {quote(item.text)} matched" for item in judged]
        return f"a judge's checks: the lesson applied in only {', and '.join(parts)}."
    if proposal.question == "behaviour":
        return f"a blind judge's checks: {_behaviour(proposal, case)}."
    return f"{_source_of_grades(situation)}: {_grades(proposal, case)}."


def _behaviour(proposal: Proposal, case: Case) -> str:
    habit = case.since_archive()
    if habit:
        return (
            f"the agent did this in {habit.lately} sessions since the lesson went, and in "
            f"{habit.before} without it before"
        )
    behaviour = case.finding.behaviour
    assert behaviour
    return counts(behaviour.habit if proposal.basis == "redundant" else behaviour)


def _source_of_grades(situation: Situation) -> str:
    logs = situation.logs
    if not logs.judged:
        return "the sessions' grades"
    return "a blind judge's grades" if logs.judged == logs.graded else "a judge's and your grades"


def _grades(proposal: Proposal, case: Case) -> str:
    finding = case.finding
    name = grade_name(finding)
    if finding.causal and proposal.basis != "observational":
        return (
            f"the mean {name} was {finding.mean_kept:.2f} in {count(finding.kept, 'session')} with "
            f"the lesson, and {finding.mean_withheld:.2f} in {finding.withheld:,} without"
        )
    if finding.observed:
        observed = finding.observed
        direction = "higher" if observed.raw_delta > 0 else "lower"
        return (
            f"with no coin, the mean {name} was {abs(observed.raw_delta):.2f} {direction} in the "
            f"{observed.sessions:,} sessions that had the lesson than in the rest"
        )
    return f"there are too few, so this rests on its {finding.matches:,} matches alone"


def sessions_to_look_at(proposal: Proposal, case: Case) -> list[Block]:
    assert proposal.question
    lines = []
    for session, had_the_lesson, what in case.examples(proposal.question):
        lines.append(f"{quote(session)}: {'with' if had_the_lesson else 'without'} it, {what}")
    if not lines:
        return []
    return [Paragraph("**Sessions to look at,** with `lifecycle session ID`:"), Bullets(lines)]
