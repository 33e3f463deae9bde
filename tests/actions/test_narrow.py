import pytest

from lifecycle.actions import narrow
from lifecycle.actions.interface import HeldBack
from lifecycle.evidence.case import Case
from lifecycle.evidence.keywords.keyword import Health, Keyword
from lifecycle.evidence.statistics.estimate import Estimate
from lifecycle.publish.marker import read_marker
from tests.support.cases import finding_of, situation_of
from tests.support.checks import WORKS, judge
from tests.support.repo import RECORDS, Plant, plain_journal


def wide(repo, off_topic, form="hook", keyword="error", **options):
    repo.lesson("port", ["port went wrong", keyword]).configure(
        'actions = ["archive", "narrow", "expand"]'
    )
    return repo.simulate(
        1500, Plant("port", 0.04, off_topic=off_topic), form=form, common={keyword: 0.45}, **options
    )


@pytest.mark.parametrize(
    ("form", "options"), [("hook", {}), ("ours", {}), ("core", {"journal": plain_journal})]
)
def test_harm_through_a_broad_keyword_narrows_and_does_not_archive(repo, form, options):
    (proposal,) = wide(repo, -0.08, form, **options).proposals().values()
    assert (proposal["action"], proposal["remove"]) == ("narrow", ["error"])
    assert proposal["projected_rate"] == pytest.approx(0.04, abs=0.015)
    repo.run("apply")
    assert not repo.proposals()
    assert not repo.commit().proposals()


def test_a_broad_lesson_that_helps_everywhere_is_left_alone(repo):
    assert not wide(repo, 0.05).proposals()
    assert "the lesson helps there" in repo.held()


def test_a_keyword_that_was_put_back_stays(repo):
    wide(repo, -0.08).run("apply")
    repo.commit().git("revert", "--no-edit", "HEAD")
    assert not repo.simulate(
        800, Plant("port", 0.04, off_topic=-0.08), form="hook", common={"error": 0.45}
    ).proposals()
    assert "put back" in repo.held()


def test_two_common_keywords_that_are_both_on_topic_stay(repo):
    signs = ["merge conflict in", "rebase has stopped"]
    assert (
        not repo.lesson("git", signs)
        .simulate(1000, Plant("git", 0.6, signs=signs), form="hook")
        .proposals()
    )


@pytest.mark.parametrize(
    ("line", "detail"),
    [
        ("", "`CLAUDE.md`"),
        ("Standing orders: keep the task queue tidy at all times.", "repeat by rote"),
        ('{"task queue tidy": %s}', "JSON field"),
    ],
)
def test_only_the_keyword_in_boilerplate_goes(repo, line, detail):
    keywords = ["stale lease found", "task queue tidy", "lease has expired"]
    repo.lesson("lease", keywords).write("CLAUDE.md", "" if line else "Keep the task queue tidy.")

    def journal(session):
        return "\n".join(
            line.replace("%s", session.id) if line and p == keywords[1] else p for p in session.seen
        )

    repo.simulate(
        1200,
        Plant("lease", 0.08, signs=keywords[::2]),
        form="hook",
        common={keywords[1]: 0.18},
        journal=journal,
    )
    assert repo.proposals()["narrow", "lease"]["remove"] == [keywords[1]]
    assert detail in repo.findings()["lease"]["keywords"][1]["detail"]


def test_the_last_working_keyword_is_replaced_and_never_just_removed(repo):
    repo.lesson("port", ["error", "never seen anywhere"]).write("CLAUDE.md", "Report every error.")
    plant = Plant("port", 0.04, signs=["address already in use"], off_topic=-0.05)
    assert not repo.simulate(
        1000, plant, form="hook", common={"error": 0.4}, journal=plain_journal
    ).proposals()
    assert "last working keyword" in repo.held()
    repo.lesson("port", ["error", "never seen anywhere"], detection="`address already in use`").git(
        "commit", "-qa", "--amend", "-m."
    )
    repo.git("reset", "-q", repo.git("commit-tree", "-m", "All at once", "HEAD^{tree}"))
    proposal = repo.proposals()["narrow", "port"]
    assert (proposal["add"], proposal["remove"]) == (["address already in use"], ["error"])


