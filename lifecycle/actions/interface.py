"""What an action's file must provide. docs/architecture.md says how to add one."""

from collections.abc import Callable, Sequence, Set
from dataclasses import dataclass
from typing import Literal, NamedTuple, Protocol

from lifecycle.evidence.case import Case, Situation
from lifecycle.evidence.keywords.keyword import Phrase
from lifecycle.evidence.lessons.aftermath import Aftermath
from lifecycle.evidence.lessons.examples import Question
from lifecycle.workspace.changes import Change
from lifecycle.workspace.edits import FileEdit

# By the grade: with coins, or without. By the judge's checks: the agent does it anyway, does it
# only when told, or the lesson's situation did not arise. Or by no measurement: a shared lesson
# has changed.
Basis = Literal["randomized", "observational", "redundant", "works", "irrelevant", "upstream"]
Result = Literal["waiting", "worked", "missed", "harmed"]


class HeldBack(Exception):
    """The evidence calls for an edit that must not be made. The message says why."""


class Item(NamedTuple):
    """One part of a proposal that is about several lessons."""

    path: str
    change: str
    why: str


@dataclass(frozen=True)
class Proposal:
    action: str
    path: str  # of the lesson's live copy, or of the file that it is about
    edits: Sequence[FileEdit]
    reason: str
    value: float = 0.0  # the expected rise in the mean grade of all sessions
    basis: Basis = "randomized"
    case: Case | None = None
    add: Sequence[Phrase] = ()
    remove: Sequence[str] = ()
    categories: Sequence[str] = ()  # the new `session_categories`
    projected_rate: float | None = None
    items: Sequence[Item] = ()
    occasion: str = ""  # names what set it off, where a refusal should not hold for the next time

    @property
    def question(self) -> Question | None:
        """Which of the three questions about a lesson it rests on, if on any."""
        if self.basis == "upstream":
            return None
        if self.basis == "irrelevant":
            return "relevance"
        return "behaviour" if self.basis in ("redundant", "works") else "grade"


class KeywordRow(NamedTuple):
    keyword: str
    now: str
    after: str
    note: str = ""


class Description(NamedTuple):
    """A proposal in words. Users' text is in code spans, but for the title, where it is inert."""

    title: str
    lead: str  # one sentence: what changes, and what it should do to the grade
    merging: str  # ends the sentence "Merging ..."
    doubt: Callable[[], str] = str  # the strongest reason for it, which is costly to find
    notes: Sequence[str] = ()
    measured_by: str = ""  # where it is not the lesson's whole record
    details: Sequence[str] = ()  # for a reviewer who wants more
    keywords: Sequence[KeywordRow] = ()
    tone: Literal["good", "bad", "warn"] = "warn"


class Claim(NamedTuple):
    """What an open pull request proposed, and on how much evidence."""

    action: str
    path: str
    add: Sequence[str] = ()
    remove: Sequence[str] = ()
    coins: int = 0  # of the lesson
    graded: int = 0  # sessions in all
    basis: str = ""  # empty in a pull request from before there were checks


class Judgement(NamedTuple):
    result: Result
    detail: str


class Action(Protocol):
    NAME: str  # in config.toml, JSON and pull requests' markers

    def describe(self, proposal: Proposal, situation: Situation) -> Description: ...

    def withdraw(self, claim: Claim, situation: Situation) -> str:
        """Why to close a pull request that the plan no longer has. Empty to leave it open."""


class LessonAction(Action, Protocol):
    def propose(self, case: Case, situation: Situation) -> Proposal | None:
        """It is asked about archived lessons too. May raise HeldBack."""


class ReversibleAction(LessonAction, Protocol):
    """One whose changes the history of a lesson shows, under the action's name."""

    def follow_up(self, aftermath: Aftermath, case: Case) -> Judgement:
        """Whether a change worked, by the sessions since."""

    def undo(self, change: Change, case: Case, situation: Situation) -> list[FileEdit]:
        """May raise HeldBack."""


class CorpusAction(Action, Protocol):
    def path(self, situation: Situation) -> str:
        """The file or folder that it is about."""

    def propose(self, situation: Situation, busy: Set[str]) -> Proposal | None:
        """The `busy` lessons have a proposal of their own. May raise HeldBack."""
