"""Files into bytes, text and JSON rows, within the stated limits."""

import codecs
import gzip
import io
import os
import zlib
from collections.abc import Iterable, Iterator
from typing import NamedTuple, TypeVar

import msgspec

from lifecycle.errors import LifecycleError
from lifecycle.text import quote
from lifecycle.workspace.places import within
from lifecycle.workspace.problems import Ledger

MIB = 1 << 20
LOG_LIMIT = 512 * MIB
TEXT_LIMIT = MIB
LINE_LIMIT = MIB
_BLOCK_BYTES = 64 * 1024  # of lines that are decoded together. Larger blocks are no faster.
_JSON_LINES = (".jsonl", ".jsonl.gz", ".ndjson", ".ndjson.gz")
SCRATCH_ENDINGS = (".lock", ".tmp", ".bak", "~")
_NO_ROWS = (".md", *SCRATCH_ENDINGS)
_LFS_POINTER = b"version https://git-lfs.github.com/spec/"
_MERGE_MARKERS = (b"<<<<<<<", b"=======", b">>>>>>>", b"|||||||")

Decoded = TypeVar("Decoded")


class LogFile(NamedTuple):
    name: str  # as messages give it
    data: bytes


def inside(root: str, path: str) -> bool:
    """Whether a path stays in the workspace once its links are followed."""
    return within(os.path.realpath(os.path.join(root, path)), root)


def read_bytes(root: str, path: str, limit: int) -> bytes:
    """A file whose name ends in `.gz` is unpacked."""
    try:
        # Without O_NONBLOCK, a named pipe in a file's place would hang us.
        descriptor = os.open(os.path.join(root, path), os.O_RDONLY | os.O_NONBLOCK)
        try:
            size = os.fstat(descriptor).st_size
            if size > limit:
                raise too_large(path, limit)
            data = os.read(descriptor, size)
        finally:
            os.close(descriptor)
        if data.startswith(_LFS_POINTER):
            raise LifecycleError(
                f"{quote(path)} is a Git LFS pointer. Run `git lfs pull`, or set `lfs: true` on "
                "actions/checkout."
            )
        if path.endswith(".gz"):
            data = gzip.GzipFile(fileobj=io.BytesIO(data)).read(limit + 1)
    except (OSError, EOFError, zlib.error) as error:
        cause = getattr(error, "strerror", None) or error
        raise LifecycleError(f"Cannot read {quote(path)}: {cause}.") from error
    if len(data) > limit:
        raise too_large(path, limit)
    return data


def too_large(path: str, limit: int) -> LifecycleError:
    return LifecycleError(
        f"{quote(path)} is over the limit of {limit // MIB} MiB. Split it into smaller files."
    )


def decode(data: bytes, path: str) -> str:
    try:
        return data.decode()
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise LifecycleError(
            f"{quote(f'{path}:{line}')} is not UTF-8. Save the file as UTF-8."
        ) from error


def read_text(root: str, path: str) -> str | None:
    """A file's exact text, with its line endings and any BOM; None if there is no such file."""
    if not os.path.isfile(os.path.join(root, path)):
        return None
    if not inside(root, path):
        raise LifecycleError(
            f"{quote(path)} is a link out of the repository. Replace it with a copy."
        )
    return decode(read_bytes(root, path, TEXT_LIMIT), path)


def read_if_present(root: str, path: str) -> str | None:
    """Like `read_text`, for a file that must not pass for absent if something is in its place."""
    for place in (os.path.dirname(path), path):
        if _leads_nowhere(root, place):
            raise LifecycleError(f"{quote(place)} is a link that leads nowhere. Mend or delete it.")
    text = read_text(root, path)
    if text is None and os.path.exists(os.path.join(root, path)):
        raise LifecycleError(f"{quote(path)} is not a file. Move it out of the way.")
    return text


def _leads_nowhere(root: str, path: str) -> bool:
    full_path = os.path.join(root, path)
    return os.path.islink(full_path) and not os.path.exists(full_path)


def log_files(root: str, folder: str) -> list[str]:
    """The JSON Lines files in and under a folder, in order."""
    return sorted(path for path in _files_under(root, folder) if path.lower().endswith(_JSON_LINES))


