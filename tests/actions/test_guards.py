"""Reasons not to act. Each test first shows that the evidence alone would lead to a proposal."""

from dataclasses import replace

import pytest

from lifecycle.actions.interface import Claim
from lifecycle.actions.plan import Held, make_plan, why_withdraw
from lifecycle.evidence.case import Case
from lifecycle.evidence.keywords.keyword import Health, Keyword
from lifecycle.evidence.statistics.estimate import Estimate
from lifecycle.workspace.config import Config, Recorder
from lifecycle.workspace.events import Form
from lifecycle.workspace.lesson import parse_lesson
from tests.support.cases import finding_of, situation_of
from tests.support.repo import lesson_text

PORT = "lessons/port.md"
PROTECTED = "it is protected in `config.toml`"


def harmful():
    return Case(finding_of("port", causal=Estimate(-0.1, 0.02), harms=0.99, match_rate=0.05))


def with_keyword(second, match_rate):
    first = Keyword("port went wrong", 0.04, works=True, status="ok")
    finding = finding_of("port", [first.text, second.text], matches=100, match_rate=match_rate)
    return Case(finding, health=lambda: Health([first, second], rate_without=first.rate))


def broad():
    return with_keyword(Keyword("error", 0.45, True, "over-broad", off_topic=True), 0.47)


def proposed(*cases, **settings):
    return [proposal.action for proposal in make_plan(situation_of(*cases, **settings)).proposals]


@pytest.mark.parametrize(("action", "case"), [("archive", harmful()), ("narrow", broad())])
def test_a_protected_lesson_is_held_back(action, case):
    assert proposed(case, actions=(action,)) == [action]
    plan = make_plan(situation_of(case, protected=(PORT,)))
    assert plan.proposals == []
    assert plan.held == [Held(action, PORT, PROTECTED)]


def test_a_protected_lesson_keeps_its_dead_keywords():
    case = with_keyword(Keyword("never seen", 0.0, status="dead"), 0.04)
    assert proposed(case, remove_dead_keywords=True) == ["prune"]
    assert proposed(case, remove_dead_keywords=True, protected=(PORT,)) == []


@pytest.mark.parametrize(
    ("claim", "case"),
    [(Claim("archive", PORT), harmful()), (Claim("narrow", PORT, remove=["error"]), broad())],
)
def test_a_proposal_is_withdrawn_when_its_lesson_becomes_protected(claim, case):
    assert why_withdraw(claim, situation_of(case)) == ""
    assert PROTECTED in why_withdraw(claim, situation_of(case, protected=(PORT,)))


def forbidding(case):
    text = lesson_text("port", case.lesson.keywords, rule="Do not email real customers.")
    lesson = replace(parse_lesson(PORT, text), folder="lessons")
    return replace(case, finding=replace(case.finding, lesson=lesson))


def test_a_prohibition_keeps_its_unused_keywords_until_its_owner_clears_it():
    case = forbidding(with_keyword(Keyword("never seen", 0.0, status="dead"), 0.04))
    settings = {"actions": ("prune",), "remove_dead_keywords": True}
    assert make_plan(situation_of(case, **settings)).proposals == []
    cleared = Config(recorder=Recorder(not_guard_rails=(PORT,)), **settings)
    situation = replace(situation_of(case), config=cleared)
    assert [proposal.action for proposal in make_plan(situation).proposals] == ["prune"]


def test_a_lesson_that_the_hook_never_loads_is_not_edited():
    namesake = Case(finding_of("port", folder="own"))
    assert proposed(harmful(), namesake, recorder=Form.HOOK) == ["archive"]
    plan = make_plan(situation_of(namesake, harmful(), recorder=Form.HOOK))
    assert plan.proposals == []
    assert "the hook loads `own/port.md` in its place" in plan.held[0].why
