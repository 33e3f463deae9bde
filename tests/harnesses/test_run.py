"""`lifecycle run` in the real Claude Code. What the log says is checked in the model's requests."""

import json

import pytest

from tests.support.agents import CLAUDE
from tests.support.judge_command import MARKS
from tests.support.natives import (
    IMPORT,
    PLAIN,
    SCOPED,
    SKILL,
    SKILL_BODY,
    WORDS,
    session_withholding,
    with_natives,
)
from tests.support.repo import Repo
from tests.support.sessions import rates

SUBAGENT = {
    "prompt": "SUBAGENT",
    "description": "d",
    "subagent_type": "general-purpose",
    "run_in_background": False,
}


@pytest.fixture
def project(tmp_path, machine):
    repo = with_natives(Repo(tmp_path / "the [new] repo"))
    repo.run("init")
    repo.replace("config.toml", "sync = true", "sync = false\nmax_withheld_rules = 4")
    return repo.commit()


def read(path):
    return [("Read", {"file_path": str(path)})]


def start(machine, project, session, *options, text="Go", folder=None, **script):
    arguments = ["--session-id", session, *options, "-p", text]
    return machine.claude(folder or project.root, *arguments, script=script, by_run=True)


def seen_in(run):
    return {path for path, words in WORDS.items() if any(words in r["text"] for r in run.requests)}


def logged(project, session="last"):
    story = project.json("session", session)
    return set(story["kept"]), set(story["withheld"])


def leaked(project, session):
    matches = project.json("session", session)["matches"]
    return {match["path"] for match in matches if match["shown"] and not match["kept"]}


@pytest.mark.parametrize("withheld", [set(), {PLAIN, SKILL}, {SCOPED, IMPORT}])
def test_what_the_log_calls_withheld_is_in_no_request_and_the_rest_is(project, machine, withheld):
    session = session_withholding(project, *withheld)
    source = read(project.root / "src/app.py")
    run = start(machine, project, session, main=[source, [("Agent", SUBAGENT)]], SUBAGENT=[source])
    assert len(run.sent("SUBAGENT")) == 2
    assert logged(project, session) == (WORDS.keys() - withheld, withheld)
    assert seen_in(run) == WORDS.keys() - withheld
    assert leaked(project, session) == set()
    assert project.git("status", "--porcelain") == ""


@pytest.mark.parametrize(
    ("command", "loads"), [("head -1 src/app.py", True), ("wc src/app.py", False)]
)
def test_a_rule_with_paths_counts_only_where_it_loads(project, machine, command, loads):
    session = session_withholding(project)
    run = start(machine, project, session, main=[[("Bash", {"command": command})]])
    assert (SCOPED in seen_in(run), SCOPED in logged(project)[0]) == (loads, loads)


@pytest.mark.parametrize("how", ["--resume", "--continue", "--fork-session"])
def test_the_same_ones_are_withheld_on_resume(project, machine, how):
    session = session_withholding(project, PLAIN, IMPORT, SKILL)
    start(machine, project, session)
    options = {"--resume": [how, session], "--continue": [how]}.get(how, ["-r", session, how])
    again = machine.claude(project.root, *options, "-p", "Go on", by_run=True)
    assert "Go on" in again.sent()[0]
    assert seen_in(again) == set()
    assert logged(project) == (set(), {PLAIN, IMPORT, SKILL})


def test_a_fork_under_run_has_no_coin_for_a_lesson_that_it_may_have_inherited(project, machine):
    session = session_withholding(project.lesson("lock").commit())
    start(machine, project, session)
    options = ["--resume", session, "--fork-session", "-p", "lock went wrong"]
    machine.claude(project.root, *options, by_run=True)
    assert rates(project, "last")["lock"] == 0


def test_a_session_that_was_not_started_by_run_has_everything_and_no_coin(project, machine):
    session = session_withholding(project, PLAIN, IMPORT, SKILL)
    plain = machine.claude(project.root, "--session-id", session, "-p", "Go")
    again = machine.claude(project.root, "--resume", session, "-p", "Go on", by_run=True)
    assert seen_in(plain) == seen_in(again) == {PLAIN, IMPORT, SKILL}
    assert logged(project, session) == (set(), set())


def test_an_agent_that_the_agent_starts_takes_no_coin_from_it(project, machine):
    outer, inner = session_withholding(project, PLAIN), session_withholding(project, PLAIN, skip=1)
    command = f"'{CLAUDE}' --session-id {inner} -p NESTED$(echo JOB) </dev/null"
    run = start(machine, project, outer, main=[[("Bash", {"command": command})]], NESTEDJOB=["Ok"])
    assert WORDS[PLAIN] in run.sent("NESTEDJOB")[0]
    assert logged(project, inner) == (set(), set())


def test_a_resume_without_run_is_logged_as_a_leak(project, machine):
    session = session_withholding(project, PLAIN, SKILL)
    start(machine, project, session)
    again = machine.claude(project.root, "--resume", session, "-p", "Go on")
    assert leaked(project, session) == seen_in(again) & {PLAIN, SKILL} != set()


