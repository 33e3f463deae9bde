"""Edits to a lesson that work in both of gptme's runtimes. A shared one gets a local override."""

from collections.abc import Callable, Sequence

from lifecycle.actions.editing import overrides
from lifecycle.actions.editing.positions import UNSAFE, find
from lifecycle.actions.editing.splice import edit_list, quoted, remove_key, set_value
from lifecycle.actions.interface import HeldBack
from lifecycle.text import newline_of, quote, split_bom
from lifecycle.workspace.changes import OUR_REASON
from lifecycle.workspace.edits import FileEdit, LinkOverride
from lifecycle.workspace.frontmatter import FENCE, split
from lifecycle.workspace.lesson import Lesson, lowered_list, parse_lesson
from lifecycle.workspace.library import Library
from lifecycle.workspace.upstream import is_stub
from lifecycle.workspace.yaml_nodes import strings


def archive(lesson: Lesson, library: Library, reason: str) -> FileEdit:
    if lesson.is_cursor_rule:
        raise HeldBack(
            "it is a Cursor rule (`.mdc`, or with `globs`), whose `status` gptme ignores"
        )

    def change(frontmatter: str) -> str:
        frontmatter = set_value(frontmatter, ("status",), "archived")
        return set_value(frontmatter, ("archived_reason",), quoted(f"{OUR_REASON}: {reason}"))

    path = _own_path(lesson, library)
    text = lesson.text if path == lesson.file else overrides.stub(lesson)
    return _file_edit(lesson, path, _changed(text, change))


def unarchive(lesson: Lesson, library: Library) -> FileEdit:
    if is_stub(lesson) and lesson.shadows:
        return FileEdit(lesson.path, lesson.text, None)

    def change(frontmatter: str) -> str:
        return remove_key(set_value(frontmatter, ("status",), "active"), "archived_reason")

    return _edit_own_copy(lesson, library, change)


def set_keywords(
    lesson: Lesson, library: Library, add: Sequence[str] = (), remove: Sequence[str] = ()
) -> FileEdit:
    path = _own_path(lesson, library)
    after = with_keywords(lesson, overrides.copy(lesson, path), add, remove)
    return _file_edit(lesson, path, after)


def with_keywords(lesson: Lesson, text: str, add: Sequence[str], remove: Sequence[str]) -> str:
    """`text` is the lesson's, or that of a copy."""
    if not add and not remove:
        return text
    if lesson.path.endswith(".mdc"):
        raise HeldBack("it is a Cursor rule, which gptme matches by its globs")
    if not add and set(lesson.keywords) <= set(remove):
        raise HeldBack("that would leave it with no keyword")
    # New keywords join those that are there.
    at_top_level = bool(lesson.keywords) and not lesson.core_keywords

    def change(frontmatter: str) -> str:
        under_match = () if at_top_level else add
        frontmatter = edit_list(frontmatter, ("match", "keywords"), under_match, remove)
        return edit_list(frontmatter, ("keywords",), add if at_top_level else (), remove)

    return _changed(text, change)


def set_categories(lesson: Lesson, library: Library, categories: Sequence[str]) -> FileEdit:
    keys = ("match", "session_categories")

    def change(frontmatter: str) -> str:
        # An item may be in any letter case, or several names with commas between them.
        written = strings(find(frontmatter, keys))
        staying = tuple(item for item in written if set(lowered_list((item,))) <= set(categories))
        add = [name for name in categories if name not in lowered_list(staying)]
        return edit_list(frontmatter, keys, add, [item for item in written if item not in staying])

    edit = _edit_own_copy(lesson, library, change)
    if set(parse_lesson(edit.path, edit.after or "").categories) != set(categories):
        raise HeldBack(UNSAFE)
    return edit


def is_override(lesson: Lesson, edit: FileEdit) -> bool:
    return edit.path != lesson.file


def _own_path(lesson: Lesson, library: Library) -> str:
    """Where our edit goes: to the lesson's file or, if that is shared, to an override.

    A link into a submodule stands just where its override must, and so gives way to it.
    """
    if not library.submodule_of(lesson.file) and not lesson.submodule:
        return lesson.file
    if not lesson.submodule:
        for copy in lesson.shadows:
            if copy.key != lesson.key:
                raise HeldBack(f"it is a link to {quote(copy.path)}, which would load in its place")
        return lesson.path
    submodule = f"the submodule {quote(lesson.submodule)}"
    if lesson.is_skill:
        raise HeldBack(f"it is a skill in {submodule}, and no local file can shadow that")
    folder = library.override_folder(lesson)
    if folder is None:
        raise HeldBack(f"`[lessons] dirs` lists no local folder before {submodule}")
    return f"{folder}/{lesson.key}"


def _edit_own_copy(lesson: Lesson, library: Library, change: Callable[[str], str]) -> FileEdit:
    path = _own_path(lesson, library)
    return _file_edit(lesson, path, _changed(overrides.copy(lesson, path), change))


def _file_edit(lesson: Lesson, path: str, after: str) -> FileEdit:
    if path == lesson.file:
        return FileEdit(path, lesson.text, after)
    if path == lesson.path:
        return LinkOverride(path, lesson.text, after)
    return FileEdit(path, None, after)


def _changed(text: str, change: Callable[[str], str]) -> str:
    """`change` is given the frontmatter."""
    if not split(text).opening:
        bom, body = split_bom(text)
        newline = newline_of(text)
        text = f"{bom}{FENCE}{newline}{FENCE}{newline}{body}"
    opening, frontmatter, rest = split(text)
    if not frontmatter.endswith("\n"):
        raise HeldBack(
            "its frontmatter has `---` in the middle of a line, or its lines end in a bare CR"
        )
    return opening + change(frontmatter) + rest
