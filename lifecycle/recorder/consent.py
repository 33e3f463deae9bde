"""The repository proposes what runs and where logs go, and each person approves.

The approval lies in git's folder, so no clone or pull brings one along.
"""

import json
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple, Protocol

from lifecycle.errors import LifecycleError
from lifecycle.recorder.index import Index
from lifecycle.recorder.opt_outs import is_off
from lifecycle.text import without_passwords
from lifecycle.workspace.disk import replace_file
from lifecycle.workspace.places import private_path, repository_of, within

_WORD = re.compile(r"""[^\s'"`;|&<>=()]+""")  # of a command, or of a script quoted in one
# It takes `tools/grade.sh` out of `$PWD/../tools/grade.sh`.
_PATH_FROM_ANYWHERE = re.compile(r"(?:\$\{?\w+\}?/|\.{0,2}/)*(\w[\w./-]*)")
_MODULE = re.compile(r"\s-m\s*(\w[\w.]*)")  # as Python is given one
_OFF = "`lifecycle off` holds in this clone"
_NEW_REMOTE = "`origin` is not the remote that you approved"


class Proposed(Protocol):
    """The settings that need approval."""

    @property
    def judge_command(self) -> str: ...
    @property
    def grader_command(self) -> str: ...
    @property
    def judge_tokens_per_day(self) -> int: ...
    @property
    def sync(self) -> bool: ...


class Terms(NamedTuple):
    judge: str  # empty if there is none
    grader: str
    scripts: Mapping[str, str]  # a hash of each tracked file that those name
    tokens_per_day: int
    sync: bool
    remote: Sequence[str]  # the URLs of `origin`


def terms_of(root: str, settings: Proposed) -> Terms:
    return Terms(
        judge=settings.judge_command,
        grader=settings.grader_command,
        scripts=_scripts(root, [settings.judge_command, settings.grader_command]),
        tokens_per_day=settings.judge_tokens_per_day,
        sync=settings.sync,
        remote=_remote(root),
    )


def approved_terms(root: str) -> Terms | None:
    """Up to version 0.5 the file was a bare mark, which approves nothing in particular."""
    with suppress(OSError, ValueError, TypeError), open(_file(root), "rb") as file:
        return Terms(**json.load(file))
    return None


def approve(root: str, terms: Terms) -> None:
    replace_file(_file(root), f"{json.dumps(terms._asdict(), indent=2)}\n".encode())


def withdraw(root: str) -> None:
    with suppress(FileNotFoundError):
        os.unlink(_file(root))


def obstacle(root: str, settings: Proposed) -> str:
    """Why nothing may be judged, graded or pushed by itself. Empty if it may.

    It quotes no setting, as whoever wrote one could word it to pass for our advice.
    """
    if is_off(root):
        return _OFF
    if not (settings.judge_command or settings.grader_command or settings.sync):
        return ""
    approved = approved_terms(root)
    if approved is None:
        return "you have not approved what runs and where logs go"
    return _what_changed(approved, terms_of(root, settings))


def _what_changed(approved: Terms, now: Terms) -> str:
    """To do less than was approved is no change."""
    if now.judge and now.judge != approved.judge:
        return "the judge is not the one that you approved"
    if now.grader and now.grader != approved.grader:
        return "the grader is not the one that you approved"
    if any(approved.scripts.get(path) != content for path, content in now.scripts.items()):
        return "a file that the judge's or the grader's command names has changed"
    if now.judge and now.tokens_per_day > approved.tokens_per_day:
        return "the judge's daily cap is higher than you approved"
    if now.sync and not approved.sync:
        return "you have not approved pushing logs"
    if now.sync and now.remote and now.remote != approved.remote:
        return _NEW_REMOTE
    return ""


def notice(index: Index) -> str:
    """The line that tells a person, and not the model, that their approval is awaited."""
    if is_off(index.root):
        return ""
    why = obstacle(index.root, index.settings)
    return why and f"lifecycle: nothing is judged, graded or pushed, as {why}. Run `lifecycle on`."


def require_approval(root: str, settings: Proposed) -> None:
    why = obstacle(root, settings)
    if why:
        raise LifecycleError(f"The judge was not run, as {why}. Run `lifecycle on`.")


def require_on(root: str) -> None:
    if is_off(root):
        raise LifecycleError(f"Nothing was done, as {_OFF}. Run `lifecycle on`.")


def require_the_approved_remote(root: str) -> None:
    """For a person's own `sync`, which needs no approval, but does not overrule one."""
    approved = approved_terms(root)
    if approved and approved.remote and _remote(root) not in ([], approved.remote):
        raise LifecycleError(f"Nothing was pushed, as {_NEW_REMOTE}. Run `lifecycle on`.")


def _remote(root: str) -> list[str]:
    """As git would use them, with `pushurl` and `insteadOf`. A new password is no new remote."""
    from lifecycle.workspace import git

    listing = git.ask_text(root, "remote", "--verbose")
    urls = re.findall(r"(?m)^origin\t(.+) \((?:fetch|push)\)", listing)
    return list(dict.fromkeys(map(without_passwords, urls)))


def _scripts(root: str, commands: list[str]) -> dict[str, str]:
    """A pull can change what `python grade.py` does, and leave the command as it was."""
    from lifecycle.workspace import git

    pathspecs = [pathspec for command in commands for pathspec in _pathspecs(root, command)]
    if not pathspecs:
        return {}
    tracked = git.ask_list(root, "ls-files", "--recurse-submodules", "-z", "--", *pathspecs)
    files = [path for path in tracked if os.path.isfile(os.path.join(root, path))]
    return {path: git.require(root, "hash-object", "--", path) for path in files}


def _pathspecs(root: str, command: str) -> Iterator[str]:
    """For the files that it may name. It can change its folder, so a file's name counts in any."""
    import shlex

    top = repository_of(root) or root
    for word in sorted({*_WORD.findall(command), *shlex.split(command)}):
        written = os.path.normpath(os.path.join(root, word))
        ending = _PATH_FROM_ANYWHERE.fullmatch(word)
        if os.path.isfile(written):
            paths = (written, os.path.realpath(written))
            yield from (f":(literal){path}" for path in paths if within(path, top))
        elif ending and re.search("[./]", word):
            yield f":(top,glob)**/{ending[1]}"
    for module in _MODULE.findall(command):
        path = module.replace(".", "/")
        yield from (f":(top,glob)**/{path}.py", f":(top,glob)**/{path}/*.py")


def _file(root: str) -> str:
    return private_path(root, "trusted")
