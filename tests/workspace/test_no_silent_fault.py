"""Input that could be misread is read rightly, or named."""

import json
from datetime import UTC, datetime

import pytest

from lifecycle.recorder import indexer
from lifecycle.recorder.index import Contents, Entry
from lifecycle.workspace.load import load_workspace
from lifecycle.workspace.places import WEIGHTS
from lifecycle.workspace.times import Window, parse_time
from tests.support.repo import DROPOUT, RECORDS, START, Plant, Repo
from tests.support.sessions import prompt, rule_of

HARM = Plant("db/lock", 0.4, -0.15)
POINTER = f"version https://git-lfs.github.com/spec/v1\noid sha256:{'0' * 64}\nsize 120\n"
MANIFEST = "state/lesson-policy/manifest.yaml"


def protect_in_config(repo):
    repo.configure('protected = ["db/lock"]')


def protect_in_manifest(repo):
    repo.write(MANIFEST, "root: ../../lessons\nexempt: [db/lock]\n")


@pytest.mark.parametrize("protect", [protect_in_config, protect_in_manifest])
@pytest.mark.parametrize(("name", "commits"), [("locking.md", True), ("lock.md", False)])
def test_a_protected_lesson_stays_so_when_it_is_moved(harmful, protect, name, commits):
    protect(harmful)
    harmful.commit()
    harmful.git("mv", "lessons/db/lock.md", f"lessons/{name}")
    if commits:
        harmful.commit()
    assert not harmful.proposals()
    assert f"names no lesson. It is taken to mean `lessons/{name}`" in harmful.problems()
    (entry,) = Contents(*json.loads(indexer.build(str(harmful.root))[0])).lessons
    assert Entry(*entry).rate == 0


def test_a_mistyped_protection_is_named(harmful):
    harmful.configure('protected = ["db/lokc", "db/*"]')
    (warning,) = [line for line in harmful.problems().splitlines() if "names no lesson" in line]
    assert "`db/lokc`" in warning
    assert "It protects nothing" in warning


def test_an_entry_that_is_not_pushed_is_not_quoted_on_github(harmful, host):
    hosted = host(harmful)
    harmful.configure('protected = ["secret-project"]')
    hosted.propose()
    (pull,) = hosted.github.open
    assert "names no lesson" in pull["body"]
    assert "secret-project" not in pull["body"]


def test_a_journal_in_lfs_is_named_and_stops_nothing(repo):
    repo.simulate(600, HARM, journal=lambda _: POINTER)
    assert ("archive", "db/lock") in repo.proposals()
    assert repo.problems().count("LFS pointer") == 20


def test_a_dimension_on_another_scale_is_named_and_none_of_it_is_used(repo):
    repo.simulate(300, HARM, record=lambda s: {"grades": {"harm": s.rng.choice([0, 1, 40, 100])}})
    assert "`harm` does not run from 0 to 1" in repo.problems()
    assert f"{RECORDS}:" in repo.problems()
    assert "harm" not in load_workspace(str(repo.root), Window()).sessions.grades


def test_it_is_no_more_used_once_it_has_been_synced(repo):
    repo.simulate(300, HARM, record=lambda s: {"grades": {"cost": s.rng.uniform(0, 2)}})
    repo.git("rm", "--quiet", "--cached", RECORDS)
    repo.write(".gitignore", "state/sessions/\n").commit().run("sync")
    (repo.root / RECORDS).unlink()
    assert "`cost` does not run from 0 to 1" in repo.problems()


def test_a_single_slip_costs_only_its_own_value(repo):
    repo.simulate(300, HARM, record=lambda s: {"grades": {"cost": 7 if s.day < 0.05 else 0.5}})
    assert "in 1 record" in repo.problems()
    assert "cost" in load_workspace(str(repo.root), Window()).sessions.grades


def test_ndjson_is_read_and_other_files_are_named(harmful):
    harmful.write("state/lesson-grades/all.ndjson", harmful.read(RECORDS))
    harmful.write("state/lesson-grades/more.csv", "session_id,trajectory_grade\ns1,0.5\n")
    harmful.write("state/lesson-grades/.gitkeep", "")
    (harmful.root / RECORDS).unlink()
    assert ("archive", "db/lock") in harmful.proposals()
    assert "Did not read 1 file (`state/lesson-grades/more.csv`)" in harmful.problems()


