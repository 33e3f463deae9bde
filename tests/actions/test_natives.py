"""Rules, imports and skills get the verdicts and pull requests of lessons, where they lie."""

import pytest

from tests.support.checks import HABIT, WORKS
from tests.support.natives import IMPORT, PLAIN, SCOPED, SKILL, WORDS, log_runs, with_natives

FADED = (0.1, 0.9)


@pytest.fixture
def project(repo):
    return with_natives(repo).configure("recorder.epsilon = 0.5").commit()


def proposed(repo):
    return [(item["action"], item["lesson"]) for item in repo.json("plan")["proposals"]]


def effect_of(path, size):
    return lambda rng, run, kept: rng.gauss(0.5, 0.08) + size * (path in kept)


@pytest.mark.parametrize("path", WORDS)
def test_once_the_pull_request_merges_the_agent_no_longer_loads_it(project, host, machine, path):
    hosted = host(log_runs(project, {path: HABIT}, 80))
    hosted.propose()
    (pull,) = hosted.github.open
    hosted.merge(pull)
    script = {"main": [[("Read", {"file_path": str(project.root / "src/app.py")})]]}
    last_request = machine.claude(project.root, "-p", "Go", script=script).sent()[-1]
    assert {other for other in WORDS if WORDS[other] not in last_request} == {path}
    assert (project.root / IMPORT).exists()
    assert "Opened" not in hosted.propose()


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize("path", [PLAIN, IMPORT, SKILL])
def test_it_comes_back_byte_for_byte_when_the_habit_fades_and_then_stays(project, path, newline):
    for file in (path, "CLAUDE.md"):
        project.write(file, project.read(file).replace("\n", newline))
    before = project.commit().git("rev-parse", "HEAD")
    log_runs(project, {path: HABIT}, 80).run("apply")
    log_runs(project.commit(), {path: HABIT}, 40)
    assert [change["result"] for change in project.json("report")["changes"]] == ["worked"]

    assert proposed(log_runs(project, {path: FADED}, 40)) == [("restore", path)]
    project.run("apply")
    assert project.commit().git("diff", "--name-only", before, "--", ":!state") == ""
    assert proposed(log_runs(project, {path: HABIT}, 80)) == []
    assert "brought back, which is final" in project.held()


def test_a_harmful_rule_is_archived_and_a_revert_is_final(project):
    log_runs(project, {PLAIN: WORKS}, 200, grade=effect_of(PLAIN, -0.15))
    (proposal,) = project.json("plan")["proposals"]
    assert (proposal["title"], proposal["basis"]) == (
        "Archive rule style/names (new)",
        "randomized",
    )
    assert "in every session" in proposal["body"]
    project.run("apply")
    project.commit().git("revert", "--no-edit", "HEAD")
    assert proposed(project) == []
    assert "brought back, which is final" in project.held()


def test_a_helpful_one_gets_no_keywords_no_bundle_and_no_leave_one_out(project):
    project.write(SCOPED, "## Detection\n- It says `mypy found many errors`\n", append=True)
    log_runs(project.commit(), {SCOPED: WORKS}, 200, grade=effect_of(SCOPED, 0.15))
    finding = project.json("explain", SCOPED)
    assert (finding["verdict"], finding["observational"]) == ("helpful", None)
    assert [action for action, _ in proposed(project)] == ["policy"]
    assert "trial_keywords" not in project.json("plan")["proposals"][0]["diff"]
    assert not any(project.json("bundles")["bundles"].values())


@pytest.mark.parametrize("form", ["text", "markdown", "json", "html"])
def test_the_report_has_them_live_and_archived(project, form):
    log_runs(project, {PLAIN: HABIT, SKILL: WORKS}, 80, grade=effect_of(SKILL, 0.1)).run("apply")
    log_runs(project.commit(), {PLAIN: HABIT, SKILL: WORKS}, 40, grade=effect_of(SKILL, 0.1))
    report = project.says("report", f"--format={form}")
    assert SKILL in report
    assert PLAIN in report
    assert "did this in" in project.says("explain", "names (new)")


@pytest.mark.parametrize(
    ("habit", "applies", "verdict"),
    [
        (WORKS, 0.3, "works"),
        (WORKS, 0.1, "works"),
        (HABIT, 0.3, "redundant"),
        (HABIT, 0.1, "undecided"),
    ],
)
def test_one_that_applies_in_few_sessions_gets_a_verdict_unless_errors_could_explain_it(
    project, habit, applies, verdict
):
    """Where a judge wrongly takes a rule to apply, the agent seems to obey it in both arms."""
    log_runs(project, {PLAIN: habit}, 600, applies=applies)
    assert project.json("explain", PLAIN)["behaviour"] == verdict


def test_the_recorder_never_injects_one_and_lint_leaves_it_alone(project):
    assert project.json("match", "changelog")["matches"] == []
    assert "0 lessons checked" in project.says("lint")


def test_one_that_is_longer_than_the_judge_reads_is_not_called_redundant(project):
    project.write(PLAIN, "And one more thing. " * 250, append=True).commit()
    assert proposed(log_runs(project, {PLAIN: HABIT}, 80)) == []
    assert "the judge has read only its start" in project.held()


def test_of_two_that_apply_in_the_same_sessions_one_goes_first(project):
    assert proposed(log_runs(project, {PLAIN: HABIT, SKILL: HABIT}, 80)) == [("archive", PLAIN)]
    assert "may stand in for it" in project.held()


def test_two_imports_of_one_file_are_not_edited_at_once(project):
    other = "docs/tone.md"
    project.write(other, "Be kind.\n").write("CLAUDE.md", f"@{other}\n", append=True).commit()

    def grade(rng, run, kept):
        return rng.gauss(0.7, 0.05) - 0.15 * len(kept)

    log_runs(project, {IMPORT: WORKS, other: WORKS}, 200, grade=grade)
    assert "edits the same file, and goes first" in project.held()
    for _ in range(2):
        project.run("apply")
        project.commit()
    assert project.read("CLAUDE.md").count("`@docs/") == 2


def test_a_rule_that_is_a_link_is_held_back(project):
    project.git("mv", PLAIN, "names.md")
    (project.root / PLAIN).symlink_to("../../../names.md")
    assert proposed(log_runs(project.commit(), {PLAIN: HABIT}, 80)) == []
    assert "its file is in `names.md`" in project.held()
