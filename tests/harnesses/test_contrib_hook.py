"""Only a command that runs gptme-contrib's hook is taken for it."""

import json
import os
import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lifecycle.errors import LifecycleError
from lifecycle.harnesses.contrib_hook import is_injector, with_dropout, without_injector
from tests.support.sessions import prompt

HOOK = "python3 match-lessons.py"
ALONE = [
    "python3 $CLAUDE_PROJECT_DIR/.claude/hooks/match-lessons.py",
    '"$CLAUDE_PROJECT_DIR"/.claude/hooks/match-lessons.py',
    "/usr/bin/env -i A=b .venv/bin/python3.12 -u -W ignore 'my hooks/match_lessons.py' 2>&1",
    "timeout 5s uv run --quiet --with pyyaml match-lessons.py &>/dev/null || exit 0",
    "python3 $(git rev-parse --show-toplevel)/match-lessons.py",
    "${PYTHON:-python3} -m match_lessons",
    f"bash -lc '{HOOK}'",
    f"{HOOK}  # lessons; all of them",
    f"{HOOK};\n",
]
OTHERS = [
    "pytest tests/test_match_lessons.py",
    "python3 tests/test_match_lessons.py",
    "uv run --quiet pytest -k match_lessons",
    "python3 -m py_compile match-lessons.py",
    "python3 lint.py match-lessons.py",
    "ruff check .claude/hooks/match-lessons.py || true",
    "./match-lessons-report.sh",
    "match-lessons/notify.sh",
    "./audit.sh > match-lessons.py",
    f"echo 'done; {HOOK}'",
    f"./audit.sh # was: x; {HOOK}",
    "bash -c 'cat match-lessons.py'",
    "command -v match-lessons",
]


@pytest.mark.parametrize("command", ALONE)
def test_the_hook_is_known_however_it_is_started(command):
    for spelling in (command, with_dropout(command, 0.2)):
        assert is_injector(spelling)
        assert without_injector(spelling) == ""


@pytest.mark.parametrize("command", OTHERS)
@pytest.mark.parametrize("options", [[], ["--replace"]])
def test_a_command_that_only_names_it_stays_and_we_inject(repo, command, options):
    theirs = {"hooks": [{"type": "command", "command": command}]}
    repo.write(".claude/settings.json", json.dumps({"hooks": {"UserPromptSubmit": [theirs]}}))
    repo.lesson("lock").configure("recorder.epsilon = 0").run("init", *options)
    assert json.loads(repo.read(".claude/settings.json"))["hooks"]["UserPromptSubmit"][0] == theirs
    assert "Inspect the lock" in prompt(repo, "s", "lock went wrong")


@pytest.mark.parametrize("joint", [" && ", "; ", "\n", " || "])
def test_the_steps_before_it_stay(joint):
    assert without_injector(f"{OTHERS[0]}{joint}{HOOK} || true") == OTHERS[0]


@pytest.mark.parametrize(
    "command",
    [
        f"{HOOK}\n./audit.sh",
        f"./audit.sh & {HOOK}",
        f"(cd hooks && {HOOK})",
        f"{{ ./audit.sh; {HOOK}; }}",
        f"bash -c './audit.sh; {HOOK}'",
        f"./audit.sh $({HOOK})",
        f"if [ -f match-lessons.py ]; then {HOOK}; fi",
    ],
)
def test_it_is_not_cut_out_of_a_longer_command(command):
    assert is_injector(command)
    with pytest.raises(LifecycleError, match="part of a longer command"):
        without_injector(command)


@given(
    st.lists(st.sampled_from(["echo a", "echo 'b; c'", "echo match-lessons", "true", None])),
    st.lists(st.sampled_from(["; ", " && ", "\n"]), min_size=1),
)
def test_what_is_left_prints_in_a_real_shell_all_that_the_rest_did(tmp_path, steps, joints):
    (tmp_path / "match-lessons").write_text("#!/bin/sh\necho injected\n")
    os.chmod(tmp_path / "match-lessons", 0o755)
    command = ":"
    for number, step in enumerate(steps):
        command += joints[number % len(joints)] + (step or "./match-lessons")

    def printed(command):
        return subprocess.check_output(["sh", "-c", command], cwd=tmp_path, text=True)

    assert is_injector(command) == ("injected" in printed(command))
    try:
        rest = without_injector(command) if is_injector(command) else command
    except LifecycleError:
        return
    assert printed(rest) == printed(command).replace("injected\n", "")
