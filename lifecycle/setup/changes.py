"""Makes the changes of `init`, `on` and `uninstall`, and remembers what was there before."""

import os
import posixpath
from contextlib import suppress
from dataclasses import dataclass, field

import msgspec

from lifecycle.harnesses.interface import Installation
from lifecycle.workspace import git, places
from lifecycle.workspace.disk import append_lines, replace_file
from lifecycle.workspace.edits import FileEdit, apply_edits
from lifecycle.workspace.private_files import read_private

_OWNER_ONLY = 0o600


@dataclass
class Setup:
    edits: list[FileEdit] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    local_files: list[str] = field(default_factory=list)

    def include(self, installation: Installation) -> None:
        self.edits += installation.edits
        self.notes += installation.notes
        self.local_files += installation.local_files


class _Installed(msgspec.Struct):
    edits: dict[str, FileEdit] = {}
    excluded: list[str] = []  # the local files that we told git to leave out


def install(root: str, setup: Setup) -> None:
    _apply(root, setup.edits)
    installed = _recall(root)
    for edit in setup.edits:
        before = as_it_was(root, edit.path, edit.before)
        installed.edits[edit.path] = edit._replace(before=before)
    others = ("ls-files", "-z", "--others", "--exclude-standard", "--", *setup.local_files)
    for path in set(setup.local_files).intersection(git.ask_list(root, *others)):
        append_lines(_exclude_file(root), _exclusion(path))
        installed.excluded.append(path)
    replace_file(_record_file(root), msgspec.json.encode(installed))
    os.chmod(_record_file(root), _OWNER_ONLY)  # an agent's settings may hold a key


def as_it_was(root: str, path: str, text: str | None) -> str | None:
    """A file's text from before we changed it, if nobody has changed it since."""
    edit = _recall(root).edits.get(path)
    return edit.before if edit and edit.after == text else text


def remove(root: str, edits: list[FileEdit]) -> None:
    _apply(root, edits)
    for edit in edits:
        if edit.after is None:
            with suppress(OSError):  # only empty folders go
                os.removedirs(os.path.dirname(os.path.normpath(os.path.join(root, edit.path))))
    for path in _recall(root).excluded:
        if not os.path.exists(os.path.join(root, path)):
            _stop_excluding(root, path)
    with suppress(FileNotFoundError):
        os.unlink(_record_file(root))


def _apply(root: str, edits: list[FileEdit]) -> None:
    prefix = places.prefix_of(root)
    from_the_top = [edit._replace(path=posixpath.normpath(prefix + edit.path)) for edit in edits]
    apply_edits(places.repository_of(root) or root, from_the_top)


def _stop_excluding(root: str, path: str) -> None:
    with suppress(FileNotFoundError), open(_exclude_file(root), "rb") as file:
        lines = [line for line in file if line != _exclusion(path)]
        replace_file(os.path.realpath(_exclude_file(root)), b"".join(lines))


def _exclusion(path: str) -> bytes:
    return f"**/{path}\n".encode()


def _exclude_file(root: str) -> str:
    _, common = places.git_folders(root) or ("", "")
    return os.path.join(common, "info/exclude")


def _recall(root: str) -> _Installed:
    return read_private(_record_file(root), _Installed)


def _record_file(root: str) -> str:
    return places.private_path(root, "installed.json", per_worktree=True)
