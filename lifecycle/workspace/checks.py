"""What a grade row may carry besides grades: checks of lessons, and usage."""

import math
from typing import NamedTuple

import msgspec

CHECKED_CHARACTERS = 4000  # of a native lesson, which has no Rule to stand for it
USAGE_NAMES = ("tokens", "calls")
CHECKS_FORM = '{"PATH": {"relevant": true, "followed": false}}'


class Check(msgspec.Struct, frozen=True, gc=False):
    """A judge's answers about one lesson in one session."""

    relevant: bool  # its situation really arose
    followed: bool | None = None  # the agent then did what it says; None if that cannot be told

    @property
    def is_a_lapse(self) -> bool:
        return self.relevant and self.followed is False


class Judge(NamedTuple):
    """Answers are comparable only where both of these are the same."""

    rubric: str = ""
    model: str = ""


def parse_checks(written: object) -> dict[str, Check]:
    """By the lesson's path. Raises ValueError for another form."""
    try:
        checks = msgspec.convert(written, dict[str, Check], strict=False)
    except msgspec.ValidationError as error:
        raise ValueError(f"'checks' should have the form {CHECKS_FORM}") from error
    # A rule that did not apply was not followed, whatever a judge says.
    return lapses_last(
        {path: check if check.relevant else Check(False) for path, check in checks.items()}
    )


def lapses_last(checks: dict[str, Check]) -> dict[str, Check]:
    """So that a lapse stands wherever two spellings of one path are brought to one key."""
    return dict(sorted(checks.items(), key=lambda item: item[1].is_a_lapse))


def parse_usage(written: object) -> dict[str, float]:
    """Other tools' records have a `usage` of their own, so unknown fields are passed over."""
    if not isinstance(written, dict):
        return {}
    usage = {}
    for name in USAGE_NAMES:
        if written.get(name) is None:
            continue
        try:
            amount = msgspec.convert(written[name], float, strict=False)
        except msgspec.ValidationError:
            amount = math.nan
        if not 0 <= amount < math.inf:
            raise ValueError(f"'usage.{name}' should be a count")
        usage[name] = amount
    return usage
