"""Dimensions of the grade whose values do not keep to its scale."""

from collections import Counter, defaultdict

from lifecycle.text import count, quote
from lifecycle.workspace.metrics import GRADE
from lifecycle.workspace.problems import Ledger, Severity
from lifecycle.workspace.records import Record

_MOST_SLIPS = 0.01  # of a dimension's values; by judgement. With more, it has another scale.


def set_off_scale_aside(records: list[Record], ledger: Ledger) -> None:
    """What is left of a dimension on another scale is its low end alone, and would mislead."""
    offenders: dict[str, list[Record]] = defaultdict(list)
    for record in records:
        for name in record.off_scale:
            offenders[name].append(record)
    if not offenders:
        return
    on_scale = Counter(name for record in records for name in record.grades)
    for name, own in offenders.items():
        first = own[0]
        subject = f"The dimension {quote(name)}" if ledger.may_quote(first.file) else "A dimension"
        outcome = "Those values were skipped."
        if len(own) > _MOST_SLIPS * (len(own) + on_scale[name]):
            outcome = "None of its values is used."
            for record in records:
                record.grades.pop(name, None)
        ledger.add(
            Severity.WARNING,
            f"{subject} does not run {GRADE.range} in {count(len(own), 'record')}, first at "
            f"{quote(f'{first.file}:{first.line}')}. {outcome}",
        )
