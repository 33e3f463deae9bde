"""What the judge's checks and the usage say, for pull requests, `explain`, `plan` and `report`."""

from collections import Counter

from lifecycle.actions import wording
from lifecycle.evidence.case import Case, Situation
from lifecycle.evidence.lessons.behaviour import (
    BEHAVIOUR_VERDICTS,
    SESSIONS_FOR_A_HABIT,
    SESSIONS_FOR_A_LAPSE,
    Behaviour,
    Habit,
)
from lifecycle.render.document import Block, Paragraph, Table, paragraphs, section, shortened
from lifecycle.text import chance, quote

_LINES_SHOWN = 15
_MEANINGS = {
    "works": "It works: the agent does what it says more often when it is shown.",
    "redundant": "It is redundant: the agent does what it says without being told.",
    "ignored": "It is ignored: the agent seldom does what it says, even when it is shown.",
    "undecided": "Whether it changes what the agent does is undecided.",
}
_BAR = (
    f"To be redundant takes {SESSIONS_FOR_A_HABIT} sessions without it and {SESSIONS_FOR_A_LAPSE} "
    "more for each lapse, and about as few lapses as when it is shown."
)


def verdict_line(situation: Situation) -> str:
    """Empty where there are no checks."""
    counts = Counter(case.finding.behaviour_verdict for case in situation.active)
    parts = [f"{counts[verdict]:,} {verdict}" for verdict in BEHAVIOUR_VERDICTS if counts[verdict]]
    return f"What the agent does, by the judge: {', '.join(parts)}." if parts else ""


def counts(arms: Behaviour | Habit) -> str:
    if not arms.withheld.sessions:
        return f"the agent did this in {arms.kept} sessions with the lesson"
    without_it = f"did this in {arms.withheld} sessions without the lesson"
    return f"the agent {without_it}, and in {arms.kept} with it"


def behaviour_of(case: Case) -> list[Block]:
    behaviour = case.finding.behaviour
    if behaviour is None:
        return []
    sentences = [
        _MEANINGS[behaviour.verdict],
        f"The judge found it relevant in {behaviour.relevant} matches, and where it was, "
        f"{counts(behaviour)}.",
    ]
    if behaviour.doubt:
        sentences.append(f"The arms are not compared, since {behaviour.doubt}.")
    elif behaviour.seldom_applies and behaviour.verdict == "undecided":
        sentences.append("It applies too seldom to be called redundant.")
    elif behaviour.why_unproven:
        sentences.append(f"That looks like a habit, but {behaviour.why_unproven}.")
    elif behaviour.is_compared and behaviour.verdict != "redundant":
        sentences.append(f"The chance that it works is {chance(behaviour.works)}.")
        if behaviour.verdict == "undecided":
            sentences.append(_BAR)
    return [Paragraph(" ".join(sentences))]


def shifts_of(case: Case) -> list[Block]:
    return paragraphs(" ".join(f"It {wording.shift(shift)}." for shift in case.shifts()))


def usage_of(case: Case) -> list[Block]:
    rows = [[name, effect.with_interval] for name, effect in case.usage().items()]
    return section("Usage", Table(["In a session", "Change with the lesson"], rows, "lr"), level=3)


def ignored(situation: Situation) -> list[Block]:
    lines = []
    for case in situation.active:
        behaviour = case.finding.behaviour
        if behaviour and behaviour.verdict == "ignored":
            lines.append(f"{quote(case.lesson.path)}: followed in {behaviour.kept} sessions.")
    advice = "Nothing is edited for this. Reword each, or enforce it with a hook or a test."
    return section(
        "Ignored, even when shown", shortened(lines, _LINES_SHOWN), Paragraph(advice, "dim")
    )


def shifts(situation: Situation) -> list[Block]:
    lines = []
    for case in situation.active:
        lines += [f"{quote(case.lesson.path)} {wording.shift(shift)}." for shift in case.shifts()]
    note = "These are by coin flip. Cheaper is not always better, so no proposal rests on usage."
    return section("Other clear effects", shortened(lines, _LINES_SHOWN), Paragraph(note, "dim"))


def table(cases: list[Case]) -> list[Block]:
    checked = [(case.lesson, case.finding.behaviour) for case in cases if case.finding.behaviour]
    checked.sort(key=lambda pair: BEHAVIOUR_VERDICTS.index(pair[1].verdict))
    rows = []
    for lesson, behaviour in checked:
        tallies = (behaviour.relevant, behaviour.kept, behaviour.withheld)
        cells = [str(tally) if tally.sessions else "" for tally in tallies]
        rows.append([quote(lesson.path), behaviour.verdict, *cells])
    header = ["Lesson", "Behaviour", "Relevant", "Followed, kept", "Followed, withheld"]
    return section("What the agent does, by the judge", Table(header, rows, "llrrr"))
