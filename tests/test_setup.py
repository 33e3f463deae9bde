import json
import os
import sys

import pytest

from tests.support.repo import Plant

SETTINGS, ACTION = ".claude/settings.json", "--action=example/lesson-lifecycle@main"
CONTRIB = {"type": "command", "command": "python3 $CLAUDE_PROJECT_DIR/.claude/hooks/match-lessons.py"}
THEIRS = {"type": "command", "command": "./audit.sh"}


@pytest.fixture(autouse=True)
def on_path(monkeypatch):
    monkeypatch.setenv("PATH", f"{os.path.dirname(sys.executable)}:{os.environ['PATH']}")


def commands(repo):
    hooks = json.loads(repo.read(SETTINGS).lstrip("\ufeff"))["hooks"]
    return {
        event: [hook["command"].split("/")[-1] for group in groups for hook in group["hooks"]]
        for event, groups in hooks.items()
    }


def test_init_merges_says_what_is_withheld_and_is_safe_to_repeat(repo):
    existing = {"model": "é", "hooks": {"PreToolUse": [{"matcher": "Bash", "hooks": [THEIRS]}]}}
    repo.write(SETTINGS, "\ufeff" + json.dumps(existing, indent=4).replace("\n", "\r\n")).write(
        "config.toml", 'title = "Blog"'
    )
    said = repo.lesson("guard", front="target_grade: harm\n").says("init", ACTION)
    assert "withheld from 20% of sessions" in said
    assert "never withheld: `lessons/guard.md`" in said
    assert commands(repo)["PreToolUse"] == ["audit.sh", "lifecycle hook"]
    assert '\r\n    "model": "\\u00e9"' in repo.read(SETTINGS) or '\r\n    "model": "é"' in repo.read(SETTINGS)
    assert repo.read("config.toml").startswith('title = "Blog"\n\n[lifecycle]')
    assert "nothing changed" in repo.commit().says("init")
    assert repo.git("status", "--porcelain") == ""


def test_init_never_leaves_two_injectors(repo):
    repo.write(SETTINGS, json.dumps({"hooks": {"UserPromptSubmit": [{"hooks": [CONTRIB, THEIRS]}]}})).run("init")
    assert commands(repo) == {"UserPromptSubmit": ["match-lessons.py", "audit.sh"], "SessionEnd": ["lifecycle hook"]}
    assert json.loads(repo.read(SETTINGS))["env"] == {"LESSON_DROPOUT_EPSILON": "0.2"}
    repo.run("init", "--replace")
    assert commands(repo)["UserPromptSubmit"] == ["audit.sh", "lifecycle hook"]


@pytest.mark.parametrize("ignore", ["*.jsonl\nstate/sessions/\n", "state/", "/state/*\n", "state/**\n"])
def test_init_unignores_only_our_logs(repo, ignore):
    ours = ["state/lesson-dropout/a.jsonl", "state/lesson-grades/a.jsonl", "state/lesson-policy/manifest.yaml"]
    for path in [*ours, "state/sessions/session-records.jsonl", "state/other.jsonl"]:
        repo.write(path, "")
    repo.write(".gitignore", ignore).run("init")
    assert repo.git("ls-files", "--others", "--exclude-standard", "state").split() == ours
    assert "nothing changed" in repo.says("init")


def test_init_changes_nothing_on_a_dry_run_or_with_broken_settings(repo):
    assert "Would change 3 files" in repo.says("init", "--dry-run")
    assert f"`{SETTINGS}:2`" in repo.write(SETTINGS, '{\n"a": }').says("init", code=1)
    assert repo.git("status", "--porcelain") == "?? .claude/"


def test_doctor_leads_from_nothing_to_health(repo, host):
    assert "Run `lifecycle init`" in repo.says("doctor", code=1)
    repo.run("init")
    assert "--action OWNER/REPO@COMMIT" in repo.says("doctor")
    repo.run("init", ACTION)
    hosted = host(repo.simulate(50, Plant("lock"), form="ours"))
    repo.run("grade", "s", "1")
    assert "1 log file not committed" in repo.says("doctor")
    repo.run("collect", "--commit")
    assert "have not reached `origin`" in repo.says("doctor")
    repo.git("update-ref", "refs/remotes/origin/main", "HEAD")
    assert {line.split()[0] for line in repo.run("doctor").output.splitlines()} == {"ok"}
    assert not hosted.github.traffic


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("\ufeff---\nmatch: {keywords: [a b c]}\n---\n", "a.md:1` starts with a BOM"),
        ("---\nmatch:\n  keywords: [a\n---\n", "a.md:4` is not valid YAML"),
        ("---\nmatch:\n  keywords:\n---\n", "crashes gptme-contrib's hook"),
        ("---\nmatch:\n  Keywords: [a b c]\n---\n", "a.md:3`: gptme ignores the key `Keywords`"),
        ("---\nmatch:\n  keywords:\n  - error: failed\n---\n", "a.md:4`: gptme ignores the keyword"),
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
