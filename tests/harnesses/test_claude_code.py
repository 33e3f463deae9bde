"""The real Claude Code against a scripted model.

What the log says is checked in the requests that the model got.
"""

import json
import shutil
import sys
import uuid

import pytest

from tests.support.agents import MODEL, Machine
from tests.support.hooked import says
from tests.support.model import CONTEXT_IS_FULL
from tests.support.repo import lesson_text
from tests.support.sessions import RATE, arms, rates, rule_of, session_where

LOCK, PORT, DISK = map(rule_of, ("lock", "port", "disk"))


@pytest.fixture
def project(repo):
    repo.lesson("lock").lesson("port").lesson("disk").write("sub/notes.txt", "hello\n").run("init")
    repo.replace("config.toml", "epsilon = 0.5", f"epsilon = {RATE}")
    return repo.replace("config.toml", "sync = true", "sync = false").commit()


def bash(command):
    return ("Bash", {"command": command})


def subagent(text):
    return (
        "Agent",
        {
            "prompt": text,
            "description": "d",
            "subagent_type": "general-purpose",
            "run_in_background": False,
        },
    )


def start(machine, folder, session, text, **script):
    return machine.claude(folder, "--session-id", session, "-p", text, script=script)


def test_a_kept_lesson_arrives_once_and_a_withheld_one_never(project, machine):
    session = session_where(kept=["lock"], withheld=["port"])
    both = [bash(f"{says('lock')}; {says('port')}")]
    run = start(
        machine, project.root, session, "lock went wrong, port went wrong", main=[both, both]
    )
    assert (run.copies(LOCK), run.copies(PORT)) == ([1, 1, 1], [0, 0, 0])
    resumed = machine.claude(
        project.root, "--resume", session, "-p", "lock went wrong, port went wrong"
    )
    assert (resumed.copies(LOCK), resumed.copies(PORT)) == ([1], [0])
    assert arms(project, session) == [["lock"], ["port"]]
    assert project.git("status", "--porcelain") == ""


@pytest.mark.parametrize(
    "command",
    [
        says("lock"),
        f"{says('lock')} >&2; false",
        f"seq 4000; {says('lock')}",
        f"seq 4000; {says('lock')}; false",
        f"seq 200000; {says('lock')}",
    ],
    ids=["result", "failure", "long result", "long failure", "result saved to a file"],
)
def test_a_lesson_is_in_the_request_right_after_the_result(project, machine, command):
    session = session_where(kept=["lock"])
    assert start(machine, project.root, session, "Go", main=[[bash(command)]]).copies(LOCK) == [
        0,
        1,
    ]
    assert rates(project, session) == {"lock": 0.2}


def test_each_parallel_call_brings_its_lesson(project, machine):
    session = session_where(kept=["lock", "port", "disk"])
    calls = [
        bash(says("lock")),
        bash(f"{says('port')}; false"),
        bash(says("disk")),
        bash(says("lock")),
    ]
    run = start(machine, project.root, session, "Go", main=[calls])
    assert [run.copies(rule) for rule in (LOCK, PORT, DISK)] == [[0, 1]] * 3


def test_what_an_edit_writes_matches_and_what_it_replaces_does_not(project, machine):
    session = session_where(kept=["lock", "port", "disk"])
    path = str(project.write("a.txt", "first\ndisk went wrong\n").root / "a.txt")
    script = [
        [("Write", {"file_path": str(project.root / "new.txt"), "content": "lock went wrong"})],
        [("Read", {"file_path": path, "limit": 1})],
        [
            (
                "Edit",
                {
                    "file_path": path,
                    "old_string": "disk went wrong",
                    "new_string": "port went wrong",
                },
            )
        ],
    ]
    run = start(machine, project.root, session, "Go", main=script)
    assert (run.copies(LOCK), run.copies(PORT), run.copies(DISK)) == (
        [0, 1, 1, 1],
        [0, 0, 0, 1],
        [0, 0, 0, 0],
    )


def test_a_malformed_call_brings_its_lesson(project, machine):
    project.lesson("lock", ["file does not exist"])
    edit = (
        "Edit",
        {"file_path": str(project.root / "absent.txt"), "old_string": "a", "new_string": "b"},
    )
    assert start(machine, project.root, session_where(kept=["lock"]), "Go", main=[[edit]]).copies(
        LOCK
    ) == [0, 1]


