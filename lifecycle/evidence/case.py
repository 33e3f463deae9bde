"""All that decisions and outputs are made from, as plain values that a test can write down.

What is costly to work out comes as a function, so that only the lessons that need it pay for it.
`survey.py` fills these in from a workspace.
"""

import math
from collections.abc import Callable, Sequence, Set
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from lifecycle.evidence.corpus.redundancy import Repeat
from lifecycle.evidence.keywords.keyword import Health, Phrase
from lifecycle.evidence.keywords.replay import Reliability
from lifecycle.evidence.keywords.review import Ask
from lifecycle.evidence.keywords.trials import Trials
from lifecycle.evidence.lessons.aftermath import Aftermath
from lifecycle.evidence.lessons.behaviour import SinceArchive
from lifecycle.evidence.lessons.categories import CategoryEffect
from lifecycle.evidence.lessons.examples import Example, Question
from lifecycle.evidence.lessons.finding import Finding
from lifecycle.evidence.lessons.forecast import Forecast
from lifecycle.evidence.lessons.side_effects import Relative, Shift
from lifecycle.evidence.lessons.trends import Period
from lifecycle.evidence.statistics.estimate import Estimate
from lifecycle.workspace.changes import Past
from lifecycle.workspace.config import Config
from lifecycle.workspace.events import Form
from lifecycle.workspace.history import History
from lifecycle.workspace.lesson import Lesson
from lifecycle.workspace.library import Library
from lifecycle.workspace.places import MANIFEST
from lifecycle.workspace.policy import Manifest
from lifecycle.workspace.problems import Ledger, Problem, Severity
from lifecycle.workspace.reviews import Review
from lifecycle.workspace.times import Window

Refused = Set[str]  # phrases that may not be offered


@dataclass(frozen=True, eq=False)
class Case:
    """One lesson."""

    finding: Finding
    past: Past = field(default_factory=Past)
    is_settling: bool = False  # its keywords changed too lately for the logs to show the result
    is_still_injected: bool = False  # though it is archived

    # Its effect, in other cuts.
    other_effects: Callable[[], dict[str, Estimate]] = dict  # on the other metrics that decide
    dimensions: Callable[[], dict[str, Estimate]] = dict  # under every name that a grade has
    categories: Callable[[], list[CategoryEffect]] = list
    hurting_categories: Callable[[], list[CategoryEffect]] = list
    matches_by_category: Callable[[], dict[str, int]] = dict
    periods: Callable[[], list[Period]] = list
    drift: Callable[[], list[str]] = list
    forecast: Callable[[], Forecast | None] = lambda: None
    aftermaths: Callable[[], list[Aftermath]] = list
    repeats: Callable[[], list[Repeat]] = list
    usage: Callable[[], dict[str, Relative]] = dict
    shifts: Callable[[], list[Shift]] = list

    # What its checks say, besides its finding's behaviour.
    companions: Callable[[], list[str]] = list  # the paths of lessons in most of its sessions
    since_archive: Callable[[], SinceArchive | None] = lambda: None  # if archived as redundant
    examples: Callable[[Question], list[Example]] = lambda question: []

    # Its keywords.
    may_fire_off_topic: Callable[[], bool] = lambda: True  # cheaper to ask than its health
    health: Callable[[], Health] = Health
    matching_lines: Callable[[str], list[str]] = lambda keyword: []  # a few, of committed text
    effect_through: Callable[[list[str]], Estimate | None] = lambda keywords: None
    effect_only_through: Callable[[list[str]], Estimate | None] = lambda keywords: None
    # Given the keywords that stay, and the share of sessions that those match:
    replayed_phrases: Callable[[Sequence[str], float, Refused], list[Phrase]] = lambda *_: []
    untried_phrases: Callable[[Refused], list[Phrase]] = lambda refused: []
    sessions_at_review: int = 0  # that had text when the judge last read its keywords
    review: Callable[[Ask], Review] = lambda ask: Review()
    trials: Callable[[Refused], Trials] | None = None  # None if it has no keyword on trial

    @property
    def lesson(self) -> Lesson:
        return self.finding.lesson


class Logs(NamedTuple):
    """How much data there is."""

    sessions: int = 0
    graded: int = 0
    checked: int = 0  # sessions
    local: int = 0  # sessions whose text is from this machine's transcripts
    judged: int = 0  # sessions whose grade is the judge's
    oldest: float = math.inf
    newest: float = 0.0
    logged: int = 0  # sessions that a recorder saw
    matches: int = 0
    coins: int = 0
    leaked_share: float = 0.0  # of withheld lessons, that were shown later
    recorder: Form = Form.NONE  # who wrote nearly all of the latest
    counts_trials: bool = False
    categories: tuple[str, ...] = ()  # planned; the empty name stands for none
    window: Window = Window()


@dataclass(frozen=True)
class Situation:
    """The whole corpus."""

    library: Library
    cases: list[Case]  # in the order of the library, archived lessons included
    config: Config = field(default_factory=Config)
    manifest: Manifest = field(default_factory=lambda: Manifest(MANIFEST))
    bundles_text: str | None = None
    history: History = field(default_factory=History)
    logs: Logs = field(default_factory=Logs)
    ledger: Ledger = field(default_factory=Ledger)
    problems: list[Problem] = field(default_factory=list)  # the gravest first

    replay: Callable[[], Reliability] = Reliability
    gates_are_obeyed: Callable[[], bool] = bool
    pooled_effect: Callable[[list[Case]], Estimate | None] = lambda cases: None
    case_named: Callable[[str], Case | None] = lambda path: None  # by any path that it has had

    @cached_property
    def active(self) -> list[Case]:
        return [case for case in self.cases if case.lesson.active]

    @cached_property
    def blocking(self) -> list[str]:
        """Problems in the face of which nothing is proposed or closed."""
        return self.messages(Severity.BLOCKING)

    def messages(self, mildest: Severity) -> list[str]:
        return [problem.message for problem in self.problems if problem.severity <= mildest]
