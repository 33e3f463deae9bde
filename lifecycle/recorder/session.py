"""What a session is, and what the recorder remembers of it between events.

That memory stays on this machine.
"""

import json
import os
import time
from contextlib import suppress
from typing import NamedTuple, TypedDict

from lifecycle.workspace.disk import names_in, replace_file
from lifecycle.workspace.places import private_path
from lifecycle.workspace.session_ids import public_id

MAIN_AGENT = ""  # the context that is no subagent's
JUDGED = "judged"  # the folder of the judge's notes, which are kept as long as memories are
_UNGRADED = "ungraded"
OWN_CATEGORY_VARIABLE = "LIFECYCLE_CATEGORY"
_CATEGORY_VARIABLES = (
    OWN_CATEGORY_VARIABLE,
    "CASCADE_CATEGORY",
    "CASCADE_EXECUTION_CATEGORY",
    "GRADE_CATEGORY",
    "WORKER_CATEGORY",
)
_SECONDS_REMEMBERED = 90 * 86400  # three times as long as Claude Code keeps a transcript


class Session(NamedTuple):
    id: str
    harness: str
    model: str = ""
    category: str = ""
    obeys_category: bool = True  # whether `session_categories` switch lessons off
    transcript: str = ""
    process: int = 0  # the agent's, if it is known
    provider: str = ""  # where its requests go, in its agent's terms, if the event tells


class Run(TypedDict):
    """The coins that `lifecycle run` flipped for one process. Native lessons go by their paths."""

    id: str
    rates: dict[str, float]  # of those that had a coin
    withheld: list[str]
    absent: list[str]  # those that this process would not load anyway


def is_running(process: int) -> bool:
    try:
        os.kill(process, 0)
    except (ProcessLookupError, PermissionError):  # another user's process is not the agent
        return False
    return True


def planned_category() -> str:
    for name in _CATEGORY_VARIABLES:
        category = os.environ.get(name, "").strip().lower()
        if category:
            return category
    return ""


class Memory:
    """Lessons are named by their paths.

    It is no dataclass, as importing that module would slow the hook.
    """

    def __init__(self) -> None:
        self.is_logged = False
        self.model = ""
        self.flips_coins = True
        self.kept: dict[str, bool] = {}  # every lesson that was decided on
        self.capped: list[str] = []  # matched, and left out under a cap
        self.bundled: list[str] = []
        self.trials: dict[str, list[str]] = {}  # the phrases that were counted
        self.delivered: dict[str, list[str]] = {}  # by context
        self.put_off: dict[str, list[str]] = {}  # due to a context at its next event
        self.for_subagents: list[str] = []  # matched by the prompts of those about to start
        self.subagents_awaited = 0
        self.run: Run | None = None
        self.natives: list[str] = []  # those that are logged. Only those with a coin are in `kept`.
        # For the judge, which may have to catch up on a session that never said that it ended.
        self.name = ""  # the session's id, as the agent spells it
        self.harness = ""
        self.transcript = ""
        self.process = 0
        self.providers: list[str] = []  # a session may be resumed on another
        self.has_ended = False
        self.has_other_injector = False

    def note_activity(self, session: Session) -> None:
        self.name = session.id
        self.harness = session.harness
        self.transcript = session.transcript or self.transcript
        self.process = session.process or self.process
        self.has_ended = False

    def note_provider(self, provider: str) -> None:
        if provider and provider not in self.providers:
            self.providers.append(provider)

    def encode(self) -> bytes:
        return json.dumps(vars(self)).encode()


def recall(root: str, session: str) -> Memory | None:
    """None for a session that this machine has not seen.

    Raises ValueError if its file is damaged.
    """
    memory = Memory()
    try:
        with open(_memory_file(root, session), "rb") as file:
            vars(memory).update(json.load(file))
    except FileNotFoundError:
        return None
    return memory


def remember(root: str, session: str, memory: Memory) -> None:
    replace_file(_memory_file(root, session), memory.encode())


def session_above(root: str, subagent: str, parent: str) -> str:
    """The session of a subagent, in an agent that names only its parent, which may be one too."""
    try:
        with open(private_path(root, f"subagents/{public_id(parent)}"), "rb") as file:
            session = file.read().decode()
    except FileNotFoundError:
        session = parent
    own_file = private_path(root, f"subagents/{public_id(subagent)}")
    if not os.path.exists(own_file):
        replace_file(own_file, session.encode())
    return session


def capped_in(root: str, session: str) -> list[str]:
    """The lessons that matched in a session on this machine, and never got past the caps."""
    with suppress(OSError, ValueError):
        memory = recall(root, session) or Memory()
        return [path for path in memory.capped if path not in memory.kept]
    return []


def remembered_sessions(root: str) -> list[str]:
    return [name.removesuffix(".json") for name in names_in(private_path(root, "sessions"))]


def leave_ungraded(root: str, session: str) -> None:
    """For the grader's next run."""
    replace_file(private_path(root, f"{_UNGRADED}/{public_id(session)}"), b"")


def ungraded_sessions(root: str) -> list[str]:
    return sorted(names_in(private_path(root, _UNGRADED)))


def take_ungraded(root: str, session: str) -> bool:
    """False if another process was first."""
    with suppress(FileNotFoundError):
        os.unlink(private_path(root, f"{_UNGRADED}/{session}"))
        return True
    return False


def forget_old_sessions(root: str) -> None:
    for folder in ("sessions", "subagents", JUDGED, _UNGRADED):
        with suppress(FileNotFoundError), os.scandir(private_path(root, folder)) as entries:
            for entry in entries:
                if entry.stat().st_mtime < time.time() - _SECONDS_REMEMBERED:
                    os.unlink(entry.path)


def _memory_file(root: str, session: str) -> str:
    return private_path(root, f"sessions/{public_id(session)}.json")