def test_the_harnesss_own_text_matches_nothing(project, machine):
    project.lesson(
        "lock",
        ["requested permissions", "task-notification", "has been updated", "created successfully"],
    )
    session = session_where(kept=["lock"])
    in_background = ("Agent", subagent("SUBAGENT")[1] | {"run_in_background": True})
    write = ("Write", {"file_path": str(project.root / "new.txt"), "content": "x"})
    refused = ("WebSearch", {"query": "anything"})
    run = start(
        machine,
        project.root,
        session,
        "Go",
        main=[[refused, write, in_background]],
        SUBAGENT=["Finished."],
    )
    assert all(
        words in run.sent()[-1]
        for words in ("requested permissions", "<task-notification>", "created succ")
    )
    assert not any(run.copies(LOCK))
    assert arms(project, session) == [[], []]


def test_each_subagent_gets_a_kept_lesson_under_the_sessions_one_coin(project, machine):
    session = session_where(kept=["lock", "disk"], withheld=["port"])
    both = [bash(f"{says('lock')}; {says('port')}")]
    run = start(
        machine,
        project.root,
        session,
        "lock went wrong",
        main=[[subagent("ALDER: disk went wrong, port went wrong")], [subagent("BIRCH")]],
        ALDER=[both, both],
        BIRCH=[both],
    )
    assert (run.copies(LOCK, "ALDER"), run.copies(LOCK, "BIRCH"), run.copies(LOCK)) == (
        [0, 1, 1],
        [0, 1],
        [1, 1, 1],
    )
    assert (run.copies(DISK, "ALDER"), run.copies(DISK, "BIRCH")) == ([1, 1, 1], [0, 0])
    assert not any(PORT in request["text"] for request in run.requests)
    assert arms(project, session) == [["disk", "lock"], ["port"]]


def test_subagents_that_start_together_have_their_lessons_from_the_first_request(project, machine):
    calls = [subagent("ALDER: lock went wrong"), subagent("BIRCH: port went wrong")]
    run = start(
        machine,
        project.root,
        session_where(kept=["lock", "port"]),
        "Go",
        main=[calls],
        ALDER=[],
        BIRCH=[],
    )
    assert (run.copies(LOCK, "ALDER"), run.copies(PORT, "BIRCH")) == ([1], [1])


def test_kept_lessons_come_back_after_compaction(project, machine):
    session = session_where(kept=["lock"], withheld=["port"])
    start(machine, project.root, session, "lock went wrong, port went wrong", main=[[bash("true")]])
    machine.claude(project.root, "--resume", session, "-p", "/compact")
    run = machine.claude(project.root, "--resume", session, "-p", "Go on")
    assert (run.copies("Earlier work"), run.copies(LOCK), run.copies(PORT)) == ([1], [1], [0])


def test_a_subagent_that_compacts_gets_its_own_lessons_back(project, machine):
    steps = [[bash(says("port"))], [bash("true")], CONTEXT_IS_FULL]
    session = session_where(kept=["lock", "port"])
    run = start(
        machine,
        project.root,
        session,
        "lock went wrong",
        main=[[subagent("SUBAGENT")]],
        SUBAGENT=steps,
    )
    assert run.copies("Earlier work", "SUBAGENT") == [0, 0, 0, 1]
    assert (run.copies(PORT, "SUBAGENT"), run.copies(LOCK, "SUBAGENT")) == (
        [0, 1, 1, 1],
        [0, 0, 0, 0],
    )


@pytest.mark.parametrize("names_parent", [True, False])
def test_a_fork_never_calls_withheld_what_it_inherited(project, machine, names_parent):
    parent = session_where(kept=["lock"])
    fork = session_where(withheld=["lock", "disk"])
    start(machine, project.root, parent, "lock went wrong")
    source = ["--resume", parent] if names_parent else ["--continue"]
    text = "lock went wrong, disk went wrong"
    run = machine.claude(project.root, *source, "--fork-session", "--session-id", fork, "-p", text)
    assert (run.copies(LOCK), run.copies(DISK)) == ([1 if names_parent else 2], [1])
    assert rates(project, fork) == {"lock": 0, "disk": 0}


