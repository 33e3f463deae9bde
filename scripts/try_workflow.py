"""Runs our real workflow under `act`, with no Docker, against a real Gitea on this machine.

It needs Linux, act, gitea, uv, and node 24 or later. Each argument is a folder with a checkout of
that action. All runs in a network namespace that has only loopback.
"""

import argparse
import fcntl
import os
import platform
import re
import shutil
import socket
import struct
import subprocess
import sys
import tempfile
from pathlib import Path

from gitea import PROJECT, REPOSITORY, Gitea, program, running_gitea

from lifecycle.setup import workflow

ACTIONS = ("actions/checkout", "astral-sh/setup-uv")
OUR_ACTION = "owner/lesson-lifecycle@local"
IN_NAMESPACE = "TRY_WORKFLOW_IN_NAMESPACE"
SET_INTERFACE_FLAGS = 0x8914
INTERFACE_UP = 0x1
# The real one works only on github.com. This one fails too, and the job must pass all the same.
UPLOAD_STAND_IN = """\
name: Stand-in for upload-artifact
inputs: {name: {}, path: {}, overwrite: {}}
runs:
  using: composite
  steps:
    - shell: bash
      env:
        PAGE: ${{ inputs.path }}
      run: grep --quiet "<svg" "$PAGE" && echo "The report arrived." && exit 1
"""


def start_again_in_a_namespace() -> None:
    """The action's install will have no network, so uv's cache is filled first."""
    with tempfile.TemporaryDirectory() as folder:
        install = ["uv", "sync", "--quiet", "--frozen", "--no-dev", "--no-editable"]
        env = os.environ | {"UV_PROJECT_ENVIRONMENT": folder}
        install.append("--reinstall-package=lesson-lifecycle")  # so that hatchling is cached too
        subprocess.run(install, cwd=PROJECT, env=env, check=True)
    as_a_user = [] if os.geteuid() == 0 else ["--map-current-user", "--keep-caps"]
    command = ["unshare", "--net", *as_a_user, sys.executable, *sys.argv]
    os.execvpe("unshare", command, os.environ | {IN_NAMESPACE: "1"})


def copy_project(folder: Path) -> None:
    """What git tracks, as it is in the working tree."""
    listing = subprocess.check_output(["git", "ls-files", "-z"], cwd=PROJECT, text=True)
    for path in filter(None, listing.split("\0")):
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(PROJECT / path, folder / path)


def cache_uv(tool_cache: Path) -> None:
    """This machine's uv stands in for the one that setup-uv would download."""
    version = re.search(r'version: "([\d.]+)"', (PROJECT / "action.yml").read_text())[1]
    folder = tool_cache / "uv" / version / platform.machine()
    folder.mkdir(parents=True)
    shutil.copy(program("uv"), folder)
    folder.with_suffix(".complete").touch()


def run_workflow(gitea: Gitea, scratch: Path, checkouts: dict[str, Path]) -> str:
    """Returns act's log. Its defaults are github.com, Docker and this machine's outer address."""
    secrets = scratch / "secrets"
    secrets.write_text(f"GITHUB_TOKEN={gitea.token}\n")
    command = [
        program("act"),
        "workflow_dispatch",
        f"--workflows={workflow.PATH}",
        "--platform=ubuntu-latest=-self-hosted",
        "--container-daemon-socket=-",
        "--no-skip-checkout",
        "--no-cache-server",
        "--cache-server-addr=127.0.0.1",
        "--artifact-server-addr=127.0.0.1",
        f"--action-cache-path={scratch / 'act'}",
        f"--secret-file={secrets}",
        f"--github-instance={gitea.url.removeprefix('http://')}",
        f"--env=GITHUB_SERVER_URL={gitea.url}",
        f"--env=GITHUB_API_URL={gitea.url}/api/v1",
        f"--env=GITHUB_REPOSITORY={REPOSITORY}",
        *(f"--local-repository={action}={folder}" for action, folder in checkouts.items()),
    ]
    env = {
        "PATH": os.environ["PATH"],
        "HOME": str(scratch / "home"),
        "ACT_DISABLE_VERSION_CHECK": "1",
        "DOCKER_HOST": f"unix://{scratch}/no-docker",
        "UV_OFFLINE": "1",
        "UV_CACHE_DIR": subprocess.check_output(["uv", "cache", "dir"], text=True).strip(),
        "UV_PYTHON": os.path.realpath(sys.executable),
    }
    done = subprocess.run(
        command, cwd=gitea.checkout, env=env, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
    )
    log = done.stdout.decode(errors="replace")
    print(log)
    if done.returncode:
        sys.exit("The workflow failed.")
    assert "| The report arrived." in log
    return log


def exercise(gitea: Gitea, scratch: Path, folders: dict[str, Path]) -> None:
    (upload := scratch / "upload").mkdir()
    (upload / "action.yml").write_text(UPLOAD_STAND_IN)
    folders = folders | {"actions/upload-artifact": upload}
    sources = (PROJECT / "action.yml").read_text() + (PROJECT / workflow.PATH).read_text()
    checkouts = {
        f"{name}@{commit}": folders[name]
        for name, commit in re.findall(r"uses: (\S+)@(\w+)", sources)
    }
    cache_uv(scratch / "act/tool_cache")
    copy_project(gitea.checkout)
    gitea.publish("Add the project")
    run_workflow(gitea, scratch, checkouts)
    first_pulls = gitea.pulls()
    assert first_pulls, "no pull request was opened"

    # As users have it: the workflow that `init` writes, with the action in another repository.
    copy_project(scratch / "action")
    gitea.git("rm", "--quiet", "-r", "action.yml", "pyproject.toml", "uv.lock", "lifecycle")
    (gitea.checkout / workflow.PATH).write_text(workflow.workflow_text(OUR_ACTION))
    gitea.publish("Use the action from its own repository")
    log = run_workflow(gitea, scratch, checkouts | {OUR_ACTION: scratch / "action"})
    assert all(f"kept open #{pull['number']} " in log for pull in first_pulls)
    titles = [pull["title"] for pull in gitea.pulls()]
    assert len(titles) == len(set(titles)), "a pull request was opened twice"
    print(f"Two runs opened these on Gitea {gitea.version}:", *sorted(titles), sep="\n  ")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for action in ACTIONS:
        parser.add_argument(action, type=lambda folder: Path(folder).resolve(strict=True))
    folders = vars(parser.parse_args())
    if IN_NAMESPACE not in os.environ:
        start_again_in_a_namespace()
    with socket.socket() as handle:
        fcntl.ioctl(handle, SET_INTERFACE_FLAGS, struct.pack("16sH22x", b"lo", INTERFACE_UP))
    with tempfile.TemporaryDirectory() as folder, running_gitea(Path(folder)) as gitea:
        exercise(gitea, Path(folder), folders)


if __name__ == "__main__":
    main()
