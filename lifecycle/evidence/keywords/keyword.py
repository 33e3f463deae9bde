"""What is known of a lesson's keywords, and of the phrases that could join them."""

from collections import Counter
from dataclasses import dataclass, field
from functools import cache
from typing import Literal, NamedTuple

from lifecycle.evidence.lessons.behaviour import Tally
from lifecycle.workspace.matcher import normalize

Status = Literal["ok", "over-broad", "confounded", "dead", "unknown"]
# Why a phrase is taken to be on a lesson's topic: the lesson quotes it, or says the same in its own
# words; it comes up where the lesson fires; or the judge has read its matches.
Grounds = Literal["named", "described", "together", "judged"]
Routes = tuple[str, ...]  # what one match was logged as matched by

MOST_PHRASES = 4  # by judgement: as many as a reviewer will check

# Shares of sessions, tuned on the simulator's seeds 0 to 7.
FREQUENT = 0.1
VERY_FREQUENT = 0.2
NOTICEABLE = 0.02  # by judgement: from here, real session text can show a keyword to be off topic


@dataclass
class Keyword:
    text: str
    rate: float | None = None
    works: bool = False  # it has been seen to match
    status: Status = "unknown"
    detail: str = ""
    off_topic: bool = False  # it fires often, and mostly where nothing else points to the topic
    relevant: Tally | None = None  # of its matches, by the judge

    @property
    def is_judged_off_topic(self) -> bool:
        return self.relevant is not None and self.relevant.is_mostly_no

    @property
    def is_judged_on_topic(self) -> bool:
        return self.relevant is not None and self.relevant.is_mostly_yes


@dataclass
class Health:
    keywords: list[Keyword] = field(default_factory=list)
    routes: Counter[str] = field(default_factory=Counter)  # logged matches by kind of route
    rate_without: float = 0.0  # the lesson's match rate without its off-topic keywords

    @property
    def is_mostly_by_other_routes(self) -> bool:
        return self.routes["keyword"] < self.routes.total() / 2

    @property
    def off_topic(self) -> list[Keyword]:
        return [keyword for keyword in self.keywords if keyword.off_topic]

    @property
    def on_topic(self) -> list[Keyword]:
        return [keyword for keyword in self.keywords if not keyword.off_topic]


class Phrase(NamedTuple):
    text: str
    source: Literal["lesson", "sessions", "trial"]
    rate: float | None = None  # None: not replayed
    gain: float = 0.0  # the share of sessions that it adds to the lesson's
    missed: int = 0  # past sessions that had it, and not the lesson
    grounds: Grounds = "named"
    relevant: Tally | None = None  # of its matches, by the judge


@cache
def plain_route(route: str) -> str:
    return normalize(route.removeprefix("keyword:"))


def plain_routes(routes: Routes | None) -> set[str]:
    return set(map(plain_route, routes or ()))
