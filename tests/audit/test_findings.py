"""Each kind of finding, beside what only looks like one."""

import time

import pytest

from tests.support.natives import SKILL, WORDS, with_natives
from tests.support.repo import START
from tests.support.transcripts import claude_session, gptme_conversation

RULE = "Run the whole test suite with coverage before you open a pull request."


def found(repo, kind):
    return {item["path"]: item for item in repo.json("audit")["findings"] if item["kind"] == kind}


def skill(repo, name, front="", body="Do it.\n"):
    path = f".claude/skills/{name}/SKILL.md"
    repo.write(path, f"---\ndescription: Helps with {name}: all of it\n{front}---\n{body}")
    return path


def test_sound_guidance_has_no_finding(repo):
    claude_session(with_natives(repo).lesson("lock").commit().root)
    assert "No findings" in repo.says("audit")


def test_a_skill_is_unused_once_it_has_had_its_chance(repo):
    idle, busy = skill(repo, "idle"), skill(repo, "busy")
    skill(repo, "by-hand", "disable-model-invocation: true\n")
    repo.commit().day = (time.time() - START) / 86400
    skill(repo, "new-today")
    repo.commit()
    claude_session(repo.root, "<command-name>/busy</command-name>", days_ago=5)
    for _ in range(18):
        claude_session(repo.root, days_ago=5)
    assert found(repo, "unused") == {}
    claude_session(repo.root, days_ago=5)
    assert list(found(repo, "unused")) == [idle]
    assert "never called in 20 sessions" in found(repo, "unused")[idle]["detail"]
    assert busy in repo.says("audit")


def test_a_lesson_is_unused_if_it_cannot_fire_or_never_did_and_guards_nothing(repo):
    repo.write("lessons/mute.md", "# Mute\n\nNo frontmatter.\n").lesson("lock").lesson("port")
    repo.lesson("guard", rule="Never print a password.").commit()
    assert list(found(repo, "unused")) == ["lessons/mute.md"]
    for number in range(100):
        gptme_conversation(repo.root, f"chat-{number}", "lock went wrong" if number == 7 else "Go")
    assert set(found(repo, "unused")) == {"lessons/mute.md", "lessons/port.md"}


def test_a_broad_keyword_comes_with_its_lines_and_no_key(repo):
    repo.lesson("port", ["address already in use", "error"]).lesson("commit", ["git commit"])
    assert (
        "`error`, which any kind of work may say"
        in found(repo, "broad")["lessons/port.md"]["detail"]
    )
    for number in range(20):
        result = f"first\nerror {number} for sk-{'a' * 30}\nlast" if number % 2 else "fine"
        claude_session(repo.root, calls=[("Bash", {"command": "git commit"})], result=result)
    (finding,) = found(repo, "broad").values()
    assert "`error` matched in 10 of 20 sessions" in finding["detail"]
    assert len(finding["lines"]) == 3
    assert all(
        line.startswith("error ") and line.endswith(" for [a secret]") for line in finding["lines"]
    )


def test_a_short_keyword_that_drowns_its_lessons_others_is_broad(repo):
    repo.lesson("paths", ["file path", "wrong directory"]).lesson("rare", ["lock wait", "deadlock"])
    for number in range(20):
        claude_session(repo.root, "The file path" + ("" if number else ", lock wait, deadlock"))
    assert list(found(repo, "broad")) == ["lessons/paths.md"]


def test_what_gptme_never_matches_makes_no_keyword_broad(repo):
    repo.lesson("port", ["error"])
    for number in range(20):
        gptme_conversation(repo.root, f"chat-{number}")
    assert found(repo, "broad") == {}


def test_a_rule_or_lesson_that_repeats_what_is_always_loaded_is_a_duplicate(repo):
    repo.write(
        "CLAUDE.md", f"# Shop\nHello.\n\n## Tests\n- Be quick.\n- {RULE}\n- Be kind to all.\n"
    )
    repo.write(".claude/rules/tests.md", f"# Testing\n\n{RULE.upper()}\n").lesson(
        "cover", rule=RULE
    )
    repo.write(".claude/rules/other.md", "Run the linter on each file before you save it.\n")
    repo.write("AGENTS.md", f"## Tests\n- Be quick.\n- {RULE}\n")  # for other agents
    findings = found(repo, "duplicate")
    assert set(findings) == {".claude/rules/tests.md", "lessons/cover.md"}
    assert "also in `CLAUDE.md:4` (100% of it" in findings[".claude/rules/tests.md"]["detail"]


def test_of_two_copies_only_one_is_named(repo):
    for name in ("one", "two"):
        skill(repo, name, body=RULE)
    assert len(found(repo, "duplicate")) == 1


