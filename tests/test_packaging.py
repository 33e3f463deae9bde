"""Installed outside the checkout.

PACKAGING_PYTHONS names the interpreters to try, besides this one.
"""

import os
import shutil
import subprocess
import sys

import pytest

from tests.support.repo import PROJECT

pytestmark = pytest.mark.skipif(not shutil.which("uv"), reason="needs uv")


def run(*command, **options):
    return subprocess.run(
        [*map(str, command)], check=True, stdout=subprocess.PIPE, text=True, **options
    ).stdout


@pytest.mark.parametrize(
    "python", [sys.executable, *os.environ.get("PACKAGING_PYTHONS", "").split()]
)
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installed_copy_runs_on_another_repository(harmful, tmp_path, source, python):
    if source == "wheel":
        run("uv", "build", "--quiet", "--out-dir", tmp_path, PROJECT)
    elif not (PROJECT / ".git").exists():
        pytest.skip("needs a git checkout")
    run("uv", "venv", "--quiet", "--python", python, tmp_path / "env")
    package = next(tmp_path.glob("*.whl"), f"git+{PROJECT.as_uri()}")
    # gptme's environment, which the plugin joins, may have it.
    oldest_click = ["click==8.2.0"] * (source == "wheel")
    run(
        "uv",
        "pip",
        "install",
        "--quiet",
        "--python",
        tmp_path / "env",
        package,
        *oldest_click,
        cwd=tmp_path,
    )
    lifecycle = tmp_path / "env/bin/lifecycle"
    assert "archive lessons/db/lock.md" in run(lifecycle, "plan", cwd=harmful.root / "lessons")
    assert "<svg" in run(lifecycle, "report", "--format=html", cwd=harmful.root)
    assert run(lifecycle, "--version").startswith("lifecycle, version 0.")
    completing = {
        "_LIFECYCLE_COMPLETE": "bash_complete",
        "COMP_WORDS": "lifecycle pl",
        "COMP_CWORD": "1",
    }
    assert run(lifecycle, env=os.environ | completing) == "plain,plan\n"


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
