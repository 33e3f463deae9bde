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


def log_leaks(
    root: str, memory: Memory, known: list[str], read: Callable[[Callable[[str], None]], Visit]
) -> list[str]:
    """Returns the paths of those that leaked, and are not yet `known` to have."""
    withheld = [path for path in memory.natives if not memory.kept.get(path, True)]
    if set(withheld) <= set(known):
        return []
    index = load_index(root)
    lessons = [item for item in index.natives if item.path in withheld and item.path not in known]
    longest_lines = {
        item.path: max(index.wording(item).body.split("\n"), key=len) for item in lessons
    }
    leaked: set[str] = set()

    def look_for_them(text: str) -> None:
        leaked.update(path for path, line in longest_lines.items() if line in text)

    visit = read(look_for_them)
    for lesson in lessons:
        is_loaded = any(
            path.endswith(f"/{lesson.file}") and path.startswith(root) for path in visit.loaded
        )
        if is_loaded or lesson.name in visit.listed | visit.invoked:
            leaked.add(lesson.path)
    if leaked:
        line = lines.coin_line(Session(memory.name, memory.harness), 0.0)
        line["matched"] = [
            lines.Mention(path=path, matched_by=[NATIVE_ROUTE]) for path in sorted(leaked)
        ]
        unsynced.append(root, "coins", [line])
    return sorted(leaked)
