"""Overrides of shared lessons follow upstream."""

import subprocess

import pytest

from tests.support.repo import Repo, in_submodule

LOCK, WIDE = "lessons/db/lock.md", "lessons/db/wide.md"
SKILL = "contrib/lessons/deploy/SKILL"
NEW_RULE = "Inspect the wide first, and write down what you saw."


def upstream_of(repo):
    return Repo(repo.root / "contrib", init=False)


def bump(repo):
    upstream_of(repo).commit()
    return repo.commit("Update the submodule")


def move(repo, old, new):
    (repo.root / "contrib" / new).parent.mkdir(exist_ok=True)
    upstream_of(repo).git("mv", old, new)
    return bump(repo)


def applied(repo):
    repo.run("apply")
    return repo.commit()


@pytest.fixture
def measured(shared):
    plants = in_submodule("db/lock", 0.3, -0.15), in_submodule("db/wide", 0.05, off_topic=-0.04)
    return shared.simulate(1200, *plants, form="hook", common={"error": 0.5})


@pytest.fixture
def overridden(measured):
    """`lock` has a stub, and `wide` a copy without the keyword `error`."""
    return applied(measured)


def test_a_keyword_edit_shows_only_what_differs_as_a_patch_that_applies_upstream(measured):
    proposal = measured.proposals()["narrow", "contrib/lessons/db/wide"]
    patch = proposal["upstream_patch"]
    assert f"```diff\n{patch}```" in proposal["body"]
    subprocess.run(
        ["git", "apply"], input=patch.encode(), cwd=measured.root / "contrib", check=True
    )
    assert upstream_of(measured).git("diff", "--numstat").split() == ["0", "1", WIDE]
    upstream_of(measured).git("checkout", "--", ".")
    assert "Inspect the wide" not in measured.says("plan")


def test_the_advice_on_undoing_an_archive_works_and_the_undoing_is_final(measured):
    body = measured.proposals()["archive", "contrib/lessons/db/lock"]["body"]
    assert "deleting the stub brings it back" in body
    assert "status: active" not in body
    applied(measured).git("rm", "-q", LOCK)
    assert "contrib/lessons/db/lock" in measured.commit().findings()
    assert not measured.proposals()
    assert "brought back" in measured.held()


def test_a_stub_that_was_made_active_is_deleted(overridden):
    overridden.replace(LOCK, "status: archived", "status: active").commit()
    assert list(overridden.proposals()) == [("refresh", "db/lock")]
    assert not (applied(overridden).root / LOCK).exists()
    assert not overridden.proposals()


@pytest.mark.parametrize("is_rewritten", [False, True])
def test_a_stub_follows_a_move(overridden, is_rewritten):
    if is_rewritten:  # so that git sees no move
        upstream_of(overridden).lesson("db/lock", detection="Quite other words.\n" * 30)
    move(overridden, LOCK, "lessons/storage/lock.md")
    assert list(overridden.proposals()) == [("refresh", "db/lock")]
    stub = applied(overridden).read("lessons/storage/lock.md")
    assert "status: archived" in stub
    assert "`contrib/lessons/storage/lock.md`" in stub
    assert not (overridden.root / LOCK).exists()
    assert list(overridden.findings()) == ["db/wide", SKILL]
    assert not overridden.proposals()


def test_a_moved_lesson_is_not_taken_for_a_revert(measured, host):
    hosted = host(measured)
    hosted.propose()
    hosted.merge(hosted.pull_for("Archive"))
    move(measured, LOCK, "lessons/storage/lock.md")
    hosted.push()
    said = hosted.propose()
    assert "opened #3 `Refresh lesson db/lock`" in said
    assert "reverted" not in said


def test_an_upstream_edit_reaches_the_copy_and_our_keywords_stay(overridden):
    upstream = upstream_of(overridden).replace(WIDE, "Inspect the wide first.", NEW_RULE)
    upstream.replace(WIDE, '    - "error"\n', '    - "error"\n    - "wide table locked"\n')
    before = bump(overridden).read(WIDE)
    proposal = overridden.proposals()["refresh", "db/wide"]
    assert (proposal["basis"], proposal["question"]) == ("upstream", None)
    expected = before.replace("Inspect the wide first.", NEW_RULE)
    expected = expected.replace('wrong"\n', 'wrong"\n    - "wide table locked"\n')
    assert applied(overridden).read(WIDE) == expected
    assert not overridden.proposals()


