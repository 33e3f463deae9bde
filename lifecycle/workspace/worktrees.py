"""The places on this machine where a workspace is checked out."""

import os

from lifecycle.workspace import git
from lifecycle.workspace.places import find_root, prefix_of, repository_of, within


class Worktrees:
    def __init__(self, root: str) -> None:
        lines = git.ask_text(root, "worktree", "list", "--porcelain").splitlines()
        tops = [line.removeprefix("worktree ") for line in lines if line.startswith("worktree ")]
        others = [os.path.realpath(os.path.join(top, prefix_of(root))) for top in tops]
        self.folders = list(dict.fromkeys([root, *others]))
        self.main = others[0] if others else root
        self._held: dict[str, bool] = {}

    def hold(self, folder: str) -> bool:
        """Whether a folder lies in one of them, and not in a clone or workspace within it."""
        if folder not in self._held:
            real = os.path.realpath(os.path.expanduser(folder))
            is_within = bool(folder) and any(within(real, own) for own in self.folders)
            self._held[folder] = is_within and self._is_ours(real)
        return self._held[folder]

    def _is_ours(self, folder: str) -> bool:
        """Outside a repository, a folder is in no workspace but its own."""
        nearest = find_root(folder)
        return nearest in self.folders or repository_of(nearest) is None

    def relative(self, path: str) -> str:
        """A file's path from the workspace's root, in whichever of them it lies. Else as it is."""
        holders = [folder for folder in self.folders if within(path, folder)]
        return os.path.relpath(path, max(holders, key=len)) if holders else path