def file_sizes(root: str, folder: str) -> Iterator[int]:
    """Of those in and under a folder, as they are asked for."""
    return (entry.stat(follow_symlinks=False).st_size for _, entry in _entries_under(root, folder))


def unread_files(root: str, folder: str) -> list[str]:
    """Those beside them that may hold rows too."""
    others = _JSON_LINES + _NO_ROWS
    paths = [path for path in _files_under(root, folder) if not path.lower().endswith(others)]
    return sorted(path for path in paths if not os.path.basename(path).startswith("."))


def unfollowed_links(root: str, folder: str) -> list[str]:
    """The folder, if it leads nowhere or out of the repository. Else the links in and under it."""
    if not os.path.lexists(os.path.join(root, folder)):
        return []
    if _leads_nowhere(root, folder) or not inside(root, folder):
        return [folder]
    return sorted(path for path, entry in _entries_under(root, folder) if entry.is_symlink())


def _files_under(root: str, folder: str) -> Iterator[str]:
    entries = _entries_under(root, folder)
    return (path for path, entry in entries if entry.is_file(follow_symlinks=False))


def _entries_under(root: str, folder: str) -> Iterator[tuple[str, os.DirEntry[str]]]:
    """All but folders. Links are not followed."""
    if not (os.path.isdir(os.path.join(root, folder)) and inside(root, folder)):
        return
    with os.scandir(os.path.join(root, folder)) as entries:
        for entry in entries:
            if entry.is_dir(follow_symlinks=False):
                yield from _entries_under(root, f"{folder}/{entry.name}")
            else:
                yield f"{folder}/{entry.name}", entry


def read_files(root: str, paths: Iterable[str]) -> Iterator[LogFile]:
    for path in paths:
        yield LogFile(path, read_bytes(root, path, LOG_LIMIT))


def read_rows(
    file: LogFile, decoder: msgspec.json.Decoder[Decoded], ledger: Ledger
) -> Iterator[tuple[int, Decoded]]:
    """Each good row with its line number. The ledger counts and names the broken ones."""
    for first, rows in read_runs(file, decoder, ledger):
        yield from enumerate(rows, first)


def read_runs(
    file: LogFile, decoder: msgspec.json.Decoder[Decoded], ledger: Ledger
) -> Iterator[tuple[int, list[Decoded]]]:
    """The same as rows on lines that follow each other, with the number of the first."""
    data = file.data.removeprefix(codecs.BOM_UTF8)
    start = 0
    number = 1
    while start < len(data):
        end = data.find(b"\n", start + _BLOCK_BYTES) + 1 or len(data)
        block = data[start:end]
        rows = _rows_if_clean(block, decoder)
        if rows:
            ledger.read += len(rows)
            yield number, rows
            number += len(rows)
        else:
            lines = block.splitlines()
            yield from _rows_one_by_one(file.name, enumerate(lines, number), decoder, ledger)
            number += len(lines)
        start = end


def _rows_if_clean(block: bytes, decoder: msgspec.json.Decoder[Decoded]) -> list[Decoded] | None:
    """In one call, if each line is one good row."""
    if len(block) > LINE_LIMIT:
        return None
    try:
        rows = decoder.decode_lines(block)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
        return None
    return rows if len(rows) == block.count(b"\n", 0, -1) + 1 else None


def _rows_one_by_one(
    path: str,
    lines: Iterable[tuple[int, bytes]],
    decoder: msgspec.json.Decoder[Decoded],
    ledger: Ledger,
) -> Iterator[tuple[int, list[Decoded]]]:
    for number, line in lines:
        if not line or line.isspace():
            continue
        ledger.read += 1
        if len(line) > LINE_LIMIT:
            ledger.drop("broken", path, number, f"it is over the limit of {LINE_LIMIT // MIB} MiB")
            continue
        try:
            yield number, [decoder.decode(line)]
        except RecursionError:
            ledger.drop("broken", path, number, "it is nested too deeply")
        except (msgspec.DecodeError, UnicodeDecodeError) as error:
            cause = quote(str(error).replace("`", "'"))
            if line.startswith(_MERGE_MARKERS):
                cause = "it is a merge marker"
            ledger.drop("broken", path, number, cause)
