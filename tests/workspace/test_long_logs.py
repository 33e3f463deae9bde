"""Long logs are read, and long texts searched, on other cores. Nothing else may differ."""

import json
import os

import pytest

from lifecycle.workspace import parallel
from lifecycle.workspace.parallel import meanwhile
from tests.support.repo import Plant

pytestmark = pytest.mark.skipif(not parallel._can_fork(), reason="needs Linux and two cores")


def test_long_work_is_done_in_another_process_and_short_work_here():
    for is_long in (True, False):
        with meanwhile(os.getpid, is_long=is_long) as result:
            assert (result() != os.getpid()) == is_long


def test_work_that_fails_or_dies_elsewhere_is_done_here():
    here = os.getpid()
    with meanwhile(lambda: here == os.getpid() or os._exit(1), is_long=True) as result:
        assert result() is True
    with meanwhile(lambda: 1 / 0, is_long=True) as result, pytest.raises(ZeroDivisionError):
        result()


@pytest.mark.parametrize("command", ["plan", "report"])
def test_one_core_and_two_give_the_same(example, monkeypatch, command):
    monkeypatch.setattr("lifecycle.workspace.log_reading._LONG_LOG", 0)
    monkeypatch.setattr("lifecycle.evidence.keywords.signs._MANY_LINES", 0)
    example.write("state/lesson-dropout/broken.jsonl", "{\n").commit()
    on_two = example.json(command)
    monkeypatch.setattr(parallel, "_can_fork", lambda: False)
    assert on_two == example.json(command)
    assert "broken.jsonl:1" in json.dumps(on_two)


def test_a_broken_line_deep_in_a_file_is_named_by_its_number(repo):
    repo.simulate(50, Plant("db/lock", 0.4, 0))
    line = {"ts": 1785200000.0, "session_id": "s", "epsilon": 0.2, "withheld": []}
    lines = [json.dumps(line)] * 5000
    lines[1500] = ""
    lines[3999] = "{"
    repo.write("state/lesson-dropout/long.jsonl", "\r\n".join(lines))
    assert "long.jsonl:4000` was skipped" in repo.says("report")