def test_an_lfs_pointer_is_named(harmful):
    harmful.write("lessons/large.md", POINTER)
    assert "`lessons/large.md` is a Git LFS pointer" in harmful.problems()
    harmful.write(DROPOUT, POINTER)
    assert "`lfs: true`" in harmful.says("plan", code=1)


def test_grading_an_id_that_no_log_knows_says_so_each_time(harmful):
    for _ in range(2):
        assert "No log here knows" in harmful.says("grade", "session-00001", 0.1)
    assert "Graded" in harmful.says("grade", "Session-000001", 0.1)


@pytest.mark.parametrize(
    ("path", "text"),
    [(DROPOUT, POINTER), ("state/lesson-dropout/a.jsonl.gz", "not packed"), (RECORDS, POINTER)],
    ids=["pointer", "gzip", "records"],
)
def test_a_log_that_cannot_be_read_is_named_and_holds_up_no_grade(repo, origin, path, text):
    repo.configure("recorder.sync = true").write(path, text).commit()
    repo.git("remote", "add", "origin", origin.root)
    repo.run("on")
    said = repo.says("grade", "abcdef12", 0.25)
    assert f"`{path}`" in said
    assert "The grade is stored" in said
    assert "0.25" in origin.git("grep", "abcdef12", "lesson-logs")


def test_weights_never_overwrite_an_edit_that_is_not_committed(harmful):
    harmful.run("weights", "--write")
    harmful.simulate(50, HARM).run("weights", "--write")
    harmful.run("weights", "--write", "--since", "10d")
    harmful.write(WEIGHTS, "  lessons/mine.md: 0.5\n", append=True)
    assert "not committed" in harmful.says("weights", "--write", code=1)
    assert "mine.md" in harmful.read(WEIGHTS)
    harmful.commit().run("weights", "--write")
    assert "mine.md" not in harmful.read(WEIGHTS)


@pytest.mark.parametrize(
    "written", ["20260504", 20260504, 20260504.0, "202605040000", "20260504000000"]
)
def test_digits_that_spell_a_date_are_that_date(written):
    assert parse_time(written) == datetime(2026, 5, 4, tzinfo=UTC).timestamp()


@pytest.mark.parametrize(
    ("line", "counts"),
    [
        ({"harness": "codex"}, False),
        ({"harness": "codex", "trials": []}, True),
        ({"harness": "gptme"}, True),
    ],
)
def test_another_recorder_counts_trials_only_if_it_says_so(repo, line, counts):
    repo.simulate(30, HARM, line=lambda _: line)
    assert load_workspace(str(repo.root), Window()).counts_trials == counts


@pytest.mark.parametrize("path", ["gptme.toml", ".github/gptme.toml"])
@pytest.mark.parametrize(
    "opening",
    [
        'prompt = "Be brief."\nfiles = ["ABOUT.md"]',
        '[prompt]\nprompt = "Be brief."\nfiles = ["ABOUT.md"]',
        'files = ["ABOUT.md"]\nunknown = 1\n[agent]\nname = "Bob"',
    ],
)
def test_whatever_gptme_accepts_as_its_config_works(repo, path, opening):
    repo.write(path, f'{opening}\n[lessons]\ndirs = ["wisdom"]\n').write("ABOUT.md", "Me")
    repo.lesson("lock", folder="wisdom").configure("recorder.epsilon = 0")
    assert "1 lesson" in repo.says("plan")
    assert rule_of("lock") in prompt(repo, "s", "lock went wrong")
    assert "ABOUT.md" in load_workspace(str(repo.root), Window()).always_loaded


def test_the_lessons_are_those_that_gptme_loads(repo):
    repo.write("gptme.toml", "")
    rule = "---\nglobs: *.py\nstatus: archived\n---\n# Types\n"
    repo.write(".cursor/rules/types.mdc", rule).write("lessons/style.mdc", rule)
    repo.write(
        "skills/deploy/SKILL.md", "---\nname: deploy\ndescription: Deploys.\n---\n# Deploy\n"
    )
    repo.write("skills/deploy/references/a.md", "# Notes\n")
    repo.write("skills/deploy/b-template.md", "---\ntitle: {{ title }\n---\n")
    repo.write(".cursor/commands/review.md", "# Review\n")
    repo.lesson("template-literals").lesson("old-worktree/copy")
    lessons = load_workspace(str(repo.root), Window()).lessons
    assert {lesson.path for lesson in lessons if lesson.active} == {
        ".cursor/rules/types.mdc",
        "lessons/style.mdc",
        "skills/deploy/SKILL.md",
    }
    assert repo.says("lint", repo.root / "skills") == "1 lesson checked: no mistakes."
    assert "`template` in its name" in repo.problems()


