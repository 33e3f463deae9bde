import json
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


def as_lines(rows, newline="\n"):
    return "".join(json.dumps(row) + newline for row in rows)


def with_transcripts(repo, save, ending="jsonl"):
    def record(session):
        rows = [
            {"role": "user", "content": "Go on."},
            {"cut": "\ud83d", "type": "summary"},
            {"role": "user", "content": " ".join(session.seen)},
        ]
        repo.write(f"logs/{session.id}.{ending}", save(rows))
        return {"trajectory_path": f"logs/{session.id}.{ending}"}

    return repo.simulate(60, Plant("lag", 0.4), record=record).json("report")["data"]


@pytest.mark.parametrize(
    ("save", "ending"),
    [
        (lambda rows: as_lines(rows, "\r"), "jsonl"),
        (lambda rows: "\ufeff" + as_lines(rows, "\r\n\r\n"), "jsonl"),
        (json.dumps, "jsonl"),
        (lambda rows: "\ufeff\n" + json.dumps(rows, indent=2), "json"),
        (as_lines, "ndjson"),
    ],
)
def test_a_transcript_is_read_alike_however_it_was_saved(repo, save, ending):
    data = with_transcripts(repo, save, ending)
    assert data["replay"] == {"sessions": 60, "recall": 1, "precision": 1}
    assert "logs/" not in str(data["problems"])


@pytest.mark.parametrize(
    ("save", "named", "sessions"),
    [
        (lambda rows: as_lines(rows).replace('"summary"}', '"sum'), ":2` was skipped", 60),
        (lambda rows: as_lines(rows).encode() + b'{"role": "\xe9"}', ":4` was skipped", 60),
        (lambda rows: as_lines(rows) + "null\n=======\n", ":4` was skipped", 60),
        (lambda rows: json.dumps(rows, indent=2)[:-2], ":13` was skipped", 0),
        (lambda rows: as_lines(rows).encode("utf-16"), ":1` is not UTF-8", 0),
        (lambda rows: json.dumps({"messages": rows}), "` was skipped: it has no message", 0),
    ],
)
def test_what_cannot_be_read_of_a_transcript_is_named_and_the_rest_counts(
    repo, save, named, sessions
):
    data = with_transcripts(repo, save)
    assert f"`logs/session-000059.jsonl{named}" in str(data["problems"])
    assert data["replay"]["sessions"] == sessions


def test_a_journal_in_utf_16_is_named(repo):
    repo.simulate(5, Plant("lag", 1), journal=lambda s: plain_journal(s).encode("utf-16"))
    assert "`journal/session-000004.md:1` is not UTF-8" in repo.problems()
