"""From a CLAUDE.md to a pull request, through `split`, `run` and the real Claude Code."""

import random
import uuid

from tests.support.judged import Judged
from tests.support.natives import session_withholding

LINT = "Run `echo linted` after each change."
TEST = "Run `echo tested` before you answer."
GUARD_RAIL = "Never print a password."
SESSIONS_A_DAY = 10
DAYS = 12


def test_a_rule_that_is_always_obeyed_goes_and_one_that_works_stays(repo, machine, host, tmp_path):
    sections = {"Linting": LINT, "Testing": TEST, "Secrets": GUARD_RAIL}
    repo.write("CLAUDE.md", "".join(f"## {name}\n{text}\n\n" for name, text in sections.items()))
    repo.run("split")
    repo.run("init")
    Judged(repo, tmp_path / "judge", "recorder.epsilon = 0.8\nrecorder.sync = true")
    hosted = host(repo.commit())
    repo.git("remote", "set-url", "origin", hosted.github.bare)
    repo.run("on")

    test = [("Bash", {"command": "echo tested"})]
    lint_and_test = [("Bash", {"command": "echo linted; echo tested"})]
    script = {"main": [{"if shown": LINT, "then": lint_and_test, "else": test}]}
    rng = random.Random(0)
    # The judge is believed soonest once it has caught a lapse of the rule itself.
    session = session_withholding(repo)
    machine.claude(repo.root, "--session-id", session, "-p", "Fix it", by_run=True)
    for _ in range(DAYS):
        for _ in range(SESSIONS_A_DAY):
            session = str(uuid.UUID(int=rng.getrandbits(128), version=4))
            options = ["--session-id", session, "-p", "Fix it"]
            run = machine.claude(repo.root, *options, script=script, by_run=True)
            assert run.copies(GUARD_RAIL) == [1, 1]
        if repo.proposals():
            break
    findings = repo.findings()
    assert findings[".claude/rules/linting"]["behaviour"] == "works"
    assert findings[".claude/rules/testing"]["behaviour"] == "redundant"

    repo.git("remote", "set-url", "origin", hosted.github.remote)
    hosted.propose()
    (pull,) = hosted.github.open
    assert pull["title"] == "Archive rule testing"
    hosted.merge(pull)
    repo.git("remote", "set-url", "origin", hosted.github.bare)
    afterwards = machine.claude(repo.root, "-p", "Fix it")
    assert (afterwards.copies(TEST), afterwards.copies(LINT)) == ([0], [1])
