import json
import os
import shutil
import sys

import pytest

from lifecycle.workspace.config import load_config
from tests.support.repo import Plant

SETTINGS, ACTION = ".claude/settings.json", "--action=example/lesson-lifecycle@main"
CONTRIB = {
    "type": "command",
    "command": "python3 $CLAUDE_PROJECT_DIR/.claude/hooks/match-lessons.py",
}
THEIRS = {"type": "command", "command": "./audit.sh"}


@pytest.fixture(autouse=True)
def on_path(monkeypatch):
    monkeypatch.setenv("PATH", f"{os.path.dirname(sys.executable)}:{os.environ['PATH']}")


def commands(repo):
    hooks = json.loads(repo.read(SETTINGS).lstrip("\ufeff"))["hooks"]
    return {
        event: [
            hook["command"]
            .split("/")[-1]
            .replace("null && lifecycle hook || true", "lifecycle hook")
            for group in groups
            for hook in group["hooks"]
        ]
        for event, groups in hooks.items()
    }


def test_init_merges_says_what_is_withheld_and_is_safe_to_repeat(repo):
    existing = {"model": "é", "hooks": {"PreToolUse": [{"matcher": "Bash", "hooks": [THEIRS]}]}}
    repo.write(SETTINGS, "\ufeff" + json.dumps(existing, indent=4).replace("\n", "\r\n")).write(
        "config.toml", 'title = "Blog"'
    )
    said = repo.lesson("guard", front="target_grade: harm\n").says("init", ACTION)
    assert "withheld from 50% of sessions" in said
    assert "never withheld: `lessons/guard.md`" in said
    assert commands(repo)["PreToolUse"] == ["audit.sh", "lifecycle hook"]
    assert '\r\n    "model": "\\u00e9"' in repo.read(
        SETTINGS
    ) or '\r\n    "model": "é"' in repo.read(SETTINGS)
    assert repo.read("config.toml").startswith('title = "Blog"\n\n[lifecycle]')
    assert "nothing changed" in repo.commit().says("init")
    assert repo.git("status", "--porcelain") == ""


def test_init_keeps_or_replaces_gptme_contribs_hook_and_says_what_follows(repo):
    repo.write(
        SETTINGS, json.dumps({"hooks": {"UserPromptSubmit": [{"hooks": [CONTRIB, THEIRS]}]}})
    )
    assert "we show the guard rails beside it" in repo.says("init")
    assert repo.read("state/lesson-policy/manifest.yaml") == "version: 1\nroot: ../..\n"
    assert commands(repo)["UserPromptSubmit"] == ["match-lessons.py", "audit.sh", "lifecycle hook"]
    assert "nothing changed" in repo.says("init")
    assert "also matched by description" in repo.says("init", "--replace")
    assert commands(repo)["UserPromptSubmit"] == ["audit.sh", "lifecycle hook"]


@pytest.mark.parametrize(
    ("command", "rest"),
    [
        ("./guard.sh && python3 match-lessons.py", ["guard.sh"]),
        ("python3 match-lessons.py 2>/dev/null || true", []),
        ("python3 match-lessons.py && ./guard.sh", None),
        ("./guard.sh | python3 match-lessons.py", None),
    ],
)
def test_replace_touches_only_the_injector(repo, command, rest):
    settings = json.dumps({"hooks": {"Stop": [{"hooks": [CONTRIB | {"command": command}]}]}})
    said = repo.write(SETTINGS, settings).says("init", "--replace", code=int(rest is None))
    if rest is None:
        assert "part of a longer command" in said
        assert repo.read(SETTINGS) == settings
    else:
        assert commands(repo)["Stop"] == rest


def test_init_leaves_gitignore_alone_and_keeps_local_settings_out_of_git(repo):
    repo.write(".gitignore", "state/*\n!state/tasks/\n").commit().run("init")
    changed = repo.git("status", "--porcelain", "--untracked-files").split()[1::2]
    assert changed == [SETTINGS, ".github/workflows/lesson-lifecycle.yml", "config.toml"]


