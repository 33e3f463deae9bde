from datetime import UTC, datetime

import pytest

from tests.support.repo import RECORDS, START, Plant, plain_journal, sign_of


@pytest.mark.parametrize(("opening", "newline"), [("", "\n"), ("\ufeff", "\r\n"), ("", "\r")])
def test_a_journal_for_many_sessions_reads_like_a_file_for_each(repo, opening, newline):
    signs = (sign_of("lag"), "replica lag keeps growing")
    repo.lesson("lag", detection=f"`{signs[1]}`")
    repo.simulate(900, Plant("lag", 0.14, 0.2, signs=signs), journal=plain_journal)
    apart = repo.proposals()["expand", "lag"]

    journal = opening
    records = repo.rows(RECORDS)
    for record in records:
        session = record["session_id"]
        journal += f"# {session}\n```sh\n# a comment, which is no heading\n```\n"
        journal += repo.read(f"journal/{session}.md") + "\n"
        record["journal_path"] = f"journal/all.md#{session}"
    repo.git("rm", "-rq", "journal")
    repo.write("journal/all.md", journal.replace("\n", newline))
    together = repo.write_rows(RECORDS, records).commit().proposals()["expand", "lag"]
    assert together["add"] == apart["add"] == [signs[1]]
    assert together["projected_rate"] == apart["projected_rate"]


@pytest.mark.parametrize(
    ("name", "hours"),
    [
        ("{time:%Y-%m-%d/%H%M%S}-fix-the-lag", 0),
        ("{time:%Y-%m-%d/%H%M%S}-fix-the-lag", -7),
        ("{time:%Y-%m-%d/autonomous-%H%M}", 2),
        ("{time:%Y-%m-%d}/work-{id}", 0),
    ],
)
def test_journals_that_no_record_names_are_joined_by_their_time_or_id(repo, name, hours):
    ids = {}

    def line(session):
        delay = 20 * session.rng.random() * 60
        start = START + session.day * 86400 + delay
        ids[session.id] = f"{session.rng.getrandbits(64):016x}"
        time = datetime.fromtimestamp(start + 120 + hours * 3600, UTC)
        path = name.format(time=time, id=ids[session.id][:8])
        repo.write(f"journal/{path}.md", plain_journal(session))
        return {"ts": start, "session_id": ids[session.id]}

    def record(session):
        return {"session_id": ids[session.id], "start_time": None}

    repo.simulate(600, Plant("lag", 0.3), days=10, line=line, record=record)
    replay = repo.json("report")["data"]["replay"]
    assert replay["sessions"] > 590
    assert min(replay["recall"], replay["precision"]) > 0.98


@pytest.mark.parametrize("results_are_matched", [False, True])
def test_only_the_parts_of_a_transcript_that_the_logs_show_to_be_matched_count(
    repo, results_are_matched
):
    def record(session):
        seen = " ".join(session.seen)
        stray = sign_of("lag") * (session.rng.random() < 0.4)
        rows = [
            {"role": "system", "content": f"Standing orders: {sign_of('lag')}"},
            {"role": "user", "content": "Go on." if results_are_matched else seen},
            {"role": "system", "content": seen if results_are_matched else stray},
        ]
        repo.write_rows(f"logs/{session.id}.jsonl", rows)
        return {"trajectory_path": f"logs/{session.id}.jsonl"}

    repo.simulate(200, Plant("lag", 0.2), record=record)
    assert repo.json("report")["data"]["replay"] == {"sessions": 200, "recall": 1, "precision": 1}
