"""Commits and pushes that never touch the checkout, and never overwrite a person's work."""

import hashlib
import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import PurePosixPath
from typing import NamedTuple

from git import Commit, Repo

from lifecycle.errors import LifecycleError
from lifecycle.publish.pulls import PREFIX
from lifecycle.publish.settings import Settings
from lifecycle.text import quote
from lifecycle.workspace import git, log_branch
from lifecycle.workspace.changes import ACTION_TRAILER
from lifecycle.workspace.edits import FileEdit, destination
from lifecycle.workspace.git import PLAIN_FILE, SYMLINK, TreeEntry
from lifecycle.workspace.places import within

_SEAL_DIGITS = 20
_NETWORK_SECONDS = 600
_BOT = git.identity("github-actions[bot]", "41898282+github-actions[bot]@users.noreply.github.com")
_ABSENT = TreeEntry("", "")
_FOLDER = "40000"
_ACTION = re.compile(rf"(?m)^{ACTION_TRAILER}: (\w+)$")
_PARENTS_OF_A_MERGE = 2
_BARE_PATCH = ("--unified=0", "--text", "--output-indicator-old=<", "--output-indicator-new=>")
_PLACES_IN_A_PATCH = ("diff ", "index ", "--- ", "+++ ", "@@ ")


class Draft(NamedTuple):
    """A commit that is ready to be made."""

    tree: str
    parent: str
    message: str


class NewFile(NamedTuple):
    path: str  # from the top of the repository
    mode: str
    text: str | None  # None deletes it


class Work(NamedTuple):
    """What a commit of ours did."""

    action: str
    text: str  # of the file that it wrote


def _seal(content: str, message: str) -> str:
    """Any amendment breaks it, so a commit proves by itself that it is ours and untouched."""
    digest = hashlib.sha256(f"{content} {message.strip()}".encode()).hexdigest()
    return f"Lifecycle-Seal: {digest[:_SEAL_DIGITS]}"


