"""One lesson across machines, moves, rewrites, submodules and links."""

import pytest

from tests.support.repo import DROPOUT, Plant, Repo, in_submodule, lesson_text

LOCK = "lessons/db/lock.md"


def test_every_spelling_of_a_path_is_one_lesson_once_a_session(harmful):
    clean, rows = harmful.findings(), harmful.rows(DROPOUT)
    spellings = [
        "db/lock.md",
        LOCK,
        f"/other/{LOCK}",
        "C:\\agent\\Lessons\\db\\lock.md",
        f"./{LOCK}",
    ]
    for number, row in enumerate(rows):
        for arm in ("withheld", "matched"):
            row[arm] = [{"path": spellings[(number + step) % 5]} for step in range(2) if row[arm]]
    assert harmful.write_rows(DROPOUT, rows).findings() == clean


def test_equal_file_names_are_distinct_unless_one_shadows_the_other(repo):
    repo.write("gptme.toml", '[lessons]\ndirs = ["lessons", "shared"]\n')
    repo.lesson("a/x").lesson("b/x").lesson("a/x", folder="shared").lesson("README").lesson(
        ".hidden/y"
    )
    repo.lesson("one/SKILL", folder="skills").lesson("two/SKILL", folder="skills")
    assert set(repo.findings()) == {"a/x", "b/x", "skills/one/SKILL", "skills/two/SKILL"}


def test_evidence_follows_a_move_and_a_deleted_lesson_is_only_noted(repo):
    repo.lesson("old", ["it broke"]).simulate(
        300, Plant("old", 1, signs=["it broke"]), Plant("gone", 0.3, -0.2)
    )
    repo.git("mv", "lessons/old.md", "lessons/new.md")
    repo.git("rm", "-q", "lessons/gone.md")
    finding = repo.commit().simulate(200, Plant("new", 1, signs=["it broke"])).findings()["new"]
    assert finding["kept"] + finding["withheld"] == 500
    assert "lessons/gone.md" in repo.problems()
    assert not repo.proposals()


@pytest.mark.parametrize("committed", [True, False])
@pytest.mark.parametrize(
    "rule", ["Take a short timeout, then retry with backoff.", "Never inspect the lock first."]
)
def test_a_rewrite_restarts_the_evidence(harmful, rule, committed):
    harmful.lesson("db/lock", rule=rule)
    assert (harmful.commit() if committed else harmful).findings()["db/lock"][
        "verdict"
    ] == "unmeasured"


def test_a_reformat_restarts_nothing(harmful):
    harmful.replace(LOCK, "Inspect the lock", "**Inspect**  the\nlock").replace(
        LOCK, "\n", "\r\n"
    ).commit()
    assert list(harmful.proposals()) == [("archive", "db/lock")]


def test_an_archived_lesson_is_not_proposed_again_but_is_watched(harmful):
    active = harmful.read(LOCK)
    harmful.run("apply")
    archived = harmful.read(LOCK)
    assert not harmful.commit().proposals()
    assert "still being injected" not in harmful.problems()
    harmful.commit = lambda message: harmful.write(LOCK, archived) and Repo.commit(harmful)
    harmful.write(LOCK, active).simulate(200, Plant("db/lock", 0.4))  # an agent that never pulled
    assert "still being injected" in harmful.problems()
    assert harmful.json("report")["changes"][0]["result"] == "missed"


def test_a_revert_is_final(harmful):
    harmful.run("apply")
    harmful.commit().git("revert", "--no-edit", "HEAD")
    assert not harmful.proposals()
    assert "brought back" in harmful.held()


@pytest.mark.parametrize(
    ("path", "text", "why"),
    [
        ("config.toml", '[lifecycle]\nprotected = ["db/*"]', "protected"),
        ("config.toml", '[lifecycle]\nprotected = ["./lessons/db/lock.md"]', "protected"),
        ("config.toml", '[lifecycle]\nprotected = ["./lessons/db/"]', "protected"),
        ("config.toml", '[lifecycle]\nprotected = ["/Lessons//db/../db/lock"]', "protected"),
        ("config.toml", "[lifecycle]\nprotected = ['.\\lessons\\db\\lock.md']", "protected"),
        ("config.toml", '[lifecycle]\nprotected = ["./lessons/**/lock.md"]', "protected"),
        ("config.toml", '[lifecycle]\nprotected = ["lessons/db/**/*.md"]', "protected"),
        (
            "state/lesson-policy/manifest.yaml",
            "root: ../..\nexempt: [./lessons/db/lock.md]",
            "exempt",
        ),
        ("state/lesson-policy/manifest.yaml", "root: ../../lessons\nexempt: [db/lock]", "exempt"),
        (LOCK, lesson_text("db/lock", front='confound_note: "hard days"\n'), "confound_note"),
    ],
)
def test_a_protected_lesson_is_held_back_with_the_reason(harmful, path, text, why):
    assert not harmful.write(path, text).proposals()
    assert why in harmful.held()


def test_a_shared_lesson_gets_an_override_and_the_submodule_is_untouched(shared):
    plants = in_submodule("db/lock", 0.3, -0.15), in_submodule("db/wide", 0.05, off_topic=-0.04)
    shared.simulate(1200, *plants, form="ours", common={"error": 0.5}).configure(
        'actions = ["archive", "narrow"]'
    ).commit()
    assert (
        "Upstream fixes to it will stop arriving"
        in shared.proposals()["narrow", "contrib/lessons/db/wide"]["body"]
    )
    shared.run("apply")
    assert shared.git("status", "--porcelain", "-uall").split() == [
        "??",
        LOCK,
        "??",
        "lessons/db/wide.md",
    ]
    assert "\nstatus: archived\n" in shared.read(LOCK)
    expected = shared.read("contrib/lessons/db/wide.md").replace('    - "error"\n', "")
    assert shared.read("lessons/db/wide.md") == expected.replace(
        "./lock.md", "../../contrib/lessons/db/lock.md"
    )
    assert not shared.proposals()
    assert not shared.commit().proposals()


def test_evidence_follows_an_override(shared):
    shared.simulate(300, in_submodule("db/lock", 1)).lesson("db/lock").commit()
    finding = shared.simulate(200, Plant("db/lock", 1)).findings()["db/lock"]
    assert finding["kept"] + finding["withheld"] == 500


def test_what_cannot_be_shadowed_is_only_reported(shared):
    shared.simulate(
        900, in_submodule("deploy/SKILL", 0.3, -0.15), in_submodule("db/lock", 0.3, -0.15)
    )
    assert not shared.write(
        "gptme.toml", '[lessons]\ndirs = ["contrib/lessons", "lessons"]\n'
    ).proposals()
    assert "no local file can shadow" in shared.held()
    assert "lists no local folder before the submodule" in shared.held()


def test_a_link_is_replaced_and_never_written_through(shared):
    (shared.root / "lessons/db").mkdir(parents=True)
    (shared.root / LOCK).symlink_to("../../contrib/lessons/db/lock.md")
    shared.simulate(600, Plant("db/lock", 0.4, -0.15)).run("apply")
    assert shared.git("status", "--porcelain").split() == ["T", LOCK]
    assert "status: archived" in shared.read(LOCK)


def test_a_submodule_that_is_not_checked_out_is_named(shared, host):
    shared.simulate(600, in_submodule("db/lock", 0.4, -0.15)).git(
        "submodule", "deinit", "-q", "--all"
    )
    assert not shared.proposals()
    assert "git submodule update --init" in shared.problems()
    assert "`submodules: true`" in host(shared).propose(code=1)
