"""The GitHub API, through PyGithub, with errors that name their remedy."""

import itertools
import logging
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any

import requests
from github import Auth, Github, GithubException, GithubRetry, RateLimitExceededException
from github.PullRequest import PullRequest

from lifecycle.errors import LifecycleError
from lifecycle.publish.branches import PREFIX, Draft
from lifecycle.publish.marker import Marker, read_marker
from lifecycle.publish.settings import Settings
from lifecycle.text import quote

_PAGE = 100
_LONGEST_WAIT = 180  # seconds, for a rate limit to lift
_SETTING = (
    "Turn on Settings > Actions > General > Workflow permissions > "
    '"Allow GitHub Actions to create and approve pull requests". The branch is pushed, and the next run will finish.'
)


@dataclass
class Pull:
    number: int
    url: str
    title: str
    body: str
    branch: str
    head: str
    is_open: bool
    merged: bool
    auto_merging: bool
    marker: Marker | None

    @classmethod
    def of(cls, raw: dict[str, Any]) -> "Pull":
        body = raw.get("body") or ""
        return cls(
            number=raw["number"],
            url=raw.get("html_url") or "",
            title=raw["title"],
            body=body,
            branch=_branch(raw),
            head=raw["head"].get("sha") or "",
            is_open=raw["state"] == "open",
            merged=bool(raw.get("merged_at")),
            auto_merging=bool(raw.get("auto_merge")),
            marker=read_marker(body),
        )


def _branch(raw: dict[str, Any]) -> str:
    """Once a branch is deleted, Gitea keeps its name only in the label."""
    return str(raw["head"]["label"] if raw["head"]["ref"].startswith("refs/pull/") else raw["head"]["ref"])


class _Retry(GithubRetry):
    def get_retry_after(self, response: Any) -> float | None:
        wait = super().get_retry_after(response)
        if wait and wait > _LONGEST_WAIT:
            raise RateLimitExceededException(response.status, {"message": "rate limit"}, {})
        return wait