def test_a_copy_follows_a_move_and_an_edit_at_once(overridden):
    upstream_of(overridden).replace(WIDE, "Inspect the wide first.", NEW_RULE)
    text = applied(move(overridden, WIDE, "lessons/wide.md")).read("lessons/wide.md")
    assert NEW_RULE in text
    assert '"error"' not in text
    assert "(../contrib/lessons/lock.md)" in text
    assert list(overridden.findings()) == ["wide", SKILL]


def test_a_persons_edit_of_the_copy_is_kept_and_a_conflict_is_left_to_them(overridden):
    overridden.write(WIDE, "\n## Ours\nAsk first.\n", append=True).commit()
    upstream_of(overridden).replace(WIDE, "Inspect the wide first.", NEW_RULE)
    text = applied(bump(overridden)).read(WIDE)
    assert NEW_RULE in text
    assert text.endswith("Ask first.\n")

    overridden.replace(WIDE, "you saw", "you found").commit()
    upstream_of(overridden).replace(WIDE, "you saw", "you noticed")
    assert not bump(overridden).proposals()
    assert "merge the two by hand" in overridden.held()


def test_a_copy_goes_once_upstream_has_its_change(overridden):
    upstream_of(overridden).replace(WIDE, '    - "error"\n', "")
    assert not (applied(bump(overridden)).root / WIDE).exists()


def test_a_lesson_of_our_own_with_the_same_name_is_left_alone(shared):
    shared.commit().lesson("db/lock", rule="Never take a lock while a backup runs at night.")
    upstream_of(shared.commit()).write(LOCK, "\n## More\nText.\n", append=True)
    assert not bump(shared).proposals()
    assert not shared.held()


def test_a_copy_that_replaced_a_link_is_refreshed_though_no_folder_lists_its_source(shared):
    (shared.write("gptme.toml", "").root / "lessons/db").mkdir(parents=True)
    (shared.root / LOCK).symlink_to("../../contrib/lessons/db/lock.md")
    text = shared.commit().read(LOCK)
    (shared.root / LOCK).unlink()
    shared.write(LOCK, text.replace("lock went wrong", "lock timed out")).commit()
    upstream_of(shared).replace(LOCK, "the lock first", "the lock first, twice")
    text = applied(bump(shared)).read(LOCK)
    assert "twice" in text
    assert "lock timed out" in text


def test_closing_a_refresh_passes_over_that_change_alone(overridden, host):
    upstream_of(overridden).replace(WIDE, "Inspect the wide first.", NEW_RULE)
    hosted = host(bump(overridden))
    hosted.propose()
    hosted.pull_for("Refresh")["state"] = "closed"
    assert "a person closed it" in hosted.propose()
    for word in ("twice", "thrice"):
        upstream_of(overridden).write(WIDE, f"\nDo it {word}.\n", append=True)
        bump(overridden)
        hosted.push()
        hosted.propose()
        hosted.merge(hosted.github.open[0])
        assert word in overridden.read(WIDE)


def respace_body(repo, path, space):
    opening, fence, body = repo.read(path).rpartition("---\n")
    return repo.write(path, opening + fence + body.replace(" ", space)).commit()


@pytest.mark.parametrize("space", ["\u00a0", "\u202f", "  ", "\t", "\n"])
def test_a_stub_follows_a_move_however_it_is_spaced_or_wrapped(overridden, space):
    respace_body(overridden, LOCK, space)
    move(overridden, LOCK, "lessons/storage/lock.md")
    assert list(overridden.proposals()) == [("refresh", "db/lock")]
    stub = applied(overridden).read("lessons/storage/lock.md")
    assert "`contrib/lessons/storage/lock.md`." in stub
    assert "status: archived" in stub


def test_an_upstream_edit_reaches_a_copy_with_no_break_spaces(overridden):
    respace_body(overridden, WIDE, "\u00a0")
    upstream_of(overridden).replace(WIDE, "Inspect the wide first.", NEW_RULE)
    text = applied(bump(overridden)).read(WIDE)
    assert NEW_RULE in text
    assert '"error"' not in text
    assert "##\u00a0Detection" in text


@pytest.mark.parametrize("path", [LOCK, WIDE])
def test_an_override_with_no_break_spaces_in_its_frontmatter_is_named(overridden, path):
    overridden.replace(path, " ", "\u00a0").commit()
    assert f"`{path}:" in overridden.problems()
