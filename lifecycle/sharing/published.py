"""What the remote already has. The logs may name nothing else."""

import os
import posixpath
import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cache, cached_property

from lifecycle.text import folded
from lifecycle.workspace import git, log_branch
from lifecycle.workspace.config import Config
from lifecycle.workspace.places import within

_FETCHED_BASE = "refs/lifecycle/base"  # kept, so that the next fetch brings only what is new


class Published:
    """The files of some commits and of their history. Paths start at the top of the repository."""

    def __init__(self, top: str, tips: Sequence[str]) -> None:
        """The first of the tips is the base branch's, which settles most questions."""
        self._top = top
        self._tips = tips
        self.base = tips[0] if tips else ""
        self._contents: dict[str, bytes] = {}  # by object
        self._in_history = cache(self._list_history)
        self._text_on_base = cache(self._read_from_base)
        self._text_in_history = cache(self._read_history)
        self._submodule = cache(self._open_submodule)

    @cached_property
    def on_base(self) -> dict[str, str]:
        """The object of each path."""
        entries = git.ask_list(self._top, "ls-tree", "-r", "-z", self.base) if self.base else []
        parts = (entry.partition("\t") for entry in entries)
        return {path: details.rpartition(" ")[2] for details, _, path in parts}

    def has(self, path: str) -> bool:
        return any(self._files_behind(path))

    def has_folder(self, folder: str) -> bool:
        if any(within(path, folder) for path in self.on_base):
            return True
        return any(within(path, folded(folder)) for path in self._in_history(folder))

    def has_phrase(self, path: str, phrase: str) -> bool:
        """Whether any version of the file holds it, however that quotes or wraps it."""
        letters = _letters(phrase)
        for published, file in self._files_behind(path):
            if letters in published._text_on_base(file):
                return True
            if letters in published._text_in_history(file):
                return True
        return False

    def _files_behind(self, path: str) -> Iterator[tuple["Published", str]]:
        """The file itself, and where it leads by a link or into a submodule that is published."""
        if self._lists(path):
            yield self, path
        step = ""
        for name in path.split("/"):
            step = posixpath.join(step, name)
            on_disk = os.path.join(self._top, step)
            if os.path.islink(on_disk) and self._lists(step):
                real = os.path.realpath(os.path.join(self._top, path))
                if not os.path.islink(real):  # as it still is in a loop
                    yield from self._files_behind(os.path.relpath(real, self._top))
                return
            if os.path.exists(os.path.join(on_disk, ".git")) and self._lists(step):
                yield from self._submodule(step)._files_behind(posixpath.relpath(path, step))
                return

    def _lists(self, path: str) -> bool:
        return path in self.on_base or folded(path) in self._in_history(path.partition("/")[0])

    def _list_history(self, folder: str) -> set[str]:
        """Folded, since a disk may spell a name otherwise than git."""
        names = self._log("--name-only", "-z", "--", f":(literal,icase){folder}")
        return set(map(folded, os.fsdecode(names).split("\0")))

    def _read_from_base(self, path: str) -> str:
        """With the Markdown files beside it, as a backlog asks for most of them."""
        name = self.on_base.get(path)
        if name and name not in self._contents:
            folder = posixpath.dirname(path)
            beside = [
                other
                for file, other in self.on_base.items()
                if file.endswith(".md") and posixpath.dirname(file) == folder
            ]
            self._contents |= git.read_objects(self._top, [name, *beside])
        return _letters(path + self._contents.get(name or "", b"").decode(errors="replace"))

    def _read_history(self, path: str) -> str:
        options = ("--patch", "--text", "--no-textconv", "--no-ext-diff", "--no-color")
        patches = self._log(*options, "--", f":(literal,icase){path}")
        return _letters(patches.decode(errors="replace"))

    def _log(self, *options: str) -> bytes:
        if not self._tips:
            return b""
        command = ("log", "--stdin", "--format=", "--no-renames", "--root", *options)
        return git.ask(self._top, *command, stdin="\n".join(self._tips).encode())

    def _open_submodule(self, path: str) -> "Published":
        folder = os.path.join(self._top, path)
        pinned = self.on_base.get(path, "")
        upstream = git.ask_text(folder, "rev-parse", "--remotes").split()
        return Published(folder, git.present(folder, [pinned, *upstream]))


def on_remote(top: str, config: Config, address: str, tips: Mapping[str, str]) -> Published:
    """By what the remote has just listed, since `origin/main` may be another remote's."""
    names = ["HEAD" if name == "HEAD" else f"refs/heads/{name}" for name in _base_names(config)]
    base = [name for name in names if name in tips][:1]
    if base and not git.commit_of(top, tips[base[0]]):
        wanted = (*log_branch.QUIET_FETCH, address, f"{base[0]}:{_FETCHED_BASE}")
        git.require(top, "fetch", *wanted, seconds=log_branch.NETWORK_SECONDS)
    commits = [tips[name] for name in [*base, *tips] if name != log_branch.HEAD]
    return Published(top, git.present(top, commits))


def committed(top: str) -> Published:
    """What pushing the current branch would publish."""
    return Published(top, git.present(top, [git.commit_of(top, "HEAD")]))


def published_files(root: str, config: Config) -> set[str]:
    """The files that are in the working tree just as the base branch had them when last fetched."""
    for name in _base_names(config):
        commit = git.commit_of(root, f"refs/remotes/origin/{name}")
        if commit:
            return git.files_as_in(root, commit)
    return set()


def _base_names(config: Config) -> list[str]:
    return [config.github.base] if config.github.base else ["HEAD", "main", "master"]


def _letters(text: str) -> str:
    return re.sub(r"\W+", "", folded(text))
