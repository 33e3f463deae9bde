"""Read-only questions for git. They skip GitPython, whose import alone would be a tenth of `plan`'s time."""

import os
import subprocess

from lifecycle.errors import LifecycleError


def ask(root: str, *args: str, stdin: bytes = b"") -> bytes | None:
    """git's answer, or None where it has none: outside a repository, or before the first commit."""
    try:
        command = ["git", "-c", "log.showSignature=false", "-c", "log.follow=false", *args]
        done = subprocess.run(command, cwd=root, input=stdin, capture_output=True, check=False)
    except FileNotFoundError as error:
        raise LifecycleError("git is not installed, or not on PATH.") from error
    return done.stdout if done.returncode == 0 else None


def ask_text(root: str, *args: str) -> str:
    return os.fsdecode(ask(root, *args) or b"").strip()


def tracked_files(root: str) -> set[str]:
    return set(os.fsdecode(ask(root, "ls-files", "-z") or b"").split("\0")) - {""}


def ignored(root: str, paths: list[str]) -> list[str]:
    answer = ask(root, "check-ignore", "--no-index", "-z", "--stdin", stdin=os.fsencode("\0".join(paths)))
    return list(filter(None, os.fsdecode(answer or b"").split("\0")))


def is_shallow(root: str) -> bool:
    return ask_text(root, "rev-parse", "--is-shallow-repository") == "true"


def read_objects(root: str, names: list[str]) -> dict[str, bytes]:
    """The contents of those objects that exist."""
    stream = (ask(root, "cat-file", "--batch", stdin="\n".join(names).encode()) or b"") if names else b""
    found, at = {}, 0
    while at < len(stream):
        end = stream.index(b"\n", at)
        name, *details = stream[at:end].decode().split()
        at = end + 1
        if len(details) == 2:
            found[name] = stream[at : at + int(details[1])]
            at += int(details[1]) + 1
    return found
