"""Edits that take a rule, import or skill out of the agent's sight, and that bring it back."""

import re

from lifecycle.actions.interface import HeldBack
from lifecycle.text import newline_of, quote
from lifecycle.workspace.changes import OUR_REASON
from lifecycle.workspace.edits import FileEdit
from lifecycle.workspace.lesson import Lesson
from lifecycle.workspace.native import REASON_LINE, archive_path, reason_line

_IMPORT_NOTE = (
    "This file is no longer imported. To bring it back, take the backticks off its `@`.\n"
)


def archive(lesson: Lesson, reason: str) -> list[FileEdit]:
    """An import is put in a code span, so the model reads just what it did when it was withheld."""
    archived = archive_path(lesson.kind, lesson.path)
    why = reason_line(f"{OUR_REASON}: {reason}", newline_of(lesson.text))
    if lesson.kind == "import":
        unimported = _in_importers(lesson, r"(?<![^\s\ufeff])(@{})(?![\w/-]|\.\w)", r"`\1`")
        return [*unimported, FileEdit(archived, None, _IMPORT_NOTE + why)]
    if lesson.link or lesson.submodule:
        where = quote(lesson.link or lesson.submodule)
        raise HeldBack(f"its file is in {where}, which others may load too. Unlink it by hand")
    return [FileEdit(lesson.path, lesson.text, None), FileEdit(archived, None, lesson.text + why)]


def unarchive(lesson: Lesson) -> list[FileEdit]:
    archived = archive_path(lesson.kind, lesson.path)
    if lesson.kind != "import":
        as_it_was = REASON_LINE.sub("", lesson.text)
        return [FileEdit(archived, lesson.text, None), FileEdit(lesson.path, None, as_it_was)]
    if not lesson.importers:
        raise HeldBack("the line that imported it is gone")
    return [*_in_importers(lesson, "`(@{})`", r"\1"), FileEdit(archived, lesson.archive_note, None)]


def _in_importers(lesson: Lesson, pattern: str, replacement: str) -> list[FileEdit]:
    """`pattern` has a place for the import as it is written."""
    edits: dict[str, FileEdit] = {}
    for path, text, target in lesson.importers:
        so_far = edits[path].after if path in edits else text
        after = re.sub(pattern.format(re.escape(target)), replacement, so_far or "")
        if after == text:
            raise HeldBack(f"its import in {quote(path)} is written in a way that we cannot edit")
        edits[path] = FileEdit(path, text, after)
    return list(edits.values())
