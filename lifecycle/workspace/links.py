"""Which file a write reaches through symbolic links, and whether it may."""

import os
from collections.abc import Iterator

from lifecycle.errors import LifecycleError
from lifecycle.text import quote
from lifecycle.workspace import git
from lifecycle.workspace.places import repository_of, within

_SUBMODULE_MODE = "160000"


def follow(root: str, path: str) -> str:
    """The full path of the file or folder that stands behind `path`.

    Anybody may have committed a link, so one is followed only to the repository's own files.
    An untracked link is this person's, and may lead anywhere.
    """
    root = os.path.realpath(root)
    top = repository_of(root) or root
    written = os.path.join(root, path)
    if not within(os.path.normpath(written), top):
        raise LifecycleError(f"{quote(path)} is outside the repository, and was not written.")
    links = list(_links_on_the_way(written, top))
    real = os.path.realpath(written)
    where = _foreign_place(real, top) if links else ""
    for link in links:
        if where and within(link, top) and not _is_untracked(link, top):
            raise LifecycleError(
                f"{quote(path)} leads {where}, by the link {quote(os.path.relpath(link, top))}. "
                "Only an untracked link of your own is followed there, so nothing was changed. "
                "Take the link out of git with `git rm --cached`, or replace it with a copy."
            )
    return real


def _links_on_the_way(path: str, top: str) -> Iterator[str]:
    """With those that a link's own target passes through."""
    folder = "/"
    for name in path.split("/"):
        step = os.path.join(folder, name)
        if os.path.islink(step):
            if not os.path.exists(step):
                link = quote(os.path.relpath(step, top))
                raise LifecycleError(f"{link} is a link that leads nowhere. Mend or delete it.")
            yield step
            yield from _links_on_the_way(os.path.join(folder, os.readlink(step)), top)
        folder = os.path.realpath(step)


def _foreign_place(real: str, top: str) -> str:
    """Words for where a path leads. Empty if that is among the repository's own files."""
    if not within(real, top):
        return "out of the repository"
    path = os.path.relpath(real, top).lower()  # the disk may ignore letter case
    if ".git" in path.split("/"):
        return "into git's own folder"
    for entry in git.ask_list(top, "ls-files", "--stage", "-z"):
        mode_and_object, _, name = entry.partition("\t")
        if mode_and_object.startswith(_SUBMODULE_MODE) and within(path, name.lower()):
            return f"into the submodule {quote(name)}"
    return ""


def _is_untracked(link: str, top: str) -> bool:
    """Only if git says so: it does not of a submodule's link, or where it fails."""
    path = os.path.relpath(link, top)
    return path in git.ask_list(top, "ls-files", "--others", "-z", "--", f":(literal){path}")
