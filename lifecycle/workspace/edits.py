"""Changes to the user's files, and making them in the working tree."""

import os
from typing import NamedTuple

from lifecycle.errors import LifecycleError
from lifecycle.text import quote
from lifecycle.workspace import git, links
from lifecycle.workspace.disk import replace_file
from lifecycle.workspace.files import TEXT_LIMIT, decode, inside, read_bytes
from lifecycle.workspace.places import private_path


class FileEdit(NamedTuple):
    """Of the file behind any links. To delete a link removes the link, and leaves that file."""

    path: str
    before: str | None  # None: there is no such file
    after: str | None

    @property
    def removes_a_link(self) -> bool:
        """If its path is one."""
        return self.after is None or isinstance(self, LinkOverride)


class LinkOverride(FileEdit):
    """A file of our own in the place of a link to a shared lesson, which cannot be edited."""


def destination(root: str, edit: FileEdit) -> str:
    """The full path that an edit writes or deletes. Raises LifecycleError if it may not."""
    if edit.removes_a_link:
        folder, name = os.path.split(edit.path)
        return os.path.join(links.follow(root, folder), name)
    return links.follow(root, edit.path)


def write_file(root: str, path: str, text: str | None) -> None:
    _store(destination(root, FileEdit(path, None, text)), text)


def require_inside(root: str, path: str) -> None:
    """For a file that we read again, which we do only inside the repository."""
    if not inside(root, path):
        raise LifecycleError(
            f"{quote(path)} leads out of the repository by a link, and was not written. "
            "Replace the link with a copy."
        )


def regenerate(root: str, path: str, text: str) -> None:
    """Overwrite a file that we generate, unless it holds the only copy of a person's edit."""
    require_inside(root, path)
    file = os.path.relpath(links.follow(root, path), root)
    our_copy = private_path(root, f"generated/{path}", per_worktree=True)
    current = current_text(root, file)
    is_ours = current in (None, text, current_text(root, our_copy))
    if not is_ours and file not in git.files_as_in(root, "HEAD"):
        raise LifecycleError(
            f"{quote(file)} has edits that are not committed, and was left as it is. Commit or "
            "discard them."
        )
    write_file(root, path, text)
    replace_file(our_copy, text.encode())


def apply_edits(root: str, edits: list[FileEdit]) -> None:
    """All are checked before any is made."""
    by_file: dict[str, FileEdit] = {}
    for edit in edits:
        file = destination(root, edit)
        if current_text(root, edit.path) != edit.before:
            raise LifecycleError(
                f"{quote(edit.path)} changed while the plan was made. Run the command again."
            )
        folder = os.path.dirname(file)
        if os.path.isdir(folder) and not os.access(folder, os.W_OK):
            raise LifecycleError(
                f"{quote(edit.path)} lies in {quote(folder)}, which is read-only, so nothing was "
                "changed."
            )
        first = by_file.setdefault(file, edit)
        if first.after != edit.after:
            raise LifecycleError(
                f"{quote(first.path)} and {quote(edit.path)} are one file, by a link, and need "
                "different edits, so nothing was changed. Replace the link with a copy."
            )
    for file, edit in by_file.items():
        _store(file, edit.after)


def _store(file: str, text: str | None) -> None:
    if text is None:
        os.unlink(file)
    else:
        replace_file(file, text.encode())


def current_text(root: str, path: str) -> str | None:
    if not os.path.exists(os.path.join(root, path)):
        return None
    return decode(read_bytes(root, path, TEXT_LIMIT), path)
