"""The one way to run git. It never prompts, and never runs the repository's hooks."""

import os
import subprocess
import time
from collections.abc import Mapping
from typing import NamedTuple

from lifecycle.errors import LifecycleError
from lifecycle.text import quote, without_passwords
from lifecycle.workspace.processes import run_within

Environment = Mapping[str, str]
PLAIN_FILE = "100644"
SYMLINK = "120000"
BARE_PUSH = ("--no-follow-tags", "--recurse-submodules=no")

_SETTINGS = (
    "log.showSignature=false",
    "log.follow=false",
    "core.fsync=committed",  # unsynced logs are deleted once a commit holds them
)
_NO_PROMPTS = {
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_ASKPASS": "",
    "SSH_ASKPASS_REQUIRE": "never",
    "GCM_INTERACTIVE": "never",
    "LC_ALL": "C",
}
_LONGEST_COMPLAINT = 500


class Answer(NamedTuple):
    succeeded: bool
    output: bytes
    complaint: str

    @property
    def said(self) -> str:
        return f"{self.output.decode(errors='replace')} {self.complaint}"


class TreeEntry(NamedTuple):
    mode: str
    blob: str


def run(
    root: str,
    *arguments: str,
    stdin: bytes = b"",
    env: Environment | None = None,
    seconds: float | None = None,
    with_hooks: bool = False,
) -> Answer:
    """A command with a time limit talks to a remote, and gets no terminal for ssh to prompt on."""
    command = ["git"]
    for setting in _SETTINGS:
        command += ["-c", setting]
    if not with_hooks:
        command += ["-c", f"core.hooksPath={os.devnull}"]
    command += arguments
    env = {**os.environ, **_NO_PROMPTS, **(env or {})}
    try:
        if seconds is None:
            done = subprocess.run(
                command, cwd=root, input=stdin, env=env, capture_output=True, check=False
            )
        else:
            done = run_within(seconds, command, cwd=root, stdin=stdin, env=env)
    except FileNotFoundError as error:
        raise LifecycleError("git is not installed, or not on PATH.") from error
    except subprocess.TimeoutExpired:
        return Answer(False, b"", f"no answer in {seconds:g} seconds")
    return Answer(done.returncode == 0, done.stdout, done.stderr.decode(errors="replace"))


def failure(verb: str, said: str) -> LifecycleError:
    complaint = quote(without_passwords(said), _LONGEST_COMPLAINT)
    return LifecycleError(f"`git {verb}` failed: {complaint}.")


def require(
    root: str,
    *arguments: str,
    stdin: bytes = b"",
    env: Environment | None = None,
    seconds: float | None = None,
) -> str:
    """The output of a command that must succeed."""
    answer = run(root, *arguments, stdin=stdin, env=env, seconds=seconds)
    if not answer.succeeded:
        raise failure(arguments[0], answer.said)
    return os.fsdecode(answer.output).strip()


def ask(root: str, *arguments: str, stdin: bytes = b"") -> bytes:
    """Empty where git has no answer: outside a repository, or before the first commit."""
    answer = run(root, *arguments, stdin=stdin)
    return answer.output if answer.succeeded else b""


def ask_text(root: str, *arguments: str) -> str:
    return os.fsdecode(ask(root, *arguments)).strip()


def ask_list(root: str, *arguments: str, stdin: bytes = b"") -> list[str]:
    """The items of an answer that `-z` separates."""
    items = os.fsdecode(ask(root, *arguments, stdin=stdin)).split("\0")
    return [item for item in items if item]


def commit_of(root: str, name: str) -> str:
    """Empty if the name stands for no commit here."""
    return ask_text(root, "rev-parse", "--quiet", "--verify", f"{name}^{{commit}}")


def present(root: str, commits: list[str]) -> list[str]:
    """Those that this clone has, each once."""
    wanted = "\n".join(filter(None, dict.fromkeys(commits))).encode()
    listing = ask(root, "cat-file", "--batch-check=%(objectname) %(objecttype)", stdin=wanted)
    objects = map(str.split, listing.decode().splitlines())
    return [name for name, kind in objects if kind == "commit"]


def contains(root: str, commit: str, ancestor: str) -> bool:
    return run(root, "merge-base", "--is-ancestor", ancestor, commit).succeeded


def tracked_files(root: str) -> set[str]:
    return set(ask_list(root, "ls-files", "-z"))


def files_as_in(root: str, commit: str) -> set[str]:
    """The files that are in the working tree just as they are in a commit."""
    changed = ask_list(
        root, "diff", "--name-only", "--no-renames", "--relative", "-z", commit, "--"
    )
    return set(ask_list(root, "ls-tree", "-r", "--name-only", "-z", commit)) - set(changed)


def ignored(root: str, paths: list[str]) -> set[str]:
    """Those of the paths that git ignores and does not track. None may lie in a submodule."""
    listed = os.fsencode("\0".join(paths))
    matching = set(ask_list(root, "check-ignore", "--no-index", "-z", "--stdin", stdin=listed))
    return matching - tracked_files(root) if matching else matching


def is_shallow(root: str) -> bool:
    return ask_text(root, "rev-parse", "--is-shallow-repository") == "true"


def read_objects(root: str, names: list[str]) -> dict[str, bytes]:
    """The contents of those objects that exist."""
    if not names:
        return {}
    stream = ask(root, "cat-file", "--batch", stdin="\n".join(names).encode())
    contents = {}
    position = 0
    while position < len(stream):
        header_end = stream.index(b"\n", position)
        header = stream[position:header_end].decode().split()
        position = header_end + 1
        if header[-1] != "missing":
            name, _, size = header
            contents[name] = stream[position : position + int(size)]
            position += int(size) + 1
    return contents


def write_tree(root: str, parent: str, entries: Mapping[str, TreeEntry | None]) -> str:
    """The tree of `parent`, if there is one, with some files set or deleted.

    The user's index is not used.

    Paths start at the top of the repository.
    """
    import tempfile  # which is slow to import, and a session's start needs this module

    changes = []
    for path, entry in entries.items():
        mode, blob = entry or ("0", "0" * len(parent))
        changes.append(f"{mode} {blob}\t{path}\0")
    with tempfile.TemporaryDirectory() as scratch:
        index = {"GIT_INDEX_FILE": os.path.join(scratch, "index")}
        if parent:
            require(root, "read-tree", "--no-sparse-checkout", parent, env=index)
        require(
            root,
            "update-index",
            "-z",
            "--index-info",
            stdin=os.fsencode("".join(changes)),
            env=index,
        )
        return require(root, "write-tree", env=index)


def identity(name: str, email: str) -> Environment:
    return {
        "GIT_AUTHOR_NAME": name,
        "GIT_AUTHOR_EMAIL": email,
        "GIT_COMMITTER_NAME": name,
        "GIT_COMMITTER_EMAIL": email,
    }


def commit_tree(root: str, tree: str, parent: str, message: str, author: Environment) -> str:
    """Unsigned, as signing may prompt. With no parent, it is a first commit.

    It is dated in UTC, since a time zone says where a person is.
    """
    now = f"{int(time.time())} +0000"
    dates = {"GIT_AUTHOR_DATE": now, "GIT_COMMITTER_DATE": now}
    parents = ["-p", parent] if parent else []
    command = ["commit-tree", "--no-gpg-sign", *parents, tree]
    return require(root, *command, stdin=message.encode(), env={**author, **dates})
