"""What an agent's file must provide.

The hook imports every such file, so each imports what is heavy late.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, Protocol

if TYPE_CHECKING:
    from lifecycle.recorder.conduct import Conduct
    from lifecycle.recorder.delivery import Room
    from lifecycle.recorder.judge.command import Command
    from lifecycle.recorder.visit import Visit
    from lifecycle.workspace.config import Config
    from lifecycle.workspace.edits import FileEdit

Event = Mapping[str, Any]  # the JSON that an agent sends a hook
Removal = Callable[[str], str | None]  # a file's text without what we add; None if that is all
Status = Literal["ok", "warn", "fail"]


class Check(NamedTuple):
    link: str
    status: Status
    message: str


class Installation(NamedTuple):
    edits: list[FileEdit]
    notes: list[str]
    local_files: list[str]  # files of this machine alone, which git is to leave out


class Harness(Protocol):
    NAME: str  # as logs give it
    TITLE: str  # as people do
    PROGRAM: str
    LOADS_NATIVES: bool  # rules, imports and skills, from `.claude/`
    INJECTION_HEADING: str  # under which lessons stand in its transcripts
    HIDDEN_PROVIDER: str  # in a transcript, marks a provider that it keeps from hooks; or empty

    @property
    def ROOM(self) -> Room | None:
        """What a hook may add at a time. None if the agent calls no hook."""

    def respond(self, event: Event, root: str) -> Event | None:
        """Record an event that was sent to `lifecycle hook`, and return what to print."""

    def install(self, root: str, config: Config, *, replace: bool) -> Installation:
        """What `init` is to change and say.

        `replace` allows taking the place of another injector.
        """

    def removals(self, root: str) -> Mapping[str, Removal]:
        """For `uninstall`, by the path of each file that `install` may have changed."""

    def instructions(self, root: str, config: Config) -> list[str]:
        """The workspace's files that it loads at every start, but for native lessons' own."""

    def is_set_up(self, root: str) -> bool:
        """Whether the repository has settings for this agent."""

    def transcripts(self, root: str) -> dict[str, str]:
        """The path of each that this machine holds of the repository, by its session's id."""

    def read_conduct(self, transcript: str) -> Conduct:
        """What the agent and its subagents did. May raise OSError or LifecycleError."""

    def read_visit(self, transcript: str, on_text: Callable[[str], None] | None = None) -> Visit:
        """Which guidance a session met. `on_text` gets each text that keywords are matched in.

        Its memory does not grow with the transcript. May raise OSError.
        """

    def launch(self, root: str, arguments: list[str]) -> list[str]:
        """The agent's arguments, with those that switch off the withheld native lessons.

        Raises LifecycleError, with the reason, if none can be withheld.
        """

    def judge_of(self, root: str, transcript: str, provider: str) -> Command:
        """The agent's own CLI as one session's judge, with no tools, hooks or context.

        `provider` is what the session's events told, or empty. Raises Waits if the CLI would not
        reach the provider that the session came from.
        """

    def check(self, root: str, config: Config) -> Iterator[Check]:
        """For `doctor`: whether the recorder runs in this agent."""
