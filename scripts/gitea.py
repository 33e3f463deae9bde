"""A real Gitea on loopback, with one user and one empty repository, for the scripts that try it."""

import os
import pwd
import secrets
import shutil
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from http import HTTPStatus
from pathlib import Path

import requests

PROJECT = Path(__file__).resolve().parent.parent
REPOSITORY = "owner/agent"
QUEUE_SECONDS = 2  # Gitea learns of a push from a queue
SETTINGS = """\
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = {port}
ROOT_URL = http://127.0.0.1:{port}/
DISABLE_SSH = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
[security]
INSTALL_LOCK = true
[cron.update_checker]
ENABLED = false
[actions]
ENABLED = false
[log]
LEVEL = error
"""


@dataclass
class Gitea:
    url: str
    token: str
    checkout: Path

    def api(self, method: str, path: str, **fields: object) -> requests.Response:
        """Waits for the server to start, and for it to finish checking a pull request."""
        for _ in range(60):
            try:
                reply = requests.request(
                    method,
                    f"{self.url}/api/v1{path}",
                    json=fields or None,
                    auth=("owner", self.token),
                    timeout=30,
                )
                if reply.status_code != HTTPStatus.METHOD_NOT_ALLOWED:
                    reply.raise_for_status()
                    return reply
            except requests.ConnectionError:
                pass
            time.sleep(0.5)
        sys.exit(f"Gitea did not answer {method} {path}")

    @property
    def version(self) -> str:
        return self.api("GET", "/version").json()["version"]

    def pulls(self) -> list[dict]:
        return self.api("GET", f"/repos/{REPOSITORY}/pulls?state=all").json()

    def git(self, *arguments: str) -> None:
        identity = ["-c", "user.name=Owner", "-c", "user.email=owner@example.invalid"]
        subprocess.run(["git", *identity, *arguments], cwd=self.checkout, check=True)

    def publish(self, message: str) -> None:
        """Commit all that is in the checkout, and push it."""
        self.git("add", "--all")
        self.git("commit", "--quiet", "--message", message)
        self.git("push", "--quiet", self._url_with_token, "main")
        time.sleep(QUEUE_SECONDS)

    def pull(self) -> None:
        self.git("pull", "--quiet", "--ff-only", self._url_with_token, "main")

    @property
    def _url_with_token(self) -> str:
        return self.url.replace("//", f"//owner:{self.token}@") + f"/{REPOSITORY}.git"


def program(name: str) -> str:
    return shutil.which(name) or sys.exit(f"{name} is not on PATH; conda-forge has it.")


@contextmanager
def running_gitea(scratch: Path) -> Iterator[Gitea]:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    home = scratch / "gitea"
    home.mkdir()
    (home / "app.ini").write_text(SETTINGS.format(port=port))
    options = {"env": os.environ | {"HOME": str(home), "GITEA_WORK_DIR": str(home)}, "cwd": home}
    if os.geteuid() == 0:  # Gitea refuses to run as root
        nobody = pwd.getpwnam("nobody")
        options["user"] = nobody.pw_uid
        options["env"]["USER"] = nobody.pw_name
        scratch.chmod(0o755)
        for path in (home, home / "app.ini"):
            shutil.chown(path, nobody.pw_uid)
    command = [program("gitea"), "--config", str(home / "app.ini")]

    def administer(*arguments: str) -> str:
        return subprocess.check_output([*command, *arguments], text=True, **options)

    user = ["--username=owner"]
    account = ["--email=owner@example.invalid", f"--password={secrets.token_hex()}"]
    administer("migrate")
    administer("admin", "user", "create", *user, *account, "--must-change-password=false")
    said = administer("admin", "user", "generate-access-token", *user, "--scopes=all", "--raw")
    gitea = Gitea(f"http://127.0.0.1:{port}", said.split()[-1], scratch / "checkout")
    with subprocess.Popen([*command, "web"], stdout=subprocess.DEVNULL, **options) as server:
        try:
            gitea.api("POST", "/user/repos", name="agent", private=True, default_branch="main")
            gitea.checkout.mkdir()
            gitea.git("init", "--quiet", "--initial-branch=main")
            gitea.git("remote", "add", "origin", f"{gitea.url}/{REPOSITORY}.git")
            yield gitea
        finally:
            server.kill()
