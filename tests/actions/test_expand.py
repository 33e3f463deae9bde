import pytest

from lifecycle.evidence.keywords.words import is_specific
from tests.support.checks import IGNORED, WORKS, judge
from tests.support.repo import Plant, plain_journal, sign_of

LAG = sign_of("replica-lag")
OTHER_SIGN = "replica lag keeps growing"


def helpful(repo, detection=f"- The log says `{OTHER_SIGN}`", signs=(LAG, OTHER_SIGN), **options):
    repo.lesson("replica-lag", detection=detection)
    return repo.simulate(
        1200, Plant("replica-lag", 0.14, 0.2, signs=signs), **({"journal": plain_journal} | options)
    )


def test_an_expansion_is_replayed_and_lands_where_projected(repo):
    proposal = helpful(repo).proposals()["expand", "replica-lag"]
    assert proposal["add"] == [OTHER_SIGN]
    assert proposal["projected_rate"] == pytest.approx(0.14, abs=0.025)
    repo.run("apply")
    assert not repo.proposals()


def test_whole_phrases_are_mined_from_session_text(repo):
    signs = (f"{LAG}\n{OTHER_SIGN}", OTHER_SIGN, LAG)

    def journal(session):
        session.seen = [phrase for seen in session.seen for phrase in seen.split("\n")]
        return plain_journal(session)

    assert helpful(repo, "", signs, journal=journal).proposals()["expand", "replica-lag"][
        "add"
    ] == [OTHER_SIGN]
    repo.git("rm", "-rq", "--cached", "journal")
    assert not repo.proposals()  # text that is not committed is never quoted


@pytest.mark.parametrize("suffix", [".md", ".jsonl"])
def test_a_phrase_that_occurs_only_inside_injected_lessons_has_no_support(repo, suffix):
    def journal(session):
        injected = f"# Relevant Lessons\n\n*Path: x*\n\n{repo.read('lessons/replica-lag.md')}" * (
            session.rng.random() < 0.04
        )
        messages = [
            {"role": "user", "content": plain_journal(session)},
            {"role": "system", "content": injected},
        ]
        repo.write_rows(f"journal/{session.id}.jsonl", messages)
        return f"{plain_journal(session)}\n{injected}"

    helpful(
        repo,
        signs=[LAG],
        journal=journal,
        record=lambda s: {"journal_path": f"journal/{s.id}{suffix}"},
    )
    assert repo.json("report")["data"]["replay"]["precision"] == 1
    assert not repo.proposals()


@pytest.mark.parametrize(
    "phrase", ["an issue", "for pr", "session context", "exit code 8", "error", "a --- b c"]
)
def test_vague_phrases_are_rejected(phrase):
    assert not is_specific(phrase)
    assert is_specific("lock wait timeout exceeded")


def test_a_phrase_that_would_flood_sessions_is_rejected(repo):
    helpful(
        repo, f"`{OTHER_SIGN}` or `nightly backup started`", common={"nightly backup started": 0.35}
    )
    assert repo.proposals()["expand", "replica-lag"]["add"] == [OTHER_SIGN]


def test_a_phrase_in_an_always_loaded_file_is_rejected(repo):
    assert not helpful(repo).write("AGENTS.md", f"Tell us if {OTHER_SIGN}.").proposals()


def test_with_no_text_detection_phrases_are_offered_as_not_replayed(repo):
    proposal = helpful(repo, journal=lambda _: "").proposals()["expand", "replica-lag"]
    assert proposal["add"] == [OTHER_SIGN]
    assert "were not replayed" in proposal["body"]


def working(repo, effect, habit=WORKS):
    """Too few sessions, and too much noise, for a verdict on the grade."""
    repo.lesson("replica-lag", detection=f"- The log says `{OTHER_SIGN}`")
    plant = Plant("replica-lag", 0.28, effect, signs=(LAG, OTHER_SIGN))
    record = judge({"replica-lag": habit})
    return repo.simulate(400, plant, epsilon=0.5, noise=0.25, journal=plain_journal, record=record)


def test_a_lesson_that_works_is_expanded_before_its_effect_is_known(repo):
    assert working(repo, 0.05).findings()["replica-lag"]["verdict"] == "undecided"
    proposal = repo.proposals()["expand", "replica-lag"]
    assert (proposal["basis"], proposal["add"]) == ("works", [OTHER_SIGN])
    assert "whether sessions go better for it is not known yet" in proposal["body"]


@pytest.mark.parametrize(
    ("effect", "habit", "behaviour"), [(-0.1, WORKS, "works"), (0.05, IGNORED, "ignored")]
)
def test_one_that_leans_to_harm_or_is_ignored_is_not(repo, effect, habit, behaviour):
    assert working(repo, effect, habit).findings()["replica-lag"]["behaviour"] == behaviour
    assert ("expand", "replica-lag") not in repo.proposals()


def test_an_expansion_of_a_lesson_that_works_is_withdrawn_when_it_shows_harm(repo, host):
    hosted = host(working(repo, 0.05))
    hosted.propose()
    pull = hosted.pull_for("Expand")
    assert "it is up to date" in hosted.propose()
    repo.configure('actions = ["expand"]')
    working(working(repo, -0.3), -0.3)
    hosted.push()
    assert "the chance that the lesson harms has risen" in hosted.propose()
    assert pull["state"] == "closed"
