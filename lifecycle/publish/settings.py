"""Which repository to talk to, and with what token."""

import os
import re
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from lifecycle.errors import LifecycleError

_PUBLIC_API = "https://api.github.com"
_REMOTE = re.compile(r"(?:\w+://)?(?:[^@/]+@)?([\w.-]+)(?::\d+/|[:/])(?:.*/)?([\w.-]+/[\w.-]+?)(?:\.git)?/?")


@dataclass(frozen=True)
class Settings:
    token: str = field(repr=False)
    api_url: str
    repository: str
    git_url: str  # the server that git sends the token to; empty if `origin` is not on it


def read_settings(origin: str) -> Settings:
    token = (os.environ.get("GITHUB_TOKEN") or os.environ.get("GH_TOKEN") or "").strip()
    if not token or not re.fullmatch(r"[!-~]+", token):
        raise LifecycleError(
            "`GITHUB_TOKEN` is not set to a token. In a workflow, give the job `contents: write` and "
            "`pull-requests: write`; elsewhere, try `GITHUB_TOKEN=$(gh auth token)`. `lifecycle plan` needs none."
        )
    remote = _REMOTE.fullmatch(origin)
    repository = os.environ.get("GITHUB_REPOSITORY") or (remote[2] if remote else "")
    if not re.fullmatch(r"[\w.-]+/[\w.-]+", repository):
        raise LifecycleError("`origin` does not name a GitHub repository. Set `GITHUB_REPOSITORY` to `owner/name`.")
    api_url = os.environ.get("GITHUB_API_URL", "").rstrip("/")
    if not api_url and remote and remote[1].lower() != "github.com" and "GITHUB_REPOSITORY" not in os.environ:
        raise LifecycleError("`origin` is not on github.com. Set `GITHUB_API_URL` to its server's API.")
    api_url = api_url or _PUBLIC_API
    server = os.environ.get("GITHUB_SERVER_URL") or api_url.replace("//api.", "//", 1)
    url = urlsplit(origin)
    trusted = url.hostname in (urlsplit(server).hostname, urlsplit(api_url).hostname)
    secure = url.scheme == "https" or url.scheme == urlsplit(api_url).scheme
    git_url = f"{url.scheme}://{url.netloc.rpartition('@')[2]}/" if trusted and secure else ""
    return Settings(token, api_url, repository, git_url)
