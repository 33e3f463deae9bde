"""What the judge's checks say of one lesson: where it applies, and what the agent does there."""

import math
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
_LEAST_CHECKS = 10  # in the arm that a verdict of ignored is about
_LEAST_LIFT = 0.15  # between the arms' shares, for a lesson that works
_OFF_TOPIC = 0.4  # the share of matches that are relevant
_EVEN = 0.5

TOO_OFTEN = 0.1  # the share of sessions with a lapse that a habit must be shown to be under

# The withheld sessions that it takes. Rounded from Wald's sequential test, which may be looked at
# every week, of 0.5% against 7.5% at a chance of `SURE`. The latter is how one lapse in ten looks
# to a judge that misses a quarter. Checked with benchmarks/redundancy.py.
SESSIONS_FOR_A_HABIT = 30
SESSIONS_FOR_A_LAPSE = 40  # more, for each
_STRAY_LAPSES = 1  # by judgement: by which luck may put the withheld arm ahead

# A judge sees some rules far better than others. In real sessions, ours reported 6 of the 22 lapses
# of two rules, and 25 of the 29 of another. Until it has caught a lapse of this lesson, so many
# clean sessions count as one.
SESSIONS_FOR_ONE = 4


class Tally(NamedTuple):
    """Of so many checked sessions, in how many the answer was yes."""

    yes: int = 0
    sessions: int = 0

    @property
    def no(self) -> int:
        return self.sessions - self.yes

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


class Habit(NamedTuple):
    """In how many sessions the agent did what a lesson says, as far as that can be believed."""

    withheld: Tally = Tally()  # it has every lapse, whoever reported it
    kept: Tally = Tally()
    clean: float = 0.0  # what the withheld sessions with no lapse count for
    doubt: str = ""  # why some of its judges' word counts for less

    @property
    def credit(self) -> float:
        """The withheld sessions that are left once each lapse has been made up for."""
        lapses = self.withheld.no
        return self.clean + lapses - SESSIONS_FOR_A_LAPSE * lapses

    @property
    def lapses_are_rare(self) -> bool:
        return self.credit >= SESSIONS_FOR_A_HABIT

    @property
    def lapses_more_unasked(self) -> bool:
        """Than the sessions with the lesson would lead one to expect."""
        expected = self.withheld.sessions * self.kept.no / max(self.kept.sessions, 1)
        return self.withheld.no > expected + _STRAY_LAPSES

    @property
    def holds(self) -> bool:
        return self.lapses_are_rare and not self.lapses_more_unasked

    @property
    def chance(self) -> float:
        """Of a true habit against one that lapses too often, from even odds.

        The log odds grow in step with the credit, and are those of `SURE` where the habit holds.

        Assumes independent sessions.
        Reference: Wald's sequential probability ratio test for a binomial share.
        """
        if not self.clean or self.lapses_more_unasked:
            return 0.0
        log_odds = math.log(SURE / (1 - SURE)) * self.credit / SESSIONS_FOR_A_HABIT
        return (1 + math.tanh(log_odds / 2)) / 2  # the logistic function, which cannot overflow


class Behaviour(NamedTuple):
    relevant: Tally = Tally()  # among its matches
    # In how many relevant sessions the agent did what it says.
    kept: Tally = Tally()
    withheld: Tally = Tally()
    habit: Habit = Habit()
    # The chance of each.
    works: float = 0.0
    ignored: float = 0.0
    doubt: str = ""  # why the two arms' checks cannot be compared
    seldom_applies: bool = False  # and where a judge wrongly takes it to, it looks obeyed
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
        if self.works >= SURE and self.kept.share - self.withheld.share > _LEAST_LIFT:
            return "works"
        return "redundant" if self.habit.holds and not self.seldom_applies else "undecided"

    @property
    def why_unproven(self) -> str:
        """For a lesson that would be redundant, if its judges were taken at their word."""
        as_reported = Habit(self.withheld, self.kept, clean=self.withheld.yes)
        looks_so = self._replace(habit=as_reported).verdict == "redundant"
        return self.habit.doubt if looks_so and self.verdict != "redundant" else ""

    @property
    def off_topic(self) -> list[str]:
        """The keywords whose matches the judge mostly found irrelevant."""
        return [keyword for keyword, tally in self.by_keyword.items() if tally.is_mostly_no]


class SinceArchive(NamedTuple):
    """The agent's habit, with a lesson gone."""

    before: Tally  # in the sessions from which it was withheld
    lately: Tally  # leaving out judges that have caught no lapse of it, if any other has
    habit: Habit
