"""Edits made in the working tree."""

import os
import shutil
from pathlib import Path

from lifecycle.errors import LifecycleError
from lifecycle.proposals.proposal import FileEdit
from lifecycle.text import quote
from lifecycle.workspace.files import inside


def write_file(root: str, path: str, text: str | None) -> None:
    """Replace a file in one step, so that a crash loses nothing and a link is never written through."""
    if not inside(root, os.path.dirname(path)):
        raise LifecycleError(f"{quote(path)} is outside the repository, and was not written.")
    target = Path(root, path)
    if text is None:
        target.unlink()
        return
    target.parent.mkdir(parents=True, exist_ok=True)
    draft = target.with_name(f".{target.name}.{os.getpid()}")
    draft.write_bytes(text.encode())
    if target.exists():
        shutil.copymode(target, draft)
    draft.replace(target)


def apply_edits(root: str, edits: list[FileEdit]) -> None:
    for edit in edits:
        target = Path(root, edit.path)
        if (target.read_bytes().decode() if target.exists() else None) != edit.before:
            raise LifecycleError(f"{quote(edit.path)} changed while the plan was made. Run the command again.")
    for edit in edits:
        write_file(root, edit.path, edit.after)
