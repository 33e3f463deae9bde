"""Whether any log mentions a session, without reading them all into a workspace."""

from collections.abc import Iterator
from itertools import chain

import msgspec

from lifecycle.errors import LifecycleError
from lifecycle.workspace.config import Config
from lifecycle.workspace.files import LOG_LIMIT, LogFile, log_files, read_bytes, read_rows
from lifecycle.workspace.problems import Ledger, Severity
from lifecycle.workspace.records import record_files
from lifecycle.workspace.session_ids import public_id
from lifecycle.workspace.stored import find_stored


class _Row(msgspec.Struct):
    session_id: str | int = ""


def is_logged(root: str, config: Config, session: str, ledger: Ledger) -> bool:
    """Our own grades do not count, or a mistyped id would vouch for itself the second time."""
    wanted = public_id(session)
    stored = find_stored(root)
    in_tree = [*log_files(root, config.dropout_dir), *log_files(root, config.trajectory_dir)]
    in_tree += record_files(root, config)
    readable = _readable(root, in_tree, ledger)
    files = chain(stored.files("coins"), stored.files("injections"), readable)
    decoder = msgspec.json.Decoder(_Row)
    for file in files:
        ids = {row.session_id for _, row in read_rows(file, decoder, Ledger())}
        if wanted in map(public_id, map(str, ids)):
            return True
    return False


def _readable(root: str, paths: list[str], ledger: Ledger) -> Iterator[LogFile]:
    """The ledger names the others."""
    for path in paths:
        try:
            yield LogFile(path, read_bytes(root, path, LOG_LIMIT))
        except LifecycleError as error:
            ledger.add(Severity.WARNING, str(error))
