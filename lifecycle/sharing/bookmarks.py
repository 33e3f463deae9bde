"""What has been copied from other tools' files, so that only their new lines are decoded."""

import hashlib
import os
import zlib

import msgspec

from lifecycle.workspace.disk import replace_file
from lifecycle.workspace.places import private_path
from lifecycle.workspace.private_files import read_private

_DIGEST_BYTES = 8


class _Mark(msgspec.Struct, array_like=True):
    changed: int = 0
    size: int = 0
    copied: int = 0  # bytes
    checksum: int = 0  # of those bytes, which shows whether the file was only added to
    lines: set[str] = set()  # digests, for a file that is rewritten in place


class _State(msgspec.Struct):
    marks: dict[str, _Mark] = {}
    sessions: set[str] = set()


class Bookmarks:
    def __init__(self, root: str) -> None:
        self._path = private_path(root, "copied.json", per_worktree=True)
        self._state = read_private(self._path, _State)
        self._has_moved = False
        self._met: set[str] = set()  # the keys of the files that were looked at

    @property
    def sessions(self) -> set[str]:
        """The ids in the copied logs, as they were spelled."""
        return self._state.sessions

    def has_changed(self, path: str) -> bool:
        status = os.stat(path)
        self._met.add(_key(path))
        mark = self._state.marks.setdefault(_key(path), _Mark())
        if (mark.changed, mark.size) == (status.st_ctime_ns, status.st_size):
            return False
        mark.changed = status.st_ctime_ns
        mark.size = status.st_size
        self._has_moved = True
        return True

    def added_part(self, path: str, data: bytes) -> bytes:
        """The lines that were copied before are blanked, which keeps the numbers of the others."""
        mark = self._state.marks[_key(path)]
        old = data[: mark.copied]
        if zlib.crc32(old) != mark.checksum:
            old = b""
        # The last may be half written, and is then read again.
        whole_lines = data[: data.rfind(b"\n") + 1]
        mark.copied = len(whole_lines)
        mark.checksum = zlib.crc32(whole_lines)
        return b"\n" * old.count(b"\n") + data[len(old) :]

    def changed_lines(self, path: str, data: bytes) -> bytes:
        """Likewise for a file whose lines change, or move in from another."""
        copied = set().union(*(mark.lines for mark in self._state.marks.values()))
        lines = data.splitlines()
        digests = [hashlib.blake2b(line, digest_size=_DIGEST_BYTES).hexdigest() for line in lines]
        self._state.marks[_key(path)].lines = set(digests)
        return b"\n".join(
            b"" if digest in copied else line for line, digest in zip(lines, digests, strict=True)
        )

    def save(self) -> None:
        if self._has_moved:
            self._state.marks = {
                key: mark
                for key, mark in self._state.marks.items()
                if key in self._met or os.path.exists(key)
            }
            replace_file(self._path, msgspec.json.encode(self._state))
            self._has_moved = False


def _key(path: str) -> str:
    """The path itself, unless it is not UTF-8, which JSON cannot hold."""
    return os.fsencode(path).decode(errors="backslashreplace")
