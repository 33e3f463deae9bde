"""Words that the descriptions of several actions share."""

import posixpath

from lifecycle.actions.editing.lesson_edits import is_override
from lifecycle.actions.interface import KeywordRow, Proposal
from lifecycle.evidence.case import Case
from lifecycle.evidence.keywords.keyword import Phrase
from lifecycle.evidence.lessons.finding import Finding
from lifecycle.evidence.lessons.side_effects import Shift
from lifecycle.text import chance, count, inert, percent, quote, quotes
from lifecycle.workspace.metrics import MAIN
from lifecycle.workspace.native import RULES

CHANGES_FIRING = "changes when the lesson fires"
GRADE_MAY_MISS = (
    "the grade may miss something that this lesson protects. If so, give the lesson a "
    "`confound_note`."
)
_GROUNDS = {
    "named": "The lesson quotes it",
    "described": "It says what the lesson describes",
    "together": "It tends to come up where the lesson fires",
    "judged": "A judge found {relevant} of its matches on topic",
}
_TITLE_CHARACTERS = 100
_KEYWORDS_SHOWN = 40
# By judgement. With less than either, the doubt to state is that of luck.
_SOLID_WITHHELD = 30
_SOLID_CHANCE = 0.97


def title(action: str, case: Case) -> str:
    lesson = case.lesson
    if lesson.is_native:
        name = lesson.name or lesson.path.removeprefix(f"{RULES}/").removesuffix(".md")
        return f"{action.capitalize()} {lesson.kind} {inert(name)}"
    name = posixpath.dirname(lesson.key) if lesson.is_skill else lesson.key.removesuffix(".md")
    return f"{action.capitalize()} lesson {inert(name or lesson.path)}"


def name_of(case: Case) -> str:
    return quote(case.lesson.title, _TITLE_CHARACTERS)


def where_shown(finding: Finding) -> str:
    lesson = finding.lesson
    if not lesson.is_native:
        return f"in the {percent(finding.match_rate)} of sessions where it fires"
    return "in each session that opens one of its files" if lesson.paths else "in every session"


def grade_name(finding: Finding) -> str:
    return "grade" if finding.metric.name == MAIN else f"{quote(finding.metric.name)} grade"


def size_of_effect(proposal: Proposal, finding: Finding) -> str:
    """The shrunken effect, since findings are picked for being large."""
    if proposal.basis == "observational" and finding.observed:
        return f"about {abs(finding.observed.within.delta):.2f}"
    return f"about {abs(finding.shrunk):.2f}"


def shift(shift: Shift) -> str:
    """It follows the lesson's name."""
    if shift.is_of_usage:
        amount = "tool calls" if shift.metric == "calls" else shift.metric
        return f"changes a session's {amount} by {shift.effect.with_interval}"
    name = "the grade" if shift.metric == MAIN else f"the {quote(shift.metric)} grade"
    verb = "improves" if shift.is_for_the_better else "worsens"
    return f"{verb} {name}: {shift.effect.with_interval}"


def rate(share: float | None) -> str:
    return "unknown" if share is None else percent(share)


def present_keywords(proposal: Proposal, case: Case, after: str = "") -> list[KeywordRow]:
    """`after` says what becomes of all that stay, if they do not fire as before."""
    rows = []
    for keyword in case.health().keywords[:_KEYWORDS_SHOWN]:
        fate = "removed" if keyword.text in proposal.remove else after or rate(keyword.rate)
        rows.append(KeywordRow(keyword.text, rate(keyword.rate), fate))
    return rows


def new_keywords(proposal: Proposal) -> list[KeywordRow]:
    return [
        KeywordRow(phrase.text, "new", rate(phrase.rate), _support(phrase))
        for phrase in proposal.add
    ]


def _support(phrase: Phrase) -> str:
    if not phrase.rate:
        return "The lesson quotes it; not replayed"
    grounds = _GROUNDS[phrase.grounds].format(relevant=phrase.relevant)
    return f"{grounds}. It adds {count(phrase.missed, 'past session')}."


def other_routes(case: Case) -> str:
    routes = case.health().routes
    shares = []
    for kind, matches in routes.most_common():
        if kind != "keyword":
            shares.append(f"{quote(kind)} in {percent(matches / routes.total())}")
    if not shares or case.lesson.is_native:
        return ""
    return f"It also fires with no keyword, which no keyword edit can stop: by {', '.join(shares)}."


def repeats(case: Case) -> str:
    paths = [repeat.path for repeat in case.repeats()]
    return f"Its rule is repeated in {quotes(paths)}." if paths else ""


def override(proposal: Proposal, case: Case, becomes: str = "") -> str:
    edit = proposal.edits[0]
    if case.lesson.is_native or not is_override(case.lesson, edit):
        return ""
    becomes = becomes or "a full copy. Upstream fixes to it will stop arriving by themselves"
    shared = quote(case.lesson.file)
    return f"The lesson is shared, in {shared}, so {quote(edit.path)} becomes {becomes}."


def doubt_of_confounding(proposal: Proposal) -> str:
    if proposal.basis != "observational":
        return ""
    return "no coin decided which sessions had the lesson, so they may differ in other ways."


def doubt_of_drift(case: Case) -> str:
    if "effect-drift" not in case.drift():
        return ""
    return "its effect has changed over time, so the overall figure may not describe it today."


def doubt_of_luck(finding: Finding) -> str:
    if finding.withheld >= _SOLID_WITHHELD and finding.chance >= _SOLID_CHANCE:
        return ""
    return (
        f"it rests on {count(finding.withheld, 'withheld session')}. The chance that this is luck, "
        f"or too small to matter, is {chance(1 - finding.chance)}."
    )