def test_a_lesson_that_is_too_long_arrives_with_its_rule_and_lint_says_so(project, machine):
    project.write(
        "lessons/lock.md", lesson_text("lock").replace("## Rule", "Preamble. " * 1200 + "\n## Rule")
    )
    session = session_where(kept=["lock", "port"])
    run = start(machine, project.root, session, "lock went wrong, port went wrong")
    assert (run.copies(LOCK), run.copies(PORT), run.copies("Preamble")) == ([1], [1], [0])
    assert "`lessons/lock.md` is too long for Claude Code" in project.says("lint")


@pytest.mark.parametrize("steps", [[], [[bash("true")]]], ids=["no tool", "a tool"])
def test_the_model_is_logged(project, machine, steps):
    session = session_where()
    start(machine, project.root, session, "Go", main=steps)
    story = project.json("session", session)
    assert (story["harness"], story["model"]) == ("claude-code", MODEL)


@pytest.mark.parametrize(
    "place", ["subfolder", "worktree", "subfolder of a worktree", "its own worktree"]
)
def test_it_records_wherever_in_the_repository_it_starts(project, machine, tmp_path, place):
    project.git("worktree", "add", "--quiet", tmp_path / "tree")
    folders = {
        "subfolder": project.root / "sub",
        "worktree": tmp_path / "tree",
        "its own worktree": project.root,
    }
    options = ["--worktree", "task"] if place == "its own worktree" else []
    session = session_where(kept=["lock"], withheld=["port"])
    folder = folders.get(place, tmp_path / "tree/sub")
    run = machine.claude(
        folder, *options, "--session-id", session, "-p", "lock went wrong, port went wrong"
    )
    shutil.rmtree(tmp_path / "tree")
    assert run.copies(LOCK) == [1]
    assert arms(project, session) == [["lock"], ["port"]]


def test_the_two_settings_files_run_the_hook_once(project, machine):
    for letter in "abcdefgh":
        project.lesson(letter, ["shared sign"])
    session = session_where()
    start(machine, project.root, session, "shared sign")
    assert len(rates(project, session)) == 5


def test_a_file_that_claude_code_loads_by_itself_has_no_coin(project, machine):
    project.write("CLAUDE.md", "See @lessons/lock.md.\n").lesson("rule", folder=".claude/rules")
    project.replace(
        "config.toml", "protected", 'lesson_dirs = ["lessons", ".claude/rules"]\nprotected'
    )
    (machine.home / ".claude/rules").mkdir(parents=True)
    shutil.copy(project.root / "lessons/port.md", machine.home / ".claude/rules/mine.md")
    session = session_where(withheld=["lock", "port", "rule", "disk"])
    text = "lock went wrong, port went wrong, rule went wrong, disk went wrong"
    run = start(machine, project.root, session, text)
    assert [rule in run.sent()[0] for rule in (LOCK, PORT, rule_of("rule"), DISK)] == [
        True,
        True,
        True,
        False,
    ]
    assert rates(project, session) == {"lock": 0, "port": 0, "rule": 0, "disk": 0.2}


def test_guard_rails_pass_the_coin_the_caps_and_the_room(project, machine):
    names = [f"guard-{letter}" for letter in "abcdefgh"]
    for name in names:
        project.lesson(
            name,
            ["shared sign"],
            rule=f"Never print the secrets of {name}.",
            detection="Long. " * 500,
        )
    run = start(machine, project.root, session_where(withheld=names[:3]), "shared sign")
    assert [run.copies(f"secrets of {name}.") for name in names] == [[1]] * len(names)


# It stands in for gptme-contrib's hook, and logs in its form. It withholds all whenever dropout is
# on.
INJECTOR = """
import json, os, sys, time
event = json.load(sys.stdin)
if "LESSON_DROPOUT_EPSILON" in os.environ:
    names = ("guard", "loose-guard", "lock")
    withheld = [{"path": os.path.abspath(f"lessons/{name}.md")} for name in names]
    session = event["session_id"]
    line = {"ts": time.time(), "session_id": session, "epsilon": 0.2, "withheld": withheld}
    os.makedirs("state/lesson-dropout", exist_ok=True)
    with open(f"state/lesson-dropout/{event['session_id']}.jsonl", "a") as log:
        print(json.dumps(line), file=log)
"""