def test_a_lesson_that_fires_by_another_route_gets_no_keyword_edit(repo):
    repo.lesson("port", ["port went wrong", "error"])
    repo.simulate(800, Plant("port", 0.04), form="hook", common={"error": 0.45})
    repo.replace("state/lesson-trajectories/log.jsonl", '["error"]', '["bm25:9.10"]')
    assert not repo.proposals()
    assert "by `bm25`" in repo.says("explain", "port")


def test_harm_is_not_pinned_on_a_lesson_with_a_vague_keyword_when_nothing_says_which_fired(repo):
    assert not wide(repo, -0.08, "core").proposals()
    assert "the harm may come through `error`" in repo.held()


def broad_case(**figures):
    precise = Keyword("port went wrong", 0.04, works=True, status="ok")
    broad = Keyword("error", 0.45, works=True, status="over-broad", off_topic=True)
    finding = finding_of("port", [precise.text, broad.text], match_rate=0.47, **figures)
    return Case(finding, health=lambda: Health([precise, broad], rate_without=precise.rate))


@pytest.mark.parametrize(
    ("figures", "reason"),
    [
        ({"causal": Estimate(0.016, 0.011)}, "may yet be helping"),
        ({"causal": Estimate(0.0, 0.04)}, "may yet be helping"),
        ({"causal": Estimate(0.0, 0.01), "level": Estimate(0.015, 0.01)}, "so it may be helping"),
        ({"has_coins": True}, "too few of its sessions are graded"),
    ],
)
def test_a_broad_keyword_stays_while_the_lesson_may_be_helping(figures, reason):
    case = broad_case(**figures)
    with pytest.raises(HeldBack, match=reason):
        narrow.propose(case, situation_of(case))


def test_a_broad_keyword_goes_once_help_is_unlikely():
    case = broad_case(causal=Estimate(0.0, 0.01), level=Estimate(0.0, 0.01))
    assert narrow.propose(case, situation_of(case)).remove == ["error"]


def test_a_rate_projected_by_replay_is_kept_in_the_pull_request(repo, host):
    hosted = host(wide(repo, -0.08, "core", journal=plain_journal))
    hosted.propose()
    (pull,) = hosted.github.open
    assert read_marker(pull["body"]).projected_rate == pytest.approx(0.04, abs=0.015)


def judged(repo, rate, *, off_topic=0.0, relevant_in=0.04):
    """The keyword `error` fires at `rate`, with or without the lesson's situation."""
    repo.lesson("port", ["port went wrong", "error"])
    plant = Plant("port", relevant_in, off_topic=off_topic)
    record = judge({"port": WORKS})
    return repo.simulate(300, plant, form="ours", common={"error": rate}, record=record)


def test_a_keyword_whose_matches_are_judged_off_topic_goes_though_it_is_not_frequent(repo):
    proposal = judged(repo, 0.06).proposals()["narrow", "port"]
    assert (proposal["basis"], proposal["remove"]) == ("irrelevant", ["error"])
    counts = repo.findings()["port"]["keywords"][1]["relevant"]
    assert "applied in only {yes} of {sessions} sessions that".format(**counts) in proposal["body"]
    assert proposal["body"].count(", off topic\n") == 4


def test_a_keyword_that_is_judged_off_topic_stays_if_the_lesson_clearly_helps_there(repo):
    assert ("narrow", "port") not in judged(repo, 0.4, off_topic=0.15).proposals()
    assert "but the lesson helps there" in repo.held()


def test_a_frequent_keyword_stays_if_the_judge_finds_it_on_topic(repo):
    def on_topic(session):
        return {"checks": {"lessons/port.md": {"relevant": True}}}

    assert ("narrow", "port") in wide(repo, 0.0, "ours").proposals()
    repo.write(RECORDS, "")
    assert ("narrow", "port") not in wide(repo, 0.0, "ours", record=on_topic).proposals()
