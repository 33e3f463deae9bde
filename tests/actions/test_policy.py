"""The files that steer the recorder, from their proposal to their effect."""

import random

import pytest

from lifecycle.actions import policy
from lifecycle.cli.pipeline import measure
from lifecycle.evidence.case import Case
from lifecycle.evidence.statistics.estimate import Estimate
from lifecycle.workspace.events import Form
from lifecycle.workspace.times import Window
from tests.support.cases import finding_of, situation_of
from tests.support.checks import WORKS, judge
from tests.support.repo import Plant, sign_of
from tests.support.sessions import prompt

MANIFEST = "state/lesson-policy/manifest.yaml"
CORPUS = [
    Plant("proven", 0.2, 0.2),
    Plant("suspect", 0.05, -0.07),
    Plant("guard", 0.2, 0.2),
    Plant("idle", 0.3),
]


def test_the_policy_tests_harder_where_it_matters_and_is_rare(repo):
    repo.lesson("guard", front="confound_note: keep\n").simulate(700, *CORPUS, form="ours", seed=1)
    repo.run("apply")
    assert 'probation:\n  - "lessons/suspect"' in repo.read(MANIFEST)
    assert 'validated_core:\n  - "lessons/proven"' in repo.read(MANIFEST)
    assert "guard" not in repo.read(MANIFEST)
    repo.commit().simulate(300, Plant("newcomer", 0.6, 0.2), form="ours", days=7)
    assert "policy" not in [action for action, _ in repo.proposals()]
    repo.git("revert", "--no-edit", "HEAD~")
    repo.simulate(100, *CORPUS, form="ours")
    assert "reverted" in repo.held()


@pytest.mark.parametrize("form", ["hook", "core"])
def test_no_policy_for_a_recorder_that_would_ignore_it(repo, form):
    assert "policy" not in [
        action for action, _ in repo.simulate(700, *CORPUS, form=form).proposals()
    ]


def test_trial_keywords_lead_to_an_expansion_with_no_text_committed(repo):
    repo.lesson(
        "lag",
        detection="`replica lag keeps growing`, `nightly backup started` or `standby fell behind`",
    )
    repo.simulate(900, Plant("lag", 0.1, 0.2), form="ours")
    assert [action for action, _ in repo.proposals()] == ["policy"]
    repo.run("apply")
    repo.commit()
    for number in range(300):
        text = "replica lag keeps growing " * (number % 15 == 0) + "nightly backup started" * (
            number % 2
        )
        assert prompt(repo, f"live-{number}", text) == ""
    proposal = repo.proposals()["expand", "lag"]
    assert proposal["add"] == ["replica lag keeps growing"]
    assert "It adds 20 past sessions" in proposal["body"]


def on_trial(repo, phrase, relevant=None):
    """The phrase comes up in 4% of sessions, whatever the lesson's own situation."""

    def line(session):
        session.had_it = session.rng.random() < 0.04
        trials = [{"path": "lessons/lag.md", "matched_by": [phrase]}]
        return {"trials": trials} if session.had_it else {}

    def record(session):
        is_checked = session.had_it and relevant is not None and "lag" not in session.present
        return {"checks": {"lessons/lag.md": {"relevant": relevant}}} if is_checked else {}

    repo.lesson("lag", detection=f"`{phrase}`")
    return repo.simulate(1800, Plant("lag", 0.1, 0.2), form="ours", line=line, record=record)


@pytest.mark.parametrize(
    ("phrase", "relevant"), [("untracked files", None), ("replica lag keeps growing", False)]
)
def test_a_count_on_trial_is_not_relevance(repo, phrase, relevant):
    assert ("expand", "lag") not in on_trial(repo, phrase, relevant).proposals()
    assert "nothing shows that it was on the lesson's topic" in repo.held()


def test_the_judges_checks_are(repo):
    proposal = on_trial(repo, "untracked files", relevant=True).proposals()["expand", "lag"]
    assert "A judge found" in proposal["body"]
    assert "its situation came up" not in proposal["body"]


def test_a_bundle_is_injected_under_a_coin_and_its_effect_is_measured(repo):
    repo.configure("bundles = true").simulate(700, Plant("proven", 0.2, 0.2), form="ours").run(
        "apply"
    )
    assert '{lesson: "lessons/proven.md", effect: 0.' in repo.read(
        "state/lesson-policy/bundles.yaml"
    )
    assert not repo.commit().proposals()
    rng = random.Random(0)
    for number in range(400):
        injected = "### Proven" in prompt(repo, session := f"live-{number}", "anything")
        assert not (injected and prompt(repo, session, "proven went wrong"))
        repo.run("grade", session, 0.5 + 0.05 * injected + rng.gauss(0, 0.05))
    effect = repo.json("report")["bundles"]["fallback"]["effect"]
    assert 0 < effect["low"] < 0.05 < effect["high"]


@pytest.mark.parametrize(("together", "rises"), [(0.0, True), (0.03, False)])
def test_the_default_rate_rises_only_if_the_undecided_do_next_to_nothing(together, rises):
    cases = [Case(finding_of(f"idle-{n}", causal=Estimate(0.0, 0.05))) for n in range(60)]
    proposal = policy.propose(situation_of(*cases, pooled=Estimate(together, 0.004)), set())
    assert bool(proposal) == rises
    if rises:
        assert "default: 0.5" in proposal.edits[0].after
        assert "costs next to nothing" in proposal.items[0].why


def test_a_small_corpus_with_checks_is_split_evenly_unless_its_owner_set_a_rate(repo):
    repo.simulate(40, Plant("lock"), form="ours", record=judge({"lock": WORKS}))
    (proposal,) = repo.proposals().values()
    assert "+  default: 0.5" in proposal["diff"]
    assert "an even split shows soonest" in proposal["body"]
    assert repo.configure("recorder.epsilon = 0.1").proposals() == {}


def naming(*arms, **fields):
    def line(session):
        logged = {"matched": session.kept, "withheld": session.withheld}
        return fields | {
            arm: [
                {"path": f"lessons/{name}.md", "matched_by": [sign_of(name)]}
                for name in sorted(logged[arm])
            ]
            for arm in arms
        }

    return line


@pytest.mark.parametrize(
    ("line", "recorder"),
    [
        (naming(harness="other"), Form.OTHER),
        (naming("matched", harness="other"), Form.OTHER),
        (naming("matched", "withheld", harness="other"), Form.OURS),
        (naming(harness="other", trials=[]), Form.OURS),
        (naming(harness="gptme"), Form.OURS),
    ],
    ids=["name", "one arm", "both arms", "trials", "ours"],
)
def test_a_recorders_name_alone_does_not_say_that_it_obeys_the_manifest(repo, line, recorder):
    repo.simulate(700, *CORPUS, line=line, seed=1)
    assert (("policy", MANIFEST) in repo.proposals()) == (recorder == Form.OURS)
    assert measure(str(repo.root), Window()).traffic.recorder == recorder