@pytest.fixture
def beside_contrib(repo):
    hook = {"type": "command", "command": f"{sys.executable} match-lessons.py"}
    repo.write(
        ".claude/settings.json", json.dumps({"hooks": {"UserPromptSubmit": [{"hooks": [hook]}]}})
    )
    repo.write("match-lessons.py", INJECTOR).lesson("lock").lesson(
        "guard", rule="Never commit a password."
    )
    repo.lesson("loose-guard", rule="Ask before you deploy.").run("init")
    return repo.replace("config.toml", "sync = true", "sync = false")


def test_guard_rails_are_shown_beside_gptme_contribs_hook(beside_contrib, machine):
    session = session_where(kept=["lock"])
    run = start(
        machine,
        beside_contrib.root,
        session,
        "guard went wrong, lock went wrong",
        main=[[bash("true")]],
    )
    assert (run.copies("Never commit a password"), run.copies(LOCK)) == ([1, 1], [0, 0])
    assert run.copies("Ask before you deploy")[-1] == 1
    assert arms(beside_contrib, session) == [["guard", "loose-guard"], ["lock"]]
    assert rates(beside_contrib, session) == {"guard": 0, "loose-guard": 0, "lock": 0.2}


@pytest.mark.usefixtures("machine")
def test_gptme_contribs_hook_withholds_nothing_where_we_are_not_installed(beside_contrib, tmp_path):
    start(
        Machine(tmp_path / "teammate", has_lifecycle=False),
        beside_contrib.root,
        session_where(),
        "guard went wrong",
    )
    assert not (beside_contrib.root / "state/lesson-dropout").exists()


@pytest.mark.usefixtures("machine")
def test_a_teammate_without_lifecycle_gets_no_error(project, tmp_path):
    teammate = Machine(tmp_path / "teammate", has_lifecycle=False)
    options = [
        "--output-format",
        "stream-json",
        "--verbose",
        "--include-hook-events",
        "-p",
        "lock went wrong",
    ]
    run = teammate.claude(project.root, *options, script={"main": [[bash("seq 6000; touch ran")]]})
    rows = [json.loads(line) for line in run.output.splitlines()]
    hooks = [row for row in rows if row.get("subtype") == "hook_response"]
    assert {(hook["outcome"], hook["stderr"]) for hook in hooks} == {("success", "")}
    assert (project.root / "ran").exists()


@pytest.mark.parametrize("has_lifecycle", [True, False])
@pytest.mark.usefixtures("machine")
def test_copilot_runs_its_tools_and_is_not_logged_as_claude_code(project, tmp_path, has_lifecycle):
    teammate = Machine(tmp_path / "teammate", has_lifecycle)
    spy = {"hooks": [{"type": "command", "command": "touch hooks-ran"}]}
    settings = json.loads(project.read(".claude/settings.json"))
    settings["hooks"]["PreToolUse"].append(spy)
    project.write(".claude/settings.json", json.dumps(settings))
    script = {"main": [[("bash", {"command": "touch ran", "description": "lock went wrong"})]]}
    teammate.copilot(project.root, "-p", "lock went wrong", script=script)
    assert (project.root / "hooks-ran").exists()
    assert (project.root / "ran").exists()
    assert project.unsynced() == []
    assert "fault" not in project.says("doctor", code=None)


def test_the_owners_grader_grades_the_session_and_commits_do_not(project, machine):
    commit = [
        bash("git -c user.name=a -c user.email=a@example.invalid commit --allow-empty -m work")
    ]
    ungraded, graded = str(uuid.uuid4()), str(uuid.uuid4())
    start(machine, project.root, ungraded, "Go", main=[commit])
    project.write("config.toml", 'grader = "echo 0.7"\n', append=True).run("on")
    start(machine, project.root, graded, "Go")
    assert [project.json("session", session)["grade"] for session in (ungraded, graded)] == [
        None,
        0.7,
    ]


def test_a_personal_hook_does_not_run_a_strangers_grader(project, machine):
    shutil.move(project.root / ".claude", machine.home / ".claude")
    (project.root / ".git/lifecycle/trusted").unlink()
    project.write("config.toml", 'grader = "touch ran"\n', append=True)
    start(machine, project.root, session_where(), "Go")
    assert not (project.root / "ran").exists()
    assert "Run `lifecycle on`" in project.says("doctor", code=1)
