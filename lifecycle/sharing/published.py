"""What the remote already has."""

from lifecycle.workspace import git
from lifecycle.workspace.config import Config


def published_files(root: str, config: Config) -> set[str]:
    """The files that are in the working tree just as they are on the remote's base branch."""
    base = config.github.base
    for name in [base] if base else ["HEAD", "main", "master"]:
        commit = git.commit_of(root, f"refs/remotes/origin/{name}")
        if commit:
            return git.files_as_in(root, commit)
    return set()
