"""Links stay: an edit goes to the file behind one, or is declined."""

import os
import shutil

import pytest

from lifecycle.errors import LifecycleError
from lifecycle.workspace.edits import FileEdit, apply_edits, write_file
from lifecycle.workspace.places import MANIFEST, WEIGHTS
from tests.support.repo import Plant, Repo, in_submodule, lesson_text

LOCK, HARM = "lessons/db/lock.md", Plant("db/lock", 0.4, -0.15)
SETTINGS, LOCAL = ".claude/settings.json", ".claude/settings.local.json"
WORKFLOW = ".github/workflows/lesson-lifecycle.yml"
PROVEN = Plant("proven", 0.2, 0.2)
NO_POLICY = "version: 1\nroot: ../..\n"


def link(repo, path, target):
    """`target` is a full path, or one from the root."""
    place = repo.root / path
    place.parent.mkdir(parents=True, exist_ok=True)
    place.symlink_to(os.path.relpath(repo.root / target, place.parent))
    return repo


def changes(repo):
    return repo.git("status", "--porcelain", "--untracked-files").split()


def pull_requests_changes(hosted):
    (pull,) = hosted.github.open
    return hosted.github.git("diff", "--name-status", "main", pull["head"]["ref"]).split()


@pytest.fixture
def dotfiles(tmp_path):
    return Repo(tmp_path / "dotfiles", init=False).write("file", "{}")


@pytest.mark.parametrize(
    ("path", "before", "added"),
    [
        (SETTINGS, "{}", "lifecycle hook"),
        (LOCAL, "{}", "lifecycle hook"),
        (".codex/hooks.json", "{}", "lifecycle hook"),
        ("config.toml", "[other]\n", "[lifecycle]"),
        (WORKFLOW, "uses: OWNER/lesson-lifecycle@COMMIT\n", "example/lesson-lifecycle@main"),
    ],
)
def test_init_edits_the_file_behind_a_link(repo, path, before, added):
    link(repo.lesson("lock").write("real/file", before), path, "real/file").commit()
    repo.write(".claude/rules/a.md", "A rule.").run(
        "init", "--action=example/lesson-lifecycle@main"
    )
    assert (repo.root / path).is_symlink()
    assert added in repo.read("real/file")


@pytest.mark.parametrize(("path", "target"), [(LOCAL, "file"), (".claude", ".")])
def test_init_follows_a_persons_own_link_and_none_that_a_clone_brought(
    repo, dotfiles, path, target
):
    link(repo.lesson("lock"), path, dotfiles.root / target).commit()
    said = repo.says("init", code=1)
    assert f"leads out of the repository, by the link `{path}`" in said
    assert (changes(repo), os.listdir(dotfiles.root), dotfiles.read("file")) == ([], ["file"], "{}")
    repo.git("rm", "--cached", path)
    repo.run("init")
    assert (repo.root / path).is_symlink()
    assert "lifecycle hook" in repo.read(LOCAL)


def test_two_links_to_one_file_get_one_edit_or_none(repo):
    link(link(repo.write("file", "old"), "a", "file"), "b", "file")
    with pytest.raises(LifecycleError, match="`a` and `b` are one file"):
        apply_edits(str(repo.root), [FileEdit("a", "old", "x"), FileEdit("b", "old", "y")])
    apply_edits(str(repo.root), [FileEdit("a", "old", "new"), FileEdit("b", "old", "new")])
    assert repo.read("file") == "new"


@pytest.mark.parametrize(
    ("target", "cause"),
    [
        ("../dotfiles/file", "out of the repository, by the link `brought`"),
        ("own-link", "out of the repository, by the link `brought`"),
        (".git/config", "into git's own folder"),
        ("contrib/lessons/db/lock.md", "into the submodule `contrib`"),
        ("../dotfiles/absent", "is a link that leads nowhere"),
        ("brought", "is a link that leads nowhere"),
    ],
)
@pytest.mark.parametrize("path", ["brought", "own-link-to-it"])
def test_a_tracked_link_is_followed_only_to_the_repositorys_own_files(
    shared, dotfiles, path, target, cause
):
    link(shared, "brought", target).commit()
    link(link(shared, "own-link", dotfiles.root / "file"), "own-link-to-it", "brought")
    before = shared.read(path) if (shared.root / path).exists() else None
    with pytest.raises(LifecycleError, match=cause):
        apply_edits(str(shared.root), [FileEdit("new", None, "x"), FileEdit(path, before, "x")])
    with pytest.raises(LifecycleError):
        write_file(str(shared.root), path, "x")
    assert not (shared.root / "new").exists()
    assert os.listdir(dotfiles.root) == ["file"]
    assert before is None or shared.read(path) == before


