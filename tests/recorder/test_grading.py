import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from lifecycle.recorder.grading import Grade, store_grade
from tests.support.sessions import prompt, send


def with_grader(repo, source):
    repo.write("judge.py", source).configure(f'recorder.grader = "{sys.executable} judge.py"')
    repo.run("on")
    return repo


def test_a_given_grade_outranks_the_graders_and_a_later_one_corrects_it(repo):
    with_grader(repo, 'print(\'{"grade": 0.8, "grades": {"harm": 1}}\')')
    repo.run("grade", "s", "0.5")
    repo.run("grade", "s", "0.3", "--dimension", "alignment=0.5", "--category", "code")
    send(repo, "s", "SessionEnd")
    story = repo.json("session", "s")
    assert (story["grade"], story["grades"]) == (0.3, {"alignment": 0.5, "harm": 1})


@pytest.mark.parametrize(
    ("source", "fault"), [("print(7)", "from 0 to 1"), ("exit(3)", "exited with 3")]
)
def test_a_grader_that_fails_stores_nothing_and_doctor_says_why(repo, source, fault):
    send(with_grader(repo, source), "s", "SessionEnd")
    assert repo.unsynced("grades") == []
    assert fault in repo.says("doctor", code=1)


@pytest.mark.parametrize("setting", ["", 'recorder.grader = "builtin"'])
def test_commits_are_no_grade_and_the_plan_says_so(repo, setting):
    prompt(repo.lesson("lock").configure(setting), "s", "lock went wrong")
    send(repo.commit(), "s", "SessionEnd")
    assert repo.unsynced("grades") == []
    assert "commits do not count as one" in repo.says("plan")


@pytest.mark.parametrize(
    "args", [["s", "1.5"], ["s", "nan"], ["", "1"], ["s", "1", "--dimension", "harm"]]
)
def test_a_bad_grade_is_wrong_usage(repo, args):
    repo.run("grade", *args, code=2)
    assert repo.unsynced("grades") == []


def test_a_full_disk_is_an_error(repo):
    (repo.root / ".git/lifecycle/unsynced").mkdir(parents=True)
    (repo.root / ".git/lifecycle/unsynced/grades.jsonl").symlink_to("/dev/full")
    assert "No space left" in repo.says("grade", "s", "1", code=1)


def test_concurrent_writers_lose_nothing_even_after_a_torn_line(repo):
    def store(number):
        store_grade(
            str(repo.root), f"s{number}", Grade(number / 100, {}, "given"), field="trajectory_grade"
        )

    repo.write(".git/lifecycle/unsynced/grades.jsonl", '{"session_id": "s", "grades": {"harm": 1}')
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(store, range(80)))
    repo.run("sync")
    data = repo.json("report")["data"]
    assert (data["graded"], data["rows"]["dropped"]) == (80, {})


def test_a_grader_is_told_the_lessons_and_may_print_checks_and_usage(repo):
    source = (
        "import json, os, sys\n"
        "(lesson,) = json.load(sys.stdin)['lessons']\n"
        "checks = {os.path.abspath(lesson): {'relevant': True, 'followed': False}}\n"
        "print(json.dumps({'checks': checks, 'usage': {'tokens': 900}}))"
    )
    prompt(with_grader(repo.lesson("lock"), source), "s", "lock went wrong")
    send(repo, "s", "SessionEnd")
    (row,) = repo.unsynced("grades")
    assert row["checks"] == {"lessons/lock.md": {"relevant": True, "followed": False}}
    assert (row["trajectory_grade"], row["usage"]) == (None, {"tokens": 900})


def test_collect_commits_no_other_change_in_the_folders_of_the_logs(repo):
    folder = "state/lesson-dropout"
    repo.lesson("lock").write(f"{folder}/README.md", "Old").write(
        f"{folder}/old.jsonl", ""
    ).commit()
    repo.write(f"{folder}/README.md", "New").write(f"{folder}/[a].txt", "").write(f"{folder}/b", "")
    repo.git("add", f":(literal){folder}/[a].txt")
    (repo.root / folder / "old.jsonl").unlink()
    before = repo.git("status", "--porcelain")
    prompt(repo, "abc", "lock went wrong")
    assert "Committed 1 log file" in repo.says("collect", "--commit")
    assert repo.git("status", "--porcelain") == before


def test_logs_that_are_committed_in_a_rebase_outlive_its_abort(repo):
    repo.lesson("lock").commit().commit()
    repo.git("rebase", "--quiet", "--exec", "false", "HEAD~", check=False)
    prompt(repo, "abc", "lock went wrong")
    repo.run("collect", "--commit")
    repo.git("rebase", "--abort")
    assert repo.json("report")["data"]["sessions"] == 1
