"""Installing us gives an agent nothing that nobody meant it to have."""

import pytest

from tests.support.repo import Plant, lesson_text
from tests.support.sessions import prompt

SKILL = "---\nname: cloud\ndescription: Deploys to the cloud.\n---\n# Cloud\nThe text.\n"
LESSON = lesson_text("cloud", ["cloud"], rule="The text.")
COURSE = "---\ntitle: Week 1\nkeywords: [cloud, servers]\n---\n# Week 1\nThe text.\n"
UNASKED = [
    ("skills/cloud/SKILL.md", SKILL),
    ("skills/cloud.md", LESSON),
    (".gptme/skills/cloud/SKILL.md", SKILL),
    (".gptme/lessons/cloud.md", LESSON),
    ("lessons/week-1.md", COURSE),
    ("lessons/week-2/SKILL.md", SKILL),
]


def is_injected(repo, settings=""):
    repo.configure(f"recorder.epsilon = 0\n{settings}").run("init")
    return "The text." in prompt(repo, "s", "use the cloud skill")


@pytest.mark.parametrize(("path", "text"), UNASKED)
def test_a_plain_repositorys_files_are_not_injected(repo, path, text):
    assert not is_injected(repo.write(path, text))


@pytest.mark.parametrize(("path", "text"), UNASKED)
def test_nor_when_the_settings_are_broken(repo, path, text):
    repo.write(path, text).lesson("lock").write("config.toml", "[broken")
    shown = prompt(repo, "s", "lock went wrong with the cloud skill")
    assert ("Inspect the lock" in shown, "The text." in shown) == (True, False)


@pytest.mark.parametrize(("path", "text"), UNASKED)
def test_those_of_a_folder_that_the_owner_lists_are(repo, path, text):
    folder = path[: path.index("s/") + 1]
    assert is_injected(repo.write(path, text), f'lesson_dirs = ["{folder}"]')


@pytest.mark.parametrize(("path", "text"), UNASKED)
def test_so_are_those_of_a_gptme_workspace(repo, path, text):
    assert is_injected(repo.write(path, text).write("gptme.toml", ""))


def test_a_course_is_named_and_a_lesson_beside_it_is_known_by_its_form(repo):
    repo.write("lessons/a.md", COURSE).lesson("lock")
    assert "does not inject 1 file in `lessons`" in repo.problems()
    assert not is_injected(repo)
    repo.replace("lessons/a.md", "The text.", "## Rule\nThe text.")
    assert "The text." in prompt(repo, "later", "cloud")


def test_a_copy_that_hides_a_lesson_stands_for_it(repo):
    assert is_injected(repo.lesson("cloud").write(".gptme/lessons/cloud.md", LESSON))


def test_a_skill_that_claude_code_loads_by_a_link_is_its_own_and_not_injected_too(repo):
    (repo.write("skills/cloud/SKILL.md", SKILL).root / ".claude").mkdir()
    (repo.root / ".claude/skills").symlink_to("../skills")
    assert not is_injected(repo)
    assert list(repo.findings()) == [".claude/skills/cloud/SKILL"]


@pytest.mark.parametrize("folder", ["skills", ".gptme/lessons"])
def test_logs_of_such_a_folder_are_still_measured(repo, folder):
    repo.simulate(600, Plant("lock", 0.4, -0.15, folder=folder))
    assert list(repo.proposals()) == [("archive", f"{folder}/lock")]