class Forge:
    def __init__(self, settings: Settings) -> None:
        logging.getLogger("github").setLevel(logging.ERROR)
        self._settings = settings
        # A repeat of anything is harmless, except of a comment: that is repeated only if it was surely turned away.
        self._client = self._connect(status_forcelist=[429, 500, 502, 503, 504])
        self._commenter = self._connect(status_forcelist=[429], read=0)
        self._repo = self._client.get_repo(settings.repository)

    def _connect(self, **retrying: Any) -> Github:
        methods = {"GET", "POST", "PATCH", "PUT", "DELETE"}
        return Github(
            auth=Auth.Token(self._settings.token),
            base_url=self._settings.api_url,
            retry=_Retry(
                total=4, backoff_factor=0.5, allowed_methods=methods, max_rate_limit_wait=_LONGEST_WAIT, **retrying
            ),
            lazy=True,
            seconds_between_requests=None,
            seconds_between_writes=None,  # a run makes far fewer writes than the 80 that a minute allows
            timeout=30,
        )

    def default_branch(self) -> str:
        with _explained("read the repository", "contents: read"):
            return str(self._request("GET", "")["default_branch"])

    def pulls(self, state: str = "all") -> list[Pull]:
        """Those on our branches in this repository, newest first. A fork's branch of the same name is not ours."""
        with _explained("list pull requests", "pull-requests: read"):
            listed = list(self._pages("/pulls", state=state))
        ours = [
            Pull.of(raw)
            for raw in listed
            if _branch(raw).startswith(PREFIX)
            and (raw["head"].get("repo") or {}).get("full_name", "").lower() == self._full_name(raw)
        ]
        return sorted(ours, key=lambda pull: -pull.number)

    def _full_name(self, raw: dict[str, Any]) -> str:
        """As GitHub has it now, which after a rename is not what the remote's URL says."""
        return str((raw.get("base", {}).get("repo") or {}).get("full_name", self._settings.repository)).lower()

    def open(self, branch: str, base: str, title: str, body: str, *, draft: bool) -> Pull:
        with _explained("open a pull request", "pull-requests: write"):
            try:
                fields = {"head": branch, "base": base, "title": title, "body": body, "draft": draft}
                return Pull.of(self._request("POST", "/pulls", input=fields))
            except GithubException as error:
                exists = error.status == 409 or "already exists" in str(error.data)  # perhaps from our own first try
                if found := exists and next((pull for pull in self.pulls("open") if pull.branch == branch), None):
                    return found
                raise

    def edit(self, pull: Pull, **fields: Any) -> None:
        with _explained("edit a pull request", "pull-requests: write"):
            self._pull(pull).edit(**fields)

    def comment_once(self, pull: Pull, kind: str, text: str) -> None:
        tag = f"<!-- lesson-lifecycle:{kind} -->"
        with _explained("comment", "pull-requests: write"):
            if not any(tag in (raw.get("body") or "") for raw in self._pages(f"/issues/{pull.number}/comments")):
                issue = self._commenter.get_repo(self._settings.repository).get_issue(pull.number)
                issue.create_comment(f"{text}\n\n{tag}")

    def label(self, pull: Pull, labels: tuple[str, ...]) -> None:
        with _explained("add labels", "pull-requests: write"):
            self._request("POST", f"/issues/{pull.number}/labels", input={"labels": list(labels)})

    def request_reviews(self, pull: Pull, reviewers: tuple[str, ...]) -> None:
        names = [name.removeprefix("@") for name in reviewers]
        people, teams = [name for name in names if "/" not in name], [n.partition("/")[2] for n in names if "/" in n]
        with _explained("request reviews", "pull-requests: write"):
            self._pull(pull).create_review_request(reviewers=people, team_reviewers=teams)

    def auto_merge(self, pull: Pull, commit: str) -> None:
        with _explained("turn on auto-merge", "contents: write"):
            try:
                self._pull(pull).enable_automerge("SQUASH", expected_head_oid=commit)
            except GithubException as error:
                if "clean status" not in str(error.data):  # which means that there is nothing to wait for
                    raise
                self._pull(pull).merge(merge_method="squash", sha=commit)

    def cancel_auto_merge(self, pull: Pull) -> None:
        with _explained("turn off auto-merge", "contents: write"):
            self._pull(pull).disable_automerge()

    @contextmanager
    def signed_commit(self, draft: Draft, files: list[tuple[str, str, str | None]]) -> Iterator[tuple[str, str]]:
        """A commit that GitHub signs, and a passing ref to fetch it by. The API cannot move a branch under a lease."""
        with _explained("make a signed commit", "contents: write"):
            elements = [
                {"path": path, "mode": mode, "type": "blob", **({"sha": None} if text is None else {"content": text})}
                for path, mode, text in files
            ]
            parent = self._request("GET", f"/git/commits/{draft.parent}")
            entries = {"base_tree": parent["tree"]["sha"], "tree": elements}
            if self._request("POST", "/git/trees", input=entries)["sha"] != draft.tree:
                raise LifecycleError(
                    "GitHub built another tree than git did. Do `.gitattributes` filters apply to lessons?"
                )
            fields = {"message": draft.message, "tree": draft.tree, "parents": [draft.parent]}
            commit = self._request("POST", "/git/commits", input=fields)["sha"]
            ref = f"refs/lifecycle/signing/{commit}"
            try:
                self._request("POST", "/git/refs", input={"ref": ref, "sha": commit})
            except GithubException as error:
                if "already exists" not in str(error.data):
                    raise
        try:
            yield commit, ref
        finally:
            with suppress(GithubException, requests.RequestException):
                self._request("DELETE", f"/git/{ref}")

    def _pull(self, pull: Pull) -> PullRequest:
        return self._repo.get_pull(pull.number)

    def _request(self, method: str, path: str, **options: Any) -> Any:
        url = f"/repos/{self._settings.repository}{path}"
        return self._client.requester.requestJsonAndCheck(method, url, **options)[1]

    def _pages(self, path: str, **query: str) -> Iterator[dict[str, Any]]:
        """By number, until a page brings nothing new: servers cap pages differently, and not all link to the next."""
        seen: set[int] = set()
        for page in itertools.count(1):
            listed = self._request("GET", path, parameters={**query, "per_page": _PAGE, "page": page})
            fresh = {key: raw for raw in listed if (key := raw.get("number") or raw["id"]) not in seen}
            if not fresh:
                return
            seen.update(fresh)
            yield from fresh.values()


@contextmanager
def _explained(doing: str, permission: str) -> Iterator[None]:
    try:
        yield
    except GithubException as error:
        data = error.data if isinstance(error.data, dict) else {}
        details = [
            item.get("message") or item.get("code") for item in data.get("errors") or [] if isinstance(item, dict)
        ]
        said = "; ".join(str(part) for part in [data.get("message"), *details] if part) or "no message"
        remedy = {
            401: "The token is wrong or has expired.",
            403: f"The token needs the permission `{permission}`.",
            404: f"Check `GITHUB_REPOSITORY` and `GITHUB_API_URL`, and that the token has `{permission}`.",
        }.get(error.status, "")
        if "not permitted to create" in said:
            remedy = _SETTING
        elif isinstance(error, RateLimitExceededException) or "rate limit" in said.lower():
            remedy = "That is a rate limit; run again later."
        raise LifecycleError(
            f"Could not {doing}: GitHub answered {error.status}, {quote(said)}. {remedy}".strip()
        ) from error
    except requests.RequestException as error:
        cause = "kept failing or limiting us" if isinstance(error, requests.exceptions.RetryError) else "did not answer"
        raise LifecycleError(
            f"Could not {doing}: GitHub {cause}. Run again later; it will pick up from here."
        ) from error
