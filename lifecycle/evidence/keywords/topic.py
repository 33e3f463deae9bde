"""Whether a phrase keeps company with a lesson, and how far an expansion may go on that alone."""

from typing import NamedTuple

from lifecycle.evidence.keywords.spans import LEAST_SUPPORT
from lifecycle.evidence.statistics.arrays import group_mean
from lifecycle.evidence.statistics.significance import count_z
from lifecycle.workspace.coins import Bools, Floats
from lifecycle.workspace.sessions import Sessions


class Bar(NamedTuple):
    """How far beyond chance a phrase must go with the lesson's sessions."""

    lift: float
    z: float


# Tuned on the simulator's seeds 0 to 7, and on the real runs of the InterCode benchmark.
BAR_FOR_OWN_WORDS = Bar(lift=1.5, z=2.5)
BAR_FOR_MINED = Bar(lift=2.5, z=4)
_MOST_STRANGERS = 10  # of a phrase's sessions, one in so many must be the lesson's
_MOST_GROWTH = 6  # times the match rate,
COMMON = 0.1  # or this much more of all sessions
# A sign that the lesson itself names is taken on its word in up to this share of sessions,
_RARE = 0.05
_TRUSTED_GROWTH = 3  # or this many times the match rate, up to as many times that share.


class Topic(NamedTuple):
    """Where a lesson's situation is known to have come up."""

    sessions: Bools
    chance: Floats  # for each session, the share of its category that is among those

    def goes_with(self, sessions: Bools, bar: Bar) -> bool:
        """Whether these are the lesson's more often than their categories explain."""
        together = int((sessions & self.sessions).sum())
        expected = float(self.chance[sessions].sum())
        least = max(LEAST_SUPPORT, bar.lift * expected, sessions.sum() / _MOST_STRANGERS)
        return bool(together >= least and count_z(together, expected) > bar.z)


def topic_of(own: Bools, observed: Bools, sessions: Sessions) -> Topic:
    """`observed` marks the sessions in which a phrase could have been seen."""
    category, names = sessions.any_category
    return Topic(own, group_mean(category[observed], own[observed], len(names))[category])


def highest_rate(match_rate: float) -> float:
    return max(_MOST_GROWTH * match_rate, match_rate + COMMON)


def is_rare(rate: float, match_rate: float) -> bool:
    return rate <= max(_RARE, _TRUSTED_GROWTH * min(match_rate, _RARE))
