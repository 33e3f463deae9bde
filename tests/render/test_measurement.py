"""Each pull request says what measured it, and where to look."""

import re


def test_each_pull_request_has_one_line_of_counts_and_names_sessions_that_bear_it_out(example):
    proposals = example.json("plan")["proposals"]
    assert {item["question"] for item in proposals} == {"grade", "behaviour", "relevance"}
    for proposal in proposals:
        (line,) = re.findall(r"(?m)^\*\*Measured by\*\* .*", proposal["body"])
        assert re.search(r"\d+ sessions", line)
        named = re.findall(r"(?m)^- `(\w+)`: (with|without) it, (.*)$", proposal["body"])
        assert len(named) >= 3
        for session, arm, what in named:
            story = example.json("session", session)
            assert proposal["lesson"] in story["kept" if arm == "with" else "withheld"]
            check = story["checks"][proposal["lesson"]]
            as_checked = {True: "did it", False: "did not", None: "off topic"}[check["followed"]]
            assert what in (as_checked, f"graded {story['grade']:.2f}")