@pytest.mark.parametrize(
    "config",
    [
        "[lifecycle]\nprotected = []",
        "\ufeff[lifecycle.recorder] # mine\r\nepsilon = 0.3\r\n",
        "[lifecycle]\nrecorder.epsilon = 0.3\n",
        "[lifecycle]\nrecorder = {epsilon = 0.3}\n",
    ],
)
def test_init_turns_syncing_on_in_any_config_and_says_so(repo, config):
    assert "pushed to the branch `lesson-logs`" in repo.write("config.toml", config).says("init")
    recorder = load_config(str(repo.root)).recorder
    assert (recorder.sync, recorder.epsilon) == (True, 0.3 if "0.3" in config else 0.2)


def test_init_respects_a_no_to_syncing(repo):
    assert "`recorder.sync` is off" in repo.configure("recorder.sync = false").says("init")


def test_init_moves_the_action_to_another_commit(repo):
    repo.run("init", ACTION)
    repo.run("init", "--action=example/lesson-lifecycle@newer")
    assert "uses: example/lesson-lifecycle@newer\n" in repo.read(
        ".github/workflows/lesson-lifecycle.yml"
    )


def test_an_ignored_config_is_named(repo):
    assert "git ignores `config.toml`" in repo.write(".gitignore", "config.toml\n").says("init")
    assert "git ignores `config.toml`" in repo.says("doctor", code=1)


def test_init_changes_nothing_on_a_dry_run_or_with_broken_settings(repo):
    assert "Would change 4 files" in repo.says("init", "--dry-run")
    assert f"`{SETTINGS}:2`" in repo.write(SETTINGS, '{\n"a": }').says("init", code=1)
    null = {"hooks": {"Stop": [{"hooks": [{"command": None}]}]}}
    assert "does not have the shape" in repo.write(SETTINGS, json.dumps(null)).says("init", code=1)
    assert repo.git("status", "--porcelain") == "?? .claude/"
    assert not (repo.root / ".git/lifecycle").exists()


def test_doctor_leads_from_nothing_to_health(repo, origin):
    repo.configure('recorder.judge = "none"')  # there may be no agent to take for one
    assert "Run `lifecycle init`" in repo.says("doctor", code=1)
    repo.run("init")
    assert "--action OWNER/REPO@COMMIT" in repo.says("doctor")
    repo.run("init", ACTION)
    repo.simulate(50, Plant("lock"), form="ours").run("grade", "s", "1")
    assert "no remote named `origin`" in repo.says("doctor")
    repo.git("remote", "add", "origin", repo.root / "absent")
    assert "1 row of logs have not reached `origin`" in repo.says("doctor")
    repo.run("sync", code=1)
    assert "The last sync failed" in repo.says("doctor", code=1)
    repo.git("remote", "set-url", "origin", origin.root)
    repo.run("on")
    repo.run("sync")
    assert {line.split()[0] for line in repo.run("doctor").output.splitlines()} == {"ok"}


def test_doctor_checks_the_agents_in_use_and_only_those(repo, tmp_path, monkeypatch):
    def agents():
        links = [line.split()[1] for line in repo.run("doctor", code=None).output.splitlines()]
        return [link for link in links if link in ("claude-code", "gptme")]

    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/git").symlink_to(shutil.which("git"))
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    repo.run("init")
    assert agents() == ["claude-code"]
    repo.write("gptme.toml", "")
    # This Python is outside our environment.
    (tmp_path / "bin/gptme").write_text(f"#!{os.path.realpath(sys.executable)}\n")
    (tmp_path / "bin/gptme").chmod(0o755)
    assert agents() == ["gptme"]
    assert "cannot load the plugin" in repo.says("doctor", code=1)


