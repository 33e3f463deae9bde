"""gptme-contrib's lesson hook for Claude Code, which we either run beside or replace."""

import json
import os
import re
from collections.abc import Mapping
from contextlib import suppress
from typing import TYPE_CHECKING

from lifecycle.errors import LifecycleError
from lifecycle.harnesses.hook_settings import POSIX_ONLY
from lifecycle.harnesses.interface import Check
from lifecycle.recorder.index import Entry
from lifecycle.recorder.matching import Match
from lifecycle.recorder.opt_outs import OFF_SWITCH
from lifecycle.workspace import places

if TYPE_CHECKING:
    from lifecycle.workspace.edits import FileEdit

RATE_VARIABLE = "LESSON_DROPOUT_EPSILON"
HOLDOUT_VARIABLE = "HOLDOUT_LESSONS"
_SCRIPT = re.compile(r"match[-_]lessons(\.py)?")
_IF_WE_ARE_ON = (
    f'command -v lifecycle >/dev/null && [ -z "${OFF_SWITCH}" ] && '
    '[ ! -e "$(git rev-parse --git-common-dir 2>/dev/null)/lifecycle/off" ]'
)
_SWITCH = re.compile(  # as any version wrote it
    rf"^({re.escape(POSIX_ONLY)})?command -v lifecycle .*?"
    rf"export {RATE_VARIABLE}=(?P<rate>[\d.]+)(; |\n)"
)

STAYS = (
    "gptme-contrib's hook stays as the injector, and we show the guard rails beside it. "
    "It lets withheld lessons leak "
    "in later, and logs into the working tree. `lifecycle init --replace` swaps in our recorder."
)
REPLACED = (
    "Our recorder matches keywords, patterns and skills' names. "
    "gptme-contrib's hook also matched by description, tags "
    "and prediction, and that ends here. `lifecycle doctor` names the lessons that it matters for."
)


def is_injector(command: str) -> bool:
    """Whether it runs the hook. To name it, as its tests and linters do, is not enough."""
    if not _SCRIPT.search(command):
        return False
    from lifecycle.harnesses.shell_steps import programs

    return any(map(_SCRIPT.fullmatch, programs(command)))


def with_dropout(command: str, rate: float) -> str:
    """Dropout is on only while we are, to show the guard rails that it withholds.

    A rate that the command has already stays.
    """
    earlier = _SWITCH.match(command)
    if RATE_VARIABLE in without_dropout(command):
        return command
    export = f"export {RATE_VARIABLE}={earlier['rate'] if earlier else rate}"
    return f"{POSIX_ONLY}{_IF_WE_ARE_ON} && {export}\n{without_dropout(command)}"


def without_dropout(command: str) -> str:
    return _SWITCH.sub("", command)


def missing_manifest(root: str) -> list["FileEdit"]:
    """Its newer versions flip no coin without one."""
    from lifecycle.workspace.edits import FileEdit, require_inside
    from lifecycle.workspace.policy import empty_manifest

    if os.path.exists(os.path.join(root, places.MANIFEST)):
        return []
    require_inside(root, places.MANIFEST)
    return [FileEdit(places.MANIFEST, None, empty_manifest(places.MANIFEST))]


def without_injector(command: str) -> str:
    """What else a shell command runs. Raises LifecycleError unless the hook is its last step."""
    from lifecycle.harnesses.shell_steps import programs, steps

    command = without_dropout(command)
    *earlier, last = steps(command)
    before = command[: earlier[-1].end].rstrip() if earlier else ""
    joint = command[len(before) : last.start].strip()
    is_apart = joint in ("", ";", "&&", "||") and ")" not in command[last.end :]
    if is_apart and last.text in ("true", "exit 0"):
        return without_injector(before)
    # A path may start with `$(git rev-parse --show-toplevel)`.
    others = [name for name in programs(last.text) if name != "git"]
    if is_apart and all(map(_SCRIPT.fullmatch, others)) and not is_injector(before):
        return before
    raise LifecycleError(
        "gptme-contrib's hook is part of a longer command in Claude Code's settings. Take it out."
    )


def check(commands: list[str], environment: Mapping[str, object]) -> Check:
    has_rate = str(environment.get(RATE_VARIABLE, "")).strip("0.") != ""
    if has_rate or all(RATE_VARIABLE in command for command in commands):
        return Check(
            "contrib",
            "warn",
            "Its hook leaks what it withholds. `lifecycle init --replace` swaps ours in.",
        )
    return Check(
        "contrib",
        "fail",
        f"Its hook has no `{RATE_VARIABLE}`, so no dropout. Run `lifecycle init`.",
    )


def withheld_among(lessons: list[Entry], root: str, session: str) -> list[Match]:
    """It matches in more ways than we do, so its own log is asked what it withheld."""
    folder = os.environ.get("LESSON_DROPOUT_LOG_DIR") or os.path.join(root, places.DROPOUT)
    paths = []
    with (
        suppress(OSError),
        open(os.path.join(folder, f"{os.path.basename(session)}.jsonl"), "rb") as log,
    ):
        for line in log:
            with suppress(ValueError, KeyError, TypeError):
                paths += [os.path.realpath(entry["path"]) for entry in json.loads(line)["withheld"]]
    return [
        Match(lesson, ["bm25:"]) for lesson in lessons if os.path.join(root, lesson.file) in paths
    ]


def is_held_out(path: str, names: str) -> bool:
    """Whether a list of names, with commas between them, switches a lesson off.

    gptme takes the same form.
    """
    spelled = f"/{path.lower()}"
    for name in names.lower().split(","):
        ending = "/" + name.strip().lstrip("./")
        if name.strip() and spelled.endswith((ending, f"{ending}.md", f"{ending}/skill.md")):
            return True
    return False
