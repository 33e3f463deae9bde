"""What the judge's checks say of one lesson: where it applies, and what the agent does there."""

from collections.abc import Mapping
from typing import Literal, NamedTuple

from lifecycle.evidence.statistics.significance import Z_99_ONE_SIDED, share_z

BehaviourVerdict = Literal["works", "redundant", "ignored", "undecided"]
BEHAVIOUR_VERDICTS: tuple[BehaviourVerdict, ...] = ("works", "redundant", "ignored", "undecided")

# Tuned on the simulator's seeds 200 to 247.
SURE = 0.9
# The corpus says how believable a verdict is, but the lesson's own counts must show it too.
# All by judgement.
_LEAST_PER_ARM = 4
_LEAST_CHECKS = 10  # in the arm that a verdict of redundant or ignored is about
_HABIT = 0.7  # the share followed without it
_LARGEST_LIFT = 0.15  # between the arms' shares, for a redundant lesson
_OFF_TOPIC = 0.4  # the share of matches that are relevant
_EVEN = 0.5


class Tally(NamedTuple):
    """Of so many checked sessions, in how many the answer was yes."""

    yes: int = 0
    sessions: int = 0

    @property
    def share(self) -> float:
        return self.yes / max(self.sessions, 1)

    @property
    def z(self) -> float:
        """How far beyond chance the share is from a half."""
        return share_z(self.yes, _EVEN * self.sessions, self.sessions) if self.sessions else 0.0

    @property
    def is_mostly_no(self) -> bool:
        is_clear = self.sessions >= _LEAST_CHECKS and self.z < -Z_99_ONE_SIDED
        return is_clear and self.share <= _OFF_TOPIC

    @property
    def is_mostly_yes(self) -> bool:
        return self.sessions >= _LEAST_CHECKS and self.z > Z_99_ONE_SIDED

    def __str__(self) -> str:
        return f"{self.yes:,} of {self.sessions:,}"


class Behaviour(NamedTuple):
    relevant: Tally = Tally()  # among its matches
    # In how many relevant sessions the agent did what it says.
    kept: Tally = Tally()
    withheld: Tally = Tally()
    # The chance of each.
    works: float = 0.0
    redundant: float = 0.0
    ignored: float = 0.0
    doubt: str = ""  # why the two arms' checks cannot be compared
    seldom_applies: bool = False  # so the judge's errors alone could make it look redundant
    by_keyword: Mapping[str, Tally] = {}  # the relevance of its matches, by normalised keyword

    @property
    def is_compared(self) -> bool:
        return not self.doubt and min(self.kept.sessions, self.withheld.sessions) >= _LEAST_PER_ARM

    @property
    def verdict(self) -> BehaviourVerdict:
        if self.ignored >= SURE and self.kept.sessions >= _LEAST_CHECKS and self.kept.share < _EVEN:
            return "ignored"
        if not self.is_compared:
            return "undecided"
        lift = self.kept.share - self.withheld.share
        if self.works >= SURE and lift > _LARGEST_LIFT:
            return "works"
        is_a_habit = self.withheld.sessions >= _LEAST_CHECKS and self.withheld.share >= _HABIT
        is_shown = is_a_habit and lift <= _LARGEST_LIFT and not self.seldom_applies
        if self.redundant >= SURE and is_shown:
            return "redundant"
        return "undecided"

    @property
    def off_topic(self) -> list[str]:
        """The keywords whose matches the judge mostly found irrelevant."""
        return [keyword for keyword, tally in self.by_keyword.items() if tally.is_mostly_no]


class SinceArchive(NamedTuple):
    """The agent's habit, with a lesson gone."""

    before: Tally  # in the sessions from which it was withheld
    lately: Tally
    judge_changed: bool
