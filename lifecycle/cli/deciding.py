"""The steps from an analysis to a plan."""

from collections.abc import Iterable

from lifecycle.actions.plan import Plan, make_plan, rehearse
from lifecycle.evidence.analysis import Analysis
from lifecycle.evidence.case import Case, Situation
from lifecycle.evidence.survey import Searches, Surveyor, survey
from lifecycle.workspace.parallel import meanwhile

_MANY_TEXTS = 100  # sessions, from which one lesson's search outlasts the start of a process


def plan_for(analysis: Analysis) -> Plan:
    surveyor = Surveyor(analysis)
    situation = survey(analysis, surveyor)
    if len(analysis.workspace.texts.by_session) >= _MANY_TEXTS:
        _search_on_two_cores(situation, surveyor.searches)
    return make_plan(situation)


def _search_on_two_cores(situation: Situation, searches: Searches) -> None:
    """The first search for phrases indexes the text for all the others, so it goes alone."""

    def search(cases: Iterable[Case]) -> Searches:
        for case in cases:
            rehearse(case, situation)
        return searches

    waiting = list(situation.cases)
    while waiting and not searches.phrases:
        search([waiting.pop()])
    # Alike lessons take about as long, so in this order every other one makes an even half.
    waiting.sort(key=lambda case: (case.finding.verdict, case.finding.match_rate))
    with meanwhile(lambda: search(waiting[1::2]), is_long=bool(waiting)) as other_half:
        search(waiting[::2])
        searches.take(other_half())
