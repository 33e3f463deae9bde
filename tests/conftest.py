import os
import shutil
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from tests.support import agents
from tests.support.hosted import Hosted
from tests.support.repo import PROJECT, Plant, Repo

AGENTS = ("claude", "gptme", "codex", "copilot")

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def path_without_agents(tmp_path_factory):
    """An agent on PATH would be run as the judge, and agents may run only in their namespace."""
    folders = []
    for folder in map(Path, os.environ["PATH"].split(os.pathsep)):
        programs = list(folder.glob("*"))
        others = [path for path in programs if not path.name.startswith(AGENTS)]
        if others != programs:
            folder = tmp_path_factory.mktemp("bin")
            for program in others:
                (folder / program.name).symlink_to(program)
        folders.append(str(folder))
    return os.pathsep.join(folders)


@pytest.fixture(autouse=True)
def isolated(monkeypatch, tmp_path_factory, path_without_agents):
    """No test sees the machine's git settings, tokens or agent."""
    for name in os.environ:
        if name.startswith(
            (
                "GITHUB_",
                "GH_",
                "GIT_",
                "CLAUDE",
                "GPTME_",
                "CASCADE_",
                "LIFECYCLE_",
                "LESSON_",
                "COPILOT_",
            )
        ):
            monkeypatch.delenv(name)
    home = tmp_path_factory.mktemp("home")
    settings = {
        "GIT_CONFIG_GLOBAL": os.devnull,
        "GIT_CONFIG_NOSYSTEM": "1",
        "NO_PROXY": "127.0.0.1",
        "COLUMNS": "100",
    }
    settings |= {"CLAUDE_CONFIG_DIR": str(home / "claude"), "XDG_DATA_HOME": str(home / "data")}
    settings |= {"XDG_STATE_HOME": str(home / "state"), "XDG_CONFIG_HOME": str(home / "config")}
    settings |= {"CODEX_HOME": str(home / "codex"), "COPILOT_HOME": str(home / "copilot")}
    settings |= {"PATH": path_without_agents}
    for who in ("AUTHOR", "COMMITTER"):
        settings |= {f"GIT_{who}_NAME": "Test", f"GIT_{who}_EMAIL": "test@example.invalid"}
    for name, value in settings.items():
        monkeypatch.setenv(name, value)


@pytest.fixture
def repo(tmp_path):
    return Repo(tmp_path / "repo")


@pytest.fixture
def harmful(repo):
    """One lesson that clearly does harm."""
    return repo.simulate(600, Plant("db/lock", 0.4, -0.15))


@pytest.fixture
def shared(repo, tmp_path):
    """A workspace with a submodule of lessons, `contrib`."""
    upstream = Repo(tmp_path / "upstream").lesson("db/lock").lesson("deploy/SKILL")
    upstream.lesson(
        "db/wide",
        ["wide went wrong", "error"],
        detection="See [lock](./lock.md) and [web](https://example.com).",
    )
    repo.git(
        "-c",
        "protocol.file.allow=always",
        "submodule",
        "add",
        "-q",
        upstream.commit().root,
        "contrib",
    )
    return repo.write("gptme.toml", '[lessons]\ndirs = ["lessons", "contrib/lessons"]\n')


@pytest.fixture
def example(repo):
    for name in ("lessons", "state", "journal"):
        shutil.copytree(PROJECT / name, repo.root / name)
    shutil.copy(PROJECT / "config.toml", repo.root)
    return repo.commit("Add the example")


@pytest.fixture
def host(tmp_path):
    made = []

    def host(repo):
        made.append(Hosted(repo, tmp_path))
        return made[-1]

    yield host
    for hosted in made:
        hosted.github.stop()


@pytest.fixture
def machine(tmp_path):
    """CI must have the agents. Elsewhere a test skips without them."""
    programs = (agents.CLAUDE, agents.GPTME, agents.CODEX, agents.COPILOT)
    if not os.environ.get("CI") and not all(program.exists() for program in programs):
        pytest.skip("needs the agents, which .ci/run installs")
    return agents.Machine(tmp_path / "home")


@pytest.fixture
def origin(tmp_path):
    """A bare repository."""
    bare = Repo(tmp_path / "origin.git", init=False)
    bare.git("init", "--quiet", "--bare", "--initial-branch=main")
    return bare


@pytest.fixture
def team(repo, origin):
    """A repository with one lesson, which `origin` has."""
    repo.lesson("lock").commit().git("remote", "add", "origin", origin.root)
    repo.git("push", "--quiet", "--set-upstream", "origin", "main")
    return repo


@pytest.fixture
def clone(origin, tmp_path_factory):
    def clone():
        copy = Repo(tmp_path_factory.mktemp("clone"), init=False)
        copy.git("clone", "--quiet", origin.root, ".")
        return copy

    return clone


@pytest.fixture
def no_waiting(monkeypatch):
    """Skips the pauses between retries, and lists them."""
    waits = []
    monkeypatch.setattr(
        "urllib3.util.retry.time",
        type("Time", (), {"sleep": waits.append, "time": staticmethod(lambda: 0)}),
    )
    return waits


@pytest.fixture(scope="session")
def browser():
    from playwright.sync_api import sync_playwright

    if not (path := shutil.which("chromium") or shutil.which("google-chrome")):
        pytest.skip("needs Chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture
def outside_data():
    if not (folder := PROJECT.parent / "shared" / "data").is_dir():
        pytest.skip("needs data that is not part of the project")
    return folder
