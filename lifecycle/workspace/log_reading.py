"""Reads the dropout and trajectory logs, from the working tree and from outside it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import accumulate, chain, islice

from lifecycle.workspace.config import Config
from lifecycle.workspace.events import AnyLine, Dropout, Injection, read_lines
from lifecycle.workspace.files import MIB, file_sizes, log_files, read_files
from lifecycle.workspace.log_table import Log, PublicIds
from lifecycle.workspace.parallel import meanwhile
from lifecycle.workspace.problems import Ledger
from lifecycle.workspace.stored import StoredLogs
from lifecycle.workspace.unsynced import Kind

_BATCH = 2000
_LONG_LOG = 2 * MIB  # which takes about as long to read as a process does to start and answer


def read_log(root: str, config: Config, stored: StoredLogs, ledger: Ledger) -> Log:
    with reading_log(root, config, stored, ledger) as finished:
        return finished()


@contextmanager
def reading_log(
    root: str, config: Config, stored: StoredLogs, ledger: Ledger
) -> Iterator[Callable[[], Log]]:
    """Gives a function that waits for it. Long logs are read on other cores until then."""
    coins = _Source(root, config.dropout_dir, stored, "coins")
    injections = _Source(root, config.trajectory_dir, stored, "injections")
    with (
        meanwhile(lambda: _read_coins(coins, ledger.blank()), is_long=coins.is_long) as first,
        meanwhile(
            lambda: _read_injections(injections, ledger.blank()), is_long=injections.is_long
        ) as second,
    ):

        def finished() -> Log:
            log, notes = first()
            ledger.take(notes)
            other, notes = second()
            ledger.take(notes)
            log.take_injections_from(other)
            return log

        yield finished


@dataclass(frozen=True)
class _Source:
    root: str
    folder: str
    stored: StoredLogs
    kind: Kind

    @property
    def is_long(self) -> bool:
        sizes = chain(file_sizes(self.root, self.folder), self.stored.sizes(self.kind))
        return any(size > _LONG_LOG for size in accumulate(sizes))

    def batches(
        self, form: type[AnyLine], ids: PublicIds, ledger: Ledger
    ) -> Iterator[list[AnyLine]]:
        """`sync` copies lines out of the tree, and `collect --commit` into it. Each counts once."""
        seen: set[tuple[str, float | str]] = set()
        in_tree = read_files(self.root, log_files(self.root, self.folder))
        for lines in _in_batches(read_lines(in_tree, form, ledger)):
            if self.stored.exist:
                seen.update([(ids[line.session_id], line.ts) for line in lines])
            yield lines
        for lines in _in_batches(read_lines(self.stored.files(self.kind), form, ledger)):
            if seen:
                yield [line for line in lines if (ids[line.session_id], line.ts) not in seen]
            else:
                yield lines


def _in_batches(lines: Iterator[AnyLine]) -> Iterator[list[AnyLine]]:
    return iter(lambda: list(islice(lines, _BATCH)), [])


def _read_coins(source: _Source, ledger: Ledger) -> tuple[Log, Ledger]:
    log = Log()
    for lines in source.batches(Dropout, log.public_ids, ledger):
        log.add_dropouts(lines)
    log.recognise_recorders()
    return log, ledger


def _read_injections(source: _Source, ledger: Ledger) -> tuple[Log, Ledger]:
    log = Log()
    for lines in source.batches(Injection, log.public_ids, ledger):
        log.add_injections(lines)
    return log, ledger