def test_a_person_can_still_call_a_withheld_skill_and_reading_a_rule_is_a_leak(project, machine):
    session = session_withholding(project, PLAIN, IMPORT, SKILL)
    run = start(machine, project, session, text="/changelog", main=[read(project.root / IMPORT)])
    assert SKILL_BODY in run.sent()[0]
    assert leaked(project, session) == {SKILL, IMPORT}


def test_an_agent_that_runs_a_withheld_rules_command_unasked_is_no_leak(project, machine):
    command = "echo checking all of the names in the project"
    project.write(PLAIN, f"```sh\n{command}\n```\n", append=True)
    session = session_withholding(project, PLAIN)
    start(machine, project, session, main=[[("Bash", {"command": command})]])
    assert (logged(project)[1], leaked(project, session)) == ({PLAIN}, set())


def test_sessions_of_one_process_share_their_coins_and_the_log_says_so(project, machine):
    session = session_withholding(project, PLAIN)
    turns = [
        {"type": "user", "message": {"role": "user", "content": text}}
        for text in ("One", "/clear", "Two")
    ]
    options = ["-p", "--input-format=stream-json", "--output-format=stream-json", "--verbose"]
    run = machine.claude(
        project.root,
        *["--session-id", session, *options],
        by_run=True,
        stdin="".join(json.dumps(turn) + "\n" for turn in turns),
    )
    assert run.copies(WORDS[PLAIN]) == [0, 0]
    lines = [line for line in project.unsynced() if line["withheld"]]
    assert len({line["session_id"] for line in lines}) == 2
    assert len({line["run"] for line in lines}) == 1


@pytest.mark.parametrize("place", ["worktree", "subfolder"])
def test_it_holds_in_a_worktree_and_a_subfolder(project, machine, place):
    session = session_withholding(project, PLAIN, SKILL)
    if place == "worktree":
        run = start(machine, project, session, "--worktree", "side")
    else:
        run = start(machine, project, session, folder=project.root / "src")
    kept, withheld = logged(project, session)
    assert (withheld, kept) == ({PLAIN, SKILL}, seen_in(run))


@pytest.mark.parametrize("form", ["inline", "file"])
def test_the_users_own_settings_pass_through(project, machine, form):
    hook = {"hooks": [{"type": "command", "command": "echo mine-$COLOUR"}]}
    settings = {
        "env": {"COLOUR": "teal"},
        "claudeMdExcludes": ["**/commits.md"],
        "hooks": {"SessionStart": [hook]},
    }
    given = json.dumps(settings)
    if form == "file":
        given = str(Repo(machine.home, init=False).write("own.json", given).root / "own.json")
    session = session_withholding(project, PLAIN)
    run = start(machine, project, session, "--settings", given)
    assert "mine-teal" in run.sent()[0]
    assert seen_in(run) == {SKILL}
    assert logged(project, session) == ({SKILL}, {PLAIN})


def test_it_needs_no_init(tmp_path, machine):
    repo = with_natives(Repo(tmp_path / "repo")).commit()
    session = session_withholding(repo, PLAIN)
    assert seen_in(start(machine, repo, session)) == {IMPORT, SKILL}
    assert logged(repo, session) == ({IMPORT, SKILL}, {PLAIN})
    assert repo.git("status", "--porcelain") == ""


def test_a_linked_rule_and_a_linked_folder_of_skills_are_withheld(project, machine):
    project.git("mv", ".claude/skills", "shared-skills")
    project.git("mv", PLAIN, "names.md")
    (project.root / ".claude/skills").symlink_to("../shared-skills")
    (project.root / PLAIN).symlink_to("../../../names.md")
    session = session_withholding(project.commit(), PLAIN, SKILL)
    assert seen_in(start(machine, project, session)) == {IMPORT}
    assert logged(project, session) == ({IMPORT}, {PLAIN, SKILL})


def test_a_rule_whose_text_loads_from_elsewhere_too_has_no_coin(project, machine):
    session = session_withholding(project, PLAIN)
    project.write("CLAUDE.md", project.read(PLAIN), append=True)
    start(machine, project, session)
    assert logged(project, session)[1] == set()


def test_the_judge_cannot_tell_whether_the_agent_had_a_skill(project, machine):
    (machine.home / "bin/claude").symlink_to(CLAUDE)
    machine.lifecycle(project.root, "init")
    checks = {"checks": [{"rule": rule, "relevant": True, "followed": True} for rule in (1, 2, 3)]}
    answers = [json.dumps(MARKS), json.dumps(checks)]
    work = [("Bash", {"command": "echo entry"})]
    with_it = start(
        machine,
        project,
        session_withholding(project),
        main=[[("Skill", {"skill": "changelog"})], work],
        judge=answers,
    )
    session = session_withholding(project, SKILL, PLAIN)
    without_it = start(machine, project, session, main=[work], judge=answers)
    assert SKILL_BODY in with_it.sent()[-1]

    def last_messages(run):
        return [json.loads(request)["messages"][0]["content"][-1] for request in run.sent("judge")]

    assert last_messages(with_it) == last_messages(without_it)
    assert with_it.copies(SKILL_BODY, "judge") == [0, 1]
    assert set(project.json("session", session)["checks"]) == {PLAIN, IMPORT, SKILL}
