"""The GitHub API, through PyGithub."""

import itertools
import logging
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from http import HTTPStatus
from typing import Any

import requests
from github import (
    Auth,
    Github,
    GithubException,
    GithubRetry,
    InputGitTreeElement,
    RateLimitExceededException,
)
from github.PullRequest import PullRequest
from github.Repository import Repository

from lifecycle.errors import LifecycleError
from lifecycle.publish.api_errors import explained, says
from lifecycle.publish.branches import Draft, NewFile
from lifecycle.publish.marker import read_marker
from lifecycle.publish.pulls import PREFIX, Pull
from lifecycle.publish.settings import Settings

_PAGE = 100  # the most that GitHub gives
_RETRIES = 4
_FIRST_PAUSE = 0.5  # seconds, like the three below
_UNSTATED_WAIT = 60  # GitHub's docs ask for this, where a refusal names none
_LONGEST_WAIT = 180  # for a rate limit to lift
_TIMEOUT = 30
_TURNED_AWAY = [HTTPStatus.TOO_MANY_REQUESTS]
_MAY_HAVE_FAILED = [
    HTTPStatus.INTERNAL_SERVER_ERROR,
    HTTPStatus.BAD_GATEWAY,
    HTTPStatus.SERVICE_UNAVAILABLE,
    HTTPStatus.GATEWAY_TIMEOUT,
]
_COMMENT_TAG = "<!-- lesson-lifecycle:{kind} -->"
_WRITE_PULLS = "pull-requests: write"
_WRITE_CONTENTS = "contents: write"

Json = dict[str, Any]


class Locked(LifecycleError):
    """The conversation takes no comments."""


class _Retry(GithubRetry):
    def get_retry_after(self, response: Any) -> float | None:
        wait = super().get_retry_after(response)
        if wait is None and response.status == HTTPStatus.TOO_MANY_REQUESTS:
            wait = _until_the_limit_lifts(response.headers)
        if wait and wait > _LONGEST_WAIT:
            raise RateLimitExceededException(response.status, {"message": "rate limit"}, {})
        return wait


def _until_the_limit_lifts(headers: Mapping[str, str]) -> float:
    reset = headers.get("x-ratelimit-reset", "")
    if headers.get("x-ratelimit-remaining") == "0" and reset.isdecimal():
        return max(int(reset) - time.time(), _FIRST_PAUSE)
    return _UNSTATED_WAIT


