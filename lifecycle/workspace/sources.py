"""The start of reading a workspace, which needs nothing that is slow to import."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

from lifecycle.workspace import git
from lifecycle.workspace.config import Config, load_config
from lifecycle.workspace.log_reading import reading_log
from lifecycle.workspace.log_table import Log
from lifecycle.workspace.problems import Ledger
from lifecycle.workspace.stored import StoredLogs, find_stored


class Sources(NamedTuple):
    root: str
    published: str
    config: Config
    ledger: Ledger
    stored: StoredLogs
    log: Callable[[], Log]  # waits for it, and is to be called once


@contextmanager
def opening(root: str, published: str = "") -> Iterator[Sources]:
    """With `published`, a commit that the remote has, only text that is in it is used or quoted."""
    config = load_config(root)
    ledger = Ledger(git.files_as_in(root, published) if published else None)
    stored = find_stored(root)
    with reading_log(root, config, stored, ledger) as log:
        yield Sources(root, published, config, ledger, stored, log)
