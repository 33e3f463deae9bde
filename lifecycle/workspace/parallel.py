"""Work on another core, where that is safe and worth the start of a process."""

import multiprocessing
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import TypeVar

Result = TypeVar("Result")


@contextmanager
def meanwhile(work: Callable[[], Result], *, is_long: bool) -> Iterator[Callable[[], Result]]:
    """Gives a function that waits for the result, which must be picklable.

    `work` may run in a fork of this process, so nothing else that it changes can be relied on. If
    it fails there, it runs here, where its error belongs. Start no thread before this.
    """
    if not (is_long and _can_fork()):
        yield work
        return
    receiver, sender = multiprocessing.Pipe(duplex=False)

    def send() -> None:
        receiver.close()  # or this would wait for ever if we were killed
        with suppress(Exception, KeyboardInterrupt):
            sender.send(work())

    process = multiprocessing.get_context("fork").Process(target=send)
    process.start()
    sender.close()

    def wait() -> Result:
        with suppress(EOFError, OSError):
            result: Result = receiver.recv()
            return result
        return work()

    try:
        yield wait
    finally:
        process.kill()
        process.join()
        receiver.close()


def _can_fork() -> bool:
    """On macOS the system's libraries do not survive a fork."""
    if sys.platform != "linux" or multiprocessing.current_process().daemon:
        return False
    return len(os.sched_getaffinity(0)) > 1