@dataclass(frozen=True)
class Forge:
    name: str
    default_branch: str
    repository: Repository
    # A repeat of anything is harmless, except of a comment. So this one repeats a request only if
    # it was surely turned away.
    for_comments: Repository

    def pulls(self, state: str = "all") -> list[Pull]:
        """Those on our branches, newest first."""
        with explained("list pull requests", "pull-requests: read"):
            ours = [_pull(raw) for raw in self._pages("pulls", state=state) if self._is_ours(raw)]
        return sorted(ours, key=lambda pull: -pull.number)

    def _is_ours(self, raw: Json) -> bool:
        """A fork's branch is not."""
        head_name = (raw["head"].get("repo") or {}).get("full_name", "")
        return _branch(raw).startswith(PREFIX) and head_name.lower() == self.name.lower()

    def was_closed_by_a_bot(self, pull: Pull) -> bool:
        """If GitHub will not say, it is taken to be a person."""
        closer: Json = {}
        with suppress(GithubException, requests.RequestException):
            closer = self._request("GET", f"issues/{pull.number}").get("closed_by") or {}
        return bool(closer.get("type") == "Bot")

    def open(self, branch: str, base: str, title: str, body: str, *, draft: bool) -> Pull:
        with explained("open a pull request", _WRITE_PULLS):
            try:
                made = self.repository.create_pull(
                    base, branch, title=title, body=body, draft=draft
                )
            except GithubException as error:
                if error.status == HTTPStatus.CONFLICT or says(error, "already exists"):
                    for pull in self.pulls("open"):  # perhaps from our own first try
                        if pull.branch == branch:
                            return pull
                raise
            return _pull(made.raw_data)

    def edit(self, pull: Pull, **fields: Any) -> None:
        with explained("edit a pull request", _WRITE_PULLS):
            self._get(pull).edit(**fields)

    def has_comment(self, pull: Pull, kind: str) -> bool:
        tag = _COMMENT_TAG.format(kind=kind)
        with explained("read comments", "pull-requests: read"):
            comments = self._pages(f"issues/{pull.number}/comments")
            return any(tag in (comment.get("body") or "") for comment in comments)

    def comment(self, pull: Pull, kind: str, text: str) -> None:
        tag = _COMMENT_TAG.format(kind=kind)
        with explained("comment", _WRITE_PULLS):
            try:
                self.for_comments.get_issue(pull.number).create_comment(f"{text}\n\n{tag}")
            except GithubException as error:
                if says(error, "locked"):
                    raise Locked(f"#{pull.number} is locked, and takes no comments.") from error
                raise

    def label(self, pull: Pull, labels: tuple[str, ...]) -> None:
        """PyGithub would send a bare list, which Gitea refuses."""
        with explained("add labels", "issues: write"):
            self._request("POST", f"issues/{pull.number}/labels", input={"labels": list(labels)})

    def request_reviews(self, pull: Pull, reviewers: tuple[str, ...]) -> None:
        people = [name.removeprefix("@") for name in reviewers if "/" not in name]
        teams = [name.partition("/")[2] for name in reviewers if "/" in name]
        with explained("request reviews", _WRITE_PULLS):
            if people:
                self._get(pull).create_review_request(reviewers=people)
            if teams:  # apart, so that a team which the token cannot see costs nobody else's review
                self._get(pull).create_review_request(team_reviewers=teams)

    def auto_merge(self, pull: Pull, commit: str) -> None:
        with explained("turn on auto-merge", _WRITE_CONTENTS):
            try:
                self._get(pull).enable_automerge("SQUASH", expected_head_oid=commit)
            except GithubException as error:
                if not says(error, "clean status"):  # which means that there is nothing to wait for
                    raise
                self._get(pull).merge(merge_method="squash", sha=commit)

    def cancel_auto_merge(self, pull: Pull) -> None:
        with explained("turn off auto-merge", _WRITE_CONTENTS):
            self._get(pull).disable_automerge()

    @contextmanager
    def signed_commit(self, draft: Draft, files: list[NewFile]) -> Iterator[tuple[str, str]]:
        """A commit that GitHub signs, and a passing ref to fetch it by.

        The API cannot move a branch under a lease, so git must push the commit.
        """
        with explained("make a signed commit", _WRITE_CONTENTS):
            commit = self._create_commit(draft, files)
            ref = f"refs/lifecycle/signing/{commit}"
            try:
                self.repository.create_git_ref(ref, commit)
            except GithubException as error:
                if not says(error, "already exists"):
                    raise
        try:
            yield commit, ref
        finally:
            with suppress(GithubException, requests.RequestException):
                self._request("DELETE", f"git/{ref}")  # PyGithub's lazy ref takes a wrong route

    def _create_commit(self, draft: Draft, files: list[NewFile]) -> str:
        parent = self.repository.get_git_commit(draft.parent)
        tree = self.repository.create_git_tree(list(map(_tree_element, files)), parent.tree)
        if tree.sha != draft.tree:
            raise LifecycleError(
                "GitHub built another tree than git did. Do `.gitattributes` filters apply to "
                "lessons?"
            )
        return self.repository.create_git_commit(draft.message, tree, [parent]).sha

    def _get(self, pull: Pull) -> PullRequest:
        return self.repository.get_pull(pull.number)

    def _request(self, method: str, path: str, **options: Any) -> Any:
        url = f"/repos/{self.name}/{path}"
        return self.repository.requester.requestJsonAndCheck(method, url, **options)[1]

    def _pages(self, path: str, **query: str) -> Iterator[Json]:
        """Until a page brings nothing new. PyGithub sees only the first of Gitea's pages."""
        seen: set[int] = set()
        for page in itertools.count(1):
            parameters = {**query, "per_page": _PAGE, "page": page}
            known = len(seen)
            for raw in self._request("GET", path, parameters=parameters):
                key = raw.get("number") or raw["id"]
                if key not in seen:
                    seen.add(key)
                    yield raw
            if len(seen) == known:
                return


def open_forge(settings: Settings) -> Forge:
    """Under the name that the repository has now, since PyGithub follows no redirected write."""
    logging.getLogger("github").setLevel(logging.ERROR)
    retried = _TURNED_AWAY + _MAY_HAVE_FAILED
    requester = _repository(settings, status_forcelist=retried).requester
    with explained("read the repository", "contents: read"):
        _, found = requester.requestJsonAndCheck("GET", f"/repos/{settings.repository}")
    settings = replace(settings, repository=found["full_name"])
    return Forge(
        name=settings.repository,
        default_branch=found["default_branch"],
        repository=_repository(settings, status_forcelist=retried),
        for_comments=_repository(settings, status_forcelist=_TURNED_AWAY, read=0),
    )


def _repository(settings: Settings, **retrying: Any) -> Repository:
    retry = _Retry(
        total=_RETRIES,
        backoff_factor=_FIRST_PAUSE,
        allowed_methods={"GET", "POST", "PATCH", "PUT", "DELETE"},
        max_rate_limit_wait=_LONGEST_WAIT,
        **retrying,
    )
    client = Github(
        auth=Auth.Token(settings.token),
        base_url=settings.api_url,
        retry=retry,
        lazy=True,
        seconds_between_requests=None,
        seconds_between_writes=None,  # a run makes far fewer than the 80 that a minute allows
        timeout=_TIMEOUT,
    )
    return client.get_repo(settings.repository)


def _tree_element(file: NewFile) -> InputGitTreeElement:
    if file.text is None:
        return InputGitTreeElement(file.path, file.mode, "blob", sha=None)
    return InputGitTreeElement(file.path, file.mode, "blob", content=file.text)


def _pull(raw: Json) -> Pull:
    body = raw.get("body") or ""
    return Pull(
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


def _branch(raw: Json) -> str:
    """Once a branch is deleted, Gitea keeps its name only in the label."""
    head = raw["head"]
    return str(head["label"] if head["ref"].startswith("refs/pull/") else head["ref"])