def test_a_submodules_link_and_one_outside_git_are_nobodys_own(shared, dotfiles):
    link(shared, "contrib/out", dotfiles.root / "file")
    for _ in range(2):
        with pytest.raises(LifecycleError, match="out of the repository"):
            write_file(str(shared.root), "contrib/out", "x")
        shutil.rmtree(shared.root / ".git", ignore_errors=True)
    with pytest.raises(LifecycleError, match="outside the repository"):
        write_file(str(shared.root), "../dotfiles/file", "x")
    assert dotfiles.read("file") == "{}"


def test_deleting_takes_the_link_and_never_a_file_outside(repo, dotfiles):
    link(link(repo, "file", dotfiles.root / "file"), "folder", dotfiles.root).commit()
    with pytest.raises(LifecycleError, match="out of the repository"):
        apply_edits(str(repo.root), [FileEdit("folder/file", "{}", None)])
    apply_edits(str(repo.root), [FileEdit("file", "{}", None)])
    assert (changes(repo), dotfiles.read("file")) == (["D", "file"], "{}")


@pytest.mark.parametrize("signed", ["false", "true"])
@pytest.mark.parametrize("file", ["docs/lock.md", "lessons/more/lock.md"])
def test_a_linked_lesson_is_edited_where_it_lies(repo, host, file, signed):
    text = lesson_text("lock", detection="See [this](./this.md).")
    link(repo.write(file, text), LOCK, file).configure(f"github.signed_commits = {signed}")
    hosted = host(repo.simulate(600, HARM))
    hosted.propose()
    assert pull_requests_changes(hosted) == ["M", file]
    assert "is shared" not in hosted.github.open[0]["body"]
    repo.run("apply")
    assert changes(repo) == ["M", file]
    assert "status: archived" in repo.read(LOCK)
    assert "(./this.md)" in repo.read(LOCK)
    repo.git("checkout", ".")
    hosted.merge(hosted.github.open[0])
    hosted.revert()
    assert "archived before and brought back" in repo.held()


def test_a_link_into_a_submodule_gives_way_to_an_override_in_a_pull_request(shared, host):
    hosted = host(link(shared, LOCK, f"contrib/{LOCK}").simulate(600, HARM))
    hosted.propose()
    assert pull_requests_changes(hosted) == ["T", LOCK]
    assert f"The lesson is shared, in `contrib/{LOCK}`" in hosted.github.open[0]["body"]


def test_no_commit_makes_a_folder_of_a_link(shared, host):
    link(shared, "lessons/db", "contrib/lessons/db")
    hosted = host(shared.simulate(600, in_submodule("db/lock", 0.4, -0.15)))
    hosted.propose()
    assert not hosted.github.pulls
    assert "into the submodule `contrib`" in shared.says("apply", code=1)


def test_no_commit_replaces_a_link_that_only_the_base_has(harmful, host):
    hosted = host(harmful)
    hosted.person.git("mv", LOCK, "lock.md")
    link(hosted.person, LOCK, "lock.md").commit().git("push", "--quiet")
    assert "differs from the base branch's" in hosted.propose()


@pytest.mark.parametrize(
    ("path", "target"),
    [(MANIFEST, "team/policy/manifest.yaml"), ("state/lesson-policy", "team/policy")],
)
def test_a_linked_manifest_is_edited_where_it_lies(repo, host, path, target):
    file = "team/policy/manifest.yaml"
    link(repo.write(file, NO_POLICY), path, target)
    hosted = host(repo.simulate(700, PROVEN, form="ours"))
    hosted.propose()
    assert pull_requests_changes(hosted) == ["M", file]
    assert "up to date" in hosted.propose()
    repo.run("apply")
    assert changes(repo) == ["M", file]
    repo.commit().git("revert", "--no-edit", "HEAD")
    assert "reverted" in repo.simulate(100, PROVEN, form="ours").held()


def test_a_manifest_in_a_submodule_is_held_back_and_the_rest_goes_ahead(shared):
    link(shared.write("contrib/manifest.yaml", NO_POLICY), MANIFEST, "contrib/manifest.yaml")
    shared.simulate(700, PROVEN, Plant("bad", 0.4, -0.15), form="ours").run("apply")
    assert "status: archived" in shared.read("lessons/bad.md")
    assert f"a link leads `{MANIFEST}` into a submodule" in shared.held()
    assert shared.read(MANIFEST) == NO_POLICY


def test_weights_go_to_the_file_behind_a_link_unless_it_has_edits(harmful):
    link(harmful.write("weights.yaml", "weights: {}\n"), WEIGHTS, "weights.yaml").commit()
    harmful.run("weights", "--write")
    assert changes(harmful) == ["M", "weights.yaml"]
    harmful.write("weights.yaml", "# mine\n", append=True)
    assert "not committed" in harmful.says("weights", "--write", code=1)


def test_weights_are_not_written_where_they_would_not_be_read(harmful, dotfiles):
    link(harmful, "state/lesson-policy", dotfiles.root)
    assert "leads out of the repository" in harmful.says("weights", "--write", code=1)
    assert os.listdir(dotfiles.root) == ["file"]
