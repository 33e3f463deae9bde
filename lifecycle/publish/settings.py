"""Which repository to talk to, and with what token."""

import base64
import os
import re
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from lifecycle.errors import LifecycleError

_PUBLIC_HOST = "github.com"
_PUBLIC_API = "https://api.github.com"
_REMOTE = re.compile(
    r"""
    (?:\w+://)? (?:[^@/]+@)? (?P<host>[\w.-]+) (?::\d+/|[:/])
    (?:.*/)? (?P<repository>[\w.-]+/[\w.-]+?) (?:\.git)? /?
    """,
    re.VERBOSE,
)


@dataclass(frozen=True)
class Settings:
    token: str = field(repr=False)
    api_url: str
    repository: str
    git_url: str  # the server that git sends the token to; empty if `origin` is not on it

    @property
    def basic_token(self) -> str:
        return base64.b64encode(f"x-access-token:{self.token}".encode()).decode()

    def git_environment(self) -> dict[str, str]:
        """Gives git the token, which so stands in no file and on no command line."""
        if not self.git_url:
            return {}
        # The empty value drops the header that actions/checkout leaves, as GitHub refuses two.
        values = ["", f"AUTHORIZATION: basic {self.basic_token}"]
        first = int(os.environ.get("GIT_CONFIG_COUNT") or 0)
        environment = {"GIT_CONFIG_COUNT": str(first + len(values))}
        for number, value in enumerate(values, first):
            environment[f"GIT_CONFIG_KEY_{number}"] = f"http.{self.git_url}.extraheader"
            environment[f"GIT_CONFIG_VALUE_{number}"] = value
        return environment


def read_settings(origin: str) -> Settings:
    token = _token()
    remote = _REMOTE.fullmatch(origin)
    repository = os.environ.get("GITHUB_REPOSITORY") or (remote["repository"] if remote else "")
    if not re.fullmatch(r"[\w.-]+/[\w.-]+", repository):
        raise LifecycleError(
            "`origin` does not name a GitHub repository. Set `GITHUB_REPOSITORY` to `owner/name`."
        )
    api_url = os.environ.get("GITHUB_API_URL", "").rstrip("/")
    is_elsewhere = remote and remote["host"].lower() != _PUBLIC_HOST
    if is_elsewhere and not api_url and "GITHUB_REPOSITORY" not in os.environ:
        raise LifecycleError(
            "`origin` is not on github.com. Set `GITHUB_API_URL` to its server's API."
        )
    api_url = api_url or _PUBLIC_API
    git_url = _git_url(origin, api_url)
    if remote and git_url and os.environ.get("GITHUB_ACTIONS") == "true":
        # There the variable names the workflow's repository, and the checkout may be of another.
        repository = remote["repository"]
    return Settings(token, api_url, repository, git_url)


def _token() -> str:
    token = (os.environ.get("GITHUB_TOKEN") or os.environ.get("GH_TOKEN") or "").strip()
    if not re.fullmatch(r"[!-~]+", token):
        raise LifecycleError(
            "`GITHUB_TOKEN` is not set to a token. In a workflow, give the job `contents: write` "
            "and `pull-requests: write`; elsewhere, try `GITHUB_TOKEN=$(gh auth token)`. "
            "`lifecycle plan` needs none."
        )
    return token


def _git_url(origin: str, api_url: str) -> str:
    server = os.environ.get("GITHUB_SERVER_URL") or api_url.replace("//api.", "//", 1)
    api = urlsplit(api_url)
    url = urlsplit(origin)
    is_trusted = url.hostname in (urlsplit(server).hostname, api.hostname)
    is_secure = url.scheme in ("https", api.scheme)
    if not (is_trusted and is_secure):
        return ""
    host = url.netloc.rpartition("@")[2]
    return f"{url.scheme}://{host}/"
