"""The text of the local files that stand for shared lessons: copies, and stubs."""

import posixpath
import re

from lifecycle.actions.editing.splice import quoted
from lifecycle.text import one_line, quote
from lifecycle.workspace.edits import FileEdit
from lifecycle.workspace.frontmatter import split
from lifecycle.workspace.lesson import Lesson
from lifecycle.workspace.upstream import STUB_CONTEXT, STUB_RULE

_STUB_TITLE_CHARACTERS = 200
_RELATIVE_LINK = re.compile(
    r"""
    ^```.*?^``` | `[^`\n]*`                     # code, which is passed over
    | (?P<opening> \]\( | ^\[[^\]\n]+\]:[ ] )   # an inline link, or a definition
      (?! [a-z][a-z0-9+.-]*: | [\#/<] )         # but no URL, anchor or absolute path
      (?P<target> [^)\s]+ )
    """,
    re.MULTILINE | re.DOTALL | re.VERBOSE,
)


def copy(lesson: Lesson, path: str) -> str:
    """The lesson's text, with its relative links re-pointed for a file at `path`."""
    return repointed(lesson.text, lesson.file, path)


def repointed(text: str, old_path: str, new_path: str) -> str:
    old_folder = posixpath.dirname(old_path)
    new_folder = posixpath.dirname(new_path)
    if old_folder == new_folder:
        return text

    def repoint(link: re.Match[str]) -> str:
        if not link["target"]:
            return link[0]
        target = posixpath.relpath(f"/{old_folder}/{link['target']}", f"/{new_folder}")
        return link["opening"] + target

    opening, frontmatter, rest = split(text)
    return opening + frontmatter + _RELATIVE_LINK.sub(repoint, rest)


def stub(lesson: Lesson) -> str:
    """The least that passes gptme-contrib's validators."""
    keyword = quoted(lesson.keywords[0] if lesson.keywords else lesson.title)
    text = f"---\nmatch:\n  keywords:\n    - {keyword}\n---\n\n"
    text += f"# {one_line(lesson.title, _STUB_TITLE_CHARACTERS)}\n"
    sections = {
        "Rule": STUB_RULE,
        "Context": STUB_CONTEXT.format(path=quote(lesson.file)),
        "Detection": "None: an archived lesson is never injected.",
        "Pattern": "Delete this file to bring the shared lesson back.",
        "Outcome": "The shared lesson is no longer loaded in this workspace.",
        "Related": "None.",
    }
    for heading, content in sections.items():
        text += f"\n## {heading}\n{content}\n"
    return text


def patch_for(shared: Lesson, submodule: str, override: FileEdit) -> FileEdit:
    """What would make the shared lesson like the override, by its path in its own repository."""
    opening, frontmatter, rest = split(override.after or "")
    is_body_alike = rest == split(copy(shared, override.path)).rest
    if is_body_alike:  # re-pointing a link and back again may spell it otherwise
        after = opening + frontmatter + split(shared.text).rest
    else:
        after = repointed(override.after or "", override.path, shared.file)
    return FileEdit(posixpath.relpath(shared.file, submodule or "."), shared.text, after)
