"""Changes to the user's files, and making them in the working tree."""

import os
from typing import NamedTuple

from lifecycle.errors import LifecycleError
from lifecycle.text import quote
from lifecycle.workspace import git
from lifecycle.workspace.disk import replace_file
from lifecycle.workspace.files import TEXT_LIMIT, decode, inside, read_bytes
from lifecycle.workspace.places import private_path


class FileEdit(NamedTuple):
    path: str
    before: str | None  # None: there is no such file
    after: str | None


def write_file(root: str, path: str, text: str | None) -> None:
    if not inside(root, os.path.dirname(path)):
        raise LifecycleError(f"{quote(path)} is outside the repository, and was not written.")
    if text is None:
        os.unlink(os.path.join(root, path))
    else:
        replace_file(os.path.join(root, path), text.encode())


def regenerate(root: str, path: str, text: str) -> None:
    """Overwrite a file that we generate, unless it holds the only copy of a person's edit."""
    our_copy = private_path(root, f"generated/{path}", per_worktree=True)
    current = _current_text(root, path)
    is_ours = current in (None, text, _current_text(root, our_copy))
    if not is_ours and path not in git.files_as_in(root, "HEAD"):
        raise LifecycleError(
            f"{quote(path)} has edits that are not committed, and was left as it is. Commit or "
            "discard them."
        )
    write_file(root, path, text)
    replace_file(our_copy, text.encode())


def apply_edits(root: str, edits: list[FileEdit]) -> None:
    for edit in edits:
        if _current_text(root, edit.path) != edit.before:
            raise LifecycleError(
                f"{quote(edit.path)} changed while the plan was made. Run the command again."
            )
    for edit in edits:
        write_file(root, edit.path, edit.after)


def _current_text(root: str, path: str) -> str | None:
    if not os.path.exists(os.path.join(root, path)):
        return None
    return decode(read_bytes(root, path, TEXT_LIMIT), path)