@pytest.fixture
def project(repo):
    repo.write("scripts/old.sh", "").write("scripts/new.sh", "").write("src/app/main.py", "")
    repo.write("Makefile", "test:\n\ttrue\n").write(".gitignore", "dist/\n.env\n")
    repo.write("package.json", '{"scripts": {"build": "x", "deploy": "x"}}').commit()
    repo.git("mv", "scripts/old.sh", "scripts/renamed.sh")
    return repo.write("package.json", '{"scripts": {"build": "x"}}').commit()


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("Run `scripts/old.sh`.", "scripts/old.sh"),
        ("```sh\n./scripts/old.sh --fast\n```", "./scripts/old.sh"),
        ("It is in `old.sh`.", "old.sh"),
        ("Run scripts/release.sh.", "scripts/release.sh"),
        ("Run `tools/release.sh`.", "tools/release.sh"),
        ("See [the guide](docs/guide.md#top).", "docs/guide.md"),
        ("@docs/guide.md", "docs/guide.md"),
        ("Run `make lint`.", "make lint"),
        ("```\ncd src && npm run deploy\n```", "npm run deploy"),
    ],
)
def test_a_file_or_command_that_is_gone_is_stale(project, text, name):
    finding = found(project.write("CLAUDE.md", f"# Shop\n\n{text}\n"), "stale")["CLAUDE.md"]
    assert f"It names `{name}`, which is not" in finding["detail"]
    assert name in project.read("CLAUDE.md").splitlines()[finding["line"] - 1]


def test_what_exists_is_ignored_or_is_an_example_is_not_stale(project):
    mentions = (
        "`scripts/new.sh`, `app/main.py`, `main.py`, `make test`, `npm run build`, `just go`, "
        "`dist/app.js`, `dist/`, `.env`, `scripts/foo.sh`, `scripts/<name>.sh`, `src/*.py`, "
        "`github.com/owner/repo.git`, "
        "`owner/repo`, `os.path`, [site](https://example.invalid/a.md), and/or. Make sure of it. "
        "Do not add `scripts/old.sh`. Create `scripts/release.sh`. `old.sh` was too slow."
    )
    assert found(project.write("CLAUDE.md", mentions), "stale") == {}


def test_a_skills_examples_are_not_stale_but_its_own_files_and_what_was_deleted_are(project):
    skill(project, "generic", body="Make `scripts/setup.sh`, and run `npm run dev`.\n")
    own = skill(project, "own", body="See `references/api.md`.\n")
    local = skill(project, "local", body="Run `npm run deploy` and `scripts/old.sh`.\n")
    findings = found(project, "stale")
    assert set(findings) == {own, local}
    assert "`npm run deploy`, `scripts/old.sh`" in findings[local]["detail"]


def test_a_rule_whose_paths_match_nothing_is_stale(project):
    project.write(".claude/rules/go.md", "---\npaths: **/*.go\n---\nUse gofmt.\n")
    project.write(".claude/rules/py.md", "---\npaths: *.js, *.py\n---\nUse types.\n")
    assert list(found(project, "stale")) == [".claude/rules/go.md"]


def test_what_is_too_long_is_oversize_and_the_costliest_finding_comes_first(repo):
    def prose(topic, lines):
        return "".join(
            f"Line {line} about {topic} says something new to the reader.\n"
            for line in range(lines)
        )

    repo.write("CLAUDE.md", f"## Short\nYes.\n## Long\n{prose('style', 300)}")
    long = skill(repo, "long", body=prose("charts", 600))
    skill(repo, "fine", body=prose("maps", 300))
    repo.write(SKILL, f"---\ndescription: {WORDS[SKILL] * 40}\n---\nDo.\n")
    findings = found(repo, "oversize")
    assert list(findings) == ["CLAUDE.md", SKILL, long]
    assert findings["CLAUDE.md"]["line"] == 3


def test_more_descriptions_than_the_agent_lists_are_oversize(repo):
    for number in range(30):
        skill(repo, f"topic-{number}", f"when_to_use: {'Whenever it helps. ' * 15}\n")
    assert list(found(repo, "oversize")) == [".claude/skills"]


def test_a_file_that_is_now_generated_and_ignored_is_not_stale(repo):
    repo.write("CLAUDE.md", "See [the schema](docs/schema.md).\n").write("docs/schema.md", "")
    repo.commit().git("rm", "--quiet", "docs/schema.md")
    assert list(found(repo.commit(), "stale")) == ["CLAUDE.md"]
    assert found(repo.write(".gitignore", "schema.md\n"), "stale") == {}
