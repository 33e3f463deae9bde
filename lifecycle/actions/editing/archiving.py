"""Archiving a lesson of any kind, and the words for it."""

from lifecycle.actions.editing import lesson_edits, native_edits
from lifecycle.text import quote
from lifecycle.workspace.edits import FileEdit
from lifecycle.workspace.lesson import Lesson
from lifecycle.workspace.library import Library
from lifecycle.workspace.native import archive_path
from lifecycle.workspace.upstream import is_a_stubs_text


def edits(lesson: Lesson, library: Library, reason: str) -> list[FileEdit]:
    if lesson.is_native:
        return native_edits.archive(lesson, reason)
    return [lesson_edits.archive(lesson, library, reason)]


def undoing(lesson: Lesson, library: Library) -> list[FileEdit]:
    if lesson.is_native:
        return native_edits.unarchive(lesson)
    return [lesson_edits.unarchive(lesson, library)]


def result(lesson: Lesson) -> str:
    """It follows the word "Merging"."""
    if not lesson.is_native:
        return "stops the lesson from being injected"
    if lesson.kind == "import":
        return "puts its `@` in backticks, so that the file stays but is no longer loaded"
    archived = quote(archive_path(lesson.kind, lesson.path))
    others = ", and leaves the skill's other files" if lesson.kind == "skill" else ""
    return f"moves it to {archived}, where the agent does not load it{others}"


def way_back(lesson: Lesson, edit: FileEdit) -> str:
    if lesson.is_native:
        return "reverting brings it back"
    if is_a_stubs_text(edit.after or ""):
        return "reverting brings it back" if lesson.link else "deleting the stub brings it back"
    return "the file stays, and `status: active` brings it back"
