"""The one way to write a file, and locks between processes.

The hook imports this on every call: keep it light.
"""

import fcntl
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

_NEW_FILE_MODE = 0o666  # less the umask


def replace_file(path: str, data: bytes) -> None:
    """In one step, so that a crash loses nothing and a link is never written through."""
    folder, name = os.path.split(path)
    os.makedirs(folder, exist_ok=True)
    draft = os.path.join(folder, f".{name}.{os.urandom(4).hex()}")
    try:
        with open(draft, "xb") as file:
            file.write(data)
        with suppress(FileNotFoundError):
            os.chmod(draft, os.stat(path).st_mode)
        os.replace(draft, path)
    except OSError:
        with suppress(OSError):
            os.unlink(draft)
        raise


def names_in(folder: str) -> list[str]:
    """Without the drafts of `replace_file`. Empty if there is no such folder."""
    with suppress(FileNotFoundError, NotADirectoryError):
        return [name for name in os.listdir(folder) if not name.startswith(".")]
    return []


def append_lines(path: str, lines: bytes) -> None:
    """A last line that a crash cut off is closed first, so that it spoils no other.

    The caller holds a lock.
    """
    os.makedirs(os.path.dirname(path), exist_ok=True)
    with open(path, "a+b") as file:
        size = file.tell()
        if size and os.pread(file.fileno(), 1, size - 1) != b"\n":
            file.write(b"\n")
        file.write(lines)


@contextmanager
def locked(path: str, *, wait: bool = True) -> Iterator[None]:
    """The lock ends with the process, however that ends.

    Without `wait`, raises BlockingIOError if it is taken.
    """
    os.makedirs(os.path.dirname(path), exist_ok=True)
    descriptor = os.open(path, os.O_RDWR | os.O_CREAT, _NEW_FILE_MODE)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX if wait else fcntl.LOCK_EX | fcntl.LOCK_NB)
        yield
    finally:
        os.close(descriptor)


@contextmanager
def next_turn(lock: str, queue: str) -> Iterator[bool]:
    """Wait for a lock, unless another process is waiting for it already, and say which it was.

    It suits work of which the one that waits will do our share too.
    """
    with ExitStack() as running:
        try:
            with locked(queue, wait=False):
                running.enter_context(locked(lock))
            is_our_turn = True
        except BlockingIOError:
            is_our_turn = False
        yield is_our_turn
