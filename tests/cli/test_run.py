"""`lifecycle run` around a script that is named like the agent, and says how it was started."""

import json
import os
import pty
import signal
import subprocess
import sys

import pytest

from lifecycle.recorder.index import load_index
from lifecycle.recorder.run import flip
from lifecycle.recorder.session import Memory, remember
from tests.support.natives import IMPORT, PLAIN, session_withholding, with_natives
from tests.support.repo import Repo

STAND_IN = f"""#!{sys.executable} -S
import json, os, sys, time
facts = dict(arguments=sys.argv[1:], process=os.getpid(), terminal=os.isatty(0))
print(json.dumps(dict(facts, env=dict(os.environ))), flush=True)
time.sleep(60 * ("wait" in sys.argv))
sys.exit(42)
"""


@pytest.fixture
def project(repo, tmp_path, monkeypatch):
    (Repo(tmp_path / "bin", init=False).write("claude", STAND_IN).root / "claude").chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}/bin:{os.environ['PATH']}")
    return with_natives(repo).commit()


def start(project, *command, stdin=subprocess.DEVNULL):
    return subprocess.Popen(
        [sys.executable, "-m", "lifecycle", "run", *command],
        cwd=project.root,
        stdin=stdin,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    )


def finish(process):
    output, complaint = process.communicate()
    return json.loads(output), complaint


def test_the_terminal_the_environment_the_arguments_and_the_exit_code_are_the_agents(project):
    controller, terminal = pty.openpty()
    arguments = ["--help", "--repo", "x", "--", "--settings"]
    process = start(project, "--", "claude", *arguments, stdin=terminal)
    facts, complaint = finish(process)
    os.close(controller)
    os.close(terminal)
    assert (process.returncode, complaint) == (42, "")
    assert (facts["process"], facts["terminal"]) == (process.pid, True)
    assert facts["arguments"][2:] == arguments
    assert facts["env"].keys() - os.environ.keys() <= {"LC_CTYPE", "LINES", "COLUMNS"}


def test_a_signal_reaches_the_agent(project):
    with start(project, "claude", "wait") as process:
        process.stdout.readline()
        process.terminate()
    assert process.returncode == -signal.SIGTERM


def test_the_agent_inherits_no_ignored_signal(project):
    output, _ = start(
        project, "--", "sh", "-c", "yes | head -1; kill -PIPE $$; echo on"
    ).communicate()
    assert output == "y\n"


@pytest.mark.parametrize(
    ("file", "text", "arguments", "why"),
    [
        ("config.toml", "[lifecycle", [], "our settings are broken"),
        (
            "a",
            "",
            ["--settings", "{oops"],
            "not valid JSON",
        ),
        ("a", "", ["--settings", "absent.json"], "No such file"),
        ("a", "", ["--bare"], "`--bare` is given"),
        ("a", "", ["--resume"], "not named by its id"),
        (".claude/settings.json", '{"disableAllHooks": true}', [], "`disableAllHooks` is set"),
        ("own.json", '{"permissions": {"deny": ["Read(/x)"]}}', ["--settings=own.json"], "a copy"),
    ],
)
def test_if_we_fail_the_agent_starts_with_everything_on(project, file, text, arguments, why):
    load_index(str(project.root))
    facts, complaint = finish(start(project.write(file, text), "--", "claude", *arguments))
    assert why in complaint
    assert facts["arguments"] == arguments


def test_a_key_in_the_users_settings_file_is_not_put_on_the_command_line(project):
    project.write("own.json", '{"env": {"KEY": "hunter2"}}')
    session = session_withholding(project, PLAIN)
    facts, _ = finish(start(project, "claude", "--settings", "own.json", "--session-id", session))
    copy = facts["arguments"][1]
    assert json.loads(project.read(copy))["env"] == {"KEY": "hunter2"}
    assert os.stat(os.path.dirname(copy)).st_mode & 0o077 == 0
    finish(start(project, "claude", "--settings", "own.json"))
    assert not os.path.exists(copy)


def test_an_agent_that_is_not_there_exits_as_a_shell_would(project):
    process = start(project, "--", "no-such-agent")
    assert "could not be run" in process.communicate()[1]
    assert process.returncode == 127


def test_only_a_few_are_withheld_never_a_guard_rail_and_no_coin_depends_on_another(repo):
    for number in range(8):
        repo.write(f".claude/rules/{number}.md", f"Do thing {number}.\n")
    repo.write(".claude/rules/mixed.md", "Be brief.\n\nAnd never force-push.\n")
    repo.write(".claude/rules/mail.md", "Be brief.\n\nDon’t email real customers.\n")
    repo.write(".claude/rules/mine.md", "Call me Al.\n").write(".gitignore", "mine.md\n")
    repo.write(".claude/rules/kept.md", "Use tabs.\n")
    index = load_index(
        str(repo.configure('protected = ["*/kept.md"]\nrecorder.epsilon = 0.5').root)
    )
    runs = [flip(index, [], lambda _: True, f"session {number}") for number in range(4000)]
    assert {len(run["rates"]) for run in runs} == {3}
    assert {path for run in runs for path in run["rates"]} == {
        f".claude/rules/{number}.md" for number in range(8)
    }
    first = ".claude/rules/0.md"
    for arm in (True, False):
        some = [run for run in runs if first in run["rates"] and (first in run["withheld"]) == arm]
        others = sum(len(set(run["withheld"]) - {first}) for run in some) / len(some)
        assert others == pytest.approx(1, abs=0.08)


def excluded(project, *arguments):
    facts, _ = finish(start(project, "--", "claude", *arguments))
    return str(json.loads(facts["arguments"][1]).get("claudeMdExcludes"))


def test_a_rule_that_has_become_a_guard_rail_is_shown_on_a_resume(project):
    session = session_withholding(project, IMPORT)
    memory = Memory()
    memory.run = flip(load_index(str(project.root)), [], lambda _: True, session)
    remember(str(project.root), session, memory)
    assert IMPORT in excluded(project, "--resume", session)
    project.write(IMPORT, "Never amend a commit.\n")
    assert IMPORT not in excluded(project, "--resume", session)


def test_a_rule_whose_text_also_loads_from_elsewhere_is_not_withheld(project):
    session = session_withholding(project, IMPORT)
    assert IMPORT in excluded(project, "--session-id", session)
    project.write("CLAUDE.md", project.read(IMPORT), append=True)
    assert IMPORT not in excluded(project, "--session-id", session)
