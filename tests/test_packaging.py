"""The built wheel, installed as users get it: without the lock.

OLDEST_GIT names a folder that holds the oldest git that the docs allow. .ci/run sets it.
"""

import os
import shutil
import subprocess
import sys

import pytest

from tests.support.repo import PROJECT

pytestmark = pytest.mark.skipif(not shutil.which("uv"), reason="needs uv")

# Commands import late, so a library that does not load would else go unseen.
IMPORT_ALL = """
import importlib, pkgutil, lifecycle
for module in pkgutil.walk_packages(lifecycle.__path__, "lifecycle."):
    if not module.name.endswith("gptme_plugin"):
        importlib.import_module(module.name)
"""
COMPLETING = {
    "_LIFECYCLE_COMPLETE": "bash_complete",
    "COMP_WORDS": "lifecycle pl",
    "COMP_CWORD": "1",
}


def run(*command, **options):
    return subprocess.check_output([*map(str, command)], text=True, **options)


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    run("uv", "build", "--quiet", "--out-dir", folder, PROJECT)
    return next(folder.glob("*.whl"))


@pytest.mark.parametrize("resolution", ["highest", "lowest-direct"])
def test_the_wheel_opens_a_pull_request(wheel, harmful, host, tmp_path, resolution):
    if resolution == "lowest-direct" and sys.version_info >= (3, 13):
        pytest.skip("the oldest scipy and numpy have no wheels for this Python")
    venv = tmp_path / "env"
    run("uv", "venv", "--quiet", "--python", sys.executable, venv)
    # To uv, a wheel's own requirements are indirect. pyproject.toml makes them direct.
    wanted = [wheel, "--requirements", PROJECT / "pyproject.toml", f"--resolution={resolution}"]
    run("uv", "pip", "install", "--quiet", "--python", venv, *wanted, cwd=tmp_path)
    github = host(harmful).github
    path = os.pathsep.join(filter(None, [os.environ.get("OLDEST_GIT"), os.environ["PATH"]]))
    options = {"cwd": harmful.root / "lessons", "env": os.environ | github.env | {"PATH": path}}
    lifecycle = venv / "bin/lifecycle"

    assert "opened #1" in run(lifecycle, "propose", **options)
    (pull,) = github.open
    assert "status: archived" in github.git("show", f"{pull['head']['ref']}:lessons/db/lock.md")
    assert "<svg" in run(lifecycle, "report", "--format=html", **options)
    run(venv / "bin/python", "-c", IMPORT_ALL, **options)
    assert run(lifecycle, "--version").startswith("lifecycle, version 0.")
    assert run(lifecycle, env=os.environ | COMPLETING) == "plain,plan\n"


@pytest.mark.parametrize("command", ["--help", "hook"])
def test_help_and_the_hook_import_nothing_heavy(harmful, command):
    event = (
        '{"hook_event_name": "UserPromptSubmit", "session_id": "s", "prompt": "lock went wrong"}'
    )
    for _ in range(2):  # the first call of the hook builds its index
        arguments = [sys.executable, "-X", "importtime", "-m", "lifecycle", command]
        imports = subprocess.run(
            arguments, cwd=harmful.root, input=event, capture_output=True, text=True
        ).stderr
    assert "lifecycle" in imports
    heavy = {"numpy", "ruamel.yaml", "msgspec", "git", "github", "detect_secrets"}
    assert not heavy & set(imports.split())
