import itertools
import json
import os
import tomllib

import pytest

from lifecycle.setup.config_file import with_settings, without_settings
from tests.support.repo import Repo

OWNERS_HOOKS = '{"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "say done"}]}]}}'
INJECTOR = OWNERS_HOOKS.replace("Stop", "UserPromptSubmit").replace("say done", "match-lessons.py")


@pytest.fixture(autouse=True)
def with_every_agent(tmp_path, monkeypatch):
    """`init` only looks for them."""
    (tmp_path / "bin").mkdir()
    for name in ("codex", "copilot"):
        (tmp_path / "bin" / name).symlink_to("/bin/false")
    monkeypatch.setenv("PATH", f"{tmp_path}/bin{os.pathsep}{os.environ['PATH']}")


def everything(repo):
    paths = [path for path in repo.root.rglob("*") if ".git" not in path.parts]
    paths.append(repo.root / ".git/info/exclude")
    return {path: (path.is_symlink(), path.is_file() and path.read_bytes()) for path in paths}


@pytest.mark.parametrize(
    "files",
    [
        {},
        {"config.toml": "\ufeff[other]\r\nsync = true", ".claude/settings.json": OWNERS_HOOKS},
        {"config.toml": "[lifecycle]\nrecorder = {sync = false}\n", ".codex/hooks.json": "{}"},
        {".claude/settings.json": INJECTOR, ".claude/settings.local.json": '{"model": "opus"}'},
    ],
    ids=["nothing", "the owner's", "inline", "an injector"],
)
@pytest.mark.parametrize("options", [[], ["--replace"]], ids=" ".join)
def test_it_leaves_every_byte_as_it_was(repo, files, options):
    for path, text in files.items():
        repo.write(path, text)
    before = everything(repo.lesson("lock").commit())
    repo.run("init", *options)
    repo.run("init", "--action=example/lesson-lifecycle@main")
    installed = everything(repo.commit())
    repo.run("uninstall", "--dry-run")
    assert everything(repo) == installed != before
    repo.run("uninstall")
    assert everything(repo) == before
    assert not (repo.root / ".git/lifecycle/trusted").exists()
    assert "No file has anything of ours" in repo.says("uninstall")


def test_a_teammate_can_uninstall_and_what_people_added_since_stays(team, clone):
    team.write(".claude/settings.json", INJECTOR).run("init")
    settings = json.loads(team.read(".claude/settings.json"))
    settings["hooks"] |= json.loads(OWNERS_HOOKS)["hooks"]
    team.write(".claude/settings.json", json.dumps(settings))
    team.replace("config.toml", "protected = []", 'protected = ["lock"]')
    team.write(".github/workflows/lesson-lifecycle.yml", "      - run: date\n", append=True)
    team.run("grade", "s", "1")
    team.commit().git("push", "--quiet")

    teammate = clone()
    teammate.run("on")
    assert "is not what `init` writes here, so it stays" in teammate.says("uninstall")
    hooks = json.loads(INJECTOR)["hooks"] | json.loads(OWNERS_HOOKS)["hooks"]
    assert json.loads(teammate.read(".claude/settings.json")) == {"hooks": hooks}
    assert tomllib.loads(teammate.read("config.toml")) == {"lifecycle": {"protected": ["lock"]}}
    assert teammate.git("ls-files", "--deleted", "--others").split() == [
        ".codex/hooks.json",
        ".github/hooks/lesson-lifecycle.json",
        "state/lesson-policy/manifest.yaml",
    ]
    assert teammate.json("session", "s")["grade"] == 1


def test_a_link_stays_a_link(repo):
    repo.write("agents/claude.json", "{}\n").write(".claude/README.md", "")
    os.symlink("../agents/claude.json", repo.root / ".claude/settings.json")
    before = everything(repo.commit())
    repo.run("init")
    (repo.root / ".git/lifecycle/installed.json").unlink()
    repo.run("uninstall")
    link = repo.root / ".claude/settings.json"
    assert everything(repo)[link] == before[link]


LIFECYCLE_TABLES = [
    "",
    "[lifecycle]\n",
    "[lifecycle]\nbundles = true\n",
    "[lifecycle]\nrecorder.grader = 'a'\n",
    "[lifecycle]\nrecorder.grader = 'a'\nbundles = true\nrecorder.epsilon = 0.1\n",
    "[lifecycle]\nrecorder = { grader = 'a' }\n",
    "[lifecycle.recorder] # ours\ngrader = 'a'\n",
    "[lifecycle.github]\ndraft = true\n",
    "[lifecycle]\nbundles = true\n[lifecycle.github]\ndraft = true\n",
    "[lifecycle]\nbundles = true\n[between]\n[lifecycle.github]\ndraft = true\n",
    "[lifecycle.recorder]\ngrader = 'a'\n[between]\n[lifecycle.github]\ndraft = true\n",
    "lifecycle.bundles = true\n",
    "lifecycle.recorder.grader = 'a'\n",
]


@pytest.mark.parametrize("table", LIFECYCLE_TABLES)
def test_settings_go_in_and_out_of_any_spelling_of_the_table(table):
    starts = ["", "# Notes\n", "name = 'a'\n"]
    ends = ["", "name2 = 'b'\n", "\n[other]\nsync = false\n", "[[list]]\na = 1"]
    for start, end, newline in itertools.product(starts, ends, ["\n", "\r\n"]):
        go_in_and_out((start + table + end).replace("\n", newline))


def go_in_and_out(text):
    expected = tomllib.loads(text)
    recorder = expected.setdefault("lifecycle", {"protected": []}).setdefault("recorder", {})
    recorder |= {"sync": True, "judge": "auto"}
    added = with_settings(text, {"sync": True, "judge": "auto"})
    assert tomllib.loads(added) == expected
    assert "# Notes" in added or "# Notes" not in text
    if "{" not in text and tomllib.loads(text).get("lifecycle") != {}:
        assert tomllib.loads(without_settings(added) or "") == tomllib.loads(text)


def test_a_hook_of_the_owners_that_also_runs_us_is_neither_copied_nor_removed(repo):
    hooks = OWNERS_HOOKS.replace("say done", "./backup.sh; lifecycle hook")
    repo.write(".claude/settings.json", hooks).run("init")
    assert repo.read(".claude/settings.json").count("backup") == 1
    (repo.root / ".git/lifecycle/installed.json").unlink()
    repo.run("uninstall")
    assert json.loads(repo.read(".claude/settings.json")) == json.loads(hooks)


def test_what_another_workspace_needs_stays(repo):
    first, second = (Repo(repo.root / name, init=False).write("gptme.toml", "") for name in "ab")
    first.run("init")
    second.run("init")
    repo.commit()
    second.run("uninstall")
    assert "hook --agent copilot" in repo.read(".github/hooks/lesson-lifecycle.json")
    assert "lesson-lifecycle@" in repo.read(".github/workflows/lesson-lifecycle.yml")


def test_the_owners_spelling_of_our_hook_is_removed_from_every_event(repo):
    repo.write(".claude/settings.json", OWNERS_HOOKS.replace("say done", "~/bin/lifecycle hook"))
    repo.run("init")
    repo.replace(".claude/settings.json", '{\n  "hooks"', '{"model": "opus", "hooks"').run(
        "uninstall"
    )
    assert json.loads(repo.read(".claude/settings.json")) == {"model": "opus"}
