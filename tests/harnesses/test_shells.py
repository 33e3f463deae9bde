"""Copilot CLI on Windows runs committed hooks in PowerShell, and denies a tool if one fails."""

import os
import shutil
import subprocess

import pytest

from lifecycle.harnesses import contrib_hook
from lifecycle.harnesses.hook_settings import COMMAND

SHELLS = {"sh": ["-c"], "bash": ["-c"], "pwsh": ["-NoProfile", "-Command"]}


def run_in(shell, command, folder):
    program = shutil.which(shell)
    if not program:
        pytest.skip(f"needs {shell}")
    env = {"PATH": f"{folder}:{os.defpath}", "HOME": str(folder), "POWERSHELL_UPDATECHECK": "Off"}
    env |= {"DOTNET_SYSTEM_GLOBALIZATION_INVARIANT": "1", "POWERSHELL_TELEMETRY_OPTOUT": "1"}
    done = subprocess.run(
        [program, *SHELLS[shell], command], env=env, capture_output=True, text=True
    )
    return done.returncode, done.stdout.strip(), done.stderr


@pytest.mark.parametrize("shell", SHELLS)
def test_our_hook_is_silent_and_succeeds_where_we_are_not_installed(shell, tmp_path):
    assert run_in(shell, COMMAND, tmp_path) == (0, "", "")


@pytest.mark.parametrize("shell", SHELLS)
def test_the_owners_injector_runs_as_before(shell, tmp_path):
    command = contrib_hook.with_dropout("echo lessons", 0.2)
    assert run_in(shell, command, tmp_path) == (0, "lessons", "")


def test_the_owners_injector_has_dropout_only_while_we_are_on(repo, tmp_path, monkeypatch):
    (tmp_path / "lifecycle").symlink_to("/bin/true")
    monkeypatch.chdir(repo.root)
    echo = 'printenv "LESSON_DROPOUT"_EPSILON'
    former = f"command -v lifecycle >/dev/null && export LESSON_DROPOUT_EPSILON=0.3; {echo}"
    command = contrib_hook.with_dropout(former, 0.2)
    assert contrib_hook.with_dropout(command, 0.2) == command

    def rate(setting=""):
        return run_in("sh", f"{setting}\n{command}", tmp_path)[1]

    assert (rate(), rate("export LIFECYCLE_RECORDER=off")) == ("0.3", "")
    repo.run("off")
    assert rate() == ""