@pytest.mark.parametrize(
    ("frontmatter", "mistake"),
    [
        ("match:\n  keyword: [lock wait]", "Did you mean `keywords`?"),
        ("match:\n  - lock wait", "unless `match` holds keys"),
        ("status: active", "it has no keyword"),
        ("match:\n  keywords: [git, test]", "`test` stands in most sessions"),
    ],
)
def test_lint_names_what_keeps_a_lesson_from_working(repo, frontmatter, mistake):
    repo.write("lessons/db/lock.md", f"---\n{frontmatter}\n---\n# Lock\n")
    assert mistake in repo.says("lint", code=1)
    assert mistake in repo.says("lint", repo.root / "lessons", code=1)


def test_lint_names_upstreams_mistakes_and_does_not_fail_for_them(shared):
    assert "Upstream: `contrib/lessons/db/wide.md`: the keyword `error`" in shared.says("lint")


def test_a_lesson_that_cannot_be_edited_stops_no_other(repo):
    front = (
        "---\nglobs:  *.py\nmatch:\n  keywords: [odd went wrong, error]\nkeywords: []\n---\n# Odd\n"
    )
    repo.write("lessons/odd.md", front)
    repo.simulate(900, HARM, Plant("odd", 0.3, -0.15), common={"error": 0.5}, form="ours")
    assert ("archive", "db/lock") in repo.proposals()
    assert [held["lesson"] for held in repo.json("plan")["held_back"]] == ["lessons/odd.md"]


def test_the_workflow_of_a_workspace_in_a_subfolder_is_at_the_top(repo):
    agent = Repo(repo.root / "agents/one", init=False).write("gptme.toml", "").lesson("db/lock")
    agent.run("init", "--action", f"Octo/lesson-lifecycle@{'a' * 40}")
    workflow = ".github/workflows/lesson-lifecycle.yml"
    assert repo.read(workflow).endswith('        with:\n          path: "agents/one"\n')
    assert not (agent.root / ".github").exists()
    assert "runs the bot" in agent.says("doctor", code=None)
    repo.replace(workflow, "agents/one", ".")
    assert "Add `path: agents/one`" in agent.says("doctor", code=1)


def test_the_newer_hooks_kept_lessons_have_the_rate_of_their_list_at_the_time(repo):
    repo.lesson("core").lesson("safe").lesson("plain")
    repo.write(MANIFEST, "root: ../../lessons\nexempt: [safe]\n").commit()
    repo.day = 10
    repo.write(MANIFEST, "validated_core: [core]\n", append=True).commit()
    kept = [{"path": f"/srv/lessons/{name}.md"} for name in ("core", "safe")]
    withheld = {"path": "/srv/lessons/plain.md"}
    own_rate = {"effective_epsilon": 0.2}
    for day, entry in [(1, withheld), (5, withheld | own_rate), (15, withheld | own_rate)]:
        head = {"ts": START + day * 86400, "session_id": f"s{day}"}
        repo.write_rows(DROPOUT, [head | {"epsilon": 0.2, "withheld": [entry]}], append=True)
        repo.write_rows("state/lesson-trajectories/a.jsonl", [head | {"lessons": kept}], True)
    workspace = load_workspace(str(repo.root), Window())
    matches = workspace.matches
    rates = {
        lesson.key: matches.epsilon[matches.lesson == position].tolist()
        for position, lesson in enumerate(workspace.lessons)
    }
    assert rates == {
        "core.md": [0.2, 0.2, 0.05],
        "safe.md": [0.2, 0, 0],
        "plain.md": [0.2, 0.2, 0.2],
    }


def test_a_lesson_that_gptme_takes_for_a_template_is_named_even_if_it_once_fired(repo):
    repo.simulate(30, Plant("template-literals", 0.5))
    assert "`template` in its name" in repo.problems()


def test_without_gptme_a_lesson_about_templates_is_still_shown(repo):
    repo.lesson("email-templates").lesson("TEMPLATE", ["templates went wrong"])
    matches = repo.json("match", "email templates went wrong")["matches"]
    assert [match["path"] for match in matches] == ["lessons/email-templates.md"]
