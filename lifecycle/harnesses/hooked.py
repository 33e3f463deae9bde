"""What the agents that call `lifecycle hook` have in common."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from functools import cache

from lifecycle.harnesses import contrib_hook
from lifecycle.harnesses.hook_settings import Hook
from lifecycle.harnesses.interface import Check, Event
from lifecycle.recorder import consent, delivery
from lifecycle.recorder.index import Entry, Index
from lifecycle.recorder.moments import Surroundings
from lifecycle.recorder.session import Session, recall
from lifecycle.workspace.places import repository_of, within

NOT_ON_PATH = "`lifecycle` is not on PATH. Install it with `uv tool install` or `pipx install`."

_TAIL_BYTES = 1 << 16  # of an output that was saved to a file
IMPORT_DEPTH = 5  # Claude Code's own limit


def surroundings(
    index: Index,
    session: Session,
    own_files: Callable[[str], list[str]],
    hooks: Iterable[Hook] = (),
) -> Surroundings:
    """`own_files` gives those that the agent may load by itself, and `hooks` are what it runs."""
    root = index.root
    held_out = os.environ.get(contrib_hook.HOLDOUT_VARIABLE, "")
    texts = cache(lambda: [text for _, text in with_imports(own_files(root))])
    found = Surroundings(
        loads_by_itself=lambda lesson: any(index.wording(lesson).body in text for text in texts()),
        is_held_out=lambda lesson: (
            bool(held_out) and contrib_hook.is_held_out(lesson.path, held_out)
        ),
    )
    if any(contrib_hook.is_injector(hook.command) for hook in hooks):
        return found._replace(
            withheld_by_other=lambda lessons: contrib_hook.withheld_among(lessons, root, session.id)
        )
    return found


def answer(event: Event, index: Index, lessons: list[Entry], room: delivery.Room) -> Event | None:
    """In Claude Code's form. The model gets the lessons, and only the person sees a notice."""
    name = event["hook_event_name"]
    fields: dict[str, object] = {}
    if lessons:
        text = delivery.as_context(index, lessons, room)
        fields["hookSpecificOutput"] = {"hookEventName": name, "additionalContext": text}
    is_starting = name == "SessionStart" and event.get("source") != "compact"
    notice = consent.notice(index) if is_starting else ""
    if notice:
        fields["systemMessage"] = notice
    return fields or None


def files_in(folders: Iterable[str], *patterns: str) -> list[str]:
    import glob

    paths = []
    for folder in folders:
        for pattern in patterns:
            paths += glob.glob(os.path.join(glob.escape(folder), pattern), recursive=True)
    return paths


def folders_down_to(folder: str, root: str) -> list[str]:
    """From the top of the repository to where the agent started."""
    top = repository_of(root) or root
    folder = os.path.realpath(folder)
    folders = [top]
    while folder != top and within(folder, top):
        folders.append(folder)
        folder = os.path.dirname(folder)
    return folders


def with_imports(paths: list[str]) -> Iterator[tuple[str, str]]:
    """The real path and the text of each file, and of what those name after an `@`."""
    seen = set()
    for _ in range(1 + IMPORT_DEPTH):
        imported = []
        for path in paths:
            if os.path.realpath(path) in seen or not os.path.isfile(path):
                continue
            seen.add(os.path.realpath(path))
            with suppress(OSError), open(path, encoding="utf-8", errors="replace") as file:
                text = file.read()
                yield os.path.realpath(path), text
                for target in re.findall(r"(?<!\S)@(\S*[\w/])", text):
                    imported.append(os.path.join(os.path.dirname(path), os.path.expanduser(target)))
        paths = imported


def tail(path: str, size: int = _TAIL_BYTES) -> bytes:
    with suppress(OSError), open(path, "rb") as file:
        file.seek(max(0, os.path.getsize(path) - size))
        return file.read()
    return b""


def holds(path: str, text: str) -> bool:
    import mmap

    if not os.path.getsize(path):
        return False
    with open(path, "rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        return data.find(text.encode()) >= 0


def first_row(transcript: str) -> Event:
    """Empty if there is none."""
    with suppress(OSError, ValueError, RecursionError), open(transcript, "rb") as file:
        row = json.loads(next(filter(bytes.strip, file), b""))
        return row if isinstance(row, dict) else {}
    return {}


def check_last_session(
    name: str, root: str, transcripts: Mapping[str, str], *, settings: str, remedy: str
) -> Check:
    """An agent runs a repository's hooks only on trust, and skips them in silence.

    `settings` is the file that has ours. A session from before it says nothing.
    """
    import shutil

    if not shutil.which("lifecycle"):
        return Check(name, "fail", NOT_ON_PATH)
    changed = {session: os.path.getmtime(path) for session, path in transcripts.items()}
    last = max(changed, key=changed.__getitem__, default="")
    if not last or changed[last] < os.path.getmtime(os.path.join(root, settings)):
        return Check(name, "ok", f"It has had no session since it got our hooks. {remedy}")
    with suppress(ValueError):
        if recall(root, last) is None:
            return Check(name, "warn", f"Its last session here was not recorded. {remedy}")
    return Check(name, "ok", "Its last session here was recorded.")
