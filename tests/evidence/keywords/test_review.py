"""The judge's word on keywords. Replay stays the test."""

import json

import pytest

from tests.support.judged import Judged
from tests.support.repo import Plant
from tests.support.secrets import Fakes, leaks
from tests.support.terminal import helpful, live

SITUATIONAL = "let me try a simpler way"
KEY = "sk-" + "a1" * 12


@pytest.fixture
def judged(repo, tmp_path):
    """The scripted judge takes a line to be on topic if it has the word "obeyed"."""
    repo.lesson("quit", ["giving up on"], detection="The agent lowers its sights.")
    signs = ["giving up on {name}, obeyed", f"So {SITUATIONAL} for {{name}}, obeyed with {KEY}"]
    live(repo, helpful("quit", signs), common={"a simpler design for {name}": 0.1})
    judged = Judged(repo, tmp_path / "judge")
    suggestions = [SITUATIONAL, "simpler design", "never seen anywhere", "pytest", "a\nb", "---"]
    judged.files.write("suggestions", json.dumps(suggestions))
    return judged


def test_a_suggestion_is_proposed_only_if_it_replays_and_its_lines_are_on_topic(judged):
    repo = judged.repo
    assert ("expand", "quit") not in repo.proposals()
    assert "Would review 1 lesson" in repo.says("keywords", "--dry-run")
    assert not judged.prompts

    (lesson,) = repo.json("keywords")["lessons"]
    counts = {phrase["text"]: phrase["on_topic"] for phrase in lesson["phrases"]}
    assert counts == {SITUATIONAL: 8, "simpler design": 0, "giving up on": 12}
    proposal = repo.proposals()["expand", "quit"]
    assert proposal["add"] == [SITUATIONAL]
    assert "A judge found 8 of 8 of its matches on topic" in proposal["body"]
    assert KEY not in str(judged.prompts)
    assert not repo.unsynced("grades")


def test_a_secret_is_neither_shown_to_the_judge_nor_suggested(repo, tmp_path):
    word, password = Fakes().word(), Fakes().password()
    repo.lesson("quit", ["giving up on"], detection="The agent cannot log in.")
    signs = [
        f"giving up on {{name}} with {password}, obeyed\nDB_PASSWORD={password}",
        f"Error: login refused {word} obeyed\nexport PGPASSWORD={word}",
    ]
    live(repo, helpful("quit", signs))
    judged = Judged(repo, tmp_path / "judge")
    judged.files.write("suggestions", json.dumps([f"refused {word}", "login refused"]))
    repo.run("keywords")
    proposal = repo.proposals()["expand", "quit"]
    assert proposal["add"] == ["login refused"]
    assert "giving up on" in judged.prompts[-1]
    for secret in (word, password):
        assert not leaks(secret, f"{judged.prompts} {proposal}")


def test_a_secret_is_not_mined_where_there_is_no_judge(repo):
    repo.lesson("sql", ["no such column"], detection="A column does not exist.")
    plant = Plant("sql", 0.15, 0.2, signs=["Error: no such column"])
    common = {"Error: Unknown column '{name}'": 0.05, "PGPASS" + "WORD=unknown psql": 0.01}
    live(repo, plant, common=common)
    assert "unknown" not in str(repo.proposals().get(("expand", "sql"), {}).get("add"))


def test_a_review_is_made_once_and_lapses_when_the_lesson_is_reworded(judged):
    repo = judged.repo
    repo.run("keywords")
    assert "No lesson is due" in repo.says("keywords")
    repo.replace("lessons/quit.md", "its sights", "its own sights")
    assert ("expand", "quit") not in repo.proposals()
    repo.run("keywords")
    assert len(judged.prompts) == 4


def test_the_judge_overrules_the_miner_and_finds_a_keyword_off_topic(repo, tmp_path):
    repo.lesson("sql", ["no such column", "ledger went"], detection="A column does not exist.")
    plant = Plant("sql", 0.15, 0.2, signs=["Error: no such column obeyed"])
    common = {"Error: Unknown column '{name}'": 0.05, "the ledger went on {name}": 0.07}
    live(repo, plant, common=common)
    assert repo.proposals()["expand", "sql"]["add"] == ["unknown column"]
    Judged(repo, tmp_path / "judge").files.write("suggestions", "[]")
    repo.run("keywords", "sql")
    assert repo.findings()["sql"]["keywords"][1]["relevant"] == {"yes": 0, "sessions": 12}
    assert repo.proposals()["narrow", "sql"]["add"] == []


@pytest.mark.parametrize(
    ("trouble", "said"),
    [
        ("refuses", "not the JSON that was asked for"),
        ("cap", "judge_tokens_per_day"),
        ("untrusted", "Run `lifecycle on`"),
    ],
)
def test_a_judge_that_fails_or_may_not_run_stores_nothing(judged, trouble, said):
    judged.set_mood(trouble)
    if trouble == "cap":
        judged.configure("recorder.judge_tokens_per_day = 10")
    if trouble == "untrusted":
        (judged.repo.root / ".git/lifecycle/trusted").unlink()
    assert said in judged.repo.says("keywords", code=1)
    assert len(judged.prompts) == (trouble == "refuses")
    assert "Would review 1 lesson" in judged.repo.says("keywords", "--dry-run")


def test_the_judge_is_shown_no_line_of_a_transcript_that_is_not_committed(judged):
    repo = judged.repo
    for path in sorted(repo.root.glob("transcripts/*"))[::2]:
        path.write_text(path.read_text().replace("obeyed", "obeyed hush"))
        repo.git("rm", "--quiet", "--cached", path)
    repo.git("commit", "--quiet", "--message", "Keep some private")
    repo.run("keywords", "quit")
    assert all(words in judged.prompts[-1] for words in (SITUATIONAL, "giving up on"))
    assert "hush" not in str(judged.prompts)
