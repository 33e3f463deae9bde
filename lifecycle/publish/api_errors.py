"""GitHub's refusals, as errors that name their remedy."""

from collections.abc import Iterator
from contextlib import contextmanager
from http import HTTPStatus

import requests
from github import GithubException, RateLimitExceededException

from lifecycle.errors import LifecycleError
from lifecycle.text import quote

_THE_SETTING = (
    'Turn on Settings > Actions > General > Workflow permissions > "Allow GitHub Actions to create '
    'and approve pull requests". The branch is pushed, and the next run will finish.'
)
_REMEDIES_BY_WORDS = {
    "not permitted to create": _THE_SETTING,
    "unstable status": "A check is running or has failed. The next run will try again.",
    "Could not resolve to a node": (
        "The job's token sees no team. Name people in `github.reviewers`, or give the action an "
        "App's `token` that has `members: read`."
    ),
}


@contextmanager
def explained(doing: str, permission: str) -> Iterator[None]:
    try:
        yield
    except GithubException as error:
        answer = f"GitHub answered {error.status}, {quote(_said(error))}"
        message = f"Could not {doing}: {answer}. {_remedy(error, permission)}"
        raise LifecycleError(message.strip()) from error
    except requests.RequestException as error:
        was_retried = isinstance(error, requests.exceptions.RetryError)
        cause = "kept failing or limiting us" if was_retried else "did not answer"
        raise LifecycleError(
            f"Could not {doing}: GitHub {cause}. Run again later; it will pick up from here."
        ) from error


def says(error: GithubException, words: str) -> bool:
    return words in str(error.data)


def _said(error: GithubException) -> str:
    data = error.data if isinstance(error.data, dict) else {}
    parts = [data.get("message")]
    for detail in data.get("errors") or []:
        if isinstance(detail, dict):
            parts.append(detail.get("message") or detail.get("code"))
    return "; ".join(str(part) for part in parts if part) or "no message"


def _remedy(error: GithubException, permission: str) -> str:
    for words, remedy in _REMEDIES_BY_WORDS.items():
        if says(error, words):
            return remedy
    if isinstance(error, RateLimitExceededException) or "rate limit" in _said(error).lower():
        return "That is a rate limit; run again later."
    remedies: dict[int, str] = {
        HTTPStatus.UNAUTHORIZED: "The token is wrong or has expired.",
        HTTPStatus.FORBIDDEN: f"The token needs the permission `{permission}`.",
        HTTPStatus.NOT_FOUND: (
            "Check `GITHUB_REPOSITORY` and `GITHUB_API_URL`, and that the token has "
            f"`{permission}`. The job's own token reaches only the workflow's repository."
        ),
    }
    return remedies.get(error.status, "")