@dataclass(frozen=True)
class Branches:
    """Objects are read through GitPython. Commands go through `workspace.git`, like all others."""

    repo: Repo
    prefix: str  # of the workspace, in the repository
    settings: Settings
    base: str
    tips: dict[str, str] = field(default_factory=dict)  # on the remote, as last seen

    @property
    def _top(self) -> str:
        return str(self.repo.working_dir)

    def fetch(self) -> str:
        """Fetch the base, our branches and the logs. Returns the tip of the base."""
        base = self.base
        listing = self._ask_remote(
            "ls-remote", "origin", f"refs/heads/{base}", f"refs/heads/{PREFIX}*"
        )
        for commit, ref in map(str.split, listing.splitlines()):
            self.tips[ref.removeprefix("refs/heads/")] = commit
        if base not in self.tips:
            raise LifecycleError(
                f"`origin` has no branch {quote(base)}. Push it, or set `github.base` in "
                "`config.toml`."
            )
        self.fetch_refs(*(f"refs/heads/{branch}" for branch in self.tips))
        log_branch.fetch(self._top, self.settings.git_environment())
        return self.tips[base]

    def fetch_refs(self, *refs: str) -> None:
        self._ask_remote("fetch", *log_branch.QUIET_FETCH, "origin", *refs)

    def is_untouched(self, branch: str) -> bool:
        """Whether it holds our commit alone. Bringing it up to date with the base is no edit."""
        tip = self.tips.get(branch, "")
        if not tip or not git.commit_of(self._top, tip):
            return False  # it was pushed a moment ago, and so not by us
        commit = self.repo.commit(tip)
        while self._merely_merges_the_base(commit):
            commit = commit.parents[0]
        return self._is_sealed(commit)

    def our_work_in(self, branch: str) -> Work | None:
        if branch not in self.tips:
            return None
        own_commits = f"{self.tips[self.base]}..{self.tips[branch]}"
        for name in git.ask_text(self._top, "rev-list", "--no-merges", own_commits).split():
            action = _ACTION.search(str(self.repo.commit(name).message))
            options = ("-r", "-z", "--name-only", "--no-commit-id", "--diff-filter=d")
            written = git.ask_list(self._top, "diff-tree", *options, name)
            if action and written:
                data = git.ask(self._top, "cat-file", "blob", f"{name}:{written[0]}")
                return Work(action[1], data.decode(errors="replace"))
        return None

    def holds_dropped_commits(self, branch: str) -> bool:
        """Whether it has commits of the base that a force-push has since taken out of that."""
        if branch not in self.tips:
            return False
        own_commits = f"{self.tips[self.base]}..{self.tips[branch]}"
        names = git.ask_text(self._top, "rev-list", own_commits).split()
        names_the_base = re.compile(rf"Merge .*'(\S+/)?{re.escape(self.base)}'")
        for commit in map(self.repo.commit, names):
            message = str(commit.message)
            # The last parent of our commit, or of a merge of the base, was once on the base.
            stood_on_the_base = _ACTION.search(message) or names_the_base.match(message)
            if stood_on_the_base and commit.parents and commit.parents[-1].hexsha in names:
                return True
        return False

    def contains(self, commit: str, ancestor: str) -> bool:
        return git.contains(self._top, commit, ancestor)

    def starts_from(self, commit: str, edits: Sequence[FileEdit]) -> bool:
        """Whether each file is there what the edit expects."""
        try:
            paths = list(map(self._path_of, edits))
        except LifecycleError:
            return False
        return all(map(partial(self._expects, commit), paths, edits))

    def _expects(self, commit: str, path: str, edit: FileEdit) -> bool:
        """A commit must not make a folder of a link or a submodule, nor a file of another link."""
        for folder in PurePosixPath(path).parents:
            if self._entry(commit, str(folder)).mode not in ("", _FOLDER):
                return False
        mode, blob = self._entry(commit, path)
        if mode == SYMLINK:
            return edit.removes_a_link
        return blob == self._blob(path, edit.before)

    def _path_of(self, edit: FileEdit) -> str:
        """From the top of the repository, and through the checkout's links."""
        file = destination(self._top, edit._replace(path=self.prefix + edit.path))
        if not within(file, self._top):
            raise LifecycleError(f"{quote(edit.path)} leads out of the repository by a link.")
        return os.path.relpath(file, self._top)

    def holds(self, tip: str, edits: Sequence[FileEdit]) -> bool:
        """Whether a tip of ours adds exactly these edits to the base, and nothing else."""
        commit = self.repo.commit(tip)
        parent = commit.parents[-1].hexsha
        if not self.contains(self.tips[self.base], parent):  # its history was rewritten
            return False
        return self.starts_from(parent, edits) and commit.tree.hexsha == self._tree(parent, edits)

    def new_files(self, parent: str, edits: Sequence[FileEdit]) -> list[NewFile]:
        files = []
        for edit in edits:
            path = self._path_of(edit)
            mode = self._entry(parent, path).mode
            files.append(NewFile(path, PLAIN_FILE if mode in ("", SYMLINK) else mode, edit.after))
        return files

    def draft(self, parent: str, edits: Sequence[FileEdit], message: str) -> Draft:
        tree = self._tree(parent, edits)
        seal = _seal(self._changes(parent, tree), message)
        return Draft(tree, parent, f"{message.strip()}\n{seal}\n")

    def commit(self, draft: Draft) -> str:
        return git.commit_tree(self._top, draft.tree, draft.parent, draft.message, _BOT)

    def push(self, branch: str, commit: str) -> bool:
        """Move a branch, or with no commit delete it. False if it is not where we saw it."""
        ref = f"refs/heads/{branch}"
        lease = f"--force-with-lease={ref}:{self.tips.get(branch, '')}"
        answer = self._run(
            "push", *git.BARE_PUSH, "--porcelain", lease, "origin", f"{commit}:{ref}"
        )
        if answer.succeeded:
            self.tips[branch] = commit
        elif "stale info" not in answer.said:
            raise self._failure("push", answer)
        return answer.succeeded

    def _is_sealed(self, commit: Commit) -> bool:
        if len(commit.parents) != 1:
            return False
        parent = commit.parents[0].hexsha
        tree = commit.tree.hexsha
        text, _, last_line = str(commit.message).strip().rpartition("\n")
        # Up to version 0.3 the seal was of the tree and the parent.
        sealed = (self._changes(parent, tree), f"{tree} {parent}")
        return any(last_line == _seal(content, text) for content in sealed)

    def _merely_merges_the_base(self, commit: Commit) -> bool:
        """As GitHub's "Update branch" does: it changes the same lines of the base as before.

        To make the merge again, by `merge-tree --write-tree`, would take git 2.38.
        """
        if len(commit.parents) != _PARENTS_OF_A_MERGE:
            return False
        ours, base = (parent.hexsha for parent in commit.parents)
        former_base = git.ask_text(self._top, "merge-base", ours, base)
        if not former_base or not self.contains(self.tips[self.base], base):
            return False
        return self._changed_lines(former_base, ours) == self._changed_lines(base, commit.hexsha)

    def _changed_lines(self, before: str, after: str) -> list[str]:
        """And files' modes, but no names or positions, which the base may have changed."""
        patch = git.require(self._top, "diff-tree", *_BARE_PATCH, before, after)
        return [line for line in patch.split("\n") if not line.startswith(_PLACES_IN_A_PATCH)]

    def _changes(self, parent: str, tree: str) -> str:
        """Each file that differs, with its mode and blob before and after."""
        return git.ask(self._top, "diff-tree", "-r", "-z", "--no-renames", parent, tree).hex()

    def _tree(self, parent: str, edits: Sequence[FileEdit]) -> str:
        entries = {}
        for path, mode, text in self.new_files(parent, edits):
            blob = self._blob(path, text, "-w")
            entries[path] = TreeEntry(mode, blob) if blob else None
        return git.write_tree(self._top, parent, entries)

    def _entry(self, commit: str, path: str) -> TreeEntry:
        try:
            item = self.repo.commit(commit).tree[path]
        except KeyError:
            return _ABSENT
        return TreeEntry(f"{item.mode:o}", item.hexsha)

    def _blob(self, path: str, text: str | None, *options: str) -> str:
        """Through git's filters, so that a checkout with other line endings commits none."""
        if text is None:
            return ""
        command = ["hash-object", *options, f"--path={path}", "--stdin"]
        return git.require(self._top, *command, stdin=text.encode())

    def _ask_remote(self, *arguments: str) -> str:
        answer = self._run(*arguments)
        if not answer.succeeded:
            raise self._failure(arguments[0], answer)
        return answer.output.decode()

    def _run(self, *arguments: str) -> git.Answer:
        environment = self.settings.git_environment()
        return git.run(self._top, *arguments, env=environment, seconds=_NETWORK_SECONDS)

    def _failure(self, verb: str, answer: git.Answer) -> LifecycleError:
        said = answer.said
        for secret in (self.settings.token, self.settings.basic_token):
            said = said.replace(secret, "***")
        remedy = ""
        if re.search(r"(?i)\bsign(ed|ature)", said):
            remedy = (
                " The repository requires signed commits: set `github.signed_commits = true` in "
                "`config.toml`."
            )
        elif re.search(r"(?i)\b40[13]\b|denied|authentication|could not read username", said):
            remedy = " The token needs the permission `contents: write`."
        return LifecycleError(f"{git.failure(verb, said)}{remedy}")
