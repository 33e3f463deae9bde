"""Opens the connection to the repository on GitHub."""

from typing import NamedTuple

from git import Repo

from lifecycle.errors import LifecycleError
from lifecycle.publish.branches import Branches
from lifecycle.publish.forge import Forge, open_forge
from lifecycle.publish.settings import read_settings
from lifecycle.workspace import git
from lifecycle.workspace.config import load_config
from lifecycle.workspace.history import SHALLOW
from lifecycle.workspace.places import prefix_of, repository_of


class Remote(NamedTuple):
    branches: Branches
    forge: Forge
    base: str
    base_commit: str


def connect(root: str) -> Remote:
    """Fetches the base branch, the logs and our own branches."""
    if git.is_shallow(root):
        raise LifecycleError(SHALLOW)
    origin = git.ask_text(root, "config", "--get", "remote.origin.url")
    if not origin:
        raise LifecycleError("`propose` needs a git repository with a remote named `origin`.")
    settings = read_settings(origin)
    forge = open_forge(settings)
    base = load_config(root).github.base or forge.default_branch
    branches = Branches(Repo(repository_of(root)), prefix_of(root), settings, base)
    return Remote(branches, forge, base, branches.fetch())
