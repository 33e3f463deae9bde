"""Finds withheld native lessons that reached the model all the same, and logs that they did.

That happens when a session is resumed without `run`, a person calls a skill, or the file is read.
"""

from collections.abc import Callable

from lifecycle.recorder import lines
from lifecycle.recorder.index import load_index
from lifecycle.recorder.session import Memory, Session
from lifecycle.recorder.visit import Visit
from lifecycle.workspace import unsynced
from lifecycle.workspace.matcher import NATIVE_ROUTE
from lifecycle.workspace.worktrees import Worktrees

_TELLING_LINES = 3  # a lesson's longest. One alone may be a command that the agent runs unasked.


def log_leaks(
    root: str, memory: Memory, known: list[str], read: Callable[[Callable[[str], None]], Visit]
) -> list[str]:
    """Returns the paths of those that leaked, and are not yet `known` to have."""
    withheld = {path for path in memory.natives if not memory.kept.get(path, True)} - set(known)
    if not withheld:
        return []
    index = load_index(root)
    lessons = [lesson for lesson in index.natives if lesson.path in withheld]
    signs = {lesson.path: _longest_lines(index.wording(lesson).body) for lesson in lessons}
    leaked = set()

    def look_for_them(text: str) -> None:
        for path, own_lines in signs.items():
            if all(line in text for line in own_lines):
                leaked.add(path)

    visit = read(look_for_them)
    loaded = set(map(Worktrees(root).relative, visit.loaded))
    for lesson in lessons:
        if lesson.file in loaded or lesson.name in visit.listed | visit.invoked:
            leaked.add(lesson.path)
    if leaked:
        line = lines.coin_line(Session(memory.name, memory.harness), 0.0)
        for path in sorted(leaked):
            line["matched"].append(lines.Mention(path=path, matched_by=[NATIVE_ROUTE]))
        unsynced.append(root, "coins", [line])
    return sorted(leaked)


def _longest_lines(text: str) -> list[str]:
    return sorted(map(str.strip, text.split("\n")), key=len)[-_TELLING_LINES:]
