"""Narrowing, expanding, and keyword health."""

import json

import pytest

from lifecycle.evidence.words import is_specific
from tests.support.repo import Plant, plain_journal, sign_of

LAG = sign_of("replica-lag")
OTHER_SIGN = "replica lag keeps growing"


def wide(repo, off_topic, form="hook", keyword="error", **options):
    repo.lesson("port", ["port went wrong", keyword]).configure('actions = ["archive", "narrow", "expand"]')
    return repo.simulate(1500, Plant("port", 0.04, off_topic=off_topic), form=form, common={keyword: 0.45}, **options)


@pytest.mark.parametrize(("form", "options"), [("hook", {}), ("ours", {}), ("core", {"journal": plain_journal})])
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
    assert not repo.simulate(800, Plant("port", 0.04, off_topic=-0.08), form="hook", common={"error": 0.45}).proposals()
    assert "put back" in repo.held()


def test_two_common_keywords_that_are_both_on_topic_stay(repo):
    signs = ["merge conflict in", "rebase has stopped"]
    assert not repo.lesson("git", signs).simulate(1000, Plant("git", 0.6, signs=signs), form="hook").proposals()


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
        return "\n".join(line.replace("%s", session.id) if line and p == keywords[1] else p for p in session.seen)

    repo.simulate(
        1200, Plant("lease", 0.08, signs=keywords[::2]), form="hook", common={keywords[1]: 0.18}, journal=journal
    )
    assert repo.proposals()["narrow", "lease"]["remove"] == [keywords[1]]
    assert detail in repo.findings()["lease"]["keywords"][1]["detail"]


def test_the_last_working_keyword_is_replaced_and_never_just_removed(repo):
    repo.lesson("port", ["error", "never seen anywhere"]).write("CLAUDE.md", "Report every error.")
    plant = Plant("port", 0.04, signs=["address already in use"], off_topic=-0.05)
    assert not repo.simulate(1000, plant, form="hook", common={"error": 0.4}, journal=plain_journal).proposals()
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


def helpful(repo, detection=f"- The log says `{OTHER_SIGN}`", signs=(LAG, OTHER_SIGN), **options):
    repo.lesson("replica-lag", detection=detection)
    return repo.simulate(1200, Plant("replica-lag", 0.14, 0.2, signs=signs), **({"journal": plain_journal} | options))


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

    assert helpful(repo, "", signs, journal=journal).proposals()["expand", "replica-lag"]["add"] == [OTHER_SIGN]
    repo.git("rm", "-rq", "--cached", "journal")
    assert not repo.proposals()  # text that is not committed is never quoted


@pytest.mark.parametrize("suffix", [".md", ".jsonl"])
def test_a_phrase_that_occurs_only_inside_injected_lessons_has_no_support(repo, suffix):
    def journal(session):
        injected = f"# Relevant Lessons\n\n*Path: x*\n\n{repo.read('lessons/replica-lag.md')}" * (
            session.rng.random() < 0.04
        )
        messages = [{"role": "user", "content": plain_journal(session)}, {"role": "system", "content": injected}]
        repo.write_rows(f"journal/{session.id}.jsonl", messages)
        return f"{plain_journal(session)}\n{injected}"

    helpful(repo, signs=[LAG], journal=journal, record=lambda s: {"journal_path": f"journal/{s.id}{suffix}"})
    assert repo.json("report")["data"]["replay"]["precision"] == 1
    assert not repo.proposals()


@pytest.mark.parametrize("phrase", ["an issue", "for pr", "session context", "exit code 8", "error", "a --- b c"])
def test_vague_phrases_are_rejected(phrase):
    assert not is_specific(phrase)
    assert is_specific("lock wait timeout exceeded")


def test_a_phrase_that_would_flood_sessions_is_rejected(repo):
    helpful(repo, f"`{OTHER_SIGN}` or `nightly backup started`", common={"nightly backup started": 0.35})
    assert repo.proposals()["expand", "replica-lag"]["add"] == [OTHER_SIGN]


def test_a_phrase_in_an_always_loaded_file_is_rejected(repo):
    assert not helpful(repo).write("AGENTS.md", f"Tell us if {OTHER_SIGN}.").proposals()


def test_with_no_text_detection_phrases_are_offered_as_not_replayed(repo):
    proposal = helpful(repo, journal=lambda _: "").proposals()["expand", "replica-lag"]
    assert proposal["add"] == [OTHER_SIGN]
    assert "were not replayed" in proposal["body"]


def test_no_keyword_is_dead_on_the_word_of_poor_journals(repo):
    repo.lesson("lock", ["lock went wrong", "rarely written down"])
    repo.simulate(800, Plant("lock", 0.3), journal=lambda s: plain_journal(s) * (s.rng.random() < 0.2))
    assert repo.findings()["lock"]["keywords"][1]["status"] == "unknown"


def test_dead_keywords_are_reported_and_removed_only_on_request_in_one_proposal(repo):
    for name in ("lock", "port", "silent"):
        repo.lesson(name, [sign_of(name), "never seen anywhere"])
    repo.simulate(400, Plant("lock"), Plant("port"), form="hook")
    assert [keyword["status"] for keyword in repo.findings()["lock"]["keywords"]] == ["ok", "dead"]
    assert not repo.proposals()
    assert [action for action, _ in repo.configure("remove_dead_keywords = true").commit().proposals()] == ["prune"]
    repo.run("apply")
    assert repo.git("diff", "--numstat").split() == ["0", "1", "lessons/lock.md", "0", "1", "lessons/port.md"]


def test_our_logs_give_each_keyword_its_own_effect(repo):
    repo.lesson("port", ["port went wrong", "error"])
    repo.simulate(2500, Plant("port", 0.15, 0.15, off_topic=-0.03), form="ours", common={"error": 0.3})
    precise, broad = json.loads(repo.run("explain", "port", "--format=json").stdout)["keywords"]
    assert precise["effect"]["low"] < 0.15 < precise["effect"]["high"]
    assert broad["effect"]["high"] < 0.03


def test_harm_is_not_pinned_on_a_lesson_with_a_vague_keyword_when_nothing_says_which_fired(repo):
    assert not wide(repo, -0.08, "core").proposals()
    assert "the harm may come through `error`" in repo.held()