def test_doctor_names_the_lessons_that_only_gptme_contribs_hook_finds(repo):
    lessons = [
        {"path": "lessons/lock.md", "matched_by": ["bm25:9.1"]},
        {"path": "lessons/port.md", "matched_by": ["x"]},
    ]
    repo.write_rows(
        "state/lesson-trajectories/a.jsonl", [{"ts": 1, "session_id": "s", "lessons": lessons}]
    )
    assert " `lessons/lock.md` fired mostly by" in repo.lesson("lock").lesson("port").says(
        "doctor", code=1
    )


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("\ufeff---\nmatch: {keywords: [a b c]}\n---\n", "a.md:1` starts with a BOM"),
        ("---\nmatch:\n  keywords: [a\n---\n", "a.md:4` is not valid YAML"),
        ("---\nmatch:\n  keywords:\n---\n", "crashes gptme-contrib's hook"),
        ("---\nmatch:\n  Keywords: [a b c]\n---\n", "a.md:3`: gptme ignores the key `Keywords`"),
        (
            "---\nmatch:\n  keywords:\n  - error: failed\n---\n",
            "a.md:4`: gptme ignores the keyword",
        ),
        ("---\nnote: a --- b\n---\n", "a.md:2` has `---` inside"),
        ("---\nstatus: Active\n---\n", "Write `active`"),
        ("\n---\nstatus: active\n---\n", "sees no frontmatter"),
        ('---\nmatch: {keywords: [a b c, A B C, "*"], patterns: ["("]}\n---\n', "listed twice"),
    ],
)
def test_lint_names_the_mistake(repo, text, named):
    repo.write("lessons/a.md", text).lesson("fine")
    assert named in repo.says("lint", code=1)
    assert "no mistakes" in repo.says("lint", repo.root / "lessons/fine.md")


CODEX_HOOKS = ".codex/hooks.json"
COPILOT_HOOKS = ".github/hooks/lesson-lifecycle.json"


@pytest.fixture
def other_agents(tmp_path, monkeypatch):
    """Files of their names on PATH, which `init` only looks for."""
    (tmp_path / "agents").mkdir()
    for name in ("codex", "copilot"):
        (tmp_path / "agents" / name).touch(mode=0o755)
    monkeypatch.setenv("PATH", f"{tmp_path / 'agents'}:{os.environ['PATH']}")


def test_init_sets_up_no_agent_that_is_not_in_use(repo):
    repo.run("init")
    assert (repo.root / SETTINGS).exists()
    assert not any((repo.root / path).exists() for path in (CODEX_HOOKS, COPILOT_HOOKS))


@pytest.mark.usefixtures("other_agents")
def test_the_owners_codex_hooks_keep_their_positions_and_init_is_safe_to_repeat(repo):
    theirs = {"hooks": {"PostToolUse": [{"hooks": [THEIRS]}]}}
    repo.write(CODEX_HOOKS, json.dumps(theirs, indent=4).replace("\n", "\r\n"))
    said = repo.says("init")
    assert "use `/hooks`" in said
    assert "a folder that you have trusted" in said
    text = (repo.root / CODEX_HOOKS).read_bytes().decode()
    first, second = json.loads(text)["hooks"]["PostToolUse"]
    assert first == {"hooks": [THEIRS]}
    assert "lifecycle hook --agent codex" in second["hooks"][0]["command"]
    assert text.startswith('{\r\n    "hooks"')
    repo.commit().run("init")
    assert repo.git("status", "--porcelain") == ""


@pytest.mark.usefixtures("other_agents")
def test_broken_hooks_of_other_agents_are_named(repo):
    repo.write(CODEX_HOOKS, '{\n"hooks": [,]}')
    assert f"`{CODEX_HOOKS}:2` is not valid JSON" in repo.says("init", code=1)
    repo.write(CODEX_HOOKS, "{}").run("init")
    repo.replace(COPILOT_HOOKS, "PreCompact", "Precompact")
    assert "lacks some of our hooks" in repo.says("doctor", code=1)


def test_plugins_that_are_no_list_leave_the_recorder_out(repo):
    repo.write(".github/gptme.toml", "[plugins]\nenabled = 3\n").run("init")
    (repo.root / SETTINGS).unlink()
    (repo.root / ".claude/settings.local.json").unlink()
    assert "leaves the recorder out" in repo.says("doctor", code=1)
