"""What is wrong with the data, and how much it matters."""

from collections import Counter
from dataclasses import dataclass, field
from enum import IntEnum

from lifecycle.text import count, quote

_LINES_NAMED = 20  # for each kind of fault


class Severity(IntEnum):
    FATAL = 0  # the command exits with 1
    BLOCKING = 1  # figures are shown, but nothing is proposed or closed
    WARNING = 2
    NOTE = 3


@dataclass(frozen=True)
class Problem:
    severity: Severity
    message: str


@dataclass
class Ledger:
    """Counts the rows read and dropped, and collects the problems met on the way."""

    # If what is said will be published: the files that are public already.
    quotable: set[str] | None = None
    read: int = 0
    dropped: Counter[str] = field(default_factory=Counter)
    flawed: int = 0  # rows that were used in part
    _problems: list[Problem] = field(default_factory=list)
    _named: list[tuple[str, str, int, str]] = field(default_factory=list)  # as given to `drop`

    def add(self, severity: Severity, message: str) -> None:
        self._problems.append(Problem(severity, message))

    def blank(self) -> "Ledger":
        """For a part of the data that is read apart."""
        return Ledger(self.quotable)

    def take(self, part: "Ledger") -> None:
        """Its rows, read and dropped. The limit on those that are named holds for all parts."""
        self.read += part.read
        for named in part._named:
            self.drop(*named)
        self.dropped += part.dropped - Counter(kind for kind, *_ in part._named)

    def may_quote(self, file: str) -> bool:
        return self.quotable is None or file in self.quotable

    def drop(self, kind: str, file: str, line: int, cause: str) -> None:
        self.dropped[kind] += 1
        is_harmless = kind == "duplicate"
        if self.dropped[kind] > (1 if is_harmless else _LINES_NAMED):
            return
        self._named.append((kind, file, line, cause))
        if not self.may_quote(file):
            cause = f"it is {kind}"
        severity = Severity.NOTE if is_harmless else Severity.WARNING
        self.add(severity, f"{quote(f'{file}:{line}')} was skipped: {cause}.")

    def note_flaw(self, file: str, line: int, cause: str) -> None:
        """The cause must quote nothing from the row."""
        self.flawed += 1
        if self.flawed <= _LINES_NAMED:
            where = quote(f"{file}:{line}")
            self.add(Severity.WARNING, f"A part of {where} was skipped: {quote(cause)}.")

    @property
    def used(self) -> int:
        return self.read - self.dropped.total()

    @property
    def problems(self) -> list[Problem]:
        problems = list(self._problems)
        for kind, number in self.dropped.items():
            if number > 1:
                message = f"Skipped {count(number, f'{kind} row')} in all, of {self.read:,} read."
                problems.append(Problem(Severity.NOTE, message))
        return problems
